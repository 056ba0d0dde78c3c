"""A reply that is still arriving."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _native

if TYPE_CHECKING:
    from ._parser import Parser, ParseResult
    from ._toolset import ToolResult, Toolset

T = TypeVar("T")


class Stream(Generic[T]):
    """Shows a document while its reply arrives. Make one with `Parser.stream`, for one reply."""

    __slots__ = ("_deltas", "_native", "_parser")

    def __init__(self, parser: Parser[T], native: _native.Stream) -> None:
        self._parser, self._native = parser, native
        self._deltas: list[str] = []

    def feed(self, delta: str | None) -> None:
        """Takes the next piece of text. None, as in a chunk that has no text, adds nothing."""
        if delta is not None and self._native.feed(delta):
            self._deltas.append(delta)

    def partial(self) -> Any:
        """A new copy of what is certain so far, as plain data for display; None before the answer starts."""
        return self._native.partial()

    def finish(
        self, finish_reason: str | None = None, context: Any = None, source: str | None = None
    ) -> ParseResult[T]:
        """What `try_parse` gives for the whole text."""
        return self._parser.try_parse("".join(self._deltas), finish_reason, context, source)


class ToolStream:
    """Passes a reply's text on without its calls and its reasoning. Make one with `Toolset.stream`."""

    __slots__ = ("_deltas", "_native", "_tools")

    def __init__(self, tools: Toolset, native: _native.ToolStream) -> None:
        self._tools, self._native = tools, native
        self._deltas: list[str] = []

    def feed(self, delta: str | None) -> str:
        """Takes the next piece of the reply, and gives the text that can now be shown."""
        text, is_kept = self._native.feed(delta or "")
        if delta and is_kept:
            self._deltas.append(delta)
        return text

    def flush(self) -> str:
        """At the end of the reply, gives the text that was held back and has turned out to be no call."""
        return self._native.flush()

    def finish(
        self, finish_reason: str | None = None, context: Any = None, source: str | None = None
    ) -> ToolResult:
        """What `try_parse` gives for the whole text."""
        return self._tools.try_parse("".join(self._deltas), finish_reason, context, source)
