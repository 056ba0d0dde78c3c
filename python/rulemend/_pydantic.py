"""A Pydantic class as the validator of documents. This is imported only once a class is given."""

from __future__ import annotations

import inspect
import json
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any, get_args

from . import _native

try:
    import pydantic
    import pydantic_core
except ImportError as error:
    raise ImportError("a class as the schema needs pydantic 2: pip install pydantic") from error

from ._class_schema import NEVER_CALLED, schema_of

_BUILT_IN_ERRORS = set(get_args(pydantic_core.core_schema.ErrorType)) - {"value_error", "assertion_error"}


class Target:
    """A class, its JSON Schema, and a pack for that."""

    def __init__(self, cls: Any) -> None:
        if inspect.isroutine(cls) or isinstance(cls, partial):
            raise TypeError(NEVER_CALLED)
        self.cls = cls
        self.adapter: pydantic.TypeAdapter[Any] = (
            cls if isinstance(cls, pydantic.TypeAdapter) else pydantic.TypeAdapter(cls)
        )
        self.schema = schema_of(self.adapter)
        try:
            self.pack = _native.Pack.from_schema(self.schema)
        except _native.PackError:
            self.schema = _native.without_foreign_patterns(self.schema)
            self.pack = _native.Pack.from_schema(self.schema)

    def validator(self, context: Any) -> ClassValidator:
        return ClassValidator(self, context)


class ClassValidator:
    """Validates the candidate documents of one reply with the class, and keeps the instances."""

    def __init__(self, target: Target, context: Any) -> None:
        self._adapter, self._context = target.adapter, context
        self._accepted: list[tuple[bytes, Any]] = []
        self._as_given: list[Any] = []

    def try_as_given(self, reply: object) -> bool:
        """A parsed reply may hold what JSON cannot, so the class sees it first as it is."""
        with suppress(Exception):
            self._as_given.append(self._adapter.validate_python(deepcopy(reply), context=self._context))
        return bool(self._as_given)

    def as_json(self, value: object) -> object:
        """The JSON form of a value in a parsed reply that is not JSON, such as a set or a model."""
        if isinstance(value, int | float):
            return str(value) if self._as_given else value
        if isinstance(value, pydantic.BaseModel):
            return dict(value)
        if isinstance(value, set | frozenset):
            return list(value)
        if hasattr(value, "get_secret_value"):
            return value.get_secret_value()
        return pydantic_core.to_jsonable_python(value, fallback=repr if self._as_given else None)

    def __call__(self, document: bytes) -> list[dict[str, Any]]:
        """Validates a document in JSON, and returns the errors."""
        try:
            # As JSON, so that a strict class takes its dates and enums from strings too.
            value = (
                self._as_given.pop()
                if self._as_given
                else self._adapter.validate_json(document, context=self._context)
            )
        except pydantic.ValidationError as error:
            # Only the branches of nested unions give more errors than there are bytes.
            return [
                _objection(fault) for fault in error.errors(include_url=False)[: max(len(document), 1000)]
            ]
        self._accepted.append((document, value))
        return []

    def value_in(self, report: _native.Report) -> Any:
        """`value_of` the report's document, which is built only if there is a choice."""
        return self.value_of(report.document if len(self._accepted) > 1 else None)

    def value_of(self, document: object) -> Any:
        """The instance for the document that was chosen, if the class accepted several."""
        if len(self._accepted) > 1:
            for text, value in reversed(self._accepted):
                if _is_same(json.loads(text), document):
                    return value
        return self._accepted[-1][1]


def _is_same(given: object, document: object) -> bool:
    """A decimal is text in what the class was given, and a very large integer is text in the document."""
    if isinstance(given, dict) and isinstance(document, dict):
        return given.keys() == document.keys() and all(_is_same(given[key], document[key]) for key in given)
    if isinstance(given, list) and isinstance(document, list):
        return len(given) == len(document) and all(map(_is_same, given, document))
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(given, str) != isinstance(document, str):
            return float(str(given)) == float(str(document))
    return given == document


def _objection(fault: pydantic_core.ErrorDetails) -> dict[str, Any]:
    code, location = fault["type"], fault["loc"]
    # The fault of a tag is placed at its object, and its key is given in quotes.
    if code.startswith("union_tag"):
        location += tuple(fault.get("ctx", {}).get("discriminator", "").split("'")[1:2])
    if code.startswith("missing") or (code == "union_tag_not_found" and location != fault["loc"]):
        cause = "missing"
    elif code in ("extra_forbidden", "unexpected_keyword_argument"):
        cause = "extra"
    else:
        cause = "value" if code in _BUILT_IN_ERRORS else "own"
    return {"location": location, "code": code, "message": fault["msg"], "cause": cause}
