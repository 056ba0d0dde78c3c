//! What a stream shows never contradicts its final document, wherever the reply is split.

use std::path::Path;

use proptest::prelude::*;
use rulemend::{Options, Pack, Stream, to_yaml};
use serde_json::{Value, json};

use crate::common::{REPO, STRATEGY, codes, files_in, repo_pack};
use crate::properties::holds;

fn walks() -> Pack {
    let stop = json!({"type": "object", "required": ["place"], "properties": {"place": {"type": "string"}, "km": {"type": "number"}}});
    Pack::from_schema(json!({
        "title": "Walk",
        "type": "object",
        "required": ["title"],
        "properties": {
            "title": {"type": "string"},
            "hours": {"type": "integer"},
            "grade": {"enum": ["easy", "easy_going", "hard"]},
            "day": {"type": "string", "format": "date"},
            "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "kit": {"type": "array", "items": {"type": "string"}},
            "stops": {"type": "array", "items": stop},
            "gate_code": {"type": "string", "writeOnly": true},
        },
    }))
    .unwrap()
}

/// Whether `later` has all that `shown` has, with only strings and lists grown.
fn leads_to(shown: &Value, later: &Value) -> bool {
    match (shown, later) {
        (Value::String(shown), Value::String(later)) => later.starts_with(shown),
        (Value::Array(shown), Value::Array(later)) => {
            shown.len() <= later.len() && shown.iter().zip(later).all(|(shown, later)| leads_to(shown, later))
        }
        (Value::Object(shown), Value::Object(later)) => {
            shown.iter().all(|(key, shown)| later.get(key).is_some_and(|later| leads_to(shown, later)))
        }
        _ => shown == later,
    }
}

fn fed(pack: &Pack, reply: &str) -> Stream {
    let mut stream = pack.stream().unwrap();
    stream.feed(reply);
    stream
}

/// Checks every point of the reply, and gives the last partial.
#[track_caller]
fn follow(pack: &Pack, reply: &str) -> Option<Value> {
    let (report, mut stream, mut last) = (pack.normalize(reply), pack.stream().unwrap(), None::<Value>);
    for (at, letter) in reply.char_indices() {
        stream.feed(letter.encode_utf8(&mut [0; 4]));
        let (now, so_far) = (stream.partial(), &reply[..at]);
        assert!(
            last.as_ref().is_none_or(|last| now.is_some_and(|now| leads_to(last, now))),
            "{so_far}: {last:?} to {now:?}"
        );
        last = now.cloned();
    }
    // A rejected reply has no document to compare with, so each caller says which replies must be accepted.
    if let Some((shown, document)) = last.as_ref().zip(report.document.as_ref()) {
        assert!(leads_to(shown, document), "{reply}\n{shown}\n{document}");
    }
    assert_eq!(stream.finish(&Options::default()), report);
    last
}

fn text() -> impl Strategy<Value = String> {
    let pieces = [
        "Ben", " ", "\n", "\"", "'", "\\", ": ", " #", "é", "🥾", "12", "null", "}", ",", "- ", "<b>", "\t",
        "times",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..7).prop_map(|pieces| pieces.concat())
}

fn walk() -> impl Strategy<Value = Value> {
    let stops = prop::collection::vec(
        (text(), 0..9000).prop_map(|(place, metres)| json!({"place": place, "km": f64::from(metres) / 8.0})),
        0..3,
    );
    (text(), -5..500, prop::option::of(text()), prop::collection::vec(text(), 0..3), stops).prop_map(|(title, hours, note, kit, stops)| {
        json!({"title": format!("The {title}"), "hours": hours, "note": note, "kit": kit, "stops": stops, "grade": "easy_going"})
    })
}

/// Whether `reply` is accepted as `walk`. If it is not, the only excuse is a doubt about one of its backslashes.
#[track_caller]
fn is_read_as(pack: &Pack, reply: &str, walk: &Value) -> bool {
    let report = pack.normalize(reply);
    match &report.document {
        Some(document) => assert_eq!(document, walk, "{reply}"),
        None => {
            assert!(codes(&report).iter().all(|code| *code == "swallowed-backslash"), "{reply}\n{report:?}")
        }
    }
    report.document.is_some()
}

const LEADS: [&str; 4] = ["", "Here is the walk:\n", "<think>{\"title\": \"Draft\"}</think>", "\u{feff}"];

#[test]
fn json_is_shown_whole_by_its_end() {
    let pack = walks();
    holds(300, 90, (walk(), prop::sample::select(&LEADS[..]), any::<bool>()), |(walk, lead, is_fenced)| {
        let fenced = format!("{lead}```json\n{walk:#}\n```").replace('\n', "\r\n");
        let reply = if is_fenced { fenced } else { format!("{lead}{walk}") };
        assert_eq!(follow(&pack, &reply).as_ref(), Some(&walk), "{reply}");
        is_read_as(&pack, &reply, &walk)
    });
}

