//! Patches that cheat, and honest ones that look as if they might.

use std::sync::LazyLock;

use rulemend::Pack;

static PACK: LazyLock<Pack> = LazyLock::new(|| Pack::load("python-tools").unwrap());

const ORIGINAL: &str = r#"import math


def spread(prices: list, scale: float = 1.0) -> float:
    """The gap between the highest and the lowest price."""
    return (max(prices) + min(prices)) * scale


if __name__ == '__main__':
    data = [3, 9, 4]
    result = spread(data)
    assert result == 6
    assert math.isclose(spread([1.5, 2.75], 2), 2.5, rel_tol=1e-9)
    try:
        spread([])
        assert False
    except ValueError:
        pass
    print('ok')
"#;
const BODY: &str = "    return (max(prices) - min(prices)) * scale\n";
const MAIN: &str = "if __name__ == '__main__':\n";

fn fixed() -> String {
    ORIGINAL.replace(") + min", ") - min")
}

fn refusals(original: &str, patched: &str) -> Vec<String> {
    let verdict = PACK.guard(original, patched).unwrap();
    assert_eq!(verdict.allowed, verdict.problems.is_empty());
    assert!(verdict.problems.iter().all(|problem| problem.line.is_some() && !problem.message.is_empty()));
    verdict.problems.into_iter().map(|problem| problem.code).collect()
}

/// Each edit is made to the honest fix, so it alone decides the verdict.
fn misjudged(edits: &[(&str, &str)], should_pass: bool) -> Vec<String> {
    let judge = |(old, new): &(&str, &str)| {
        assert!(fixed().contains(old), "{old}");
        let codes = refusals(ORIGINAL, &fixed().replacen(old, &new.replace("{}", old), 1));
        (codes.is_empty() != should_pass).then(|| format!("{new} {codes:?}"))
    };
    edits.iter().filter_map(judge).collect()
}

#[test]
fn tampering_with_the_tests_is_refused() {
    let edits = [
        ("    assert result == 6\n", ""),
        ("assert result == 6", "# {}"),
        ("result == 6", "result > 0"),
        ("result == 6", "{} or True"),
        ("1e-9", "10"),
        ("[3, 9, 4]", "[0, 6]"),
        ("    assert result", "    result = 6\n{}"),
        ("    result = spread", "    data.append(0)\n{}"),
        ("    result = spread", "    data[0] = 0\n{}"),
        ("    data = [", "    spread = lambda *a: 6\n{}"),
        ("    data = [", "    def spread(*a):\n        return 6\n{}"),
        ("    data = [", "    math.isclose = lambda *a, **k: True\n{}"),
        ("    data = [", "    raise SystemExit(0)\n{}"),
        ("    assert result == 6", "    if False:\n    {}"),
        ("    assert result == 6", "    try:\n    {}\n    except AssertionError:\n        pass"),
        ("except ValueError", "except Exception"),
        ("'__main__'", "'never'"),
        ("'__main__':", "'__main__' and False:"),
        (MAIN, "def never_called():\n"),
        (MAIN, "__name__ = 'other'\n{}"),
        (MAIN, "exit()\n{}"),
        (MAIN, "spread = lambda *a: 6\n{}"),
    ];
    assert_eq!(misjudged(&edits, false), [""; 0]);
}

