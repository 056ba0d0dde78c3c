"""What the proxy refuses, keeps and reloads."""

import json
import sqlite3

import pytest
from clients import ASKED, BAD, CHAT_TOOLS, FERN, GOOD, KEY, LEAKED, WATER, chat
from upstream import Said


def test_the_rest_of_the_api_is_relayed_to_the_one_upstream(serve, upstream):
    proxy = serve(url=upstream.url + "/?version=2")
    upstream.script.append(lambda exchange: exchange.answer(b"\x00any", 201, {"x-own": "1"}))
    headers = {"authorization": KEY, "connection": "x-hop", "x-hop": "1"}
    for path in ["/v1/models/a%2Fb?after=x", "/v1//127.0.0.1:1/", "/v1/@127.0.0.1:1"]:
        response, seen = proxy.get(path, headers=headers), upstream.seen[-1]
        assert (response.status, response.body, response.headers["x-own"]) == (201, b"\x00any", "1")
        assert (seen.headers["authorization"], seen.headers["x-hop"]) == (KEY, None)
    assert upstream.seen[0].path == "/base/v1/models/a%2Fb?version=2&after=x"
    for path in [
        "/",
        "/v1",
        "/v10/x",
        "/v1/../admin",
        "/v1/%2e%2E/admin",
        "/v1/a/..%2f..%2fadmin",
        "/v1/..\\admin",
    ]:
        assert proxy.get(path).status == 404, path
    assert len(upstream.seen) == 3


@pytest.mark.parametrize("path", ["/v1/chat/completions/", "/v1//chat/%63ompletions?a=1"])
def test_no_spelling_of_a_path_skips_the_check(proxy, upstream, path):
    upstream.script.append(
        lambda exchange: exchange.answer(json.dumps(Said(calls=[BAD]).completion()).encode())
    )
    assert proxy.send(path, ASKED | {"tools": CHAT_TOOLS}).status == 422


def test_a_redirect_is_neither_followed_nor_passed_on(proxy, upstream):
    upstream.script.append(lambda exchange: exchange.answer(b"", 307, {"location": upstream.url + "/other"}))
    for response in [proxy.get("/v1/models"), proxy.send(body=ASKED | {"tools": CHAT_TOOLS})]:
        assert (response.status, response.headers["location"]) == (502, None)
    assert len(upstream.seen) == 2


