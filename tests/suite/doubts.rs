//! A doubt rejects the reply, unless it is allowed by name. What only looks like one is accepted.

use rulemend::{Pack, Status};
use serde_json::{Value, json};

use crate::common::{allowing, assert_has, codes};
use crate::engine::{pack_of, rule};

fn order() -> Pack {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let or_null = |schema: Value| json!({"anyOf": [schema, {"type": "null"}]});
    Pack::from_schema(json!({
        "type": "object",
        "properties": {
            "name": text, "script": text, "total": number, "price_usd": number, "fee_cents": number,
            "share": {"type": "number", "maximum": 1},
            "size": {"enum": ["Mb", "Gb", "large"]},
            "copies": {"type": "integer", "default": 1},
            "due": or_null(json!({"type": "string", "format": "date"})),
            "weight": or_null(number.clone()),
            "remark": or_null(text.clone()),
            "spices": {"type": "array", "items": text},
            "sums": {"type": "array", "items": number},
            "shop": {"type": "object", "properties": {"street": text, "floor": number}},
        },
        "required": ["name"],
    }))
    .unwrap()
}

#[test]
fn each_doubt_rejects_until_it_is_allowed_by_name() {
    let pack = order();
    for (code, reply) in [
        ("swallowed-comment", "name: Ticket #88 reopened"),
        ("swallowed-comment", "name: Ticket # 88 reopened"),
        ("swallowed-comment", "name: 221 #4B"),
        ("swallowed-comment", "name: Invoice # INV-7"),
        ("swallowed-comment", "name: Hold the # key"),
        ("swallowed-comment", "name: a\ntotal: 5 # million"),
        ("swallowed-comment", r#"{"name": "a", "total": 5 /* in thousands */}"#),
        ("swallowed-comment", "name: a\nwait_days: 3  # weeks"),
        ("swallowed-backslash", r#"{"name": "Saved to C:\new"}"#),
        ("swallowed-anchor", "name: &mut self"),
        ("swallowed-tag", "name: !Ref 'x'"),
        ("swallowed-entry", "name: a\nscript: |\n```sh\nls\n```"),
        ("swallowed-entry", "script:\n```sh\nls\n```\nname: a"),
        ("swallowed-entry", r#"save(script={"name": "b"})"#),
        ("swallowed-entry", "<parameter=name>\na\n</parameter><parameter=body>\n{\"name\": \"b\"}"),
        ("omitted-data", "{name: a, spices: [salt]}\nThe label lists 9 spices."),
        ("omitted-data", "{name: a, spices: [salt]}\n(and 8 more)"),
        ("omitted-data", r#"{"name": "a", "spices": ["salt", "... (8 more)"]}"#),
        ("omitted-data", r#"{"name": "<shop name>", "total": 4}"#),
        ("omitted-data", r#"{"name": "a", "spices": ["salt", "...and 8 more"]}"#),
        ("omitted-data", "{name: a, spices: [salt, etc.]}"),
        ("omitted-data", r#"{"name": "[Shop Name]", "total": 4}"#),
        ("made-up", "Here is a fictional one:\n{name: a}"),
        ("grouped-number", r#"{"name": "a", "total": "7,400"}"#),
        ("grouped-number", "name: a\nspices: [$7,400 saffron, salt]"),
        ("other-currency", r#"{"name": "a", "share": "$0.20"}"#),
        ("near-miss", "{name: a, known_spices: [salt]}"),
        ("made-up", "{name: a}\nThese are example values."),
        ("grouped-number", r#"{"name": "a", "total": "7.400"}"#),
        ("grouped-number", r#"{"name": "a", "total": "7,400 €"}"#),
        ("grouped-number", r#"{"name": "a", "sums": [7,400.50]}"#),
        ("grouped-number", r#"{"name": "a", "sums": [7,5, 2]}"#),
        ("grouped-number", "name: a\nsums: [7,400, 2]"),
        ("lost-digits", r#"{"name": "a", "total": "0.12345678901234567891"}"#),
        ("lost-digits", r#"{"name": "a", "total": 98765432109876543.21}"#),
        ("other-currency", r#"{"name": "a", "total": "£9", "currency": "EUR"}"#),
        ("other-currency", r#"{"name": "a", "price_usd": "£9"}"#),
        ("other-currency", r#"{"name": "a", "fee_cents": "$9"}"#),
        ("other-currency", r#"{"name": "a", "sums": ["$9", "£9"]}"#),
        ("several-items", "{name: a, spices: salt and pepper}"),
        ("several-items", "{name: a, spices: salt/pepper}"),
        ("several-items", "{name: a, spices: 盐和胡椒}"),
        ("symbol-spelling", "{name: a, size: GB}"),
        ("null-for-default", "{name: a, copies: null}"),
        ("unknown-wrapper", "{cancelled: {name: a}}"),
        ("near-miss", "{name: a, totl: 4}"),
        ("misplaced-key", "{name: a, shop: {street: b, total: 4}}"),
        ("misplaced-key", "{name: a, street: b}"),
        ("misplaced-key", "{name: a, details: {total: 4}}"),
        ("misplaced-key", r#"{"name": "add", "arguments": {"name": "a"}}"#),
    ] {
        let rejected = pack.normalize(reply);
        assert_eq!(
            (codes(&rejected), rejected.problems.iter().all(|doubt| doubt.doubt)),
            (vec![code], true),
            "{reply}"
        );
        assert_has(&rejected.retry_prompt.unwrap(), &rejected.problems[0].message);
        assert_eq!(
            pack.normalize_with(reply, &allowing(&["prompt-cut"])).status,
            Status::Rejected,
            "{reply}"
        );
        let allowed = pack.normalize_with(reply, &allowing(&[code]));
        assert_eq!((allowed.document.is_some(), allowed.warnings), (true, rejected.problems), "{reply}");
    }
}

#[test]
fn what_has_one_reading_is_accepted() {
    let pack = order();
    for (members, key, value) in [
        ("size: large #for now", "size", json!("large")),
        ("script: ls # list the files", "script", json!("ls")),
        ("script: ls  #list", "script", json!("ls")),
        ("total: 4 #gross", "total", json!(4)),
        ("script: a # the first", "script", json!("a")),
        ("script: lint@4f2a # v6.0", "script", json!("lint@4f2a")),
        ("script: Plan A # the first", "script", json!("Plan A")),
        ("wait_days: 3 # days", "wait_days", json!(3)),
        ("wait: 3 # weeks", "wait", json!(3)),
        ("sales_millions: 3 # million", "sales_millions", json!(3)),
        ("script: '[draft]'", "script", json!("[draft]")),
        ("script: \"Plan C:\\nnone of these\"", "script", json!("Plan C:\nnone of these")),
        (
            "spices: [salt (fine), 'mace (whole, dried)']",
            "spices",
            json!(["salt (fine)", "mace (whole, dried)"]),
        ),
        ("total: −3", "total", json!(-3)),
        ("script: <html>", "script", json!("<html>")),
        ("spices: [salt, mace]\n\nI found 2 spices in 30 seconds.", "spices", json!(["salt", "mace"])),
        ("spices: star anise", "spices", json!(["star anise"])),
        ("sums: [7,400,2]", "sums", json!([7, 400, 2])),
        ("sums: [1,2,3,\n  4,5,6]", "sums", json!([1, 2, 3, 4, 5, 6])),
        ("total: $7,400.25", "total", json!(7400.25)),
        ("total: $7,400", "total", json!(7400)),
        ("total: -£3", "total", json!(-3)),
        ("total: 7.400,25", "total", json!(7400.25)),
        ("total: 7 400,25 €", "total", json!(7400.25)),
        ("total: 9,5 EUR\ncurrency: EUR", "total", json!(9.5)),
        ("total: CHF 7'400.25", "total", json!(7400.25)),
        ("total: 1.000.000", "total", json!(1_000_000)),
        ("price_usd: $9", "price_usd", json!(9)),
        ("due: N/A", "due", json!(null)),
        ("weight: not stated", "weight", json!(null)),
        ("remark: N/A", "remark", json!("N/A")),
        ("colour: red", "colour", json!("red")),
        ("total: 4\nshop: {floor: 1, total: 9}", "shop", json!({"floor": 1, "total": 9})),
    ] {
        let report = pack.normalize(&format!("name: a\n{members}"));
        let found = report.document.as_ref().and_then(|document| document.get(key));
        assert_eq!((found, &*report.warnings), (Some(&value), &[][..]), "{members}: {:?}", report.problems);
    }
    for amount in ["9,5", "$1.2k", "$5-$10", "12 kg", "1.25,00", "1 250", "N/A"] {
        assert_eq!(
            codes(&pack.normalize(&json!({"name": "a", "total": amount}).to_string())),
            ["type"],
            "{amount}"
        );
    }
}

#[test]
fn a_currency_is_not_dropped_where_the_schema_has_a_field_for_it() {
    let pack =
        Pack::from_schema(json!({"properties": {"total": {"type": "number"}, "currency": {}}})).unwrap();
    assert_eq!(codes(&pack.normalize("total: €9")), ["other-currency"]);
    assert_eq!(pack.normalize("total: €9\ncurrency: EUR").document.unwrap()["total"], 9);
}

#[test]
fn a_bracket_too_many_or_too_few() {
    let pack = order();
    for reply in
        [r#"{"name": "a"}}"#, "```json\n{\"shop\": {}, \"name\": \"a\"}\n}\n```", r#"{name:a,"total":2}"#]
    {
        assert_eq!(pack.normalize(reply).document.unwrap()["name"], "a", "{reply}");
    }
    for reply in [
        r#"{"name": "a", "shop": {"floor": 1}, "street": "b"}}"#,
        r#"{"name": "a"}, "total": 4}"#,
        r#"{"name": "a"}}}"#,
        r#"{"name": "a", "total": 7,400.25}"#,
        "```json\n{\"name\": \"a\", \"shop\": {\"floor\": 1}\n```",
        "```json\n{\"name\": \"a\n```\nDone.",
        "name: a\nshop: {street:b}",
        "name: a\nshop:\n\u{a0}\u{a0}street: b",
    ] {
        let report = pack.normalize_with(reply, &allowing(&["all"]));
        assert_eq!(codes(&report), ["syntax"], "{reply}");
        assert!(!report.retry_prompt.unwrap().contains("cut off"), "{reply}");
    }
    assert_eq!(codes(&pack.normalize("```json\n{\"name\": \"a\", \"shop\": {")), ["cut-off"]);
    assert_eq!(codes(&pack.normalize("name: a\nspices: [mace (whole, dried), salt]")), ["ambiguous"]);
}

#[test]
fn a_rule_raises_a_doubt_or_a_warning_as_its_pack_says() {
    let rules =
        [rule("odd", "$.a", "doubt = 'leave `{{ key }}` out'"), rule("noted", "$.b", "warn = 'noted'")];
    let pack = pack_of(&rules.concat());
    assert_eq!(codes(&pack.normalize("a: 1\nb: 2")), ["odd"]);
    assert_eq!(pack.normalize("b: 2").status, Status::Valid);
    let allowed = pack.normalize_with("a: 1\nb: 2", &allowing(&["odd"]));
    assert_eq!((allowed.status, allowed.warnings.len()), (Status::Valid, 2));
}

#[test]
fn a_doubt_is_not_lost_behind_a_thousand_warnings() {
    let rules = [rule("noted", "$[*]", "warn = 'noted'"), rule("odd", "$[-1]", "doubt = 'odd'")];
    let reply = json!(Vec::from_iter(0..1500)).to_string();
    assert_eq!(codes(&pack_of(&rules.concat()).normalize(&reply))[0], "odd");
    assert_eq!(pack_of(&rules.concat()).normalize_with(&reply, &allowing(&["odd"])).status, Status::Valid);
}

#[test]
fn an_item_is_moved_after_those_that_it_uses() {
    let pack = pack_of(&rule("steps", "$", "order = { name = 'id', uses = 'needs' }"));
    let ids = |reply: &str| {
        let steps = pack.normalize(reply).document.unwrap();
        steps.as_array().unwrap().iter().map(|step| step["id"].as_str().unwrap()).collect::<String>()
    };
    assert_eq!(ids("[{id: a, needs: [c, d]}, {id: b}, {id: c, needs: d * 2}, {id: d}, {id: e}]"), "bdcae");
    assert_eq!(ids("[{id: a, needs: b}, {id: b, needs: a}]"), "ab");
}
