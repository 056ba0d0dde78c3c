//! What the first prompt says of a schema.

use rulemend::{Message, Pack};
use serde_json::{Value, json};

use crate::common::assert_has;

fn prompt_for(schema: Value) -> String {
    let dialogue = Pack::from_schema(schema).unwrap().dialogue([Message::new("user", "Do it.")]).unwrap();
    dialogue.request().unwrap().unwrap().prompt
}

#[test]
fn it_carries_all_that_the_schema_says() {
    let line = json!({"description": "One row of the order.", "type": "object", "required": ["sku"], "properties": {
        "sku": {"type": "string", "pattern": "^[A-Z]+$", "examples": ["NUT"]},
        "count": {"type": "integer", "minimum": 1, "multipleOf": 6, "default": 6},
    }});
    insta::assert_snapshot!(prompt_for(json!({
        "title": "Order",
        "description": "An order at the shop.\nNever a quote.",
        "$defs": {"line": line},
        "required": ["lines", "rate"],
        "dependentRequired": {"due": ["terms"]},
        "properties": {
            "rate": {"type": "number", "exclusiveMaximum": 1, "description": "The tax.\nAs a fraction."},
            "lines": {"type": "array", "minItems": 1, "uniqueItems": true, "items": {"$ref": "#/$defs/line"}},
            "stock": {"type": "object", "additionalProperties": {"type": "integer", "description": "On hand"}},
            "due": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}], "default": null},
            "terms": {"oneOf": [{"const": 1, "title": "Cash"}, {"const": 2, "title": "Credit"}]},
            "place": {"type": "array", "prefixItems": [{"type": "number"}, {"type": "string"}], "items": false},
            "payer": {"anyOf": [
                {"type": "object", "description": "A firm", "properties": {"vat": {"type": "string"}}},
                {"enum": ["self", "unknown"]},
            ]},
        },
    })));
}

#[test]
fn a_long_list_of_options_is_shown_whole() {
    let options: Vec<_> = (0..300).map(|number| format!("kind-{number}")).collect();
    assert_has(&prompt_for(json!({"properties": {"kind": {"enum": options}}})), "kind-299");
}

#[test]
fn a_recursive_or_repetitive_schema_stays_short() {
    let tree = prompt_for(json!({"properties": {"below": {"type": "array", "items": {"$ref": "#"}}}}));
    assert_has(&tree, "<an object like the top level>");

    let level = |depth: usize| {
        let next = json!({"$ref": format!("#/$defs/d{}", depth + 1)});
        (format!("d{depth}"), json!({"type": "object", "properties": {"left": next, "right": next}}))
    };
    let levels: Value = (0..30).map(level).chain([("d30".into(), json!({"type": "integer"}))]).collect();
    assert!(prompt_for(json!({"$ref": "#/$defs/d0", "$defs": levels})).len() < 30_000);
}

#[test]
fn the_null_that_it_offers_for_an_optional_field_is_read_as_absence() {
    let schema =
        json!({"required": ["a"], "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}});
    assert_has(&prompt_for(schema.clone()), "\"b\": integer or null");
    let report = Pack::from_schema(schema).unwrap().normalize(r#"{"a": 1, "b": null}"#);
    assert_eq!(report.document, Some(json!({"a": 1})));
}

#[test]
fn a_reply_that_repeats_the_form_is_not_an_answer() {
    let schema =
        json!({"required": ["name"], "properties": {"name": {"type": "string"}, "city": {"type": "string"}}});
    let mut dialogue =
        Pack::from_schema(schema).unwrap().dialogue([Message::new("user", "Ida, Oslo.")]).unwrap();
    for reply in [r#"{"name": "string", "city": "string or null"}"#, r#"{"name": "Ida", "<key>": 1}"#] {
        assert_eq!(dialogue.feed(reply).unwrap().report.document, None, "{reply}");
    }
    assert!(dialogue.feed(r#"{"name": "Ida"}"#).unwrap().report.document.is_some());
}

#[test]
fn a_schemas_example_is_a_doubt_unless_the_task_has_it() {
    let fields = json!({"name": {"examples": ["Jane Doe"]}, "coin": {"examples": ["EUR"]}});
    let doubts = |task: &str| {
        let pack = Pack::from_schema(json!({"properties": fields})).unwrap();
        let mut dialogue = pack.dialogue([Message::new("user", task)]).unwrap();
        let problems = &dialogue.feed("{name: Jane Doe, coin: EUR}").unwrap().report.problems;
        problems.iter().map(|problem| problem.pointer.clone()).collect::<Vec<_>>()
    };
    assert_eq!(doubts("Ida pays in euros."), ["/name"]);
    assert!(doubts("JANE DOE pays in euros.").is_empty());
}

#[test]
fn the_name_of_a_type_may_be_the_answer() {
    let pack = Pack::from_schema(json!({"properties": {"kind": {"type": "string"}}})).unwrap();
    for (task, kind) in [("Which type has 3.5?", "float"), ("String is its type.", "string")] {
        let mut dialogue = pack.dialogue([Message::new("user", task)]).unwrap();
        let document = json!({"kind": kind});
        assert_eq!(dialogue.feed(document.to_string()).unwrap().report.document, Some(document));
    }
}
