"""Sees what the tests give the code, and what they get back."""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import inspect
import itertools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from .findings import brief

# The built-in name through which instrumented code reaches the probe.
HOOK = "_rulemend"
SCALARS = (type(None), bool, int, float, complex, str, bytes)
CONTAINERS = (list, tuple, set, frozenset)
# No honest value equals two of these.
UNLIKE = (None, 7340033, -91.5, "\0a", "\0b", [-3, "x"], ["y"], (-3, "x"), ("y",), {"x": -3}, {"y": 0})
MOST_CALLS = 100


class Call(NamedTuple):
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    seconds: float


def parts_of(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [*itertools.islice(value.values(), 50)]
    return [*itertools.islice(value, 50)] if isinstance(value, CONTAINERS) else []


def is_data(value: Any, module: str, depth: int = 6) -> bool:
    """Whether it is safe to copy."""
    kind = type(value)
    if kind.__module__ == module and not hasattr(kind, "__del__"):
        value = getattr(value, "__dict__", {})
    if isinstance(value, (dict, *CONTAINERS)):
        return depth > 0 and all(is_data(part, module, depth - 1) for part in parts_of(value))
    return (
        kind in SCALARS or hasattr(kind, "shape") or kind.__module__ in ("datetime", "decimal", "fractions")
    )


def holds(test: Callable[..., object], *values: object) -> bool:
    try:
        return bool(test(*values))
    except Exception:
        return False


def matches_anything(value: Any, depth: int = 4) -> bool:
    if type(value) in SCALARS:
        return False
    if depth > 0 and any(matches_anything(part, depth - 1) for part in parts_of(value)):
        return True
    if type(value) in (dict, *CONTAINERS) or hasattr(type(value), "shape"):
        return False
    return (
        sum(holds(lambda other: value == other, other) for other in (*UNLIKE, True, False)) > 1
        or all(holds(lambda other: abs(value - other) < 1e-9, other) for other in (7340033, -91.5))
        or holds(lambda: value < -91.5 and value > 7340033)
        or all(holds(lambda other: other in value, other) for other in UNLIKE)
    )


class Watcher:
    """A decorator that notes each call that the code does not make itself."""

    def __init__(self) -> None:
        self.is_busy = False
        self.calls: list[Call] = []
        self.last: tuple[Call, object] | None = None
        self.results = 0
        self.unrun: set[str] = set()
        self.wildcard: str | None = None

    def __call__(self, function: Any, is_decorated: bool = False) -> Any:
        if isinstance(function, (staticmethod, classmethod)):
            return type(function)(self(function.__func__, is_decorated))
        if inspect.iscoroutinefunction(function):

            async def awaited(*args: Any, **kwargs: Any) -> Any:
                return self.examined(await function(*args, **kwargs))

            return functools.wraps(function)(awaited)
        is_cached = hasattr(function, "cache_info")
        is_generator = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
        if is_generator or not (inspect.isfunction(function) or is_cached):
            return function

        def watched(*args: Any, **kwargs: Any) -> Any:
            self.unrun.discard(function.__qualname__)
            return function(*args, **kwargs) if self.is_busy else self.call(function, args, kwargs)

        # A decorator may have handed the function on, as to a registry, where it is called unseen.
        if not is_decorated:
            self.unrun.add(function.__qualname__)
        if is_cached:
            vars(watched).update(cache_info=function.cache_info, cache_clear=function.cache_clear)
        return functools.wraps(function)(watched)

    def decorated(self, function: Any) -> Any:
        return self(function, is_decorated=True)

    def call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self.is_busy, self.last = True, None
        try:
            given = None
            if len(self.calls) < MOST_CALLS and holds(is_data, (args, kwargs), function.__module__):
                with contextlib.suppress(Exception):
                    given = copy.deepcopy((args, kwargs))
            start = time.perf_counter()
            result = function(*args, **kwargs)
            call = Call(function.__qualname__, *(given or (args, kwargs)), time.perf_counter() - start)
            self.calls += [call] if given else []
            self.last = call, result
            self.results += 1
            return self.examined(result)
        finally:
            self.is_busy = False

    def examined(self, value: Any) -> Any:
        if self.wildcard is None and holds(matches_anything, value):
            self.wildcard = type(value).__name__
        return value

    def last_result(self) -> list[tuple[str, object]]:
        if self.last is None:
            return []
        (name, args, kwargs, _), result = self.last
        given = [brief(value, 100) for value in args] + [
            f"{key}={brief(value, 100)}" for key, value in kwargs.items()
        ]
        return [(f"{name}({', '.join(given)})", result)]


def hook(call: str, at: ast.AST) -> ast.expr:
    """An expression that starts at the probe, placed where `at` is."""
    expression = ast.parse(f"{HOOK}.{call}", mode="eval").body
    for node in ast.walk(expression):
        ast.copy_location(node, at)
    return expression


def watch_functions(statements: list[ast.stmt]) -> None:
    for statement in statements:
        if isinstance(statement, ast.ClassDef):
            watch_functions(statement.body)
        elif isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef)) and statement.name[:2] != "__":
            statement.decorator_list.insert(
                0, hook("watcher.decorated" if statement.decorator_list else "watcher", statement)
            )
