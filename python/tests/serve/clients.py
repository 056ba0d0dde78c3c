"""The providers' own SDKs, given only a base URL."""

import json
from dataclasses import dataclass

import anthropic
import openai
from openai.lib.streaming.chat import ChatCompletionStreamState

KEY = "sk-test-0123456789"
ERRORS = (openai.APIError, anthropic.APIError)
WATER = {
    "type": "object",
    "properties": {"plant": {"type": "string"}, "millilitres": {"type": "integer"}},
    "required": ["plant"],
}
TOOLS = {"water_plant": WATER, "open_vents": {"type": "object", "properties": {}}}
CHAT_TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": own}} for name, own in TOOLS.items()
]
ANTHROPIC_TOOLS = [{"name": name, "input_schema": own} for name, own in TOOLS.items()]
ASKED = {"model": "m", "max_tokens": 99, "messages": [{"role": "user", "content": "The fern is dry."}]}
LEAKED = '<tool_call>{"name": "water_plant", "arguments": {"plant": "fern", "millilitres": "40"}}</tool_call>'
FERN = ("water_plant", {"plant": "fern", "millilitres": 40})
GOOD = ("water_plant", '{"plant": "fern",  "millilitres": 40}')
BAD = ("water_plant", '{"millilitres": 40}')


@dataclass
class Got:
    text: str
    calls: list
    ids: list
    reason: str
    thinking: str
    tokens: tuple
    whole: object


def chat(url, is_stream, tools=True, schema=None, choice=None, **more):
    client = openai.OpenAI(base_url=url + "/v1", api_key=KEY, max_retries=0)
    more |= ASKED | ({"tools": CHAT_TOOLS} if tools else {})
    if schema:
        more["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    if choice == "single":
        more["parallel_tool_calls"] = False
    elif choice:
        more["tool_choice"] = (
            {"type": "function", "function": {"name": choice}} if choice in TOOLS else choice
        )
    if is_stream:
        state = ChatCompletionStreamState()
        chunks = list(
            client.chat.completions.create(stream=True, stream_options={"include_usage": True}, **more)
        )
        assert len({chunk.id for chunk in chunks}) == 1
        for chunk in chunks:
            state.handle_chunk(chunk)
        whole = state.current_completion_snapshot
    else:
        whole = client.chat.completions.create(**more)
    message, usage = whole.choices[0].message, whole.usage
    assert message.role == "assistant" and whole.node == "é7" and usage.total_tokens % 35 == 0
    calls = message.tool_calls or []
    assert all(call.type == "function" for call in calls)
    return Got(
        message.content or "",
        [(call.function.name, json.loads(call.function.arguments)) for call in calls],
        [(call.id, getattr(call, "extra_content", None)) for call in calls],
        whole.choices[0].finish_reason,
        getattr(message, "reasoning_content", ""),
        (usage.prompt_tokens, usage.completion_tokens),
        whole,
    )


def messages(url, is_stream, tools=True, schema=None, choice=None):
    client = anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0)
    more = ASKED | ({"tools": ANTHROPIC_TOOLS} if tools else {})
    if schema:
        more["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    if choice:
        known = {
            "none": {"type": "none"},
            "required": {"type": "any"},
            "single": {"type": "auto", "disable_parallel_tool_use": True},
        }
        more["tool_choice"] = known.get(choice, {"type": "tool", "name": choice})
    if is_stream:
        with client.messages.stream(**more) as stream:
            marks = [
                (e.type, e.index) for e in stream if e.type in ("content_block_start", "content_block_stop")
            ]
            whole = stream.get_final_message()
        assert marks == [
            (f"content_block_{end}", n) for n in range(len(whole.content)) for end in ("start", "stop")
        ]
    else:
        whole = client.messages.create(**more)
    texts, calls, thoughts = (
        [b for b in whole.content if b.type == kind] for kind in ("text", "tool_use", "thinking")
    )
    assert whole.node == "é7" and all(block.text.strip() for block in texts)
    assert all(block.signature == "sig==" for block in thoughts)
    reasons = {
        "end_turn": "stop",
        "tool_use": "tool_calls",
        "max_tokens": "length",
        "refusal": "content_filter",
    }
    return Got(
        "".join(block.text for block in texts),
        [(call.name, call.input) for call in calls],
        [(call.id, getattr(call, "extra_content", None)) for call in calls],
        reasons[whole.stop_reason],
        "".join(block.thinking for block in thoughts),
        (whole.usage.input_tokens, whole.usage.output_tokens),
        whole,
    )
