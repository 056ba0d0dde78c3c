"""Right, missed and wrong on replies that hold a document, beside the peers."""

import ast
import json
import logging
import re
import statistics
import sysconfig
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker

import rulemend

from .common import PUBLIC, Case, Outcome, Run, Table, duration, is_same, tally, title
from .peers import READERS, Reader

REJECTED = object()
FILE = {"type": "object", "properties": {"content": {"type": "string"}}, "required": ["content"]}
Judge = Callable[[Case, Any, bool], Outcome]


def source_files() -> Iterator[str]:
    """The Python files of the standard library, without its own tests and installed packages."""
    root = Path(sysconfig.get_path("stdlib"))
    for file in sorted(root.rglob("*.py")):
        if {"site-packages", "test", "tests"}.isdisjoint(file.relative_to(root).parts):
            text = file.read_text("utf-8", errors="replace")
            if text.strip() and len(text) < 100_000:
                yield text


def correct_replies() -> list[Case]:
    documents = [{"content": text} for text in source_files()]
    return [
        {"schema": FILE, "text": form.format(json.dumps(document)), "expect": {"document": document}}
        for document in documents
        for form in ["{}", "Here is the file:\n```json\n{}\n```"]
    ]


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(member) for key, member in value.items() if member is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def fields_of(schema: Any) -> Iterator[tuple[str, Any]]:
    """Every field that the schema names, at any depth, with its default."""
    if isinstance(schema, dict):
        for key, member in schema.get("properties", {}).items():
            yield key, member.get("default") if isinstance(member, dict) else None
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else []:
        yield from fields_of(part)


def is_close(found: Any, truth: Any, fields: dict[str, Any]) -> bool:
    """A peer may fill an absent field with its default or with nothing, and drop a record's unknown keys."""
    if isinstance(found, list) and isinstance(truth, list):
        return len(found) == len(truth) and all(is_close(*pair, fields) for pair in zip(found, truth))  # noqa: B905
    if not (isinstance(found, dict) and isinstance(truth, dict)):
        return is_same(found, truth)
    is_record = not fields.keys().isdisjoint(truth)
    lost = [key for key in truth if key not in found and truth[key] is not None]
    return (
        all(is_record and key not in fields for key in lost)
        and all(found[key] in (None, [], {}, fields.get(key)) for key in found if key not in truth)
        and all(is_close(found[key], truth[key], fields) for key in found if key in truth)
    )


def by_label(case: Case, document: Any, is_peer: bool) -> Outcome:
    expect = case["expect"]
    if document is REJECTED:
        return "right" if expect.get("rejected") else "missed"
    if "document" not in expect:
        return "wrong"
    if is_peer:
        return "right" if is_close(document, expect["document"], dict(fields_of(case["schema"]))) else "wrong"
    return "right" if is_same(document, expect["document"]) else "wrong"


def by_visible_damage(case: Case, document: Any, _is_peer: bool) -> Outcome:
    """With no label, a document counts as right unless a program can see that its text is corrupted."""
    if document is REJECTED:
        return "missed"
    texts = [(key, value) for key, value in document.items() if isinstance(value, str)]
    for key, text in texts:
        # `\frac` or `\boxed`, read as a control character and the rest of the word.
        has_lost_latex = re.search(r"[\x08\x0c][a-z][a-z]", text)
        has_half_a_triple_quote = re.fullmatch(r'"".{17,}""', text, re.DOTALL)
        is_blank_for_an_answer = text == "___" and re.search(rf'"{key}"\s*:\s*"?[^\s"_]', case["text"])
        if has_lost_latex or has_half_a_triple_quote or (is_blank_for_an_answer and key == "answer"):
            return "wrong"
    return "right"


@cache
def readers_for(schema: str) -> dict[str, Reader] | None:
    """None if some peer has no type for this schema or refuses it, or if its output could not be checked."""
    try:
        Draft202012Validator.check_schema(json.loads(schema))
        return {name: make(json.loads(schema)) for name, make in READERS.items()}
    except ImportError:
        raise
    except Exception:
        return None


def read(reader: Reader, case: Case, is_peer: bool) -> tuple[Any, float]:
    """The document and the seconds. What a peer gives is checked against the schema, outside that time."""
    start = time.perf_counter()
    try:
        document = reader(case["text"])
    except Exception:
        return REJECTED, time.perf_counter() - start
    taken = time.perf_counter() - start
    checker = Draft202012Validator(case["schema"], format_checker=FormatChecker())
    is_valid = not is_peer or checker.is_valid(document) or checker.is_valid(without_nulls(document))
    return document if is_valid else REJECTED, taken


