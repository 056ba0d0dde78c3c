"""Times each feature through each interface, on a small and a large input."""

import contextlib
import gzip
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import yaml

import rulemend

from . import workloads
from .common import REPO, Run, Table, duration
from .workloads import Job

Times = list[float | None]
LINE_KEYS = {"text", "source", "stderr", "original", "patched"}


def microseconds(work: Callable[[], object]) -> float:
    """The least mean of seven rounds of about a twentieth of a second."""
    calls = max(1, int(0.05 / min(timeit.repeat(work, number=1, repeat=3))))
    return 1e6 * min(timeit.repeat(work, number=calls, repeat=7)) / calls


def work_in_python(job: Job) -> Callable[[], Any]:
    match job["kind"]:
        case "json":
            return partial(json.loads, job["text"])
        case "peer":
            import json_repair

            return partial(json_repair.loads, job["text"])
        case "yaml":
            return partial(yaml.load, job["text"], yaml.CSafeLoader)
        case "diagnose":
            return partial(rulemend.diagnose, job["stderr"], pack=rulemend.Pack.load("python"))
        case "guard":
            return partial(rulemend.guard, job["original"], job["patched"], pack=rulemend.Pack.load("python"))
    reader: Any = rulemend.Parser(pack="strategy")
    reader = rulemend.Parser(job["schema"]) if "schema" in job else reader
    reader = rulemend.Toolset(job["tools"]) if "tools" in job else reader
    pieces = re.findall(".{1,4}", job["text"], re.DOTALL)

    def streamed() -> Any:
        stream = reader.stream()
        for piece in pieces:
            stream.feed(piece)
        return stream.finish()

    def whole() -> Any:
        result = reader.try_parse(job["text"], source=job.get("source"))
        return result.value if result.ok else result.report.retry_prompt

    report = reader.try_parse(job["text"], source=job.get("source")).report
    assert report.status == job["status"], report.problems
    return streamed if job["kind"] == "stream" else whole


def in_program(command: list[str], jobs: list[Job]) -> Times:
    done = subprocess.run(
        command, cwd=REPO, input=json.dumps(jobs).encode(), stdout=subprocess.PIPE, check=True
    )
    return list(json.loads(done.stdout))


def in_command(command: Path, job: Job) -> float | None:
    """One line and its report, through a running `--jsonl` process."""
    if job["kind"] not in ("parse", "diagnose", "guard"):
        return None
    line = json.dumps({key: job[key] for key in job.keys() & LINE_KEYS}).encode() + b"\n"
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        words = ["normalize"] if job["kind"] == "parse" else [job["kind"], "--pack=python"]
        for key in job.keys() & {"schema", "tools"}:
            print(json.dumps(job[key]), file=file, flush=True)
            words += [f"--{key}", file.name]
        with subprocess.Popen(
            [command, *words, "--jsonl"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as process:

            def exchange() -> None:
                assert process.stdin and process.stdout
                process.stdin.write(line)
                process.stdin.flush()
                assert process.stdout.readline()

            return microseconds(exchange)


def over_http(command: Path, job: Job) -> float | None:
    """One request to `/rulemend/normalize`, on an open connection."""
    if job["kind"] != "parse":
        return None
    body = json.dumps({key: job[key] for key in job.keys() & {*LINE_KEYS, "schema", "tools"}}).encode()
    pack = [] if job.keys() & {"schema", "tools"} else ["--pack=strategy"]
    with subprocess.Popen([command, "serve", "--port=0", *pack], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            [address] = re.findall(r"http://([\d.:]+)", server.stderr.readline())
            with contextlib.closing(HTTPConnection(address)) as connection:

                def exchange() -> None:
                    connection.request("POST", "/rulemend/normalize", body)
                    response = connection.getresponse()
                    assert response.read() and response.status == 200

                return microseconds(exchange)
        finally:
            server.kill()


def start_up(run: Run) -> Table:
    def whole(*command: str | Path) -> str:
        times = []
        for _ in range(31):
            start = time.perf_counter()
            subprocess.run(command, cwd=REPO / "js", input=b"a: 1", capture_output=True, check=True)
            times.append(1e6 * (time.perf_counter() - start))
        return duration(statistics.median(times))

    schema = REPO / "tests/ticket.schema.json"
    words: list[str | Path] = [
        "normalize",
        "--schema",
        schema,
        REPO / "tests/cases/any-schema/json-commas.txt",
    ]
    first = 'import { Parser } from "rulemend"; new Parser({ type: "object" }).parse("a: 1")'
    module = (REPO / "js/dist/generated/rulemend.wasm").read_bytes()
    size = f"{len(module) / 1e6:.1f} MB, or {len(gzip.compress(module)) / 1e6:.1f} with gzip"
    rows = [
        ["The command", whole(run.command, *words)],
        ["The command, with the strategy pack", whole(run.command, "normalize", REPO / "examples/reply.md")],
        [
            "The wheel's command, which starts Python",
            whole(Path(sys.executable).with_name("rulemend"), *words),
        ],
        [
            "Python",
            whole(sys.executable, "-c", "import rulemend; rulemend.parse('a: 1', {'type': 'object'})"),
        ],
        [f"Node, with a WebAssembly module of {size}", whole("node", "--input-type=module", "--eval", first)],
    ]
    return Table("start-up", ["A whole process that reads one reply", "Time"], rows)


def measure(run: Run) -> Iterator[Table]:
    subprocess.run(["js/build"], cwd=REPO, stdout=sys.stderr, check=True)
    by_size = [workloads.jobs(count) for count in workloads.SIZES.values()]
    jobs = [sized[name] for name in by_size[0] for sized in by_size]
    columns: dict[str, Times] = {
        "Rust": in_program(["cargo", "bench", "--quiet", "--locked", "--bench=jobs"], jobs),
        "Python": [microseconds(work_in_python(job)) for job in jobs],
        "JavaScript": in_program(["node", "js/bench/jobs.js"], jobs),
        "`--jsonl`": [in_command(run.command, job) for job in jobs],
        "HTTP": [over_http(run.command, job) for job in jobs],
    }
    rows = [
        [
            name,
            *(
                " / ".join(map(duration, filter(None, times[2 * at : 2 * at + 2])))
                for times in columns.values()
            ),
        ]
        for at, name in enumerate(by_size[0])
    ]
    small, large = (len(sized["Good JSON"]["text"].encode()) for sized in by_size)
    yield Table("interfaces", [f"{small} bytes / {large / 1000:.0f} KB", *columns], rows)
    yield start_up(run)
