"""A doubt rejects by every way in, `allow` takes the guess, and no warning goes unseen."""

import subprocess
import sys
from decimal import Decimal

import pydantic
import pytest

import rulemend
from rulemend.strategy import TechnicalIndicator


class Ticket(pydantic.BaseModel):
    summary: str
    owner: str | None = None
    refund: Decimal = Decimal(0)


SCHEMA = Ticket.model_json_schema()
DOUBTFUL = "summary: Order #7 was lost"


@pytest.mark.parametrize(
    "read",
    [
        lambda **options: rulemend.parse(DOUBTFUL, Ticket, **options).summary,
        lambda **options: rulemend.Parser(SCHEMA, **options).parse(DOUBTFUL)["summary"],
        lambda **options: rulemend.normalize_yaml(DOUBTFUL, schema=SCHEMA, **options)["summary"],
    ],
)
def test_a_doubt_raises_and_once_allowed_is_logged(caplog, read):
    with pytest.raises(rulemend.NormalizationError) as raised:
        read()
    assert [(doubt.code, doubt.doubt) for doubt in raised.value.report.problems] == [
        ("swallowed-comment", True)
    ]
    assert read(allow=["swallowed-comment"]) == "Order"
    assert [(record.levelname, record.args[0]) for record in caplog.records] == [
        ("WARNING", "swallowed-comment")
    ]
    with pytest.raises(ValueError, match="swallowed-comment"):
        read(allow=["swalowed-comment"])


def test_generate_asks_again_unless_the_doubt_is_allowed():
    for allow, summary in [([], "Order #7 was lost"), (["all"], "Order")]:
        replies = iter([DOUBTFUL, "summary: 'Order #7 was lost'"])
        done = rulemend.generate("Sum it up.", lambda _, r=replies: next(r), Ticket, allow=allow, backoff=0)
        assert done.instance.summary == summary


def test_a_warning_reaches_stderr_in_a_program_that_sets_up_no_logging():
    code = f"import rulemend; rulemend.parse({DOUBTFUL!r}, dict, allow=['all'])"
    assert b"swallowed-comment" in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr


def test_a_key_that_the_class_drops_is_a_doubt_while_a_field_stays_at_its_default():
    parser = rulemend.Parser(Ticket)
    (doubt,) = parser.try_parse({"summary": "Late", "assignee": "desk 4"}).report.problems
    assert (doubt.code, doubt.pointer, "owner" in doubt.message) == ("dropped-key", "/assignee", True)
    assert parser.parse({"summary": "Late", "owner": None, "refund": 1, "mood": "calm"}).refund == 1


def test_a_key_that_a_validator_reads_is_no_doubt():
    class Renaming(Ticket):
        @pydantic.model_validator(mode="before")
        @classmethod
        def take_assignee(cls, given):
            return {"owner": given.get("assignee"), **given}

    assert rulemend.parse("summary: Late\nassignee: desk 4", Renaming).owner == "desk 4"


def test_a_class_does_not_settle_a_number_with_two_readings():
    assert rulemend.Parser(list[float]).try_parse('["12.500"]').report.problems[0].code == "grouped-number"
    assert rulemend.parse('["12.50", 12.500]', list[float]) == [12.5, 12.5]


@pytest.mark.parametrize("amount", ["$1,250.10", "1.250,10"])
def test_an_amount_becomes_a_decimal(amount):
    assert rulemend.parse({"summary": "Late", "refund": amount}, Ticket).refund == Decimal("1250.10")


@pytest.mark.parametrize(("written", "listed"), [("rsi", "RSI"), ("WILLIAMS_R", "Williams_R")])
def test_the_strategy_models_take_a_type_in_any_case(written, listed):
    assert TechnicalIndicator(name="a", type=written).type == listed
    with pytest.raises(pydantic.ValidationError):
        TechnicalIndicator(name="a", type=written + "x")
