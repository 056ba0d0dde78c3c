"""What an unmodified SDK gets from `rulemend serve`."""

import json
from dataclasses import dataclass

import pytest
from clients import (
    ANTHROPIC_TOOLS,
    ASKED,
    BAD,
    CHAT_TOOLS,
    ERRORS,
    FERN,
    GOOD,
    KEY,
    LEAKED,
    WATER,
    chat,
    messages,
)
from upstream import Said, event, pieces


def added_turns(upstream):
    first, *later = (exchange.json for exchange in upstream.seen)
    assert all(each | {"messages": 0} == first | {"messages": 0} for each in later)
    assert later[-1]["messages"][0] == first["messages"][0]
    return later[-1]["messages"][1:]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (LEAKED, ""),
        (f"\n\n{LEAKED}\n<|im_end|>", ""),
        (f"Un moment, ça pousse 🌱.\n{LEAKED}", "Un moment, ça pousse 🌱."),
        (f"First this.\n{LEAKED}\nThen we wait.", "First this.\n\nThen we wait."),
        (f"<think>It is dry.</think>\n{LEAKED}", "<think>It is dry.</think>"),
        ("[water_plant(plant='fern', millilitres=40)]", ""),
        (
            f"Let me do it:\n```json\n{LEAKED[11:-12]}\n```",
            "Let me do it:",
        ),
        ("print(default_api.water_plant(plant='fern', millilitres=40))", ""),
    ],
)
def test_a_leaked_call_becomes_a_call(ask, upstream, text, left):
    got = ask(Said(text, thinking="Dry, so water."))
    assert (got.calls, got.reason, got.text.strip(), got.thinking) == (
        [FERN],
        "tool_calls",
        left,
        "Dry, so water.",
    )
    assert len(got.ids[0][0]) > 20 and got.tokens == (30, 5)
    (sent,) = upstream.seen
    assert sent.path.startswith("/base/v1/") and KEY in str(sent.headers)


@dataclass
class Cited(Said):
    """Has a text block for each of `texts`, which cites itself."""

    texts: tuple = ()

    def blocks(self):
        for text in self.texts:
            citation = {"type": "char_location", "cited_text": text}
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(text)]
            start = {"type": "text", "text": "", "citations": []}
            whole = start | {"text": text, "citations": [citation]}
            yield whole, start, [{"type": "citations_delta", "citation": citation}, *deltas]


@pytest.mark.parametrize(
    "texts",
    [
        ("Ferns need water.", f"\n{LEAKED}\n", "They like shade."),
        ("Ferns need water.", f" So:\n{LEAKED}\nDone. ", "They like shade.", " And mist."),
        ("Ferns need water.", f"\n{LEAKED}"),
        ("Ferns need water.", f"\n\n\n{LEAKED}\n\n\n"),
        (f"{LEAKED}\nThey like shade.",),
        (f"{LEAKED}\n", "They like shade."),
    ],
)
def test_blocks_beside_a_leaked_call_keep_their_citations(proxy, upstream, is_stream, texts):
    upstream.script.append(Cited(texts=texts))
    got = messages(proxy.url, is_stream)
    assert got.calls == [FERN] and got.text.strip() == "".join(texts).replace(LEAKED, "").strip()
    blocks = [block for block in got.whole.content if block.type == "text"]
    cited = {citation.cited_text: block.text.strip() for block in blocks for citation in block.citations}
    left = {text: text.replace(LEAKED, "").strip() for text in texts}
    assert cited == {text: rest for text, rest in left.items() if rest}


def test_leaked_calls_get_ids_of_their_own(ask):
    got = ask(Said(f"{LEAKED}\n{LEAKED}"))
    assert got.calls == [FERN, FERN] and got.ids[0] != got.ids[1]


def test_arguments_are_repaired_and_all_else_stays(ask):
    got = ask(Said("Both.", [("open_vents", ""), ("Water-Plant", "{'Plant': 'fern', 'millilitres': '40',}")]))
    assert (got.calls, got.text) == ([("open_vents", {}), FERN], "Both.")
    assert got.ids == [("own_0", {"seal": "s"}), ("own_1", {"seal": "s"})]


