"""The objects of the providers' SDKs, as the plain data that the core reads."""

from __future__ import annotations

import dataclasses
from enum import Enum
from typing import Any

from . import _native


def as_json(value: Any) -> object:
    """What stands for a value that JSON cannot hold. Raises for one that is no SDK's."""
    if hasattr(value, "model_dump"):
        return value.model_dump(warnings=False)
    if isinstance(value, Enum):
        return value.name
    # Gemini's thought signatures and images.
    if isinstance(value, bytes):
        return ""
    return dataclasses.asdict(value)


def is_object(reply: object) -> bool:
    """Whether it is an SDK's object, or a list of them."""
    first = reply[0] if isinstance(reply, list) and reply else reply
    return hasattr(first, "model_dump")


def message_of(reply: object, *, is_stream: bool = False) -> Any:
    """The reply as plain data, or None if it is in no provider's form."""
    return _native.message_of(reply, as_json, is_stream)


def completion_of(reply: object) -> dict[str, Any]:
    return _native.read_completion(reply, as_json)
