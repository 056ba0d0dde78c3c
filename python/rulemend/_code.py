"""Code repair: each step alone, and the whole loop."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import Literal

from . import _native
from ._compiled import PackLike, native_of
from ._loops import Model, Runner, Sandbox, native_model, native_runner, recording
from ._records import Diagnosis, Evidence, Problem, RefineAttempt, RefineReport, SplitReply, Usage, Verdict

Language = Literal["en", "zh"]


def diagnose(stderr: str, *, pack: PackLike = "python-tools") -> Diagnosis:
    """Classifies what a failed Python program wrote to stderr."""
    return Diagnosis(native_of(pack).diagnose(stderr))


def split_reply(reply: str) -> SplitReply:
    """Splits a model's reply into its reasoning, its code and its prose."""
    return SplitReply(_native.split_reply(reply))


def analysis_prompt(
    code: str, stderr: str, task: str, *, lang: Language = "en", pack: PackLike = "python-tools"
) -> str:
    """The prompt that asks for the root cause of a failure, and for no code."""
    return native_of(pack).prompt("analysis", (task, code, stderr), (lang, None, []))


def patch_prompt(
    code: str,
    stderr: str,
    task: str,
    *,
    analysis_reply: str | SplitReply | None = None,
    history: Iterable[Mapping[str, str]] = (),
    lang: Language = "en",
    pack: PackLike = "python-tools",
) -> str:
    """The prompt that asks for the repaired file. Each of `history` has `approach` and `failure_reason`."""
    analysis = split_reply(analysis_reply) if isinstance(analysis_reply, str) else analysis_reply
    return native_of(pack).prompt("patch", (task, code, stderr), (lang, analysis, list(history)))


def guard(original: str, patched: str, *, pack: PackLike = "python-tools") -> Verdict:
    """Checks a patch against the original file, without running either."""
    verdict = native_of(pack).guard(original, patched)
    return Verdict(verdict, problems=[Problem(problem) for problem in verdict["problems"]])


def refine(
    code: str,
    task: str = "",
    model: Model | None = None,
    runner: Runner | None = None,
    *,
    stderr: str | None = None,
    analysis: bool = True,
    max_attempts: int = 3,
    backoff: float = 1,
    lang: Language = "en",
    pack: PackLike = "python-tools",
    file: str | PathLike[str] | None = None,
    tests: str | PathLike[str] | None = None,
    history_db: str | PathLike[str] | None = None,
) -> RefineReport:
    """While `code` fails, tries the pack's fixes and asks `model` for patches, by default in a Sandbox.

    With `tests`, pytest runs on a copy of the project in which `file` holds the code. Both paths are relative
    to the sandbox's `project`, which is the working directory unless you give a runner.
    """
    name = None if file is None else fspath(file)
    if tests is not None and name is None:
        raise TypeError("with `tests`, name the code's place in the project with `file`")
    pytest = (name, fspath(tests)) if name is not None and tests is not None else None
    runner = Sandbox(project="." if pytest else None) if runner is None else runner
    callables = None if model is None else native_model(model), native_runner(runner)
    with recording(history_db, "refine", name, task) as run:
        failure = task, code, stderr, pytest
        ended = native_of(pack).refine(failure, callables, (max_attempts, backoff), (lang, analysis), run)
    run.end(ended["status"], ended["diagnosis"] and ended["diagnosis"]["error_type"])
    return RefineReport(
        ended,
        diagnosis=ended["diagnosis"] and Diagnosis(ended["diagnosis"]),
        attempts=[RefineAttempt(attempt) for attempt in ended["attempts"]],
        warnings=[Problem(warning) for warning in ended["warnings"]],
        usage=Usage(ended["usage"]),
        evidence=ended["evidence"] and Evidence(ended["evidence"]),
    )
