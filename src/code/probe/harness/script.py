"""Runs a file's own tests so that each check ends on its own, and then the tests that nothing called."""

from __future__ import annotations

import ast
import importlib.util
import inspect
import os
import sys
import tempfile
import threading
import traceback
import types
import unittest
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from .findings import FILE, Findings, Job, brief, time_limit
from .project import Recorder
from .watch import Watcher, hook, watch_functions

PASSED_ON = ("KeyboardInterrupt", "GeneratorExit", "SkipTest", "Skipped", "XFailed")


def is_within(line: int, ranges: Iterable[list[int]]) -> bool:
    return any(first <= line <= last for first, last in ranges)


class Instrumenter:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.starts = {(check["lines"][0], check["column"]): check for check in job["checks"]}

    def block(self, statements: list[ast.stmt], scope: str = "") -> list[ast.stmt]:
        done: list[ast.stmt] = []
        while statements:
            first: Any = statements[0]
            line = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
            check = self.starts.pop((line, first.col_offset), None)
            if check is None:
                done.append(self.inside(statements.pop(0), scope))
            elif check["is_table"]:
                first.body = [self.checked(f"row({check['ids']!r}, {line})", first.body)]
                done.append(self.inside(statements.pop(0), scope))
            else:
                count = sum(statement.lineno <= check["lines"][1] for statement in statements[:50])
                done.append(self.checked(f"check({check['ids'][0]!r})", statements[:count]))
                del statements[:count]
        return done

    def inside(self, statement: ast.stmt, scope: str) -> ast.stmt:
        if isinstance(statement, ast.ClassDef):
            statement.body = self.block(statement.body, f"{statement.name}.")
        elif isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef)):
            statement.body = self.block(statement.body)
            entry = ast.Expr(hook(f"entered.add({scope + statement.name!r})", statement))
            statement.body.insert(
                int(ast.get_docstring(statement) is not None), ast.copy_location(entry, statement)
            )
        elif isinstance(statement, (ast.If, ast.For, ast.Try, ast.With, ast.AsyncWith)):
            statement.body = self.block(statement.body, scope)
        return statement

    def checked(self, manager: str, body: list[ast.stmt]) -> ast.stmt:
        asserts = [node for statement in body for node in ast.walk(statement) if isinstance(node, ast.Assert)]
        for assertion in asserts:
            assertion.test = self.noted(assertion.test)
        return ast.copy_location(ast.With([ast.withitem(hook(manager, body[0]), None)], body), body[0])

    def noted(self, test: ast.expr) -> ast.expr:
        """The same test, which tells the probe each value that it compares."""
        if isinstance(test, ast.BoolOp):
            test.values = [self.noted(value) for value in test.values]
        elif isinstance(test, ast.UnaryOp):
            test.operand = self.noted(test.operand)
        elif isinstance(test, ast.Compare):
            test.left, *test.comparators = (self.noted(side) for side in (test.left, *test.comparators))
        elif any(isinstance(node, ast.Name) for node in ast.walk(test)):
            text = ast.get_source_segment(self.job["source"], test) or "a value"
            note = ast.Call(
                hook("note", test), [ast.copy_location(ast.Constant(" ".join(text.split())), test), test], []
            )
            return ast.copy_location(note, test)
        return test


