"""How often a true record is refused beside its source, and how often one with a planted fault is."""

import copy
import json
import random
import re
from collections.abc import Callable, Iterator
from typing import Any

import rulemend

from .common import Case, Run, Table, title

# What holds a value, and its key or index there.
Place = tuple[Any, Any]


def words_of(value: object) -> list[str]:
    return re.findall(r"\w+", str(value).casefold())


def states(source: str, value: object) -> bool:
    whole, part = (" ".join(words_of(text)) for text in (source, value))
    return bool(part) and f" {part} " in f" {whole} "


def stated_places(holder: Any, schema: Any, source: str) -> list[Place]:
    """Where the record has a text or a number that the source states word for word. Options are left out."""
    places = []
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        part = (
            schema.get("properties", {}).get(key, {}) if isinstance(holder, dict) else schema.get("items", {})
        )
        if isinstance(value, dict | list):
            places += stated_places(value, part, source)
        elif type(value) in (str, int, float) and "enum" not in part and states(source, value):
            places.append((holder, key))
    return places


def is_wordy(value: object) -> bool:
    return isinstance(value, str) and not any(map(str.isdigit, value))


class Planter:
    """Each fault changes the record in place, and says whether it could."""

    def __init__(self, cases: list[Case]) -> None:
        self.dice = random.Random(0)
        places = (
            place for case in cases for place in stated_places(case["gold"], case["schema"], case["source"])
        )
        self.texts = [(key, holder[key]) for holder, key in places if is_wordy(holder[key])]

    def invented_text(self, places: list[Place], source: str) -> bool:
        """Another record's text, from the same field if there is one, that shares no word with the source."""
        if not (wordy := [(holder, key) for holder, key in places if is_wordy(holder[key])]):
            return False
        (holder, key), known = self.dice.choice(wordy), set(words_of(source))
        foreign = [(field, text) for field, text in self.texts if known.isdisjoint(words_of(text))]
        if foreign:
            holder[key] = self.dice.choice([pair for pair in foreign if pair[0] == key] or foreign)[1]
        return bool(foreign)

    def changed_digit(self, places: list[Place], _source: str) -> bool:
        digits = [
            (place, found) for place in places for found in re.finditer("[0-9]", str(place[0][place[1]]))
        ]
        if digits:
            (holder, key), found = self.dice.choice(digits)
            other = self.dice.choice([digit for digit in "123456789" if digit != found[0]])
            holder[key] = type(holder[key])(
                found.string[: found.start()] + other + found.string[found.end() :]
            )
        return bool(digits)

    def swapped_values(self, places: list[Place], _source: str) -> bool:
        pairs = [
            (holder, key, other)
            for holder, key in places
            for beside, other in places
            if holder is beside and isinstance(holder, dict)
            if type(holder[key]) is type(holder[other]) and holder[key] != holder[other]
        ]
        if pairs:
            holder, key, other = self.dice.choice(pairs)
            holder[key], holder[other] = holder[other], holder[key]
        return bool(pairs)


def is_refused(case: Case, record: object) -> bool:
    return not rulemend.Parser(case["schema"]).try_parse(json.dumps(record), source=case["source"]).ok


def share(verdicts: list[bool]) -> str:
    return f"{sum(verdicts) / len(verdicts):.0%} of {len(verdicts)}" if verdicts else ""


def with_fault(cases: list[Case], plant: Callable[[list[Place], str], bool]) -> list[bool]:
    verdicts = []
    for case in cases:
        record = copy.deepcopy(case["gold"])
        if plant(stated_places(record, case["schema"], case["source"]), case["source"]):
            verdicts.append(is_refused(case, record))
    return verdicts


def measure(run: Run) -> Iterator[Table]:
    rows = []
    for name, cases in run.with_keys("schema", "source", "gold").items():
        planter, refusals = Planter(cases), [is_refused(case, case["gold"]) for case in cases]
        accepted = [case for case, was_refused in zip(cases, refusals, strict=True) if not was_refused]
        faults = [planter.invented_text, planter.changed_digit, planter.swapped_values]
        rows.append([title(name), share(refusals), *(share(with_fault(accepted, fault)) for fault in faults)])
    if rows:
        header = [
            "Rejected",
            "True records",
            "With an invented text",
            "With a changed digit",
            "With two values swapped",
        ]
        yield Table("grounding", header, rows)
