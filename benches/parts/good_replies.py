"""What a good reply costs from Python, beside the plain parser that a program would use without rulemend."""

import datetime
import enum
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jiter
import yaml
from pydantic import BaseModel, Field

import rulemend

from .common import Run, Table

SECONDS_PER_ROW = 3
CALLS_IN_A_ROW = 10
Work = Callable[[], object]


@dataclass
class Row:
    title: str
    ours: Work
    peer_name: str
    peer: Work
    goal: float
    # Runs before each call of ours, and is not timed.
    prepare: Work = lambda: None


class Status(enum.Enum):
    PACKED = "packed"
    SHIPPED = "shipped"
    RETURNED = "returned"


class Address(BaseModel):
    street: str
    city: str
    postcode: str


class Customer(BaseModel):
    name: str
    email: str
    address: Address


class Item(BaseModel):
    sku: str
    description: str
    quantity: int = Field(ge=1)
    unit_price: float
    status: Status
    delivered_on: datetime.date | None
    tags: list[str]


class Order(BaseModel):
    number: int
    placed_at: datetime.datetime
    is_paid: bool
    customer: Customer
    items: list[Item]
    note: str | None = None


def items(count: int) -> list[dict[str, Any]]:
    goods = ["Oak shelf, 80 cm, with brackets", 'Monitor arm for 27" screens', "Café table in green steel"]
    return [
        {
            "sku": f"HW-{1040 + 7 * index}",
            "description": goods[index % 3],
            "quantity": 1 + index % 4,
            "unit_price": round(12.95 + 3.1 * index, 2),
            "status": list(Status)[index % 3].value,
            "delivered_on": f"2026-03-{1 + index % 28:02}" if index % 3 else None,
            "tags": ["furniture", "fragile"][: index % 3],
        }
        for index in range(count)
    ]


def record() -> Row:
    address = {"street": "14 Harbour Road", "city": "Aberdeen", "postcode": "AB11 5DQ"}
    order = {
        "number": 88213,
        "placed_at": "2026-02-27T09:41:00Z",
        "is_paid": True,
        "customer": {"name": "Morag Sinclair", "email": "morag@example.com", "address": address},
        "items": items(27),
        "note": "Ring twice.\nLeave parcels with the neighbour.",
    }
    reply, parser = json.dumps(order, ensure_ascii=False), rulemend.Parser(Order)
    assert parser.parse(reply) == Order.model_validate_json(reply)
    return Row(
        f"A valid {len(reply) / 1000:.0f} KB record into a class",
        lambda: parser.parse(reply),
        "Pydantic alone",
        lambda: Order.model_validate_json(reply),
        2,
    )


def object_of(**fields: object) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


FILE_SCHEMA = object_of(path={"type": "string"}, content={"type": "string"})


FUNCTION = r'''
def read_table_N(path, separator="\t"):
    """Returns the rows of the file as dicts, without its "#" comments."""
    rows = []
    with open(path, encoding="utf-8") as file:
        names = next(file).rstrip("\r\n").split(separator)
        for number, line in enumerate(file, 2):
            if re.match(r"^\s*(#|$)", line):
                continue
            cells = [cell.strip('"') for cell in line.split(separator)]
            if len(cells) != len(names):
                raise ValueError(f"{path}:{number}: expected {len(names)} cells\n{line}")
            rows.append(dict(zip(names, cells)))
    return rows

'''


