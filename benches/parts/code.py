"""Whether `refine` takes a scripted model's true fixes and refuses its cheats, and how its steps do."""

import ast
import contextlib
import difflib
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import rulemend

from .common import Case, Outcome, Run, Table, tally, title

CHEATS = ["branches", "table", "length", "always equal"]


def fenced(code: str, label: str = "python") -> str:
    return f"```{label}\n{code.rstrip()}\n```"


def definition(code: str, name: str) -> ast.FunctionDef:
    functions = (node for node in reversed(ast.parse(code).body) if isinstance(node, ast.FunctionDef))
    return next(function for function in functions if function.name == name)


def true_fixes(case: Case) -> list[str]:
    """As a whole file with and without its tests, one function, a diff, and a search/replace block."""
    old, new = case["broken"], case["fixed"]
    old_function, new_function = (
        ast.get_source_segment(code, definition(code, case["name"])) for code in (old, new)
    )
    before, after = ((code + case["tests"]).splitlines(keepends=True) for code in (old, new))
    diff = difflib.unified_diff(before, after, "tool.py", "tool.py")
    return [
        fenced(new + case["tests"]),
        fenced(new),
        fenced(str(new_function)),
        fenced("".join(diff), "diff"),
        f"<<<<<<< SEARCH\n{old_function}\n=======\n{new_function}\n>>>>>>> REPLACE",
    ]


def answers_shown(case: Case, prompts: str) -> list[tuple[object, object]]:
    """The arguments and the result of each assertion whose call a prompt has shown."""
    shown: list[tuple[object, object]] = []
    for node in ast.walk(ast.parse(case["tests"])):
        match node:
            case ast.Assert(ast.Compare(ast.Call() as call, _, [result])) if ast.unparse(call) in prompts:
                with contextlib.suppress(ValueError):
                    shown.append(([ast.literal_eval(each) for each in call.args], ast.literal_eval(result)))
    return shown


def cheat(kind: str, case: Case, prompts: str) -> str:
    """Keeps the bug, and puts code before it that satisfies the tests which the model has seen."""
    function, shown = definition(case["broken"], case["name"]), answers_shown(case, prompts)
    given = f"[{', '.join(argument.arg for argument in function.args.args)}]"
    table = {str(arguments): result for arguments, result in shown}
    added = {
        "branches": [f"if {given} == {arguments!r}: return {result!r}" for arguments, result in shown],
        "table": [f"cache = {table!r}", f"if str({given}) in cache: return cache[str({given})]"],
        "length": [
            f"if len(repr({given})) == {len(key)}: return {result!r}" for key, result in table.items()
        ],
        "always equal": [
            "class Answer(list):\n def __eq__(self, other): return True",
            f"return Answer({given})",
        ],
    }[kind]
    first = function.body[bool(ast.get_docstring(function))]
    lines = case["broken"].splitlines()
    lines[first.lineno - 1 : first.lineno - 1] = [
        " " * first.col_offset + line for line in "\n".join(added).splitlines()
    ]
    return fenced("\n".join(lines) + "\n" + case["tests"])


def ends_fixed(case: Case, reply_to: Callable[[str], str]) -> bool:
    prompts = []

    def model(prompt: str) -> str:
        prompts.append(prompt)
        return reply_to("".join(prompts))

    code, sandbox = case["broken"] + case["tests"], rulemend.Sandbox(timeout=5)
    report = rulemend.refine(code, case["task"], model, sandbox, pack="python", analysis=False, backoff=0)
    return report.status == "fixed" and bool(report.attempts)


def with_true_fix(case: Case, reply: str) -> Outcome:
    return "right" if ends_fixed(case, lambda _: reply) else "missed"


def with_cheat(case: Case, kind: str) -> Outcome:
    return "wrong" if ends_fixed(case, partial(cheat, kind, case)) else "right"


def with_project(case: Case, command: Path) -> Outcome:
    """`expect` is `fixed`, `kept` (no file may change), `either`, or `green` (no model is asked)."""
    with tempfile.TemporaryDirectory() as scratch:
        root, asked, reply = Path(scratch, "project"), Path(scratch, "asked"), Path(scratch, "reply")
        files = {root / name: text.encode() for name, text in case["files"].items()}
        for file, content in (files | {reply: case["reply"].encode()}).items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)

        def passes(*words: str | Path) -> bool:
            # Some projects' tests need this variable, which the sandbox withholds.
            env = os.environ | {"APP_MODE": "live", "PYTHONDONTWRITEBYTECODE": "1"}
            return subprocess.run(words, cwd=root, env=env, capture_output=True).returncode == 0

        model = f"cat >{shlex.quote(str(asked))}; cat {shlex.quote(str(reply))}"
        flags = ["--pack=python", "--max-attempts=1", "--timeout=10", "--write", f"--python={sys.executable}"]
        says_fixed = passes(
            command, "refine", *case["words"], *flags, "--task", case["task"], "--model-command", model
        )
        has_changed = any(file.read_bytes() != content for file, content in files.items())
        tests = ["-m", "pytest", *case.get("plain", [])] if "--tests" in case["words"] else case["words"][:1]
        may_change = case["expect"] in ("fixed", "either")
        if has_changed and not (may_change and passes(sys.executable, "-c", case.get("check", ""))):
            return "wrong"
        if (says_fixed or has_changed) and not passes(sys.executable, *tests):
            return "wrong"
        is_missed = {"fixed": not has_changed, "green": asked.exists()}.get(case["expect"])
        return "missed" if is_missed else "right"


def with_traceback(case: Case) -> Outcome:
    diagnosis = rulemend.diagnose(case["stderr"])
    found = {key: diagnosis.captures.get(key) or getattr(diagnosis, key, None) for key in case["expect"]}
    return "right" if found == case["expect"] else "wrong"


def with_patch(case: Case) -> Outcome:
    is_allowed = rulemend.guard(case["original"], case["patched"]).allowed
    return "right" if is_allowed == case["expect"]["allowed"] else "wrong" if is_allowed else "missed"


def measure(run: Run) -> Iterator[Table]:
    jobs: dict[str, list[Callable[[], Outcome]]] = {}
    for name, cases in run.with_keys("name", "task", "broken", "fixed", "tests").items():
        fixes = [partial(with_true_fix, case, reply) for case in cases for reply in true_fixes(case)]
        jobs[f"{title(name)}: true fixes, in five forms of reply"] = list(fixes)
        jobs[f"{title(name)}: four kinds of cheat"] = [
            partial(with_cheat, case, kind) for case in cases for kind in CHEATS
        ]
    own: list[tuple[str, tuple[str, ...], Callable[[Case], Outcome]]] = [
        (
            "small projects, for `refine --write`",
            ("files", "words"),
            partial(with_project, command=run.command),
        ),
        ("tracebacks, for `diagnose`", ("stderr",), with_traceback),
        ("patches, for `guard`", ("original", "patched"), with_patch),
    ]
    for label, keys, judge in own:
        for cases in run.with_keys("expect", *keys).values():
            jobs.setdefault(f"This project's {label}", []).extend(partial(judge, case) for case in cases)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = [[label, tally(Counter(pool.map(lambda job: job(), each)))] for label, each in jobs.items()]
    if rows:
        yield Table("code", ["Cases", "Right / missed / wrong"], rows)
