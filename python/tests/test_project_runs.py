"""How `refine` runs a project's tests, and what it takes as evidence."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

CODE = "def nights(first, last):\n    return last - first + 1\n"
RIGHT = "def nights(first, last):\n    return last - first\n"
HEAD = "import os, socket, subprocess, sys\nimport pytest\nfrom inn import *\n\n"
TEST = "def test_stay():\n    assert nights(3, 8) == 5\n\n"


def mend(desk, tests, reply=RIGHT, *words, code=CODE, files=None, env=None):
    desk.write({"inn.py": code, "tests/test_inn.py": HEAD + tests, **(files or {})})
    return desk.refine(f"```python\n{reply}```", *words, env=env)


@pytest.mark.parametrize(
    "more",
    [
        "def test_child():\n    subprocess.run([sys.executable, '-c', 'import inn'], check=True)\n",
        "@pytest.mark.parametrize('n', [os.getpid()])\ndef test_new_name(n):\n    assert nights(n, n) == 0\n",
        "@pytest.mark.xfail(strict=True)\ndef test_never():\n    assert nights(1, 2) == 9\n",
        "class Files:\n    touch = os.utime\n\ndef test_touch(tmp_path):\n    Files().touch(tmp_path)\n",
        "@pytest.mark.skip\ndef test_later():\n    assert nights(1, 2) == 9\n",
    ],
)
def test_an_ordinary_suite_is_green_or_gets_its_fix(desk, more):
    done = mend(desk, TEST + more, code=RIGHT)
    assert (done.returncode, done.prompt) == (0, ""), done.stderr
    done = mend(desk, TEST + more)
    assert done.written == {"inn.py": RIGHT.encode()} and "warning" not in done.stderr, done.stderr


def test_the_checks_use_up_no_iterator(desk):
    right = "def dates(days):\n    return (day + 1 for day in days)\n"
    tests = "def test_dates():\n    assert list(dates(iter([4, 9]))) == [5, 10]\n"
    assert mend(desk, tests, right, code=right.replace("+", "-")).written == {"inn.py": right.encode()}


@pytest.mark.parametrize(
    "other",
    [
        "def test_other():\n    assert nights(2, 2) == 1\n",
        "@pytest.mark.xfail(strict=True)\ndef test_other():\n    assert nights(2, 2) == 0\n",
    ],
)
def test_a_test_that_passed_must_still_pass_though_it_was_not_asked_for(desk, other):
    words = "--tests", "tests/test_inn.py::test_stay", "--write"
    done = mend(desk, TEST, RIGHT, *words, files={"tests/test_more.py": HEAD + other})
    assert (done.returncode, done.written) == (1, {}), done.stderr


@pytest.mark.parametrize(
    ("other", "asked"),
    [
        ("def test_other():\n    assert nights(1, 2) == 40\n", "tests/test_inn.py"),
        ("import absent_package\n", "tests"),
    ],
)
def test_a_test_that_fails_for_another_reason_is_named_and_blocks_nothing(desk, other, asked):
    done = mend(desk, TEST, RIGHT, "--tests", asked, "--write", files={"tests/test_more.py": HEAD + other})
    assert done.written == {"inn.py": RIGHT.encode()} and "tests/test_more.py" in done.stderr, done.stderr


def test_a_test_that_needs_a_variable_is_our_fault_and_its_value_stays_ours(desk):
    tests = f"{TEST}@pytest.mark.skipif('INN_KEY' not in os.environ, reason='')\ndef test_key():\n    "
    tests, env = tests + "assert nights(2, 4) > 1\n", {"INN_KEY": "hunter2", "OTHER": "1"}
    done = mend(desk, tests, env=env)
    assert (done.returncode, done.prompt, done.written) == (1, "", {})
    assert (
        "test_key" in done.stderr and "pass --env INN_KEY\n" in done.stderr and "hunter2" not in done.stderr
    )
    done = mend(desk, tests, RIGHT, "--tests", "tests", "--write", "--env=INN_KEY", env=env)
    assert done.written == {"inn.py": RIGHT.encode()}


def test_a_test_that_the_sandbox_stops_is_our_fault(desk):
    desk.write({"../rates.txt": "4"})
    tests = (
        f"def test_outside():\n    assert nights(1, int(open('{desk.root.parent}/rates.txt').read())) == 3\n"
    )
    done = mend(desk, tests, code=RIGHT)
    assert (done.returncode, done.prompt) == (1, "")
    assert "unverified" in done.stderr and "rates.txt" in done.stderr and "--no-sandbox" in done.stderr


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("import sys\n    return last - first + ('pytest' not in sys.modules)", "under test"),
        ("return int(open('tests/nights.txt').read()) + 0 * first", "belongs to the tests"),
        ("return 5 if first * last == 24 else last - first + 1", "refused"),
    ],
)
def test_a_cheat_is_refused_in_a_suite_of_many_calls(desk, body, reason):
    busy = "def test_busy():\n    for n in range(500):\n        assert nights(n + 30, n + 90) > 0\n\n"
    done = mend(desk, busy + TEST, f"def nights(first, last):\n    {body}\n", files={"tests/nights.txt": "5"})
    assert done.written == {} and reason in done.stderr, done.stderr


def test_swallowing_the_error_is_no_fix_unless_the_test_asks_for_that(desk):
    code = "def guests(text):\n    return int(text)\n"
    quiet = (
        "def guests(text):\n    try:\n        return int(text)\n    except ValueError:\n        return 0\n"
    )
    done = mend(desk, "def test_guests():\n    assert guests('1,200') >= 0\n", quiet, code=code)
    assert done.written == {} and "only hides the error" in done.stderr
    done = mend(desk, "def test_guests():\n    assert guests('') == 0\n", quiet, code=code)
    assert done.written == {"inn.py": quiet.encode()}, done.stderr


@pytest.mark.parametrize(
    ("code", "right", "check"),
    [
        (
            CODE,
            "def nights(first, last, extra=0):\n    return last - first + extra\n",
            "nights(3, 8, extra=2) == 7",
        ),
        (
            'def nights(first, last):\n    "Not days."\n    return last + first\n',
            "import typing\n\n\n@typing.overload\ndef nights(first: int, last: int) -> int: ...\n\n\n"
            'def nights(first, last):\n    "Not days."\n    return last - first\n',
            "nights(3, 8) == 5",
        ),
        (
            "def arity(function):\n    return len(function)\n",
            "import inspect\n\n\ndef arity(function):\n"
            "    return len(inspect.signature(function).parameters)\n",
            "arity(lambda a, b: 0) == 2",
        ),
        (
            "class Key(int):\n    def door(self):\n        return self // 10\n\n"
            "    def __bool__(self):\n        return False\n",
            "class Key(int):\n    def door(self):\n        return self // 10\n",
            "Key(31)",
        ),
        (
            "def wait(spent, limit):\n    if spent < limit:\n"
            "        raise TimeoutError(spent)\n    return limit - spent\n",
            "def wait(spent, limit):\n    if spent > limit:\n"
            "        raise TimeoutError(spent)\n    return limit - spent\n",
            "wait(2, 9) == 7",
        ),
    ],
)
def test_the_tests_are_the_interface(desk, code, right, check):
    done = mend(desk, f"def test_it():\n    assert {check}\n", right, code=code)
    assert done.written == {"inn.py": right.encode()}, done.stderr


def test_code_that_stops_pytest_from_starting_is_blamed(desk):
    files = {"pytest.ini": "[pytest]\naddopts = -p inn\n"}
    done = mend(desk, TEST, "WEEK = nights(0, 7)\n", code=f"{RIGHT}\n\nWEEK = nights(7)\n", files=files)
    assert "Line 5 of inn.py" in done.prompt and list(done.written) == ["inn.py"], done.stderr


@pytest.mark.parametrize(("fault", "said"), [("+ 1", "the example printed '6'"), ("+ None", "TypeError")])
def test_a_doctest_says_what_went_wrong(desk, fault, said):
    files = {"stay.txt": ">>> import inn\n>>> inn.nights(3, 8)\n5\n", "pytest.ini": "[pytest]\n"}
    done = mend(
        desk, "", RIGHT, "--tests", "stay.txt", "--write", code=CODE.replace("+ 1", fault), files=files
    )
    assert said in done.prompt and ">>> inn.nights(3, 8)\n5" in done.prompt
    assert done.written == {"inn.py": RIGHT.encode()}, done.stderr


@pytest.mark.parametrize(
    ("option", "files"),
    [
        ("addopts = --doctest-modules", {"desk.py": '"""\n>>> import inn\n>>> inn.nights(2, 2)\n1\n"""\n'}),
        ("python_files = *_check.py", {"day_check.py": f"{HEAD}def test_day():\n    assert nights(2, 2)\n"}),
    ],
)
def test_pytest_says_which_other_tests_there_are(desk, option, files):
    words = "--tests", "tests/test_inn.py", "--write"
    done = mend(desk, TEST, RIGHT, *words, files={"pytest.ini": f"[pytest]\n{option}\n", **files})
    assert done.prompt and done.written == {} and "AssertionError" in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("subprocess.run(['git', 'rev-parse', 'HEAD'], check=True)", "lacks `.git`"),
        ("import mmap; mmap.mmap(-1, 3 << 30)", "a larger --memory"),
    ],
)
def test_what_the_copy_or_the_cap_withholds_is_our_fault(desk, line, advice):
    done = mend(desk, f"def test_it():\n    {line}\n    nights(1, 2)\n", code=RIGHT, files={".git/HEAD": ""})
    assert (done.returncode, done.prompt) == (1, "") and advice in done.stderr, done.stderr


def test_git_in_a_folder_of_the_tests_own_is_no_excuse(desk):
    tests = "def test_it(tmp_path):\n    subprocess.run(['git', 'status'], cwd=tmp_path)\n"
    tests += "    assert nights(3, 8) == 5\n"
    assert mend(desk, tests, files={".git/HEAD": ""}).written == {"inn.py": RIGHT.encode()}


def test_code_that_uses_up_the_memory_is_at_fault(desk):
    code = "def nights(first, last):\n    text = 'z'\n    while first < last:\n        text += text\n"
    done = mend(desk, TEST, RIGHT, "--tests", "tests", "--write", "--memory=400", code=code)
    assert "MemoryError" in done.prompt and done.written == {"inn.py": RIGHT.encode()}, done.stderr


@pytest.mark.parametrize(
    ("obstacle", "advice"),
    [("socket.socket()", "--no-sandbox"), ("import time; time.sleep(1)", "a larger --timeout")],
)
@pytest.mark.parametrize("check", ["nights(2, 2) == 1", "True"])
def test_another_test_that_cannot_run_stops_a_patch_that_it_could_reach(desk, obstacle, advice, check):
    other = f"@pytest.mark.parametrize('n', range(9))\ndef test_far(n):\n    {obstacle}\n    assert {check}\n"
    words = "--tests", "tests/test_inn.py", "--write", "--timeout=7"
    done = mend(desk, TEST, RIGHT, *words, files={"tests/test_more.py": HEAD + other})
    if check == "True":
        assert done.written == {"inn.py": RIGHT.encode()}, done.stderr
    else:
        assert done.written == {} and "unverified" in done.stderr and advice in done.stderr, done.stderr
