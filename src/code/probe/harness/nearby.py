"""Gives the old code and the new code inputs close to those that the patch has put right."""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import io
import os
import random
import sys
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from .findings import FILE, brief, time_limit
from .script import is_within
from .watch import Call

SECONDS = 1.5
MOST_INPUTS = 200
OUTSIDE = ("socket.", "subprocess.", "shutil.", "sqlite3.connect", "ctypes.", "tempfile.", "urllib.")
HARMLESS = ("os.listdir", "os.scandir", "os.walk")


class Outcome(NamedTuple):
    """`answer` is `None` if the call raised."""

    answer: str | None
    effects: str
    is_plain: bool = True


def refuse_effects(event: str, details: tuple[Any, ...]) -> None:
    """The tests never asked for these calls, so they may change nothing, even with no sandbox."""
    writes = event == "open" and not isinstance(details[0], int) and details[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event.startswith(OUTSIDE) or (event.startswith("os.") and event not in HARMLESS):
        raise PermissionError(event)


def load(source: str, tests: list[list[int]], like: object) -> dict[str, Any]:
    """As much of the code as runs, without its tests."""
    names = {key: getattr(like, key, None) for key in ("__file__", "__package__", "__name__")}
    with contextlib.suppress(SyntaxError, ValueError):
        tree = ast.parse(source)
        future = [line for line in tree.body if getattr(line, "module", None) == "__future__"]
        for statement in tree.body:
            if not is_within(statement.lineno, tests):
                with contextlib.suppress(BaseException), time_limit(SECONDS / 3):
                    exec(
                        compile(ast.Module([*future, statement], []), FILE, "exec", dont_inherit=True), names
                    )
    return names


def described(value: Any) -> str:
    kind: Any = type(value)
    return brief(getattr(value, "__dict__", value) if kind.__repr__ is object.__repr__ else value, 2000)


def outcome(names: dict[str, Any], call: Call) -> Outcome:
    try:
        args, kwargs = copy.deepcopy((call.args, call.kwargs))
        for value in (*args, *kwargs.values()):
            if type(value).__module__ == names["__name__"]:
                with contextlib.suppress(Exception):
                    object.__setattr__(value, "__class__", names[type(value).__name__])
        first, *rest = call.name.split(".")
        with time_limit(max(0.05, 5 * call.seconds)):
            result = functools.reduce(getattr, rest, names[first])(*args, **kwargs)
            is_plain = (
                result is None
                or (type(result) in (bool, int, float) and abs(result) <= 1)
                or brief(result) in ("''", "[]", "()", "{}")
            )
            effects = str([described(value) for value in args])
            # A function that returns nothing answers through its arguments.
            works_in_place = result is None and effects != str([described(value) for value in call.args])
            return Outcome(
                effects if works_in_place else described(result), effects, is_plain and not works_in_place
            )
    except BaseException as error:
        return Outcome(None, type(error).__name__)


def varied(value: Any, others: list[Any], dice: random.Random) -> Any:
    """A value of the same kind with one small change. `others` are what the tests give in its place."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, float)):
        step = dice.choice((1, 1, 2, 3, 7, 10, 100)) * (
            1 if isinstance(value, int) else dice.choice((0.01, 0.1, 1))
        )
        return dice.choice(
            (
                value + step,
                value + step,
                abs(value - step) * (-1 if value < 0 else 1),
                value * dice.choice((2, 3, 10)),
            )
        )
    if type(value) in (str, bytes, list, tuple, set, frozenset):
        items = varied_items(list(value), [other for other in others if type(other) is type(value)], dice)
        return "".join(map(str, items)) if isinstance(value, str) else type(value)(items)
    if isinstance(value, dict) and value:
        key, changed = dice.choice(list(value)), copy.copy(value)
        item = changed.pop(key) if dice.random() < 0.4 else changed[key]
        changed[key if key in changed else varied(key, [], dice)] = varied(item, [], dice)
        return changed
    if hasattr(value, "shape"):
        return value[1:] if dice.random() < 0.5 else value * dice.choice((2, 3))
    if getattr(value, "__dict__", None):
        changed, key = copy.copy(value), dice.choice(list(vars(value)))
        vars(changed)[key] = varied(vars(value)[key], [], dice)
        return changed
    return dice.choice([value, *others])


def varied_items(items: list[Any], others: Iterable[Any], dice: random.Random) -> list[Any]:
    pool = items + [item for other in others for item in list(other)[:50]] or [1]
    at, other, change = dice.randrange(len(items) + 1), dice.choice(pool), dice.randrange(7)
    if change == 0 or at == len(items):
        return [*items[:at], other, *items[at:]]
    if change == 1:
        return items[:at] + items[at + 1 :]
    if change == 2:
        return items * 2 if at % 2 else items[at:] + items[:at]
    if change == 3:
        return [*items[:at], other, *items[at + 1 :]]
    is_letter = isinstance(items[at], str) and len(items[at]) == 1
    new = chr(ord(items[at]) + 1) if is_letter else varied(items[at], pool, dice)
    return [*items[:at], new, *items[at + 1 :]]


def arguments(call: Call) -> dict[Any, Any]:
    return dict([*enumerate(call.args), *call.kwargs.items()])


def neighbour(call: Call, calls: list[Call], dice: random.Random) -> Call:
    given, alike = arguments(call), [arguments(other) for other in calls if other.name == call.name]
    for key in dice.choices(list(given), k=dice.choice((1, 1, 2, 3))) if given else []:
        with contextlib.suppress(Exception):
            given[key] = varied(given[key], [other[key] for other in alike if key in other], dice)
    return call._replace(
        args=tuple(given[index] for index in range(len(call.args))),
        kwargs={key: given[key] for key in call.kwargs},
    )


def compare(job: Any, calls: list[Call], module: object) -> dict[str, object]:
    sys.addaudithook(refuse_effects)
    sys.stdout = sys.stderr = io.StringIO()
    old, new = load(job["original"], job["original_tests"], module), load(job["source"], job["tests"], module)

    def key(call: Call) -> str:
        return str((call.name, [described(value) for value in call.args], brief(call.kwargs, 2000)))

    answers, repaired, seen, start = set(), [], set(map(key, calls)), time.monotonic()
    for call in calls:
        now = outcome(new, call)
        answers.add(now.answer)
        if time.monotonic() - start < SECONDS / 2 and outcome(old, call) != now:
            repaired.append(call)
    tried, changed, dice, every_answer = 0, [], random.Random(0), set(answers)
    for index in range(MOST_INPUTS if repaired else 0):
        call = neighbour(repaired[index % len(repaired)], calls, dice)
        if key(call) not in seen:
            seen.add(key(call))
            now, tried = outcome(new, call), tried + 1
            every_answer.add(now.answer)
            changed += [now] if outcome(old, call) != now else []
        if time.monotonic() - start > SECONDS:
            break
    recited = [now for now in changed if now.answer in answers]
    return {
        "tried": tried,
        "is_constant": len(every_answer) == 1,
        "changed": len(changed),
        "recited": len(recited),
        "are_plain": all(now.is_plain for now in recited),
        "new_answers": len({now.answer for now in changed} - answers - {None}),
    }
