//! A repair is safe only if no other reading fits, and a valid document keeps its data.

use rulemend::{Grade, Pack, Status};
use serde_json::{Value, json};

use crate::common::guess;
use Outcome::{Doubted, Guessed, Kept, Refused, Safe};

#[derive(Debug, PartialEq)]
enum Outcome {
    Kept,
    /// Rejected, and kept as it is if the doubt is allowed.
    Doubted,
    Safe(Value),
    /// Rejected, and repaired if the doubt is allowed.
    Guessed(Value),
    Refused,
}

#[track_caller]
fn assert_outcomes<const N: usize>(schema: Value, cases: [(&str, Outcome); N]) {
    let pack = Pack::from_schema(schema).unwrap();
    for (reply, expected) in cases {
        let report = guess(&pack, reply);
        let is_assumed = report.changes.iter().any(|change| change.grade == Grade::Assumed);
        let has_doubt = report.warnings.iter().any(|warning| warning.doubt);
        assert!(has_doubt || !is_assumed || report.document.is_none(), "{reply}");
        let outcome = match (report.status, report.document.clone()) {
            (Status::Valid, _) if !has_doubt => Kept,
            (Status::Valid, _) => Doubted,
            (Status::Repaired, Some(document)) if is_assumed => Guessed(document),
            (Status::Repaired, Some(document)) => Safe(document),
            _ => Refused,
        };
        assert_eq!(outcome, expected, "{reply}\n{report:#?}");
    }
}

fn of_type(name: &str) -> Value {
    json!({"type": name})
}

