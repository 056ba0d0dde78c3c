"""Results: dicts, as the command prints them in JSON, whose keys can also be read as attributes."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Literal, TypeVar

if TYPE_CHECKING:
    from ._native import Report

R = TypeVar("R", bound="Record")


class Record(dict[str, Any]):
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in self or name in type(self).__annotations__:
                return self.get(name)
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as the command prints it with `--report`."""
        return {key: _plain(value) for key, value in self.items() if key != "instance"}

    def to_json(self) -> str:
        """`to_dict` as JSON text."""
        return json.dumps(self.to_dict(), ensure_ascii=False)

    def __repr__(self) -> str:
        return repr(self | dict.fromkeys(vars(self).get("_hidden", ()), "***"))


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.to_dict() if hasattr(value, "to_dict") else value


def hiding(record: R, *keys: str) -> R:
    """Keeps these keys' values out of the record's repr, and so out of logs."""
    vars(record)["_hidden"] = keys
    return record


class Change(Record):
    """One repair."""

    rule: str
    action: str
    pointer: str
    before: Any
    after: Any
    grade: Literal["safe", "assumed"]


class Problem(Record):
    """A reason for a rejection, or a warning. `doubt` is true if `allow` can name its code."""

    code: str
    pointer: str
    message: str
    line: int | None
    column: int | None
    rule: str | None
    doubt: bool | None

    @property
    def dotted_path(self) -> str:
        """The pointer as `lines.0.price`."""
        return ".".join(key.replace("~1", "/").replace("~0", "~") for key in self.pointer.split("/")[1:])


class ValueEvidence(Record):
    """What a source says for one value. `source[start:end]` is its place, if it has one."""

    pointer: str
    kind: Literal["quoted", "converted", "derived", "offered", "unchecked", "unsupported"]
    start: int | None
    end: int | None


class Diagnosis(Record):
    """What kind of failure a stderr capture shows, and how to go about it."""

    error_type: str
    message: str
    fixable: bool
    line: int | None
    file: str | None
    captures: dict[str, str]
    strategy: str
    example_fix: str | None
    guide: str | None
    max_attempts: int | None


class SplitReply(Record):
    """The parts of a model's reply about code."""

    thought_trace: str
    code_payload: str | None
    text_response: str
    raw_response: str


class Verdict(Record):
    """Whether a patch may be run. It is true only if the patch is allowed."""

    allowed: bool
    problems: list[Problem]

    def __bool__(self) -> bool:
        return self.allowed


class Usage(Record):
    """Tokens, as the provider counted them: 0 where it did not say."""

    input_tokens: int
    output_tokens: int


class GenerateAttempt(Record):
    """One reply, and what normalizing it gave."""

    number: int
    reply: str
    finish_reason: str | None
    report: Report
    usage: Usage


class GenerateReport(Record):
    """The outcome of the document loop. `instance` is set if a class was given as the schema."""

    status: Literal["valid", "unfixable", "exhausted", "unfinished", "error"]
    document: Any
    evidence: list[ValueEvidence] | None
    instance: Any
    attempts: list[GenerateAttempt]
    warnings: list[Problem]
    usage: Usage


class RefineAttempt(Record):
    """One request for a patch, and what came of it."""

    number: int
    error_type: str
    root_cause: str
    approach: str
    code: str | None
    diff: str | None
    outcome: str
    failure_reason: str | None
    reply: str
    fix: str | None


class Evidence(Record):
    """What a patch was accepted on: counts of tests, of results and of inputs."""

    tests: int
    failed_before: int
    held_back: int
    held_back_failed_before: int
    results_checked: int
    nearby_inputs: int
    nearby_changed: int


class RefineReport(Record):
    """The outcome of the code-repair loop."""

    status: Literal["fixed", "unfixable", "exhausted", "unverified", "error"]
    code: str | None
    files: dict[str, str]
    evidence: Evidence | None
    diagnosis: Diagnosis | None
    attempts: list[RefineAttempt]
    warnings: list[Problem]
    usage: Usage
