"""Adds to a class's JSON Schema the keys that it reads beside those listed, and those that hold secrets."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any, get_args, get_origin, get_type_hints

import pydantic

Json = dict[str, Any]
Path = list[Any]
_SECRETS = tuple(
    getattr(pydantic, name) for name in ("SecretStr", "SecretBytes", "Secret") if hasattr(pydantic, name)
)


def with_notes_on_keys(described: Json, schema: Json) -> Json:
    properties, fields = described.get("properties"), _fields_of(schema)
    if properties is None or fields is None:
        return described
    config, aliases = schema.get("config", {}), []
    types = _types_of(schema.get("cls"))
    for name, field in fields.items():
        paths = _paths_of(field.get("validation_alias", name))
        if config.get("validate_by_name") or config.get("populate_by_name"):
            paths.append([name])
        listed = next((key for key, *below in [*paths, [name]] if key in properties and not below), None)
        shape = properties[listed] if listed is not None else {}
        if _is_secret(types.get(name), _is_json(field["schema"])):
            shape["writeOnly"] = True
        if listed is not None and [listed] not in paths:
            _move_to_path(described, listed, paths[0])
        for key, *below in paths:
            # A field that is kept from the schema is not one that a key may be respelled to.
            if key not in properties and listed is not None:
                aliases.append(key)
            # As a pattern, another name of a field has the field's shape, and stays out of the prompt.
            if key not in properties and not below:
                exact = "^" + re.sub(r"[$^*+?.()|{}\[\]\\]", r"\\\g<0>", key) + "$"
                described.setdefault("patternProperties", {})[exact] = deepcopy(shape)
    if aliases:
        described["x-rulemend-aliases"] = aliases
    if "additionalProperties" not in described:
        described["x-rulemend-drops-other-keys"] = True
    return described


def _fields_of(schema: Json) -> Mapping[str, Json] | None:
    while "fields" not in schema or schema["type"] == "dataclass":
        if "schema" not in schema or schema.get("root_model"):
            return None
        schema = schema["schema"]
    fields = schema["fields"]
    return fields if isinstance(fields, Mapping) else {field["name"]: field for field in fields}


def _paths_of(alias: str | list[Any]) -> list[Path]:
    if isinstance(alias, str):
        return [[alias]]
    return list(alias) if alias and isinstance(alias[0], list) else [alias]


def _move_to_path(described: Json, name: str, path: Path) -> None:
    """Pydantic lists a field that only an `AliasPath` reaches under its own name, which it does not read."""
    shape, is_required = described["properties"].pop(name), name in described.get("required", ())
    if is_required:
        described["required"].remove(name)
    for step in path:
        if isinstance(step, str):
            described.setdefault("type", "object")
            if is_required and step not in described.setdefault("required", []):
                described["required"].append(step)
            described = described.setdefault("properties", {}).setdefault(step, {})
        elif step >= 0:
            described.setdefault("type", "array")
            items = described.setdefault("prefixItems", [])
            items.extend({} for _ in range(len(items), step + 1))
            described = items[step]
        else:
            return
    described.update(shape)


def _types_of(cls: Any) -> dict[str, Any]:
    if isinstance(cls, type) and issubclass(cls, pydantic.BaseModel):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    with suppress(NameError, TypeError):
        return get_type_hints(cls)
    return {}


def _is_json(schema: Json) -> bool:
    return schema["type"] == "json" or ("schema" in schema and _is_json(schema["schema"]))


def _is_secret(kind: Any, is_json: bool, seen: tuple[Any, ...] = ()) -> bool:
    """A plain validator hides a secret's type from the schema. JSON in a string is secret if any part is."""
    origin = get_origin(kind) or kind
    if isinstance(origin, type) and issubclass(origin, _SECRETS):
        return True
    inside = list(get_args(kind))
    if is_json and isinstance(kind, type) and kind not in seen:
        inside += _types_of(kind).values()
    return any(_is_secret(one, is_json, (*seen, kind)) for one in inside)
