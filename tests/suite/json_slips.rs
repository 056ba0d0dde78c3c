//! JSON with one slip: read if that leaves one reading, and refused if it leaves two.

use std::sync::LazyLock;

use rulemend::Pack;
use serde_json::{Value, json};

use crate::common::codes;

static PACK: LazyLock<Pack> = LazyLock::new(|| {
    let properties = json!({"a": {}, "b": {}, "text": {"type": "string"}, "n": {"type": "number"}});
    Pack::from_schema(json!({"type": "object", "properties": properties})).unwrap()
});

#[test]
fn a_slip_with_one_reading_is_repaired_and_named() {
    let rows: &[(&str, &str, Value)] = &[
        (r#"{"a": New York, "b": 2}"#, "unquoted-value", json!("New York")),
        (r#"{"a": 2031-04-05 12:30, "b": 2}"#, "unquoted-value", json!("2031-04-05 12:30")),
        (r#"{"a": https://x.test/p?q=1#top, "b": 2}"#, "unquoted-value", json!("https://x.test/p?q=1#top")),
        (r#"{"a": ["x", y, 5 kg], "b": 2}"#, "unquoted-value", json!(["x", "y", "5 kg"])),
        (
            r#"{"a": """say "hi", """doc""" end""", "b": 2}"#,
            "quote-style",
            json!(r#"say "hi", """doc""" end"#),
        ),
        ("{\"a\": '''it's \"on\"''', \"b\": 2}", "quote-style", json!("it's \"on\"")),
        ("{\"a\": `run `ls`\nnow`, \"b\": 2}", "quote-style", json!("run `ls`\nnow")),
        (r#"{\n \"a\": \"x \\\"y\\\"\\n\",\n \"b\": 2\n}"#, "quote-style", json!("x \"y\"\n")),
        ("{'a': 'it''s', 'b': 2}", "quote-style", json!("it's")),
        (r#"{"a": [("x", 1), (2,), ()], "b": 2}"#, "tuple", json!([["x", 1], [2], []])),
        (r#"{{"a": {{"c": {"d": "{{e}}"}}}, "b": 2}}"#, "doubled-braces", json!({"c": {"d": "{{e}}"}})),
        ("{\"a\"：［\"一，二\"，1］，\u{3000}\"b\"：2｝", "full-width", json!(["一，二", 1])),
        (r#"{"a": "x, "b": 2}"#, "lost-quote", json!("x")),
        ("{\"a\": \"x \"y\" z\n \"b\": 2}", "lost-quote", json!("x \"y\" z")),
        ("{\"b\": 2, \"a\": \"x\n}", "lost-quote", json!("x")),
        (r#"{"b": 2, "a": "x”}"#, "lost-quote", json!("x")),
        (r#"{"a": "“x” y”, "b": 2}"#, "lost-quote", json!("“x” y")),
        (r#"{"a": x y", "b": 2}"#, "lost-quote", json!("x y")),
        (r#"{"a": "x.", "b: 2}"#, "lost-quote", json!("x.")),
        (r#"{a": "x.", b": 2}"#, "lost-quote", json!("x.")),
        (r#"{"a": "given `{"b": ""}` here", "b": 2}"#, "inner-quotes", json!(r#"given `{"b": ""}` here"#)),
    ];
    for (reply, rule, a) in rows {
        let report = PACK.normalize(reply);
        assert_eq!(report.document, Some(json!({"a": a, "b": 2})), "{reply}\n{:?}", report.problems);
        assert!(report.changes.iter().any(|change| change.rule == *rule), "{reply}");
    }
}

#[test]
fn a_slip_with_two_readings_is_refused() {
    for reply in [
        r#"{"a": Oslo, Norway}"#,
        r#"{"a": 3 + 4}"#,
        r#"{"a": 10/4}"#,
        r#"{"a": fals}"#,
        r#"{"a": string}"#,
        r#"{"a": "type "} to end it."}"#,
        r#"{"a": ["一"、"二"]}"#,
        r#"{"a": now()}"#,
        r#"{"a": nil}"#,
        r#"{"a": <your name>}"#,
        r#"{"a": [$1,200]}"#,
        "{\"a\": see ticket #12\n}",
        r#"{"a": x b: 2}"#,
        r#"{"a": (3)}"#,
        r#"{"a": (see above, left)}"#,
        r#"{"a": ["x1" y", "z"]}"#,
        r#"{{"a": 1}"#,
        r#"{"a": "x, "unknown": 2}"#,
        "{\"a\": {\"text\": \"x\n},\n\"b\": 2}",
        "{\"a\": \"if (x) {\n}",
        "{\"a\": \"\"\"x\n}",
    ] {
        assert_eq!(PACK.normalize(reply).document, None, "{reply}");
    }
}

#[test]
fn a_string_that_swallowed_an_absent_field_is_refused() {
    for (text, problems) in [
        (r#"x", "n": 4"#, &["ambiguous"][..]),
        ("x', 'n': 4", &["ambiguous"]),
        ("x</text>\n<parameter name=\"n\">4", &["ambiguous"]),
        ("x\n<parameter=n>\n4", &["ambiguous"]),
        (r#"the log said {"m": 1, "n": 4}"#, &[]),
        (r#"x", "b": 4"#, &[]),
        ("<n> is a tag", &[]),
    ] {
        assert_eq!(codes(&PACK.normalize(&json!({"text": text, "b": 2}).to_string())), problems, "{text}");
    }
    assert_eq!(codes(&PACK.normalize("text: |\n  x\n  n: 4")), ["swallowed-entry"]);
}

#[test]
fn an_answer_in_the_place_of_a_schemas_properties_is_unwrapped() {
    let wrapped = r#"{"title": "T", "type": "object", "properties": {"n": 4}, "required": ["n"]}"#;
    assert_eq!(PACK.normalize(wrapped).document, Some(json!({"n": 4})));
    for echo in [r#"{"type": "number"}"#, r#""number""#] {
        assert_eq!(codes(&PACK.normalize(&wrapped.replace('4', echo))), ["no-answer"]);
    }
}

#[test]
fn a_long_decimal_keeps_its_digits_or_is_named() {
    let long = "0.12345678901234567890123";
    for (reply, warnings) in [
        (format!(r#"{{"n": {long}}}"#), 1),
        (format!("a: [{long}]"), 1),
        (format!("text: {long}"), 0),
        ("n: 0.30000000000000004".into(), 0),
        ("n: 1200.50000000000000000".into(), 0),
    ] {
        let report = PACK.normalize(&reply);
        let rounded = report
            .warnings
            .iter()
            .filter(|warning| warning.code == "rounded" && warning.message.contains(long));
        assert_eq!((rounded.count(), report.warnings.len()), (warnings, warnings), "{reply}");
    }
    assert_eq!(PACK.normalize(&format!("text: {long}")).document, Some(json!({"text": long})));
}
