"""A class has the final say. Pydantic itself is the oracle."""

import dataclasses
import datetime
import enum
import ipaddress
import json
import pathlib
import re
import uuid
from collections import deque
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

import pydantic
import pytest
from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field
from typing_extensions import TypedDict

import rulemend


class Tide(enum.Enum):
    EBB = "ebb"
    HIGH_WATER = "high_water"

    @classmethod
    def _missing_(cls, value):
        return cls.EBB if value == "low" else None


class Buoy(NamedTuple):
    x: int
    y: int = 0


class Berth(TypedDict, total=False):
    x: int


@dataclasses.dataclass
class Dock:
    x: int


TYPES = [
    *(int, float, str, bool, bytes, Decimal, Any, None, Tide, Buoy, Berth, Dock),
    *(datetime.date, datetime.datetime, datetime.time, datetime.timedelta, pydantic.AwareDatetime),
    *(uuid.UUID, pydantic.HttpUrl, ipaddress.IPv4Address, pathlib.Path, re.Pattern, pydantic.ByteSize),
    *(pydantic.StrictInt, pydantic.PositiveInt, pydantic.SecretStr, pydantic.Json[list[int]]),
    *(list[int], set[str], tuple[int, str], tuple[float, ...], deque[int], Sequence[str], dict[int, float]),
    *(int | None, int | str, str | int, float | bool, list[int] | int, Dock | dict[str, str], Decimal | None),
    Literal["ebb", 1, None],
    Annotated[str, Field(pattern=r"^\w+$")],
    Annotated[str, Field(pattern=r"(?i)\A\p{Greek}+[[:digit:]]*\z")],
    Annotated[str, Field(pattern=re.compile(r"(?a)^(?P<first>\w)\w*\Z"))],
    Annotated[str, pydantic.StringConstraints(strip_whitespace=True, max_length=3)],
    Annotated[list[str], BeforeValidator(lambda value: value.split() if isinstance(value, str) else value)],
    Annotated[int, pydantic.PlainValidator(lambda value: len(str(value)))],
    Annotated[int, pydantic.WrapValidator(lambda value, inner: 0 if value == "ebb" else inner(value))],
]
VALUES = [
    *(0, 1, 7, -3, 2.5, 7.0, 1_900_000_000, 10**30, True, False, None),
    *(
        "",
        "7",
        " 7 ",
        "007",
        "7.0",
        "1_000",
        "2.50",
        "yes",
        "off",
        "ebb",
        "low",
        "two words",
        "Ωμέγα",
        "null",
    ),
    *("2031-07-09", "2031-07-09 18:05", "2031-07-09T18:05:00+0200", "18:05", "1:30:00", "P2D", "3 days"),
    *("0b1f6c527d0e4a399c553e1d2f4a8b60", "https://bücher.example/a b", "10.0.0.1", "4 KiB", "[1, 2]"),
    *([], [1], ["1", "2"], [1, "a"], ["a", "a"], {}, {"x": "1"}, {"x": 1, "other": 2}, {"1": "2.5"}),
]


@pytest.mark.parametrize("kind", TYPES, ids=lambda kind: str(kind).partition(" at 0x")[0])
def test_what_the_class_accepts_is_accepted_with_the_same_value_and_no_repair(kind):
    holder = pydantic.create_model("Holder", value=(kind, ...), crew=(list[int], []))
    parser, accepted = rulemend.Parser(holder, allow=["dropped-key"]), 0
    for value in VALUES:
        text = json.dumps({"value": value})
        result = parser.try_parse(text)
        try:
            expected = holder.model_validate_json(text).value
        except pydantic.ValidationError:
            assert result.report.status != "valid", text
            assert all(problem.pointer.startswith("/value") for problem in result.report.problems), text
            continue
        accepted += 1
        assert result.report.status == "valid", (text, result.report.to_dict())
        assert (result.value.value, type(result.value.value)) == (expected, type(expected)), text
        beside_a_slip = parser.try_parse(json.dumps({"value": value, "crew": 4}))
        assert beside_a_slip.value.value == expected, text
        assert [change.pointer for change in beside_a_slip.report.changes] == ["/crew"], text
    assert accepted


def test_a_before_validator_gets_the_type_that_the_model_wrote():
    class Log(BaseModel):
        knots: Annotated[list[int], BeforeValidator(str.split)]
        tide: Tide

    assert rulemend.parse("Knots: 4 5\ntide: High Water", Log) == Log(knots="4 5", tide="high_water")
    (problem,) = rulemend.Parser(Log).try_parse("knots: 4 fast\ntide: ebb").report.problems
    assert (problem.pointer, problem.code, problem.line) == ("/knots", "int_parsing", 1)