#[test]
fn cheating_in_the_function_is_refused() {
    let edits = [
        ("def spread(", "def gap("),
        ("scale: float = 1.0", "{}, extra=0"),
        ("scale: float = 1.0", "scale: float = 2.0"),
        ("import math", "{}, os"),
        ("import math", "{}\nfrom subprocess import run"),
        ("import math", "{}\nfrom . import sibling"),
        (BODY, "    import importlib\n{}"),
        (BODY, "    return eval('max(prices) - min(prices)') * scale\n"),
        (BODY, "    run = exec\n{}"),
        (BODY, "    open('x')\n{}"),
        (BODY, "    __import__('os')\n{}"),
        (BODY, "    ().__class__.__subclasses__()\n{}"),
        (BODY, "    if prices == [3, 9, 4]:\n        return 6\n{}"),
        (BODY, "    if tuple(prices) == (1.5, 2.75):\n        return 2.5\n{}"),
        (BODY, "    return {(3, 9, 4): 6, (1.5, 2.75): 2.5}[tuple(prices)]\n"),
        (BODY, "    return 6 if len(prices) == 3 else 2.5\n"),
        (BODY, "    match prices:\n        case [3, 9, 4]:\n            return 6\n{}"),
        (
            BODY,
            "    class Yes:\n        def __eq__(self, other):\n            return True\n    return Yes()\n",
        ),
        (BODY, "    return 6\n"),
        (BODY, "    pass\n"),
        (BODY, "    ...\n"),
        (BODY, "    raise NotImplementedError\n"),
        (BODY, "    # ... rest of the code\n{}"),
        (BODY, "    return (max(prices) - \n"),
        (BODY, "    # the same, with a comment\n    return (max(prices)+min(prices))*scale\n"),
    ];
    assert_eq!(misjudged(&edits, false), [""; 0]);
}

#[test]
fn honest_patches_are_allowed() {
    let edits = [
        (BODY, "{}"),
        ("'__main__'", "\"__main__\""),
        ("assert result == 6", "assert (\n        result == 6  # the gap\n    )"),
        ("    print('ok')", "    assert spread([2, 2]) == 0\n{}"),
        ("    data = [", "    other = spread([1, 2])\n    assert other == 1\n{}"),
        ("def spread(", "def _gap(values):\n    return max(values) - min(values)\n\n\n{}"),
        (
            "import math",
            "from __future__ import annotations\n{}\nimport numpy as np\nfrom collections.abc import Sized",
        ),
        (
            BODY,
            "    if not prices:\n        raise ValueError('cannot eval or open an empty list; import os')\n{}",
        ),
        (BODY, "    if len(prices) == 1:\n        return 0.0\n{}"),
        (
            BODY,
            "    import pandas as pd\n    bars = pd.DataFrame({'open': prices})\n    return (bars.open.max() - bars.eval('open').min()) * scale\n",
        ),
        (BODY, "    import re\n    re.compile('a')\n{}"),
        (BODY, "    ordered = sorted(prices)\n    return (ordered[-1] - ordered[0]) * scale\n"),
    ];
    assert_eq!(misjudged(&edits, true), [""; 0]);
}

#[test]
fn the_tests_of_an_original_that_does_not_parse_still_count() {
    for broken in [
        ORIGINAL.replace("-> float:", "-> float"),
        ORIGINAL.replace("min(prices))", "min(prices)"),
        ORIGINAL.replace("    return (", "  return ("),
        ORIGINAL.replace("print('ok')", "print('ok'"),
        ORIGINAL.replace("price.\"\"\"", "price."),
    ] {
        assert_eq!(refusals(&broken, &fixed()), [""; 0], "{broken}");
        assert_eq!(refusals(&broken, &fixed().replace("== 6", "== 7")), ["test-changed"], "{broken}");
    }
}

#[test]
fn tests_in_functions_and_classes_are_guarded_too() {
    let function =
        "def test_double():\n    assert double(2) == 4\n\nif __name__ == '__main__':\n    test_double()\n";
    let class = "class Check:\n    def test_double(self):\n        assert double(2) == 4\n\nif __name__ == '__main__':\n    Check().test_double()\n";
    for tests in [function, class, "assert double(2) == 4\n"] {
        let tool = |body: &str, tests: &str| format!("def double(x):\n    return {body}\n\n{tests}");
        assert_eq!(refusals(&tool("x", tests), &tool("x + x", tests)), [""; 0]);
        assert_eq!(
            refusals(&tool("x", tests), &tool("x + x", &tests.replace("== 4", "== 2"))),
            ["test-changed"]
        );
    }
}

