"""Tells the logger `rulemend` of each change."""

from __future__ import annotations

import logging

from . import _native
from ._native import Report

logger = logging.getLogger("rulemend")
logger.addHandler(logging.NullHandler())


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
