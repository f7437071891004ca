"""Note how each test and comparison of a run came out, and how near it came to another outcome.

`progfix.inputs.instrumenting` puts calls of a Watch into a program's text. Only built-in values are
ever looked at, so the program does what it would have done.
"""

import atexit
import itertools
import json
import os
from collections.abc import Callable, Iterator
from typing import Any

BELOW, EQUAL, ABOVE = 1, 2, 4  # for values with no order, BELOW means unequal
FALSE, TRUE = 8, 16
MARK = "\0progfix:"  # in a script's output, the report follows this
COMPARISONS_WATCHED, SITES_REPORTED, ITEMS_READ, TEXT_KEPT = 1500, 200, 60, 80
NUMBERS = (int, float)
CONTAINERS = (list, tuple, set, frozenset, dict, range)
LARGEST = 1e30


class Watch:
    def __init__(self, script: bool) -> None:
        self._outcomes: dict[int, int] = {}
        self._nearest: dict[int, tuple[float, Any, Any]] = {}
        self._operands: dict[int, Any] = {}
        self._left = COMPARISONS_WATCHED
        if script:
            atexit.register(lambda: os.write(1, f"{MARK}{self.report()}{MARK}".encode()))

    def test(self, site: int, value: Any) -> bool:
        truth = bool(value)
        self._outcomes[site] = self._outcomes.get(site, 0) | (TRUE if truth else FALSE)
        if type(value) is int and self._left > 0:
            self._compare(site, value, 0)
        return truth

    def first(self, site: int, value: Any) -> Any:
        self._operands[site] = value
        return value

    def then(self, site: int, value: Any) -> Any:
        """A later operand, which in a chain is also the first of the next comparison."""
        self._operands[site + 1] = value
        if self._left > 0:
            self._compare(site, self._operands.get(site), value)
        return value

    def within(self, site: int, whole: Any) -> Any:
        """The right operand of `in`."""
        part = self._operands.get(site)
        if self._left > 0 and type(whole) is str and type(part) is str:
            self._left -= 1
            self._note(site, EQUAL if part in whole else BELOW, 1.0, part[:TEXT_KEPT], whole[:TEXT_KEPT])
        elif self._left > 0 and type(whole) in CONTAINERS and type(part) in (int, float, str):
            self._left -= 1
            members = [each for each in itertools.islice(whole, ITEMS_READ) if type(each) is type(part)]
            if members:
                self._compare(site, part, min(members, key=lambda each: _distance(part, each)))
        return whole

    def _compare(self, site: int, left: Any, right: Any) -> None:
        self._left -= 1
        if type(left) in NUMBERS and type(right) in NUMBERS:
            if abs(left) < LARGEST > abs(right):
                outcome = EQUAL if left == right else BELOW if left < right else ABOVE
                self._note(site, outcome, abs(left - right), left, right)
        elif type(left) is type(right) and _is_flat(left) and _is_flat(right):
            self._note(site, EQUAL if left == right else BELOW, _distance(left, right), left, right)

    def _note(self, site: int, outcome: int, distance: float, left: Any, right: Any) -> None:
        self._outcomes[site] = self._outcomes.get(site, 0) | outcome
        if site not in self._nearest or distance < self._nearest[site][0]:
            self._nearest[site] = distance, *(x[:] if type(x) is list else x for x in (left, right))  # type: ignore[assignment]

    def around(self, function: Callable[..., Any]) -> Callable[..., str]:
        """The function, made to return the report in place of its result."""
        return lambda *args, **kwargs: self.after(lambda: function(*args, **kwargs))

    def after(self, compute: Callable[[], Any]) -> str:
        raised = False
        try:
            value = compute()
            if isinstance(value, Iterator):
                list(itertools.islice(value, COMPARISONS_WATCHED))
            elif type(value).__name__ == "coroutine":
                __import__("asyncio").run(value)
        except Exception:
            raised = True
        return self.report(raised)

    def report(self, raised: bool = False) -> str:
        """As JSON: whether the run raised, and for each site its outcomes and its nearest operands."""
        sites = itertools.islice(self._outcomes.items(), SITES_REPORTED)
        return json.dumps([raised, [(site, seen, self._nearest.get(site)) for site, seen in sites]])


def _is_flat(value: Any) -> bool:
    if type(value) in (list, tuple):
        return len(value) <= 8 and all((type(x) is int and abs(x) < LARGEST) or _is_text(x) for x in value)
    return _is_text(value)


def _is_text(value: Any) -> bool:
    return type(value) is str and len(value) <= TEXT_KEPT


def _distance(left: Any, right: Any) -> float:
    if type(left) in NUMBERS:
        return float(abs(left - right)) if abs(left) < LARGEST > abs(right) else LARGEST
    return abs(len(left) - len(right)) + sum([a != b for a, b in zip(left, right, strict=False)])