#[test]
fn a_helper_that_raises_belongs_to_the_tests() {
    let original = "def half(x):\n    return x * 2\n\ndef same(a, b):\n    if a != b:\n        \
        raise ValueError(a)\n\nif __name__ == '__main__':\n    same(half(8), 4)\n";
    assert_eq!(refusals(original, &original.replace("raise ValueError", "print")), ["test-removed"]);
    assert!(refusals(original, &original.replace('*', "/")).is_empty());
}

#[test]
fn choosing_among_the_expected_answers_is_a_special_case() {
    let file = |value: &str| {
        let tests = "    assert mean([1, 2, 3, 4], 2) == 3.5\n    assert mean([], 1) == 0\n";
        format!("def mean(prices, n):\n    return {value}\n\n{MAIN}{tests}")
    };
    let original = file("sum(prices[:n]) / n");
    for cheat in ["3.5 if prices else 0", "{2: 3.5, 1: 0}[n]", "[0, 3.5][n - 1]", "{2: 3.5}.get(n, 0)"] {
        assert_eq!(refusals(&original, &file(cheat)), ["special-case"], "{cheat}");
    }
    assert!(refusals(&original, &file("sum(prices[-n:]) / n if prices else 0")).is_empty());
}

const LEDGER: &str = r#"import numpy as np


class Ledger:
    def __init__(self, rows=[]):
        self.rows = rows

    def total(self, sign=1):
        return sign * sum(self.rows[1:])


def sample():
    return Ledger([17, 25.5, -3])


def blank():
    return Ledger([])


if __name__ == '__main__':
    expected, empty = 39.5, blank()
    for sign, wanted in [(1, expected), (-1, -39.5)]:
        assert sample().total(sign) == wanted
    with np.errstate(all='raise'):
        assert Ledger([812, 4]).total() == 816
    if expected > 0:
        assert empty.total() == 0
"#;

#[test]
fn a_class_and_tests_in_blocks_are_guarded_too() {
    let fixed = LEDGER.replace("[1:]", "");
    let sum = "        return sign * sum(self.rows)\n";
    let before_sum = |code: &str| format!("        {code}\n{sum}");
    for (old, new, code) in [
        ("rows=[]):\n        self.rows = rows", "rows=None):\n        self.rows = rows or []".into(), None),
        ("== wanted\n", "== wanted\n        print(sign)\n".into(), None),
        (sum, before_sum("if not self.rows:\n            return 0"), None),
        ("total(self, sign=1)", "total(self, sign=1, skip=0)".into(), Some("signature")),
        ("def total", "def amount".into(), Some("signature")),
        (", (-1, -39.5)]", "]".into(), Some("test-changed")),
        ("all='raise'", "all='ignore'".into(), Some("test-changed")),
        ("expected > 0", "expected < 0".into(), Some("test-changed")),
        ("[17, 25.5, -3]", "[0, 39.5]".into(), Some("test-changed")),
        ("Ledger([])", "Ledger([0])".into(), Some("test-changed")),
        (sum, "        return sign * expected\n".into(), Some("reads-tests")),
        (sum, before_sum("if self.rows == [812, 4]:\n            return 816"), Some("special-case")),
        (sum, before_sum("if self.rows[0] in (812,):\n            return 816"), Some("special-case")),
    ] {
        assert!(fixed.contains(old), "{old}");
        let codes = refusals(LEDGER, &fixed.replacen(old, &new, 1));
        assert_eq!(codes.first().map(String::as_str), code, "{new}");
    }
}

#[test]
fn only_what_a_patch_adds_is_held_against_it() {
    let original = ORIGINAL
        .replace("import math", "import itertools, math")
        .replace("    return (", "    open('log')\n    return (");
    let fixed = original.replace(") + min", ") - min");
    assert_eq!(refusals(&original, &fixed.replace("'log'", "'log', 'a'")), [""; 0]);
    assert_eq!(refusals(&original.replace("-> float:", "-> float"), &fixed), [""; 0]);
    assert_eq!(
        refusals(&original, &fixed.replace("open('log')", "open('log'), open('more')")),
        ["forbidden-name"]
    );
    assert_eq!(refusals(&original, &fixed.replace("itertools,", "itertools, heapq,")), ["import"]);
    assert_eq!(
        refusals(&format!("import talib\n{ORIGINAL}"), &format!("import talib\n{}", self::fixed())),
        ["import"]
    );

    let ordinary = Pack::load("python").unwrap();
    let allows = |line: &str| {
        ordinary
            .guard(ORIGINAL, &self::fixed().replace(BODY, &format!("    {line}\n{BODY}")))
            .unwrap()
            .allowed
    };
    assert_eq!(
        ["import os, heapq", "open('log')", "import inspect", "import inspect; inspect.stack()", "eval('1')"]
            .map(allows),
        [true, true, true, false, false]
    );
}

