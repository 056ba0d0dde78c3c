"""The keywords of a function, as a type that Pydantic can judge. The function is never called."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import ConfigDict, Field
from pydantic.fields import FieldInfo
from typing_extensions import NotRequired, TypedDict

_HAS_DEFAULT = Field(json_schema_extra={"x-rulemend-computed-default": True})


def keywords_of(name: str, function: Callable[..., Any]) -> Any:
    try:
        parameters = inspect.signature(function, eval_str=True).parameters.values()
    except (NameError, ValueError) as error:
        raise TypeError(f"the signature of the tool `{name}` cannot be read: {error}") from error
    fields = {
        one.name: _field(name, one)
        for one in parameters
        if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    }
    make: Any = TypedDict
    keywords = make(name, fields)
    is_open = any(one.kind is one.VAR_KEYWORD for one in parameters)
    keywords.__pydantic_config__ = ConfigDict(extra="allow" if is_open else "forbid")
    return keywords


def _field(tool: str, parameter: inspect.Parameter) -> Any:
    if parameter.kind is parameter.POSITIONAL_ONLY:
        raise TypeError(
            f"`{parameter.name}` of the tool `{tool}` is positional only, but a call names its arguments"
        )
    kind = Any if parameter.annotation is parameter.empty else parameter.annotation
    if isinstance(parameter.default, FieldInfo):
        return Annotated[kind, parameter.default]
    if parameter.default is parameter.empty:
        return kind
    # Left out, and not filled in: the function has its own default.
    return NotRequired[kind if parameter.default is None else Annotated[kind, _HAS_DEFAULT]]
