"""Search with CrossHair for arguments on which two versions of a program differ."""

import contextlib
import inspect
import itertools
import operator
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ..wire import Task

if TYPE_CHECKING:  # every repair imports the records here
    from ..server import Server

ITEMS_DRAWN = 50  # from an iterator that a function returns
PATH_SHARE = 0.25  # of the time, for any one path
GRACE_SECONDS = 1.0


class Rivals(NamedTuple):
    texts: tuple[str, str]
    seconds: float
    wanted: int  # rows


class Target(NamedTuple):
    """A call with arguments from `__row__`, or the result of a script with these variables."""

    variables: list[str]
    expression: str
    bounds: Any  # see `progfix.assess.symbolic.bounds_of`


class Searched(NamedTuple):
    rows: list[Any]  # inputs on which the two differ
    paths: int
    exhausted: bool
    error: str = ""


SEPARATE: Task[Rivals, Target, Searched | None] = Task("separate")  # None without CrossHair


def main(server: "Server", program: str) -> None:
    sys.path.insert(0, os.path.dirname(program))
    warnings.simplefilter("ignore")
    search = None
    with contextlib.suppress(ImportError):
        search = _Search()

    def separate(rivals: Rivals, target: Target) -> Searched | None:
        server.arm(rivals.seconds + GRACE_SECONDS)
        server.spent = True  # nothing here undoes what the program does to the interpreter
        return search.run(rivals, target) if search else None

    server.serve(lambda: [server.each(SEPARATE, separate)])


class _Search:
    def __init__(self) -> None:
        self._crosshair = __import__("crosshair.core_and_libs")  # the package, with all its parts loaded

    def run(self, rivals: Rivals, target: Target) -> Searched:
        crosshair, seconds, deadline = self._crosshair, rivals.seconds, time.monotonic() + rivals.seconds
        options = crosshair.options.DEFAULT_OPTIONS.overlay(
            per_condition_timeout=seconds,
            per_path_timeout=PATH_SHARE * seconds,
            max_uninteresting_iterations=sys.maxsize,
        )
        rows: list[Any] = []
        try:
            first, second = (_caller(text, target.variables, target.expression) for text in rivals.texts)

            def differ(_: Any) -> Any:
                row = self._value(target.bounds, itertools.count())
                (raised, one), (raised_too, other) = _result(first, row), _result(second, row)
                return row if raised != raised_too or (not raised and one != other) else None

            def found(space: Any, _before: Any, _after: Any, row: Any, *_: Any) -> Any:
                if row is not None:
                    space.detach_path()
                    rows.append(crosshair.core.deep_realize(row))
                return True  # hands control back after every path

            root = crosshair.statespace.RootNode()
            paths = crosshair.core.explore_paths(
                differ, inspect.Signature(), options, root, found, lambda: None
            )
            for _ in paths:
                if len(rows) >= rivals.wanted or time.monotonic() > deadline:
                    break
        except (Exception, SystemExit, crosshair.util.CrossHairInternal) as error:
            return Searched(rows, 0, False, type(error).__name__)
        settled = root.child.get_status() == crosshair.statespace.VerificationStatus.CONFIRMED
        return Searched(rows, paths.iterations, paths.exhausted and settled)

    def _value(self, bounds: Any, numbers: Iterator[int]) -> Any:
        """A symbolic value; `progfix.assess.symbolic.bounds_of` describes the bounds."""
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
        with self._crosshair.tracers.NoTracing():
            cls = {"int": int, "float": float, "str": str, "bool": bool}[kind]
            value = self._crosshair.core.proxy_for_type(cls, f"value{next(numbers)}")
        if details:
            size = len(value) if kind == "str" else value
            self._assume(details[0] <= size <= details[1])
        return value

    def _assume(self, condition: Any) -> None:
        if not condition:
            raise self._crosshair.util.IgnoreAttempt("out of bounds")


def _caller(text: str, variables: list[str], target: str) -> Callable[[Any], Any]:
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
