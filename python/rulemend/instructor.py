"""Instructor, with replies that are repaired before they cost a retry."""

from __future__ import annotations

import copy
import inspect
import operator
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, reduce, wraps
from typing import TYPE_CHECKING, Any, TypeVar, get_origin

try:
    from instructor import Instructor
    from instructor.core import Hooks
    from instructor.dsl.parallel import get_types_array
    from instructor.utils.core import prepare_response_model
except ImportError as error:
    raise ImportError("this needs Instructor: pip install 'rulemend[instructor]'") from error

from ._adapters import OnReport
from ._compiled import PackLike
from ._instructor_hooks import Reading, Rejected, Request, current, mending
from ._pack import Options
from ._parser import Parser
from ._toolset import Toolset

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Rejected", "mend"]

C = TypeVar("C", bound="Instructor[Any]")


def _name_of(model: Any) -> str:
    return str(model.model_json_schema().get("title", model.__name__))


def mend(
    client: C, pack: PackLike | None = None, *, on_report: OnReport | None = None, **options: Unpack[Options]
) -> C:
    """A copy of an Instructor client whose replies rulemend reads. `on_report` gets each one's report."""
    if not isinstance(client, Instructor):
        raise TypeError("mend takes a client from instructor.from_openai, from_provider or the like")
    create, is_by_tool = client.create_fn, "tool" in client.mode.value

    @lru_cache(maxsize=256)
    def compiled(wanted: Any, is_stream: bool) -> tuple[Any, Reading]:
        """What to ask Instructor for, and how to read the reply."""
        base: Any = prepare_response_model(wanted)
        whole = getattr(base, "_original_model", base) if is_stream else base
        # With `Iterable`, each item may be a call of its own.
        is_several = is_by_tool and get_origin(wanted) is Iterable
        items = get_types_array(wanted) if is_several and not is_stream else ()
        classes = {_name_of(item): item for item in items} | {_name_of(base): whole}
        tools = Toolset(classes, pack, **options) if is_by_tool else None
        model = Iterable[reduce(operator.or_, map(mending, items))] if items else mending(base)  # type: ignore[misc]
        return model, Reading(Parser(whole, pack, **options), tools, next(iter(classes)), is_several)

    @contextmanager
    def asking(settings: dict[str, Any]) -> Iterator[Request | None]:
        if (wanted := settings.get("response_model")) is None:
            yield None
            return
        is_stream = bool(settings.get("stream"))
        model, reading = compiled(wanted, is_stream)
        request = Request(reading, on_report, settings.get("context"))
        hooks = (settings.get("hooks") or Hooks()).copy()
        if not is_stream:
            hooks.on("completion:response", request.receive)
            hooks.on("parse:error", request.restore)
        settings.update(response_model=model, hooks=hooks)
        token = current.set(request)
        try:
            yield request
        finally:
            request.restore()
            current.reset(token)

    @wraps(create)
    def create_now(*args: Any, **settings: Any) -> Any:
        with asking(settings) as request:
            result = create(*args, **settings)
            return request.checked(result) if request else result

    @wraps(create)
    async def create_later(*args: Any, **settings: Any) -> Any:
        with asking(settings) as request:
            result = await create(*args, **settings)
            return request.checked(result) if request else result

    mended = copy.copy(client)
    mended.create_fn = create_later if inspect.iscoroutinefunction(create) else create_now
    if "responses" in vars(client):
        mended.responses = type(client.responses)(client=mended)
    return mended
