//! Seeded properties: the invariants of every pack, exact round trips, and cuts.

use std::cell::Cell;
use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};
use rulemend::{Options, Pack, Report, Status, to_yaml};
use serde_json::{Map, Value, json};

use crate::common::{REPO, fenced, files_in, repo_pack};

static STRATEGY: LazyLock<Pack> = LazyLock::new(|| repo_pack("strategy"));
static TICKET: LazyLock<Pack> = LazyLock::new(|| repo_pack("any-schema"));
static ANYTHING: LazyLock<Pack> = LazyLock::new(|| Pack::from_schema(json!({"type": "object"})).unwrap());
static REPLIES: LazyLock<Vec<(bool, String)>> = LazyLock::new(|| {
    let of = |pack: &str| files_in(&Path::new(REPO).join("tests/cases").join(pack));
    let files = of("strategy")
        .into_iter()
        .map(|file| (true, file))
        .chain(of("any-schema").into_iter().map(|file| (false, file)));
    let replies = files.filter(|(_, file)| file.extension().unwrap() != "toml");
    replies.map(|(is_strategy, file)| (is_strategy, std::fs::read_to_string(file).unwrap())).collect()
});

pub fn any_json() -> impl Strategy<Value = Value> {
    let awkward = select(
        &[
            "no",
            "on",
            "1_000",
            "12:30",
            "1e3",
            "~",
            "2020-01-01",
            "a: b",
            "- x",
            " x",
            "x #y",
            "```",
            "</think>",
            "a\nb\n",
            "",
            "=",
            "<<",
        ][..],
    );
    let text =
        || prop_oneof![awkward.clone().prop_map(String::from), "[a-z]{1,6}", "\\PC{0,8}", "[ -~\n\t]{0,12}"];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    let key = text().boxed();
    let inner = leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((key.clone(), inner), 0..4).prop_map(Value::from_iter),
        ]
    });
    (inner.clone(), inner).prop_map(|(first, second)| json!({"first": first, "second": second}))
}

fn strategy() -> impl Strategy<Value = Value> {
    let indicator = (select(&["RSI", "SMA", "EMA", "BB", "ATR", "Williams_R"][..]), 1..=250);
    let metadata = (select(&["momentum", "mean_reversion"][..]), select(&["M", "Q", "W-TUE"][..]));
    (metadata, prop::collection::vec(indicator, 1..4), 2..=50, any::<u8>()).prop_map(|((kind, pace), indicators, stop, extra)| {
        let name = |index: usize| format!("line_{}", ["one", "two", "three"][index]);
        let technical = indicators.iter().enumerate().map(|(index, (kind, period))| json!({"name": name(index), "type": kind, "period": period}));
        let rules = (0..indicators.len()).map(|index| json!({"condition": format!("{} > {extra}", name(index))}));
        json!({
            "metadata": {"name": "Seeded Case", "desk_note": extra, "strategy_type": kind, "rebalancing_frequency": pace},
            "indicators": {"technical_indicators": technical.collect::<Value>()},
            "entry_conditions": {"threshold_rules": rules.collect::<Value>()},
            "exit_conditions": {"stop_loss_pct": f64::from(stop) / 100.0},
        })
    })
}

fn rename(object: &mut Value, old: &str, new: &str) {
    let members = std::mem::take(object.as_object_mut().unwrap()).into_iter();
    *object = members
        .map(|(key, value)| (if key == old { new.into() } else { key }, value))
        .collect::<Map<_, _>>()
        .into();
}

/// Each bit of `ways` makes one mistake that keeps the meaning.
fn spoil_strategy(mut document: Value, ways: u16) -> Value {
    let does = |bit: u16| ways & 1 << bit != 0;
    if does(0) {
        document = serde_json::from_str(&document.to_string().replace("line_one", "Line_One")).unwrap();
    }
    for indicator in document["indicators"]["technical_indicators"].as_array_mut().unwrap() {
        if does(1) {
            indicator["type"] = indicator["type"].as_str().unwrap().to_lowercase().into();
        }
        if does(2) {
            indicator["period"] = indicator["period"].to_string().into();
        }
        if does(3) {
            rename(indicator, "period", "lookback");
        } else if does(4) {
            indicator["params"] =
                json!({"period": indicator.as_object_mut().unwrap().shift_remove("period")});
        }
    }
    if does(5) {
        document["indicators"] = document["indicators"]["technical_indicators"].take();
    }
    if does(6) {
        let rules = document["entry_conditions"]["threshold_rules"].take();
        document["entry_conditions"] =
            rules.as_array().unwrap().iter().map(|rule| rule["condition"].clone()).collect();
    }
    if does(7) {
        let stop = &mut document["exit_conditions"]["stop_loss_pct"];
        *stop = format!("{:.0}%", stop.as_f64().unwrap() * 100.0).into();
    }
    if does(8) {
        rename(&mut document["exit_conditions"], "stop_loss_pct", "stop_loss");
    }
    if does(9) {
        rename(&mut document, "entry_conditions", "Entry Conditions");
    }
    if does(10) { json!({"trading_plan": document}) } else { document }
}

