"""An output parser for LangChain that repairs replies and tool calls before they cost a retry."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from types import UnionType
from typing import TYPE_CHECKING, Any, Union, get_args, get_origin

try:
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.exceptions import OutputParserException
    from langchain_core.messages import (
        AIMessage,
        AIMessageChunk,
        BaseMessage,
        HumanMessage,
        ToolMessage,
        convert_to_messages,
    )
    from langchain_core.output_parsers import BaseOutputParser
    from langchain_core.outputs import Generation
    from langchain_core.runnables import Runnable, RunnableLambda
    from langchain_core.utils.function_calling import convert_to_openai_tool
except ImportError as error:
    raise ImportError("this needs LangChain: pip install 'rulemend[langchain]'") from error

from ._adapters import OnReport, answer, tell
from ._compiled import PackLike
from ._native import Report
from ._pack import Options
from ._parser import Parser, ParseResult
from ._sdk import message_of
from ._toolset import ToolResult, Toolset

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["MendingParser", "Rejected"]

_UNCHECKABLE = (
    "this model streams inside invoke, where LangChain closes cut JSON and drops the text of a call; "
    "use parser.asking(model), stream the chain, or give the model disable_streaming='tool_calling'"
)


class Rejected(OutputParserException):
    """`observation` is the message for the model, and `messages` are the turns that ask it again."""

    def __init__(self, report: Report, reply: AIMessage, messages: list[BaseMessage]) -> None:
        prompt = report.retry_prompt or ""
        super().__init__(ValueError(prompt), observation=prompt, llm_output=reply.text, send_to_llm=True)
        self.report, self.messages = report, messages
        self._reply = reply

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return type(self), (self.report, self._reply, self.messages)


def _calls_of(reply: AIMessage) -> list[dict[str, Any]]:
    """LangChain closes the cut JSON of a streamed call, so its chunks count, where there are any."""
    calls: list[Any] = getattr(reply, "tool_call_chunks", None) or [
        *reply.tool_calls,
        *reply.invalid_tool_calls,
    ]
    return [{"id": call["id"], "name": call["name"], "arguments": call["args"]} for call in calls]


def _message_of(reply: AIMessage, info: Mapping[str, Any]) -> dict[str, Any]:
    """The reply as a provider's message, less the objects that an integration keeps of its own."""
    known = {**reply.additional_kwargs, **reply.response_metadata, **info}
    # Only the chat API's whole replies have `token_usage`, and only the Responses API's have `object`.
    is_openais = known.get("model_provider") == "openai" and not {"token_usage", "object"} & known.keys()
    if is_openais and reply.tool_calls and not isinstance(reply, AIMessageChunk):
        raise TypeError(_UNCHECKABLE)
    words = {key: value for key, value in known.items() if isinstance(value, str | Enum)}
    ending = {key: known.get(key) for key in ("finish_reason", "incomplete_details")}
    message = {"role": "assistant", "content": reply.content, "tool_calls": _calls_of(reply)}
    return message | {"response_metadata": words | ending}


def _answers(reply: AIMessage, result: ParseResult[Any]) -> list[BaseMessage]:
    """A provider wants a result for each call that it has parsed."""
    own = {call.id: call.message for call in result.calls} if isinstance(result, ToolResult) else {}
    prompt = result.report.retry_prompt or ""
    results: list[BaseMessage] = [
        ToolMessage(own.get(call["id"]) or prompt, tool_call_id=call["id"] or "", status="error")
        for call in _calls_of(reply)
    ]
    return results or [HumanMessage(prompt)]


def _as_tools(schema: Any) -> dict[str, Any]:
    """The tools by which a model may give the answer, under LangChain's names for them."""
    if isinstance(schema, dict):
        return {schema["title"]: schema} if "title" in schema else {}
    branches = get_args(schema) if get_origin(schema) in (Union, UnionType) else [schema]
    return {one.__name__: one for one in branches if isinstance(one, type)}


class _Chunks(BaseCallbackHandler):
    """Keeps the chunks of a model that streams inside `invoke`, whose message will not have them."""

    run_inline = True

    def __init__(self) -> None:
        self._chunks: list[Any] = []

    def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        self._chunks.clear()

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **kwargs: Any) -> None:
        if hasattr(chunk, "message"):
            self._chunks.append(chunk.message)

    def as_streamed(self, reply: Any) -> Any:
        if not isinstance(reply, BaseMessage | str):
            raise TypeError("asking takes a model that gives a message; use bind_tools for structured output")
        if not any(chunk.tool_call_chunks for chunk in self._chunks):
            return reply
        metadata = {"response_metadata": getattr(reply, "response_metadata", {})}
        return (self._chunks[0] + self._chunks[1:]).model_copy(update=metadata)


class MendingParser(BaseOutputParser[Any]):
    """Gives an instance of a class, a document of a schema, or the calls for a `Toolset` or a list."""

    _reader: Parser[Any] | Toolset
    _tools: Any
    _on_report: OnReport | None

    def __init__(
        self,
        schema: object,
        pack: PackLike | None = None,
        *,
        on_report: OnReport | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__()
        self._on_report = on_report
        if isinstance(schema, list):
            schema = Toolset([convert_to_openai_tool(tool) for tool in schema], pack, **options)
        self._reader = schema if isinstance(schema, Toolset) else Parser(schema, pack, **options)
        tools = _as_tools(schema)
        self._tools = Toolset(tools, pack, **options) if tools else None

    @property
    def _type(self) -> str:
        return "rulemend"

    @property
    def OutputType(self) -> Any:
        return Any

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        given = getattr(result[0], "message", None)
        reply = given if isinstance(given, AIMessage) else AIMessage(result[0].text)
        message = _message_of(reply, result[0].generation_info or {})
        read: ParseResult[Any] = (
            self._reader.try_parse(message)
            if isinstance(self._reader, Toolset)
            else answer(self._reader, self._tools, message_of(message))
        )
        tell(read.report, self._on_report)
        if isinstance(read, ToolResult) and read.no_call:
            return []
        if not read.ok:
            raise Rejected(read.report, reply, [reply, *_answers(reply, read)])
        return read.value

    def parse(self, text: str) -> Any:
        return self.parse_result([Generation(text=text)])

    def get_format_instructions(self) -> str:
        """The schema in words. Tools need none."""
        request = self._reader.dialogue("").next() if isinstance(self._reader, Parser) else None
        return request.prompt if request else ""

    def asking(self, model: Runnable[Any, Any], max_attempts: int = 3) -> Runnable[Any, Any]:
        """`model | parser`, with fallbacks that show the model its reply and what was wrong with it."""

        def start(given: Any) -> dict[str, Any]:
            if isinstance(given, Mapping):
                raise TypeError(
                    "this takes a text or messages; for a template, use prompt | parser.asking(model)"
                )
            return {"messages": convert_to_messages([given] if isinstance(given, str) else given)}

        def messages(state: dict[str, Any]) -> list[BaseMessage]:
            return [*state["messages"], *getattr(state.get("rejected"), "messages", ())]

        def watched_model(_: object) -> Runnable[Any, Any]:
            chunks = _Chunks()
            return model.with_config(callbacks=[chunks]) | RunnableLambda(chunks.as_streamed)

        attempt = RunnableLambda(messages) | RunnableLambda(watched_model) | self
        again = [attempt] * (max_attempts - 1)
        return RunnableLambda(start) | attempt.with_fallbacks(
            again, exceptions_to_handle=(Rejected,), exception_key="rejected"
        )
