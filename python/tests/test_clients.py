"""The providers' own SDKs, against a loopback server."""

import asyncio

import anthropic
import openai
import pydantic
import pytest

import rulemend


class Stay(pydantic.BaseModel):
    nights: int


def generate(model, schema=Stay):
    settings = {"system": "Be brief.", "backoff": 0}
    if model.is_async:
        return asyncio.run(rulemend.agenerate("Four nights.", model, schema, **settings))
    return rulemend.generate("Four nights.", model, schema, **settings)


def message(text, stop_reason):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 5}
    content = [{"type": "thinking", "thinking": "nights: 9", "signature": ""}, {"type": "text", "text": text}]
    return {
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": stop_reason,
        "usage": usage,
    }


@pytest.mark.parametrize("kind", [openai.OpenAI, openai.AsyncOpenAI])
def test_openai(server, completion, kind):
    server.answers = [
        completion("nights: 1", "length"),
        completion("nights: few"),
        completion('{"nights": "4"}'),
    ]
    done = generate(
        rulemend.from_openai(kind(base_url=server.url, api_key="x"), "m", structured=True, temperature=0)
    )
    assert (done.instance, done.usage) == (Stay(nights=4), {"input_tokens": 90, "output_tokens": 15})
    last = server.requests[-1]
    assert [turn["role"] for turn in last["messages"]] == ["system", "user", "assistant", "user"]
    assert last["temperature"] == 0 and last["response_format"]["json_schema"]["schema"]["required"] == [
        "nights"
    ]


@pytest.mark.parametrize("kind", [anthropic.Anthropic, anthropic.AsyncAnthropic])
def test_anthropic(server, kind):
    server.answers = [message("nights: 1", "max_tokens"), message("nights: 4", "end_turn")]
    done = generate(rulemend.from_anthropic(kind(base_url=server.url, api_key="x"), "m", structured=True))
    assert (done.instance, done.usage) == (Stay(nights=4), {"input_tokens": 60, "output_tokens": 10})
    first = server.requests[0]
    assert (first["system"], [turn["role"] for turn in first["messages"]]) == ("Be brief.", ["user"])
    assert first["output_config"]["format"]["schema"]["additionalProperties"] is False


def test_a_map_that_anthropic_would_leave_empty_is_refused(server):
    model = rulemend.from_anthropic(
        anthropic.Anthropic(base_url=server.url, api_key="x"), "m", structured=True
    )
    nullable = {"properties": {"tags": {"type": ["object", "null"]}}}
    dangling = {"properties": {"a": {"$ref": "#/x-kept/a"}}, "x-kept": {"a": {"type": "string"}}}
    for schema, words in (dict[str, int], "no maps"), (nullable, "no maps"), (dangling, "cannot follow"):
        with pytest.raises(ValueError, match=words):
            generate(model, schema)


def test_anthropic_gets_the_definitions_and_is_told_the_bounds(server):
    server.answers = [message("nights: 4", "end_turn")]
    client = anthropic.Anthropic(base_url=server.url, api_key="x")
    nights = {"type": "integer", "minimum": 1}
    schema = {"properties": {"nights": {"$ref": "#/definitions/count"}}, "definitions": {"count": nights}}
    generate(rulemend.from_anthropic(client, "m", structured=True), schema)
    assert server.requests[0]["output_config"]["format"]["schema"] == {
        "type": "object",
        "properties": {"nights": {"$ref": "#/$defs/count"}},
        "additionalProperties": False,
        "$defs": {"count": {"type": "integer", "description": '{"minimum":1}'}},
    }


def test_a_blocking_client_is_kept_out_of_the_event_loop(server):
    model = rulemend.from_openai(openai.OpenAI(base_url=server.url, api_key="x"), "m")
    with pytest.raises(TypeError, match="async client"):
        asyncio.run(rulemend.agenerate("Stay.", model, Stay))
