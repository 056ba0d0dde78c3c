import re
import subprocess
from functools import partial
from http.client import HTTPConnection
from json import dumps
from threading import Thread

import clients
import pytest
from upstream import Upstream


@pytest.fixture
def upstream():
    with Upstream() as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


class Proxy:
    def __init__(self, binary, folder, flags):
        self.command = partial(subprocess.run, cwd=folder, capture_output=True, text=True)
        self.process = subprocess.Popen(
            [binary, "serve", "--port=0", *flags], cwd=folder, stderr=subprocess.PIPE, text=True
        )
        self.url, self.port = re.search(r"(http://127.0.0.1:(\d+))", self.process.stderr.readline()).groups()

    def open(self, path="/v1/chat/completions", body=None, headers=None, method="POST"):
        connection = HTTPConnection("127.0.0.1", int(self.port), timeout=30)
        connection.request(method, path, dumps(body) if isinstance(body, dict) else body, headers or {})
        return connection

    def send(self, *args, **more):
        response = self.open(*args, **more).getresponse()
        response.body = response.read()
        return response

    def get(self, path, **more):
        return self.send(path, method="GET", **more)

    def wait_for(self, words):
        """Returns the log up to the line that has them."""
        log = ""
        while words not in log:
            line = self.process.stderr.readline()
            assert line, log
            log += line
        return log

    def stop(self):
        self.process.terminate()
        return self.process.communicate(timeout=30)[1]


@pytest.fixture
def serve(repo, tmp_path, upstream):
    """Starts the command that `cargo test` has built."""
    started = []

    def start(*flags, url=upstream.url):
        started.append(
            Proxy(repo / "target/debug/rulemend", tmp_path, [*flags, *(["--upstream", url] if url else [])])
        )
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()


@pytest.fixture
def proxy(serve):
    return serve()


@pytest.fixture(params=["chat", "messages"])
def sdk(request):
    return getattr(clients, request.param)


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def is_stream(request):
    return request.param


@pytest.fixture
def ask(proxy, upstream, sdk, is_stream):
    """Scripts the replies, and asks once through each SDK, streamed and not."""

    def ask(*replies, **more):
        upstream.script[:], upstream.seen[:] = replies, []
        return sdk(proxy.url, is_stream, **more)

    return ask
