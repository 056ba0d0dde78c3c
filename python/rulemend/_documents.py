"""One-call ways to a valid document."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ._compiled import PackLike, SchemaLike, resolve
from ._log import log_warnings, logged
from ._pack import Options
from ._parser import NormalizationError, accepted, read

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Errors that were pickled by an earlier release name this module.
__all__ = ["NormalizationError", "normalize_yaml", "parse"]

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
    log_warnings(report.warnings)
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
