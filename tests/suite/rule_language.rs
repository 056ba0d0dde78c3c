//! What rules can test and compute.

use rulemend::{Options, Pack, Report};
use serde_json::{Value, json};

use crate::common::{Desk, assert_has, codes};
use crate::engine::rule;

fn pack_with(schema: &Value, rules: &str) -> Result<Pack, rulemend::Error> {
    let desk = Desk::new();
    desk.write("schema.json", schema.to_string());
    Pack::load(desk.write("pack.toml", format!("format = 1\nschema = 'schema.json'\n{rules}")))
}

fn run(schema: &Value, select: &str, rest: &str, document: &Value) -> Report {
    pack_with(schema, &rule("only", select, rest)).unwrap().normalize_value(document, &Options::default())
}

fn warned(schema: &Value, select: &str, tests: &str, document: &Value) -> Vec<String> {
    let report = run(schema, select, &format!("{tests}\nwarn = 'Here.'"), document);
    assert_eq!(report.problems, []);
    report.warnings.into_iter().map(|warning| warning.pointer).collect()
}

#[test]
fn tests_on_which_keys_are_present() {
    let items = json!([{"a": 1, "b": null}, {"A": 1}, {"b": 2, "c": 3}, {}, "a", ["a"]]);
    for (tests, expected) in [
        ("when.has = ['a', 'b']", &["/0"][..]),
        ("when.has = 'a'", &["/0", "/1"]),
        ("when.has = 'b'\nunless.has = ['b', 'c']", &["/0"]),
        ("when.only_keys = ['a', 'b']", &["/0", "/1", "/3"]),
        ("when.any = ['a', 'c']", &["/0", "/1", "/2"]),
        ("when.kind = 'object'\nunless.any = ['a', 'c']", &["/3"]),
        ("when.any = [{ kind = 'list' }, { has = 'c', expr = 'value.c > value.b' }]", &["/2", "/5"]),
    ] {
        assert_eq!(warned(&json!({"type": "array"}), "$[*]", tests, &items), expected, "{tests}");
    }
}

#[test]
fn a_fault_inside_any_is_named() {
    for (tests, part) in [("when.any = [{ kindd = 'list' }]", "kindd"), ("when.any = []", "never holds")] {
        let rules = rule("only", "$", &format!("{tests}\nwarn = 'Here.'"));
        assert_has(&pack_with(&json!({"type": "object"}), &rules).err().unwrap().to_string(), part);
    }
}

#[test]
fn undeclared_keys_are_those_that_no_branch_pattern_or_map_has_a_place_for() {
    let schema = json!({
        "properties": {
            "env": {"additionalProperties": {"type": "string"}},
            "free": {"type": "object"},
            "jobs": {"items": {"anyOf": [{"properties": {"run": {}}}, {"$ref": "#/$defs/call"}]}},
        },
        "patternProperties": {"^x-": {}},
        "$defs": {"call": {"properties": {"uses": {}}}},
    });
    let document = json!({
        "env": {"HOME": "/"}, "free": {"any": 1}, "x-note": 1, "extra": {"inner": 1},
        "jobs": [{"run": 1, "uses": 2, "colour": 3}],
    });
    assert_eq!(warned(&schema, "$..*", "when.undeclared = true", &document), ["/extra", "/jobs/0/colour"]);
}

#[test]
fn the_schema_variable_has_the_keywords_of_the_match() {
    let schema = json!({
        "properties": {
            "direct": {"maximum": 1},
            "optional": {"anyOf": [{"$ref": "#/$defs/small"}, {"type": "null"}]},
            "pair": {"prefixItems": [{"maximum": 3}], "items": {"maximum": 4}},
            "either": {"anyOf": [{"maximum": 5}, {"maximum": 6}]},
        },
        "$defs": {"small": {"maximum": 9, "allOf": [{"maximum": 2}, {"maximum": 8}]}},
    });
    let document = json!({"direct": 0, "optional": 0, "pair": [0, 0], "either": 0, "unknown": 0});
    let report =
        run(&schema, "$..*", "when.kind = 'number'\nwarn = '{{ schema.maximum | default(0) }}'", &document);
    let maxima: Vec<_> = report.warnings.iter().map(|warning| &*warning.message).collect();
    assert_eq!(maxima, ["1", "2", "3", "4", "0", "0"]);
}

#[test]
fn a_variable_can_hold_the_matches_that_pass_tests() {
    let schema = json!({"properties": {"a": {"default": 1}, "b": {"default": 1}, "c": {"default": 1}}});
    let rest =
        "with.changed = { select = '$.*', when.expr = 'value != schema.default' }\nwarn = '{{ changed }}'";
    assert_eq!(run(&schema, "$", rest, &json!({"a": 7, "b": 1, "c": 9})).warnings[0].message, "[7, 9]");
}

