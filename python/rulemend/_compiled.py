"""Turns the `pack=` and `schema=` of a call into a pack. The core keeps what it has compiled."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from os import PathLike
from typing import TYPE_CHECKING, Any

from . import _native
from ._pack import Pack

if TYPE_CHECKING:
    from ._pydantic import Target

PackLike = Pack | str | PathLike[str]
SchemaLike = Mapping[str, Any] | bool | str | PathLike[str] | type[Any]


def native_of(pack: PackLike) -> _native.Pack:
    """The files of a path are read at each call, and compiled again only if they have changed."""
    return pack._native if isinstance(pack, Pack) else _native.Pack.load(pack)


@lru_cache(maxsize=256)
def _target(cls: Any, spelling: str) -> Target:
    from ._pydantic import Target

    return Target(cls)


def target_of(cls: Any) -> Target:
    try:
        hash(cls)
    except TypeError:
        return _target.__wrapped__(cls, "")
    # `int | str` equals `str | int`, but Pydantic tries them in their order.
    return _target(cls, repr(cls))


def resolve(pack: PackLike | None, schema: SchemaLike | None) -> tuple[_native.Pack, Target | None]:
    """As on the command line: a schema alone uses no rules, and neither means the strategy pack."""
    rules = None if pack is None else native_of(pack)
    if schema is None:
        return rules or native_of("strategy"), None
    if isinstance(schema, str | PathLike):
        return rules.with_schema_file(schema) if rules else _native.Pack.from_schema_file(schema), None
    if isinstance(schema, Mapping | bool):
        return rules.with_schema(schema) if rules else _native.Pack.from_schema(schema), None
    target = target_of(schema)
    return rules.with_schema(target.schema) if rules else target.pack, target