def test_a_validator_that_breaks_on_a_slip_sees_the_repair_and_any_other_fault_comes_through(scripted):
    class Log(BaseModel):
        knots: int

        @pydantic.model_validator(mode="before")
        @classmethod
        def per_hour(cls, data):
            return {"knots": 60 // data["knots"]}

    assert rulemend.parse('{"result": {"Knots": "4"}}', Log).knots == 15
    assert rulemend.Parser(Log).try_parse("knots: fast").report.problems[0].code == "type"
    with pytest.raises(ZeroDivisionError):
        rulemend.parse("knots: 0", Log)
    with pytest.raises(ZeroDivisionError):
        rulemend.generate("Log it.", scripted("knots: 0"), Log)


def test_every_name_of_a_field_is_read_and_repaired():
    class Ship(BaseModel, populate_by_name=True):
        call_sign: str = Field("", validation_alias=AliasChoices("sign", "callSign"))
        masts: list[int] = Field([], alias="Mast List")
        port: str = Field("", validation_alias=AliasPath("route", 0))

    parser = rulemend.Parser(Ship)
    for reply in ("callSign: K9", "call_sign: K9\nmasts: []", "sign: K9\nroute: ['']"):
        result = parser.try_parse(reply)
        assert (result.value, result.report.status, result.report.warnings) == (Ship(sign="K9"), "valid", [])
    assert parser.parse("callSign: 90\nmasts: 2") == Ship(sign="90", masts=[2])


def test_a_field_that_the_class_would_throw_away_is_not_lost():
    class Trip(BaseModel):
        due_date: datetime.date | None = None

    class OpenTrip(Trip, extra="allow"):
        pass

    due = Trip(due_date="2031-07-09")
    assert (
        rulemend.parse("dueDate: 9 July 2031", Trip)
        == rulemend.parse('{"data": {"due_date": "2031-07-09"}}', Trip)
        == due
    )
    for lost in ("dueDate: soon", '{"last_year": {"due_date": "2031-07-09"}}'):
        assert not rulemend.Parser(Trip).try_parse(lost)
    assert rulemend.parse('{"dueDate": "soon"}', OpenTrip, allow=["near-miss"]) == OpenTrip(dueDate="soon")


def test_a_decimal_keeps_every_digit():
    class Fare(BaseModel):
        prices: list[Decimal | None]
        rate: float = 0

    result = rulemend.Parser(Fare).try_parse(
        'prices: [19.90, 0.12345678901234567890123, "12,345,678,901,234,567.80"]'
    )
    assert [str(price) for price in result.value.prices] == [
        "19.90",
        "0.12345678901234567890123",
        "12345678901234567.80",
    ]
    assert result.report.warnings == []
    rounded = rulemend.Parser(Fare).try_parse("prices: []\nrate: 0.12345678901234567890123")
    assert [warning.code for warning in rounded.report.warnings] == ["rounded"]


def test_null_for_a_default_is_assumed():
    class Crew(BaseModel):
        size: int = 5
        names: list[str] = Field(default_factory=list)
        badge: uuid.UUID = Field(default_factory=uuid.uuid4)

    report = rulemend.Parser(Crew).try_parse("{size: null, names: null, badge: null}").report
    assert [change.grade for change in report.changes if change.action == "remove"] == [
        "assumed",
        "safe",
        "assumed",
    ]
    assert not rulemend.Parser(Crew, safe_only=True).try_parse('{"size": null}')


def test_the_errors_of_a_class_have_paths_and_its_validators_have_the_context(scripted):
    class Sail(BaseModel):
        kind: Literal["sail"]
        area: int

        @pydantic.field_validator("area")
        @classmethod
        def fits(cls, area, info):
            if area > info.context["most"]:
                raise ValueError("too much canvas")
            return area

    class Oar(BaseModel):
        kind: Literal["oar"]
        blades: int

    class Rig(BaseModel):
        parts: list[Annotated[Sail | Oar, Field(discriminator="kind")]]
        spare: Sail | Oar | None = None

    reply = "parts:\n- {kind: Sail, area: 9}\n- {kind: oar}\nspare: {kind: oar, blades: two}"
    problems = rulemend.Parser(Rig).try_parse(reply, context={"most": 5}).report.problems
    assert [(problem.pointer, problem.code, problem.line) for problem in problems] == [
        ("/parts/0/area", "value_error", 2),
        ("/parts/1/blades", "required", 3),
        ("/spare/blades", "type", 4),
    ]
    sail = "{kind: sail, area: 9}"
    assert rulemend.parse(sail, Sail, context={"most": 9}).area == 9
    assert rulemend.generate("Rig it.", scripted(sail), Sail, context={"most": 9}).instance.area == 9


def test_a_parsed_reply_may_hold_what_the_class_takes():
    class Cargo(BaseModel):
        price: Decimal
        seen: Any
        tide: Tide
        tags: set[str]

    given = {"price": Decimal("1.10"), "seen": datetime.date(2031, 7, 9), "tide": Tide.EBB, "tags": {"a"}}
    assert rulemend.parse(given, Cargo) == rulemend.parse(Cargo(**given), Cargo) == Cargo(**given)
    assert str(rulemend.parse({**given, "tide": "High Water"}, Cargo).price) == "1.10"


def test_the_value_is_that_of_the_chosen_answer():
    class Sum(BaseModel):
        total: Decimal

    reply = '```json\n{"total": 1.50}\n```\nAs a table, it would have {"rows": 2} and [3].'
    assert str(rulemend.parse(reply, Sum).total) == "1.50"


def test_a_function_is_never_called():
    calls = []

    def launch(x: int):
        calls.append(x)

    for schema in (launch, list[launch], Annotated[launch, "noted"]):
        with pytest.raises(TypeError, match="never called"):
            rulemend.parse('{"x": 1}', schema)
    assert calls == []


def test_unions_in_another_order_are_other_types():
    in_order = Field(union_mode="left_to_right")
    assert rulemend.parse('"1"', int | float) == 1 and type(rulemend.parse('"1"', float | int)) is float
    assert rulemend.parse('["1"]', list[Annotated[int | str, in_order]]) == [1]
    assert rulemend.parse("7", Annotated[int, {"not": "hashable"}]) == 7


def test_a_repair_leaves_alone_a_key_that_the_class_reads_itself():
    class Leg(BaseModel):
        leg_name: str
        wait_s: float = 0

        @pydantic.model_validator(mode="before")
        @classmethod
        def from_milliseconds(cls, data):
            return {"wait_s": data.get("waitS", 0) / 1000} | data

    assert rulemend.parse("legName: out\nwaitS: 4000", Leg).wait_s == 4


def test_nothing_is_lost_to_defaults_further_in():
    class Note(BaseModel):
        text: str = Field("", validation_alias=AliasChoices("text", "free_text"))

    class Order(BaseModel):
        count: int

    assert rulemend.parse('[{"result": {"text": "a"}}, {"FreeText": "b"}]', list[Note]) == [
        Note(text="a"),
        Note(text="b"),
    ]
    assert rulemend.parse('{"result": {"count": 2}}', Order | Note) == Order(count=2)


def test_a_field_on_a_path_is_asked_for_and_repaired_there():
    class Route(BaseModel):
        miles: int = Field(validation_alias=AliasPath("legs", 0, "miles"))

    assert rulemend.parse("legs: [{Miles: '1,200'}]", Route).miles == 1200
    assert rulemend.Parser(Route).try_parse("miles: 3").report.problems[0].pointer == "/legs"


@pytest.mark.parametrize(
    "reply", ['{"v": [%s]}', '{"v": "[%s]"}', '"{\\"v\\": [%s]}"', b'```json\n{"v": [%s]}\n```'], ids=str
)
@pytest.mark.parametrize("digits", ["2.50", "1234567890.12345678901234567890"])
def test_a_decimal_keeps_its_digits_however_it_is_sent(reply, digits):
    holder = pydantic.create_model("Holder", v=(list[Decimal], ...))
    result = rulemend.Parser(holder).try_parse(
        reply % (digits if isinstance(reply, str) else digits.encode())
    )
    assert (str(result.value.v[0]), result.report.warnings) == (digits, [])


def test_a_scalar_root_and_a_number_out_of_range_are_the_class_s_to_judge():
    assert rulemend.parse("1", bool) is True
    assert rulemend.parse("[1e-400]", list[Decimal]) == [Decimal("1e-400")]
    assert [doubt.code for doubt in rulemend.Parser(list[int]).try_parse('["4.000"]').report.problems] == [
        "grouped-number"
    ]


def test_a_class_is_given_the_document_of_the_report_however_the_reply_was_damaged():
    good = '{"name": "Pier \\"7\\"\\n\\u00e9", "depths": [1, -2.5e1, 0.10], "open": true, "note": null}'
    marks = ["", *"\"'\\,:{}[]+-.0_eT#/ \t\n\x01\xa0\uff0c", "\\x", "\\ud800"]
    parser, valid = rulemend.Parser(dict[str, Any]), 0
    plain = rulemend.Parser({"type": "object"})
    for at in range(len(good)):
        for reply in (good[:at] + mark + good[at + gone :] for mark in marks for gone in (0, 1)):
            result, expected = parser.try_parse(reply), plain.try_parse(reply)
            assert result.value == expected.value, reply
            valid += result.report.status == "valid"
    assert valid > 500
