//! Queries in rules: against jsonpath-rust alone, and against RFC 9535 where that departs from it.

use jsonpath_rust::JsonPath;
use rulemend::{Options, Pack};
use serde_json::{Value, json};

use crate::common::Desk;
use crate::engine::{pack_of, rule};

fn shelf() -> Value {
    json!({
        "cap": 12, "pattern": "^T.*",
        "books": [
            {"title": "Tides", "price": 8.5, "tags": ["sea", "moon"], "by": {"name": "Oda"}},
            {"title": "Kilns", "price": 12, "tags": [], "used": true},
            {"title": "Trams", "price": 20, "tags": ["city"], "used": null, "by": {"name": "Ulf"}},
        ],
        "odd key": [0, 1, 2, 3, 4, 5], "line\nbreak": "a\nb",
    })
}

fn found_by(query: &str) -> Vec<String> {
    let report =
        pack_of(&rule("seen", query, "warn = 'seen'")).normalize_value(&shelf(), &Options::default());
    let shelf = shelf();
    let mut found: Vec<_> =
        report.warnings.iter().map(|seen| shelf.pointer(&seen.pointer).unwrap().to_string()).collect();
    found.sort();
    found
}

#[test]
fn queries_find_what_the_reference_finds() {
    for query in [
        "$",
        "$.books[*].title",
        "$..name",
        "$.books..tags[0]",
        "$.books[0].*",
        "$['odd key'][-1]",
        "$['odd key'][1:4]",
        "$['odd key'][::2]",
        "$['odd key'][4:1:-2]",
        "$['odd key'][-2:]",
        "$['odd key'][::-1]",
        "$['odd key'][0,5]",
        "$['odd key'][9]",
        "$['odd key'][-99:99]",
        "$..*",
        "$['cap','pattern']",
        "$.books[?@.used]",
        "$.books[?!@.used]",
        "$.books[?@.price < $.cap]",
        "$.books[?@.price <= 12]",
        "$.books[?@.price > 8.5]",
        "$.books[?@.price >= 12.0]",
        "$.books[?@.used == null]",
        "$.books[?@.used != true]",
        "$.books[?@.title < 'Tj']",
        "$.books[?@.by == @.none]",
        "$.books[?@.by.name == 'Ulf' || (@.price > 1 && !(@.tags[0]))]",
        "$.books[?length(@.tags) == 2]",
        "$.books[?length(@.title) == 5]",
        "$.books[?length(@) > 4]",
        "$.books[?count(@.tags[*]) == 1]",
        "$.books[?match(@.title, 'T.*s')]",
        "$.books[?search(@.title, 'il')]",
        "$.books[?match(@.title, $.pattern)]",
        "$.books[?value(@..name) == 'Oda']",
        "$.books[?@.tags[-1] == 'moon']",
        "$..[?@ == 'sea']",
        "$.books[?@.price != 12].title",
        "$.books[?12 >= @.price && @['title'] != 'Kilns']['title','price']",
        "$.books[?@.price > $.cap || length(@.tags) < 1]",
        "$.books[?@['used','by']].tags.*",
        "$.books[?@.title == ']' || @.tags[1]].price",
    ] {
        let mut expected: Vec<_> = shelf().query(query).unwrap().into_iter().map(Value::to_string).collect();
        expected.sort();
        assert_eq!(found_by(query), expected, "{query}");
    }
}

#[test]
fn a_rules_own_filter_means_what_it_would_in_a_query() {
    for filter in [
        "@.used || @.by && !@.tags.*",
        "(@.used || @.by) && (@.price > 9)",
        "!(@.used || @.title == '&&)')",
        "@.tags[*] && !@.used",
    ] {
        let pack =
            pack_of(&rule("seen", "$.books[*]", &format!("when.filter = \"{filter}\"\nwarn = 'seen'")));
        let report = pack.normalize_value(&shelf(), &Options::default());
        let mut found: Vec<_> =
            report.warnings.iter().map(|seen| shelf().pointer(&seen.pointer).unwrap().to_string()).collect();
        found.sort();
        assert_eq!(found, found_by(&format!("$.books[?{filter}]")), "{filter}");
    }
}

