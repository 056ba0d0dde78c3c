//! Schemas as people write them: in any draft, in OpenAPI's dialect, and across several files.

use rulemend::{Pack, Status};
use serde_json::{Value, json};

use crate::common::{Desk, assert_has, codes};

const DRAFTS: [&str; 5] = [
    "http://json-schema.org/draft-04/schema#",
    "http://json-schema.org/draft-06/schema#",
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2019-09/schema",
    "https://json-schema.org/draft/2020-12/schema",
];

/// The first value is valid as it is, and the second is refused.
#[track_caller]
fn assert_tells_apart(schema: Value, valid: Value, invalid: Value) {
    let pack = Pack::from_schema(schema.clone()).unwrap_or_else(|error| panic!("{schema}: {error}"));
    let report = pack.normalize(&valid.to_string());
    assert_eq!(
        (report.status, report.document),
        (Status::Valid, Some(valid)),
        "{schema}\n{:?}",
        report.problems
    );
    assert_eq!(pack.normalize(&invalid.to_string()).status, Status::Rejected, "{schema} {invalid}");
}

#[test]
fn formats_are_checked_in_every_draft() {
    for (format, valid, invalid) in [
        ("uuid", "0b1f6c52-7d0e-4a39-9c55-3e1d2f4a8b60", "ticket-9"),
        ("duration", "PT45M", "soon"),
        ("idn-email", "zoë@example.org", "zoë"),
        ("idn-hostname", "bücher.example", "-x-"),
        ("uri-reference", "../a", "a b"),
        ("json-pointer", "/a/0", "a"),
    ] {
        for draft in DRAFTS {
            let schema = json!({"$schema": draft, "items": {"format": format}});
            assert_tells_apart(schema, json!([valid]), json!([invalid]));
        }
    }
}

#[test]
fn old_keywords_keep_their_meaning_with_or_without_a_draft() {
    for draft in [DRAFTS[0], "https://example.org/a-dialect-of-our-own"] {
        let above_zero = json!({"minimum": 0, "exclusiveMinimum": true});
        assert_tells_apart(json!({"$schema": draft, "items": above_zero}), json!([1]), json!([0]));
        let pair = json!({"$schema": draft, "items": [{"type": "integer"}, {}], "additionalItems": false});
        assert_tells_apart(pair, json!([1, "a"]), json!([1, "a", 2]));
    }
    let encoded = json!({"$schema": DRAFTS[2], "items": {"contentEncoding": "base64"}});
    assert_tells_apart(encoded, json!(["aGk="]), json!(["%"]));
    assert_tells_apart(json!({"items": {"type": "INTEGER"}}), json!([1]), json!([{}]));
    assert_tells_apart(json!({"items": {"pattern": r"^[\w-.]+[a-c]$"}}), json!(["x-y.b"]), json!(["x-y.-"]));
}

#[test]
fn what_stands_beside_a_reference_counts_only_in_later_drafts() {
    let schema = |draft: &str| json!({"$schema": draft, "definitions": {"n": {"type": "integer"}}, "items": {"$ref": "#/definitions/n", "maximum": 5}});
    assert_tells_apart(schema(DRAFTS[2]), json!([9]), json!([{}]));
    assert_tells_apart(schema(DRAFTS[4]), json!([5]), json!([9]));
}

#[test]
fn nullable_allows_null_and_nothing_else() {
    for (mut field, value) in [
        (json!({"type": "integer"}), json!(3)),
        (json!({"type": "string", "enum": ["oak", "elm"]}), json!("elm")),
        (json!({"allOf": [{"$ref": "#/components/schemas/Count"}]}), json!(3)),
        (json!({"$ref": "#/components/schemas/Count"}), json!(3)),
    ] {
        let schema = |field: &Value| json!({"items": field, "components": {"schemas": {"Count": {"type": "integer"}}}});
        assert_tells_apart(schema(&field), json!([value]), json!([null]));
        field["nullable"] = true.into();
        assert_tells_apart(schema(&field), json!([null, value]), json!([{}]));
    }
}

