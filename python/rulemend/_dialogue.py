"""The document loop with the calls left to the caller."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any

from . import _native
from ._chat import Chat, Request
from ._log import logged
from ._loops import Reply, attach, completion_of, recording
from ._native import Report
from ._records import GenerateAttempt, GenerateReport, Problem, Usage, ValueEvidence, hiding

if TYPE_CHECKING:
    from ._pydantic import Target


class Dialogue:
    """Says what to ask, and takes the replies. It does no I/O. `Parser.dialogue` makes one."""

    def __init__(
        self, native: _native.Dialogue, chat: Chat, pack: _native.Pack, target: Target | None, context: Any
    ) -> None:
        self._native, self._chat, self._pack = native, chat, pack
        self._target, self._context = target, context
        self._instance: Any = None

    def next(self) -> Request | None:
        """What to ask the model now, or None at the end. It stays the same until a reply is fed."""
        return self._chat.request(self._native.request(), rewrites_task=True)

    def feed(self, reply: Reply) -> GenerateAttempt:
        """Takes the model's text, its provider's response, or a dict with `text` and `finish_reason`."""
        validator = self._target.validator(self._context) if self._target else None
        attempt = self._attempt(self._native.feed(completion_of(reply), validator))
        logged(attempt.report, self._pack)
        if validator and attempt.report.status != "rejected":
            self._instance = validator.value_of(attempt.report.document)
        return attempt

    @property
    def report(self) -> GenerateReport:
        """The outcome. Until `next` gives None, its status is `unfinished`."""
        ended = self._native.report()
        report = GenerateReport(
            ended,
            attempts=[self._attempt(attempt) for attempt in ended["attempts"]],
            warnings=[Problem(warning) for warning in ended["warnings"]],
            usage=Usage(ended["usage"]),
            instance=self._instance,
        )
        if "evidence" in ended:
            report["evidence"] = [ValueEvidence(item) for item in ended["evidence"]]
        return hiding(report, "document", "instance") if self._pack.has_secrets() else report

    def _attempt(self, fields: dict[str, Any]) -> GenerateAttempt:
        attempt = GenerateAttempt(fields, report=Report(fields["report"]), usage=Usage(fields["usage"]))
        return hiding(attempt, "reply") if self._pack.has_secrets() else attempt


@contextmanager
def recorded(dialogue: Dialogue, database: str | PathLike[str] | None) -> Iterator[Callable[[Reply], object]]:
    """Gives a `feed` that also writes each attempt to the history. An exception gets the report so far."""
    with recording(database, "generate", None, dialogue._native.task) as run:

        def feed(reply: Reply) -> None:
            dialogue.feed(reply)
            run.add_last(dialogue._native, dialogue._pack.has_secrets())

        try:
            yield dialogue.feed if database is None else feed
        except Exception as error:
            attach(error, dialogue.report)
            raise
    if database is not None:
        run.end(dialogue.report.status, None)
