"""The document loop with the calls left to the caller."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

from . import _native
from ._log import logged
from ._loops import Reply, completion_of, recording
from ._native import Report
from ._pack import Options
from ._records import GenerateAttempt, GenerateReport, Problem, Usage, hiding

if TYPE_CHECKING:
    from ._pydantic import Target

Message = dict[str, Any]
Task = str | Iterable[Mapping[str, Any]]


@dataclass(frozen=True)
class Request:
    """One call to a model. `prompt` is the messages as one text, and `delay` the seconds to wait first."""

    # They hold the user's text, and requests get logged.
    messages: list[Message] = field(repr=False)
    prompt: str = field(repr=False)
    schema: Any = field(repr=False)
    delay: float


def _is_text(part: object) -> bool:
    return isinstance(part, Mapping) and isinstance(part.get("text"), str)


def _text_of(message: Message) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if _is_text(part))
    if isinstance(content, str | None):
        return content or ""
    raise TypeError(f"a message's content is a str or a list of parts, not {type(content).__name__}")


def _messages_of(task: Task, system: str | None) -> list[Message]:
    given = [{"role": "user", "content": task}] if isinstance(task, str) else task
    messages = list(given) if isinstance(given, Iterable) else []
    if not messages or not all(
        isinstance(one, Mapping) and isinstance(one.get("role"), str) for one in messages
    ):
        raise TypeError("a task is a str, or a list of one or more dicts with `role` and `content`")
    first = [] if system is None else [{"role": "system", "content": system}]
    return first + [deepcopy(dict(message)) for message in messages]


def _with_text(message: Message, text: str) -> Message:
    """Keeps its other parts, such as images."""
    if not isinstance(parts := message.get("content"), list):
        return message | {"content": text}
    first = next(filter(_is_text, parts), {"type": "text"})
    return message | {"content": [*(part for part in parts if not _is_text(part)), {**first, "text": text}]}


class Dialogue:
    """Says what to ask, and takes the replies. It does no I/O. `Parser.dialogue` makes one."""

    def __init__(
        self,
        compiled: tuple[_native.Pack, Target | None],
        task: tuple[Task, str | None],
        settings: tuple[int, float, bool],
        options: Options,
        context: Any,
    ) -> None:
        (self._pack, self._target), self._context = compiled, context
        self._given = _messages_of(*task)
        texts = [{"role": message["role"], "content": _text_of(message)} for message in self._given]
        self._native = self._pack.dialogue(texts, settings, options)
        self._instances: dict[int, Any] = {}

    def next(self) -> Request | None:
        """What to ask the model now, or None at the end. It stays the same until a reply is fed."""
        if (request := self._native.request()) is None:
            return None
        messages, prompt, schema, delay = request
        given = deepcopy(self._given)
        if given[-1]["role"] == "user":
            given[-1] = _with_text(given[-1], messages[len(given) - 1]["content"])
        return Request(given + messages[len(given) :], prompt, schema, delay)

    def feed(self, reply: Reply) -> GenerateAttempt:
        """Takes the model's text, its provider's response, or a dict with `text` and `finish_reason`."""
        hearing = self._target.hearing(self._context) if self._target else None
        attempt = self._attempt(self._native.feed(completion_of(reply), hearing))
        logged(attempt.report, self._pack)
        if hearing and attempt.report.status != "rejected":
            self._instances[attempt.number] = hearing.value_of(attempt.report.document)
        return attempt

    @property
    def report(self) -> GenerateReport:
        """The outcome. Until `next` gives None, its status is `unfinished`."""
        ended, chosen = self._native.report()
        report = GenerateReport(
            ended,
            attempts=[self._attempt(attempt) for attempt in ended["attempts"]],
            warnings=[Problem(warning) for warning in ended["warnings"]],
            usage=Usage(ended["usage"]),
            instance=self._instances.get(chosen or 0),
        )
        return hiding(report, "document", "instance") if self._pack.has_secrets() else report

    def _attempt(self, fields: dict[str, Any]) -> GenerateAttempt:
        attempt = GenerateAttempt(fields, report=Report(fields["report"]), usage=Usage(fields["usage"]))
        return hiding(attempt, "reply") if self._pack.has_secrets() else attempt


@contextmanager
def recorded(dialogue: Dialogue, database: str | PathLike[str] | None) -> Iterator[Callable[[Reply], object]]:
    """Gives a `feed` that also writes each attempt to the history."""
    if database is None:
        yield dialogue.feed
        return
    with recording(database, "generate", None, _text_of(dialogue._given[-1])) as run:

        def feed(reply: Reply) -> None:
            dialogue.feed(reply)
            run.add_last(dialogue._native, dialogue._pack.has_secrets())

        yield feed
    run.end(dialogue.report.status, None)
