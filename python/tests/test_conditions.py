"""Conditions against pandas: what is accepted runs, and a repair selects the rows of the plain meaning."""

import ast
import functools
import itertools
import operator
import random
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import rulemend

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
ROWS = pd.DataFrame(
    np.random.default_rng(3).integers(1, 6, (60, 3)), columns=["fast", "slow", "close"], dtype=float
)
ROWS["volume"], ROWS["flag"] = ROWS.fast * 500_000, ROWS.close.astype(int) % 3
SCOPE = {
    **{name: getattr(np, name) for name in np.__all__ if isinstance(getattr(np, name), np.ufunc)},
    "min": lambda *values: functools.reduce(np.minimum, values),
    "max": lambda *values: functools.reduce(np.maximum, values),
    **{name: getattr(np, name) for name in ("mean", "median", "std", "sum", "clip", "where")},
    "np": np,
    "data": SimpleNamespace(get=ROWS.get),
    **ROWS,
}
# As a model may write each, and what it means.
TERMS = {
    **{
        text: text
        for text in ["close", "slow", "3", "(fast + slow) / 2", "abs(close - 3)", "max(fast,2)", "-slow + 6"]
    },
    **{text: text for text in ["close.shift(1)", "fast.rolling(3).mean()", "data.get('close')", "volume"]},
    **{"fast.value": "fast", "EMA(4)": "fast", "sma(9).value": "slow", "1,500,000": "1500000"},
}
SIGNS = {
    **{sign: sign for sign in ["<", "<=", ">", ">=", "==", "!="]},
    "=": "==",
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
    "<>": "!=",
}
WORDS = {"and": ["and", "AND", "&&", "&"], "or": ["or", "OR", "||", "|"], "not": ["not", "NOT", "!", "~"]}


@pytest.fixture
def desk(tmp_path):
    """Loads the strategy pack with one more column, and with further settings."""

    def load(settings=""):
        manifest = tmp_path / "desk.toml"
        manifest.write_text(
            f'format = 1\nextend = "strategy"\n[grammars.pandas]\nnames = ["flag"]\n{settings}'
        )
        return rulemend.Pack.load(manifest)

    return load


def accepted(pack, text, is_formula=False):
    indicators = [{"name": "fast", "type": "EMA", "period": 4}, {"name": "slow", "type": "SMA", "period": 9}]
    document = pack.normalize(
        {
            "metadata": {"name": "Sample", "strategy_type": "momentum", "rebalancing_frequency": "Q"},
            "indicators": {"technical_indicators": indicators},
            "entry_conditions": {"threshold_rules": [{"condition": "fast > 1" if is_formula else text}]},
            "position_sizing": {"method": "custom_formula", "custom_formula": text if is_formula else "fast"},
        }
    ).document
    if document:
        rule = document["entry_conditions"]["threshold_rules"][0]
        return document["position_sizing"]["custom_formula"] if is_formula else rule["condition"]


def condition(draw, depth):
    """The text, how loosely it binds, and the rows that a reader takes it to select."""
    word = draw.choice(["and", "or", "not", None]) if depth else None
    if word is None:
        if draw.random() < 0.1:
            return "flag", 0, ROWS.flag != 0
        terms = [draw.choice(["close", "fast.value"]), *draw.choices(list(TERMS), k=draw.choice([1, 1, 2]))]
        text, rows = terms[0], pd.Series(True, ROWS.index)
        for left, right in itertools.pairwise(terms):
            sign = draw.choice(list(SIGNS))
            text += f" {sign} {right}"
            rows &= eval(f"{TERMS[left]} {SIGNS[sign]} {TERMS[right]}", SCOPE)
        return text, 1, rows
    looseness = 1 + ["not", "and", "or"].index(word)
    parts = [condition(draw, depth - 1) for _ in range(1 if word == "not" else 2)]
    texts = [f"({text})" if loose > looseness or draw.random() < 0.4 else text for text, loose, _ in parts]
    spelled, rows = draw.choice(WORDS[word]), [rows for _, _, rows in parts]
    if word == "not":
        return f"{spelled} {texts[0]}", looseness, ~rows[0]
    return f" {spelled} ".join(texts), looseness, (operator.and_ if word == "and" else operator.or_)(*rows)


def test_a_repaired_condition_selects_the_rows_of_its_plain_meaning(desk):
    draw, elementwise, plain, counted = random.Random(11), desk(), desk("elementwise = false"), 0
    for _ in range(1500):
        text, _, rows = condition(draw, draw.choice([1, 2, 2, 3]))
        # A name that stands beside `&`, `|` or `~` must hold true or false.
        scope = {**SCOPE, "flag": ROWS.flag != 0} if re.search(r"(?<![&|])[&|~](?![&|])", text) else SCOPE
        result = accepted(elementwise, text)
        if result:
            assert list(eval(result, scope).astype(bool)) == list(rows), (text, result)
            assert accepted(elementwise, accepted(plain, text)) == result
            counted += 1
    assert counted > 800


def calls(repo):
    """Each listed signature, called with what it requires, and then with each further argument."""
    samples = {"Count": "3", "int": "1", "float": "0.5", "bool": "True", "list": "[1, 2]", "None": "None"}
    samples |= {
        "Condition": "fast > 2",
        "Value": "slow",
        "value": "2",
        "fill_value": "2",
        "dataset": "'close'",
    }
    samples |= {"interpolation": "'lower'", "halflife": "2", "span": "3", "to_replace": "1"}
    owners = {"functions": "", "value": "close.", "window": "close.rolling(3).", "decaying": "close.ewm(2)."}
    owners["groups"] = "close.groupby(flag)."
    endings = {"window": ".mean()", "decaying": ".mean()", "groups": ".rank()"}
    grammar = (repo / "rules/strategy/grammar.toml").read_text()
    for group, listed in re.findall(rf"^({'|'.join(owners)}) = \[(.*?)\]$\n(?!  )", grammar, re.M | re.S):
        for name, rest in re.findall(r'"([\w.]+)(\(.*?)"', listed):
            function = ast.parse(f"def f{rest}: ...").body[0]
            arguments = function.args
            positional = arguments.posonlyargs + arguments.args
            required = len(positional) - len(arguments.defaults)

            def sample(argument):
                kind = ast.unparse(argument.annotation) if argument.annotation else "Value"
                first = re.split(r"[\[\], ]", kind.removeprefix("Literal["))[0]
                return first if kind.startswith("Literal") else samples.get(argument.arg) or samples[first]

            given = [sample(argument) for argument in positional[:required]]
            keywords = list(zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))
            given += [f"{keyword.arg}={sample(keyword)}" for keyword, default in keywords if not default]
            for more in [
                None,
                *positional[required:],
                *(keyword for keyword, default in keywords if default),
            ]:
                extra = [f"{more.arg}={sample(more)}"] if more else []
                ending = endings.get(getattr(function.returns, "id", None), "")
                yield f"{owners[group]}{name}({', '.join(given + extra)}){ending}"


def test_every_listed_function_and_method_is_accepted_and_runs(repo, desk):
    pack, formulas = desk(), list(calls(repo))
    assert len(formulas) > 250
    tables = {**SCOPE, **{name: ROWS[["fast", "slow"]] for name in ("close", "fast", "slow")}}
    failures = []
    for formula in formulas:
        assert accepted(pack, formula, is_formula=True) == formula
        try:
            eval(formula, tables if "axis" in formula else SCOPE)
        except Exception as error:
            failures.append((formula, error))
    assert failures == []