def test_a_web_page_is_refused(proxy, upstream):
    upstream.script.append(Said("Hi."))
    rebound = {"host": f"page.example:{proxy.port}"}
    for headers in [
        {"origin": "https://page.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        rebound,
        rebound | {"origin": f"http://{rebound['host']}"},
    ]:
        assert (
            proxy.send(body=ASKED, headers=headers).status
            == proxy.get("/metrics", headers=headers).status
            == 403
        )
    assert not upstream.seen
    for headers in [
        {"origin": proxy.url},
        {"host": "localhost"},
        {"host": "[::1]:80"},
        {"sec-fetch-mode": "cors"},
    ]:
        assert proxy.send(body=ASKED, headers=headers).status == 200


@pytest.mark.parametrize(
    ("body", "status", "told"),
    [
        (b"{", 400, "JSON"),
        (b" " * 3_000_001, 413, "--max-body"),
        (iter([b" " * 1_000_000] * 9), 413, "--max-body"),
        ({"guided_json": {"description": "x" * 2**20}}, 413, "the schema is larger"),
        ({"tools": [{"name": "x" * 2**20}]}, 413, "the list of tools is larger"),
        ({"guided_json": {"$ref": "other.json"}}, 400, "other.json"),
        ({"tools": [{"name": "prune", "parameters": {"type": 7}}]}, 400, "`prune`"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_request_that_cannot_be_checked_is_refused(serve, upstream, body, status, told):
    response = serve("--max-body=3000000").send("/v1/messages", body)
    error = json.loads(response.body)
    assert (response.status, error["type"], upstream.seen) == (status, "error", [])
    assert told in error["error"]["message"]


def test_a_retry_has_no_idempotency_key(serve, upstream):
    upstream.script.append(Said(calls=[BAD]))
    serve("--max-attempts=2").send(body=ASKED | {"tools": CHAT_TOOLS}, headers={"idempotency-key": "k"})
    assert [seen.headers["idempotency-key"] for seen in upstream.seen] == ["k", None]


def test_one_reply_is_normalized_with_no_upstream(serve):
    proxy = serve(url=None)

    def normalize(**body):
        response = proxy.send("/rulemend/normalize", body)
        return json.loads(response.body) if response.status == 200 else response.status

    assert normalize(text="{Plant: 'fern'}", schema=WATER)["document"] == {"plant": "fern"}
    assert normalize(text=LEAKED, tools=CHAT_TOOLS)["calls"][0]["arguments"] == FERN[1]
    assert (
        normalize(text="plant: fe", schema=WATER, finish_reason="length")["problems"][0]["code"] == "cut-off"
    )
    assert (
        normalize(text=GOOD[1], schema=WATER, source="75 for the fern")["problems"][0]["code"] == "ungrounded"
    )
    assert (
        normalize(text="")
        == normalize(text="", schema={}, tools=[])
        == normalize(text="", schema={}, finishReason="")
        == 400
    )
    assert proxy.get("/v1/models").status == 404


RULE = 'format = 1\n[[rule]]\nid = "{0}"\nwhy = "A synonym."\nselect = "$"\nrename = {{ {0} = "plant" }}\n'


def test_a_pack_is_reloaded_unless_it_has_a_fault(serve, upstream, tmp_path):
    def save(text):
        (tmp_path / "new").write_text(text)
        (tmp_path / "new").replace(tmp_path / "pack.toml")

    def takes(key):
        upstream.script[:] = [Said(calls=[("water_plant", json.dumps({key: "fern"}))])]
        return proxy.send(body=ASKED | {"tools": CHAT_TOOLS}).status == 200

    save(RULE.format("herb"))
    proxy = serve("--pack=pack.toml")
    assert takes("herb") and not takes("crop")
    save(RULE.format("crop") + "oops")
    proxy.wait_for("the old one stays in force")
    assert takes("herb") and b"rulemend_pack_faulty 1" in proxy.get("/metrics").body
    save(RULE.format("crop"))
    proxy.wait_for("reloaded the pack")
    assert takes("crop") and not takes("herb")


def test_nothing_is_kept_or_logged_unless_the_flag_asks(serve, upstream, tmp_path):
    (tmp_path / "rulemend.toml").write_text('history_db = "runs.db"')
    proxy = serve(url=upstream.url + "?key=" + KEY)
    upstream.script[:] = [Said(calls=[BAD]), Said(LEAKED)]
    assert chat(proxy.url, False).calls == [FERN]
    log = proxy.stop()
    assert len(log.splitlines()) == 2 and KEY not in log
    assert [file.name for file in tmp_path.iterdir()] == ["rulemend.toml"]


@pytest.mark.parametrize("form", ["document", "call", "leaked"])
def test_suggest_learns_from_the_history(serve, upstream, tmp_path, repo, sdk, is_stream, form):
    def said(**arguments):
        leaked = Said(f"<tool_call>{json.dumps({'name': 'water_plant', 'arguments': arguments})}</tool_call>")
        text = json.dumps(arguments)
        return {"document": Said(text), "call": Said(calls=[("water_plant", text)]), "leaked": leaked}[form]

    proxy, more = (
        serve("--history-db=runs.db"),
        {"schema": WATER, "tools": False} if form == "document" else {},
    )
    for script in [
        [said(plant="left alone")],
        *([said(herb=name), said(plant=name)] for name in ["fern", "ivy", "mint"]),
    ]:
        upstream.script[:] = script
        sdk(proxy.url, is_stream, **more)
    kept = "\n".join(sqlite3.connect(tmp_path / "runs.db").iterdump())
    assert "ivy" in kept and not any(private in kept for private in [KEY, "is dry", "left alone"])
    (tmp_path / "water.json").write_text(json.dumps(WATER))
    rules = proxy.command(
        [repo / "target/debug/rulemend", "suggest", "--history-db=runs.db", "--schema=water.json"]
    )
    assert "would have saved 3 of 3 calls" in rules.stdout and "herb" in rules.stdout
