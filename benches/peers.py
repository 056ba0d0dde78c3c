"""Times rulemend, json_repair and BAML on the same JSON replies, from Python, in one run.

    pip install . json-repair jsonschema pydantic baml-py
    python benches/peers.py [CASES.jsonl]

Each line has `text` and `schema`; one whose `id` ends in `-yaml` is left out, since the peers read no YAML.
Without a file, the repo's own JSON cases are used.
"""

import contextlib
import json
import os
import statistics
import sys
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rulemend

os.environ |= {"BAML_LOG": "OFF", "RUST_BACKTRACE": "0"}

Schema = dict[str, Any]
Parser = Callable[[str], object]
TESTS = Path(__file__).parents[1] / "tests"


def with_rulemend(schema: Schema) -> Parser:
    pack = rulemend.Pack.from_schema(schema)
    return lambda text: pack.normalize(text).document


def with_json_repair(schema: Schema) -> Parser:
    import json_repair

    return lambda text: json_repair.repair_json(text, schema=schema, return_objects=True)


class BamlTypes:
    """Writes a JSON Schema as BAML classes."""

    def __init__(self, root: Schema) -> None:
        self.root = root
        self.classes: dict[int, str] = {}

    def name(self, part: Schema) -> str:
        match part:
            case {"$ref": str(pointer)}:
                target = self.root
                for key in pointer.split("/")[1:]:
                    target = target[key]
                return self.name(target)
            case {"anyOf": branches} | {"oneOf": branches}:
                return f"({' | '.join(map(self.name, branches))})"
            case {"enum": options}:
                return f"({' | '.join(map(json.dumps, options))})"
            case {"const": only}:
                return json.dumps(only)
            case {"type": list(kinds)}:
                return self.name({"anyOf": [part | {"type": kind} for kind in kinds]})
            case {"properties": dict(members)}:
                if id(part) not in self.classes:
                    self.classes[id(part)] = ""
                    fields = (
                        self.field(key, member, key in part.get("required", []))
                        for key, member in members.items()
                    )
                    self.classes[id(part)] = f"class C{id(part)} {{\n{''.join(fields)}}}\n"
                return f"C{id(part)}"
            case {"items": items}:
                return f"{self.name(items)}[]"
            case {"additionalProperties": values}:
                return f"map<string, {self.name(values)}>"
        return {"integer": "int", "number": "float", "boolean": "bool"}.get(part["type"]) or str(part["type"])

    def field(self, key: str, member: Schema, is_required: bool) -> str:
        kind = self.name(member)
        optional = "" if is_required or kind.endswith("null)") else "?"
        # Through an alias, since a key may be one of BAML's own words.
        return f"  f_{key} {kind}{optional} @alias({json.dumps(key)})\n"


def with_baml(schema: Schema) -> Parser:
    import baml_py

    declared = BamlTypes(schema)
    function = (
        f'function Read() -> {declared.name(schema)} {{\n  client "openai/never-called"\n  prompt #"x"#\n}}\n'
    )
    runtime = baml_py.BamlRuntime.from_files(
        ".", {"read.baml": "".join(declared.classes.values()) + function}, {}
    )
    context, empty = runtime.create_context_manager(), types.ModuleType("no_classes")
    return lambda text: runtime.parse_llm_response(
        "Read", text, empty, empty, empty, False, context, None, None, {}
    )


def read_cases(files: list[str]) -> list[tuple[Schema, str]]:
    if files:
        cases = map(json.loads, Path(files[0]).read_text(encoding="utf-8").splitlines())
        return [(case["schema"], case["text"]) for case in cases if not case.get("id", "").endswith("-yaml")]
    schema = json.loads((TESTS / "ticket.schema.json").read_text())
    texts = (file.read_text() for file in (TESTS / "cases/any-schema").glob("*.txt"))
    return [(schema, text) for text in texts if '{"' in text]


def microseconds(parse: Parser, text: str) -> tuple[float, bool]:
    """The median of 15 calls, and whether they gave a result."""
    times, result = [], None
    for _ in range(15):
        with contextlib.suppress(Exception):
            start = time.perf_counter()
            try:
                result = parse(text)
            finally:
                times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6, result is not None


def main() -> None:
    cases, ours = read_cases(sys.argv[1:]), 0.0
    for name, make in [("rulemend", with_rulemend), ("BAML", with_baml), ("json_repair", with_json_repair)]:
        results = [microseconds(make(schema), text) for schema, text in cases]
        median = statistics.median(taken for taken, _ in results)
        ours = ours or median
        answered = sum(has_result for _, has_result in results)
        print(
            f"{name}: median {median:.1f} µs ({median / ours:.1f}x); a result for {answered} of {len(cases)}"
        )


if __name__ == "__main__":
    main()
