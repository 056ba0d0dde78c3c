import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest


@pytest.fixture
def repo():
    return Path(__file__).parents[2]


@pytest.fixture
def reply(repo):
    return (repo / "examples/reply.md").read_text()


@pytest.fixture
def scripted():
    """Makes a model that gives these replies in turn, and keeps its prompts."""

    def make(*replies):
        def model(prompt):
            model.prompts.append(prompt)
            return replies[len(model.prompts) - 1]

        model.prompts = []
        return model

    return make


@pytest.fixture
def server():
    """A loopback server that gives its `answers` in turn, a list as a stream, and keeps the `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            httpd.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            answer = httpd.answers.pop(0)
            is_stream = isinstance(answer, list)
            events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in answer) + "data: [DONE]\n\n"
            body = (events if is_stream else json.dumps(answer)).encode()
            self.send_response(200)
            self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.answers, httpd.requests, httpd.url = [], [], f"http://127.0.0.1:{httpd.server_port}"
        Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture
def completion():
    """Makes the body of a chat completion."""

    def make(content, finish_reason="stop", **more):
        choice = {"index": 0, "message": {"role": "assistant", "content": content, **more}}
        usage = {"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 35}
        head = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
        return head | {"choices": [choice | {"finish_reason": finish_reason}], "usage": usage}

    return make


@pytest.fixture
def desk(tmp_path, repo):
    return Desk(tmp_path, repo / "target/debug/rulemend")


class Desk:
    """A project, and the command that `cargo test` has built."""

    def __init__(self, folder, binary):
        self.root, self.model, self.binary = folder / "project", folder / "model", binary
        self.model.mkdir()

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def files(self):
        found = [path for path in self.root.rglob("*") if path.is_file()]
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in found}

    def refine(self, reply, *words, env=None, then="true"):
        """The result also has the `prompt`, if there was one, and the files that were `written`."""
        (self.model / "reply").write_text(reply)
        (self.model / "prompt").write_text("")
        model = f"cat >{self.model}/prompt; {then}; cat {self.model}/reply"
        flags = ["--task=Mend it.", "--max-attempts=1", "--python", sys.executable, "--model-command", model]
        # The frameworks' plug-ins would take a second in each run.
        quick = "PYTEST_DISABLE_PLUGIN_AUTOLOAD"
        before = self.files()
        done = subprocess.run(
            [self.binary, "refine", *(words or ["--tests", "tests", "--write"]), *flags, "--env", quick],
            cwd=self.root,
            env={"PATH": os.environ["PATH"], quick: "1", **(env or {})},
            capture_output=True,
        )
        done.stderr, done.prompt = done.stderr.decode(), (self.model / "prompt").read_text()
        done.written = {name: saved for name, saved in self.files().items() if saved != before.get(name)}
        return done