class Script:
    def __init__(self, findings: Findings, watcher: Watcher) -> None:
        self.job, self.findings, self.watcher = findings.job, findings, watcher
        self.module = types.ModuleType("__main__")
        self.entered: set[str] = set()
        self.values: list[tuple[str, object]] = []
        self.rounds: dict[int, int] = {}

    def note(self, text: str, value: Any) -> Any:
        self.values.append((text, value))
        return value

    def row(self, ids: list[str], loop: int) -> Any:
        self.rounds[loop] = self.rounds.get(loop, -1) + 1
        return self.check(ids[self.rounds[loop] % len(ids)])

    @contextmanager
    def check(self, test: str | None) -> Iterator[None]:
        self.values, self.watcher.last = [], None
        try:
            with time_limit(
                self.findings.patience if threading.current_thread() is threading.main_thread() else None
            ):
                yield
        except BaseException as error:
            if type(error).__name__ in PASSED_ON:
                raise
            if not self.is_planned_exit(error):
                self.findings.fail(test, self.with_values(error))
                return
            self.findings.passed.update({test: None} if test else {})
            raise
        self.findings.passed.update({test: None} if test else {})

    def is_planned_exit(self, error: BaseException) -> bool:
        lines = [
            line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILE
        ]
        return isinstance(error, SystemExit) and not error.code and is_within(lines[-1], self.job["tests"])

    def with_values(self, error: BaseException) -> BaseException:
        if type(error) is AssertionError:
            # The last call says more than a name for its result: it has the arguments.
            last = self.watcher.last_result()
            others = [note for note in self.values[-4:] if all(note[1] is not result for _, result in last)]
            notes = [f"{text} is {brief(value)}" for text, value in last + others]
            error.args = ("; ".join(part for part in (str(error).strip(), *notes) if part),)
        return error

    def listen_to_unittest(self) -> None:
        """It keeps failures to itself, and the file may never look at its result."""
        replacements: list[Any] = [(unittest.TestCase, "subTest", lambda *args, **named: nullcontext())]
        for name in ("addError", "addFailure"):
            replacements += [
                (unittest.TestResult, name, lambda _, test, error: self.findings.fail(None, error[1]))
            ]
        for owner, name, function in replacements:
            setattr(owner, name, function)

    def run(self) -> None:
        self.listen_to_unittest()
        vars(self.module).update(__file__=sys.argv[0])
        sys.modules["__main__"] = self.module
        try:
            tree = ast.parse(self.job["source"], FILE)
            tests, instrumenter = self.job["tests"], Instrumenter(self.job)
            watch_functions([statement for statement in tree.body if not is_within(statement.lineno, tests)])
            tree.body = [
                done
                for statement in tree.body
                for done in (
                    instrumenter.block([statement]) if is_within(statement.lineno, tests) else [statement]
                )
            ]
            exec(compile(tree, FILE, "exec", dont_inherit=True), vars(self.module))
        except BaseException as error:
            if not isinstance(error, SystemExit) or error.code:
                self.findings.fail(None, error)
                return
        self.run_uncalled()

    def run_uncalled(self) -> None:
        cases, for_pytest = unittest.TestSuite(), []
        for name in self.job["functions"]:
            owner_name, _, method = name.partition(".")
            owner = getattr(self.module, owner_name, None)
            if name in self.entered or owner is None:
                continue
            if method and issubclass(owner, unittest.TestCase):
                cases.addTest(owner(method))
            elif "pytest" in sys.modules or (not method and inspect.signature(owner).parameters):
                for_pytest.append(name)
            else:
                with self.check(None):
                    call_test(owner, method)
        cases.run(unittest.TestResult())
        if for_pytest and importlib.util.find_spec("pytest"):
            self.run_in_pytest(for_pytest)

    def run_in_pytest(self, names: list[str]) -> None:
        """Only pytest knows its fixtures and marks."""
        with tempfile.TemporaryDirectory() as folder:
            file = os.path.join(folder, "test_tool.py")
            with open(file, "w") as tests:
                tests.write(
                    "import __main__\nglobals().update(i for i in vars(__main__).items() if i[0][:2] != '__')"
                )
            recorder = Recorder(Findings({**self.job, "patience": None}))
            recorder.run(folder, [f"{file}::{name.replace('.', '::')}" for name in names])
        for failure in recorder.findings.failures.values():
            self.findings.failures.setdefault(None, {**failure, "test": None})


def call_test(owner: Any, method: str) -> None:
    if method:
        owner = owner()
        if hasattr(owner, "setup_method"):
            owner.setup_method(
                *[getattr(owner, method)][: len(inspect.signature(owner.setup_method).parameters)]
            )
    done = getattr(owner, method)() if method else owner()
    if inspect.iscoroutine(done):
        import asyncio

        asyncio.run(done)