@pytest.mark.parametrize(
    "text", ["Sure!\n```json\n{'Plant': 'fern', millilitres: '40'}\n```", "plant: fern\nmillilitres: 40"]
)
@pytest.mark.parametrize("tools", [False, True])
def test_a_document_becomes_json(ask, text, tools):
    got = ask(Said(text, thinking="Hm."), schema=WATER, tools=tools)
    assert (json.loads(got.text), got.calls, got.reason, got.thinking) == (FERN[1], [], "stop", "Hm.")


def test_beside_a_schema_a_call_is_a_call_and_a_document_like_one_is_not(ask):
    assert ask(Said(LEAKED), schema=WATER).calls == [FERN]
    text = '{"name": "tar", "arguments": {"x": 1}}'
    assert ask(Said(text), schema={"required": ["name", "arguments"]}).text == text


@pytest.mark.parametrize("document", [{"action": FERN[0], **FERN[1]}, {FERN[0]: FERN[1]}, {"name": FERN[0]}])
def test_a_document_that_names_a_tool_is_no_call(ask, upstream, document):
    text = json.dumps(document)
    got = ask(Said(f"```json\n{text}\n```"), Said(text), schema={"required": list(document)})
    assert (got.text, got.calls, len(upstream.seen)) == (text, [], 2)


def test_a_faulty_document_that_names_a_tool_is_asked_for_again(ask):
    draft = {"action": FERN[0], **FERN[1]}
    text = json.dumps(draft | {"why": "dry"})
    got = ask(Said(json.dumps(draft)), Said(text), schema={"required": ["action", "why"]})
    assert (got.text, got.calls) == (text, [])


def test_a_bare_call_that_is_no_document_is_a_call(ask):
    text = json.dumps({"name": FERN[0], "arguments": FERN[1]})
    assert ask(Said(text), schema={"required": ["summary"]}).calls == [FERN]


