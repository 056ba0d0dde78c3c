import pickle
from datetime import date
from decimal import Decimal
from typing import Literal

import pytest
from anthropic.types import ToolUseBlock
from openai.types.chat import ChatCompletion
from pydantic import BaseModel, Field, field_validator

import rulemend


class Refund(BaseModel):
    amount: Decimal
    order: str

    @field_validator("order")
    @classmethod
    def is_known(cls, order):
        if order == "boom":
            raise RuntimeError("the database is down")
        if not order.startswith("A"):
            raise ValueError("no such order")
        return order


def ship(day: date, speed: Literal["slow", "next_day"] = "slow", boxes: int = Field(1, ge=1), note=None):
    raise AssertionError("a tool is never called")


TRACK = {
    "type": "function",
    "function": {"name": "track", "parameters": {"properties": {"n": {"type": "integer"}}}},
}
TOOLS = rulemend.Toolset([Refund, ship, TRACK])


def test_dicts_classes_and_functions_are_tools():
    reply = """[Refund(amount=10.10, order='A1'), ship(day='3 May 2027', speed='Next Day'),
        track(n='4'), Refund(amount=2, order='A2')]"""
    for tools in TOOLS, pickle.loads(pickle.dumps(TOOLS)):
        result = tools.try_parse(reply)
        assert result.value == result.report.document
        assert result.value[1] == {"name": "ship", "arguments": {"day": "2027-05-03", "speed": "next_day"}}
        assert [call.instance for call in result.value] == [
            Refund(amount=Decimal("10.10"), order="A1"),
            {"day": date(2027, 5, 3), "speed": "next_day", "boxes": 1},
            {"n": 4},
            Refund(amount=2, order="A2"),
        ]
        assert str(result.value[0].instance.amount) == "10.10"


def test_arguments_have_their_types_even_where_the_class_would_convert_them():
    [call] = TOOLS.parse("[ship(day='2027-05-03', boxes='2')]")
    assert call.arguments == {"day": "2027-05-03", "boxes": 2}


def test_the_class_or_the_signature_has_the_last_word():
    result = TOOLS.try_parse("[Refund(amount=1, order='Z'), ship(day='2027-05-03', colour='red'), track()]")
    assert (result.ok, result.value, result.no_call) == (False, None, False)
    for call, words in zip(result.calls, ["no such order", "/colour", "another call"], strict=True):
        assert words in call.message and call.arguments is None and call.instance is None
    with pytest.raises(RuntimeError, match="database"):
        TOOLS.try_parse("[Refund(amount=1, order='boom')]")
    with pytest.raises(rulemend.NormalizationError, match="there is no tool `shop`; there are only `ship`"):
        TOOLS.parse("[shop()]")


def test_the_objects_of_the_sdks_are_read(completion):
    call = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": "{'n': 4,}"}}
    response = ChatCompletion.model_validate(completion(None, "tool_calls", tool_calls=[call]))
    message, block = (
        response.choices[0].message,
        ToolUseBlock(type="tool_use", id="c1", name="track", input={"n": 4}),
    )
    for reply in response, message, message.tool_calls, [block]:
        [read] = TOOLS.parse(reply)
        assert (read.id, read.name, read.arguments) == ("c1", "track", {"n": 4})
    assert TOOLS.try_parse(message, "length").calls[0].message.startswith("Not run: your reply was cut off")
    assert TOOLS.try_parse(ChatCompletion.model_validate(completion("It left on Monday."))).no_call
    assert TOOLS.try_parse(object()).report.problems[0].code == "type"


def test_a_dict_gives_the_names():
    tools = rulemend.Toolset({"give_back": Refund, "log": lambda **words: None, "ping": {"type": "object"}})
    assert [call.name for call in tools.parse("[give_back(amount=1, order='A'), log(a=1), ping()]")] == [
        "give_back",
        "log",
        "ping",
    ]


@pytest.mark.parametrize(
    ("tools", "error", "words"),
    [
        ([], rulemend.PackError, "the list is empty"),
        ([ship, ship], rulemend.PackError, "two tools are named `ship`"),
        (["ship"], TypeError, "a tool is a dict"),
        ([divmod], TypeError, "positional only"),
    ],
)
def test_a_faulty_tool_is_refused_at_once(tools, error, words):
    with pytest.raises(error, match=words):
        rulemend.Toolset(tools)
