//! The `expression` operation, through the strategy pack's grammar and through one of a user's own.

use std::sync::LazyLock;

use proptest::string::string_regex;
use rulemend::{Options, Pack, Report, Status};
use serde_json::{Value, json};

use crate::common::{Desk, assert_has, codes, repo_pack};
use crate::engine::{pack_of, rule};
use crate::properties::holds;

const CONDITION: &str = "/entry_conditions/threshold_rules/0/condition";
const FORMULA: &str = "/indicators/custom_calculations/0/expression";

fn with(pack: &Pack, pointer: &str, text: &str) -> Report {
    let mut strategy = json!({
        "metadata": {"name": "Sample", "strategy_type": "momentum", "rebalancing_frequency": "Q"},
        "indicators": {
            "technical_indicators": [
                {"name": "a", "type": "CCI", "period": 9},
                {"name": "b", "type": "ADX", "period": 9},
                {"name": "c", "type": "EMA", "period": 5},
                {"name": "d", "type": "EMA", "period": 5},
            ],
            "custom_calculations": [{"name": "gap", "expression": "c - d"}, {"name": "up", "expression": "c > d"}],
            "volume_filters": [{"name": "busy", "metric": "dollar_volume", "threshold": 9}],
        },
        "entry_conditions": {"threshold_rules": [{"condition": "gap > 0"}]},
    });
    *strategy.pointer_mut(pointer).unwrap() = text.into();
    pack.normalize_value(&strategy, &Options::default())
}

/// It leaves `and`, `or`, `not` and chains as they are.
fn wordy_pack() -> Pack {
    pack_of("extend = 'strategy'\ngrammars.pandas.elementwise = false")
}

#[track_caller]
fn assert_repairs(pack: &Pack, pointer: &str, cases: &[(&str, &str)]) {
    for (written, proper) in cases {
        let report = with(pack, pointer, written);
        let found = report.document.as_ref().and_then(|document| document.pointer(pointer));
        assert_eq!(found, Some(&Value::from(*proper)), "{written}: {:?}", report.problems);
        assert_eq!(with(pack, pointer, proper).status, Status::Valid, "{proper}");
    }
}

#[test]
fn what_can_run_keeps_every_byte() {
    let pack = wordy_pack();
    for text in [
        "(up)",
        "  a>1  and(not b<=2)\n",
        "(a > 1\n  or b > 2)",
        "-1e3 < a / b ** 2 // 3 <= 1_000",
        "~(a > 1) & ((b != 2) | up)",
        "((a > 1) & (b > 2)) == False",
        "up & ~up.shift(1, fill_value=False) & ~(a > b).shift(1).fillna(False).astype(bool) & data.get('x')",
        "not (a > 1) & (b > 2)",
        "max(a,100) > min(1,500) and a % 2 == 0",
        "0 < abs (a) < 5",
        "a.quantile(1) > a.rolling(5, 5).quantile(.8) - a.rolling('9D', 20).sum() * a.ewm(span=1).mean()",
        "close.pct_change(5).rolling(window=4 * 5, min_periods=1).std().rank(axis=1, pct=True) > .8",
        "a.between(30, 70) & ~b.isna() & (a > b).shift(1)",
        "data.get('x AND y = 1,000') > np.log(data.get(\"價\").replace([0, np.inf], np.nan))",
        "(a > b).astype(int).ewm(span=3).mean() >= 0.5",
    ] {
        let report = with(&pack, CONDITION, text);
        assert_eq!(
            (report.status, &*report.problems, &*report.warnings),
            (Status::Valid, &[][..], &[][..]),
            "{text}"
        );
    }
}

