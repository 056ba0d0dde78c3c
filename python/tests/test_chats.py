"""Messages that hold more than text, and the dialogue of a toolset."""

import datetime
import json

import pytest
from anthropic.types import TextBlock
from openai.types.chat import ChatCompletion

import rulemend

STAY = {"type": "object", "properties": {"nights": {"type": "integer"}}, "required": ["nights"]}


def book(nights: int) -> None: ...


def calling(arguments):
    call = {"id": "c1", "type": "function", "function": {"name": "book", "arguments": json.dumps(arguments)}}
    choice = {
        "index": 0,
        "finish_reason": "tool_calls",
        "message": {"role": "assistant", "tool_calls": [call]},
    }
    return ChatCompletion(id="r", created=0, model="m", object="chat.completion", choices=[choice])


def test_what_json_cannot_hold_comes_back_in_each_request():
    block, image = {1: (2, datetime.date(2020, 1, 1))}, {"image": {"source": {"bytes": b"\x89PNG"}}}
    chat = [
        {"role": "assistant", "content": [block]},
        {"role": "user", "content": [{"text": "Book it."}, image]},
    ]
    dialogue = rulemend.Parser(STAY).dialogue(chat, backoff=0)
    dialogue.next().messages[1]["content"].clear()
    dialogue.feed("nights: many")
    first, task, *_ = dialogue.next().messages
    assert first["content"] == [block] and task["content"][0] == image
    assert list(task["content"][1]) == ["text"] and "Book it." in task["content"][1]["text"]
    assert chat[1]["content"] == [{"text": "Book it."}, image]


def test_a_history_may_hold_an_sdks_own_objects():
    said = [TextBlock(type="text", text="Nine nights are free.")]
    chat = [calling({}).choices[0].message, {"role": "assistant", "content": said}]
    dialogue = rulemend.Parser(STAY).dialogue(
        [*chat, {"role": "user", "content": "Book them."}], grounded=True
    )
    called, told, _ = dialogue.next().messages
    assert called["tool_calls"][0]["id"] == "c1" and told["content"] == said
    assert dialogue.feed("nights: 9").report.warnings == []


def test_a_toolset_asks_again_with_tool_results():
    dialogue = rulemend.Toolset([book]).dialogue("Book two nights.", system="Be brief.", backoff=0)
    replies, roles = iter([calling({"nights": "many"}), calling({"Nights": "2"})]), []
    while request := dialogue.next():
        roles.append([message["role"] for message in request.messages])
        last = request.messages
        dialogue.feed(next(replies))
    assert roles == [["system", "user"], ["system", "user", "assistant", "tool"]]
    assert list(last[2]) == ["role", "tool_calls"] and last[3]["tool_call_id"] == "c1"
    assert [result.ok for result in dialogue.attempts] == [False, True]
    assert dialogue.attempts[-1].calls[0].instance == {"nights": 2}
    with pytest.raises(ValueError, match="has ended"):
        dialogue.feed("Done.")


def test_a_toolset_that_is_built_again_sees_a_changed_schema():
    tools = [{"name": "book", "parameters": json.loads(json.dumps(STAY))}]
    assert rulemend.Toolset(tools).try_parse("[book(nights=30)]").ok
    tools[0]["parameters"]["properties"]["nights"]["maximum"] = 7
    assert not rulemend.Toolset(tools).try_parse("[book(nights=30)]").ok
