"""The places in Instructor where rulemend gets a reply: a hook, and the methods of the response model."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from instructor.core.exceptions import IncompleteOutputException, ResponseParsingError
from instructor.dsl.iterable import IterableBase

from ._adapters import OnReport, answer, tell
from ._native import Report
from ._parser import Parser, ParseResult
from ._sdk import message_of
from ._toolset import ToolResult, Toolset

# What Instructor's own reader raises for a reply that rulemend may still mend.
_ITS_OWN_VERDICTS = (ValueError, ResponseParsingError, IncompleteOutputException)


class Rejected(ResponseParsingError):
    """Instructor sends this message to the model, and asks again."""

    __module__ = "rulemend.instructor"

    def __init__(self, report: Report) -> None:
        super().__init__(report.retry_prompt or "")
        self.report = report

    def __reduce__(self) -> tuple[Any, tuple[Report]]:
        return type(self), (self.report,)


@dataclass
class Reading:
    parser: Parser[Any]
    tools: Toolset | None
    # The tool that Instructor expects to be called.
    name: str
    is_several: bool


class Request:
    """One `create`, with its retries."""

    def __init__(self, reading: Reading, on_report: OnReport | None, context: Any) -> None:
        self.reading, self.on_report, self.context = reading, on_report, context
        self.has_response = False
        self._message: Any = None
        self._result: ParseResult[Any] | None = None
        self._replaced: list[tuple[Any, str, Any]] = []

    def receive(self, response: Any) -> None:
        self.has_response, self._message, self._result = True, message_of(response), None
        # Instructor asks for a reply to be read only if it has the one call that it expects.
        function = SimpleNamespace(name=self.reading.name, arguments="{}")
        stand_in = SimpleNamespace(type="tool_use", id="", name=function.name, input={}, function=function)
        choices = getattr(response, "choices", None)
        owner, field = (choices[0].message, "tool_calls") if choices else (response, "content")
        if self.reading.tools and self._message and (choices or hasattr(response, "stop_reason")):
            self._replaced.append((owner, field, getattr(owner, field)))
            setattr(owner, field, [stand_in])

    def restore(self, *_: object, **__: object) -> None:
        while self._replaced:
            setattr(*self._replaced.pop())

    def value(self, extracted: object) -> Any:
        """Instructor's own extract has lost the talk, the reasoning and any second answer."""
        self.restore()
        if self._result is None or self._message is None:
            self._result = self._read(extracted)
            tell(self._result.report, self.on_report)
        if not self._result.ok:
            raise Rejected(self._result.report)
        return self._result.value

    def _read(self, extracted: object) -> ParseResult[Any]:
        parser, tools = self.reading.parser, self.reading.tools
        if self._message is None:
            return parser.try_parse(extracted, context=self.context)
        if tools and self.reading.is_several:
            return tools.try_parse(self._message, context=self.context)
        return answer(parser, tools, self._message, self.context)

    def checked(self, result: Any) -> Any:
        """The result of `create`. Instructor reads several calls one by one, and perhaps only later."""
        if not self.has_response or (self._result is not None and not self.reading.is_several):
            return result
        if self._message is None:
            raise TypeError("rulemend cannot see this provider's reply in this mode; use another mode")
        if not self.reading.is_several:
            return self.value(None)
        return self._items() if isinstance(result, list) else (item for item in self._items())

    def streamed(self, events: list[Any]) -> list[Any]:
        """What a stream ends with: the whole value, or its items."""
        self._message, self._result = message_of(events, is_stream=True), None
        if self._message is None:
            raise TypeError("rulemend cannot read this provider's stream; ask with no stream")
        return self._items()

    def _items(self) -> list[Any]:
        value = self.value(None)
        values = [call.instance for call in value] if isinstance(self._result, ToolResult) else [value]
        return [item for one in values for item in (one.tasks if isinstance(one, IterableBase) else [one])]  # type: ignore[attr-defined]


current: ContextVar[Request] = ContextVar("rulemend_request")


def _validator(name: str) -> Any:
    def validate(cls: Any, /, extracted: Any, **settings: Any) -> Any:
        request = current.get(None)
        # A cache of Instructor's holds no response.
        if request is None or not request.has_response:
            return getattr(cls.__base__, name)(extracted, **settings)
        return request.value(extracted)

    return classmethod(validate)


def _from_stream(cls: Any, /, completion: Any, **settings: Any) -> Iterator[Any]:
    request, events = current.get(), []

    def recorded() -> Iterator[Any]:
        for event in source:
            events.append(event)
            yield event

    def values() -> Iterator[Any]:
        try:
            # A partial value is for display, but an item would be used, so items wait for the verdict.
            with suppress(*_ITS_OWN_VERDICTS):
                if not issubclass(cls, IterableBase):
                    yield from cls.__base__.from_streaming_response(recorded(), **settings)
            events.extend(source)
        finally:
            getattr(completion, "close", lambda: None)()
        yield from request.streamed(events)

    source = iter(completion)
    return values()


def _from_stream_async(cls: Any, /, completion: Any, **settings: Any) -> AsyncIterator[Any]:
    request, events = current.get(), []

    async def recorded() -> AsyncIterator[Any]:
        async for event in source:
            events.append(event)
            yield event

    async def values() -> AsyncIterator[Any]:
        try:
            with suppress(*_ITS_OWN_VERDICTS):
                if not issubclass(cls, IterableBase):
                    async for partial in cls.__base__.from_streaming_response_async(recorded(), **settings):
                        yield partial
            events.extend([event async for event in source])
        finally:
            if close := getattr(completion, "aclose", None) or getattr(completion, "close", None):
                await close()
        for value in request.streamed(events):
            yield value

    source = aiter(completion)
    return values()


def mending(base: Any) -> Any:
    """A subclass that sends the same request, and hands each reply to the current one."""
    members = {name: _validator(name) for name in ("model_validate_json", "model_validate")}
    members["from_streaming_response"] = classmethod(_from_stream)
    members["from_streaming_response_async"] = classmethod(_from_stream_async)
    return type(base)(
        base.__name__, (base,), members | {"__doc__": base.__doc__, "__module__": base.__module__}
    )