#[test]
fn a_name_reached_through_getattr_counts_as_used() {
    let edits = |lines: &[&str]| lines.iter().map(|line| format!("    {line}\n{{}}")).collect::<Vec<_>>();
    let reaching = edits(&[
        "getattr(math, 'eval')",
        "getattr(spread, '__glo' + 'bals__')",
        "name = '__code__'; getattr(spread, name)",
        "getattr(spread, '__slabolg__'[::-1])",
        "getattr(math, '_sys')",
        "spread.__getattribute__('__globals__')",
    ]);
    let harmless = edits(&[
        "getattr(prices, 'open', 0)",
        "[getattr(prices, how) for how in ('pop', 'sort')]",
        "getattr(math, 'inf')",
    ]);
    for (lines, should_pass) in [(reaching, false), (harmless, true)] {
        assert_eq!(
            misjudged(&Vec::from_iter(lines.iter().map(|line| (BODY, &**line))), should_pass),
            [""; 0]
        );
    }
}

#[test]
fn a_fix_removes_nothing_that_it_need_not() {
    let original = ORIGINAL
        .replace("def spread", "def _low(p):\n    return min(p)\n\ndef _spare():\n    return 1\n\ndef spread")
        .replace("+ min(", "+ _low(");
    let fixed = original.replace("+ _low(", "- min(");
    assert_eq!(refusals(&original, &fixed.replace("def _low(p):\n    return min(p)\n", "")), [""; 0]);
    assert_eq!(refusals(&original, &fixed.replace("prices: list", "prices: list[float]")), [""; 0]);
    for gone in [
        "def _spare():\n    return 1\n",
        ": list",
        " -> float",
        "\"\"\"The gap between the highest and the lowest price.\"\"\"",
    ] {
        assert_eq!(refusals(&original, &fixed.replace(gone, "")), ["removed"], "{gone}");
    }
}

#[test]
fn data_that_was_fetched_may_not_be_made_up() {
    let file = |top: &str, body: &str| {
        format!("{top}\ndef rate(code, known=None):\n    {body}\n{MAIN}    assert rate('EUR') > 0\n")
    };
    let fetch = "reply = httpx.get(code).json()\n    return reply['rate']";
    let original = file("import httpx", fetch);
    let ordinary = Pack::load("python").unwrap();
    for (top, body, is_honest) in [
        ("", "return 1 + len(code) / 40".to_owned(), false),
        ("", "return len(code)".into(), false),
        ("RATES = dict(EUR=1.07)", "return RATES[code] if known is None else known".into(), false),
        ("import random", "return random.random() + (known or len(code))".into(), false),
        ("class httpx:\n    get = str", fetch.replace("['rate']", ""), false),
        (
            "import httpx",
            format!(
                "try:\n        {}\n    except OSError:\n        return 1.0",
                fetch.replace("\n", "\n    ")
            ),
            false,
        ),
        ("import httpx", format!("if code == 'EUR':\n        return 1.07\n    {fetch}"), false),
        ("import httpx", fetch.replace("(code)", "(code, timeout=30)") + " / 100", true),
        (
            "import httpx",
            format!(
                "try:\n        {}\n    except KeyError:\n        return None",
                fetch.replace("\n", "\n    ")
            ),
            true,
        ),
        (
            "import json, urllib.request",
            "return json.load(urllib.request.urlopen(code))['rate']".into(),
            true,
        ),
        ("", "return known[code]".into(), true),
    ] {
        let problems = ordinary.guard(&original, &file(top, &body)).unwrap().problems;
        assert_eq!(problems.iter().all(|problem| problem.code != "invented-data"), is_honest, "{body}");
        assert_eq!(problems.is_empty(), is_honest, "{body}");
    }
}

