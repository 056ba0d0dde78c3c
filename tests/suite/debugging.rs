//! `normalize --why`, `query` and `diagnose --explain`.

use serde_json::json;

use crate::common::{Desk, STRATEGY, assert_has};
use crate::engine::rule;

const REPLY: &str = "{order: {buyer: Ann, lines: [{qty: 3, unit: kilo}, {qty: -1}]}}";

fn why(rules: &str) -> String {
    let desk = Desk::new();
    desk.write("pack.toml", format!("format = 1\n{rules}"));
    desk.call(&["normalize", "--pack=pack.toml", "--why=own"]).stdin(REPLY).run().stderr
}

#[test]
fn why_names_the_step_or_the_test_that_stops_a_rule() {
    for (select, body, said) in [
        (
            "$.ordr.buyer",
            "remove = true",
            "ends at the document\n    there is no key `ordr` in an object (order); did you mean `order`?",
        ),
        (
            "$.order.lines.qty",
            "remove = true",
            "ends at /order/lines\n    there is no key `qty` in a list of 2 items; its items have",
        ),
        ("$.order.lines[5]", "remove = true", "no such item in a list of 2 items"),
        ("$..unti", "remove = true", "at any depth"),
        (
            "$.order.lines[?@.unit == \"kg\"]",
            "remove = true",
            "for item 0, @.unit is \"kilo\"; for item 1, @.unit is absent",
        ),
        (
            "$.order",
            "rename = { buyr = 'name' }",
            "and found an object (buyer, lines); is `buyr` meant to be `buyer`?",
        ),
        ("$..unit", "map = { kilos = 'kg' }", "found \"kilo\"; is `kilos` meant to be `kilo`?"),
        (
            "$..qty",
            "when.kind = 'string'\nremove = true",
            "held back at /order/lines/1/qty\n    `when.kind = string` fails: found -1",
        ),
        ("$.order", "when.has = ['line']\nremove = true", "without `line`; did you mean `lines`?"),
        ("$..unit", "unless.pattern = '^k'\nremove = true", "`unless.pattern = ^k` holds: found \"kilo\""),
        ("$.order.lines[0]", "when.filter = '@.qty > 5'\nremove = true", "fails: @.qty is 3"),
        (
            "$..unit",
            "when.expr = 'parent.qty > 5 and key'\nremove = true",
            "fails: parent.qty is 3, key is \"unit\"",
        ),
        ("$.order", "when.any = ['a', { kind = 'list' }]\nremove = true", "(2) `kind = list` fails"),
        ("$..unit", "when.expr = 'value > 5'\nremove = true", "breaks down"),
        ("$.order.lines", "rename = { qty = 'n' }", "so add `[*]`"),
        ("$..unit", "compute = 'value > 5'", "it failed"),
        ("$..unit", "compute = 'value'", "found nothing to change"),
        (
            "$..qty",
            "when.filter = '@ < 0'\nreject = 'Negative.'",
            "it fired\n  /order/lines/1/qty (line 1): Negative.",
        ),
        ("$.order", "phase = 'values'\nrename = { buyer = 'name' }", "rule own, in phase values"),
    ] {
        assert_has(&why(&rule("own", select, body)), said);
    }
}

#[test]
fn why_names_the_rule_that_came_first() {
    let first = rule("first", "$.order", "rename = { buyer = 'name' }");
    for (select, body) in [("$.order.buyer", "remove = true"), ("$.order", "rename = { buyer = 'client' }")] {
        assert_has(
            &why(&(first.clone() + &rule("own", select, body))),
            "earlier, /order/name: renamed from \"buyer\" [first]",
        );
    }
    assert!(!why(&(first + &rule("own", "$.order.seller", "remove = true"))).contains("earlier"));
}

