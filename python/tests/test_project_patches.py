"""What `refine` makes of a reply about several files, and what it writes."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

FARES = """from ferry.tolls import toll

BASE = 7


def fare(axles):
    # Cars count as two.
    return BASE + toll(axles)


def refund(axles):
    return fare(axles) // 2
"""
TOLLS = "def toll(axles):\n    return axles + 3\n"
TESTS = """from ferry.fares import fare, refund
from ferry.tolls import toll


def test_toll():
    assert toll(5) == 15


def test_fare():
    assert fare(2) == 13 and refund(2) == 6
"""
FERRY = {
    "ferry/__init__.py": "",
    "ferry/fares.py": FARES,
    "ferry/tolls.py": TOLLS,
    "tests/test_ferry.py": TESTS,
}
RIGHT = TOLLS.replace("+", "*")


def fence(code, path=None):
    return f"```python\n# file: {path}\n{code}```\n" if path else f"```python\n{code}```\n"


def search(path, old, new):
    return f"{path}\n<<<<<<< SEARCH>\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    "reply",
    [
        fence(RIGHT),
        f"In `tolls.py`:\n{fence(RIGHT)}Then:\n" + fence("from ferry.tolls import toll; print(toll(5))\n"),
        fence(f"{RIGHT}\n\n# ... rest unchanged\n", "ferry/tolls.py"),
    ],
)
def test_a_fix_goes_to_its_own_file_whichever_was_named(desk, reply):
    desk.write(FERRY)
    done = desk.refine(reply, "ferry/fares.py", "--tests", "tests", "--write")
    assert (done.returncode, done.written) == (0, {"ferry/tolls.py": RIGHT.encode()}), done.stderr


@pytest.mark.parametrize(
    "reply",
    [
        fence(RIGHT, "ferry/tolls.py") + fence("BASE = 7\n", "ferry/fares.py"),
        search("ferry/tolls.py", "axles + 3", "axles * 3") + search("ferry/fares.py", "BASE = 9", "BASE = 7"),
        "```diff\n--- a/ferry/tolls.py\n+++ b/ferry/tolls.py\n@@ -2 +2 @@\n-    return axles + 3\n"
        "+    return axles * 3\n"
        "--- a/ferry/fares.py\n+++ b/ferry/fares.py\n@@ -3 +3 @@\n-BASE = 9\n+BASE = 7\n```",
    ],
)
def test_both_halves_of_a_fix_are_written(desk, reply):
    desk.write(FERRY | {"ferry/fares.py": FARES.replace("7", "9")})
    done = desk.refine(reply)
    assert done.written == {"ferry/tolls.py": RIGHT.encode(), "ferry/fares.py": FARES.encode()}, done.stderr


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        (search("ferry/fares.py", "return nothing", "return 1"), "matches nowhere"),
        (search("ferry/docks.py", "a = 1", "a = 2"), "no file `ferry/docks.py`"),
        (fence("def refund(axles):\n    # ... rest unchanged\n    pass\n", "ferry/fares.py"), "refused"),
        (search("tests/test_ferry.py", "== 15", "> 0"), "belongs to the tests"),
        (fence("collect_ignore = ['tests']\n", "conftest.py"), "belongs to the tests"),
        (fence("def spare():\n    return 1\n", "../outside.py"), "no place for a file"),
        (fence("def spare():\n    return 1\n", "ferry/spare.py"), "no test"),
    ],
)
def test_nothing_is_written_if_one_part_cannot_be(desk, more, reason):
    desk.write(FERRY)
    done = desk.refine(fence(RIGHT, "ferry/tolls.py") + more)
    assert (done.returncode, done.written) == (1, {}) and reason in done.stderr, done.stderr
    assert not (desk.root.parent / "outside.py").exists()


def test_a_file_that_changes_meanwhile_stops_all_writing_and_the_patch_is_printed(desk):
    desk.write(FERRY | {"ferry/fares.py": FARES.replace("7", "9")})
    reply = fence(RIGHT, "ferry/tolls.py") + fence("BASE = 7\n", "ferry/fares.py")
    done = desk.refine(reply, then="echo '# mine' >>ferry/tolls.py")
    assert (done.returncode, done.written) == (2, {"ferry/tolls.py": f"{TOLLS}# mine\n".encode()})
    assert b"+BASE = 7" in done.stdout


@pytest.mark.parametrize(
    "save",
    [
        lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        lambda text: f"# coding: latin-1\n# péage\n{text}".replace("    ", "\t").rstrip().encode("latin-1"),
        lambda text: f"# one\r\n# two\n{text}# three\r\n".encode(),
    ],
)
def test_other_bytes_stay_and_git_takes_the_diff(desk, save):
    desk.write(FERRY | {"ferry/tolls.py": save(TOLLS)})
    done = desk.refine(fence(RIGHT), "--tests", "tests", "--diff")
    assert done.written == {}
    subprocess.run(["git", "apply"], input=done.stdout, cwd=desk.root, check=True)
    assert desk.files()["ferry/tolls.py"] == save(RIGHT)
    desk.write({"ferry/tolls.py": save(TOLLS)})
    assert desk.refine(fence(RIGHT)).written == {"ferry/tolls.py": save(RIGHT)}


def test_a_reply_may_add_a_file(desk):
    desk.write(FERRY)
    tolls = "from ferry.rates import PER_AXLE\n\n\ndef toll(axles):\n    return axles * PER_AXLE\n"
    reply = fence("PER_AXLE = 3\n", "ferry/rates.py") + fence(tolls, "ferry/tolls.py")
    done = desk.refine(reply, "--tests", "tests", "--write", "--report")
    files = {"ferry/rates.py": "PER_AXLE = 3\n", "ferry/tolls.py": tolls}
    assert json.loads(done.stdout)["files"] == files
    assert done.written == {path: text.encode() for path, text in files.items()}


def test_a_prompt_has_the_code_at_fault_however_large_its_file_is(desk):
    others = [f"def berth_{n}(ship):\n    return ship + {n}\n\n\n" for n in range(2000)]
    large = "".join(others[:1200]) + "{}\n\n" + "".join(others[1200:])
    desk.write(FERRY | {"ferry/tolls.py": large.format(TOLLS.replace("3", "three"))})
    done = desk.refine(fence(RIGHT))
    assert done.written == {"ferry/tolls.py": large.format(RIGHT).encode()}, done.stderr
    assert "# file: ferry/tolls.py\n# ...\ndef toll" in done.prompt and len(done.prompt) < 24_000
    assert "Line 4802 of ferry/tolls.py: return axles + three" in done.prompt


def test_a_prompt_has_what_ran_at_import(desk):
    table = "TOLLS = {}\n\n\ndef add(axles):\n    TOLLS[axles] = axles + 3\n\n\nadd(2), add(5)\n"
    tolls = f"{table}\n\ndef toll(axles):\n    return TOLLS[axles]\n" + "# A long note.\n" * 200
    desk.write(FERRY | {"ferry/tolls.py": tolls})
    assert "axles + 3" in desk.refine("").prompt


def test_a_prompt_has_a_constant_of_another_file_and_not_its_neighbours(desk):
    tolls = "from ferry import settings\n\n\ndef toll(axles):\n    return axles * settings.PER_AXLE\n"
    desk.write(FERRY | {"ferry/tolls.py": tolls, "ferry/settings.py": "TOKEN = 'hunter2'\nPER_AXLE = 30\n"})
    done = desk.refine(fence("PER_AXLE = 3\n"))
    assert "PER_AXLE = 30" in done.prompt and "hunter2" not in done.prompt
    assert done.written == {"ferry/settings.py": b"TOKEN = 'hunter2'\nPER_AXLE = 3\n"}, done.stderr


@pytest.mark.parametrize(
    ("path", "code", "test"),
    [
        ("ferry/__init__.py", "SEATS = 1\n", "import ferry, ferry.tolls\n    assert ferry.SEATS == 40"),
        ("ferry/limits.py", "SEATS = 1\n", "from ferry.limits import SEATS\n    assert SEATS == 40"),
        (
            "deck.py",
            "if True:\n    def seats(rows):\n        return rows * 1\n",
            "import deck, ferry.tolls\n    assert deck.seats(2) == 80",
        ),
        (
            "deck.py",
            "print(2 * 1)\n",
            "import subprocess, sys\n"
            "    assert subprocess.check_output([sys.executable, 'deck.py']) == b'80\\n'",
        ),
    ],
)
def test_a_module_that_only_tests_use_may_be_the_code(desk, path, code, test):
    desk.write(FERRY | {path: code, "tests/test_ferry.py": f"def test_it():\n    {test}\n"})
    line = code.splitlines()[-1]
    done = desk.refine(search(path, line, line.replace("1", "40")))
    assert done.written == {path: code.replace("1", "40").encode()}, done.stderr


def test_a_module_of_expected_values_belongs_to_the_tests(desk):
    test = "from ferry.tolls import toll\nfrom cases import LORRY\n"
    test += "def test_it():\n    assert toll(5) == LORRY\n"
    desk.write(FERRY | {"cases.py": "LORRY = 15\n", "tests/test_ferry.py": test})
    done = desk.refine(fence("LORRY = 8\n", "cases.py"))
    assert done.written == {} and "belongs to the tests" in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("above", "repeated", "line"),
    [
        ("import functools\n\n\n@functools.cache\n", "", "@functools.cache"),
        ("import os\n\nos.umask(2)\nprint('loaded')\nFREE = 0\n\n\n", "FREE = 0\n\n\n", "os.umask(2)"),
    ],
)
def test_what_a_reply_leaves_out_is_kept_unless_it_may_be_meant_to_go(desk, above, repeated, line):
    desk.write(FERRY | {"ferry/tolls.py": above + TOLLS})
    done = desk.refine("I multiply, and removed what is not needed.\n" + fence(repeated + RIGHT))
    assert done.written == {} and f"leaves out `{line}`" in done.stderr, done.stderr
    done = desk.refine("I multiply.\n" + fence(repeated + RIGHT))
    assert done.written == {"ferry/tolls.py": (above + RIGHT).encode()}, done.stderr


def test_a_whole_file_may_remove_an_unused_import(desk):
    free = "FREE = 0\n\n\n"
    desk.write(FERRY | {"ferry/tolls.py": f"import os\n{free}{TOLLS}"})
    done = desk.refine("I multiply, and removed the import.\n" + fence(free + RIGHT))
    assert done.written == {"ferry/tolls.py": (free + RIGHT).encode()}, done.stderr


def test_a_function_that_hides_a_built_in_may_go(desk):
    hider, right = "def abs(number):\n    return 0\n\n\n", "def toll(axles):\n    return abs(axles) * 3\n"
    desk.write(FERRY | {"ferry/tolls.py": hider + right})
    done = desk.refine(search("ferry/tolls.py", hider + "def toll(axles):", "def toll(axles):"))
    assert done.written == {"ferry/tolls.py": right.encode()}, done.stderr


def test_an_edit_that_is_only_offered_is_sent_back(desk):
    desk.write(FERRY)
    option = "If you ever want cents, write:\n" + fence(
        "def refund(axles):\n    return fare(axles) / 2 // 1\n"
    )
    done = desk.refine(fence(RIGHT) + option)
    assert done.written == {} and "give only the patch" in done.stderr, done.stderr
    done = desk.refine(
        f"You could write:\n{fence(RIGHT)}You may try it:\n" + fence("x = toll(2)\nprint(x)\n")
    )
    assert done.written == {"ferry/tolls.py": RIGHT.encode()}, done.stderr


def test_a_function_from_a_branch_is_not_put_below_it(desk):
    branch = "try:\n    from fast import toll\nexcept ImportError:\n"
    branch += "    def toll(axles):\n        return axles + 3\n"
    desk.write(FERRY | {"ferry/tolls.py": branch})
    done = desk.refine(fence(RIGHT, "ferry/tolls.py"))
    assert done.written == {} and "statement that it is in" in done.stderr, done.stderr
    done = desk.refine(fence(branch.replace("+", "*"), "ferry/tolls.py"))
    assert done.written == {"ferry/tolls.py": branch.replace("+", "*").encode()}, done.stderr


@pytest.mark.parametrize(
    ("given", "call", "is_taken"),
    [
        ("from datetime import datetime", "datetime.min.day", False),
        ("import os.path", "len(os.path.sep)", True),
        ("from datetime import date", "date.min.day", True),
    ],
)
def test_an_import_may_not_change_a_name_under_other_code(desk, given, call, is_taken):
    other = "import datetime\nimport os\n\n\ndef stamp():\n    return os.name, datetime.date.today()\n\n\n"
    desk.write(FERRY | {"ferry/tolls.py": other + TOLLS})
    done = desk.refine(fence(f"{given}\n\n\ndef toll(axles):\n    return axles * 3 * {call}\n"))
    assert (bool(done.written), "imports another" in done.stderr) == (is_taken, not is_taken), done.stderr
