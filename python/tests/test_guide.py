"""Every snippet of the module-replacement guide equals TA-Lib, as a model is shown it."""

import re

import numpy as np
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