#[test]
fn a_repair_changes_only_its_own_span() {
    let pack = wordy_pack();
    assert_repairs(
        &pack,
        CONDITION,
        &[
            ("a>1&&b>2||c<3", "a>1 and b>2 or c<3"),
            ("a  >  1 And NOT b > 2", "a  >  1 and not b > 2"),
            ("!(a > 1)&&!up", "not (a > 1) and not up"),
            ("a = 3 OR b<>2 OR c≠1 OR d ≤\u{a0}−4", "a == 3 or b!=2 or c!=1 or d <= -4"),
            ("(a > b).rolling(window=3).sum() = 3", "(a > b).rolling(window=3).sum() == 3"),
            ("gap === true", "gap == True"),
            ("1,000 < volume < (2,050,000.5)", "1000 < volume < (2050000.5)"),
            ("a.value < ADX(9).value + cci(period=9)", "a < b + a"),
            ("a>1&b>2|c>3", "(a>1)&(b>2)|(c>3)"),
            ("(a + 1) > 1 & ~(b > 2) & 0 < c < (3)", "((a + 1) > 1) & ~(b > 2) & (0 < c < (3))"),
            ("a > 1 or b = 2 & c > 3", "a > 1 or (b == 2) & (c > 3)"),
            ("a > 1 AND\n  b > 2\n", "a > 1 and b > 2\n"),
        ],
    );
    assert_repairs(&pack, FORMULA, &[("(a = 1) × CCI(9)", "(a == 1) * a"), ("a\n  - b", "a - b")]);
}

#[test]
fn what_cannot_run_or_has_two_readings_is_refused_with_its_cause() {
    let pack = repo_pack("strategy");
    for (text, cause) in [
        ("a > 1 and", "ends too early"),
        ("a crosses above b", "at `crosses above b`"),
        ("a > 1 # or not", "has a comment"),
        ("a > 1\n- b > 2", "at `- b > 2`"),
        ("a is b", "has `is`"),
        ("a > '30'", "not a number"),
        ("a > 5% - b", "no percentages"),
        ("a > 0,500", "commas"),
        ("a > 10,100 < b", "commas"),
        ("max(a, 2,000) > 1", "another argument"),
        ("a ^ 2 > 1", "`**`"),
        ("a[1] > 2", "shift(1)"),
        ("a.upper > 2", "attribute"),
        ("other.value > 2", "attribute"),
        ("a.apply(abs) > 2", "no listed method `apply`"),
        ("open('f') == 1", "not listed"),
        ("(lambda: a)() > 1", "not listed"),
        ("EMA(5) > 1", "define each indicator"),
        ("CCI(10) > 1", "define each indicator"),
        ("rank(a) > 1", "is a method"),
        ("a.rolling(9) > 1", "unfinished"),
        ("a.rolling(9).shift() > 1", "no listed method"),
        ("a.mean(9) > 1", "do not fit"),
        ("a.rolling(-9).sum() > 1", "do not fit"),
        ("a > a.quantile(80)", "q: float[0:1]"),
        ("a > a.rolling(9).quantile(-0.5)", "do not fit"),
        ("a.rolling(5, 20).mean() > 1", "do not fit"),
        ("a.rolling(min_periods=6, window=5).mean() > 1", "do not fit"),
        ("a.ewm(alpha=2).mean() > 1", "do not fit"),
        ("a.ewm(span=0.5).mean() > 1", "do not fit"),
        ("a.shift(1, periods=2) > 1", "do not fit"),
        ("a.shift(1)", "compares nothing"),
        ("a > 30 and 70", "`70` compares nothing"),
        ("(a > b) - (c > d) > 0", "both sides"),
        ("~(a > b).shift(1)", "cannot negate"),
        ("~up.shift(1)", "cannot negate"),
        ("~busy.shift(1)", "cannot negate"),
        ("gap & (a > 1)", "`gap` compares nothing"),
        ("up - up > 0", "both sides"),
        ("~up > 5", "one side alone"),
        ("~a", "compares nothing"),
        ("volume & (a > 1)", "`volume` compares nothing"),
        ("a.shift(1) and up", "compares nothing"),
        ("gap.shift(1)", "compares nothing"),
        ("close > (c OR d)", "each of the names"),
        ("(a > 1) & (b > 2) == False", "unclear"),
        ("a.ewm().mean() > 1", "do not fit"),
        ("a.log() > 1", "is a function"),
        ("yield > 1", "is a keyword"),
        ("!a > 5", "unclear"),
        ("NOT (a > 1) & (b > 2)", "unclear"),
        ("not a > 1 & b > 2", "unclear"),
        ("a > 1 and b > 2 | c > 3", "unclear"),
        ("(a > 1) AND (b > 2) | (c > 3)", "unclear"),
        ("close > c & d", "unclear"),
        ("buy = a < 30", "assignment"),
        ("buy = (a < 30)", "assignment"),
    ] {
        let report = with(&pack, CONDITION, text);
        assert_eq!(
            (codes(&report), &*report.problems[0].pointer),
            (vec!["condition-expression"], CONDITION),
            "{text}"
        );
        assert_has(&report.problems[0].message, cause);
        assert_eq!((report.changes, report.warnings), (vec![], vec![]), "{text}");
    }
    assert_has(&with(&pack, FORMULA, "spread = a - b").problems[0].message, "assignment");
}

