"""A capability for Pydantic AI that repairs outputs and tool calls before they cost a retry."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

try:
    from pydantic import ValidationError
    from pydantic_ai import ModelResponse, ModelRetry, RunContext, TextPart, ToolCallPart, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.output import OutputContext
except ImportError as error:
    raise ImportError("this needs Pydantic AI: pip install 'rulemend[pydantic-ai]'") from error

from ._adapters import OnReport, has_call, only_call, tell
from ._compiled import PackLike
from ._pack import Options
from ._parser import Parser, ParseResult
from ._toolset import Toolset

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


def _finish_reason(ctx: RunContext[Any]) -> str | None:
    """While `run_stream` validates, the response is not among the messages yet."""
    last = ctx.messages[-1] if ctx.messages else None
    return last.finish_reason if isinstance(last, ModelResponse) else None


class Mend(AbstractCapability[Any]):
    """Use it as `Agent(model, capabilities=[Mend()])`. `on_report` gets the report on each thing read."""

    def __init__(
        self, pack: PackLike | None = None, *, on_report: OnReport | None = None, **options: Unpack[Options]
    ) -> None:
        self._pack, self._on_report, self._options = pack, on_report, options
        self._compiled = lru_cache(maxsize=256)(lambda tools: Toolset(json.loads(tools), pack, **options))

    def _toolset(self, schemas: dict[str, Json]) -> Toolset:
        return self._compiled(json.dumps(schemas))

    async def _validated(
        self, read: Callable[[Json], ParseResult[Any]], schema: Json, raw: Any, validate: Validate
    ) -> Any:
        def text_of(result: ParseResult[Any]) -> Any:
            return raw if result.report.status == "valid" else json.dumps(result.value)

        result = read(schema)
        is_for_class = not result.ok and all(problem.code in _OF_SCHEMA for problem in result.report.problems)
        if is_for_class and (as_written := read({"type": "object"})).ok:
            with suppress(ValidationError):
                value = await validate(text_of(as_written))
                tell(as_written.report, self._on_report)
                return value
        tell(result.report, self._on_report)
        if not result.ok:
            raise ModelRetry(result.report.retry_prompt or "")
        return await validate(text_of(result))

    async def _call(self, ctx: RunContext[Any], tool: ToolDefinition, args: Any, validate: Validate) -> Any:
        def read(schema: Json) -> ParseResult[Any]:
            call = {"name": tool.name, "arguments": args}
            return only_call(self._toolset({tool.name: schema}).try_parse(call, _finish_reason(ctx)))

        return await self._validated(read, tool.parameters_json_schema, args, validate)

    async def wrap_tool_validate(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Any,
        handler: Validate,
    ) -> Any:
        return await (handler(args) if ctx.partial_output else self._call(ctx, tool_def, args, handler))

    async def wrap_output_validate(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any, handler: Validate
    ) -> Any:
        def read(schema: Json) -> ParseResult[Any]:
            return Parser(schema, self._pack, **self._options).try_parse(output, _finish_reason(ctx))

        if ctx.partial_output or output_context.object_def is None:
            return await handler(output)
        if output_context.tool_def:
            return await self._call(ctx, output_context.tool_def, output, handler)
        return await self._validated(read, output_context.object_def.json_schema, output, handler)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """Respells the names of calls, and takes out those that a server left in the text."""
        offered = request_context.model_request_parameters
        schemas = {
            tool.name: tool.parameters_json_schema
            for tool in [*offered.function_tools, *offered.output_tools]
        }
        for parsed in response.tool_calls:
            if schemas and parsed.tool_name not in schemas:
                named = self._toolset(schemas).try_parse({"name": parsed.tool_name}).calls
                parsed.tool_name = named[0].name if named else parsed.tool_name
        if not schemas or response.tool_calls or not response.text:
            return response
        result = self._toolset(schemas).try_parse(response.text, response.finish_reason)
        # With no call in it, what the text says is for the output to judge.
        if not has_call(result, schemas):
            return response
        tell(result.report, self._on_report)
        if not result.ok:
            raise ModelRetry(result.report.retry_prompt or "")
        calls = [ToolCallPart(call.name, json.dumps(call.arguments)) for call in result.calls]
        return replace(
            response, parts=[*(part for part in response.parts if not isinstance(part, TextPart)), *calls]
        )
