"""A whole agent loop. It asks the endpoint at OPENAI_BASE_URL, with the key in OPENAI_API_KEY."""

from __future__ import annotations

import json
import sys
import uuid
from collections.abc import Callable
from typing import Any, cast

from openai import OpenAI
from pydantic import TypeAdapter

import rulemend

MOST_TURNS = 10
MOISTURE = {"fern": 20, "cactus": 60}


def moisture(plant: str) -> str:
    """How moist the soil of a plant is."""
    return f"{MOISTURE[plant]}%" if plant in MOISTURE else f"There are only: {', '.join(MOISTURE)}."


def water(plant: str, millilitres: int = 100) -> str:
    """Waters a plant."""
    return f"The {plant} got {millilitres} ml."


FUNCTIONS: dict[str, Callable[..., str]] = {"moisture": moisture, "water": water}
TOOLS = rulemend.Toolset(FUNCTIONS)
SCHEMAS = {name: TypeAdapter[Any](cast(Any, run)).json_schema() for name, run in FUNCTIONS.items()}
OFFERED: Any = [
    {
        "type": "function",
        "function": {"name": name, "description": run.__doc__, "parameters": SCHEMAS[name]},
    }
    for name, run in FUNCTIONS.items()
]


def turns_after(result: rulemend.ToolResult, content: str | None) -> list[dict[str, Any]]:
    """Runs the calls of an accepted reply, and gives the turns to add to the chat."""
    if not result.ok and not any(call.id for call in result.calls):
        return [
            {"role": "assistant", "content": content or "(no reply)"},
            {"role": "user", "content": result.report.retry_prompt},
        ]
    calls, answers = [], []
    for call in result.calls:
        # A call that the server left in the text has no id.
        call_id = call.id or f"call_{uuid.uuid4().hex[:8]}"
        function = {"name": call.name, "arguments": json.dumps(call.arguments or {})}
        calls.append({"id": call_id, "type": "function", "function": function})
        output = FUNCTIONS[call.name](**call.instance) if result.ok else call.message
        answers.append({"role": "tool", "tool_call_id": call_id, "content": output})
    return [{"role": "assistant", "content": result.text or None, "tool_calls": calls}, *answers]


def answer(question: str) -> str:
    client = OpenAI()
    messages: Any = [{"role": "user", "content": question}]
    for _ in range(MOST_TURNS):
        response = client.chat.completions.create(model="gpt-5-mini", messages=messages, tools=OFFERED)
        result = TOOLS.try_parse(response)
        if result.no_call:
            return result.text
        messages += turns_after(result, response.choices[0].message.content if response.choices else None)
    sys.exit(f"The model gave no answer in {MOST_TURNS} turns.")


if __name__ == "__main__":
    print(answer("Water the fern if it is dry."))
