"""Models' raw replies to BFCL's questions, beside the verdicts that BFCL recorded for its own decoder."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from typing import Any

import rulemend

from .common import Case, Run, Table, is_same

# BFCL compares texts without these signs or case, and takes one kind of quote for the other.
FOLD = str.maketrans("'", '"', " ,./-_*^")


def is_allowed(value: Any, answer: Any) -> bool:
    match value, answer:
        case dict(), dict():
            choices = {key: each if isinstance(each, list) else [each] for key, each in answer.items()}
            # An empty text among the choices says that the key may be left out.
            needed = {key for key, each in choices.items() if "" not in each}
            return needed <= value.keys() <= choices.keys() and all(
                any(is_allowed(value[key], choice) for choice in choices[key]) for key in value
            )
        case list(), list():
            return len(value) == len(answer) and all(map(is_allowed, value, answer))
        case str(), str():
            return value.lower().translate(FOLD) == answer.lower().translate(FOLD)
    return is_same(value, answer) or (value, answer) == ([], "")


def are_wanted(calls: list[Case], answers: list[Case]) -> bool:
    """In any order."""
    fits = [
        [
            call["name"] == answer["name"] and is_allowed(call["arguments"], answer["arguments"])
            for answer in answers
        ]
        for call in calls
    ]
    return len(calls) == len(answers) and any(
        all(row[at] for row, at in zip(fits, order, strict=True))
        for order in permutations(range(len(answers)))
    )


def measure(run: Run) -> Iterator[Table]:
    questions = [case for cases in run.with_keys("tools", "answers", "replies").values() for case in cases]
    ours, theirs, other = Counter[str](), Counter[str](), Counter[str]()
    for question in questions:
        tools = rulemend.Toolset(question["tools"])
        for reply in question["replies"]:
            result = tools.try_parse(reply["text"])
            if not question["answers"]:
                other.update(unwanted=1, called=result.ok and reply["bfcl_right"])
                continue
            is_right = result.ok and are_wanted(result.report.document, question["answers"])
            ours["right" if is_right else "other calls" if result.ok else "missed"] += 1
            theirs["right" if reply["bfcl_right"] else "not right"] += 1
            other["harmed"] += reply["bfcl_right"] and not is_right
            other["won"] += is_right and not reply["bfcl_right"]
    if not (total := ours.total()):
        return
    run.panels[f"{total:,} replies to BFCL's questions"] = {"rulemend": ours, "BFCL's decoder": theirs}

    def share(count: int) -> str:
        return f"{count:,} ({count / total:.1%})"

    rows = [
        ["The wanted calls", share(ours["right"]), share(theirs["right"])],
        [
            "The wanted calls, where the other reader does not get them",
            share(other["won"]),
            share(other["harmed"]),
        ],
        ["No calls: rejected, or a final answer", share(ours["missed"]), ""],
        ["Other calls than the wanted ones", share(ours["other calls"]), ""],
        [
            f"Calls that the decoder does not see, in {other['unwanted']:,} replies that want none",
            f"{other['called']}",
            "",
        ],
    ]
    yield Table("calls", [f"{total:,} replies that want calls", "rulemend", "BFCL's decoder"], rows)
