"""A model's server on loopback, which answers as it is scripted to."""

import json
import socket
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANTHROPIC_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}


def pieces(text):
    return [text[at : at + 3] for at in range(0, len(text), 3)]


@dataclass
class Said:
    """A reply, which is sent in the form that the request asks for. Each call is a name and JSON text."""

    text: str = ""
    calls: list = field(default_factory=list)
    reason: str = ""
    thinking: str = ""

    def __post_init__(self):
        self.reason = self.reason or ("tool_calls" if self.calls else "stop")

    def call(self, index, arguments):
        function = {"name": self.calls[index][0], "arguments": arguments}
        return {
            "id": f"own_{index}",
            "type": "function",
            "function": function,
            "extra_content": {"seal": "s"},
        }

    def completion(self):
        message = {"role": "assistant", "content": self.text or None, "reasoning_content": self.thinking}
        if self.calls:
            message["tool_calls"] = [self.call(index, call[1]) for index, call in enumerate(self.calls)]
        choice = {"index": 0, "message": message, "finish_reason": self.reason}
        return self.head("chat.completion") | {"choices": [choice], "usage": self.usage()}

    def head(self, kind):
        return {"id": f"c{id(self)}", "object": kind, "created": 1, "model": "m", "node": "é7"}

    def usage(self):
        return {"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 35}

    def chunks(self):
        deltas = [{"role": "assistant", "content": ""}]
        deltas += [{"reasoning_content": piece} for piece in pieces(self.thinking)]
        deltas += [{"content": piece} for piece in pieces(self.text)]
        for index, (_, arguments) in enumerate(self.calls):
            deltas.append({"tool_calls": [{"index": index} | self.call(index, "")]})
            deltas += [
                {"tool_calls": [{"index": index, "function": {"arguments": p}}]} for p in pieces(arguments)
            ]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": self.reason})
        chunks = [{"choices": [choice]} for choice in choices] + [{"choices": [], "usage": self.usage()}]
        return [*(event(self.head("chat.completion.chunk") | chunk) for chunk in chunks), b"data: [DONE]\n\n"]

    def blocks(self):
        """Each with its start in a stream, and its deltas."""
        if self.thinking:
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(self.thinking)]
            start = {"type": "thinking", "thinking": "", "signature": ""}
            whole = start | {"thinking": self.thinking, "signature": "sig=="}
            yield whole, start, [*deltas, {"type": "signature_delta", "signature": "sig=="}]
        if self.text:
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(self.text)]
            yield {"type": "text", "text": self.text}, {"type": "text", "text": ""}, deltas
        for index, (name, arguments) in enumerate(self.calls):
            start = {
                "type": "tool_use",
                "id": f"own_{index}",
                "name": name,
                "input": {},
                "extra_content": {"seal": "s"},
            }
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(arguments)]
            try:
                yield start | {"input": json.loads(arguments or "{}")}, start, deltas
            except ValueError:
                yield start | {"input": arguments}, start, deltas

    def message(self):
        head = {"id": "m1", "type": "message", "role": "assistant", "model": "m", "node": "é7"}
        end = {"stop_reason": ANTHROPIC_REASONS[self.reason], "stop_sequence": None}
        content = [whole for whole, *_ in self.blocks()]
        return head | end | {"content": content, "usage": {"input_tokens": 30, "output_tokens": 5}}

    def events(self):
        empty = {"content": [], "stop_reason": None, "usage": {"input_tokens": 30, "output_tokens": 1}}
        events = [{"type": "message_start", "message": self.message() | empty}]
        for index, (_, start, deltas) in enumerate(self.blocks()):
            events += [
                {"type": "content_block_start", "index": index, "content_block": start},
                {"type": "ping"},
            ]
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        end = {"stop_reason": ANTHROPIC_REASONS[self.reason], "stop_sequence": None}
        events += [
            {"type": "message_delta", "delta": end, "usage": {"output_tokens": 5}},
            {"type": "message_stop"},
        ]
        return [f"event: {each['type']}\n".encode() + event(each) for each in events]

    def __call__(self, exchange):
        is_chat = "chat" in exchange.path
        if exchange.json.get("stream"):
            exchange.stream(self.chunks() if is_chat else self.events())
        else:
            exchange.answer(json.dumps(self.completion() if is_chat else self.message(), indent=1).encode())


def event(data):
    return f"data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body, self.sent = self.rfile.read(int(self.headers.get("content-length", 0))), b""
        self.json = json.loads(self.body or "{}")
        self.server.seen.append(self)
        self.close_connection = True
        script = self.server.script
        (script.pop(0) if len(script) > 1 else script[0])(self)

    do_GET = do_POST

    def start(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"connection": "close", "x-request-id": "r1"}).items():
            self.send_header(name, value)
        self.end_headers()

    def answer(self, body, status=200, headers=None):
        self.sent = body
        self.start(
            status, {"content-type": "application/json", "content-length": len(body)} | (headers or {})
        )
        self.wfile.write(body)

    def stream(self, steps, ends=True):
        """Sends bytes one at a time, and calls each step that is a function."""
        self.start(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for step in steps:
            if callable(step):
                step()
            else:
                self.sent += step
                self.wfile.write(b"".join(b"1\r\n%c\r\n" % byte for byte in step))
        self.wfile.write(b"0\r\n\r\n" if ends else b"")

    def is_hung_up_on(self):
        self.connection.settimeout(30)
        try:
            return self.connection.recv(1) == b""
        except OSError as error:
            return not isinstance(error, socket.timeout)

    def log_message(self, *_):
        pass


class Upstream(ThreadingHTTPServer):
    """Answers by the steps of `script` in turn, and repeats the last. `seen` has each exchange."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.script, self.seen, self.url = [], [], f"http://127.0.0.1:{self.server_port}/base/v1"

    def handle_error(self, *_):
        pass
