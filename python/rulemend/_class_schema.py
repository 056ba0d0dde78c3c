"""The JSON Schema of a class, with notes on what the class does that no schema can say.

The schema leads repairs and words the prompts. It never decides what is accepted.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ._class_keys import Json, with_notes_on_keys

NEVER_CALLED = "the schema must be a class, a type or a JSON Schema; a function is never called"
_PREPROCESSORS = ("function-before", "function-wrap", "function-plain")
_RECORDS = ("model", "dataclass", "typed-dict")
_EMPTY_DEFAULTS = (list, dict, set, frozenset, tuple, str)


class _Noting(GenerateJsonSchema):
    ignored_warning_kinds = GenerateJsonSchema.ignored_warning_kinds | {"non-serializable-default"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._passes_digits = True

    def generate(self, schema: Any, mode: Any = "validation") -> Json:
        parts = list(_parts(schema))
        if any(part["type"] == "call" and not isinstance(part["function"], type) for part in parts):
            raise TypeError(NEVER_CALLED)
        # The user's own code expects a number, so it is given text only where a float would lose digits.
        self._passes_digits = not any(map(_is_preprocessor, parts))
        return super().generate(schema, mode)

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Json:
        return {}

    def decimal_schema(self, schema: Any) -> Json:
        # With a branch for strings, "1,234.50" would meet the schema, and get no repair.
        described = super().decimal_schema(schema)
        number: Json = described.get("anyOf", [described])[0]
        return number | {"x-rulemend-decimal": self._passes_digits}

    def default_schema(self, schema: Any) -> Json:
        is_computed = schema.get("default_factory", list) not in _EMPTY_DEFAULTS
        return super().default_schema(schema) | ({"x-rulemend-computed-default": True} if is_computed else {})

    def function_before_schema(self, schema: Any) -> Json:
        return super().function_before_schema(schema) | _notes_on_function(schema)

    def function_wrap_schema(self, schema: Any) -> Json:
        return super().function_wrap_schema(schema) | _notes_on_function(schema)

    def function_after_schema(self, schema: Any) -> Json:
        return super().function_after_schema(schema) | _notes_on_function(schema)

    def model_schema(self, schema: Any) -> Json:
        return with_notes_on_keys(super().model_schema(schema), schema)

    def dataclass_schema(self, schema: Any) -> Json:
        return with_notes_on_keys(super().dataclass_schema(schema), schema)

    def typed_dict_schema(self, schema: Any) -> Json:
        return with_notes_on_keys(super().typed_dict_schema(schema), schema)


def schema_of(adapter: TypeAdapter[Any]) -> Json:
    return adapter.json_schema(schema_generator=_Noting)


def _parts(schema: object) -> Iterator[Json]:
    """Every core schema in a core schema."""
    if isinstance(schema, dict):
        is_schema = isinstance(schema.get("type"), str)
        if is_schema:
            yield schema
        is_data = (
            ("default", "metadata", "serialization", "expected", "custom_error_context") if is_schema else ()
        )
        yield from _parts([value for key, value in schema.items() if key not in is_data])
    elif isinstance(schema, list | tuple):
        for item in schema:
            yield from _parts(item)


def _function_of(schema: Json) -> Any:
    function = schema["function"]["function"]
    return getattr(function, "func", function)


def _is_preprocessor(schema: Json) -> bool:
    """Whether the user's own code sees a value before its type is checked."""
    if schema["type"] not in _PREPROCESSORS:
        return False
    return (getattr(_function_of(schema), "__module__", None) or "").split(".")[0] != "pydantic"


def _notes_on_function(schema: Json) -> Json:
    # Unlike `SecretStr`, `Secret[T]` does not say so in its schema.
    if getattr(_function_of(schema), "__qualname__", "").startswith("Secret."):
        return {"writeOnly": True}
    if not _is_preprocessor(schema):
        return {}
    inner = schema
    while inner["type"].startswith("function-") and "schema" in inner:
        inner = inner["schema"]
    is_of_class = inner["type"] in ("model-fields", "dataclass-args") or (
        inner["type"] in _RECORDS and "ref" not in inner
    )
    return {"x-rulemend-takes-any-key" if is_of_class else "x-rulemend-keeps-type": True}