#[test]
fn a_reference_need_not_be_a_strict_uri() {
    for name in ["Result<Vec<u8>, Error>", "Page[Invoice]", "Größe", "50% off", "a|b", "{id}"] {
        let schema =
            json!({"items": {"$ref": format!("#/$defs/{name}")}, "$defs": {name: {"type": "integer"}}});
        assert_tells_apart(schema.clone(), json!([1]), json!([{}]));
        assert_eq!(Pack::from_schema(schema).unwrap().normalize(r#"["2"]"#).document, Some(json!([2])));
    }
}

#[test]
fn a_dynamic_reference_follows_the_schema_that_uses_it() {
    let list_of = |id: &str, kind: &str| json!({"$id": id, "$ref": "list", "$defs": {"t": {"$dynamicAnchor": "t", "type": kind}}});
    let schema = json!({
        "$id": "https://example.org/root",
        "properties": {"names": list_of("names", "string"), "sizes": list_of("sizes", "integer")},
        "$defs": {"list": {"$id": "list", "items": {"$dynamicRef": "#t"}, "$defs": {"t": {"$dynamicAnchor": "t"}}}},
    });
    let report = Pack::from_schema(schema).unwrap().normalize(r#"{"names": [7, "8"], "sizes": [7, "8"]}"#);
    assert_eq!(report.document, Some(json!({"names": ["7", "8"], "sizes": [7, 8]})));
}

#[test]
fn a_schema_may_ask_for_a_schema() {
    for draft in DRAFTS {
        assert_tells_apart(
            json!({"items": {"$ref": draft}}),
            json!([{"minLength": 2}]),
            json!([{"minLength": -2}]),
        );
    }
}

#[test]
fn a_fault_is_placed_where_it_was_written() {
    let faulty = json!({"items": {"$ref": "#/definitions/a b"}, "definitions": {"a b": {"minimum": "low"}}});
    assert_has(&Pack::from_schema(faulty).unwrap_err().to_string(), "at /definitions/a b/minimum");
    let dangling = Pack::from_schema(json!({"items": {"$ref": "#/$defs/absent"}})).unwrap_err();
    assert_has(&dangling.to_string(), "at /items/$ref: `#/$defs/absent` refers to nothing");
}

fn pack_for(desk: &Desk, schema: &str) -> Result<Pack, rulemend::Error> {
    Pack::load(desk.write("pack.toml", format!("format = 1\nschema = '{schema}'")))
}

#[test]
fn references_reach_files_beside_the_schema() {
    let desk = Desk::new();
    desk.write(
        "main/order.json",
        r##"{"$id": "https://example.org/v1/order.json", "properties": {
            "count": {"$ref": "../common parts.YAML#/count"},
            "price": {"$ref": "https://example.org/shared/price"},
            "code": {"$ref": "https://other.example/order.json"}}}"##,
    );
    desk.write(
        "common parts.YAML",
        "a: &a {type: integer}\nb: &b {<<: *a, minimum: 1}\ncount: {<<: *b, maximum: 9}\n",
    );
    desk.write("main/price.json", r#"{"type": "number", "not": {"$ref": "order.json#/properties/code"}}"#);
    desk.write("main/other.example/order.json", r#"{"type": "string"}"#);
    let stored = serde_json::to_string(&pack_for(&desk, "main/order.json").unwrap()).unwrap();
    drop(desk);
    let pack: Pack = serde_json::from_str(&stored).unwrap();
    let report = pack.normalize("{count: '3', price: '2.5', code: 7}");
    assert_eq!(report.document, Some(json!({"count": 3, "price": 2.5, "code": "7"})));
    assert_eq!(codes(&pack.normalize("count: 0")), ["range"]);
}

#[test]
fn a_document_that_is_not_at_hand_is_named_with_the_way_to_supply_it() {
    let (desk, remote) = (Desk::new(), "https://example.org/parts/lid.json");
    let schema = json!({"items": {"$ref": remote}});
    desk.write("jar.json", schema.to_string());
    assert_has(
        &pack_for(&desk, "jar.json").unwrap_err().to_string(),
        "save it beside the schema as `lid.json`",
    );
    desk.write("lid.json", "{");
    assert_has(&pack_for(&desk, "jar.json").unwrap_err().to_string(), "lid.json does not parse");

    assert_has(&Pack::from_schema(schema).unwrap_err().to_string(), "put it under `$defs` with that `$id`");
    let lid = json!({"$id": remote, "type": "integer"});
    assert_tells_apart(json!({"items": {"$ref": remote}, "$defs": {"lid": lid}}), json!([1]), json!([{}]));
    assert_tells_apart(
        json!({"maxItems": 1, "$defs": {"unused": {"$ref": remote}}}),
        json!([1]),
        json!([1, 2]),
    );
}

#[test]
fn a_schema_is_taken_out_of_its_envelope() {
    let jar = json!({"type": "object", "properties": {"ml": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}});
    let named = json!({"name": "jar", "strict": true, "schema": jar});
    let tool = json!({"type": "function", "function": {"name": "fill", "parameters": jar}});
    for envelope in [
        json!({"type": "json_schema", "json_schema": named}),
        json!({"response_format": {"type": "json_schema", "json_schema": named}}),
        json!({"format": {"type": "json_schema", "name": "jar", "schema": jar}}),
        json!({"type": "function", "name": "fill", "parameters": jar}),
        json!({"name": "fill", "description": "Fills a jar.", "input_schema": jar}),
        json!({"toolSpec": {"name": "fill", "inputSchema": {"json": jar}}}),
        json!([tool]),
        named,
        tool,
    ] {
        assert_tells_apart(envelope, json!({"ml": 250}), json!({"ml": "full"}));
    }
}

#[test]
fn a_schema_that_only_looks_like_an_envelope_is_kept() {
    let fields = json!({"schema": {"type": "integer"}, "name": {"type": "string"}});
    assert_tells_apart(json!({"properties": fields}), json!({"schema": 1}), json!({"schema": []}));
    assert_tells_apart(json!({"type": "array", "schema": {"type": "object"}}), json!([]), json!("none"));
    assert_eq!(Pack::from_schema(json!({"title": "Any"})).unwrap().normalize("[1]").status, Status::Valid);
}

#[test]
fn what_would_accept_anything_by_mistake_is_refused() {
    let tool = json!({"type": "function", "function": {"name": "ping"}});
    for (mistake, words) in [
        (json!({"ml": {"type": "integer"}}), "its fields under `properties`"),
        (json!({"tools": [tool, tool]}), "a list of 2 items"),
        (tool, "has no schema"),
    ] {
        assert_has(&Pack::from_schema(mistake).unwrap_err().to_string(), words);
    }
}

#[test]
fn loosely_written_envelopes_and_notes_are_read() {
    let jar = json!({"properties": {"ml": {"type": ["integer", null], "description": null, "examples": 1}}});
    for envelope in [
        json!({"generationConfig": {"responseSchema": jar}}),
        json!({"name": "fill", "parameters": jar.to_string()}),
        json!({"type": "object", "name": "fill", "parameters": jar}),
    ] {
        assert_tells_apart(envelope, json!({"ml": null}), json!({"ml": "full"}));
    }
    assert!(Pack::from_schema(json!({"description": "Any jar", "example": 5, "x-team": "glass"})).is_ok());
    assert_has(
        &Pack::from_schema(json!({"items": {"type": "int"}})).unwrap_err().to_string(),
        "the types are",
    );
    for mistake in [
        json!({"ml": 250}),
        json!({"id": 7, "title": "Jar", "ml": 250}),
        json!({"title": "API", "paths": {"/jars": {"schema": jar}}}),
    ] {
        assert_has(&Pack::from_schema(mistake).unwrap_err().to_string(), "it would accept anything");
    }
}

#[test]
fn one_file_does_not_stand_for_two_versions_of_a_document() {
    let desk = Desk::new();
    desk.write("lid.json", r#"{"$id": "https://example.org/v1/lid.json"}"#);
    desk.write("jar.json", r#"{"items": {"$ref": "https://example.org/v2/lid.json"}}"#);
    assert_has(&pack_for(&desk, "jar.json").unwrap_err().to_string(), "as `example.org/v2/lid.json`");
    desk.write("example.org/v2/lid.json", r#"{"type": "null"}"#);
    assert_eq!(codes(&pack_for(&desk, "jar.json").unwrap().normalize("[1]")), ["type"]);
}

#[test]
fn a_pattern_that_gives_up_refuses_the_value() {
    let pack = Pack::from_schema(json!({"properties": {"a": {"pattern": r"^(x+x+)+(?!x)y\1$"}}})).unwrap();
    let report = pack.normalize(&json!({"a": "x".repeat(40) + "y"}).to_string());
    assert_eq!((codes(&report), &*report.problems[0].pointer), (vec!["pattern"], "/a"));
}