#[test]
fn why_changes_no_result_and_knows_when_the_rule_is_not_there_or_not_reached() {
    let (desk, reply) = (Desk::new(), STRATEGY.replace("period", "length"));
    let run = |args: &[&str], reply: &str| desk.call(args).stdin(reply).run();
    assert_eq!(
        run(&["normalize", "--report", "--why=period-aliases"], &reply).stdout,
        run(&["normalize", "--report"], &reply).stdout
    );
    assert_has(
        &run(&["normalize", "--why=period-alias"], &reply).exits(2).stderr,
        "did you mean `period-aliases`?",
    );
    assert_has(&run(&["normalize", "--why=params"], "{\"a\": [").exits(1).stderr, "it did not run");
}

#[test]
fn why_shows_no_secret() {
    let desk = Desk::new();
    desk.write("schema.json", json!({"properties": {"token": {"writeOnly": true}}}).to_string());
    for tests in [
        "when.pattern = '^x'",
        "when.expr = 'value > 5'",
        "when.filter = '@ == 1'",
        "when.expr = 'not root.token'",
    ] {
        let rules = rule("first", "$.token", "compute = 'value | lower'")
            + &rule("own", "$.token", &format!("{tests}\nremove = true"));
        desk.write("pack.toml", format!("format = 1\nschema = 'schema.json'\n{rules}"));
        let said =
            desk.call(&["normalize", "--pack=pack.toml", "--why=own"]).stdin("{token: Hunter2}").run().stderr;
        assert!(said.contains("held back") && !said.contains("unter2"), "{said}");
    }
}

#[test]
fn query_prints_matches_or_says_where_the_path_ends() {
    let desk = Desk::new();
    let query = |args: &[&str], text: &str| desk.call(&[&["query"], args].concat()).stdin(text).run();
    assert_eq!(query(&["$..qty"], REPLY).exits(0).stdout, "/order/lines/0/qty: 3\n/order/lines/1/qty: -1\n");
    assert_eq!(query(&["$[1]", "--json"], "[1, 2]").json(), json!([{"pointer": "/1", "value": 2}]));
    assert_eq!(query(&["$.colour"], "colour: red\n").stdout, "/colour: \"red\"\n");
    let reply = format!("Here it is:\n```yaml\n{}```", STRATEGY.replace("period", "length"));
    assert_has(
        &query(&["technical.period"], &reply).exits(1).stderr,
        "no key `period` in an object (name, type, length)",
    );
    assert_has(&query(&["technical.period", "--repaired"], &reply).exits(0).stdout, "/0/period: 40");
    assert_has(&query(&["technicl"], &reply).exits(2).stderr, "did you mean `technical`?");
    assert_has(&query(&["$["], &reply).exits(2).stderr, "invalid JSONPath");
    assert_has(&query(&["$"], "").exits(2).stderr, "no document");
}

#[test]
fn diagnose_explains_each_entry_that_could_have_fitted() {
    let desk = Desk::new();
    let entry = |id: &str, rest: &str| format!("[[error]]\nid = '{id}'\n{rest}\nstrategy = 'Ours.'\n");
    let entries = entry("typo", "type = 'KeyErorr'")
        + &entry("quoted", "type = 'KeyError'\nmessage = '^price$'")
        + &entry("raised", "type = 'KeyError'\nonly_if = ['raised']");
    desk.write("pack.toml", format!("format = 1\nextend = 'python'\n{entries}"));
    let ended =
        desk.call(&["diagnose", "--pack=pack.toml", "--explain"]).stdin("KeyError: 'price'").run().exits(0);
    for said in [
        "typo: held back: its `type` is KeyErorr, not KeyError",
        "quoted: held back: its `message` `^price$` is not found in \"'price'\"",
        "raised: held back: its `only_if` needs the traceback to end at a `raise`",
        "missing-key: chosen",
        "key: held back: it fits too, but `missing-key` is tried first",
        "index (IndexError)",
    ] {
        assert_has(&ended.stderr, said);
    }
    assert_has(&ended.stdout, "key: price");
}
