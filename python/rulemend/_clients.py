"""The user's own OpenAI or Anthropic client as a model."""

from __future__ import annotations

import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any

from . import _native
from ._chat import Message
from ._sdk import completion_of

Json = dict[str, Any]
_SYSTEM_ROLES = ("system", "developer")
# Anthropic demands a limit, and for some models its SDK wants a stream for a higher one.
_ANTHROPIC_MAX_TOKENS = 8192


class ClientModel:
    """Takes a prompt or messages, and perhaps the schema. If its client is async, so is it."""

    def __init__(self, create: Callable[..., Any], write: Callable[[list[Message], Any], Json]) -> None:
        self._create, self._write = create, write
        self.is_async = inspect.iscoroutinefunction(inspect.unwrap(create))

    def __call__(self, messages: str | list[Message], schema: Any = None) -> Any:
        chat = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        response = self._create(**self._write(chat, schema))
        return self._awaited(response) if inspect.isawaitable(response) else _read(response)

    async def _awaited(self, response: Awaitable[Any]) -> Json:
        return _read(await response)


def _read(response: object) -> Json:
    # An SDK gives the body as text if the server does not call it JSON.
    return completion_of(json.loads(response) if isinstance(response, str) else response)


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

    return ClientModel(client.chat.completions.create, write)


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
            output = _native.anthropic_format(schema)
            request["output_config"] = {**settings.get("output_config", {}), "format": output}
        return request

    return ClientModel(client.messages.create, write)


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
