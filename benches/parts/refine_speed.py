"""How `refine` scales, and whether it takes the true fix of a bug in real packages, which it downloads."""

import io
import json
import re
import shlex
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urljoin
from urllib.request import urlopen

RIGHT = "def fee(weight):\n    return 3 * weight + 4\n"
WRONG = RIGHT.replace("+", "-")
# The source archive, its tests, and the file with a line as it is and with a bug.
PACKAGES = [
    ("inflection-0.5.1", "test_inflection.py", "inflection/__init__.py", "in (11, 12, 13):", "in (11, 12):"),
    (
        "tabulate-0.9.0",
        "test",
        "tabulate/__init__.py",
        "return len(string) - pos - 1",
        "return len(string) - pos",
    ),
    ("toolz-1.0.0", "toolz", "toolz/itertoolz.py", "islice(seq, 0, None, n)", "islice(seq, 1, None, n)"),
]


def timed(folder: Path, *command: str | Path) -> tuple[float, bytes]:
    start = time.perf_counter()
    printed = subprocess.run(command, cwd=folder, capture_output=True).stdout
    return time.perf_counter() - start, printed


def refine(binary: Path, folder: Path, reply: str, *target: str) -> tuple[float, Any, int]:
    """The time, the report and the size of the prompt."""
    with tempfile.TemporaryDirectory() as model:
        Path(model, "reply").write_text(reply)
        command = f"cd {shlex.quote(model)}; cat >prompt; cat reply"
        flags = [
            "--task=Mend it.",
            "--pack=python",
            "--report",
            "--max-attempts=1",
            "--python",
            sys.executable,
        ]
        taken, printed = timed(folder, binary, "refine", *target, *flags, "--model-command", command)
        report = json.loads(printed)
        if report["status"] != "fixed":
            raise SystemExit(f"not fixed: {printed.decode()[-2000:]}")
        return taken, report, Path(model, "prompt").stat().st_size


def assertions(count: int) -> str:
    return WRONG + "".join(f"assert fee({weight}) == {3 * weight + 4}\n" for weight in range(count))


def definitions(count: int) -> str:
    others = "".join(f"def zone_{n}(weight):\n    return weight + {n}\n\n" for n in range(count))
    return others + assertions(4)


def scaling(binary: Path, program: Callable[[int], str], counts: list[int]) -> list[str]:
    medians = []
    for count in counts:
        with tempfile.TemporaryDirectory() as name:
            Path(name, "fees.py").write_text(program(count))
            times = [refine(binary, Path(name), f"```python\n{RIGHT}```", "fees.py")[0] for _ in range(3)]
        medians.append(f"{statistics.median(times):.1f}")
    sizes = " / ".join(f"{count:,}" for count in counts)
    return [f"`refine` on a file with {sizes} {program.__name__}", f"{' / '.join(medians)} s"]


def download(release: str, folder: Path) -> Path:
    index = f"https://pypi.org/simple/{release.rsplit('-', 1)[0]}/"
    links = re.findall(r'href="([^"#]+)', urlopen(index).read().decode())
    link = next(link for link in links if link.endswith(f"/{release}.tar.gz"))
    with tarfile.open(fileobj=io.BytesIO(urlopen(urljoin(index, link)).read())) as archive:
        archive.extractall(folder, filter="data")
    return folder / release


def real_package(binary: Path, release: str, tests: str, path: str, right: str, wrong: str) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        root = download(release, Path(name))
        text = (root / path).read_text()
        line = next(line for line in text.splitlines() if right in line)
        broken = line.replace(right, wrong)
        (root / path).write_text(text.replace(line, broken, 1))
        plain, _ = timed(root, sys.executable, "-m", "pytest", tests)
        reply = f"<<<<<<< SEARCH\n{broken}\n=======\n{line}\n>>>>>>> REPLACE\n"
        taken, report, prompt = refine(binary, root, reply, "--tests", tests)
    verdict = "Fixed" if report["files"] == {path: text} else "**Wrongly patched**"
    result = f"{verdict} in {taken:.0f} s ({taken / plain:.0f} test runs); a prompt of {prompt / 1000:.0f} KB"
    return [f"`refine` on {release} with a one-line bug", result]


def rows(binary: Path) -> list[list[str]]:
    growth = [scaling(binary, assertions, [60, 600, 6000]), scaling(binary, definitions, [200, 2000, 8000])]
    return growth + [real_package(binary, *package) for package in PACKAGES]