#[test]
fn captures_serve_in_replacements_and_expressions() {
    for (rest, after) in [
        (r"replace = { pattern = '(\d+) (?<unit>kg)', with = '${unit}=${1}' }", json!("kg=12, kg=3")),
        (
            r"replace = { pattern = '(\d+) (?<unit>kg)', template = '{{ captures[1] }} {{ captures.unit | upper }}' }",
            json!("12 KG, 3 KG"),
        ),
        ("when.pattern = '^(?<n>\\d+)(x)? kg'\ncompute = '[captures.n | int, captures[2]]'", json!([12, ""])),
        ("when.key_pattern = '^w(.*)'\ncompute = 'captures[1]'", json!("eight")),
    ] {
        let report = run(&json!({"type": "object"}), "$.*", rest, &json!({"weight": "12 kg, 3 kg"}));
        assert_eq!(report.document, Some(json!({"weight": after})), "{rest}");
    }
    let without_pattern = rule("only", "$", "compute = 'captures[1]'");
    let error = pack_with(&json!({"type": "object"}), &without_pattern).err().unwrap();
    assert_has(&error.to_string(), "unknown variable `captures`");
}

fn computed(expression: &str, document: &Value) -> String {
    let report =
        run(&json!({"type": "object"}), "$", &format!("warn = \"{{{{ {expression} }}}}\""), document);
    report.warnings.iter().chain(&report.problems).map(|said| &*said.message).collect()
}

#[test]
fn decimal_arithmetic_is_exact() {
    let order = json!({"lines": [{"n": 3, "price": 0.1}, {"n": 7, "price": "19.99"}], "total": 140.23});
    for (expression, result) in [
        ("[0.1, 0.2] | exact_sum", "0.3"),
        ("[] | exact_sum", "0"),
        ("'less' if '9.50' | decimal < 10 else 'not'", "less"),
        ("['99999999999999.99'] | exact_sum | minus('99999999999999.98')", "0.01"),
        ("value.lines | exact_sum('price')", "20.09"),
        ("'equal' if value.lines | exact_sum('n', 'price') == value.total else 'not'", "equal"),
        ("1.1 | times(3) | plus('0.70') | minus(1e-7)", "3.9999999"),
        ("[2.675 | round_half_up(2), -0.5 | round_half_up, 1.004 | round_half_up(2)]", "[2.68, -1, 1]"),
    ] {
        assert_eq!(computed(expression, &order), result, "{expression}");
    }
    assert_has(&computed("value.lines | exact_sum('tax')", &order), "an item has no `tax`");
    assert_has(&computed("1e20 | times(1e20)", &order), "over 28 digits");
}

#[test]
fn dates_compare_as_dates_and_not_as_text() {
    for (a, b, order) in [
        ("2031-02-10", "2031-10-02", "before"),
        ("9 March 2031", "10 February 2031", "after"),
        ("2031-03-09T23:00:00-05:00", "2031-03-10T01:00:00Z", "after"),
        ("2031-03-09T10:00:00", "2031-03-09T10:00:00.5", "before"),
        ("2031-03-09T23:00:00Z", "2031-03-09", "neither"),
        ("9:15 am", "17:00:00", "before"),
        ("23:00", "2031-03-09", "neither"),
        ("03/04/2031", "2032-01-01", "neither"),
        ("2031-02-30", "2032-01-01", "neither"),
    ] {
        let expression =
            "'before' if value.a is before(value.b) else 'after' if value.a is after(value.b) else 'neither'";
        assert_eq!(computed(expression, &json!({"a": a, "b": b})), order, "{a}");
    }
    let dates = json!({"a": "2032-03-01", "b": "1 February 2032", "c": "soon"});
    assert_eq!(
        computed("[value.a | days_since(value.b), value.b | days_since(value.a)]", &dates),
        "[29, -29]"
    );
    assert_eq!(computed("value | items | map('last') | select('date') | list | length", &dates), "2");
    assert_eq!(computed("'yes' if value.absent is before(value.a) else 'no'", &dates), "no");
    assert_has(&computed("value.a | days_since(value.c)", &dates), "`soon` is not a date");
}

