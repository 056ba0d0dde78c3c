"""What the parts share: the corpora, the tables, and the three outcomes."""

import json
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

REPO = Path(__file__).parents[2]

Case = dict[str, Any]
Outcome = Literal["right", "missed", "wrong"]
OUTCOMES: list[Outcome] = ["right", "missed", "wrong"]

# The corpora that others wrote, by the name of their file.
PUBLIC = {
    "calls": "BFCL",
    "field": "ZeroEval",
    "pages": "Pages of documents",
    "programs": "HumanEvalFix",
    "schema-suite": "JSON Schema test suite",
    "utterances": "Users' sentences",
    "yaml-suite": "YAML test suite",
}


@dataclass
class Table:
    name: str
    header: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        head, *rows = (f"| {' | '.join(cells)} |" for cells in [self.header, *self.rows])
        return "\n".join([head, "|---" * len(self.header) + "|", *rows])


@dataclass
class Run:
    corpora: dict[str, list[Case]]
    command: Path
    litellm: Path | None
    # For the chart: under each title, the counts of each reader.
    panels: dict[str, dict[str, Counter[str]]] = field(default_factory=dict)

    def with_keys(self, *keys: str, without: str = "") -> dict[str, list[Case]]:
        """The cases that have these keys, by corpus. Those that others wrote come first."""
        found = {
            name: [case for case in self.corpora[name] if case.keys() >= set(keys) and without not in case]
            for name in sorted(self.corpora, key=lambda name: (name not in PUBLIC, name))
        }
        return {name: cases for name, cases in found.items() if cases}


def read_corpora(paths: list[Path]) -> dict[str, list[Case]]:
    corpora: dict[str, list[Case]] = {}
    for path in paths:
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            try:
                cases = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
            except (OSError, ValueError) as error:
                sys.exit(f"error: cannot read {file} as JSON lines: {error}")
            corpora.setdefault(file.stem, []).extend(cases)
    return corpora


def title(corpus: str) -> str:
    return PUBLIC.get(corpus, f"`{corpus}`")


def tally(counts: Counter[str]) -> str:
    return " / ".join(f"{counts[outcome]:,}" for outcome in OUTCOMES)


def duration(microseconds: float) -> str:
    """With two significant digits."""
    rounded = float(f"{microseconds:.2g}")
    size, unit = next(pair for pair in [(1e6, "s"), (1e3, "ms"), (1, "µs")] if max(rounded, 1) >= pair[0])
    return f"{rounded / size:g} {unit}"


def is_same(ours: Any, truth: Any) -> bool:
    """Equal as JSON, where `true` is not 1."""
    match ours, truth:
        case dict(), dict():
            return ours.keys() == truth.keys() and all(is_same(ours[key], truth[key]) for key in ours)
        case list(), list():
            return len(ours) == len(truth) and all(map(is_same, ours, truth))
    return bool(ours == truth) and isinstance(ours, bool) == isinstance(truth, bool)
