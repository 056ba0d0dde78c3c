"""Instructor, with replies that are repaired before they cost a retry."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, wraps
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar, get_origin

try:
    from instructor import Instructor, Mode
    from instructor.core import Hooks
    from instructor.core.exceptions import ResponseParsingError
    from instructor.utils.core import prepare_response_model
except ImportError as error:
    raise ImportError("this needs Instructor: pip install 'rulemend[instructor]'") from error

from ._adapters import OnReport, has_call, only_call, tell
from ._clients import read_anthropic, read_openai
from ._compiled import PackLike
from ._native import Report
from ._pack import Options
from ._parser import Parser, ParseResult
from ._toolset import Toolset

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Rejected", "mend"]

C = TypeVar("C", bound="Instructor[Any]")

# Without a call in the message, Instructor would not ask for the reply to be read.
_STAND_IN = SimpleNamespace(arguments="")


class Rejected(ResponseParsingError):
    """Instructor sends this message to the model, and asks again."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.retry_prompt or "")
        self.report = report

    def __reduce__(self) -> tuple[Any, tuple[Report]]:
        return type(self), (self.report,)


@dataclass
class _Request:
    """One `create`, with its retries."""

    parser: Parser[Any]
    tools: Toolset | None
    on_report: OnReport | None
    response: Any = None

    def _message(self) -> Any:
        choices = getattr(self.response, "choices", None)
        return choices[0].message if choices else None

    def receive(self, response: Any) -> None:
        self.response = response
        message = self._message()
        if self.tools and message and not message.tool_calls and not message.function_call:
            message.function_call = _STAND_IN

    def read(self, extracted: str, context: Any) -> ParseResult[Any]:
        """Instructor's own extract has lost the talk, the reasoning and any second answer."""
        message, is_anthropic = self._message(), hasattr(self.response, "stop_reason")
        if not message and not is_anthropic:
            return self.parser.try_parse(extracted, context=context)
        if message and message.function_call is _STAND_IN:
            message.function_call = None
        if self.tools and has_call(calls := self.tools.try_parse(self.response, context=context), self.tools):
            return only_call(calls)
        reply = (read_anthropic if is_anthropic else read_openai)(self.response)
        return self.parser.try_parse(reply["text"], reply["finish_reason"], context)


_request: ContextVar[_Request] = ContextVar("rulemend_request")


def _validate_json(cls: Any, /, text: str, *, context: Any = None, **settings: Any) -> Any:
    request = _request.get(None)
    # A cache of Instructor's holds no response.
    if request is None or request.response is None:
        return cls.__base__.model_validate_json(text, context=context, **settings)
    result = request.read(text, context)
    tell(result.report, request.on_report)
    if not result.ok:
        raise Rejected(result.report)
    return result.value


def mend(
    client: C, pack: PackLike | None = None, *, on_report: OnReport | None = None, **options: Unpack[Options]
) -> C:
    """A copy of an Instructor client whose replies rulemend reads. `on_report` gets each one's report."""
    if not isinstance(client, Instructor):
        raise TypeError("mend takes a client from instructor.from_openai, from_provider or the like")
    create, is_by_tool = client.create_fn, "tool" in client.mode.value

    @lru_cache(maxsize=256)
    def compiled(wanted: Any) -> tuple[type, Parser[Any], Toolset | None]:
        base: Any = prepare_response_model(wanted)
        members = {"model_validate_json": classmethod(_validate_json), "__doc__": base.__doc__}
        mending = type(base)(base.__name__, (base,), members | {"__module__": base.__module__})
        name = base.model_json_schema().get("title", base.__name__)
        return (
            mending,
            Parser(base, pack, **options),
            Toolset({name: base}, pack, **options) if is_by_tool else None,
        )

    @contextmanager
    def reading(settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
        wanted = settings.get("response_model")
        is_several = get_origin(wanted) is Iterable or client.mode in Mode.parallel_modes()
        if wanted is None or is_several or settings.get("stream"):
            yield settings
            return
        mending, parser, tools = compiled(wanted)
        request, hooks = _Request(parser, tools, on_report), (settings.get("hooks") or Hooks()).copy()
        hooks.on("completion:response", request.receive)
        token = _request.set(request)
        try:
            yield settings | {"response_model": mending, "hooks": hooks}
        finally:
            _request.reset(token)

    @wraps(create)
    def create_now(*args: Any, **settings: Any) -> Any:
        with reading(settings) as settings:
            return create(*args, **settings)

    @wraps(create)
    async def create_later(*args: Any, **settings: Any) -> Any:
        with reading(settings) as settings:
            return await create(*args, **settings)

    mended = copy.copy(client)
    mended.create_fn = create_later if inspect.iscoroutinefunction(create) else create_now
    if "responses" in vars(client):
        mended.responses = type(client.responses)(client=mended)
    return mended
