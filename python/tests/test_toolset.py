import pickle
from datetime import date
from decimal import Decimal
from enum import Enum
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


def test_a_stream_gives_the_text_and_then_the_calls():
    stream = TOOLS.stream()
    deltas = [
        "<think>Which?</think>Looking",
        None,
        " now. <tool_call>[Refund(amount=2, ",
        "order='A2')]</tool_call> Ok",
    ]
    assert [*map(stream.feed, deltas), stream.flush()] == ["Looking", "", " now.", "", "  Ok"]
    result = stream.finish("stop")
    assert (result.text, result.calls[0].instance) == ("Looking now.  Ok", Refund(amount=2, order="A2"))


class Ending(Enum):
    STOP = 1
    MAX_TOKENS = 2


class Record(BaseModel, extra="allow"):
    """As the objects of Gemini's SDK are, with enums and bytes in them."""


def test_an_object_may_hold_what_json_cannot():
    part = Record(text=None, thought_signature=b"\xff\x00", function_call=Record(name="track", args={"n": 4}))
    for ending, is_whole in (Ending.STOP, True), (Ending.MAX_TOKENS, False):
        response = Record(
            candidates=[Record(finish_reason=ending, content=Record(role="model", parts=[part]))]
        )
        assert TOOLS.try_parse(response).ok == is_whole
        assert rulemend.Parser(TRACK).try_parse(response).value == ({"n": 4} if is_whole else None)


def test_tools_may_come_inside_a_request_or_as_objects():
    tool = {"name": "track", "inputSchema": {"type": "object"}}
    for tools in (
        {"jsonrpc": "2.0", "result": {"tools": [tool]}},
        Record(tools=[Record(**tool)]),
        [Record(**tool)],
    ):
        assert "track" in rulemend.Toolset(tools)


class Wish(BaseModel):
    content: str = ""
    pots: int = 0


def test_a_parser_reads_the_document_in_a_message(completion):
    body = completion('{"pots": "4"}')
    response = ChatCompletion.model_validate(body)
    for reply in body, response, response.choices[0].message, body["choices"][0]["message"]:
        assert rulemend.Parser(Wish).parse(reply) == Wish(pots=4)
    assert rulemend.Parser(dict).parse(response) == {"pots": "4"}
    assert rulemend.Parser(Wish).parse(Wish(content="{}")) == Wish(content="{}")
    assert not rulemend.Parser(Wish).try_parse(completion('{"pots": 4}', "length"))
    assert rulemend.generate("Four pots.", lambda prompt: response, Wish).instance == Wish(pots=4)
