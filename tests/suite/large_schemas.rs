//! Deep unions and long lists give the answers that small ones do. The benchmark has their times.

use rulemend::{Pack, Status};
use serde_json::{Map, Value, json};

use crate::common::{assert_has, codes};

/// Each branch leads to the union again by the same key, and only a number or a string tells them apart.
fn recursive(keyword: &str) -> Pack {
    let link = |kind: &str| json!({"type": "object", "required": ["next"], "properties": {"next": {"$ref": "#"}, "id": {"type": kind}}});
    Pack::from_schema(json!({keyword: [link("integer"), link("null"), {"type": "boolean"}]})).unwrap()
}

fn nested(depth: usize, innermost: Value) -> Value {
    (0..depth).fold(innermost, |next, id| json!({"id": id, "next": next}))
}

#[test]
fn a_fault_deep_in_a_recursive_union_is_placed_or_repaired() {
    for pack in [recursive("anyOf"), recursive("oneOf")] {
        let report = pack.normalize(&nested(60, 7.into()).to_string());
        assert_eq!((codes(&report), &report.problems[0].pointer), (vec!["type"], &"/next".repeat(60)));
        assert_eq!(
            pack.normalize(&nested(60, "true".into()).to_string()).document,
            Some(nested(60, true.into()))
        );
        assert_eq!(pack.normalize(&nested(60, true.into()).to_string()).status, Status::Valid);
    }
}

#[test]
fn two_ways_to_a_recursive_definition_give_one_problem() {
    let part = json!({"type": "object", "properties": {"next": {"$ref": "#"}}});
    let report = Pack::from_schema(json!({"allOf": [part, part]}))
        .unwrap()
        .normalize(&nested(60, 7.into()).to_string());
    assert_eq!(codes(&report), ["type"]);
}

/// The root leads to `last` through so many definitions, each made by `link`.
fn chain(length: usize, link: fn(Value) -> Value, last: Value) -> Result<Pack, rulemend::Error> {
    let next = |n: usize| link(json!({"$ref": format!("#/$defs/d{n}")}));
    let mut definitions: Map<_, _> = (0..length).map(|n| (format!("d{n}"), next(n + 1))).collect();
    definitions.insert(format!("d{length}"), last);
    Pack::from_schema(json!({"$ref": "#/$defs/d0", "$defs": definitions}))
}

#[test]
fn a_long_chain_of_subschemas_works_on_a_deep_document_and_a_longer_one_is_an_error() {
    let last = json!({"type": ["object", "boolean"], "properties": {"next": {"$ref": "#"}}});
    let links: [fn(Value) -> Value; 3] =
        [|next| next, |next| json!({"allOf": [next]}), |next| json!({"anyOf": [next, {"type": "null"}]})];
    for link in links {
        let pack = chain(60, link, last.clone()).unwrap();
        assert_eq!(pack.normalize(&nested(95, true.into()).to_string()).status, Status::Valid);
        assert_has(&chain(3000, link, last.clone()).unwrap_err().to_string(), "over 200 of its subschemas");
    }
    let through_keys =
        chain(3000, |next| json!({"type": "object", "properties": {"next": next}}), last).unwrap();
    assert_eq!(codes(&through_keys.normalize(&nested(3, 7.into()).to_string())), ["type"]);
}

#[test]
fn long_lists_of_options_are_respelled_and_hinted_at() {
    let names: Vec<_> = (0..300).map(|n| format!("harbour_{n}_quay")).collect();
    let constants: Vec<_> = names.iter().map(|name| json!({"const": name, "title": "A quay"})).collect();
    for items in [json!({"enum": names}), json!({"oneOf": constants})] {
        let pack = Pack::from_schema(json!({"items": items})).unwrap();
        assert_eq!(pack.normalize(&json!(names).to_string().to_uppercase()).document, Some(json!(names)));
        for slip in ["xarbour_217_quay", "harbour_217_quai"] {
            assert_has(
                &pack.normalize(&json!([slip]).to_string()).problems[0].message,
                "did you mean `harbour_217_quay`",
            );
        }
    }
    let twice =
        Pack::from_schema(json!({"items": {"oneOf": ([&constants[..], &constants[..1]].concat())}})).unwrap();
    assert_eq!(codes(&twice.normalize(r#"["harbour_0_quay", "harbour_1_quay"]"#)), ["ambiguous"]);
}

#[test]
fn a_wide_union_is_entered_by_its_tag() {
    let branch = |n| json!({"required": ["kind", "size"], "properties": {"kind": {"const": format!("crate_{n}x")}, "size": {"type": "integer", "maximum": n}}});
    let pack = Pack::from_schema(json!({"oneOf": (0..300).map(branch).collect::<Vec<_>>()})).unwrap();
    assert_eq!(
        pack.normalize("Kind: Crate 250X\nsize: '9'").document,
        Some(json!({"kind": "crate_250x", "size": 9}))
    );
    assert_has(&pack.normalize("kind: crate_250x\nsize: 900").problems[0].message, "at most 250");
    assert_has(&pack.normalize("kind: crane_250x\nsize: 9").problems[0].message, "did you mean `crate_250x`");
}

#[test]
fn a_near_miss_is_found_among_many_keys() {
    let properties: Map<_, _> = (0..3000).map(|n| (format!("gauge_{n}_level"), json!({}))).collect();
    let report = Pack::from_schema(json!({"properties": properties}))
        .unwrap()
        .normalize(r#"{"gauge_1_level": 1, "gauge_2890_levle": 1}"#);
    assert_has(&report.problems[0].message, "write `gauge_2890_level`");
}

#[test]
fn a_long_key_over_many_values_is_taken_only_as_written() {
    let pack = Pack::from_schema(json!({"additionalProperties": {"items": {"type": "integer"}}})).unwrap();
    let reply = |item: Value| json!({"k".repeat(50_000): vec![item; 5000]}).to_string();
    assert_eq!(pack.normalize(&reply(1.into())).status, Status::Valid);
    assert_eq!(codes(&pack.normalize(&reply("1".into()))), ["limit"]);
}