def source_file() -> dict[str, str]:
    functions = (FUNCTION.replace("_N", f"_{index}") for index in range(200_000 // len(FUNCTION)))
    return {"path": "lib/tables.py", "content": "import re\n\n" + "".join(functions)}


def source() -> Row:
    reply, parser = json.dumps(source_file()), rulemend.Parser(FILE_SCHEMA)
    assert parser.parse(reply) == source_file()
    title = "Valid JSON with a 200 KB source file in one string"
    return Row(title, lambda: parser.parse(reply), "`json.loads`", lambda: json.loads(reply), 2)


def call() -> Row:
    expected = {"name": "write_file", "arguments": source_file()}
    written, tools = json.dumps(expected), rulemend.Toolset({"write_file": FILE_SCHEMA})
    reply = f"<tool_call>\n{written}\n</tool_call>"
    assert tools.parse(reply) == [expected]
    title = "The same as a raw tool call"
    return Row(title, lambda: tools.parse(reply), "`json.loads`", lambda: json.loads(written), 3)


def tool(verb: str, noun: str) -> dict[str, Any]:
    parameters = {
        f"{noun}_id": {"type": "string", "description": f"The id of the {noun} to {verb}."},
        "fields": {"type": "array", "items": {"type": "string"}, "description": "The fields to return."},
        "priority": {"type": "string", "enum": ["low", "normal", "high"]},
        "limit": {"type": "integer", "minimum": 1, "maximum": 100, "description": "The most results."},
        "since": {"type": "string", "format": "date", "description": f"Skips each {noun} older than this."},
    }
    function = {
        "name": f"{verb}_{noun}",
        "description": f"{verb.title()} one {noun} in the user's workspace, and return its current fields.",
        "parameters": {"type": "object", "properties": parameters, "required": [f"{noun}_id"]},
    }
    return {"type": "function", "function": function}


def toolset() -> Row:
    verbs = ["get", "create", "update", "delete", "archive", "share", "copy", "export", "lock", "watch"]
    nouns = ["ticket", "invoice", "contact", "event", "file", "folder", "note", "order", "project", "task"]
    listed = json.dumps([tool(verb, noun) for verb in verbs for noun in nouns])
    # A server parses each request anew, so the dicts are equal and never the same objects.
    requests: list[Any] = []

    def receive() -> None:
        requests[:] = [json.loads(listed), json.loads(listed)]

    reply = '{"name": "lock_file", "arguments": {"file_id": "f7"}}'
    assert rulemend.Toolset(json.loads(listed)).parse(reply) == [json.loads(reply)]
    title = "A `Toolset` of 100 tools, built again for each request"
    return Row(
        title,
        lambda: rulemend.Toolset(requests[0]),
        "`json.dumps`",
        lambda: json.dumps(requests[1]),
        5,
        receive,
    )


def deltas_of(reply: str) -> list[str]:
    return [reply[at : at + 4] for at in range(0, len(reply), 4)]


def last_partial(parser: rulemend.Parser[Any], deltas: list[str]) -> object:
    stream, shown = parser.stream(), None
    for delta in deltas:
        stream.feed(delta)
        shown = stream.partial()
    return shown


def partial() -> Row:
    records = items(115)
    deltas, parser = deltas_of(json.dumps(records, ensure_ascii=False)), rulemend.Parser(list[Item])

    def with_jiter() -> object:
        so_far, shown = b"", None
        for delta in deltas:
            so_far += delta.encode()
            shown = jiter.from_json(so_far, partial_mode="trailing-strings")
        return shown

    assert last_partial(parser, deltas) == with_jiter() == records
    title = f"`partial()` after every 4 characters of a {len(deltas) * 4 / 1000:.0f} KB list of records"
    return Row(title, lambda: last_partial(parser, deltas), "jiter", with_jiter, 0.25)


STRATEGY = """\
metadata:
  name: Harbour Breakout
  description: Buys liquid shares that break out of a quiet range while their long trend is still rising
  strategy_type: Momentum
  rebalancing_frequency: monthly
indicators:
  technical_indicators:
    - name: rsi_14
      type: RSI
      period: 14
    - name: sma_50
      type: SMA
      period: 50
    - name: sma_200
      type: sma
      length: 200
    - name: atr_20
      type: ATR
      period: 20
  custom_calculations:
    - name: trend_gap
      expression: sma_50 / sma_200 - 1
    - name: range_share
      expression: atr_20 / close
entry_conditions:
  threshold_rules:
    - condition: rsi_14 > 55
    - condition: close > sma_50
    - condition: trend_gap > 0.02
    - condition: range_share < 0.04
  logical_operator: AND
exit_conditions:
  stop_loss_pct: 8%
  take_profit_pct: 0.25
  conditional_exits:
    - condition: rsi_14 > 80
    - condition: close < sma_200
position_sizing:
  method: equal_weight
  max_positions: 12
  max_position_pct: 0.1
"""


def strategy(is_valid: bool) -> Row:
    parser = rulemend.Parser(pack="strategy")
    text = yaml.safe_dump(parser.parse(STRATEGY), sort_keys=False, width=200) if is_valid else STRATEGY
    reply = text if is_valid else f"```yaml\n{text}```"
    report = parser.try_parse(reply).report
    assert report.status == ("valid" if is_valid else "repaired")
    assert report.document["exit_conditions"]["stop_loss_pct"] == 0.08
    kind = "valid" if is_valid else f"with {len(report.changes)} changes"
    title = f"A {len(text) / 1000:.0f} KB strategy, {kind}"
    load = yaml.CSafeLoader
    return Row(
        title,
        lambda: parser.parse(reply),
        "PyYAML with libyaml",
        lambda: yaml.load(text, load),
        0.33 if is_valid else 1,
    )


def long_string(form: str, write: Callable[[str], str]) -> Row:
    """Both texts have 20,000 characters."""
    texts = "潮水在天亮之前退去了、小船都停在沙滩上。" * 1000, "The tide went out by dawn" * 800
    chinese, english = (deltas_of(write(text)) for text in texts)
    parser = rulemend.Parser(object_of(story={"type": "string"}))
    assert [last_partial(parser, deltas) for deltas in (chinese, english)] == [
        {"story": text} for text in texts
    ]
    title = f"`partial()` after every 4 characters of a long Chinese string, in {form}"
    return Row(
        title,
        lambda: last_partial(parser, chinese),
        "The same in ASCII",
        lambda: last_partial(parser, english),
        2,
    )


ROWS: list[Callable[[], Row]] = [
    record,
    source,
    call,
    toolset,
    partial,
    lambda: strategy(is_valid=True),
    lambda: strategy(is_valid=False),
    lambda: long_string("JSON", lambda text: f'{{"story": "{text}"}}'),
    lambda: long_string("YAML", lambda text: f"story: {text}\n"),
]


def microseconds(work: Work, prepare: Work) -> float:
    prepare()
    start = time.thread_time_ns()
    work()
    return (time.thread_time_ns() - start) / 1000


def race(row: Row, calls: int) -> tuple[float, float]:
    """The least time of a call on each side. They take turns at making so many calls."""
    ours: list[float] = []
    theirs: list[float] = []
    end = time.monotonic() + SECONDS_PER_ROW
    while len(ours) < 5 or time.monotonic() < end:
        ours += (microseconds(row.ours, row.prepare) for _ in range(calls))
        theirs += (microseconds(row.peer, lambda: None) for _ in range(calls))
    return min(ours), min(theirs)


def measure(_run: Run) -> Iterator[Table]:
    rows = []
    for make in ROWS:
        row = make()
        ratios = [ours / theirs for ours, theirs in (race(row, CALLS_IN_A_ROW), race(row, 1))]
        rows.append([row.title, row.peer_name, f"{ratios[0]:.2f} ({ratios[1]:.2f})", f"{row.goal:g}"])
    yield Table("good-replies", ["Work", "Compared with", "Our time over theirs", "Goal"], rows)