fn list_of(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

fn field(schema: Value) -> Value {
    json!({"type": "object", "properties": {"v": schema}})
}

fn boat() -> Value {
    let fields = json!({"hull": of_type("string"), "crew": of_type("integer")});
    json!({"title": "SailingBoat", "type": "object", "properties": fields, "required": ["hull", "crew"]})
}

#[test]
fn a_wrapper_is_safe_only_if_its_key_says_nothing_new() {
    let inner = json!({"hull": "oak", "crew": 2});
    let under = |key: &str, value: &Value| json!({key: value}).to_string();
    assert_outcomes(
        boat(),
        [
            (&under("finalAnswer", &inner), Safe(inner.clone())),
            (&under("boat", &inner), Safe(inner.clone())),
            (&under("sailing_boat", &inner), Safe(inner.clone())),
            (&under("tender", &inner), Guessed(inner.clone())),
            (&under("previous_boat", &inner), Refused),
        ],
    );
    let all = json!([inner]);
    assert_outcomes(
        list_of(boat()),
        [
            (&under("boats", &all), Safe(all.clone())),
            (&under("sunk", &all), Guessed(all.clone())),
            (&under("ignoredBoats", &all), Refused),
        ],
    );
}

#[test]
fn a_key_that_the_schema_speaks_of_is_no_wrapper() {
    let mut schema = boat();
    schema["dependentRequired"] = json!({"tow": ["line"]});
    schema["not"] = json!({"required": ["data"]});
    let (tow, data) = (r#"{"tow": {"hull": "oak", "crew": 2}}"#, r#"{"data": {"hull": "oak", "crew": 2}}"#);
    assert_outcomes(schema, [(tow, Refused), (data, Refused)]);
}

#[test]
fn a_valid_document_keeps_its_data() {
    let step = json!({"properties": {"run": of_type("string"), "retry_count": of_type("integer")}});
    let schema = json!({"properties": {"steps": list_of(step), "size": of_type("integer")}});
    assert_outcomes(
        schema,
        [
            (r#"{"steps": [{"step": {"run": "make"}}]}"#, Kept),
            (
                r#"{"steps": [{"step": {"run": "make"}}], "size": "1"}"#,
                Safe(json!({"steps": [{"step": {"run": "make"}}], "size": 1})),
            ),
            (r#"{"data": {"size": 1}}"#, Doubted),
            (r#"{"steps": [{"retryCount": "2"}]}"#, Safe(json!({"steps": [{"retry_count": 2}]}))),
            (r#"{"steps": [{"retryCount": "often"}]}"#, Doubted),
        ],
    );
    let open = json!({"properties": {"path": {}, "home": {}}, "additionalProperties": true});
    assert_outcomes(open, [(r#"{"PATH": "/bin", "home": 1}"#, Doubted)]);
    let looks_ahead = json!({"patternProperties": {"^(?!x-)": of_type("integer")}, "additionalProperties": of_type("string")});
    assert_outcomes(looks_ahead, [(r#"{"a": 1, "x-a": 2}"#, Safe(json!({"a": 1, "x-a": "2"})))]);
}

#[test]
fn letter_case_may_be_the_meaning() {
    let v = |text: &str| json!({"v": text});
    assert_outcomes(
        field(json!({"enum": ["mPa", "Pa", "kPa", "MB", "mg", "standard"]})),
        [
            ("v: MPa", Refused),
            ("v: kpa", Guessed(v("kPa"))),
            ("v: Mb", Guessed(v("MB"))),
            ("v: MG", Guessed(v("mg"))),
            ("v: STANDARD", Safe(v("standard"))),
            ("v: mPa", Kept),
        ],
    );
    assert_outcomes(
        field(json!({"enum": ["No", "EUR", "low", "to_do"]})),
        [
            ("v: 'NO'", Safe(v("No"))),
            ("v: eur", Safe(v("EUR"))),
            ("v: Low", Safe(v("low"))),
            ("v: toDo", Safe(v("to_do"))),
        ],
    );
    assert_outcomes(field(of_type("integer")), [("V: 3", Guessed(json!({"v": 3})))]);
}

#[test]
fn null_is_not_safely_a_default() {
    for (default, outcome) in
        [(json!(5), Guessed(json!({}))), (json!(false), Guessed(json!({}))), (json!([]), Safe(json!({})))]
    {
        let schema = field(json!({"type": ["integer", "boolean", "array"], "default": default}));
        assert_outcomes(schema, [(r#"{"v": null}"#, outcome)]);
    }
    assert_outcomes(field(json!({"type": ["integer", "null"], "default": 5})), [(r#"{"v": null}"#, Kept)]);
}

#[test]
fn an_open_branch_does_not_swallow_an_answer_for_another() {
    let whole = json!({"hull": "oak", "crew": 2});
    let excuse = json!({"type": "object", "properties": {"excuse": of_type("string")}});
    assert_outcomes(
        json!({"anyOf": [excuse, boat()]}),
        [
            (r#"{"Hull": "oak", "Crew": 2}"#, Safe(whole.clone())),
            (r#"{"hull": "oak", "crew": "2"}"#, Safe(whole.clone())),
            (r#"{"hull": "oak", "crew": "few"}"#, Refused),
            (r#"{"hull": "oak"}"#, Refused),
            (r#"{"excuse": "fog"}"#, Kept),
            (r#"{"excuse": "fog", "hull": "oak"}"#, Kept),
            (r#"{"hull": "oak", "crew": 2}"#, Kept),
        ],
    );
    assert_outcomes(
        json!({"anyOf": [boat(), of_type("object")]}),
        [
            (r#"{"Hull": "oak", "Crew": 2}"#, Guessed(whole)),
            (r#"{"hull": "oak", "crew": "2"}"#, Doubted),
            (r#"{"hull": "oak", "mast": 1}"#, Kept),
        ],
    );
}

#[test]
fn a_flat_list_is_not_a_list_of_rows() {
    assert_outcomes(
        field(list_of(list_of(json!({})))),
        [
            ("v: [a, b]", Refused),
            ("v: [[1, 2], 3]", Refused),
            ("v: [{a: 1}, {a: 2}]", Refused),
            ("v: [[a], [b]]", Kept),
        ],
    );
}

#[test]
fn commas_and_points_may_have_two_readings() {
    let v = |number: Value| json!({"v": number});
    for one_or_many in [
        json!({"type": ["integer", "array"], "items": of_type("integer")}),
        json!({"anyOf": [list_of(of_type("integer")), of_type("integer")]}),
        json!({"anyOf": [list_of(of_type("string")), of_type("number")]}),
    ] {
        assert_outcomes(field(one_or_many), [("v: '7,408,512'", Refused), ("v: 204,301,404", Refused)]);
    }
    assert_outcomes(
        field(of_type("integer")),
        [
            ("v: 204,301,404", Guessed(v(204_301_404.into()))),
            ("v: 250,000", Safe(v(250_000.into()))),
            ("v: 7,408", Safe(v(7408.into()))),
            (r#"{"v": 250.000}"#, Doubted),
            ("v: '250.000'", Refused),
            ("v: 250.0", Kept),
            ("v: 2500.000", Kept),
        ],
    );
    assert_outcomes(
        field(of_type("number")),
        [("v: '4.250'", Guessed(v(4.25.into()))), ("v: '0.250'", Safe(v(0.25.into()))), ("v: 4.250", Kept)],
    );
}

#[test]
fn a_date_or_a_time_with_one_reading_is_respelled() {
    for (format, written, proper) in [
        ("date", "9 July 2031", Some("2031-07-09")),
        ("date", "Wednesday, the 9th of July, 2031", Some("2031-07-09")),
        ("date", "Sept. 21st, 2031", Some("2031-09-21")),
        ("date", "09-JUL-2031", Some("2031-07-09")),
        ("date", "2031/7/9", Some("2031-07-09")),
        ("date", "2031年7月9日", Some("2031-07-09")),
        ("date", "20310709", Some("2031-07-09")),
        ("date", "21.07.2031", Some("2031-07-21")),
        ("date", "7/21/2031", Some("2031-07-21")),
        ("date", "07/07/2031", Some("2031-07-07")),
        ("date", "07/09/2031", None),
        ("date", "21/07/31", None),
        ("date", "July 2031", None),
        ("date", "9 July", None),
        ("date", "31 June 2031", None),
        ("date", "Monday 9 July 2031", None),
        ("date", "before 9 July 2031", None),
        ("date", "9-12 July 2031", None),
        ("date", "2031-07-09T18:00:00", None),
        ("time", "6:05 PM", Some("18:05:00")),
        ("time", "12 a.m.", Some("00:00:00")),
        ("time", "18:05 UTC", Some("18:05:00Z")),
        ("time", "6:05", None),
        ("time", "09:00-11:00", None),
        ("time", "18:05 CST", None),
        ("time", "25:00", None),
        ("date-time", "2031-07-09 18:05:07.25+0530", Some("2031-07-09T18:05:07.25+05:30")),
        ("date-time", "July 9, 2031 at 6pm GMT-3", Some("2031-07-09T18:00:00-03:00")),
        ("date-time", "Wed, 09 Jul 2031 18:05:00 GMT", Some("2031-07-09T18:05:00Z")),
        ("date-time", "2031-07-09T18:05", Some("2031-07-09T18:05:00")),
        ("date-time", "2031-07-09", None),
        ("date-time", "07/09/2031 18:05", None),
    ] {
        let nullable = json!({"anyOf": [{"type": "string", "format": format}, of_type("null")]});
        let report =
            Pack::from_schema(field(nullable)).unwrap().normalize(&json!({"v": written}).to_string());
        assert_eq!(report.document, proper.map(|proper| json!({"v": proper})), "{written}");
        assert!(report.problems.iter().all(|problem| problem.message.contains(", such as ")), "{report:?}");
    }
    assert_outcomes(
        field(json!({"anyOf": [{"format": "date"}, of_type("string")]})),
        [("v: 9 July 2031", Kept)],
    );
}

#[test]
fn the_whole_document_may_be_one_value() {
    assert_outcomes(
        json!({"type": ["string", "null"]}),
        [
            ("null", Kept),
            ("```json\nnull\n```", Safe(Value::Null)),
            ("Port Said", Kept),
            ("1.50", Safe("1.50".into())),
            (r#"{"answer": "Suez"}"#, Safe("Suez".into())),
            (r#"{"message": "quota exceeded"}"#, Refused),
            ("The port is Suez", Refused),
            ("Sorry, no idea", Refused),
        ],
    );
    assert_outcomes(
        json!({"enum": ["port", "starboard"]}),
        [
            (r#"["Port"]"#, Safe("port".into())),
            (r#"{"side": "port"}"#, Guessed("port".into())),
            (r#"["port", "starboard"]"#, Refused),
            ("null", Refused),
        ],
    );
    assert_outcomes(
        of_type("integer"),
        [("[7]", Safe(7.into())), (r#"{"status": 429}"#, Refused), ("See [7].", Refused)],
    );
    assert_outcomes(
        json!({"type": "string", "format": "date"}),
        [("9 July 2031", Safe("2031-07-09".into()))],
    );
}

#[test]
fn a_symbol_or_a_sign_may_be_one_part_of_a_name() {
    let v = |text: &str| json!({"v": text});
    assert_outcomes(
        field(json!({"enum": ["mA/h", "mwatt", "kwatt", "GMT-3", "x_axis", "Monday"]})),
        [
            ("v: MA/h", Refused),
            ("v: Mwatt", Guessed(v("mwatt"))),
            ("v: GMT 3", Guessed(v("GMT-3"))),
            ("v: gmt-3", Safe(v("GMT-3"))),
            ("v: X Axis", Safe(v("x_axis"))),
            ("v: monday", Safe(v("Monday"))),
        ],
    );
    assert_outcomes(json!({"required": ["load_mW"]}), [("load_MW: 3", Refused)]);
}

#[test]
fn a_fraction_is_no_integer_however_near() {
    assert_outcomes(
        field(of_type("integer")),
        [
            ("v: '3.00000000000000000002'", Refused),
            ("v: '9007199254740990.5'", Refused),
            ("v: '3.0'", Safe(json!({"v": 3}))),
        ],
    );
}

#[test]
fn a_file_with_none_of_the_schemas_keys_is_told_from_talk() {
    assert_outcomes(
        json!({"type": "object", "properties": {"hull": {}}}),
        [
            ("mast:\n  height: 9", Doubted),
            ("mast: 9\nkeel: 2", Doubted),
            ("Note: no hull", Refused),
            ("answer: unknown", Refused),
        ],
    );
}

#[test]
fn a_yaml_bracket_may_close_under_its_key() {
    assert_outcomes(
        of_type("object"),
        [
            ("a: [\n  'b'\n]\nc: 1", Kept),
            ("a:\n  b: {\n    \"c\": \"d\",\n  }\n", Kept),
            ("a: [\n  'b'\nc: 1", Refused),
        ],
    );
}

#[test]
fn an_accent_may_be_part_of_its_letter_or_follow_it() {
    let (joined, apart) = ("\u{e9}lan", "e\u{301}lan");
    for (proper, written) in [(joined, apart), (apart, joined)] {
        let schema = json!({"required": [proper], "properties": {proper: {"enum": [proper]}}});
        assert_outcomes(schema, [(&json!({written: written}).to_string(), Safe(json!({proper: proper})))]);
    }
}

#[test]
fn a_unit_of_another_size_is_not_offered_as_a_hint() {
    let pack = Pack::from_schema(field(json!({"enum": ["mPa", "torr"]}))).unwrap();
    let message = |reply| pack.normalize(reply).problems[0].message.clone();
    assert_eq!(message("v: MPa"), r#"found "MPa"; expected one of mPa, torr"#);
    assert!(message("v: tor").ends_with("did you mean `torr`?"));
}
