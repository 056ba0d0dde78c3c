"""How `refine` scales, and whether it takes the true fix of a bug in real packages. For Linux, with pytest.

cargo build --release && python benches/refine.py [BINARY]
"""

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

BINARY = Path(
    sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1] / "target/release/rulemend"
).resolve()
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


def refine(folder: Path, reply: str, *target: str) -> tuple[float, Any, int]:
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
        taken, printed = timed(folder, BINARY, "refine", *target, *flags, "--model-command", command)
        report = json.loads(printed)
        if report["status"] != "fixed":
            raise SystemExit(f"not fixed: {printed.decode()[-2000:]}")
        return taken, report, Path(model, "prompt").stat().st_size


def assertions(count: int) -> str:
    return WRONG + "".join(f"assert fee({weight}) == {3 * weight + 4}\n" for weight in range(count))


def definitions(count: int) -> str:
    others = "".join(f"def zone_{n}(weight):\n    return weight + {n}\n\n" for n in range(count))
    return others + assertions(4)


def scaling(program: Callable[[int], str], counts: list[int]) -> None:
    for count in counts:
        with tempfile.TemporaryDirectory() as name:
            Path(name, "fees.py").write_text(program(count))
            times = [refine(Path(name), f"```python\n{RIGHT}```", "fees.py")[0] for _ in range(5)]
        print(f"{count:,} {program.__name__}: {statistics.median(times):.2f} s")


def download(release: str, folder: Path) -> Path:
    index = f"https://pypi.org/simple/{release.rsplit('-', 1)[0]}/"
    links = re.findall(r'href="([^"#]+)', urlopen(index).read().decode())
    link = next(link for link in links if link.endswith(f"/{release}.tar.gz"))
    with tarfile.open(fileobj=io.BytesIO(urlopen(urljoin(index, link)).read())) as archive:
        archive.extractall(folder, filter="data")
    return folder / release


def real_package(release: str, tests: str, path: str, right: str, wrong: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        root = download(release, Path(name))
        text = (root / path).read_text()
        line = next(line for line in text.splitlines() if right in line)
        broken = line.replace(right, wrong)
        (root / path).write_text(text.replace(line, broken, 1))
        plain, _ = timed(root, sys.executable, "-m", "pytest", tests)
        reply = f"<<<<<<< SEARCH\n{broken}\n=======\n{line}\n>>>>>>> REPLACE\n"
        taken, report, prompt = refine(root, reply, "--tests", tests)
    verdict = "the true fix" if report["files"] == {path: text} else "ANOTHER PATCH"
    print(
        f"{release}: {verdict} in {taken:.1f} s, {taken / plain:.1f} plain runs; a prompt of {prompt:,} bytes"
    )


if __name__ == "__main__":
    scaling(assertions, [60, 600, 6000])
    scaling(definitions, [200, 2000, 8000])
    for package in PACKAGES:
        real_package(*package)
