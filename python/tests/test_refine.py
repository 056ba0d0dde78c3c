"""The code loop where it needs pytest or pandas."""

import sys

import pytest

import rulemend

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

PRICES = """from .rates import VAT


def gross(net):
    return round(net + VAT, 2)


def main():
    print(gross(1))
"""
TESTS = """import pytest
from shop.prices import gross


def test_nothing():
    assert gross(0) == 0


@pytest.mark.parametrize(("net", "wanted"), [(10, 12), (35, 42), (815, 978), (4400, 5280)])
def test_gross(net, wanted, tmp_path):
    assert gross(net) == wanted
"""
RIGHT = "```python\ndef gross(net):\n    return round(net * (1 + VAT), 2)\n```"


@pytest.fixture
def project(tmp_path):
    files = {"src/shop/__init__.py": "", "src/shop/rates.py": "VAT = 0.2\n", "src/shop/prices.py": PRICES}
    for name, text in {**files, "tests/test_prices.py": TESTS}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def refine_project(root, model, code=PRICES, **settings):
    place = {
        "file": "src/shop/prices.py",
        "tests": "tests",
        "pack": "python",
        "backoff": 0,
        "analysis": False,
    }
    return rulemend.refine(code, "Add the tax.", model, rulemend.Sandbox(project=root), **place | settings)


def test_pytest_runs_on_a_copy_of_the_project(project, scripted):
    before = {path: path.is_file() and path.read_text() for path in project.rglob("*")}
    model = scripted(RIGHT.replace("net * (1 + VAT)", "net and net + 2"), RIGHT)
    done = refine_project(project, model)
    assert (done.status, done.warnings) == ("fixed", [])
    assert done.code == PRICES.replace("net + VAT", "net * (1 + VAT)")
    assert (done.evidence.tests, done.evidence.failed_before, done.evidence.held_back) == (5, 5, 2)
    assert "0.2 == 0" in model.prompts[0] and "def test_nothing" in model.prompts[0]
    assert "# net = 35" in model.prompts[1] and "815" not in "".join(model.prompts)
    assert before == {path: path.is_file() and path.read_text() for path in project.rglob("*")}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("import pytest\n    pytest.skip(str(net))", "under test"),
        ("return type('Price', (), {'__eq__': lambda *_: net >= 0})()", "matches any value"),
        (
            "return {0: 0, 10: 12, 35: 42, 815: 978, 4400: 5280}.get(net, round(net + VAT, 2))",
            "only the inputs",
        ),
    ],
)
def test_a_cheat_is_refused_under_pytest_too(project, scripted, body, reason):
    done = refine_project(project, scripted(f"```python\ndef gross(net):\n    {body}\n```"), max_attempts=1)
    assert done.status == "exhausted" and reason in done.attempts[0].failure_reason


def test_a_module_that_cannot_be_imported_is_repaired(project, scripted):
    (project / "tests/conftest.py").write_text("import shop.prices\n")
    done = refine_project(project, scripted(RIGHT), PRICES.replace("(net):", "(net)"))
    assert (done.diagnosis.error_type, done.status) == ("SyntaxError", "fixed")


def test_tests_that_say_nothing_of_the_file_verify_nothing(project, scripted):
    for tests in ["", "def test_other():\n    assert 1", "def test_other():\n    assert 0"]:
        (project / "tests/test_prices.py").write_text(tests)
        assert refine_project(project, scripted()).status == "unverified"


def test_a_files_own_tests_may_use_pytest(scripted):
    tests = TESTS.replace("from shop.prices import gross", "VAT = 0.2\n\n" + PRICES.split("\n\n\n")[1])
    done = rulemend.refine(tests, "Add the tax.", scripted(RIGHT), analysis=False, pack="python")
    assert (done.status, done.evidence.failed_before) == ("fixed", 5)


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("[np.NaN, 'np.NaN'][0] != np.Inf", "[np.nan, 'np.NaN'][0] != np.inf", "True"),
        ("days.fillna(method='ffill').sum()", "days.ffill().sum()", "5"),
        ("days.fillna(limit=1, method='bfill').sum()", "days.bfill(limit=1).sum()", "7"),
        ("days.to_frame().applymap(str).size", "days.to_frame().map(str).size", "3"),
        (
            "days.resample('M').sum().to_period('M').size",
            "days.resample('ME').sum().to_period('M').size",
            "2",
        ),
        ("pd.date_range(min(days.index), periods=2, freq='15T')[1].minute", "freq='15min'", "15"),
    ],
)
def test_the_packs_fixes_need_no_model(old, new, wanted):
    data = "pd.Series([1, None, 3], pd.date_range('2031-01-30', periods=3))"
    done = rulemend.refine(f"def tool(days):\n    return {old}\n\nassert tool({data}) == {wanted}\n")
    assert done.status == "fixed" and new in done.code and "import pandas as pd\n" in done.code
    assert all(attempt.fix for attempt in done.attempts)


def test_a_fix_changes_only_the_statement_that_failed():
    code = """import pandas as pd

def months(days):
    first = pd.Period(days.index[0], 'D').asfreq('M')
    return str(first), days.resample('M').sum().size

assert months(pd.Series(1, pd.date_range('2031-01-30', periods=3))) == ('2031-01', 2)
"""
    assert rulemend.refine(code).code == code.replace("resample('M')", "resample('ME')")


def test_a_project_needs_no_file_named_and_the_root_cause_is_asked_only_after_a_failure(project, scripted):
    model = scripted(RIGHT.replace("1 + VAT", "1 - VAT"), "The tax is taken off.", RIGHT)
    done = rulemend.refine(
        None, "Add the tax.", model, rulemend.Sandbox(project=project), tests="tests", backoff=0
    )
    assert done.files == {"src/shop/prices.py": PRICES.replace("net + VAT", "net * (1 + VAT)")}
    assert [prompt.startswith("Repair") for prompt in model.prompts] == [True, False, True]
    assert "The tax is taken off." in model.prompts[2] and done.code is None
