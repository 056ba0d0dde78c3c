"""What the proxy adds to a request, beside the same upstream called directly, and LiteLLM's proxy."""

import asyncio
import json
import multiprocessing
import os
import resource
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .common import Run, Table, duration

STREAMS = 1000
CONNECTIONS = 32
ARGUMENTS = '{"path": "notes/tides.md", "lines": 40}'
CALL = {"id": "c1", "type": "function", "function": {"name": "tool_0", "arguments": ARGUMENTS}}
HEAD = {"id": "1", "created": 1, "model": "m"}
USAGE = {"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 35}
# LiteLLM would fetch each of these from GitHub.
LOCAL_FILES = [
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
]


def completion(message: dict[str, Any], reason: str) -> bytes:
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    body = json.dumps({**HEAD, "object": "chat.completion", "choices": [choice], "usage": USAGE}).encode()
    return b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (
        len(body),
        body,
    )


def framed(data: str) -> bytes:
    return b"%x\r\ndata: %s\n\n\r\n" % (len(data) + 8, data.encode())


def chunk(delta: dict[str, str], reason: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": reason}
    return framed(json.dumps({**HEAD, "object": "chat.completion.chunk", "choices": [choice]}))


def leaked(arguments: str) -> str:
    return f'<tool_call>{{"name": "tool_0", "arguments": {arguments}}}</tool_call>'


START = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n" + chunk(
    {"role": "assistant", "content": "High"}
)
WORD = chunk({"content": " tide"})
END = chunk({}, "stop") + framed("[DONE]") + b"0\r\n\r\n"
LEAKED_PIECES = [chunk({"content": piece + " "}) for piece in ("tide.\n" + leaked(ARGUMENTS)).split(" ")]
# For each model's name: the pause between the pieces of its response, and those.
MODELS = {
    "good": (0.0, [completion({"content": None, "tool_calls": [CALL]}, "tool_calls")]),
    "leaked": (0.0, [completion({"content": leaked(ARGUMENTS)}, "stop")]),
    "first": (0.005, [START, WORD + END]),
    "long": (0.0, [START + WORD * 2000 + END]),
    "slow": (0.25, [START, *[WORD] * 40, *LEAKED_PIECES, END]),
}


async def read_head(reader: asyncio.StreamReader) -> int | None:
    """The length of the body, if the head gives one."""
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    assert head.startswith((b"get", b"post", b"http/1.1 200")), head
    _, found, rest = head.partition(b"content-length:")
    return int(rest.split()[0]) if found else None


def run_upstream(listener: socket.socket) -> None:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            while True:
                body = await reader.readexactly(await read_head(reader) or 0)
                # LiteLLM also asks for the list of models.
                model = body[body.find(b'"model"') :][:40].split(b'"')[3].decode() if body else "good"
                pause, pieces = MODELS[model]
                writer.write(pieces[0])
                for piece in pieces[1:]:
                    await asyncio.sleep(pause)
                    writer.write(piece)
        except (EOFError, ConnectionError):
            writer.close()

    async def serve() -> None:
        await (await asyncio.start_server(answer, sock=listener, backlog=4096)).serve_forever()

    asyncio.run(serve())


def request(model: str, tools: int = 3, turns: int = 1) -> bytes:
    fields = {"path": {"type": "string", "description": "A file. " * 20}, "lines": {"type": "integer"}}
    schema = {"type": "object", "properties": fields, "required": ["path"]}
    listed = [
        {"name": f"tool_{n}", "description": "Reads. " * 60, "parameters": schema} for n in range(tools)
    ]
    body = {
        "model": model,
        "stream": model in ("first", "long", "slow"),
        "messages": [{"role": "user", "content": "When is the tide high?\n" * 40}] * turns,
        "tools": [{"type": "function", "function": tool} for tool in listed],
    }
    text = json.dumps(body).encode()
    head = b"POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer sk-bench-1234\r\n"
    return head + b"content-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(text), text)


async def exchanges(port: int, asked: bytes) -> AsyncIterator[tuple[float, float, bytes]]:
    """Keeps asking on one connection. Gives the times to the first and the last piece, and the body."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        while True:
            start = time.perf_counter()
            writer.write(asked)
            length, first, pieces = await read_head(reader), 0.0, []
            if length is not None:
                pieces.append(await reader.readexactly(length))
            while length is None and (
                piece := (await reader.readexactly(int(await reader.readline(), 16) + 2))[:-2]
            ):
                first = first or time.perf_counter() - start
                pieces.append(piece)
            yield first, time.perf_counter() - start, b"".join(pieces)
    finally:
        writer.close()


async def times(port: int, asked: bytes, seconds: float) -> list[tuple[float, float]]:
    taken, end = [], time.perf_counter() + seconds
    async for first, last, _ in exchanges(port, asked):
        taken.append((first, last))
        if time.perf_counter() > end:
            break
    return taken


async def figures(port: int, pid: int | None) -> dict[str, str]:
    found = {}
    for label, asked in [
        ("A good call, for a request of 3 KB", request("good")),
        ("A call that leaked into the text", request("leaked")),
        ("A good call, for a request of 230 KB with 40 tools", request("good", 40, 200)),
        ("The first token of a stream", request("first")),
        ("A stream of 2,000 tokens", request("long")),
    ]:
        await times(port, asked, 1)
        taken = [each["first" not in label] for each in await times(port, asked, 3)]
        found[label] = duration(statistics.median(taken) * 1e6)
    start = time.perf_counter()
    counts = await asyncio.gather(*(times(port, request("good"), 5) for _ in range(CONNECTIONS)))
    rate = sum(map(len, counts)) / (time.perf_counter() - start)
    found[f"Requests a second, on {CONNECTIONS} connections"] = f"{rate:,.0f}"
    if pid:
        streams = [anext(exchanges(port, request("slow"))) for _ in range(STREAMS)]
        ends = await asyncio.gather(*streams, return_exceptions=True)
        whole = sum(
            isinstance(end, tuple) and end[2].count(b" tide") == 40 and b"[DONE]" in end[2] for end in ends
        )
        peak = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000
        found[f"Peak memory for {STREAMS:,} open streams"] = f"{peak:.0f} MB, {STREAMS - whole} lost"
    return found


@contextmanager
def started(command: list[str], env: dict[str, str]) -> Iterator[tuple[int, int]]:
    """Gives the port and the process id, once the server listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port, server.pid
        finally:
            server.kill()


def measure(run: Run) -> Iterator[Table]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    listener = socket.create_server(("127.0.0.1", 0))
    upstream = multiprocessing.Process(target=run_upstream, args=[listener], daemon=True)
    upstream.start()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    columns = {"With no proxy": asyncio.run(figures(listener.getsockname()[1], None))}
    with started([str(run.command), "serve", "--upstream", url], {}) as (port, pid):
        columns["rulemend"] = asyncio.run(figures(port, pid))
    if run.litellm:
        models = [
            {
                "model_name": name,
                "litellm_params": {"model": f"openai/{name}", "api_base": url, "api_key": "none"},
            }
            for name in MODELS
        ]
        env = {f"LITELLM_LOCAL_{name}": "True" for name in LOCAL_FILES}
        env |= {"PATH": os.environ["PATH"], "LITELLM_MASTER_KEY": "sk-bench-1234", "LITELLM_LOG": "ERROR"}
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as config:
            json.dump({"model_list": models}, config)
            config.flush()
            with started([str(run.litellm), "--config", config.name], env) as (port, pid):
                columns["LiteLLM"] = asyncio.run(figures(port, pid))
    upstream.kill()
    rows = [[label, *(column.get(label, "") for column in columns.values())] for label in columns["rulemend"]]
    yield Table("proxy", ["", *columns], rows)
