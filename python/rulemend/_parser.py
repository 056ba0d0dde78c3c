"""A class or a schema, compiled once, that turns replies into values."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast, overload

from . import _native, _sdk
from ._compiled import PackLike, SchemaLike, resolve, target_of
from ._dialogue import Dialogue, Task
from ._log import log_warnings, logged
from ._native import Report
from ._pack import Options, Pack
from ._stream import Stream

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._pydantic import Hearing, Target

T = TypeVar("T")


class NormalizationError(ValueError):
    """A reply was rejected. `field_path` (a JSON Pointer) and `dotted_path` lead to the first problem."""

    def __init__(self, report: Report) -> None:
        problems = report.problems
        self.message = "; ".join(f"{p.pointer}: {p.message}" if p.pointer else p.message for p in problems)
        self.field_path = problems[0].pointer if problems else ""
        self.dotted_path = problems[0].dotted_path if problems else ""
        self.retry_prompt = report.retry_prompt or ""
        self.report = report
        super().__init__(self.message)

    def __reduce__(self) -> tuple[Any, tuple[Report]]:
        return type(self), (self.report,)


@dataclass(frozen=True)
class ParseResult(Generic[T]):
    """A value with its report. It is true only if the reply was accepted; if not, `value` is None."""

    ok: bool
    # A document may hold a secret, and results get logged.
    value: T | None = field(repr=False)
    report: Report

    def __bool__(self) -> bool:
        return self.ok


def read(
    native: _native.Pack, target: Target | None, reply: object, options: Options, context: Any
) -> ParseResult[Any]:
    if isinstance(reply, bytes | bytearray):
        reply = reply.decode(errors="surrogateescape")
    hearing = target.hearing(context) if target else None
    if not isinstance(reply, str):
        # The class may take it as its own, and is then not asked again.
        is_taken = bool(hearing and not native.has_rules() and hearing.try_as_given(reply))
        is_object = _sdk.is_object(reply)
        is_message = not is_taken if is_object else is_taken and native.is_message(reply, _sdk.as_json)
        if is_message and (message := _sdk.message_of(reply)) is not None:
            return read_message(native, target, message, options, context)
    if hearing is None:
        return _result(native, None, native.normalize(reply, options))
    return _result(native, hearing, native.normalize_for(reply, options, (hearing, hearing.as_json)))


def read_message(
    native: _native.Pack, target: Target | None, message: object, options: Options, context: Any
) -> ParseResult[Any]:
    """For what is known to be a provider's reply, whatever keys the document has."""
    hearing = target.hearing(context) if target else None
    return _result(native, hearing, native.normalize_message(message, options, hearing))


def _result(native: _native.Pack, hearing: Hearing | None, report: Report) -> ParseResult[Any]:
    if logged(report, native).status == "rejected":
        return ParseResult(False, None, report)
    return ParseResult(True, hearing.value_of(report.document) if hearing else report.document, report)


def for_reply(options: Options, finish_reason: str | None, source: str | None) -> Options:
    if finish_reason is not None:
        options = {**options, "finish_reason": finish_reason}
    return options if source is None else {**options, "source": source}


def accepted(result: ParseResult[T]) -> ParseResult[T]:
    if not result.ok:
        raise NormalizationError(result.report)
    log_warnings(result.report.warnings)
    return result


class Parser(Generic[T]):
    """Repairs replies into instances of a class, or into documents of a schema.

    Threads can share one, and it pickles if its class does.
    """

    __slots__ = ("_native", "_options", "_target")

    @overload
    def __init__(self, schema: type[T], pack: PackLike | None = None, **options: Unpack[Options]) -> None: ...
    @overload
    def __init__(
        self: Parser[Any], schema: object = None, pack: PackLike | None = None, **options: Unpack[Options]
    ) -> None: ...
    def __init__(
        self, schema: object = None, pack: PackLike | None = None, **options: Unpack[Options]
    ) -> None:
        self._native, self._target = resolve(pack, cast(SchemaLike | None, schema))
        self._options = options
        # A wrong option, or a pack for code, is found now and not at the first reply.
        self._native.normalize("", options)

    def try_parse(
        self, reply: object, finish_reason: str | None = None, context: Any = None, source: str | None = None
    ) -> ParseResult[T]:
        """Takes text, a parsed document, or a provider's response, message or blocks.

        `context` is passed to the class's validators. `source` is the text that the reply was drawn from.
        """
        options = for_reply(self._options, finish_reason, source)
        return read(self._native, self._target, reply, options, context)

    def parse(
        self, reply: object, finish_reason: str | None = None, context: Any = None, source: str | None = None
    ) -> T:
        """The value that `try_parse` gives, or else NormalizationError."""
        return cast(T, accepted(self.try_parse(reply, finish_reason, context, source)).value)

    def _try_message(self, message: object, context: Any = None) -> ParseResult[T]:
        return read_message(self._native, self._target, message, self._options, context)

    def stream(self, *, in_reasoning: bool = False) -> Stream[T]:
        """For a reply that arrives in pieces. `in_reasoning` says that the prompt opened the reasoning."""
        return Stream(self, _native.Stream(self._native, self._target is not None, in_reasoning))

    def dialogue(
        self,
        task: Task,
        *,
        max_attempts: int = 3,
        backoff: float = 1,
        context: Any = None,
        system: str | None = None,
        grounded: bool = False,
        **options: Unpack[Options],
    ) -> Dialogue:
        """`generate` with the calls left to you. `task` is a text, or messages that end with it."""
        settings = max_attempts, backoff, grounded
        return Dialogue(
            (self._native, self._target), (task, system), settings, self._options | options, context
        )

    def __getstate__(self) -> tuple[Pack, list[Any], Options]:
        return Pack(self._native), [self._target.cls] if self._target else [], self._options

    def __setstate__(self, state: tuple[Pack, list[Any], Options]) -> None:
        pack, classes, self._options = state
        self._native, self._target = pack._native, next(map(target_of, classes), None)

    def __repr__(self) -> str:
        return f"<Parser {self._target.cls if self._target else self._native.name()}>"
