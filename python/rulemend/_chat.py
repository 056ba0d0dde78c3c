"""The messages that a dialogue starts from, and the requests that it gives."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]
Task = str | Iterable[Mapping[str, Any]]

# No provider has this key.
_STAND_IN = "\0object"


@dataclass(frozen=True)
class Request:
    """One call to a model. `prompt` is the messages as one text, and `delay` the seconds to wait first."""

    # They hold the user's text, and requests get logged.
    messages: list[Message] = field(repr=False)
    prompt: str = field(repr=False)
    schema: Any = field(repr=False)
    delay: float


class Chat:
    """Takes messages to the core and back. What JSON cannot hold, such as an image's bytes, waits here."""

    def __init__(self, task: Task, system: str | None) -> None:
        given = [{"role": "user", "content": task}] if isinstance(task, str) else task
        messages = list(given) if isinstance(given, Iterable) else []
        if not messages or not all(isinstance(one, Mapping) and "role" in one for one in messages):
            raise TypeError("a task is a str, or a list of one or more dicts with `role` and `content`")
        self.messages = messages if system is None else [{"role": "system", "content": system}, *messages]
        self._objects: list[object] = []

    def stand_in(self, value: object) -> object:
        self._objects.append(value)
        return {_STAND_IN: len(self._objects) - 1}

    def request(self, fields: dict[str, Any] | None) -> Request | None:
        if fields is not None and self._objects:
            fields["messages"] = self._restored(fields["messages"])
        return None if fields is None else Request(**fields)

    def _restored(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._restored(item) for item in value]
        if not isinstance(value, dict):
            return value
        if _STAND_IN in value:
            return self._objects[value[_STAND_IN]]
        return {key: self._restored(member) for key, member in value.items()}