#[test]
fn a_check_that_trips_over_an_invalid_document_leaves_the_word_to_the_schema() {
    let schema = json!({"required": ["total"], "properties": {"total": {"type": "number"}}});
    let check = "when.expr = 'value.total | plus(value.tip) > 9'\nreject = 'Too much.'";
    for (document, code) in
        [(json!({}), "required"), (json!({"total": "n/a"}), "type"), (json!({"total": 1}), "rule-failed")]
    {
        assert_eq!(codes(&run(&schema, "$", check, &document)), [code]);
    }
}

#[test]
fn rules_silence_a_near_miss_only_by_mending_it() {
    let schema =
        json!({"properties": {"discount": {}, "items": {"items": {"properties": {"quantity": {}}}}}});
    let document = json!({"discont": 1, "items": [{"quantiy": 2}]});
    for (rest, expected) in [
        ("rename = { other = 'another' }", &["/discont", "/items/0/quantiy"][..]),
        ("rename = { discont = 'discount' }", &["/items/0/quantiy"]),
        ("default = { discount = 0 }", &["/discont", "/items/0/quantiy"]),
        ("rename = { items = 'lines' }", &["/discont"]),
    ] {
        let problems = run(&schema, "$", rest, &document).problems;
        let found: Vec<_> = problems.iter().map(|problem| (&*problem.code, &*problem.pointer)).collect();
        assert_eq!(
            found,
            expected.iter().map(|pointer| ("near-miss", *pointer)).collect::<Vec<_>>(),
            "{rest}"
        );
    }
}

/// What an expression gives for this reply, or else the problem.
fn result_of(expression: &str, reply: &str) -> Value {
    let rules = rule("only", "$", &format!("default = {{ out = '''{{{{ {expression} }}}}''' }}"));
    let report = pack_with(&json!({"type": "object"}), &rules).unwrap().normalize(reply);
    report
        .document
        .map_or_else(|| report.problems[0].message.clone().into(), |document| document["out"].clone())
}

#[test]
fn a_number_keeps_its_spelling_as_text_and_is_still_a_number() {
    let reply = "{a: 3.10, all: [3.1, 3.10, 1.0e+3], zero: 0.00}";
    for (expression, expected) in [
        ("value.a | string", json!("3.10")),
        ("'v' ~ value.a ~ '/' ~ (value.a + 0)", json!("v3.10/3.1")),
        ("value.all | join(' ')", json!("3.1 3.10 1.0e+3")),
        ("value.all | map('string') | list", json!(["3.1", "3.10", "1.0e+3"])),
        ("value.all[1:] | first | trim", json!("3.10")),
        ("'%s' | format(value.a) ~ ' %.1f' | format(value.a)", json!("3.10 3.1")),
        ("(value.zero or value.a) | string", json!("3.10")),
        (
            "[value.a, value.a * 2, -value.a, value.all | max, value.all | sum > 1000]",
            json!([3.1, 6.2, -3.1, 1000.0, true]),
        ),
        (
            "[value.a | string, value.a is number, value.a == 3.1, value.a in value.all]",
            json!(["3.10", true, true, true]),
        ),
    ] {
        assert_eq!(result_of(expression, reply), expected, "{expression}");
    }
    let message = "warn = '{% for v in value.all %}{{ v }}={{ v * 1 }} {% endfor %}'";
    let pack = pack_with(&json!({"type": "object"}), &rule("only", "$", message)).unwrap();
    assert_eq!(pack.normalize(reply).warnings[0].message, "3.1=3.1 3.10=3.1 1.0e+3=1000.0");
}

#[test]
fn a_number_that_a_rule_passes_on_can_still_become_its_own_text() {
    let rules = rule("only", "$.version", "when.kind = 'object'\ncompute = 'value.exact'");
    let pack = pack_with(&json!({"properties": {"version": {"type": "string"}}}), &rules).unwrap();
    assert_eq!(
        pack.normalize("{version: {exact: 3.10, note: x}}").document,
        Some(json!({"version": "3.10"}))
    );
}

#[test]
fn text_is_not_compared_with_a_number() {
    let reply = "{text: '30', word: auto, n: 4}";
    for expression in [
        "value.text > 5",
        "5 >= value.word",
        "1 < value.n < value.text",
        "value.text == 30",
        "value.text is ne 1",
        "[value.text] | select('lt', 5) | list",
    ] {
        assert_has(result_of(expression, reply).as_str().unwrap_or_default(), "compares the text");
    }
    for expression in [
        "value.text | decimal > 5",
        "value.n != 'auto' and not value.word == 0",
        "(value.n + 1) * 2<(value.n)+7 == 11",
        "not(value.n < 2) and (value.word < 'b') == true",
        "value.n | string == '4' if 0 <= value.n <= 4 else false",
    ] {
        assert_eq!(result_of(expression, reply), true, "{expression}");
    }
}