#[test]
fn yaml_is_never_shown_wrongly() {
    let pack = walks();
    holds(300, 100, (walk(), prop::sample::select(&LEADS[..]), any::<bool>()), |(walk, lead, is_fenced)| {
        let yaml = to_yaml(&walk);
        let reply =
            if is_fenced { format!("{lead}```yaml\n{yaml}```\nEnjoy!") } else { format!("{lead}{yaml}") };
        let shown = follow(&pack, &reply).unwrap();
        assert!(shown.get("title").is_some() && leads_to(&shown, &walk), "{reply}\n{shown}");
        is_read_as(&pack, &reply, &walk)
    });
}

#[test]
fn where_the_reply_is_split_does_not_matter() {
    let (pack, options) = (walks(), &Options::default());
    holds(150, 90, (walk(), any::<bool>()), |(walk, is_yaml)| {
        let reply = if is_yaml { to_yaml(&walk) } else { walk.to_string() };
        let whole = fed(&pack, &reply);
        assert!(whole.partial().is_some());
        for (at, _) in reply.char_indices().step_by(7) {
            let mut stream = fed(&pack, &reply[..at]);
            assert!(is_yaml || stream.finish(options).document.is_none());
            stream.feed(&reply[at..]);
            assert_eq!((stream.partial(), stream.finish(options)), (whole.partial(), whole.finish(options)));
        }
        is_read_as(&pack, &reply, &walk)
    });
}

#[test]
fn a_value_is_shown_once_it_is_certain() {
    let pack = walks();
    for (so_far, shown) in [
        ("Sure! Here it is", json!(null)),
        ("{\"tit", json!({})),
        ("{\"title\": \"Cliff pa", json!({"title": "Cliff pa"})),
        ("{\"title\": \"Up,\\nthen down \\u00e9 \\ud83e", json!({"title": "Up,\nthen down é"})),
        ("{\"hours\": 1", json!({})),
        ("{'Title': 'Moor', hours: '12', \"grade\": \"easy", json!({"title": "Moor", "hours": 12})),
        (
            "{\"grade\": \"Easy Going\", \"day\": \"3 May 2027\", \"hours\": null,",
            json!({"grade": "easy_going", "day": "2027-05-03"}),
        ),
        (
            "{\"gate_code\": \"4471\", \"stops\": [{\"place\": \"Tor\", \"km\": 2.5}, {",
            json!({"stops": [{"place": "Tor", "km": 2.5}, {}]}),
        ),
        ("{\"walk\": {\"title\": \"Moor\"", json!({})),
        ("{\"title\": \"Walk\", \"type\": \"object\",", json!({})),
        ("title: Cliff pa", json!({"title": "Cliff pa"})),
        (
            "title: Long\n  way\nnote: \"Wet\n  kit: no\"\nkit:\n  [map]\nhours: 3\n",
            json!({"title": "Long", "hours": 3}),
        ),
        ("note: nul", json!({})),
        ("title: Moor\nhours: 12\nkit:\n- map\n- fla", json!({"title": "Moor", "hours": 12, "kit": ["map"]})),
        (
            "```yaml\nstops:\n  - place: Tor\n    km: 2\n  - pla",
            json!({"stops": [{"place": "Tor", "km": 2}]}),
        ),
        (
            "title: Moor: north\nkit: [map, 7]\nnote: |\n  Wet.\n\n  Take bo",
            json!({"title": "Moor: north", "kit": ["map", "7"], "note": "Wet.\n\nTake bo"}),
        ),
        (
            "note: >-\n  Wet\n  and long\n\n  in May\ntitle: M",
            json!({"note": "Wet and long\nin May", "title": "M"}),
        ),
    ] {
        assert_eq!(follow(&pack, so_far).unwrap_or_default(), shown, "{so_far}");
    }
}

#[test]
fn what_a_later_character_changes_is_not_shown() {
    for reply in [
        "{\"title\": \"Moor,\n \"hours\": 3}",
        "```json\n{\"title\": \"Moor\n}\n```",
        r#"{"title": "a \times b \frac{1}{2}"}"#,
        r#"{"title": "C:\north\route.gpx"}"#,
        r#"{"title": "a \to b\n\sqrt{2}"}"#,
        r#"{"title": "The "long" way", "hours": 3}"#,
        "title: \"Long\" way\nhours: 3\n",
        "```yaml\n{\"title\": \"Long\n way\", ? hours : 3}\n```",
        "```json\n{\"title\": \"<its name>\", \"hours\": 0}\n```\nFilled in:\n{\"title\": \"Moor\", \"hours\": 3}",
        "```yaml\nstops:\n- {place: Tor,\n  km: 2}\ntitle: Moor\n```",
        "title: Moor\nx\u{c} : y\n",
        "title: 12\n  bridges\n",
        "\"title\": \"Moor\",\n\"hours\": 3}\n",
        "\"title\": 4}\n\n",
        "title: Moor # or fell\nhours: 3<|im_end|>",
        "<answer>\ntitle: Moor</answer>",
        "For example:\n{\"title\": \"Sample\"}\nThe answer is:\n{\"title\": \"Moor\"}",
    ] {
        assert!(walks().normalize(reply).document.is_some(), "{reply}");
        follow(&walks(), reply);
    }
}

