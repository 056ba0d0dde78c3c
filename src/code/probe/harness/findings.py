"""What a probe has seen, and how it says so."""

from __future__ import annotations

import json
import linecache
import os
import re
import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

Job = Any

# No file has this name, so a patch cannot read the tests through it.
FILE = "<tool>"
MOST_TEXTS = 60


class TimeLimitExceeded(BaseException):
    __module__ = "builtins"


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    if seconds is None or not hasattr(signal, "setitimer"):
        yield
        return

    def stop(*_: object) -> None:
        raise TimeLimitExceeded("the run timed out: it did not end within its time limit")

    signal.signal(signal.SIGALRM, stop)
    # It repeats, since the code may catch everything.
    signal.setitimer(signal.ITIMER_REAL, seconds, 0.05)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def brief(value: object, most: int = 300) -> str:
    """A value's text, the same in every run."""
    try:
        text = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
    except Exception:
        text = f"<{type(value).__name__}>"
    return text if len(text) <= most else text[: most - 1] + "…"


class Findings:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.patience: float | None = job["patience"]
        self.passed: dict[str, None] = {}
        self.failures: dict[str | None, dict[str, object]] = {}
        self.stderr = os.dup(2)

    def fail(self, test: str | None, error: BaseException, source: str | None = None) -> None:
        if isinstance(error, TimeLimitExceeded) and self.patience:
            # The other tests may loop as well, and all of them must fit into one run.
            self.patience = self.job["patience"] / 12
        text = self.traceback_of(error) if len(self.failures) < MOST_TEXTS else type(error).__name__
        self.failures.setdefault(
            test, {"test": test, "error": type(error).__name__, "stderr": text, "source": source}
        )

    def traceback_of(self, error: BaseException) -> str:
        linecache.cache[FILE] = (0, None, [line + "\n" for line in self.job["source"].split("\n")], FILE)
        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        linecache.cache.pop(FILE, None)
        lines = [line for line in text.splitlines() if 'File "<rulemend>"' not in line]
        if len(lines) > 90:
            lines[20:-60] = ["  ..."]
        return (
            "\n".join(line[:400] for line in lines)
            .replace(f'"{FILE}"', '"tool.py"')
            .replace(os.getcwd() + os.sep, "")
        )

    def tell(self, **more: object) -> None:
        passed = [test for test in self.passed if test not in self.failures]
        report = json.dumps({"passed": passed, "failures": list(self.failures.values()), **more})
        with open(self.stderr, "w", closefd=False) as stderr:
            stderr.write(f"\n{self.job['marker']}{report}\n")
