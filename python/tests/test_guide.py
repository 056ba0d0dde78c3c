"""The code that prompts offer to a model is right: the guide's snippets equal TA-Lib."""

import re

import numpy as np
import pandas as pd
import pytest
import talib

import rulemend

CLOSE, BARS = slice(2, 3), slice(0, 3)
# The inputs that each takes, and settings to try beside the defaults.
FUNCTIONS = {
    "RSI": (CLOSE, [(), (2,), (30,)]),
    "MACD": (CLOSE, [(), (3, 10, 4), (5, 35, 5)]),
    "BBANDS": (CLOSE, [(), (5,), (10, 1.5, 2.5)]),
    "SMA": (CLOSE, [(), (2,)]),
    "EMA": (CLOSE, [(), (2,)]),
    "ATR": (BARS, [(), (2,)]),
    "ADX": (BARS, [(), (2,), (5,)]),
    "STOCH": (BARS, [(), (14, 5, 2)]),
}


def bars(close, reach):
    return close + reach, close - reach[::-1], close


def markets():
    random = np.random.default_rng(7)
    for length in (1, 14, 15, 34, 400):
        yield bars(100 + random.normal(size=length).cumsum(), random.uniform(size=length))
    yield bars(np.arange(1.0, 80), np.full(79, 0.5))
    yield bars(np.arange(80.0, 1, -1), np.full(79, 0.5))
    yield bars(np.full(60, 10.0), np.zeros(60))
    yield bars(np.r_[np.full(40, 10.0), 10 + random.integers(-1, 2, 80).cumsum()], np.zeros(120))
    # One indicator's result, as the input of the next, starts with NaN.
    for gaps in [(1, 1, 1), (13, 13, 13), (0, 4, 9), (9, 4, 0), (85, 85, 85)]:
        market = bars(100 + random.normal(size=90).cumsum(), random.uniform(size=90))
        yield [np.r_[np.full(gap, np.nan), series[gap:]] for gap, series in zip(gaps, market, strict=True)]


def snippets(code):
    prompt = rulemend.patch_prompt(code, "ModuleNotFoundError: No module named 'talib'", "A task.")
    return re.findall(r"```python\n(.*?)```", prompt.split("Module replacement guide")[1], re.S)


def test_no_snippet_is_left_out():
    assert len(snippets("import talib")) == len(FUNCTIONS)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_snippet_equals_talib(name):
    (snippet,) = snippets(f"talib.{name}(x)")
    scope = {}
    exec(snippet, scope)
    ours = scope[re.search(r"^def (\w+)", snippet, re.M)[1]]
    inputs, settings = FUNCTIONS[name]
    for market in markets():
        for setting in settings:
            # STOCH takes a kind of average between its periods.
            theirs = (*setting[:2], 0, *setting[2:]) if name == "STOCH" and setting else setting
            expected = getattr(talib, name)(*market[inputs], *theirs)
            found = ours(*(series.tolist() for series in market[inputs]), *setting)
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8)
            assert all(line.flags.writeable for line in (found if isinstance(found, tuple) else [found]))


@pytest.mark.parametrize(
    ("kind", "table", "added", "wanted"),
    [
        ("DataFrame", pd.DataFrame({"a": [1]}), {"a": 2}, [[1], [2]]),
        ("DataFrame", pd.DataFrame({"a": [1]}), pd.Series({"a": 2}), [[1], [2]]),
        ("Series", pd.Series([1]), pd.Series([2, 3]), [1, 2, 3]),
    ],
)
def test_the_example_in_place_of_append_adds_rows(kind, table, added, wanted):
    example = rulemend.diagnose(f"AttributeError: '{kind}' object has no attribute 'append'").example_fix
    scope = {"pd": pd, "table": table, "series": table, "row": added, "more": added}
    exec(example, scope)
    assert scope["table" if kind == "DataFrame" else "series"].to_numpy().tolist() == wanted