#[test]
fn what_runs_but_misleads_is_a_doubt() {
    for (text, cause) in [("gap", "`gap` is a number"), ("(a > 1) + (b > 2) >= 2", "means `or`")] {
        let problems = with(&repo_pack("strategy"), CONDITION, text).problems;
        assert!(problems[0].doubt);
        assert_has(&problems[0].message, cause);
    }
}

#[test]
fn only_what_is_read_counts_as_a_name() {
    let report =
        with(&repo_pack("strategy"), CONDITION, "np.log(data.get('x')).shift(periods=1) > more + extra");
    let names: Vec<_> =
        report.problems.iter().map(|doubt| doubt.message.split('`').nth(1).unwrap()).collect();
    assert_eq!(names, ["more", "extra"]);
}

#[test]
fn a_pipeline_lists_its_own_columns_and_a_name_in_another_case_is_respelled() {
    let pack = pack_of("extend = 'strategy'\ngrammars.pandas.names = ['market_cap', 'Beta', 'beta']");
    assert_repairs(&pack, CONDITION, &[("Market_Cap > CLOSE * A + Beta", "market_cap > close * a + Beta")]);
    assert_eq!(codes(&with(&pack, CONDITION, "BETA > 1")), ["undefined-name"]);
    assert_eq!(codes(&with(&repo_pack("strategy"), CONDITION, "market_cap > 1")), ["undefined-name"]);
}

#[test]
fn a_name_may_hide_nothing() {
    let name = |name| with(&repo_pack("strategy"), "/indicators/volume_filters/0/name", name);
    for taken in ["yield", "Lambda", "in", "data", "np", "Volume", "max", "where"] {
        assert_eq!(codes(&name(taken)), ["reserved-name"], "{taken}");
    }
    for free in ["yield_1", "type", "match", "shift", "closes"] {
        assert_eq!(name(free).status, Status::Valid, "{free}");
    }
}

#[test]
fn logic_is_written_as_pandas_evaluates_it() {
    let pack = repo_pack("strategy");
    assert_repairs(
        &pack,
        CONDITION,
        &[
            ("a > 1 AND (b > 2 or c > 3)", "(a > 1) & ((b > 2) | (c > 3))"),
            ("a > 1 or not b > 2 and busy", "(a > 1) | ~(b > 2) & (busy != 0)"),
            ("not up and a > 1", "~up & (a > 1)"),
            ("1 < (a + b) <= 3", "(1 < (a + b)) & ((a + b) <= 3)"),
            ("not 1 < a < 3", "~((1 < a) & (a < 3))"),
            ("((a > 1) | (b > 2)) and a.isna()", "((a > 1) | (b > 2)) & a.isna()"),
        ],
    );
    for (pointer, text) in
        [(CONDITION, "close > c and d"), (CONDITION, "not (a > 1) & (b > 2)"), (FORMULA, "extra or close")]
    {
        assert_eq!(with(&pack, pointer, text).status, Status::Rejected, "{text}");
    }
}

#[test]
fn an_extending_pack_adds_to_the_lists_and_takes_from_them() {
    let more =
        "forms = ['text']\nfunctions = ['crosses(x, y) -> bool']\nmethods.value = ['average(days: Count)']";
    let pack = pack_of(&format!("extend = 'strategy'\n[grammars.pandas]\n{more}\nwithout = ['shift']"));
    assert_eq!(
        with(&pack, CONDITION, "crosses(a, b.average(5)) & (busy != 'x') & (abs(a) > 1)").status,
        Status::Valid
    );
    assert_eq!(with(&pack, CONDITION, "a.shift(1) > 1").status, Status::Rejected);
}

fn own_pack() -> Pack {
    let grammar = "[grammars.small]\nforms = ['arithmetic']\nfunctions = ['math.floor(x)']\n";
    pack_of(&(grammar.to_owned() + &rule("runs", "$[*]", "expression.grammar = 'small'")))
}

