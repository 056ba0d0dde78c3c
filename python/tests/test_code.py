import signal
import sqlite3
import subprocess
import sys

import pytest

import rulemend

BROKEN = "def half(x):\n    return x * 2\n\nif __name__ == '__main__':\n    assert half(8) == 4\n"
FIXED = BROKEN.replace("*", "/")
PATCH = f"Divide.\n```python\n{FIXED}```"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


def test_each_step_alone():
    assert rulemend.diagnose("ModuleNotFoundError: No module named 'talib'").captures == {"module": "talib"}
    assert rulemend.split_reply(PATCH).code_payload == FIXED
    assert "Do not write code" in rulemend.analysis_prompt(BROKEN, "AssertionError", "Halve.")
    history = [{"approach": "Added one.", "failure_reason": "still wrong"}]
    prompt = rulemend.patch_prompt(
        BROKEN, "AssertionError", "Halve.", analysis_reply="It doubles.", history=history
    )
    assert "Root cause: It doubles." in prompt and "Tried: Added one." in prompt
    assert rulemend.guard(BROKEN, FIXED)
    refused = rulemend.guard(BROKEN, BROKEN.replace("4", "16"))
    assert not refused and refused.problems[0].line == 5


@pytest.mark.parametrize(
    "runner",
    [
        lambda code: rulemend.Run("/" in code, "AssertionError"),
        lambda code: (0 if "/" in code else 1, "AssertionError"),
        lambda code: subprocess.run([sys.executable, "-c", code], capture_output=True),
        pytest.param(None, marks=on_linux),
    ],
)
def test_refine_takes_any_callable_as_the_runner(scripted, runner):
    report = rulemend.refine(BROKEN, "Halve.", scripted("It doubles.", PATCH), runner, analysis=True)
    assert (report.status, report.code, report.attempts[0].root_cause) == ("fixed", FIXED, "It doubles.")


@pytest.mark.parametrize("error", [LookupError("mine"), KeyboardInterrupt()])
def test_exceptions_come_through_unchanged(scripted, error):
    def fail(_):
        raise error

    for loop in [
        lambda: rulemend.generate("x", fail),
        lambda: rulemend.refine(BROKEN, "x", fail, stderr="AssertionError"),
        lambda: rulemend.refine(BROKEN, "x", scripted(), fail),
    ]:
        with pytest.raises(type(error)) as raised:
            loop()
        assert raised.value is error


@on_linux
def test_ctrl_c_ends_a_wait_and_a_run(scripted):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for endless in [
            lambda: rulemend.generate("x", scripted("no"), backoff=600),
            lambda: rulemend.Sandbox(timeout=600)("while True: pass"),
        ]:
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.3)
                endless()
    finally:
        signal.signal(signal.SIGALRM, previous)


@on_linux
def test_pandas_runs_in_the_sandbox():
    code = (
        "import pandas as pd\nassert pd.Timestamp('2030-01-01', tz='UTC').tz_convert('Asia/Tokyo').hour == 9"
    )
    assert rulemend.Sandbox()(code) == rulemend.Run(True)


def test_a_pack_of_the_wrong_kind_is_an_error(scripted):
    model, tools = scripted(), rulemend.Pack.load("python-tools")
    for call in [
        lambda: rulemend.diagnose("KeyError: 1", pack="strategy"),
        lambda: rulemend.guard(BROKEN, FIXED, pack=rulemend.Pack.from_schema(True)),
        lambda: rulemend.analysis_prompt(BROKEN, "KeyError: 1", "Halve.", pack="strategy"),
        lambda: rulemend.patch_prompt(BROKEN, "KeyError: 1", "Halve.", pack="strategy"),
        lambda: rulemend.refine(BROKEN, "Halve.", model, pack="strategy"),
    ]:
        with pytest.raises(rulemend.PackError, match="not for code"):
            call()
    for call in [
        lambda: tools.normalize("a: 1"),
        lambda: tools.normalize_many([]),
        lambda: tools.rewrite({"a": 1}),
        lambda: rulemend.normalize_yaml({"a": 1}, pack=tools),
        lambda: rulemend.generate("Anything.", model, pack="python-tools"),
    ]:
        with pytest.raises(rulemend.PackError, match=r"`python-tools` .* not for documents"):
            call()
    assert model.prompts == []


def test_both_loops_record_to_the_history(scripted, tmp_path):
    database = tmp_path / "runs.db"
    settings = {"backoff": 0, "history_db": database}
    model = scripted("No idea.", PATCH)
    rulemend.refine(
        BROKEN, "Halve.", model, lambda code: (int("*" in code), "KeyError"), analysis=False, **settings
    )
    rulemend.generate("Count.", scripted("no", '{"n": 1}'), {"required": ["n"]}, **settings)
    with pytest.raises(ZeroDivisionError):
        rulemend.generate("Fail.", lambda prompt: 1 / 0, **settings)
    history = sqlite3.connect(database)
    assert history.execute("SELECT command, task, error_type, status FROM runs").fetchall() == [
        ("refine", "Halve.", "KeyError", "fixed"),
        ("generate", "Count.", None, "valid"),
        ("generate", "Fail.", None, "error"),
    ]
    outcomes = history.execute("SELECT run_id, outcome FROM attempts").fetchall()
    assert outcomes == [(1, "no_code"), (1, "passed"), (2, "rejected"), (2, "valid")]
    with pytest.raises(OSError, match="cannot use the history"):
        rulemend.refine(BROKEN, history_db=tmp_path / "absent" / "runs.db")
