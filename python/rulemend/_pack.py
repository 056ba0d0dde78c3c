"""Packs: rules, a schema and prompts, compiled once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict

from . import _native
from ._log import logged
from ._native import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Options(TypedDict, total=False):
    """The options of the `normalize` command."""

    allow: list[str] | tuple[str, ...]
    safe_only: bool
    strict: bool
    deny_warnings: bool
    no_normalize: bool
    fallback: bool
    finish_reason: str | None
    source: str | None


class Pack:
    """Rules, a schema and prompts. Threads can share one, and it pickles with its files' contents."""

    __slots__ = ("_native",)

    def __init__(self, native: _native.Pack) -> None:
        if not isinstance(native, _native.Pack):
            raise TypeError("make a pack with Pack.load or Pack.from_schema")
        self._native = native

    @classmethod
    def load(cls, pack: str | PathLike[str] = "strategy") -> Pack:
        """Loads a bundled pack by name, or a manifest or a pack's folder by path."""
        return cls(_native.Pack.load(pack))

    @classmethod
    def from_schema(cls, schema: Mapping[str, Any] | bool) -> Pack:
        """A pack with no rules, which makes only the repairs that the JSON Schema leads."""
        return cls(_native.Pack.from_schema(schema))

    def with_schema(self, schema: Mapping[str, Any] | bool) -> Pack:
        """A new pack with this one's rules and another schema."""
        return Pack(self._native.with_schema(schema))

    def with_limit(self, name: str, value: int) -> Pack:
        """A new pack with one limit changed, such as `reply_bytes`."""
        return Pack(self._native.with_limit(name, value))

    def reload(self) -> None:
        """Reads the pack's files again. If they have faults, raises PackError and stays as it was."""
        self._native.reload()

    def normalize(self, reply: object, **options: Unpack[Options]) -> Report:
        """Repairs a model's text, or a document that is parsed already, or says why it cannot."""
        return logged(_native.Parser(self._native, options).try_parse(reply), self._native)

    def normalize_many(self, replies: Iterable[object], **options: Unpack[Options]) -> list[Report]:
        """`normalize` for each reply, in order, on every core and without the GIL."""
        if isinstance(replies, str | bytes | Mapping):
            raise TypeError("normalize_many takes several replies; for one, use normalize")
        reports = _native.Parser(self._native, options).try_parse_many(list(replies))
        return [logged(report, self._native) for report in reports]

    def rewrite(self, fragment: object) -> Report:
        """Applies the repair rules alone, with no schema and no checks, so part of a document will do."""
        return logged(self._native.rewrite(fragment), self._native)

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return _from_state, (self._native.state(),)

    def __repr__(self) -> str:
        return f"<Pack {self._native.name()}>"


def _from_state(state: str) -> Pack:
    return Pack(_native.Pack.from_state(state))
