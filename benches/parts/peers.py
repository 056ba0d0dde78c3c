"""Each library as a function from a reply to its document, which raises if the reply is rejected."""

import json
import os
import types
from collections.abc import Callable
from typing import Any, Literal, Union

import pydantic

import rulemend

os.environ |= {"BAML_LOG": "OFF", "RUST_BACKTRACE": "0"}

Schema = dict[str, Any]
Reader = Callable[[str], Any]


def parts_of(schema: Any, root: Schema) -> tuple[str, Any]:
    """The sort of type that a schema stands for, and its parts. Raises `LookupError` if it is none."""
    match schema:
        case {"$ref": str(pointer)} if pointer.startswith("#/"):
            target = root
            for key in pointer.split("/")[1:]:
                target = target[key]
            return parts_of(target, root)
        case {"enum": options} if all(isinstance(option, str) for option in options):
            return "options", options
        case {"const": str(only)}:
            return "options", [only]
        case {"type": list(kinds)}:
            return "union", [schema | {"type": kind} for kind in kinds]
        case {"properties": dict()}:
            return "record", schema
        case {"anyOf": branches} | {"oneOf": branches}:
            return "union", branches
        case {"items": dict(items)}:
            return "list", items
        case {"additionalProperties": dict(values)}:
            return "map", values
        case {"type": "string" | "integer" | "number" | "boolean" | "null" as kind}:
            return "scalar", kind
    raise LookupError("no type stands for this schema")


def with_rulemend(schema: Schema) -> Reader:
    return rulemend.Parser(schema).parse


def with_json_repair(schema: Schema) -> Reader:
    import json_repair

    return lambda text: json_repair.repair_json(text, schema=schema, return_objects=True)


def with_baml(schema: Schema) -> Reader:
    import baml_py

    classes: dict[int, str] = {}
    # Keeps each record alive, so that its id stays its own.
    records: list[Schema] = []
    # Fields are numbered, since a key may be one of BAML's own words.
    keys: dict[str, str] = {}

    def declare(record: Schema) -> str:
        lines = []
        for key, member in record["properties"].items():
            kind = type_of(member)
            name = f"field_{len(keys)}"
            keys[name] = key
            mark = "" if key in record.get("required", []) or kind.endswith("null)") else "?"
            lines.append(f"  {name} {kind}{mark} @alias({json.dumps(key, ensure_ascii=False)})\n")
        return f"class C{id(record)} {{\n{''.join(lines)}}}\n"

    def type_of(part: Any) -> str:
        sort, inner = parts_of(part, schema)
        match sort:
            case "options":
                return f"({' | '.join(json.dumps(option, ensure_ascii=False) for option in inner)})"
            case "union":
                return f"({' | '.join(map(type_of, inner))})"
            case "list":
                return f"{type_of(inner)}[]"
            case "map":
                return f"map<string, {type_of(inner)}>"
            case "record":
                if id(inner) not in classes:
                    classes[id(inner)] = ""
                    records.append(inner)
                    classes[id(inner)] = declare(inner)
                return f"C{id(inner)}"
        return {"integer": "int", "number": "float", "boolean": "bool"}.get(inner) or str(inner)

    def with_keys(value: Any) -> Any:
        if isinstance(value, dict):
            return {keys.get(name, name): with_keys(member) for name, member in value.items()}
        return list(map(with_keys, value)) if isinstance(value, list) else value

    function = (
        f'function Read() -> {type_of(schema)} {{\n  client "openai/never-called"\n  prompt #"x"#\n}}\n'
    )
    runtime = baml_py.BamlRuntime.from_files(".", {"read.baml": "".join(classes.values()) + function}, {})
    context, empty = runtime.create_context_manager(), types.ModuleType("no_classes")
    return lambda text: with_keys(
        runtime.parse_llm_response("Read", text, empty, empty, empty, False, context, None, None, {})
    )


def with_instructor(schema: Schema) -> Reader:
    """What its Markdown mode does with one reply: it cuts the JSON out, and Pydantic validates that."""
    from instructor.utils import extract_json_from_codeblock

    records: list[Schema] = []
    models: dict[str, Any] = {}

    def declare(name: str, record: Schema) -> None:
        required = record.get("required", [])
        fields: dict[str, Any] = {
            f"field_{at}": (
                (type_of(member), pydantic.Field(alias=key))
                if key in required
                else (Union[type_of(member), None], pydantic.Field(None, alias=key))  # noqa: UP007
            )
            for at, (key, member) in enumerate(record["properties"].items())
        }
        models[name] = pydantic.create_model(name, **fields)

    def type_of(part: Any) -> Any:
        sort, inner = parts_of(part, schema)
        match sort:
            case "options":
                return Literal.__getitem__(tuple(inner))
            case "union":
                return Union.__getitem__(tuple(map(type_of, inner)))
            case "list":
                return types.GenericAlias(list, type_of(inner))
            case "map":
                return types.GenericAlias(dict, (str, type_of(inner)))
            case "record":
                name = f"C{id(inner)}"
                if not any(inner is record for record in records):
                    records.append(inner)
                    declare(name, inner)
                return models.get(name, name)
        return {"string": str, "integer": int, "number": float, "boolean": bool, "null": None}[inner]

    whole = type_of(schema)
    for model in models.values():
        model.model_rebuild(_types_namespace=models)
    adapter = pydantic.TypeAdapter(whole)
    return lambda text: adapter.dump_python(
        adapter.validate_json(extract_json_from_codeblock(text)), by_alias=True, exclude_unset=True
    )


READERS: dict[str, Callable[[Schema], Reader]] = {
    "rulemend": with_rulemend,
    "BAML": with_baml,
    "json_repair": with_json_repair,
    "Instructor": with_instructor,
}