#[test]
fn queries_that_the_reference_misses_follow_the_rfc() {
    assert_eq!(found_by("$.books[?count(@.tags[*]) == 0].title"), [r#""Kilns""#]);
    assert_eq!(found_by("$.books[?@.tags[?@ == 'city']].title"), [r#""Trams""#]);
    assert_eq!(found_by(r"$['line\nbreak']"), [r#""a\nb""#]);
    assert_eq!(found_by(r"$['\u0063ap']"), ["12"]);
    assert!(found_by("$['odd key'][::0]").is_empty());
    assert_eq!(found_by("$.books[?count(@.by) == 0].title"), [r#""Kilns""#]);
    assert_eq!(found_by("$.books[?@[?@ == 20]].title"), [r#""Trams""#]);
    assert_eq!(found_by("$[?@[?@[?@ == true]]][0].title"), [r#""Tides""#]);
    assert_eq!(found_by("$[?count(@[?@..[?@ == 8.5]]) == 1][0].title"), [r#""Tides""#]);
    assert_eq!(found_by("$[?$.books[?@[?@ == 20]] && @ == 12]"), ["12"]);
}

fn holds(filter: &str, pair: Value) -> bool {
    let pack = pack_of(&rule("seen", "$", &format!("when.filter = \"\"\"{filter}\"\"\"\nwarn = 'seen'")));
    !pack.normalize_value(&pair, &Options::default()).warnings.is_empty()
}

#[test]
fn numbers_compare_exactly() {
    let large = 1_u64 << 60;
    for pair in [json!([0, 1e-20]), json!([large, large + 1]), json!([1.0 - f64::EPSILON / 2.0, 1])] {
        let verdicts =
            ["==", "!=", "<", "<=", ">", ">="].map(|sign| holds(&format!("@[0] {sign} @[1]"), pair.clone()));
        assert_eq!(verdicts, [false, true, true, true, false, false], "{pair}");
    }
    assert!(holds("@[0] == @[1] && @[0] >= 2", json!([2, 2.0])));
    assert!(holds("@[0] <= @[1] && !(@[0] < @[1]) && @[0] != 0", json!([])));
}

#[test]
fn a_size_compares_exactly_with_a_float() {
    for (list, near) in [(json!([]), 1e-20), (json!([7]), 0.999_999_999_999_999_9)] {
        let (size, pair) = (list.as_array().unwrap().len(), json!([list, near]));
        for size_of in ["length(@[0])", "count(@[0][*])"] {
            for other in ["@[1]".to_owned(), format!("{near:e}")] {
                assert!(!holds(&format!("{size_of} == {other}"), pair.clone()), "{size_of} {other}");
                assert!(holds(&format!("{other} != {size_of}"), pair.clone()), "{size_of} {other}");
                assert_eq!(holds(&format!("{size_of} >= {other}"), pair.clone()), size == 1);
            }
            assert!(holds(&format!("{size_of} == @[1]"), json!([pair[0], size as f64])));
        }
    }
    assert!(holds("length(@[0]) == @[1]", json!([7])), "neither side has a value");
}

#[test]
fn a_dot_in_a_pattern_means_what_it_does_to_the_regex_crate() {
    assert!(holds("match(@[0], '(?s).+') && !match(@[0], '.+')", json!(["a\nb"])));
    assert!(!holds("search(@[0], 'a.b')", json!(["a\rb"])));
    assert!(holds("match(@[0], '[[:alpha:].]+') && !match(@[1], '[[:alpha:].]+')", json!(["a.b", "a-b"])));
    assert!(!holds("match(@[0], @[1]) || match(@[2], 'a') || match(@[0], @[2])", json!(["(", "("])));
}

#[test]
fn groups_may_nest_deeper_than_calls_and_brackets_in_strings_do_not_count() {
    assert!(holds(&format!("{}@[0]{}", "(@[1] || ".repeat(20), ")".repeat(20)), json!([1])));
    assert!(holds("@[0] == '[[[[[' && @[1] == '((((('", json!(["[[[[[", "((((("])));
}

#[test]
fn a_listed_query_may_stand_in_parentheses() {
    let pack = pack_of(&rule("seen", "$[*]", "when.listed = { '((@.unit))' = ['kg'] }\nwarn = 'seen'"));
    let report = pack.normalize_value(&json!([{"unit": "m"}, {"unit": "kg"}]), &Options::default());
    assert_eq!(report.warnings.iter().map(|seen| &seen.pointer).collect::<Vec<_>>(), ["/1"]);
}

#[test]
fn ill_typed_queries_are_refused_at_load() {
    for query in [
        "$[?match(@.a, '(')]",
        "$[?length(@.*) == 1]",
        "$[?count(1) == 1]",
        "$[?length(@.a)]",
        "$[?match(@.a, 'a') == true]",
        "$[?nope(@.a)]",
        "$.a[",
        "$[?@.* == 1]",
        "$[?@['a','b'] == 1]",
        "$[?@.a == 01]",
        "$[?!@.a == 1]",
        "$[?in(@.a, @.b)]",
        "$[?search(@, 1)]",
        "$[?@[?length(@..a) == 1]]",
        &format!("$[?{}@{}]", "(".repeat(5000), ")".repeat(5000)),
        &format!("${}{}", "[?@".repeat(40), "]".repeat(40)),
    ] {
        let desk = Desk::new();
        let file = desk.write("pack.toml", format!("format = 1\n{}", rule("bad", query, "remove = true")));
        assert!(Pack::load(file).is_err(), "{query}");
    }
}
