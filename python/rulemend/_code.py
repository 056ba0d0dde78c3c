"""Code repair: each step alone, and the whole loop."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

from . import _native
from ._compiled import PackLike, native_of
from ._loops import Model, Runner, Sandbox, native_model, native_runner
from ._records import Diagnosis, Problem, RefineAttempt, RefineReport, SplitReply, Usage, Verdict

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
    task: str,
    model: Model,
    runner: Runner | None = None,
    *,
    stderr: str | None = None,
    analysis: bool = True,
    max_attempts: int = 3,
    backoff: float = 1,
    lang: Language = "en",
    pack: PackLike = "python-tools",
) -> RefineReport:
    """While `code` fails, asks `model` for a patch, guards it and runs it, by default in a Sandbox."""
    callables = native_model(model), native_runner(Sandbox() if runner is None else runner)
    ended = native_of(pack).refine((task, code, stderr), callables, (max_attempts, backoff), (lang, analysis))
    return RefineReport(
        ended,
        diagnosis=ended["diagnosis"] and Diagnosis(ended["diagnosis"]),
        attempts=[RefineAttempt(attempt) for attempt in ended["attempts"]],
        warnings=[Problem(warning) for warning in ended["warnings"]],
        usage=Usage(ended["usage"]),
    )
