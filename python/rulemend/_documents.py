"""One-call ways to a valid document."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar, cast

from . import _native
from ._loops import Model, native_model
from ._native import Report
from ._pack import Options, PackLike, native_of
from ._pydantic import Target, target_of
from ._records import GenerateAttempt, GenerateReport

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")
SchemaLike = Mapping[str, Any] | str | PathLike[str] | type[Any]


class NormalizationError(ValueError):
    """A reply was rejected. `field_path` is a JSON Pointer to the first problem; `report` has them all."""

    def __init__(self, report: Report) -> None:
        problems = report.problems
        self.message = "; ".join(f"{p.pointer}: {p.message}" if p.pointer else p.message for p in problems)
        self.field_path = problems[0].pointer if problems else ""
        self.retry_prompt = report.retry_prompt or ""
        self.report = report
        super().__init__(self.message)

    def __reduce__(self) -> tuple[Any, tuple[Report]]:
        return type(self), (self.report,)


def _resolve(pack: PackLike | None, schema: SchemaLike | None) -> tuple[_native.Pack, Target | None]:
    """As on the command line: a schema alone uses no rules, and neither means the strategy pack."""
    rules = None if pack is None else native_of(pack)
    if schema is None:
        return rules or native_of("strategy"), None
    if isinstance(schema, str | PathLike):
        return _native.Pack.with_schema_file(rules, schema), None
    if isinstance(schema, Mapping):
        return (rules.with_schema(schema) if rules else _native.Pack.from_schema(schema)), None
    target = target_of(cast(Hashable, schema))
    return (rules.with_schema(target.schema) if rules else target.pack), target


def _accepted(
    reply: object, pack: PackLike | None, schema: SchemaLike | None, options: Options
) -> tuple[Any, Any]:
    native, target = _resolve(pack, schema)
    report = native.normalize(reply, options)
    if report.status == "rejected":
        raise NormalizationError(report)
    instance, problems = target.build(report.document) if target else (report.document, [])
    if problems:
        raise NormalizationError(native.reject(report, problems))
    return report.document, instance


def normalize_yaml(
    document: Mapping[Any, Any] | str,
    *,
    pack: PackLike | None = None,
    schema: SchemaLike | None = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Returns a repaired copy of what `yaml.safe_load` gave, or raises NormalizationError."""
    repaired: dict[str, Any] = _accepted(document, pack, schema, options)[0]
    return repaired


def parse(reply: object, cls: type[T], *, pack: PackLike | None = None, **options: Unpack[Options]) -> T:
    """Repairs a reply into an instance of a Pydantic class, or raises NormalizationError."""
    instance: T = _accepted(reply, pack, cls, options)[1]
    return instance


def generate(
    task: str,
    model: Model,
    schema: SchemaLike | None = None,
    *,
    pack: PackLike | None = None,
    max_attempts: int = 3,
    backoff: float = 1,
    **options: Unpack[Options],
) -> GenerateReport:
    """Asks `model` for a document, repairs the reply, and asks again only if it is rejected."""
    native, target = _resolve(pack, schema)
    instance = None

    def check(document: Any) -> list[dict[str, str]]:
        nonlocal instance
        instance, problems = target.build(document) if target else (None, [])
        return problems

    ended = native.generate(task, (native_model(model), check), (max_attempts, backoff), options)
    attempts = [GenerateAttempt(attempt, report=Report(attempt["report"])) for attempt in ended["attempts"]]
    return GenerateReport(ended, attempts=attempts, instance=instance)
