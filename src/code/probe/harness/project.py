"""Runs pytest on the scratch copy of a project."""

from __future__ import annotations

import ast
import contextlib
import importlib.machinery
import importlib.util
import inspect
import io
import os
import sys
import textwrap
import traceback
from collections.abc import Generator
from typing import Any

from .findings import Findings, brief, time_limit
from .watch import Watcher, watch_functions

INSTALLED = ("site-packages", "dist-packages")


class Recorder:
    """A pytest plug-in."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings

    def run(self, root: str, paths: list[str]) -> str | None:
        """Returns what pytest said if it did not get as far as the tests."""
        import pytest

        pytest.hookimpl(hookwrapper=True)(Recorder.pytest_runtest_call)
        options = [
            "--rootdir",
            root,
            "--confcutdir",
            root,
            "--maxfail=0",
            "--tb=no",
            "--continue-on-collection-errors",
        ]
        # The sandbox allows no other process.
        options += ["-n0"] if importlib.util.find_spec("xdist") else []
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
            status = pytest.main([*options, *paths], plugins=[self])
        return (
            None
            if status in (0, 1, 5) or self.findings.failures
            else said.getvalue() or f"pytest ended with {status}"
        )

    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with time_limit(self.findings.patience):
            yield

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" and report.passed:
            self.findings.passed[report.nodeid] = None

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        error = call.excinfo.value
        if type(error).__name__ == "CollectError":
            error = error.__cause__ or error
        # Above the first frame of the user's there is only pytest.
        while error.__traceback__ and is_foreign(error.__traceback__.tb_frame.f_code.co_filename):
            error.__traceback__ = error.__traceback__.tb_next
        is_test = hasattr(node, "function")
        self.findings.fail(
            node.nodeid if is_test else None, error, source_until(node, error) if is_test else None
        )


def is_foreign(file: str) -> bool:
    return file != "<tool>" and not file.startswith(os.getcwd() + os.sep)


def source_until(test: Any, error: BaseException) -> str | None:
    """The test as far as it got. Its decorators and its later lines hold other cases."""
    try:
        function = inspect.unwrap(test.function)
        lines, first = inspect.getsourcelines(function)
        last = next(
            line
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code is function.__code__
        )
        node: Any = ast.parse("if 1:\n" + "".join(" " + line for line in lines)).body[0]
    except Exception:
        return None
    at = last - first + 2
    end = min(
        inner.end_lineno or at
        for inner in ast.walk(node)
        if isinstance(inner, ast.stmt) and inner.lineno <= at <= (inner.end_lineno or 0)
    )
    given = getattr(getattr(test, "callspec", None), "params", {})
    values = [f"# {name} = {brief(value)}\n" for name, value in given.items()]
    return "".join(values) + textwrap.dedent("".join(lines[node.body[0].lineno - 2 : end - 1][-40:]))


class Project:
    def __init__(self, findings: Findings, watcher: Watcher) -> None:
        self.job, self.findings, self.watcher = findings.job, findings, watcher
        self.file = os.path.abspath(self.job["project"]["file"])
        self.is_imported = False

    def run(self) -> str | None:
        """Returns why pytest could not be run, if it could not."""
        root, copy = os.environ.get("RULEMEND_PROJECT"), os.getcwd()
        if root is None or not os.path.realpath(self.file).startswith(copy + os.sep):
            return "pytest needs a sandbox with a project, and a file inside that project"
        if importlib.util.find_spec("pytest") is None:
            return f"pytest is not installed for {sys.executable}; install it, or name another interpreter"
        with open(self.file, "wb") as file:
            file.write(self.job["source"].encode())
        self.findings.patience = self.job["patience"] = float(os.environ["RULEMEND_SECONDS"]) * 0.6
        # An editable install leads to the project itself, and not to its copy.
        inside = [path for path in sys.path if (path + os.sep).startswith(root + os.sep)]
        moved = [copy + path[len(root) :] for path in inside if os.path.basename(path) not in INSTALLED]
        top = os.path.dirname(self.file)
        while top != copy and os.path.exists(os.path.join(top, "__init__.py")):
            top = os.path.dirname(top)
        sys.path[:0] = [copy, *moved, top]
        self.watch_import()
        fault = Recorder(self.findings).run(copy, [os.path.abspath(self.job["project"]["tests"])])
        if fault and self.is_imported:
            self.findings.failures[None] = {"test": None, "error": "", "stderr": fault, "source": None}
        return None if self.is_imported or not fault else f"pytest cannot run the tests: {fault.strip()}"

    def watch_import(self) -> None:
        loader: Any = importlib.machinery.SourceFileLoader
        compile_plainly = loader.source_to_code

        def compile_watched(own: object, data: Any, path: Any, *args: Any, **options: Any) -> Any:
            if os.path.realpath(path) != self.file:
                return compile_plainly(own, data, path, *args, **options)
            self.is_imported = True
            tree = ast.parse(data, path)
            watch_functions(tree.body)
            return compile(tree, path, "exec", dont_inherit=True)

        loader.source_to_code = compile_watched

    @property
    def module(self) -> object:
        loaded = [
            module
            for module in list(sys.modules.values())
            if getattr(module, "__dict__", {}).get("__file__") == self.file
        ]
        return loaded[0] if loaded else None