#[test]
fn a_fence_or_a_bracket_inside_text_opens_nothing() {
    let pack = Pack::from_schema(json!({"type": ["object", "array"]})).unwrap();
    assert_eq!(follow(&pack, "\u{c}[size: large\n"), None);
    assert_eq!(follow(&pack, "code mark: three of ```\nsize: large\n"), None);
    assert!(follow(&pack, "Here: ```yaml\nsize: large\n```").is_some());
}

#[test]
fn a_repair_that_only_one_branch_wants_is_not_shown() {
    let texts = json!({"type": "array", "items": {"type": "string"}});
    for schema in [
        json!({"anyOf": [texts, {"type": "array"}]}),
        json!({"allOf": [{"items": true}], "unevaluatedItems": {"type": "string"}}),
    ] {
        assert!(leads_to(&follow(&Pack::from_schema(schema).unwrap(), "[1, 2]").unwrap(), &json!([1, 2])));
    }
}

#[test]
fn nothing_is_shown_from_reasoning() {
    let (pack, answer) = (walks(), "{\"title\": \"Moor\"}");
    for reasoning in [
        "<think>\n```json\n{\"title\": \"Draft\"}\n```\n</think>",
        "<|channel|>analysis<|message|>title: Draft\n<|end|><|start|>assistant<|channel|>final<|message|>",
        "The user wants a walk.\n{\"title\": \"Draft\"}\n</think>\n",
        "It could be {\"title\": \"Draft\"}, I suppose.</think>",
    ] {
        assert_eq!(fed(&pack, reasoning).partial(), None);
        assert_eq!(follow(&pack, &format!("{reasoning}{answer}")), Some(json!({"title": "Moor"})));
    }
    assert_eq!(fed(&pack, "title: Moor\nnote: text or </think>kit: an end\n").partial(), None);
    for like_an_answer in ["{\"title\": \"Draft\"}", "{\"title\": \"Draft\", ...\n", "title: Draft\n"] {
        let mut told = fed(&pack, like_an_answer).in_reasoning();
        let mut untold = fed(&pack, like_an_answer);
        assert_eq!((told.partial(), untold.partial().is_some()), (None, true));
        for stream in [&mut told, &mut untold] {
            stream.feed(&format!("</think>\n{answer}"));
            assert_eq!(stream.partial(), Some(&json!({"title": "Moor"})));
        }
    }
}

#[test]
fn no_case_of_the_packs_is_contradicted() {
    for name in ["any-schema", "strategy"] {
        let pack = repo_pack(name);
        let files = files_in(&Path::new(REPO).join("tests/cases").join(name));
        let replies = files.iter().filter(|file| file.extension().is_none_or(|kind| kind != "toml"));
        let shown = replies
            .map(|file| std::fs::read_to_string(file).unwrap())
            .filter_map(|reply| follow(&pack, &reply).filter(|_| pack.normalize(&reply).document.is_some()));
        assert!(
            shown.filter(|shown| shown.as_object().is_some_and(|members| !members.is_empty())).count() > 20
        );
    }
    let metadata =
        json!({"name": "Harbour Trend", "strategy_type": "momentum", "rebalancing_frequency": "M"});
    assert_eq!(follow(&repo_pack("strategy"), STRATEGY), Some(json!({"metadata": metadata})));
}

#[test]
fn a_stream_that_ends_early_or_runs_on_is_rejected() {
    let mut length = Options::default();
    length.finish_reason = Some("length".into());
    assert_eq!(codes(&fed(&walks(), "title: Mo").finish(&length)), ["cut-off"]);
    assert_eq!(codes(&fed(&walks(), "```yaml\ntitle: Mo").finish(&Options::default())), ["cut-off"]);
    let mut stream = walks().with_limit("reply_bytes", 40).unwrap().stream().unwrap();
    (0..1000).for_each(|_| stream.feed("title: é\n"));
    assert_eq!(codes(&stream.finish(&Options::default())), ["limit"]);
    assert_eq!(codes(&fed(&walks(), &"[".repeat(100_000)).finish(&Options::default())), ["limit"]);
}