GOOD_REPLIES = [
    (Said("<think>Hm.</think> It needs `water_plant`, [1] or {a}.  ", thinking="So."), {}),
    (Said("Now.", [GOOD, ("open_vents", "{}")], thinking="So."), {}),
    (Said(calls=[GOOD], reason="stop"), {}),
    (
        Said(' { "plant" : "f\\u00e9rn", "share": 1e2, "pi": 3.14159265358979323846 }\n'),
        {"guided_json": WATER, "tools": []},
    ),
    (Said(LEAKED), {"tools": None}),
    (Said(LEAKED), {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
    (Said('{"plant": "fe', reason="length"), {"guided_json": WATER}),
]


@pytest.mark.parametrize(("said", "more"), GOOD_REPLIES)
@pytest.mark.parametrize(
    ("path", "tools"), [("/v1/chat/completions", CHAT_TOOLS), ("/v1/messages", ANTHROPIC_TOOLS)]
)
def test_what_needs_nothing_keeps_its_bytes(proxy, upstream, is_stream, path, tools, said, more):
    upstream.script.append(said)
    body = json.dumps(ASKED | {"stream": is_stream, "tools": tools} | more, indent=3).encode()
    response = proxy.send(path, body)
    (sent,) = upstream.seen
    assert (sent.body, response.body, response.headers["x-request-id"]) == (body, sent.sent, "r1")


def test_the_header_has_the_verdict(proxy, upstream):
    for said, status, verdict in [
        (Said("Fine."), 200, "valid"),
        (Said(calls=[GOOD]), 200, "valid"),
        (Said(LEAKED), 200, "repaired"),
        (Said(calls=[BAD]), 422, "rejected"),
    ]:
        upstream.script[:] = [said]
        response = proxy.send(body=ASKED | {"tools": CHAT_TOOLS})
        assert (response.status, response.headers["x-rulemend-status"]) == (status, verdict)
    metrics = proxy.get("/metrics").body.decode()
    for line in [
        'replies_total{status="valid"} 2',
        "retries_total 2",
        'requests_total{route="chat",code="422"} 1',
    ]:
        assert f"rulemend_{line}\n" in metrics


def test_a_rejected_call_is_answered_and_asked_for_again(ask, upstream):
    got = ask(Said("Watering.", [BAD], thinking="A."), Said("Watering.", [GOOD], thinking="B."))
    assert (got.calls, got.text, got.tokens, got.reason) == ([FERN], "Watering.", (60, 10), "tool_calls")
    own, result = added_turns(upstream)
    assert "own_0" in json.dumps(result) and "`plant` is missing" in json.dumps(result)
    assert own["content"] == "Watering." or own["content"][0]["signature"] == "sig=="
    assert "index" not in json.dumps(own)


def test_text_of_a_rejected_attempt_is_followed_by_what_the_client_still_needs(ask, is_stream):
    first = Said("One moment.", [BAD])
    assert ask(first, Said(f"Sorry.\n{LEAKED}")).text == ("One moment." if is_stream else "Sorry.")
    got = ask(first, first, Said("Which plant?"))
    assert (got.text, got.tokens) == ("One moment.\n\n" * is_stream + "Which plant?", (90, 15))


def test_a_rejected_document_is_asked_for_again(ask, upstream):
    got = ask(Said(BAD[1]), Said(GOOD[1]), schema=WATER, tools=False)
    assert (got.text, got.tokens) == (GOOD[1], (60, 10))
    said, prompt = added_turns(upstream)
    assert said == {"role": "assistant", "content": BAD[1]} and "`plant` is missing" in prompt["content"]


@pytest.mark.parametrize(
    ("said", "more"),
    [
        (Said(calls=[GOOD, BAD]), {}),
        (Said(calls=[("prune", "{}")]), {}),
        (Said(LEAKED[:50]), {}),
        (Said(), {}),
        (Said("I have no idea."), {"schema": WATER, "tools": False}),
    ],
)
def test_a_hopeless_reply_is_an_error(ask, upstream, is_stream, said, more):
    with pytest.raises(ERRORS, match="no usable reply in 3 attempts") as raised:
        ask(said, **more)
    assert len(upstream.seen) == 3 and (is_stream or raised.value.status_code == 422)


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_reply_that_was_stopped_says_so_and_has_no_call(ask, upstream, reason):
    got = ask(Said("Both.", [GOOD, ("water_plant", '{"plant": "fe')], reason))
    assert (got.text, got.calls, got.reason, len(upstream.seen)) == ("Both.", [], reason, 1)
    got = ask(Said(LEAKED, reason=reason))
    assert (got.calls, got.reason) == ([], reason)


@pytest.mark.parametrize(
    ("choice", "wrong", "told"),
    [
        ("required", Said("It is fine."), "you must call `water_plant` or `open_vents` now"),
        ("water_plant", Said("It is fine."), "you must call `water_plant` now"),
        ("water_plant", Said(calls=[("open_vents", "{}")]), "you may only call `water_plant` now"),
        ("single", Said(LEAKED * 2), "only one call"),
    ],
)
def test_a_reply_must_keep_to_the_choice_of_tool(ask, upstream, choice, wrong, told):
    assert ask(wrong, Said(LEAKED), choice=choice).calls == [FERN]
    assert told in added_turns(upstream)[-1]["content"]


def test_with_no_tool_allowed_there_is_no_call(ask, upstream):
    got = ask(Said(calls=[GOOD]), Said(LEAKED), choice="none")
    assert (got.text, got.calls, got.reason) == (LEAKED, [], "stop")
    assert "no tool may be called" in added_turns(upstream)[-1]["content"]


def test_a_call_that_is_only_shown_stays_text(ask):
    text = 'You could send `water_plant(plant="fern")` next time.'
    got = ask(Said(text))
    assert (got.text, got.calls) == (text, [])


def test_a_secret_is_not_sent_back_or_shown(ask, upstream):
    schema = {
        "properties": {"pin": {"type": "string", "writeOnly": True, "format": "password", "maxLength": 4}}
    }
    with pytest.raises(ERRORS) as raised:
        ask(Said('{"pin": "hunter2000"}'), schema=schema, tools=False)
    assert "hunter2000" not in str(raised.value) + str(raised.value.body) + json.dumps(added_turns(upstream))


def test_a_document_after_a_prefill_or_a_search_is_left_alone(proxy, upstream):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "fern"}}
    result = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
    blocks = [{"type": "text", "text": "Let me search."}, search, result, {"type": "text", "text": GOOD[1]}]
    searched = json.dumps(Said().message() | {"content": blocks}).encode()
    upstream.script[:] = [lambda exchange: exchange.answer(searched), Said(GOOD[1][1:])]
    asked = ASKED | {"output_config": {"format": {"schema": WATER}}}
    assert proxy.send("/v1/messages", asked).body == searched
    asked["messages"] = [*asked["messages"], {"role": "assistant", "content": "{"}]
    assert proxy.send("/v1/messages", asked).body == upstream.seen[1].sent


