"""One-call ways to a valid document."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ._compiled import PackLike, SchemaLike, resolve
from ._log import logged
from ._loops import Model, native_model
from ._native import Report
from ._pack import Options
from ._parser import NormalizationError, accepted, read
from ._records import GenerateAttempt, GenerateReport, hiding

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Errors that were pickled by an earlier release name this module.
__all__ = ["NormalizationError", "generate", "normalize_yaml", "parse"]

T = TypeVar("T")


def normalize_yaml(
    document: Mapping[Any, Any] | str,
    *,
    pack: PackLike | None = None,
    schema: SchemaLike | None = None,
    context: Any = None,
    validate: bool = True,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """Returns a repaired copy of what `yaml.safe_load` gave, or raises NormalizationError.

    With `validate=False` the result need not be complete or valid, so part of a document will do.
    """
    native, target = resolve(pack, schema)
    if validate:
        report = read(native, target, document, options, context).report
    else:
        report = logged(native.normalize_fragment(document, options), native)
    if report.status == "rejected":
        raise NormalizationError(report)
    repaired: dict[str, Any] = report.document
    return repaired


def parse(
    reply: object,
    cls: type[T],
    *,
    pack: PackLike | None = None,
    context: Any = None,
    **options: Unpack[Options],
) -> T:
    """Repairs a reply into an instance of a Pydantic class, or raises NormalizationError."""
    return cast(T, accepted(read(*resolve(pack, cls), reply, options, context)).value)


def generate(
    task: str,
    model: Model,
    schema: SchemaLike | None = None,
    *,
    pack: PackLike | None = None,
    max_attempts: int = 3,
    backoff: float = 1,
    context: Any = None,
    **options: Unpack[Options],
) -> GenerateReport:
    """Asks `model` for a document, repairs the reply, and asks again only if it is rejected."""
    native, target = resolve(pack, schema)
    hearing = target.hearing(context) if target else None
    ended = native.generate(task, (native_model(model), hearing), (max_attempts, backoff), options)
    attempts = [
        GenerateAttempt(attempt, report=logged(Report(attempt["report"]), native))
        for attempt in ended["attempts"]
    ]
    instance = hearing.value_of(attempts[-1].report) if hearing and ended["status"] == "valid" else None
    if native.has_secrets():
        attempts = [hiding(attempt, "reply") for attempt in attempts]
        return hiding(GenerateReport(ended, attempts=attempts, instance=instance), "document", "instance")
    return GenerateReport(ended, attempts=attempts, instance=instance)
