"""The command's use of cores and memory on very large inputs, and how quickly it learns and refuses."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import refine_speed
from .common import REPO, Run, Table

# A child's peak memory starts at its parent's, so a small process in between does the measuring.
MEASURE = ["/usr/bin/time", "--quiet", "--format=%M"]
STRATEGY = """\
metadata:
  name: Trend {number}
  strategy_type: momentum
  rebalancing_frequency: M
indicators:
  technical_indicators:
    - name: trend
      type: EMA
      period: {period}
    - name: strength
      type: RSI
      period: 14
entry_conditions:
  threshold_rules:
    - condition: close > trend
    - condition: strength < 70
position_sizing:
  method: equal_weight
risk_management:
  max_drawdown_limit: 0.2
  cash_reserve_pct: 0.05
"""


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def seconds_and_megabytes(binary: Path, folder: Path, *arguments: str | Path) -> tuple[float, float]:
    peak = folder / "peak"
    taken = seconds(*MEASURE, f"--output={peak}", binary, "normalize", *arguments)
    return taken, int(peak.read_text()) * 1024 / 1e6


def write_lines(file: Path, count: int) -> Path:
    cases = sorted((REPO / "tests/cases/strategy").glob("*.yaml"))
    lines = [json.dumps({"id": case.name, "text": case.read_text()}) + "\n" for case in cases]
    with file.open("w") as replies:
        replies.writelines(lines[number % len(lines)] for number in range(count))
    return file


def two_cores(binary: Path, folder: Path) -> list[str]:
    """Two processes that share nothing show the most that this machine's second core can add."""
    file = write_lines(folder / "replies.jsonl", 20_000)

    def run(jobs: int) -> float:
        return seconds(binary, "normalize", "--jsonl", f"--jobs={jobs}", file)

    with ThreadPoolExecutor(2) as pool:
        rounds = [(run(1), run(2), statistics.mean(pool.map(run, [1, 1])) / 2) for _ in range(7)]
    threads = statistics.median(one / two for one, two, _ in rounds)
    processes = statistics.median(one / apart for one, _, apart in rounds)
    return [
        "`--jsonl` on two cores against one",
        f"{threads:.1f} times as fast; two processes, {processes:.1f}",
    ]


def million_lines(binary: Path, folder: Path) -> list[str]:
    taken, peak = seconds_and_megabytes(
        binary, folder, "--jsonl", write_lines(folder / "replies.jsonl", 1_000_000)
    )
    return ["`--jsonl` on a million strategies", f"{taken:.0f} s, {peak:.0f} MB"]


def learning(binary: Path, folder: Path) -> list[str]:
    """Each reply has some of five habits, and each habit needs a rule of its own."""
    habits = [
        ("strategy_type:", "style:"),
        ("period:", "bars:"),
        ("type: EMA", "type: exponential average"),
        ("risk_management:", "safety:"),
        ("position_sizing:\n  method:", "sizing_method:"),
    ]
    with (folder / "pairs.jsonl").open("w") as pairs:
        for number in range(10_000):
            text = corrected = STRATEGY.format(number=number, period=2 + number % 200)
            for bit, (right, wrong) in enumerate(habits):
                text = text.replace(right, wrong) if (1 + number % 31) >> bit & 1 else text
            pairs.write(json.dumps({"text": text, "corrected": corrected}) + "\n")
    start = time.perf_counter()
    ended = subprocess.run(
        [binary, "suggest", folder / "pairs.jsonl"], capture_output=True, text=True, check=True
    )
    result = f"{ended.stdout.count('[[rule]]')} rules in {time.perf_counter() - start:.1f} s"
    return ["`suggest` on 10,000 corrections with five habits", result]


def refusals(binary: Path, folder: Path) -> list[str]:
    doubling = "".join(f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}]\n" for n in range(60))
    past_limits = {
        "100 MB": "x" * 100_000_000,
        "8 MB of [": "[" * 8_000_000,
        "8 MB of {a: ": "{a: " * 2_000_000,
        "8 MB of - ": "```yaml\n" + "- " * 4_000_000 + "x\n```",
        "8 MB of [ in YAML": "a: " + "[" * 8_000_000,
        "deep at the end of 8 MB": "[" + "1," * 4_000_000 + "[" * 200,
        "deep after 8 MB of short lists": "[" + "[1]," * 2_000_000 + "[" * 200,
        "deep after 8 MB of short objects": "[" + '{"":1},' * 1_150_000 + "[" * 200,
        "deep after 8 MB of YAML": "a:\n" + "- [1]\n" * 1_350_000 + "- " + "[" * 200,
        "doubling aliases": "l0: &l0 x\n" + doubling,
        "wide aliases": "a: &a [" + "1," * 1_000_000 + "]\nb: [" + "*a," * 1_000_000 + "]",
    }
    (folder / "schema.json").write_text("{}")
    costs = []
    for name, reply in past_limits.items():
        (folder / "reply").write_text(reply)
        taken, peak = seconds_and_megabytes(
            binary, folder, "--schema", folder / "schema.json", folder / "reply"
        )
        costs.append((taken, peak, name))
    (taken, _, slowest), most = max(costs), max(peak for _, peak, _ in costs)
    return [
        f"Rejecting {len(costs)} replies that pass a limit",
        f"At most {most:.0f} MB and {taken:.1f} s ({slowest})",
    ]


def measure(run: Run) -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as scratch:
        rows = [work(run.command, Path(scratch)) for work in (two_cores, million_lines, refusals, learning)]
    yield Table("stress", ["Work", "Result"], [*rows, *refine_speed.rows(run.command)])
