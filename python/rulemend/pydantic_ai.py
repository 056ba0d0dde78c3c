"""A capability for Pydantic AI that repairs outputs and tool calls before they cost a retry."""

from __future__ import annotations

import copy
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

try:
    from pydantic import ValidationError
    from pydantic_ai import (
        ModelResponse,
        ModelRetry,
        RunContext,
        TextPart,
        ToolCallPart,
        ToolDefinition,
        UnexpectedModelBehavior,
    )
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.models import Model, ModelRequestContext, ModelRequestParameters, StreamedResponse
    from pydantic_ai.output import OutputContext
except ImportError as error:
    raise ImportError("this needs Pydantic AI: pip install 'rulemend[pydantic-ai]'") from error

from ._adapters import OnReport, tell
from ._compiled import PackLike
from ._native import PackError
from ._pack import Options
from ._parser import Parser, ParseResult
from ._pydantic_ai_model import Waiting, message_of
from ._toolset import ToolCall, ToolResult, Toolset

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Mend"]

Json = dict[str, Any]
Validate = Callable[[Any], Awaitable[Any]]

# A class may accept what its JSON Schema does not, as one with a validator of its own does.
_OF_SCHEMA = {
    "required",
    "type",
    "option",
    "range",
    "pattern",
    "length",
    "count",
    "unique",
    "unknown-key",
    "schema",
}
_ANY_OBJECT = {"type": "object"}
_NOT_NOW = "Not run: `{}` may not be called now. Go on without it."
_TOO_LATE = (
    "A tool call came after text that was already streamed as the answer; use run or run_stream_events."
)


def _is_for_class(result: ParseResult[Any]) -> bool:
    return not result.ok and all(problem.code in _OF_SCHEMA for problem in result.report.problems)


def _is_readable(schema: object) -> bool:
    with suppress(PackError):
        return bool(Toolset({"tool": schema}))
    return False


def _readable_part(schema: Json) -> Json:
    """A provider may take what is no JSON Schema, such as `"type": "any"`. The rest of it still counts."""
    if _is_readable(schema):
        return schema
    part: Json = {"type": "object"}
    for keyword in "$defs", "additionalProperties", "required":
        if keyword in schema and _is_readable(larger := part | {keyword: schema[keyword]}):
            part = larger
    if isinstance(properties := schema.get("properties"), dict):
        part["properties"] = {
            key: own if _is_readable(part | {"properties": {key: own}}) else True
            for key, own in properties.items()
        }
    return part


def _class_takes(ctx: RunContext[Any], call: ToolCall) -> bool:
    def takes(arguments: object) -> bool:
        with suppress(ValidationError):
            tool.args_validator.validate_json(json.dumps(arguments), context=ctx.validation_context)
            return True
        return False

    tool = ((ctx.tool_manager and ctx.tool_manager.tools) or {})[call.name]
    # A tool that was made from a schema has no class, and its validator takes anything.
    return takes(call.arguments) and not takes(None)


def _may_be_called(name: str, request: ModelRequestContext) -> bool:
    choice = {**(request.model.settings or {}), **(request.model_settings or {})}.get("tool_choice")
    chosen = getattr(choice, "function_tools", [] if choice == "none" else choice)
    is_output = any(tool.name == name for tool in request.model_request_parameters.output_tools)
    return is_output or not isinstance(chosen, list) or name in chosen


