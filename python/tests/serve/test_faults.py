"""Streams as they flow, and an upstream or a client that fails."""

import json
import select
import signal
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

import pytest
from clients import ANTHROPIC_TOOLS, ASKED, BAD, CHAT_TOOLS, ERRORS, FERN, GOOD, LEAKED, WATER, chat
from upstream import Said

APIS = [("/v1/chat/completions", CHAT_TOOLS, Said.chunks), ("/v1/messages", ANTHROPIC_TOOLS, Said.events)]


def steps_of(said, exchange):
    return said.chunks() if "chat" in exchange.path else said.events()


def read_until(response, wanted):
    read = b""
    while wanted not in read:
        line = response.readline()
        assert line, read
        read += line
    return read


@pytest.mark.parametrize(("path", "tools", "form"), APIS)
def test_text_and_reasoning_flow_and_a_call_waits_with_keep_alives(proxy, upstream, path, tools, form):
    go, steps = Event(), form(Said(f"<think>Qqq.</think>\nSoon Zzz.\n{LEAKED}", thinking="Www"))
    upstream.script.append(lambda exchange: exchange.stream([*steps[:-5], go.wait, *steps[-5:]]))
    response = proxy.open(path, ASKED | {"tools": tools, "stream": True}).getresponse()
    early = read_until(response, b": keep-alive" if "chat" in path else b'{"type":"ping"}')
    go.set()
    deltas = [json.loads(line[6:]) for line in early.splitlines() if line.startswith(b"data: ")]
    deltas = [each.get("choices", [each])[0].get("delta", {}) for each in deltas]
    text = "".join(each.get("content") or each.get("text", "") for each in deltas)
    assert b"Www" in early and text.strip() == "<think>Qqq.</think>\nSoon Zzz."
    assert b"water_plant" in response.read()


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_other_line_ends_and_comments_are_read_and_kept(proxy, upstream, line_end):
    def saying(said):
        steps = [(b": wait\n\n" + step).replace(b"\n", line_end) for step in said.chunks()]
        return lambda exchange: exchange.stream(steps)

    upstream.script[:] = [saying(Said("Fine.")), saying(Said(f"Now.\n{LEAKED}"))]
    assert proxy.send(body=ASKED | {"tools": CHAT_TOOLS, "stream": True}).body == upstream.seen[0].sent
    assert chat(proxy.url, True).calls == [FERN]


def test_a_stream_needs_its_finish_reason_or_its_last_event_but_not_both(proxy, upstream):
    *chunks, end, usage, done = Said(LEAKED).chunks()
    for steps in [[*chunks, end, usage.strip()], [*chunks, usage, done]]:
        upstream.script[:] = [lambda exchange, steps=steps: exchange.stream(steps)]
        got = chat(proxy.url, True)
        assert (got.calls, got.reason) == ([FERN], "tool_calls")


@pytest.mark.parametrize(
    ("last", "ends", "told"),
    [
        (b"", True, "ended before the reply did"),
        (b"", False, "broke off"),
        (b'data: {"choi', True, "ended before the reply did"),
        (b"data: \xff<html>\n\n", True, "no JSON"),
        (b'event: error\ndata: {"type": "error", "error": {"message": "GPU lost"}}\n\n', True, "GPU lost"),
    ],
)
def test_a_stream_that_fails_ends_with_an_error_and_no_call(proxy, upstream, sdk, last, ends, told):
    upstream.script.append(
        lambda exchange: exchange.stream([*steps_of(Said("Now.", [GOOD]), exchange)[:-3], last], ends)
    )
    with pytest.raises(ERRORS, match=told):
        sdk(proxy.url, True)
    assert b"own_0" not in proxy.send(body=ASKED | {"tools": CHAT_TOOLS, "stream": True}).body


def test_a_relayed_stream_that_breaks_off_ends_with_an_error_too(proxy, upstream, sdk):
    upstream.script.append(
        lambda exchange: exchange.stream(steps_of(Said("Once upon"), exchange)[:-3], ends=False)
    )
    with pytest.raises(ERRORS, match="broke off"):
        sdk(proxy.url, True, tools=False)