def compare(cases: list[Case], judge: Judge) -> tuple[dict[str, Counter[str]], list[str]]:
    """The counts of each reader, and its median time."""
    counts, medians = {}, []
    for name in READERS:
        is_peer = name != "rulemend"
        results = [
            read((readers_for(json.dumps(case["schema"])) or {})[name], case, is_peer) for case in cases
        ]
        pairs = zip(cases, results, strict=True)
        counts[name] = Counter[str](judge(case, document, is_peer) for case, (document, _) in pairs)
        medians.append(duration(1e6 * statistics.median(taken for _, taken in results)))
    return counts, medians


def suits_the_peers(case: Case) -> bool:
    """They read no YAML, take no source or finish reason, and need a type for the schema."""
    return (
        "{" in case["text"]
        and not case.get("id", "").endswith("-yaml")
        and "drawn_from" not in case
        and case.get("finish_reason", "stop") == "stop"
        and readers_for(json.dumps(case["schema"])) is not None
    )


def beside_the_peers(run: Run) -> Table:
    sets: list[tuple[str, list[Case], Judge]] = [
        (f"broken replies from {title(name)}", cases, by_visible_damage)
        for name, cases in run.with_keys("schema", "text", without="expect").items()
    ]
    sets.append(("correct replies that hold source files", correct_replies(), by_label))
    labelled = run.with_keys("schema", "text", "expect")
    own = [case for name, cases in labelled.items() if name not in PUBLIC for case in cases]
    sets.append(("hard replies written for this project", list(filter(suits_the_peers, own)), by_label))
    rows = []
    for label, cases, judge in sets:
        if cases:
            counts, medians = compare(cases, judge)
            run.panels[f"{len(cases):,} {label}"] = counts
            rows += [[f"{len(cases):,} {label}", *map(tally, counts.values())], ["Median time", *medians]]
    return Table("peers", ["Right / missed / wrong", *READERS], rows)


def as_meant(strategy: Any) -> Any:
    """A strategy without its empty lists, its default operators and the layout of its conditions."""
    if isinstance(strategy, list):
        return list(map(as_meant, strategy))
    if not isinstance(strategy, dict):
        return strategy
    idle = {"logical_operator": "AND", "exit_operator": "OR"}
    return {
        key: ast.dump(ast.parse(value)) if key == "condition" and isinstance(value, str) else as_meant(value)
        for key, value in strategy.items()
        if value not in ([], idle.get(key, []))
    }


def outcome_alone(case: Case) -> Outcome:
    known, expect = (
        {"finish_reason": case.get("finish_reason"), "source": case.get("drawn_from")},
        case["expect"],
    )
    if "tools" in case:
        calls = rulemend.Toolset(case["tools"]).try_parse(case["text"], **known)
        # An agent stops at a final answer, so that verdict is wrong unless the label allows it.
        if calls.no_call:
            return "right" if expect.get("no_call", "document" not in expect) else "wrong"
        if expect.get("no_call") and not calls.ok:
            return "missed"
        return by_label(case, calls.value if calls.ok else REJECTED, False)
    parser = rulemend.Parser(case["schema"]) if "schema" in case else rulemend.Parser(pack="strategy")
    result = parser.try_parse(case["text"], **known)
    if "schema" not in case and result.ok and "document" in expect:
        return "right" if is_same(as_meant(result.value), as_meant(expect["document"])) else "wrong"
    return by_label(case, result.value if result.ok else REJECTED, False)


def correct_calls() -> list[Case]:
    cases = []
    for text in source_files():
        call = {"name": "save", "arguments": {"content": text}}
        parsed = {"id": "1", "function": {"name": "save", "arguments": json.dumps(call["arguments"])}}
        forms = [
            json.dumps({"role": "assistant", "tool_calls": [parsed]}),
            f"<tool_call>{json.dumps(call)}</tool_call>",
            f"<function=save>\n<parameter=content>\n{text}\n</parameter>\n</function>",
        ]
        known = {"tools": [{"name": "save", "parameters": FILE}], "expect": {"document": [call]}}
        cases += [known | {"text": form, "finish_reason": "stop"} for form in forms]
    return cases


def alone(run: Run) -> Table:
    labelled = run.with_keys("text", "expect")
    sets = {title(name): cases for name, cases in labelled.items() if name in PUBLIC}
    sets["Correct tool calls that hold source files"] = correct_calls()
    for case in (case for name, cases in labelled.items() if name not in PUBLIC for case in cases):
        kind = "documents" if "schema" in case else "tool calls" if "tools" in case else "strategies"
        sets.setdefault(f"This project's {kind}", []).append(case)
    rows = [[label, tally(Counter(map(outcome_alone, cases)))] for label, cases in sets.items()]
    return Table("alone", ["Replies", "Right / missed / wrong"], rows)


def measure(run: Run) -> Iterator[Table]:
    logging.getLogger("rulemend").setLevel("ERROR")
    yield beside_the_peers(run)
    yield alone(run)
