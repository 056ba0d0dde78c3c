//! One value against one keyword at a time: what the schema repairs, and how it explains the rest.

use rulemend::{Options, Pack, Report};
use serde_json::{Value, json};

use crate::common::codes;

/// The reply is the JSON of the only field, `v`.
fn report_on(schema: &Value, written: &str) -> Report {
    let pack = Pack::from_schema(json!({"required": ["v"], "properties": {"v": schema}})).unwrap();
    pack.normalize(&format!("{{\"v\": {written}}}"))
}

fn either(branches: &[Value]) -> Value {
    json!({"anyOf": branches})
}

fn of_type(name: &str) -> Value {
    json!({"type": name})
}

fn record(key: &str, kind: &str) -> Value {
    json!({"type": "object", "required": [key], "properties": {key: of_type(kind)}})
}

#[test]
fn a_value_with_one_reading_gets_it() {
    let texts = json!({"type": "array", "items": of_type("string")});
    for (schema, written, read) in [
        (of_type("integer"), r#""1,234""#, json!(1234)),
        (of_type("integer"), r#""12.0""#, json!(12)),
        (of_type("number"), r#""-1,234.50""#, json!(-1234.5)),
        (of_type("number"), r#""1,234,567""#, json!(1_234_567)),
        (of_type("string"), "18446744073709551616", json!("18446744073709551616")),
        (json!({"type": ["integer", "null"]}), r#""null""#, json!(null)),
        (json!({"type": "array", "items": of_type("integer")}), r#""7""#, json!([7])),
        (either(&[of_type("integer"), of_type("string")]), r#""7""#, json!("7")),
        (either(&[of_type("integer"), of_type("boolean")]), r#""7""#, json!(7)),
        (either(&[record("cm", "integer"), record("kg", "number")]), r#"{"KG": "2.5"}"#, json!({"kg": 2.5})),
        (either(&[record("cm", "integer"), record("kg", "number")]), r#"{"cm": 4}"#, json!({"cm": 4})),
        (either(&[record("cm", "integer"), texts.clone()]), r#"{"cm": "4"}"#, json!({"cm": 4})),
        (texts, r#""[\"a\", 'b',]""#, json!(["a", "b"])),
        (json!({"format": "date-time"}), r#""2031-05-06T07:08:09""#, json!("2031-05-06T07:08:09")),
        (json!({"format": "time"}), r#""07:08:09+02:00""#, json!("07:08:09+02:00")),
        (json!({"const": {"a": [1, true]}}), r#"{"a": [1.0, true]}"#, json!({"a": [1.0, true]})),
    ] {
        let report = report_on(&schema, written);
        assert_eq!(report.document, Some(json!({"v": read})), "{written} {schema}\n{:?}", report.problems);
    }
}

#[test]
fn a_refusal_says_what_is_allowed() {
    let tagged = |tag: &str| json!({"type": "object", "properties": {"kind": {"const": tag}}});
    let needs = |key: &str| json!({"required": [key]});
    let number_or_list = json!({"type": ["integer", "array"], "items": of_type("string")});
    for (schema, written, code, words) in [
        (of_type("number"), r#""1,234""#, "grouped-number", "more than one reading"),
        (of_type("integer"), r#""1.000""#, "type", "expected an integer"),
        (of_type("integer"), r#""12,34""#, "type", "expected an integer"),
        (number_or_list, r#""7""#, "ambiguous", "7 or a list of one item"),
        (either(&[record("id", "integer"), record("ID", "boolean")]), r#"{"Id": []}"#, "required", "id, ID"),
        (either(&[record("a_b", "integer"), record("aB", "integer")]), r#"{"AB": 1}"#, "ambiguous", "or as"),
        (either(&[of_type("integer"), of_type("boolean")]), "{}", "type", "an integer or true or false"),
        (either(&[tagged("disc"), tagged("ring")]), r#"{"kind": "rink"}"#, "option", "did you mean `ring`"),
        (either(&[needs("fax"), needs("mail")]), "{}", "required", "at least one of fax, mail"),
        (json!({"oneOf": [of_type("integer"), of_type("number")]}), "3", "ambiguous", "fits several"),
        (json!({"const": "on"}), r#""off""#, "option", "expected on"),
        (json!({"format": "date-time"}), r#""Tuesday""#, "pattern", "date-time"),
        (json!({"minLength": 3}), r#""ab""#, "length", "at least 3 characters"),
        (json!({"maxLength": 1}), r#""ab""#, "length", "at most 1 characters"),
        (json!({"maxItems": 1}), "[1, 2]", "count", "at most 1"),
        (json!({"minProperties": 2}), "{}", "count", "at least 2 keys"),
        (json!({"maxProperties": 0}), r#"{"a": 1}"#, "count", "at most 0 keys"),
        (json!({"multipleOf": 5}), "12", "range", "a multiple of 5"),
        (json!({"uniqueItems": true}), "[1, 1]", "unique", "no item twice"),
        (json!({"not": {"const": 0}}), "0", "forbidden", "does not match"),
        (json!(false), "0", "forbidden", "leave it out"),
        (json!({"propertyNames": {"maxLength": 2}}), r#"{"abc": 1}"#, "unknown-key", "abc"),
        (json!({"contains": of_type("null")}), "[1]", "schema", "`contains`"),
    ] {
        let report = report_on(&schema, written);
        assert_eq!(codes(&report), [code], "{written} {schema}");
        assert!(report.problems[0].message.contains(words), "{:?}", report.problems[0]);
    }
}

#[test]
fn a_hint_never_names_the_opposite() {
    let report = report_on(&json!({"enum": ["active", "disallowed"]}), r#""inactive""#);
    assert_eq!(report.problems[0].message, r#"found "inactive"; expected one of active, disallowed"#);
}

#[test]
fn past_a_thousand_problems_the_rest_are_counted() {
    let report = report_on(&json!({"items": of_type("null")}), &json!(vec![0; 1200]).to_string());
    assert_eq!((report.problems.len(), &*report.problems[1000].message), (1001, "and 200 more"));
    assert!(report.retry_prompt.unwrap().chars().count() < 2000);
}

#[test]
fn validating_alone_refuses_slips_of_syntax() {
    let mut options = Options::default();
    options.no_normalize = true;
    let report = Pack::from_schema(json!({})).unwrap().normalize_with("{\"a\": [1,]}", &options);
    assert_eq!((codes(&report), &*report.problems[0].pointer), (vec!["syntax"], "/a"));
}

#[test]
fn a_wide_object_is_repaired_like_a_small_one() {
    let keys = || (0..60).map(|number| format!("field_{number}x"));
    let properties: serde_json::Map<_, _> = keys().map(|key| (key, of_type("integer"))).collect();
    let schema = json!({"properties": properties});
    let members = keys().map(|key| format!("\"{}\": \"1\",", key.to_uppercase())).collect::<String>();
    let whole = Value::Object(keys().map(|key| (key, json!(1))).collect());
    for agreeing in ["", r#""FIELD_7X": "1""#, r#""field_7x": 1"#] {
        let report = report_on(&schema, &format!("{{{members}{agreeing}}}"));
        assert_eq!(report.document, Some(json!({"v": whole})), "{agreeing}");
    }
    for (differing, code) in [(r#""FIELD_7X": 2"#, "duplicate-key"), (r#""Field 7x": 2"#, "conflict")] {
        assert_eq!(codes(&report_on(&schema, &format!("{{{members}{differing}}}"))), [code]);
    }
}

#[test]
fn a_pattern_names_the_signs_that_it_refuses() {
    let message = |text: &str| {
        let schema = json!({"type": "string", "pattern": "^[a-z -]+$"});
        report_on(&schema, &json!(text).to_string()).problems.remove(0).message
    };
    assert!(message("salt & sea-weed!").ends_with(": it may not hold `!` or `&`"));
    assert!(!message("Salt & weed").contains("may not hold"));
}

#[test]
fn a_date_or_a_time_is_respelled_only_if_it_has_one_reading() {
    for (format, written, read) in [
        ("date", "Thurs, 6 March 2025", Some("2025-03-06")),
        ("date", "25. 12. 2025", Some("2025-12-25")),
        ("date", "31 December 9999", Some("9999-12-31")),
        ("date", "12月3日2025年", Some("2025-12-03")),
        ("date", "2025-111", None),
        ("date", "-2025-03-03", None),
        ("date", "3 March 2025 –", None),
        ("date", "2025-03-03/", None),
        ("date", "3-Mar-2025", Some("2025-03-03")),
        ("date", "13月 3 2025", None),
        ("date", "02/29/00", None),
        ("date", "3-5 March 2025", None),
        ("date", "double March 2025", None),
        ("time", "2.30 p.m.", Some("14:30:00")),
        ("time", "14:30:15.250 UTC", Some("14:30:15.250Z")),
        ("time", "14:30 +530", Some("14:30:00+05:30")),
        ("time", "14.30", None),
        ("time", "09:00:00-11:00:00", None),
        ("date-time", "2025年3月3日14:30", Some("2025-03-03T14:30:00")),
        ("date-time", "3 March 2025 3:30", None),
    ] {
        let report = report_on(&json!({"type": "string", "format": format}), &json!(written).to_string());
        assert_eq!(report.document, read.map(|read| json!({"v": read})), "{written}");
    }
}