@pytest.mark.parametrize(
    "body", [b"", b"<html>", b"[]", b'{"choices": [7], "content": 7}', b'{"choices": []}', b"[" * 9999]
)
def test_garbage_is_a_bad_gateway(ask, body):
    with pytest.raises(ERRORS) as raised:
        ask(lambda exchange: exchange.answer(body))
    assert raised.value.status_code == 502


def test_an_upstreams_error_passes_with_its_headers(ask, upstream, is_stream):
    body = b'{"error": {"message": "slow down", "type": "rate_limit_error"}}'

    def busy(exchange):
        exchange.answer(body, 429, {"retry-after": "7", "x-should-retry": "false"})

    for script in [[busy], [Said(calls=[BAD]), busy]]:
        with pytest.raises(ERRORS, match="slow down") as raised:
            ask(*script)
        assert len(upstream.seen) == len(script)
        if len(script) == 1 or not is_stream:
            response = raised.value.response
            assert (response.status_code, response.content, response.headers["retry-after"]) == (
                429,
                body,
                "7",
            )


@pytest.mark.parametrize("tools", [True, False])
def test_an_idle_upstream_is_given_up(serve, upstream, sdk, is_stream, tools):
    hung_up = Future()

    def stall(exchange):
        wait = [lambda: hung_up.set_result(exchange.is_hung_up_on())]
        exchange.stream(steps_of(Said("Hm"), exchange)[:2] + wait) if is_stream else wait[0]()

    upstream.script.append(stall)
    with pytest.raises(ERRORS, match="sent nothing for 1s") as raised:
        sdk(serve("--idle-timeout=1").url, is_stream, tools=tools)
    assert hung_up.result(30) and (is_stream or raised.value.status_code == 504)


def test_an_upstream_that_is_down_is_named(serve, upstream):
    upstream.socket.close()
    response = serve().send(body=ASKED)
    assert response.status == 502 and b"cannot reach the upstream" in response.body


@pytest.mark.parametrize("more", [{}, {"guided_json": WATER}])
def test_a_client_that_hangs_up_cancels_the_call(proxy, upstream, is_stream, more):
    asked, hung_up = Event(), Future()

    def stall(exchange):
        wait = [asked.set, lambda: hung_up.set_result(exchange.is_hung_up_on())]
        exchange.stream(Said("{").chunks()[:2] + wait) if is_stream else [step() for step in wait]

    upstream.script.append(stall)
    connection = proxy.open(body=ASKED | {"stream": is_stream} | more)
    assert asked.wait(30)
    connection.close()
    assert hung_up.result(40)


def test_slow_schemas_do_not_stall_another_request(proxy, upstream):
    upstream.script.append(Said(LEAKED))
    slow = {"properties": {f"k{n}": {"pattern": rf"^\p{{L}}{{100}}{n}$"} for n in range(2000)}}
    waiting = [proxy.open(body=ASKED | {"guided_json": slow}) for _ in range(6)]
    assert chat(proxy.url, False).calls == [FERN]
    assert select.select([each.sock for each in waiting], [], [], 0)[0] == []


def test_open_requests_are_limited_and_finish_after_sigterm(serve, upstream, is_stream):
    proxy, asked, go = serve("--max-requests=1"), Event(), Event()
    upstream.script.append(lambda exchange: [asked.set(), go.wait(), Said(LEAKED)(exchange)])
    with ThreadPoolExecutor() as pool:
        got = pool.submit(chat, proxy.url, is_stream)
        asked.wait(30)
        busy, health, metrics = proxy.send(body=ASKED), proxy.get("/healthz"), proxy.get("/metrics")
        proxy.process.send_signal(signal.SIGTERM)
        proxy.wait_for("stopping")
        go.set()
    assert (busy.status, busy.headers["retry-after"], health.status) == (503, "1", 200)
    assert b"rulemend_open_requests 1" in metrics.body
    assert got.result().calls == [FERN] and proxy.process.wait(30) == 0
