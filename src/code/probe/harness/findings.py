"""What a probe has seen, and how it says so: one line of JSON for each event."""

from __future__ import annotations

import errno
import linecache
import os
import re
import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from json import dumps
from os import write
from typing import Any

from .refusals import Refusals

Job = Any

# No file has this name, so a patch cannot read the tests through it.
FILE = "<tool>"
ROOT = os.getcwd() + os.sep
MOST_TEXTS = 200
TIMED_OUT = "the run timed out: it did not end within its time limit"


class TimeLimitExceeded(BaseException):
    __module__ = "builtins"


@contextmanager
def time_limit(seconds: float | None, is_cpu_time: bool = False) -> Iterator[None]:
    """Tests use the alarm signal themselves, and hardly ever the one for processor time."""
    if seconds is None or not hasattr(signal, "setitimer"):
        yield
        return

    def stop(*_: object) -> None:
        raise TimeLimitExceeded(TIMED_OUT)

    timer = signal.ITIMER_PROF if is_cpu_time else signal.ITIMER_REAL
    signal.signal(signal.SIGPROF if is_cpu_time else signal.SIGALRM, stop)
    # It repeats, since the code may catch everything.
    signal.setitimer(timer, seconds, 0.05)
    try:
        yield
    finally:
        signal.setitimer(timer, 0)


def brief(value: object, most: int = 300) -> str:
    """A value's text, the same in every run."""
    try:
        text = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
    except Exception:
        text = f"<{type(value).__name__}>"
    return text if len(text) <= most else text[: most - 1] + "…"


def project_path(file: str) -> str | None:
    """The path from the project's root, for a file of the project."""
    return file[len(ROOT) :].replace(os.sep, "/") if file.startswith(ROOT) else FILE if file == FILE else None


def places_of(error: BaseException) -> list[tuple[str, int]]:
    """The project's lines that led to it, the innermost first."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))  # type: ignore[arg-type]
    own = [(project_path(file), line or 1) for file, line in reversed(places)]
    return list(dict.fromkeys((path, line) for path, line in own if path))[:30]


def from_the_users_frame(error: BaseException) -> BaseException:
    """Above the first frame of the project there is only pytest."""
    error = (
        (error.__cause__ or error)
        if type(error).__name__ in ("CollectError", "ConftestImportFailure")
        else error
    )
    while error.__traceback__ and not project_path(error.__traceback__.tb_frame.f_code.co_filename):
        error.__traceback__ = error.__traceback__.tb_next
    return error


def refused_call(error: BaseException | None, refusals: Refusals) -> str | None:
    """The sandbox answers a system call that it forbids with one of two errors, and the cap with a third."""
    for _ in range(20):
        if isinstance(error, (OSError, MemoryError)):
            number = error.errno if isinstance(error, OSError) else errno.ENOMEM
            last = traceback.extract_tb(error.__traceback__)[-1:]
            is_own = last and project_path(last[0].filename) and (last[0].line or "").startswith("raise ")
            if last and not is_own and not last[0].filename.endswith("mock.py"):
                if number == errno.ENOMEM:
                    return refusals.of_memory()
                if number in (errno.EPERM, errno.ENOSYS) and refusals.is_confined:
                    return f"sandbox a system call of `{last[0].name}`"
        error = error and (error.__cause__ or error.__context__)
    return None


class Findings:
    def __init__(self, job: Job, channel: int) -> None:
        self.job, self.channel = job, channel
        self.patience: float | None = job["patience"]
        self.refusals = Refusals()
        self.failed: set[str | None] = set()
        self.lines = [line + "\n" for line in job["script"]["source"].split("\n")] if job["script"] else []

    def tell(self, event: str, details: object) -> None:
        line = f"\n{self.job['marker']}{dumps({event: details})}\n".encode()
        while line:
            line = line[write(self.channel, line) :]

    def begin(self) -> None:
        """What is refused from now on is refused to the next test."""
        for refusal in self.refusals.flush():
            self.tell("refused", refusal)

    def fail(self, test: str | None, error: BaseException, output: str = "", **more: object) -> None:
        if isinstance(error, TimeLimitExceeded) and self.patience:
            # The other tests may loop as well, and all of them must fit into one run.
            self.patience = self.job["patience"] / 12
        if test in self.failed:
            return
        self.failed.add(test)
        name = type(error).__name__
        text = self.traceback_of(error) if len(self.failed) <= MOST_TEXTS else name
        said = f"{output}{getattr(error, 'stderr', '')}{text}"
        refusal = self.refusals.cause(said) or refused_call(error, self.refusals)
        # A child process prints its own traceback, which says more than that it failed.
        child = output[output.rfind("Traceback (most") :][:2000] if "Traceback (most" in output else ""
        failure = {
            "test": test,
            "error": name,
            "stderr": (f"{child}\n" if child else "").replace(ROOT, "") + text,
            "places": places_of(error),
            "refusal": refusal,
            "has_process": self.refusals.process() is not None,
            "missing": error.name if isinstance(error, ModuleNotFoundError) else None,
        }
        self.tell("failed", {**failure, **more})

    def traceback_of(self, error: BaseException) -> str:
        linecache.cache[FILE] = (0, None, self.lines, FILE)
        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        linecache.cache.pop(FILE, None)
        text = re.sub(r'  File "[^"]*(<rulemend>|_rulemend)[^"]*".*\n(    .*\n)*', "", text)
        lines = text.splitlines()
        if len(lines) > 90:
            lines[20:-60] = ["  ..."]
        return "\n".join(line[:400] for line in lines).replace(f'"{FILE}"', '"tool.py"').replace(ROOT, "")
