"""Code repair: each step alone, and the whole loop."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from os.path import basename
from typing import Any, Literal

from . import _native
from ._compiled import PackLike, native_of
from ._loops import Model, Paths, Runner, Sandbox, attach, listed, native_model, native_runner, recording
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
    return native_of(pack).analysis_prompt({"task": task, "code": code, "stderr": stderr, "lang": lang})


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
    failure = {"task": task, "code": code, "stderr": stderr, "lang": lang}
    return native_of(pack).patch_prompt({**failure, "analysis": analysis, "history": list(history)})


def guard(original: str, patched: str, *, pack: PackLike = "python-tools") -> Verdict:
    """Checks a patch against the original file, without running either."""
    verdict = native_of(pack).guard(original, patched)
    return Verdict(verdict, problems=[Problem(problem) for problem in verdict["problems"]])


def refine(
    code: str | None = None,
    task: str = "",
    model: Model | None = None,
    runner: Runner | None = None,
    *,
    stderr: str | None = None,
    analysis: bool | None = None,
    allow: str | Iterable[str] = (),
    max_attempts: int = 3,
    backoff: float = 1,
    lang: Language = "en",
    pack: PackLike | None = None,
    file: Paths | None = None,
    tests: Paths | None = None,
    history_db: str | PathLike[str] | None = None,
) -> RefineReport:
    """While the tests fail, tries the pack's fixes and asks `model` for patches, by default in a Sandbox.

    Give `code`, a file with its own tests, or the `tests` that pytest runs in a copy of the project. That is
    the sandbox's `project`, or the working directory. `file` says where the fault may be. With `code` as
    well, that file holds the code, and no other may change. Nothing is written: the report's `files` has the
    new texts.
    """
    files, ids = listed(file), listed(tests)
    if code is None and not ids:
        raise TypeError("give the `code` of one file, or the `tests` of a project")
    if code is not None and ids and len(files) != 1:
        raise TypeError("with `code` and `tests`, name the code's place in the project with `file`")
    runner = Sandbox(project="." if ids else None) if runner is None else runner
    sandbox = runner._native if isinstance(runner, Sandbox) else None
    job = {
        "task": task,
        "code": code,
        "stderr": stderr,
        "files": files if ids else [basename(name) for name in files[:1]],
        "tests": ids,
        "allow": listed(allow),
        "analysis": analysis,
        "lang": lang,
        "max_attempts": max_attempts,
        "backoff": backoff,
    }
    native = native_of(("python" if ids else "python-tools") if pack is None else pack)
    with recording(history_db, "refine", " ".join(files or ids) or None, task) as run:
        asked = None if model is None else native_model(model)
        ended, error = _native.refine(native, job, asked, native_runner(runner), sandbox, run)
        if error is not None:
            attach(error, _refine_report(ended))
            raise error
    run.end(ended["status"], ended["diagnosis"] and ended["diagnosis"]["error_type"])
    return _refine_report(ended)


def _refine_report(ended: dict[str, Any]) -> RefineReport:
    return RefineReport(
        ended,
        diagnosis=ended["diagnosis"] and Diagnosis(ended["diagnosis"]),
        attempts=[RefineAttempt(attempt) for attempt in ended["attempts"]],
        warnings=[Problem(warning) for warning in ended["warnings"]],
        usage=Usage(ended["usage"]),
        evidence=ended["evidence"] and Evidence(ended["evidence"]),
    )
