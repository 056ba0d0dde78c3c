"""An output parser for LangChain that repairs replies and tool calls before they cost a retry."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

try:
    from langchain_core.exceptions import OutputParserException
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
    from langchain_core.output_parsers import BaseOutputParser
    from langchain_core.outputs import Generation
    from langchain_core.runnables import Runnable, RunnableLambda
except ImportError as error:
    raise ImportError("this needs LangChain: pip install 'rulemend[langchain]'") from error

from ._adapters import OnReport, only_call
from ._compiled import PackLike
from ._native import Report
from ._pack import Options
from ._parser import Parser, ParseResult
from ._toolset import ToolResult, Toolset

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["MendingParser", "Rejected"]

_FINISH_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason")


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


def _answers(reply: AIMessage, result: ParseResult[Any]) -> list[BaseMessage]:
    """A provider wants a result for each call that it has parsed."""
    own = {call.id: call.message for call in result.calls} if isinstance(result, ToolResult) else {}
    prompt = result.report.retry_prompt or ""
    results: list[BaseMessage] = [
        ToolMessage(own.get(call["id"]) or prompt, tool_call_id=call["id"] or "", status="error")
        for call in _calls_of(reply)
    ]
    return results or [HumanMessage(prompt)]


class MendingParser(BaseOutputParser[Any]):
    """Gives an instance of a class, a document of a schema, or the calls of a `Toolset`, if any."""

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
        self._reader = schema if isinstance(schema, Toolset) else Parser(schema, pack, **options)
        name = schema.get("title") if isinstance(schema, dict) else getattr(schema, "__name__", None)
        is_named = isinstance(schema, dict | type) and name
        self._tools = Toolset({str(name): schema}, pack, **options) if is_named else None

    @property
    def _type(self) -> str:
        return "rulemend"

    @property
    def OutputType(self) -> Any:
        return Any

    def _read(self, reply: AIMessage, finish_reason: str | None) -> ParseResult[Any]:
        message = {"role": "assistant", "content": reply.text, "tool_calls": _calls_of(reply)}
        message["refusal"] = reply.additional_kwargs.get("refusal") or ""
        if isinstance(self._reader, Toolset):
            return self._reader.try_parse(message, finish_reason)
        if self._tools and (result := self._tools.try_parse(message, finish_reason)).calls:
            return only_call(result)
        return self._reader.try_parse(reply.text, "refusal" if message["refusal"] else finish_reason)

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        given = getattr(result[0], "message", None)
        reply = given if isinstance(given, AIMessage) else AIMessage(result[0].text)
        known = reply.response_metadata | (result[0].generation_info or {})
        read = self._read(reply, next((str(known[key]) for key in _FINISH_KEYS if known.get(key)), None))
        if self._on_report:
            self._on_report(read.report)
        if isinstance(read, ToolResult) and read.no_call:
            return []
        if not read.ok:
            raise Rejected(read.report, reply, [reply, *_answers(reply, read)])
        return read.value

    def parse(self, text: str) -> Any:
        return self.parse_result([Generation(text=text)])

    def asking(self, model: Runnable[Any, Any], max_attempts: int = 3) -> Runnable[Any, Any]:
        """`model | parser`, with fallbacks that show the model its reply and what was wrong with it."""

        def start(given: Any) -> dict[str, Any]:
            return {"messages": convert_to_messages([given] if isinstance(given, str) else given)}

        def messages(state: dict[str, Any]) -> list[BaseMessage]:
            return [*state["messages"], *getattr(state.get("rejected"), "messages", ())]

        attempt = RunnableLambda(messages) | model | self
        again = [attempt] * (max_attempts - 1)
        return RunnableLambda(start) | attempt.with_fallbacks(
            again, exceptions_to_handle=(Rejected,), exception_key="rejected"
        )
