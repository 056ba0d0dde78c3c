"""What a model and a runner may return, and the runner that isolates code."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike, fspath
from subprocess import CompletedProcess
from typing import Any, NamedTuple

from . import _native, _sdk


class Run(NamedTuple):
    """How a run ended."""

    passed: bool
    stderr: str = ""
    timed_out: bool = False


# The text, a dict with `text`, or a provider's response.
Reply = Any
Model = Callable[[str], Reply]
Runner = Callable[[str], Run | tuple[int, str] | CompletedProcess[Any]]


Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


def listed(names: Paths | None) -> list[str]:
    """One name will do for a list of them."""
    return [fspath(name) for name in ([names] if isinstance(names, (str, PathLike)) else names or ())]


class Sandbox:
    """A runner with no network, and no files but the system's and the interpreter's.

    It needs Linux. Elsewhere it refuses to run, unless `unconfined` gives the code all of your rights.
    With `project`, each run starts in a fresh copy of that folder. `env` names the variables that it gets.
    """

    def __init__(
        self,
        python: str | PathLike[str] = sys.executable,
        *,
        timeout: float = 30,
        memory_bytes: int = 2 << 30,
        unconfined: bool = False,
        project: str | PathLike[str] | None = None,
        env: str | Iterable[str] = (),
    ) -> None:
        self._native = _native.Sandbox(python, timeout, memory_bytes, unconfined, project, listed(env))

    def __call__(self, code: str) -> Run:
        ended = self._native.run(code)
        return Run(False, timed_out=True) if ended is None else Run(*ended)


@contextmanager
def recording(
    database: str | PathLike[str] | None, command: str, file: str | None, task: str
) -> Iterator[_native.RecordedRun]:
    """A run in the history, if there is a database. One that an exception ends has the status `error`."""
    run = _native.RecordedRun(database, command, file, task)
    try:
        yield run
    except Exception:
        with suppress(OSError):
            run.end("error", None)
        raise


def attach(error: BaseException, report: dict[str, Any]) -> None:
    """Gives a model's own exception the report on the attempts before it, as `error.report`."""
    report["status"] = "error"
    # Its class may forbid new attributes.
    vars(error)["report"] = report


def completion_of(reply: object) -> dict[str, Any]:
    if isinstance(reply, str):
        return {"text": reply}
    is_own = isinstance(reply, Mapping) and isinstance(reply.get("text"), str)
    if not is_own and (message := _sdk.message_of(reply)) is not None:
        return _sdk.completion_of(message)
    if not isinstance(reply, Mapping):
        if inspect.iscoroutine(reply):
            reply.close()
            raise TypeError("the model is async; await its reply, or use agenerate")
        kinds = "a str, a dict with `text`, or a provider's response"
        raise TypeError(f"a model returns {kinds}; it returned {type(reply).__name__}")
    fields = {key: value for key, value in reply.items() if value is not None}
    # An SDK's own record of usage will do.
    if hasattr(fields.get("usage"), "model_dump"):
        fields["usage"] = fields["usage"].model_dump(mode="json")
    return fields


def native_model(model: Model) -> Callable[[str], Mapping[str, Any]]:
    return lambda prompt: completion_of(model(prompt))


def native_runner(runner: Runner) -> Callable[[str], tuple[bool, str] | None]:
    def run(code: str) -> tuple[bool, str] | None:
        match runner(code):
            case Run(passed, stderr, timed_out):
                return None if timed_out else (passed, stderr)
            case (bool(passed), str(stderr)):
                return passed, stderr
            case (int(status), str(stderr)):
                return status == 0, stderr
            case CompletedProcess(returncode=status, stderr=said):
                return status == 0, said.decode(errors="replace") if isinstance(said, bytes) else said or ""
            case other:
                kinds = "a Run, (exit status, stderr) or a CompletedProcess"
                raise TypeError(f"a runner returns {kinds}; it returned {type(other).__name__}")

    return run
