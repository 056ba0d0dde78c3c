//! What `lint` finds beyond the faults that stop a pack from loading, and what it leaves alone.

use serde_json::json;

use crate::common::{Desk, assert_has};
use crate::engine::rule;

/// What `lint` says of a manifest for an order, whose lines are closed and whose other objects are open.
fn linted(text: &str, files: &[(&str, &str)]) -> String {
    let schema = json!({"type": "object", "properties": {
        "customer": {"type": "object", "properties": {"name": {"type": "string"}, "country": {"enum": ["NO", "SE"]}}},
        "total": {"type": "number"},
        "labels": {"type": "object", "additionalProperties": {"type": "string"}},
        "extra": {"type": "object"},
        "lines": {"type": "array", "items": {"type": "object", "additionalProperties": false, "properties": {
            "quantity": {"type": "integer"}, "unit": {"enum": ["kg", "g"]},
        }}},
    }});
    let desk = Desk::new();
    desk.write("schema.json", schema.to_string());
    files.iter().for_each(|(name, text)| _ = desk.write(name, text));
    desk.write("pack.toml", format!("format = 1\nschema = 'schema.json'\n{text}"));
    let ended = desk.run(&["lint", "--pack=pack.toml"]);
    assert_eq!(ended.code, if ended.stderr.is_empty() { 0 } else { 2 });
    ended.stderr
}

