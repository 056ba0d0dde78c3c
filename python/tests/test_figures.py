"""The benchmark's judges, on which every figure rests."""

import importlib

import pytest


@pytest.fixture
def part(repo, monkeypatch):
    monkeypatch.syspath_prepend(repo / "benches")
    return lambda name: importlib.import_module(f"parts.{name}")


@pytest.mark.parametrize(
    ("document", "ours", "peers"),
    [
        ({"pots": 1, "colour": "red"}, "right", "right"),
        ({"pots": 1}, "wrong", "right"),
        ({"pots": 1, "colour": "red", "size": "M"}, "wrong", "right"),
        ({"pots": 1, "colour": "red", "size": "L"}, "wrong", "wrong"),
        ({"pots": True, "colour": "red"}, "wrong", "wrong"),
        ({"colour": "red"}, "wrong", "wrong"),
    ],
)
def test_a_peer_may_drop_unknown_keys_and_fill_in_defaults(part, document, ours, peers):
    schema = {"properties": {"pots": {}, "size": {"default": "M"}}}
    case = {"schema": schema, "expect": {"document": {"pots": 1, "colour": "red"}}}
    assert [part("replies").by_label(case, document, is_peer) for is_peer in (False, True)] == [ours, peers]


def test_calls_count_in_any_order_but_only_once(part):
    answers = [{"name": "dig", "arguments": {"bed": [bed], "tool": ["hand fork", ""]}} for bed in (1, 2)]
    first, second = (
        {"name": "dig", "arguments": each} for each in [{"bed": 1, "tool": "Hand-Fork"}, {"bed": 2}]
    )
    are_wanted = part("calls").are_wanted
    assert are_wanted([second, first], answers)
    assert not are_wanted([first, first], answers) and not are_wanted([first], answers)