fn ticket() -> impl Strategy<Value = Value> {
    ("[A-Z][a-z ,:']{1,20}[a-z]", any::<i32>(), any::<bool>(), prop::collection::vec("[a-z][a-z0-9]{0,5}", 1..3)).prop_map(|(title, floor, urgent, rooms)| {
        json!({"title": title, "floor": floor, "state": "in_progress", "urgent": urgent, "due_date": "2031-04-05", "rooms": rooms})
    })
}

fn spoil_ticket(mut document: Value, ways: u16) -> Value {
    let does = |bit: u16| ways & 1 << bit != 0;
    for (bit, key) in [(0, "floor"), (1, "urgent"), (2, "rooms")] {
        if does(bit) {
            document[key] = document[key].to_string().into();
        }
    }
    if does(3) {
        document["state"] = "In Progress".into();
    }
    if does(4) {
        document["cost"] = Value::Null;
    }
    if does(5) {
        rename(&mut document, "due_date", "dueDate");
    }
    if does(6) { json!({"ticket": document}) } else { document }
}

fn as_reply(document: &Value, form: u8) -> String {
    match form % 7 {
        0 => to_yaml(document),
        1 => document.to_string(),
        2 => format!("Here you go:\n\n{}\nAsk if anything is unclear.", fenced("yaml", &to_yaml(document))),
        3 => format!("<think>\n{{\"draft\": 1}}\n</think>\n{}", fenced("json", &format!("{document:#}\n"))),
        4 => format!("{document:#}").replace("\"\n", "\",\n"),
        5 => format!("{document:#}").replace(",\n", " // next\n"),
        _ => to_yaml(document).replace('\n', "\r\n"),
    }
}

fn assert_invariants(pack: &Pack, reply: &str) -> Report {
    let report = pack.normalize(reply);
    assert_eq!(report, pack.normalize(reply));
    match &report.document {
        Some(document) => {
            for again in
                [pack.normalize(&to_yaml(document)), pack.normalize_value(document, &Options::default())]
            {
                assert_eq!((again.status, &again.changes[..]), (Status::Valid, &[][..]), "{reply}");
                assert_eq!(again.document.unwrap().to_string(), document.to_string());
            }
        }
        None => assert!(
            !report.problems.is_empty() && report.retry_prompt.as_ref().unwrap().chars().count() < 2000
        ),
    }
    report
}

/// Returns whether the document was accepted, without which there is no patch to apply.
#[must_use]
fn patch_applies(pack: &Pack, mut parsed: Value) -> bool {
    let report = pack.normalize_value(&parsed, &Options::default());
    let Some(document) = report.document else { return false };
    let patch: json_patch::Patch = serde_json::from_value(json!(report.patch)).unwrap();
    json_patch::patch(&mut parsed, &patch).unwrap();
    assert_eq!(parsed, document);
    true
}

/// Returns whether each form of the document was accepted when it was whole.
#[must_use]
fn no_cut_reads_differently(pack: &Pack, document: &Value) -> bool {
    let forms = [
        document.to_string(),
        fenced("json", &format!("{document:#}\n")),
        fenced("yaml", &to_yaml(document)),
    ];
    let accepted = forms.map(|reply| {
        // A value may hold a fence of its own, and a model would then choose a longer one.
        let reply = if document.to_string().contains("```") && reply.starts_with("```yaml") {
            format!("`{}`", reply.trim_end())
        } else {
            reply
        };
        for (cut, _) in reply.char_indices() {
            let read = pack.normalize(&reply[..cut]).document;
            assert!(read.is_none_or(|read| read == *document), "{}", &reply[..cut]);
        }
        pack.normalize(&reply).document.as_ref() == Some(document)
    });
    accepted == [true; 3]
}

/// The same cases in every run. `PROPTEST_RNG_SEED` gives others.
pub fn seeded(cases: u32) -> Config {
    contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(20),
        failure_persistence: None,
        ..Config::default()
    })
}

