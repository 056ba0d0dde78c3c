"""The user's own OpenAI or Anthropic client as a model."""

from __future__ import annotations

import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any

from . import _native
from ._dialogue import Message

Json = dict[str, Any]
_SYSTEM_ROLES = ("system", "developer")
# Anthropic demands a limit, and for some models its SDK wants a stream for a higher one.
_ANTHROPIC_MAX_TOKENS = 8192


class ClientModel:
    """Takes a prompt or messages, and perhaps the schema. If its client is async, so is it."""

    def __init__(
        self,
        create: Callable[..., Any],
        write: Callable[[list[Message], Any], Json],
        read: Callable[[Any], Json],
    ) -> None:
        self._create, self._write, self._read = create, write, read
        self.is_async = inspect.iscoroutinefunction(inspect.unwrap(create))

    def __call__(self, messages: str | list[Message], schema: Any = None) -> Any:
        chat = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        response = self._create(**self._write(chat, schema))
        return self._awaited(response) if inspect.isawaitable(response) else self._read(response)

    async def _awaited(self, response: Awaitable[Any]) -> Json:
        return self._read(await response)


def _check(settings: Json) -> None:
    for name in {"messages", "stream"} & {name for name, value in settings.items() if value}:
        raise TypeError(f"`{name}` cannot be set here: the loop writes the messages, and reads whole replies")


def from_openai(client: Any, model: str, *, structured: bool = False, **settings: Any) -> ClientModel:
    """`client` is an `OpenAI` or `AsyncOpenAI`. `settings`, such as `temperature`, go into each call."""
    _check(settings)

    def write(messages: list[Message], schema: Any) -> Json:
        request = {**settings, "model": model, "messages": messages}
        if structured and isinstance(schema, dict):
            request["response_format"] = _native.response_format(schema)
        return request

    return ClientModel(client.chat.completions.create, write, read_openai)


def read_openai(response: Any) -> Json:
    body = response if isinstance(response, str) else response.model_dump_json(warnings=False)
    return _native.read_chat_completion(body)


def from_anthropic(client: Any, model: str, *, structured: bool = False, **settings: Any) -> ClientModel:
    """`client` is an `Anthropic` or `AsyncAnthropic`. `settings`, such as `max_tokens`, go into each call."""
    _check(settings)

    def write(messages: list[Message], schema: Any) -> Json:
        request = {"max_tokens": _ANTHROPIC_MAX_TOKENS, **settings, "model": model}
        request["messages"] = [message for message in messages if message["role"] not in _SYSTEM_ROLES]
        system = [
            settings.get("system"),
            *(one["content"] for one in messages if one["role"] in _SYSTEM_ROLES),
        ]
        if system := [content for content in system if content]:
            request["system"] = system[0] if len(system) == 1 else [b for one in system for b in _blocks(one)]
        if structured and isinstance(schema, dict):
            output = {"type": "json_schema", "schema": _for_anthropic(schema)}
            request["output_config"] = {**settings.get("output_config", {}), "format": output}
        return request

    return ClientModel(client.messages.create, write, read_anthropic)


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _has_map(schema: object) -> bool:
    if isinstance(schema, dict):
        is_open = schema.get("type") == "object" and "properties" not in schema
        takes_own_keys = isinstance(schema.get("additionalProperties"), dict) or "patternProperties" in schema
        return is_open or takes_own_keys or _has_map(list(schema.values()))
    return isinstance(schema, list) and any(map(_has_map, schema))


def _for_anthropic(schema: Json) -> Json:
    import anthropic

    advice = "ask without structured=True"
    # Its objects are closed, so the map would come back empty, and valid.
    if _has_map(schema):
        raise ValueError(f"Anthropic's structured output has no maps, and this schema has one; {advice}")
    try:
        return dict(anthropic.transform_schema(schema))
    except (ValueError, AssertionError) as error:
        raise ValueError(
            f"Anthropic's structured output does not take this schema ({error}); {advice}"
        ) from error


def read_anthropic(message: Any) -> Json:
    texts = "".join(block.text for block in message.content if block.type == "text")
    calls = [
        json.dumps(block.input, ensure_ascii=False) for block in message.content if block.type == "tool_use"
    ]
    return {
        "text": "\n".join(filter(None, [texts, *calls])),
        "reasoning": "".join(block.thinking for block in message.content if block.type == "thinking"),
        "finish_reason": message.stop_reason,
        "usage": message.usage,
    }
