//! Seeded properties of reading: valid text reads as other parsers read it, and damage loses nothing in silence.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use rulemend::{Pack, to_yaml};
use serde_json::{Value, json};

use crate::common::{fenced, guess};
use crate::properties::{any_json, holds};
use crate::yaml_styles::Writer;

static OPEN: LazyLock<Pack> =
    LazyLock::new(|| Pack::from_schema(json!({"type": ["object", "array"]})).unwrap());
static NAMED: LazyLock<Pack> = LazyLock::new(|| {
    let text = || json!({"type": "string"});
    let properties = json!({"one": text(), "two": text(), "list": {"type": "array"}, "map": {"properties": {"x": text(), "y": text()}}, "text": text()});
    Pack::from_schema(json!({"type": "object", "properties": properties})).unwrap()
});

/// Documents whose keys and values could pass for talk or for markup.
fn document() -> impl Strategy<Value = Value> {
    let key = select(
        &["size", "data", "Name", "Summary", "Note", "Rain in the far west", "Ann's dog", "备注", "a b"][..],
    );
    let text = select(
        &["It rained all day.", "one\ntwo\n", "kept\n\n", "see {\"a\": 1} there", "```\ncode\n```\n", "Tern"]
            [..],
    );
    let value = || {
        prop_oneof![text.clone().prop_map(Value::from), any_json().prop_map(|mut pair| pair["first"].take())]
    };
    prop_oneof![
        3 => prop::collection::vec((key, value()), 1..4).prop_map(Value::from_iter),
        1 => prop::collection::vec(value(), 1..4).prop_map(Value::from),
    ]
}

fn settings(label: &str, text: &str) -> [String; 4] {
    let block = format!("`{}`\n", fenced(label, text).trim_end());
    let among_talk =
        |answer: &str| format!("Here is what I found:\n\n{answer}\nLet me know if you need more.");
    [text.into(), among_talk(text), among_talk(&block), block]
}

#[test]
fn json_in_any_setting_reads_as_serde_json_reads_it() {
    holds(300, 100, (document(), any::<bool>()), |(document, is_pretty)| {
        let text = if is_pretty { format!("{document:#}\n") } else { format!("{document}\n") };
        for reply in settings("json", &text) {
            assert_eq!(OPEN.normalize(&reply).document.as_ref(), Some(&document), "{reply}");
        }
        true
    });
}

#[test]
fn yaml_in_any_style_and_setting_reads_as_serde_yaml_reads_it() {
    // A few texts are not valid in the style that they get, and `<<` is a merge here. With no fence, a few
    // may be talk.
    holds(1000, 80, (document(), any::<[u8; 31]>()), |(document, choices)| {
        let text = Writer(choices.iter().cycle()).document(&document);
        let Some(expected) = serde_yaml::from_str::<Value>(&text).ok().filter(|_| !text.contains("<<"))
        else {
            return false;
        };
        let [is_clear_alone, _, is_clear_among_talk, is_clear_in_fence] =
            settings("yaml", &text).map(|reply| {
                let report = guess(&OPEN, &reply);
                assert_eq!(report.document.as_ref(), Some(&expected), "{reply}\n{:?}", report.problems);
                report.warnings.iter().all(|warning| !warning.doubt)
            });
        assert!(is_clear_among_talk && is_clear_in_fence, "a fence leaves no doubt:\n{text}");
        is_clear_alone
    });
}

#[test]
fn no_value_goes_missing_unless_a_change_or_a_warning_names_it() {
    let whole = json!({
        "one": "V1", "Extra": "V2 and some words.", "list": ["V3", "V4 too"], "map": {"x": "V5", "y": "V6"},
        "text": "V7 starts.\nV8 ends.\n", "two": "V9"
    });
    let slips = prop::collection::vec((any::<Index>(), select(&["", "", "\n", " ", "\"", ":"][..])), 1..3);
    holds(5000, 25, (slips, 0..3_usize, 0..4_usize, 0..6_usize), |(slips, form, setting, turn)| {
        let mut members: Vec<_> = whole.as_object().unwrap().clone().into_iter().collect();
        members.rotate_left(turn);
        let document = Value::from_iter(members);
        let mut text = [to_yaml(&document), format!("{document}\n"), format!("{document:#}\n")][form].clone();
        for (place, slip) in slips {
            let marks: Vec<_> =
                text.match_indices(|c: char| !c.is_alphanumeric() && c != '.').map(|(at, _)| at).collect();
            let at = *place.get(&marks);
            text.replace_range(at..=at, slip);
        }
        // A blank line is the evidence that sets talk apart.
        text = text.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("{line}\n")).collect();
        let reply = &settings("", &text)[setting];
        [&OPEN, &NAMED].map(|pack| {
            let report = pack.normalize(reply);
            // That talk was left out does not name a value in it.
            let changes: Vec<_> = report.changes.iter().filter(|change| change.rule != "prose").collect();
            let named = json!([report.document, changes, report.warnings]).to_string();
            let lost = (1..=9).map(|number| format!("V{number}")).find(|value| !named.contains(value));
            assert!(report.document.is_none() || lost.is_none(), "{lost:?} is lost from:\n{reply}\n{named}");
            report.document.is_some()
        })[1]
    });
}

#[test]
fn json_that_is_cut_at_any_byte_never_gives_less() {
    holds(60, 100, (document(), any::<bool>()), |(document, is_pretty)| {
        let text = if is_pretty { format!("{document:#}\n") } else { format!("{document}\n") };
        for reply in settings("json", &text) {
            for cut in 0..reply.len() {
                let part = String::from_utf8_lossy(&reply.as_bytes()[..cut]);
                assert!(OPEN.normalize(&part).document.is_none_or(|read| read == document), "{part}");
            }
        }
        OPEN.normalize(&text).document == Some(document)
    });
}

#[test]
fn a_line_of_jinja_beside_the_data_is_refused_by_name() {
    let pack =
        rulemend::Pack::from_schema(serde_json::json!({"properties": {"steps": {}, "mode": {}}})).unwrap();
    for reply in [
        "steps:\n  - run: a\n{% if more %}\n  - run: b\n{% endif %}\n",
        "steps:\n  - run: a\n  {% for x in y %}\n  - run: b\n  {% endfor %}\n",
        "steps: [a]\n{{ other_settings }}\n",
        "steps: [a]\n{% if fast %}\nmode: fast\n{% endif %}\n",
    ] {
        let problems = pack.normalize(reply).problems;
        assert!(problems.iter().any(|problem| problem.message.contains("Jinja")), "{reply}: {problems:?}");
    }
    for reply in [
        "steps: |\n  {% if more %}\n  b\n  {% endif %}\n",
        "```yaml\nsteps: [a]\n```\nUse it like this:\n```jinja\n{% for step in steps %}\n```\n",
    ] {
        assert_eq!(pack.normalize(reply).problems, [], "{reply}");
    }
}
