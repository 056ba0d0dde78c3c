"""Tells the logger `rulemend` of each change, and of each warning that the caller gets no report for."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from . import _native
from ._native import Report
from ._records import Problem

# It has no handler, so that Python prints its warnings on stderr until the program sets up logging.
logger = logging.getLogger("rulemend")


def log_warnings(warnings: Iterable[Problem]) -> None:
    for warning in warnings:
        logger.warning("%s at %r: %r", warning.code, warning.pointer, warning.message)


def logged(report: Report, pack: _native.Pack | _native.Toolset) -> Report:
    if logger.isEnabledFor(logging.INFO):
        for change in report.changes:
            what = change.rule, change.action, change.pointer, change.grade
            # Values and keys are a model's text: as reprs, they cannot start a line of their own.
            text, values = "%s: %s at %r (%s)", (change.before, change.after)
            if pack.has_secrets():
                logger.info(text, *what)
            else:
                logger.info(f"{text}: %.200r -> %.200r", *what, *values, extra={"change": change})
    return report