/// Tries a property that returns whether its input was accepted.
///
/// An engine that rejects everything keeps most properties, so each names the percentage that must pass.
pub fn holds<S: Strategy>(cases: u32, least_percent: u32, inputs: S, property: impl Fn(S::Value) -> bool) {
    let (tried, accepted) = (Cell::new(0), Cell::new(0));
    let outcome = TestRunner::new(seeded(cases)).run(&inputs, |input| {
        tried.set(tried.get() + 1);
        accepted.set(accepted.get() + u32::from(property(input)));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let (tried, accepted) = (tried.get(), accepted.get());
    assert!(accepted * 100 >= tried * least_percent, "only {accepted} of {tried} inputs were accepted");
}

#[test]
#[should_panic(expected = "only 0 of 9 inputs were accepted")]
fn a_property_fails_if_its_inputs_are_rejected() {
    holds(9, 1, ticket(), |document| patch_applies(&STRATEGY, document));
}

#[test]
fn a_canonical_strategy_is_unchanged_with_its_order_and_unknown_keys() {
    holds(400, 100, strategy(), |document| {
        let report = assert_invariants(&STRATEGY, &to_yaml(&document));
        assert_eq!(report.document.unwrap().to_string(), document.to_string());
        report.status == Status::Valid
    });
}

fn comes_back_exactly(pack: &Pack, document: &Value, spoiled: Value, form: u8) -> bool {
    let report = assert_invariants(pack, &as_reply(&spoiled, form));
    assert_eq!(report.document.map(|read| read.to_string()), Some(document.to_string()));
    patch_applies(pack, spoiled)
}

#[test]
fn a_spoiled_strategy_comes_back_exactly() {
    holds(400, 100, (strategy(), any::<(u16, u8)>()), |(document, (ways, form))| {
        comes_back_exactly(&STRATEGY, &document, spoil_strategy(document.clone(), ways), form)
    });
}

#[test]
fn a_spoiled_ticket_comes_back_exactly() {
    holds(400, 100, (ticket(), any::<(u16, u8)>()), |(document, (ways, form))| {
        comes_back_exactly(&TICKET, &document, spoil_ticket(document.clone(), ways), form)
    });
}

#[test]
fn any_document_reads_back_from_json_and_from_our_yaml() {
    holds(400, 100, any_json(), |document| {
        [document.to_string(), format!("{document:#}"), to_yaml(&document)].iter().all(|reply| {
            let report = ANYTHING.normalize(reply);
            assert_eq!(report.document.as_ref(), Some(&document), "{reply}");
            report.status == Status::Valid
        })
    });
}

#[test]
fn the_invariants_hold_with_any_value_anywhere() {
    const PLACES: &[&str] = &[
        "/metadata/name",
        "/metadata/desk_note",
        "/indicators",
        "/indicators/technical_indicators/0",
        "/indicators/technical_indicators/0/period",
        "/entry_conditions",
        "/entry_conditions/threshold_rules/0",
        "/exit_conditions",
    ];
    let inputs = (strategy(), any_json(), any::<u16>(), select(PLACES));
    // Most values do not belong where they land, and are rightly rejected.
    holds(400, 15, inputs, |(document, graft, ways, place)| {
        let mut document = spoil_strategy(document, ways & 0b1_1000_1111);
        if let Some(node) = document.pointer_mut(place) {
            *node = graft["first"].clone();
        }
        let report = assert_invariants(&STRATEGY, &document.to_string());
        patch_applies(&STRATEGY, document) && report.document.is_some()
    });
}

#[test]
fn the_invariants_hold_on_damaged_replies() {
    let edits = prop::collection::vec((any::<Index>(), 0..4_usize, "[ -~\n\té]{0,2}"), 1..4);
    holds(3000, 10, (any::<Index>(), edits), |(case, edits)| {
        let (is_strategy, reply) = case.get(&REPLIES);
        let mut characters: Vec<_> = reply.chars().collect();
        for (at, length, text) in edits {
            let at = at.index(characters.len() + 1);
            characters.splice(at..(at + length).min(characters.len()), text.chars());
        }
        let pack = if *is_strategy { &STRATEGY } else { &TICKET };
        assert_invariants(pack, &String::from_iter(characters)).document.is_some()
    });
}

#[test]
fn a_cut_is_never_another_document() {
    holds(24, 100, strategy(), |document| no_cut_reads_differently(&STRATEGY, &document));
    holds(24, 100, ticket(), |document| no_cut_reads_differently(&TICKET, &document));
    holds(24, 100, any_json(), |document| no_cut_reads_differently(&ANYTHING, &document));
}
