"""Search with CrossHair for arguments on which two versions of a program differ."""

from __future__ import annotations

import functools
import importlib
import inspect
import itertools
import operator
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from ..server import Items, Results, Server

ITEMS_DRAWN = 50  # from an iterator that a function returns
PATH_SHARE = 0.25  # of the time, for any one path
GRACE_SECONDS = 1.0


def main(server: Server) -> None:
    sys.path.insert(0, os.path.dirname(server.context["program"]))
    warnings.simplefilter("ignore")
    try:
        search: _Search | None = _Search()
    except ImportError:
        search = None
    server.serve(lambda: {"separate": functools.partial(_separate, server, search)})


def _separate(server: Server, search: _Search | None, parameters: Any, items: Items) -> Results:
    """An item is the last arguments of `_Search.run`. Its result is None without CrossHair."""
    for item, request in items:
        server.arm(item, parameters["seconds"] + GRACE_SECONDS)
        result = search and search.run(parameters, *request)
        server.disarm()
        server.spent = True  # nothing here undoes what the program did to the interpreter
        yield item, result


class _Search:
    def __init__(self) -> None:
        importlib.import_module("crosshair.core_and_libs")
        self._core, self._options, self._space, self._tracers, self._util = (
            importlib.import_module(f"crosshair.{name}")
            for name in ("core", "options", "statespace", "tracers", "util")
        )

    def run(
        self, parameters: Any, variables: list[str], target: str, bounds: Any
    ) -> tuple[list[Any], int, bool, str]:
        """Rows that separate the two, the paths tried, whether those were all, and any error."""
        seconds, deadline = parameters["seconds"], time.monotonic() + parameters["seconds"]
        options = self._options.DEFAULT_OPTIONS.overlay(
            per_condition_timeout=seconds,
            per_path_timeout=PATH_SHARE * seconds,
            max_uninteresting_iterations=sys.maxsize,
        )
        rows: list[Any] = []
        try:
            first, second = (_caller(text, variables, target) for text in parameters["texts"])

            def differ(_: Any) -> Any:
                row = self._value(bounds, itertools.count())
                (raised, one), (raised_too, other) = _result(first, row), _result(second, row)
                return row if raised != raised_too or (not raised and one != other) else None

            def found(space: Any, _before: Any, _after: Any, row: Any, *_: Any) -> Any:
                if row is not None:
                    space.detach_path()
                    rows.append(self._core.deep_realize(row))
                return True  # hands control back after every path

            root = self._space.RootNode()
            paths = self._core.explore_paths(differ, inspect.Signature(), options, root, found, lambda: None)
            for _ in paths:
                if len(rows) >= parameters["wanted"] or time.monotonic() > deadline:
                    break
        except (Exception, SystemExit, self._util.CrossHairInternal) as error:
            return rows, 0, False, type(error).__name__
        settled = root.child.get_result().verification_status == self._space.VerificationStatus.CONFIRMED
        return rows, paths.iterations, paths.exhausted and settled, ""

    def _value(self, bounds: Any, numbers: Iterator[int]) -> Any:
        """A symbolic value; `progfix.search.symbolic.bounds_of` describes the bounds."""
        kind, *details = bounds
        if kind == "fixed":
            return details[0]
        if kind == "record":
            return (tuple if details[0] else list)([self._value(part, numbers) for part in details[1]])
        if kind == "items":
            as_tuple, item, least, most, ascending = details
            extra = self._value(("int", 0, most - least), numbers)
            items = [self._value(item, numbers) for _ in range(least)]
            while len(items) - least < extra:
                items.append(self._value(item, numbers))
            self._assume(not ascending or all(map(operator.le, items, items[1:])))
            return tuple(items) if as_tuple else items
        with self._tracers.NoTracing():
            cls = {"int": int, "float": float, "str": str, "bool": bool}[kind]
            value = self._core.proxy_for_type(cls, f"value{next(numbers)}")
        if details:
            size = len(value) if kind == "str" else value
            self._assume(details[0] <= size <= details[1])
        return value

    def _assume(self, condition: Any) -> None:
        if not condition:
            raise self._util.IgnoreAttempt("out of bounds")


def _caller(text: str, variables: list[str], target: str) -> Callable[[Any], Any]:
    """The target is a call with arguments from `__row__`, or the result of a script with these variables."""
    code = compile(text, "<program>", "exec", dont_inherit=True)
    if not variables:
        names: dict[str, Any] = {"__name__": "prog"}
        exec(code, names)
        function: Callable[[Any], Any] = eval(f"lambda __row__: {target}", names)
        return function
    expression = compile(target, "<case>", "eval")

    def script(row: Any) -> Any:
        names = {"__name__": "__main__", **dict(zip(variables, row, strict=True))}
        exec(code, names)
        return eval(expression, names)

    return script


def _result(function: Callable[[Any], Any], row: Any) -> tuple[bool, Any]:
    try:
        value = function(_copied(row))
        return False, list(itertools.islice(value, ITEMS_DRAWN)) if inspect.isgenerator(value) else value
    except Exception:
        return True, None


def _copied(value: Any) -> Any:
    return type(value)([*map(_copied, value)]) if type(value) in (list, tuple) else value
