"""The messages that a dialogue starts from, and the requests that it gives."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import deepcopy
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


def _plain(value: Any) -> Any:
    return value.model_dump(exclude_none=True) if hasattr(value, "model_dump") else value


class Chat:
    """Takes messages to the core and back, so that they are sent as they were given."""

    def __init__(self, task: Task, system: str | None) -> None:
        given = [{"role": "user", "content": task}] if isinstance(task, str) else task
        messages = [_plain(one) for one in given] if isinstance(given, Iterable) else []
        if not messages or not all(isinstance(one, Mapping) and "role" in one for one in messages):
            raise TypeError("a task is a str, or a list of one or more dicts with `role` and `content`")
        first = [] if system is None else [{"role": "system", "content": system}]
        self.messages = first + [deepcopy(dict(one)) for one in messages]
        self._objects: list[object] = []

    def stand_in(self, value: object) -> object:
        """For what JSON cannot hold, such as an image's bytes."""
        if hasattr(value, "model_dump"):
            return _plain(value)
        self._objects.append(value)
        return {_STAND_IN: len(self._objects) - 1}

    def request(self, fields: dict[str, Any] | None, *, rewrites_task: bool) -> Request | None:
        if fields is None:
            return None
        kept = len(self.messages) - (rewrites_task and self.messages[-1]["role"] == "user")
        fields["messages"] = deepcopy(self.messages[:kept]) + self._restored(fields["messages"][kept:])
        return Request(**fields)

    def _restored(self, value: Any) -> Any:
        if self._objects and isinstance(value, list):
            return [self._restored(item) for item in value]
        if not self._objects or not isinstance(value, dict):
            return value
        if _STAND_IN in value:
            return deepcopy(self._objects[value[_STAND_IN]])
        return {key: self._restored(member) for key, member in value.items()}
