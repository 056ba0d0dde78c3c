"""What the adapters for frameworks share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ._log import log_warnings
from ._native import Report
from ._parser import Parser, ParseResult
from ._toolset import ToolResult, Toolset

OnReport = Callable[[Report], object]

_ONE_CALL = "Not run: the answer is one call, and the reply has several that differ. Send exactly one."


def tell(report: Report, on_report: OnReport | None) -> None:
    """A framework gives its caller only the value, so warnings that no one is told of are logged."""
    if on_report:
        on_report(report)
    elif report.status != "rejected":
        log_warnings(report.warnings)


def only_call(result: ToolResult) -> ParseResult[Any]:
    """The answer of a model that was asked to give it as one call. Its retry prompt suits a tool result."""
    calls, fields = result.calls, result.report.to_dict()
    if result.ok and all(call == calls[0] for call in calls):
        return ParseResult(True, calls[0].instance, result.report)
    if result.ok:
        problem = {"code": "ambiguous", "pointer": "", "message": "the reply has several different answers"}
        fields |= {"status": "rejected", "document": None, "patch": [], "problems": [problem]}
        fields["retry_prompt"] = _ONE_CALL
    elif len(calls) == 1:
        fields["retry_prompt"] = calls[0].message
    return ParseResult(False, None, Report(fields))


def answer(
    parser: Parser[Any], tools: Toolset | None, message: object, context: Any = None
) -> ParseResult[Any]:
    """The one document in a provider's reply, which the model may have given as a call to one of `tools`."""
    called = tools.try_parse(message, context=context) if tools else None
    # Text that only has the form of a call may be the document itself.
    if (
        tools
        and called is not None
        and any(call.id or not call.name or call.name in tools for call in called.calls)
    ):
        return only_call(called)
    return parser._try_message(message, context)
