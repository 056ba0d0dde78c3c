"""A model for Pydantic AI that keeps a call in the text whole until it is judged.

`run_stream` takes the first text that it sees for the final answer, even if a call follows in that text.
And with no stream, some models cut the text at each thinking tag, even inside an argument.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

from pydantic_ai import (
    FinalResultEvent,
    ModelResponse,
    PartDeltaEvent,
    PartEndEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.profiles import DEFAULT_THINKING_TAGS

from ._toolset import Toolset

# Text that runs to more characters than this with no call in it is an answer, and streams from there on.
LONGEST_LEAD_IN = 300
# By name, since each needs its own SDK to be imported.
_CUT_AT_TAGS = {"OpenAIChatModel", "GroqModel", "HuggingFaceModel"}


def message_of(response: ModelResponse) -> dict[str, Any]:
    blocks = [
        {"type": part.part_kind, part.part_kind: part.content}
        for part in response.parts
        if part.part_kind in ("text", "thinking")
    ]
    calls = [
        {"id": call.tool_call_id, "name": call.tool_name, "arguments": call.args}
        for call in response.tool_calls
    ]
    # The framework has no word for some of the providers' reasons, and keeps those beside its own.
    given = (response.provider_details or {}).get("finish_reason")
    reason = response.finish_reason or given
    # It also says that a reply finished when the provider said nothing.
    if response.provider_name and not given and reason in ("stop", "tool_call"):
        reason = None
    return {"role": "assistant", "content": blocks, "tool_calls": calls, "finish_reason": reason}


def _uncut(response: ModelResponse, model: Model) -> ModelResponse:
    """The response with its text in one part, as the server sent it."""
    while isinstance(model, WrapperModel):
        model = model.wrapped
    if _CUT_AT_TAGS.isdisjoint(kind.__name__ for kind in type(model).__mro__):
        return response
    opener, closer = model.profile.get("thinking_tags", DEFAULT_THINKING_TAGS)
    parts = list(response.parts[:1])
    for previous, part in pairwise(response.parts):
        if isinstance(text := parts[-1], TextPart) and isinstance(part, TextPart | ThinkingPart):
            # A tag that was never closed leaves two texts in a row.
            is_thinking = isinstance(part, ThinkingPart)
            start = opener if is_thinking or isinstance(previous, TextPart) else ""
            parts[-1] = replace(text, content=text.content + start + part.content + closer * is_thinking)
        else:
            parts.append(part)
    return replace(response, parts=parts)


class _Resumed:
    """A stream that is partly or wholly read. It starts again with its parts as they stand."""

    def __init__(self, stream: StreamedResponse, ends: dict[int, PartEndEvent], said: str | None) -> None:
        """`said` takes the place of its text, if the reply is no answer."""
        self._stream, self._ends, self._said = stream, ends, said
        self._events = self._resumed()
        if said is not None:
            stream.final_result_event = None

    async def _resumed(self) -> AsyncIterator[Any]:
        said = self._said
        for index, part in enumerate(self._stream.get().parts):
            if isinstance(part, TextPart) and said is not None:
                part, said = replace(part, content=said), ""
            yield PartStartEvent(index=index, part=part)
            if index in self._ends:
                yield replace(self._ends[index], part=part)
        if self._stream.final_result_event:
            yield self._stream.final_result_event
        async for event in self._stream:
            yield event

    def __aiter__(self) -> AsyncIterator[Any]:
        return self._events

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _text_in(event: object) -> str | None:
    match event:
        case (
            PartStartEvent(part=TextPart(content=text))
            | PartDeltaEvent(delta=TextPartDelta(content_delta=text))
        ):
            return text
    return None


class Waiting(WrapperModel):
    """`tools_of` gives the tools of a request. `opened` is told of each stream."""

    def __init__(
        self,
        model: Model,
        tools_of: Callable[[ModelRequestParameters], Toolset | None],
        opened: Callable[[StreamedResponse], None],
    ) -> None:
        super().__init__(model)
        self._tools_of, self._opened = tools_of, opened

    async def request(
        self, messages: Any, model_settings: Any, model_request_parameters: ModelRequestParameters
    ) -> ModelResponse:
        response = await self.wrapped.request(messages, model_settings, model_request_parameters)
        whole, tools = _uncut(response, self.wrapped), self._tools_of(model_request_parameters)
        is_cut = len(whole.parts) < len(response.parts) and not response.tool_calls
        return whole if is_cut and tools and tools.try_parse(message_of(whole)).calls else response

    @asynccontextmanager
    async def request_stream(
        self,
        messages: Any,
        model_settings: Any,
        model_request_parameters: ModelRequestParameters,
        run_context: Any = None,
    ) -> AsyncIterator[StreamedResponse]:
        offered = model_request_parameters
        async with self.wrapped.request_stream(messages, model_settings, offered, run_context) as stream:
            self._opened(stream)
            tools = self._tools_of(offered)
            yield await _after_lead_in(stream, tools) if tools else stream


async def _after_lead_in(stream: StreamedResponse, tools: Toolset) -> Any:
    text, said, ends = tools.stream(), 0, {}
    async for event in stream:
        said += len(text.feed(_text_in(event)))
        if isinstance(event, PartEndEvent):
            ends[event.index] = event
        # An answer that is given as a call has its own partial values to show.
        if said > LONGEST_LEAD_IN or (isinstance(event, FinalResultEvent) and event.tool_name):
            return _Resumed(stream, ends, None)
    result = tools.try_parse(message_of(stream.get()))
    return _Resumed(stream, ends, None if result.no_call else result.text)
