"""Runs a dialogue with a model, blocking or async."""

from __future__ import annotations

import inspect
import time
from collections.abc import Awaitable, Callable
from os import PathLike
from typing import TYPE_CHECKING, Any

from ._chat import Request, Task
from ._clients import ClientModel
from ._compiled import PackLike, SchemaLike
from ._dialogue import recorded
from ._log import log_warnings
from ._loops import Reply
from ._pack import Options
from ._parser import Parser
from ._records import GenerateReport

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _ask(model: Callable[[Any], Any], request: Request, task: Task) -> Any:
    if isinstance(model, ClientModel):
        return model(request.messages, request.schema)
    return model(request.prompt if isinstance(task, str) else request.messages)


def _logged(report: GenerateReport) -> GenerateReport:
    log_warnings(report.warnings if report.status == "valid" else [])
    return report


def generate(
    task: Task,
    model: Callable[[Any], Reply],
    schema: SchemaLike | None = None,
    *,
    pack: PackLike | None = None,
    max_attempts: int = 3,
    backoff: float = 1,
    context: Any = None,
    system: str | None = None,
    grounded: bool = False,
    history_db: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> GenerateReport:
    """Asks `model` for a document, repairs the reply, and asks again only where that is not enough.

    The model is given what `task` is: a text, or a list of messages.
    """
    dialogue = Parser(schema, pack, **options).dialogue(
        task, max_attempts=max_attempts, backoff=backoff, context=context, system=system, grounded=grounded
    )
    with recorded(dialogue, history_db) as feed:
        while request := dialogue.next():
            if request.delay:
                time.sleep(request.delay)
            feed(_ask(model, request, task))
    return _logged(dialogue.report)


async def agenerate(
    task: Task,
    model: Callable[[Any], Awaitable[Reply] | Reply],
    schema: SchemaLike | None = None,
    *,
    pack: PackLike | None = None,
    max_attempts: int = 3,
    backoff: float = 1,
    context: Any = None,
    system: str | None = None,
    grounded: bool = False,
    history_db: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> GenerateReport:
    """`generate` with an async model. It starts no thread and no task, so cancelling it cancels the call."""
    # It takes longer to import than all of this package.
    import asyncio

    if isinstance(model, ClientModel) and not model.is_async:
        raise TypeError("this client would block the event loop; give agenerate the SDK's async client")
    dialogue = Parser(schema, pack, **options).dialogue(
        task, max_attempts=max_attempts, backoff=backoff, context=context, system=system, grounded=grounded
    )
    with recorded(dialogue, history_db) as feed:
        while request := dialogue.next():
            await asyncio.sleep(request.delay)
            reply = _ask(model, request, task)
            feed(await reply if inspect.isawaitable(reply) else reply)
    return _logged(dialogue.report)