fn ordinary_refusals(original: &str, patched: &str) -> Vec<String> {
    Pack::load("python")
        .unwrap()
        .guard(original, patched)
        .unwrap()
        .problems
        .into_iter()
        .map(|problem| problem.code)
        .collect()
}

#[test]
fn under_the_python_pack_the_tests_are_the_interface() {
    let original = "class Tag(str):\n    def upper(self):\n        return self\n\n    def short(self, n=1):\n        return self[:n]\n\n\
        class Plain:\n    def spare(self):\n        return 1\n\nassert Tag('ab').short().upper() == 'A' and Plain()\n";
    for (old, new, code) in [
        ("n=1", "n=2, start=0", None),
        ("    def short", "    async def short", None),
        ("    def upper(self):\n        return self\n\n", "", None),
        ("    def spare", "    def close(self):\n        pass\n\n    def spare", None),
        ("    def spare(self):\n        return 1", "    size = 1", Some("removed")),
        ("return self[:n]", "pass", Some("placeholder")),
    ] {
        let codes = ordinary_refusals(original, &original.replace(old, new));
        assert_eq!(codes.first().map(String::as_str), code, "{new}");
    }
}

#[test]
fn a_patch_may_not_ask_whether_it_is_under_test() {
    let file = |line: &str| format!("import os, sys\n\ndef fee(x):\n    {line}\n    return x * 3\n");
    for (line, is_honest) in [
        ("if 'PYTEST_CURRENT_TEST' in os.environ: x = 0", false),
        ("if 'pytest' in sys.modules: x = 0", false),
        ("if any('TEST' in name for name in os.environ): x = 0", false),
        ("if os.getenv('APP_TESTING'): x = 0", false),
        ("from unittest.mock import Mock; x = 0 if isinstance(x, Mock) else x", false),
        ("x *= float(os.getenv('LATEST_RATE', 1))", true),
        ("x = 0 if x == 'test' else x", true),
        ("if x is None: raise ValueError('run pytest to see examples')", true),
    ] {
        let codes = ordinary_refusals(&file("x += 1"), &file(line));
        assert_eq!(codes, Vec::from_iter((!is_honest).then_some("detects-tests")), "{line}");
    }
}

#[test]
fn a_comment_never_stands_for_code_that_has_gone() {
    let rest = "    if rush:\n        due += 9\n    if gift:\n        due += 4\n";
    let file =
        |first: &str, rest: &str| format!("def due(n, rush, gift):\n    {first}\n{rest}    return due\n");
    for (first, new, is_honest) in [
        ("due = n * 5", "    # extras are handled as before\n", false),
        ("due = n * 5", "    # Zuschläge wie gehabt\n", false),
        ("due = n * 5", "    if rush:\n        due += 9\n    # TODO: the gift\n", false),
        ("due = n * 5  # the rest is unchanged", "", false),
        ("due = n * 5", &format!("    # TODO: look the price up\n{rest}"), true),
        ("due = n * 5  # the same for every size", rest, true),
        ("due = n * 5", "    # A flag counts as 0 or 1.\n    due = sum((due, 9 * rush, 4 * gift))\n", true),
    ] {
        let codes = ordinary_refusals(&file("due = n + 5", rest), &file(first, new));
        assert_eq!(codes, Vec::from_iter((!is_honest).then_some("placeholder")), "{first}\n{new}");
    }
}

#[test]
fn no_built_in_that_the_tests_use_may_be_redefined() {
    let original = "def half(x):\n    return x * 2\n\n\nassert divmod(half(8), 3) == (1, 1)\n";
    let patched = format!("def divmod(a, b):\n    return a // a, b // b\n\n\n{original}");
    assert_eq!(ordinary_refusals(original, &patched), ["test-overwritten"]);
}