class Mend(AbstractCapability[Any]):
    """Use it as `Agent(model, capabilities=[Mend()])`. `on_report` gets the report on each thing read."""

    def __init__(
        self, pack: PackLike | None = None, *, on_report: OnReport | None = None, **options: Unpack[Options]
    ) -> None:
        self._pack, self._on_report, self._options = pack, on_report, options
        self._compiled = lru_cache(maxsize=256)(self._compile)
        # Of the last request: its tools, its stream until that has ended, and the verdict on its reply.
        self._offered = ModelRequestParameters()
        self._stream: StreamedResponse | None = None
        self._verdict: ToolResult | None = None
        self._is_in_text = False

    async def for_run(self, ctx: RunContext[Any]) -> Mend:
        return copy.copy(self)

    def _compile(self, tools: str) -> Toolset:
        schemas = json.loads(tools)
        try:
            return Toolset(schemas, self._pack, **self._options)
        except PackError:
            schemas = {name: _readable_part(schema) for name, schema in schemas.items()}
            return Toolset(schemas, self._pack, **self._options)

    def _schemas(self) -> Json:
        tools = [*self._offered.function_tools, *self._offered.output_tools]
        return {tool.name: tool.parameters_json_schema for tool in tools}

    def _tools_of(self, offered: ModelRequestParameters) -> Toolset | None:
        self._offered = offered
        return self._compiled(json.dumps(schemas)) if (schemas := self._schemas()) else None

    def get_wrapper_model(self, model: Model) -> Model:
        self._stream = self._verdict = None
        return Waiting(model, self._tools_of, lambda stream: setattr(self, "_stream", stream))

    def _judged(self, ctx: RunContext[Any], response: ModelResponse) -> ToolResult | None:
        """The verdict on the calls of a reply. None if it is an answer in text, which the output judges."""
        if (tools := self._tools_of(self._offered)) is None:
            return None
        result = tools.try_parse(message := message_of(response))
        if _is_for_class(result):
            as_written = self._compiled(json.dumps(dict.fromkeys(self._schemas(), _ANY_OBJECT))).try_parse(
                message
            )
            if as_written.ok and all(_class_takes(ctx, call) for call in as_written.calls):
                result = as_written
        # Text that has the form of a call may be the document that the output asks for.
        is_called = response.tool_calls or any(call.name in tools for call in result.calls)
        # The framework asks again after an empty reply, unless the output is a file or may be None.
        is_empty = [problem.code for problem in result.report.problems] == ["empty"]
        if result.no_call or is_empty or (self._offered.output_object and not is_called):
            return None
        tell(result.report, self._on_report)
        self._is_in_text = not response.tool_calls
        return result

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """Judges the reply as a whole, and takes out the calls that a server left in the text."""
        self._offered, self._stream = request_context.model_request_parameters, None
        self._verdict = result = self._judged(ctx, response) if self._verdict is None else self._verdict
        if result is None:
            return response
        if response.tool_calls:
            for part, call in zip(response.tool_calls, result.calls, strict=False):
                part.tool_name = call.name or part.tool_name
            return response
        if not result.ok:
            raise ModelRetry(result.report.retry_prompt or "")
        for call in result.calls:
            if not _may_be_called(call.name, request_context):
                raise ModelRetry(_NOT_NOW.format(call.name))
        calls = [ToolCallPart(call.name, json.dumps(call.arguments)) for call in result.calls]
        for part, call in zip(calls, result.calls, strict=True):
            call.id = part.tool_call_id
        others = [part for part in response.parts if not isinstance(part, TextPart)]
        return replace(response, parts=[*others, *([TextPart(result.text)] if result.text else []), *calls])

    def _verdict_on_stream(self, ctx: RunContext[Any]) -> ToolResult | None:
        """`run_stream` validates its output before the hook above has seen the reply."""
        if self._verdict is None and self._stream:
            self._verdict = self._judged(ctx, self._stream.get())
        return self._verdict

    def _arguments(self, ctx: RunContext[Any], tool: ToolDefinition, call: ToolCallPart, args: Any) -> Any:
        """The arguments of one call, by the verdict on its whole reply."""
        result = self._verdict_on_stream(ctx)
        own = [one for one in result.calls if one.id == call.tool_call_id] if result is not None else []
        # The call is from an earlier run, or another capability has changed it, or its id is not its own.
        if result is None or (result.ok and len(own) != 1):
            schemas = json.dumps({tool.name: tool.parameters_json_schema})
            result = self._compiled(schemas).try_parse({"name": tool.name, "arguments": args})
            own = result.calls
        if not result.ok:
            raise ModelRetry((own and own[0].message) or result.report.retry_prompt or "")
        return args if result.report.status == "valid" else json.dumps(own[0].arguments)

    async def wrap_tool_validate(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Any,
        handler: Validate,
    ) -> Any:
        return await handler(args if ctx.partial_output else self._arguments(ctx, tool_def, call, args))

    async def wrap_output_validate(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: Validate
    ) -> Any:
        if ctx.partial_output or output_context.object_def is None:
            return await handler(output)
        if output_context.tool_def and output_context.tool_call:
            return await handler(
                self._arguments(ctx, output_context.tool_def, output_context.tool_call, output)
            )
        last = self._stream.get() if self._stream else ctx.messages[-1]
        reason = message_of(last)["finish_reason"] if isinstance(last, ModelResponse) else None

        def read(schema: Json) -> tuple[ParseResult[Any], Any]:
            result = Parser(schema, self._pack, **self._options).try_parse(output, reason)
            return result, output if result.report.status == "valid" else json.dumps(result.value)

        result, text = read(output_context.object_def.json_schema)
        if _is_for_class(result) and (as_written := read(_ANY_OBJECT))[0].ok:
            with suppress(ValidationError):
                value = await handler(as_written[1])
                tell(as_written[0].report, self._on_report)
                return value
        tell(result.report, self._on_report)
        if not result.ok:
            raise ModelRetry(result.report.retry_prompt or "")
        return await handler(text)

    async def wrap_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: Validate
    ) -> Any:
        """Only `run_stream` makes an output of text that holds a call, and it cannot take that back."""
        if not ctx.partial_output and not output_context.tool_def:
            verdict = self._verdict_on_stream(ctx)
            if verdict is not None and self._is_in_text:
                raise UnexpectedModelBehavior(_TOO_LATE)
        return await handler(output)