#[test]
fn a_grammar_allows_only_its_own_forms() {
    let formulas = json!(["math.floor(a / 2) * -b", "a > 1", "a and b", "a & b", "a if b else c", "abs(a)"]);
    let problems = own_pack().normalize_value(&formulas, &Options::default()).problems;
    assert_eq!(
        problems.iter().map(|problem| &problem.pointer).collect::<Vec<_>>(),
        ["/1", "/2", "/3", "/4", "/5"]
    );
}

#[test]
fn nesting_and_length_have_limits() {
    let pack = own_pack();
    let nested = |levels| format!("{}a{}", "(".repeat(levels), ")".repeat(levels));
    let problems = |text: String| pack.normalize_value(&json!([text]), &Options::default()).problems;
    assert_eq!((problems(nested(50)), problems("a+".repeat(249) + "a")), (vec![], vec![]));
    for text in [nested(51), nested(999), nested(99_999), "-".repeat(1999) + "a", "a+".repeat(250) + "a"] {
        assert_has(&problems(text)[0].message, "is limited to");
    }
}

#[test]
fn a_fault_in_a_grammar_is_named() {
    for (text, cause) in [
        ("grammars.g.functions = ['f(x']", "not a signature"),
        ("grammars.g.functions = ['f(x: integer)']", "unknown type `integer`"),
        (
            "grammars.g.methods.value = ['f() -> windows']\ngrammars.g.methods.window = []",
            "did you mean `window`?",
        ),
        ("grammars.g.without = ['f']", "no inherited function"),
        (&rule("runs", "$", "expression.grammar = 'g'"), "no grammar is named `g`"),
    ] {
        let error = Pack::load(Desk::new().write("pack.toml", format!("format = 1\n{text}"))).err().unwrap();
        assert_has(&error.to_string(), cause);
    }
}

#[test]
fn each_cycle_is_named_once_and_a_diamond_is_none() {
    let operation = "acyclic = { name = 'id', uses = 'needs', reject = '{{ cycle | join }}' }";
    let pack = pack_of(&rule("order", "$[*]", operation));
    let cycles = |steps: &str| {
        pack.normalize(steps).problems.into_iter().map(|problem| problem.message).collect::<Vec<_>>()
    };
    assert_eq!(
        cycles("[{id: a, needs: [b, c]}, {id: b, needs: d}, {id: c, needs: d}, {id: d, needs: d-2}]"),
        [""; 0]
    );
    let tangled = "[{id: a, needs: b}, {id: b, needs: [c]}, {id: c, needs: {b: up}}, {id: 7, needs: 7}]";
    assert_eq!(cycles(tangled), ["bcb", "77"]);
    let by_key = pack_of(&rule("order", "$.*", &operation.replace("name = 'id', ", "")));
    assert_eq!(by_key.normalize("{a: {needs: [b]}, b: {needs: [a]}}").problems[0].message, "aba");
}

/// Returns whether the condition was accepted.
fn is_refused_or_settles(text: &str) -> bool {
    static PACK: LazyLock<Pack> = LazyLock::new(|| repo_pack("strategy"));
    let report = with(&PACK, CONDITION, text);
    assert!(report.problems.iter().all(|problem| !["internal", "rule-failed"].contains(&&*problem.code)));
    let Some(document) = report.document else { return false };
    assert_eq!(PACK.normalize_value(&document, &Options::default()).status, Status::Valid);
    true
}

const NOISE: &str = r#"( ?([ab(),.=<>&|~!%\[\]'"\n#{}≥−\\]|AND|not|1|000|f'|CCI\(9\)|\.value|max))"#;
const COMPARISON: &str = r"(a|B|CCI\(9\)|c\.value|max\(a, 1\)) ?(<|>=|≥|<>|===) ?(d|1|−2|a \* 3)";

fn condition() -> String {
    format!(r"(not |NOT )?{COMPARISON}(( and | AND | OR | ?&& ?| ?\|\| ?){COMPARISON}){{0,2}}")
}

#[test]
fn a_condition_in_any_spelling_is_accepted_and_settles() {
    holds(256, 100, string_regex(&condition()).unwrap(), |text| is_refused_or_settles(&text));
}

#[test]
fn any_text_is_refused_or_settles() {
    let texts = format!("{NOISE}{{1,14}}|{NOISE}{{0,2}}{}{NOISE}{{0,2}}", condition());
    holds(512, 5, string_regex(&texts).unwrap(), |text| is_refused_or_settles(&text));
}
