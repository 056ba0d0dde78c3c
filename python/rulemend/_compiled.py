"""Turns the `pack=` and `schema=` of a call into what is compiled for them, once."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native
from ._pack import Pack

if TYPE_CHECKING:
    from ._pydantic import Target

T = TypeVar("T")
PackLike = Pack | str | PathLike[str]
SchemaLike = Mapping[str, Any] | bool | str | PathLike[str] | type[Any]


@lru_cache(maxsize=256)
def _slot(key: Hashable) -> list[Any]:
    return []


def _cached(key: object, make: Callable[[], T], is_current: Callable[[T], bool] = bool) -> T:
    try:
        slot: list[T] = _slot(key)
    except TypeError:
        return make()
    if not slot or not is_current(slot[0]):
        slot[:] = [make()]
    return slot[0]


def native_of(pack: PackLike) -> _native.Pack:
    """The files of a path are read at each call, and compiled again only if they have changed."""
    if isinstance(pack, Pack):
        return pack._native
    is_bundled = pack in ("strategy", "python-tools", "python")
    key = ("pack", os.fspath(pack), "" if is_bundled else os.path.abspath(pack))
    return _cached(key, lambda: _native.Pack.load(pack), _native.Pack.is_current)


def target_of(cls: Any) -> Target:
    from ._pydantic import Target

    # `int | str` equals `str | int`, but Pydantic tries them in their order.
    return _cached(("class", cls, repr(cls)), lambda: Target(cls))


def resolve(pack: PackLike | None, schema: SchemaLike | None) -> tuple[_native.Pack, Target | None]:
    """As on the command line: a schema alone uses no rules, and neither means the strategy pack."""
    rules = None if pack is None else native_of(pack)
    if schema is None:
        return rules or native_of("strategy"), None
    of_rules = rules and (rules, rules.reloads())
    if isinstance(schema, str | PathLike):
        file = os.path.abspath(schema)
        return _cached(
            (of_rules, "file", file),
            lambda: _native.Pack.with_schema_file(rules, file),
            _native.Pack.is_current,
        ), None
    if isinstance(schema, Mapping | bool):
        compile_ = rules.with_schema if rules else _native.Pack.from_schema
        try:
            text = json.dumps(schema)
        except (TypeError, ValueError, RecursionError):
            return compile_(schema), None
        return _cached((of_rules, "schema", text), lambda: compile_(schema)), None
    target = target_of(schema)
    return _cached(
        (of_rules, target), lambda: rules.with_schema(target.schema)
    ) if rules else target.pack, target