#[track_caller]
fn assert_all(rules: &[(&str, &str, &str)]) {
    let wrong = rules.iter().filter_map(|(select, body, fault)| {
        let said = linted(&rule("own", select, body), &[]);
        (!said.contains(fault) || said.is_empty() != fault.is_empty())
            .then(|| format!("{select} {body}\n{said}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_target_must_have_a_place_in_the_schema() {
    assert_all(&[
        ("$.lines[*]", "rename = { qty = 'quantty' }", "did you mean `quantity`?"),
        ("$.lines[*]", "rename = { qty = 'amount' }", "no `amount` in `$.lines[*]`, only quantity, unit"),
        ("$.customer", "rename = { land = 'contry' }", "did you mean `country`?"),
        ("$.land", "move = { to = '$.custmer.country' }", "did you mean `customer`?"),
        ("$.country", "move = { into = '$.lines' }", "`$.lines` is not an object"),
        ("$.lines[*].size.n", "move = { to = '^^.number' }", "no `number`"),
        ("$.*", "move = { homes = { name = '$.costumer' } }", "did you mean `customer`?"),
        ("$.customer", "when.kind = 'string'\nwrap = 'nmae'", "did you mean `name`?"),
        ("$.lines[*]", "default = { unti = 'kg' }", "did you mean `unit`?"),
        ("$.lines[*]", "default = { unit = 'kilo' }", "sets `unit` to \"kilo\""),
        ("$.lines", "to_list = { key_as = 'name' }", "no `name`"),
        ("$.lines[*]", "rename = { qty = 'quantity', quantty = 'Quantity' }", ""),
        ("$.lines[*]", "rename = { n = 'qty', qty = 'quantity' }", ""),
        ("$.customer", "rename = { tel = 'phone' }", ""),
        ("$.owner", "move = { into = '$.labels' }", ""),
        ("$.extra", "rename = { a = 'totl' }", ""),
        ("$..*", "rename = { qty = 'quantity' }", ""),
    ]);
}

#[test]
fn a_path_must_be_able_to_match() {
    assert_all(&[
        ("$.custmer", "rename = { title = 'name' }", "did you mean `customer`?"),
        ("$.Customer", "rename = { title = 'name' }", "did you mean `customer`?"),
        ("$.custmer.title", "move = { to = '$.customer.name' }", "did you mean `customer`?"),
        ("$.lines.unit", "map = { kilo = 'kg' }", "did you mean `$.lines[*].unit`?"),
        ("$.lines[*].measure", "map = { kilo = 'kg' }", "no `measure`"),
        ("$..unti", "map = { kilo = 'kg' }", "did you mean `unit`?"),
        ("$.total.net", "compute = 'value'", "`$.total` is not an object"),
        ("$.customer[0]", "compute = 'value'", "`$.customer` is not a list"),
        ("$.total", "compute = 'parent.custmer.name'", "did you mean `customer`?"),
        ("$.lines", "rename = { qty = 'quantity' }", "did you mean `$.lines[*]`?"),
        ("$.totals.gross", "move = { to = '$.total' }", ""),
        ("$.customer_data.title", "move = { to = '$.customer.name' }", ""),
        ("$.totl", "move = { to = '$.total' }", ""),
        ("$.lines[*].details", "hoist = true", ""),
        ("$.total.net", "move = { to = '$.extra.net' }", ""),
        ("$.remark", "compute = 'value | trim'", ""),
        ("$.labels.totl", "compute = 'value | trim'", ""),
        ("$", "when.has = 'totl'\ndefault = { total = '{{ value.totl }}' }", ""),
        ("$.custmer.title", "remove = true\nexamples = [{ input = 'custmer: {title: Dr}' }]", ""),
    ]);
    let later = rule("inner", "$.lines[*].details", "rename = { qty = 'quantity' }")
        + &rule("outer", "$.lines[*].details", "hoist = true");
    assert_eq!(linted(&later, &[]), "");
}

#[test]
fn a_check_must_check_something() {
    assert_all(&[
        ("$.totl", "when.filter = '@ < 0'\nreject = 'x'", "checks nothing there"),
        ("$.sum", "when.filter = '@ < 0'\nreject = 'x'", "checks nothing there"),
        ("$.items[*].unit", "unique = 'x'", "checks nothing there"),
        ("$.lines[?@.quantty < 0]", "reject = 'x'", "did you mean `quantity`?"),
        ("$", "when.has = 'totl'\nwarn = 'x'", "did you mean `total`?"),
        ("$", "when.expr = 'value.totl is defined'\nwarn = 'x'", "did you mean `total`?"),
        ("$.customer.name", "resolve = { among = '$.lables.*', reject = 'x' }", "did you mean `labels`?"),
        ("$.total", "when.filter = '@ < 0'\nreject = 'x'", ""),
        ("$.discount", "reject = 'there are no discounts'", ""),
        ("$.totals", "reject = 'give one total'", ""),
        ("$.sum", "when.filter = '@ < 0'\nreject = 'x'\nexamples = [{ input = 'sum: -1' }]", ""),
    ]);
}

#[test]
fn templates_and_plain_text_are_not_mixed_up() {
    assert_all(&[
        ("$.total", "when.pattern = '(?<net>.+) net'\ncompute = 'captures.nett'", "did you mean `net`?"),
        (
            "$.total",
            "when.pattern = '(.+) net'\ncompute = 'captures[2]'",
            "no group `2`; its groups are 0, 1",
        ),
        ("$.total", "replace = { pattern = '(a)', template = '{{ captures.b }}' }", "no group `b`"),
        ("$.total", "when.expr = 'value > schema.maximun'\nwarn = 'x'", "did you mean `maximum`?"),
        ("$.total", "compute = '{{ value | float }}'", "an expression, not a template"),
        ("$.total", "when.expr = 'value is numbr'\nwarn = 'x'", "unknown test `numbr`"),
        ("$.total", "warn = '''\nfine\n{{ valeu[:3] }}'''", "pack.toml:9:4"),
        ("$.customer.name", "map = { ann = '{{ value | title }}' }", "copied as it is"),
        ("$.remark", "move = { to = '$.extra.{{ key }}' }", "copied as it is"),
        ("$", "default = { extra = { by = '{{ key }}' } }", "copied as it is"),
        ("$.total", "when.pattern = '(?<net>.+) net'\ncompute = 'captures.net ~ captures[1]'", ""),
        ("$.customer.name", "replace = { pattern = '[{]{2} x', with = '{{' }", ""),
    ]);
}

#[test]
fn one_key_may_not_be_sent_to_two_places() {
    let first = rule("first", "$", "rename = { who = 'customer' }");
    for (select, body, is_fault) in [
        ("$", "rename = { Who = 'extra' }", true),
        ("$.who", "move = { into = '$.extra' }", true),
        ("$.*", "when.key = ['who']\nmove = { to = '$.extra' }", true),
        ("$", "when.has = 'total'\nrename = { who = 'extra' }", true),
        ("$.who", "move = { to = '$.customer' }", false),
        ("$.customer", "rename = { who = 'name' }", false),
    ] {
        let said = linted(&(first.clone() + &rule("second", select, body)), &[]);
        assert_eq!(
            said.contains("but rule `first` runs first and sends it to `$.customer`"),
            is_fault,
            "{body}\n{said}"
        );
    }
    let special = rule("special", "$", "when.has = 'total'\nrename = { who = 'extra' }");
    assert_eq!(linted(&(special + &first), &[]), "");
}

#[test]
fn an_entry_added_to_an_inherited_table_is_checked() {
    let desk = Desk::new();
    desk.write("pack.toml", "format = 1\nextend = 'strategy'\n[tables.period_aliases]\nbars = 'perod'\n");
    let said = desk.run(&["lint", "--pack=pack.toml"]).exits(2).stderr;
    assert_has(&said, "pack.toml:4:9");
    assert_has(&said, "did you mean `period`?");
}

#[test]
fn a_prompt_needs_a_known_name_and_known_attributes() {
    for (name, template, fault) in [
        ("retyr", "{{ problems }}", "did you mean `retry`?"),
        ("patch-de", "{{ code }}", "nothing uses a prompt named `patch-de`"),
        ("retry", "more\n{{ moer }}", "own.j2:2:1"),
        ("retry", "{% for p in problems %}\n\n{{ p.mesage }}{% endfor %}", "own.j2:3:1"),
        ("retry", "{{ problems[0].cod }}", "did you mean `code`?"),
        ("retry", "{{ problems | map(attribute='txt') | join }}", "did you mean `text`?"),
        ("retry", "{{ problems.text }}", "`problems` is a list"),
        ("retry", "{% for p in problems %}{{ loop.idx }}{% endfor %}", "`loop` has no attribute `idx`"),
        ("patch", "{{ task.strip() }}", "`task` has no attribute `strip`"),
        ("patch", "{{ captures.module }}", "no error pattern has a group `module`"),
        ("patch-zh", "{% set last = history | last %}{{ last.approach }}{{ code[:9] }}", ""),
        ("generate", "{% macro m(a) %}{{ a.b }}{% endmacro %}{{ m(schema.properties) }}", ""),
    ] {
        let said = linted(&format!("[prompts]\n{name} = 'own.j2'"), &[("own.j2", template)]);
        assert!(said.contains(fault) && said.is_empty() == fault.is_empty(), "{template}\n{said}");
    }
    let files = [("a.j2", "{% include 'footer' %}"), ("b.j2", "{{ more }}")];
    assert_eq!(linted("[prompts]\nretry = 'a.j2'\nfooter = 'b.j2'", &files), "");
}

#[test]
fn a_group_that_a_replacement_would_copy_as_text_is_a_fault() {
    for (with, is_fault) in [
        (r"\1 GB", true),
        (r"\g<1>", true),
        ("{{ captures[1] }}", true),
        ("${1} GB", false),
        (r"C:\data\${1}", false),
    ] {
        let replace = format!("replace = {{ pattern = '([0-9]+) gigs', with = '{with}' }}");
        assert_eq!(
            linted(&rule("size", "$.size", &replace), &[]).contains("copied as it is"),
            is_fault,
            "{with}"
        );
    }
}
