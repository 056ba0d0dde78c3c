"""Repairs what language models get almost right: JSON and YAML replies, tool calls, and failing Python."""

from ._chat import Request
from ._clients import from_anthropic, from_openai
from ._code import analysis_prompt, diagnose, guard, patch_prompt, refine, split_reply
from ._dialogue import Dialogue
from ._documents import normalize_yaml, parse
from ._generate import agenerate, generate
from ._loops import Run, Sandbox
from ._native import PackError, Report, __version__
from ._pack import Pack
from ._parser import NormalizationError, Parser, ParseResult
from ._records import (
    Change,
    Diagnosis,
    Evidence,
    GenerateAttempt,
    GenerateReport,
    Problem,
    RefineAttempt,
    RefineReport,
    SplitReply,
    Usage,
    ValueEvidence,
    Verdict,
)
from ._stream import Stream, ToolStream
from ._toolset import ToolCall, ToolDialogue, ToolResult, Toolset

__all__ = [
    "Change",
    "Diagnosis",
    "Dialogue",
    "Evidence",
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
    "Request",
    "Run",
    "Sandbox",
    "SplitReply",
    "Stream",
    "ToolCall",
    "ToolDialogue",
    "ToolResult",
    "ToolStream",
    "Toolset",
    "Usage",
    "ValueEvidence",
    "Verdict",
    "__version__",
    "agenerate",
    "analysis_prompt",
    "diagnose",
    "from_anthropic",
    "from_openai",
    "generate",
    "guard",
    "normalize_yaml",
    "parse",
    "patch_prompt",
    "refine",
    "split_reply",
]
