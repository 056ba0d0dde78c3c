"""Repairs what language models get almost right: YAML and JSON replies, and failed Python tools."""

from ._code import analysis_prompt, diagnose, guard, patch_prompt, refine, split_reply
from ._documents import generate, normalize_yaml, parse
from ._loops import Run, Sandbox
from ._native import PackError, Report, __version__
from ._pack import Pack
from ._parser import NormalizationError, Parser, ParseResult
from ._records import (
    Change,
    Diagnosis,
    GenerateAttempt,
    GenerateReport,
    Problem,
    RefineAttempt,
    RefineReport,
    SplitReply,
    Verdict,
)

__all__ = [
    "Change",
    "Diagnosis",
    "GenerateAttempt",
    "GenerateReport",
    "NormalizationError",
    "Pack",
    "PackError",
    "ParseResult",
    "Parser",
    "Problem",
    "RefineAttempt",
    "RefineReport",
    "Report",
    "Run",
    "Sandbox",
    "SplitReply",
    "Verdict",
    "__version__",
    "analysis_prompt",
    "diagnose",
    "generate",
    "guard",
    "normalize_yaml",
    "parse",
    "patch_prompt",
    "refine",
    "split_reply",
]