def test_json_mode_takes_any_object(proxy, upstream, is_stream):
    upstream.script.append(Said("```json\n{'a': 1}\n```"))
    assert chat(proxy.url, is_stream, tools=False, response_format={"type": "json_object"}).text == '{"a":1}'


def test_each_of_several_choices_is_mended(proxy, upstream, is_stream):
    def three(exchange):
        replies = [Said("No need."), Said(LEAKED), Said(calls=[GOOD])]
        whole = replies[0].completion()
        whole["choices"] = [said.completion()["choices"][0] | {"index": n} for n, said in enumerate(replies)]
        chunks = [[json.loads(chunk[6:]) | {"id": "c"} for chunk in said.chunks()[:-1]] for said in replies]
        for index, own in enumerate(chunks):
            for chunk in own[:-1]:
                chunk["choices"][0]["index"] = index
        steps = [event(chunk) for own in chunks for chunk in own[:-1]] + [event(chunks[0][-1])]
        exchange.stream(steps) if is_stream else exchange.answer(json.dumps(whole).encode())

    upstream.script.append(three)
    choices = chat(proxy.url, is_stream, n=3).whole.choices
    assert [(each.message.content or "", len(each.message.tool_calls or [])) for each in choices] == [
        ("No need.", 0),
        ("", 1),
        ("", 1),
    ]


def test_older_and_freer_forms_of_tools_get_their_own_form_of_call(proxy, upstream):
    upstream.script.append(Said(LEAKED))
    (choice,) = json.loads(proxy.send(body=ASKED | {"functions": [CHAT_TOOLS[0]["function"]]}).body)[
        "choices"
    ]
    assert choice["finish_reason"] == "function_call" and "tool_calls" not in choice["message"]
    assert json.loads(choice["message"]["function_call"]["arguments"]) == FERN[1]

    upstream.script[:] = [Said('<tool_call>{"name": "note", "arguments": {"input": "dry"}}</tool_call>')]
    (choice,) = json.loads(
        proxy.send(body=ASKED | {"tools": [{"type": "custom", "custom": {"name": "note"}}]}).body
    )["choices"]
    assert choice["message"]["tool_calls"][0]["custom"] == {"name": "note", "input": "dry"}


def test_calls_that_an_sdk_would_misread_are_written_again(proxy, upstream):
    whole = Said(calls=[GOOD]).completion()
    whole["choices"][0]["message"]["tool_calls"] = [{"function": {"name": FERN[0], "arguments": FERN[1]}}]
    upstream.script[:] = [lambda exchange: exchange.answer(json.dumps(whole).encode())]
    got = chat(proxy.url, False)
    assert got.calls == [FERN] and got.ids[0][0]

    said = Said(calls=[GOOD, GOOD])
    first, *_, end, usage, done = said.chunks()
    parts = [{"index": 0} | said.call(n, piece) for n in (0, 1) for piece in (GOOD[1][:9], GOOD[1][9:])]
    chunks = [
        event(json.loads(first[6:]) | {"choices": [{"index": 0, "delta": {"tool_calls": [p]}}]})
        for p in parts
    ]
    upstream.script[:] = [lambda exchange: exchange.stream([first, *chunks, end, usage, done])]
    assert chat(proxy.url, True).calls == [FERN, FERN]


def test_a_long_number_is_never_rounded_in_a_call_that_was_right(proxy, upstream):
    message = json.dumps(Said(calls=[("scale", '{"by": 7}'), ("Scale", '{"by": 2}')]).message())
    upstream.script.append(
        lambda exchange: exchange.answer(message.replace(": 7}", ": 0.12345678901234567890123}").encode())
    )
    tools = [{"name": "scale", "input_schema": {"properties": {"by": {"type": "number"}}}}]
    body = proxy.send("/v1/messages", ASKED | {"tools": tools}).body
    assert b'"input":{"by": 0.12345678901234567890123}' in body and b"Scale" not in body
