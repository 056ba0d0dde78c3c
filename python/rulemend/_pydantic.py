"""Pydantic classes as schemas. Pydantic is imported only once one is given."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from . import _native


class Target:
    """A class, its JSON Schema, and a pack for that."""

    def __init__(self, cls: Any) -> None:
        try:
            import pydantic
        except ImportError as error:
            raise ImportError("a class as the schema needs pydantic 2: pip install pydantic") from error
        self._adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(cls)
        self._invalid = pydantic.ValidationError
        self.schema = self._adapter.json_schema()
        self.pack = _native.Pack.from_schema(self.schema)

    def build(self, document: Any) -> tuple[Any, list[dict[str, str]]]:
        """The instance, or else what the class's own validators found."""
        try:
            # As JSON, so that a strict class takes its dates and enums from strings too.
            return self._adapter.validate_json(json.dumps(document)), []
        except self._invalid as error:
            faults = error.errors(include_url=False)
        return None, [
            {"code": fault["type"], "pointer": _pointer(document, fault["loc"]), "message": fault["msg"]}
            for fault in faults
        ]


@lru_cache(maxsize=256)
def target_of(cls: Any) -> Target:
    return Target(cls)


def _pointer(node: Any, location: Sequence[int | str]) -> str:
    """Pydantic's location also names the branches of unions, which are not in the document."""
    pointer = ""
    for step in location:
        is_item = isinstance(node, list) and isinstance(step, int) and step < len(node)
        if is_item or (isinstance(node, dict) and step in node):
            node = node[step]
            pointer += "/" + str(step).replace("~", "~0").replace("/", "~1")
    return pointer
