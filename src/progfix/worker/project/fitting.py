"""Code that gives what the failing tests need at a site, and leaves the passing visits as they were."""

import ast
import contextlib
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType
from typing import Any, NamedTuple

from .. import values
from ..cases.grammar import Term, enumerate_terms
from .sites import Found, Question

MOST_ITEMS = 50  # a larger collection is known by its type alone
MOST_FOUND = 8  # all that fit equally well are given, so that a patch is doubted when several do
DISTURBED_COST = 2.0  # for a condition that turns some passing visit; the tests may not mind
STRAY_COST = 1.0  # for one that reads nothing which the statement does
FEWEST_ROWS, MOST_ROWS = 4, 24  # distinct visits for an expression; it would fit fewer by chance
TERMS = 30_000
PART_COST = 0.8
NUMBERS, TEXTS = (int, float), (str, bytes)
COLLECTIONS = (list, tuple, dict, set, frozenset)


class Opaque:
    """Stands for an object that is not copied. All that can be asked of it is its type."""

    def __init__(self, value: Any) -> None:
        self.kind = type(value)

    def __repr__(self) -> str:
        return f"<{self.kind.__name__}>"

    def __bool__(self) -> bool:
        if hasattr(self.kind, "__bool__") or hasattr(self.kind, "__len__"):
            raise TypeError("its truth is not known")
        return True


class Row(NamedTuple):
    """One visit to a site."""

    leaves: Mapping[str, Any]
    value: Any


class Test(NamedTuple):
    """A condition and its opposite, as templates for the leaves that it reads."""

    cost: float
    template: str
    opposite: str
    reads: tuple[str, ...]
    constant: str = ""

    def code(self, template: str, reads: Sequence[str]) -> str:
        return template.format(*reads, constant=self.constant)


def snapshot(value: Any, depth: int = 2) -> Any:
    """A copy as far as it is built-in data."""
    kind = type(value)
    if kind in values.SCALARS or kind is bytes:
        return value
    if depth and kind in values.MAPPINGS and len(value) <= MOST_ITEMS:
        return {snapshot(key, depth - 1): snapshot(each, depth - 1) for key, each in value.items()}
    if depth and kind in COLLECTIONS and len(value) <= MOST_ITEMS:
        return kind(snapshot(each, depth - 1) for each in value)
    return Opaque(value)


def conditions(question: Question, needed: Sequence[Sequence[Row]], kept: Sequence[Row]) -> list[Found]:
    """Single tests that hold at a visit which each failing test needs turned, and at no passing one."""
    wanted = needed[0][0].value
    untouched = [row for row in kept if row.value is not wanted]
    found: dict[str, Found] = {}
    for row in needed[0][:2]:
        for test in _tests(row.leaves, question.constants):
            truths = [[_holds(test, each) for each in rows] for rows in needed]
            others = [_holds(test, each) for each in untouched]
            if None in others or not all(True in each for each in truths):
                continue
            # One that always holds would only rule the old condition out, as a constant does.
            if False in others or (not others and any(False in each for each in truths)):
                cost = test.cost + DISTURBED_COST * (True in others)
                cost += STRAY_COST * {*test.reads}.isdisjoint(question.near)
                suffices = all(_holds(test, each) for each in kept if each.value is wanted)
                code = test.code(test.template if wanted else test.opposite, test.reads)
                alone = suffices and {*test.reads} == {*question.near}
                found.setdefault(code, Found(code, cost, wanted, alone))
    return sorted(found.values(), key=lambda each: each.cost)[:MOST_FOUND]


def _holds(test: Test, row: Row) -> bool | None:
    """None where it would raise, or where that cannot be told."""
    with contextlib.suppress(Exception):
        variables = dict(zip("ab", (row.leaves[each] for each in test.reads), strict=False))
        return bool(eval(_compiled(test.code(test.template, "ab")), {"isinstance": _is_instance}, variables))
    return None


@functools.cache
def _compiled(code: str) -> CodeType:
    return compile(code, "<test>", "eval")


def _is_instance(value: Any, kind: type) -> bool:
    return issubclass(value.kind if type(value) is Opaque else type(value), kind)


def _tests(leaves: Mapping[str, Any], constants: Sequence[str]) -> Iterator[Test]:
    """Those that people write of such values, each both ways round. No constant comes from a test."""
    for test in _one_way(leaves, constants):
        yield test
        yield test._replace(template=test.opposite, opposite=test.template)


def _one_way(leaves: Mapping[str, Any], constants: Sequence[str]) -> Iterator[Test]:
    for leaf, value in leaves.items():
        reads, kind = (leaf,), type(value)
        yield Test(0.0 if value is None else 0.6, "{0} is None", "{0} is not None", reads)
        yield Test(0.3 + 0.9 * (kind in NUMBERS), "{0}", "not {0}", reads)
        if kind in (*NUMBERS, *TEXTS, *COLLECTIONS):
            check = "isinstance({0}, {constant})"
            yield Test(1.2, check, f"not {check}", reads, kind.__name__)
        if kind in NUMBERS:
            yield Test(0.8, "{0} < 0", "{0} >= 0", reads)
            yield Test(1.0, "{0} <= 0", "{0} > 0", reads)
        if kind in (*TEXTS, *COLLECTIONS):
            yield Test(1.8, "len({0}) == 1", "len({0}) != 1", reads)
        for constant in dict.fromkeys(("0", "1", *constants)):
            other = ast.literal_eval(constant)
            if type(other) is kind and other == value:
                cost = 0.6 if constant == "0" else 1.6
                yield Test(cost, "{0} == {constant}", "{0} != {constant}", reads, constant)
            elif kind is str and type(other) is str and other and other in value:
                yield Test(2.0, "{constant} in {0}", "{constant} not in {0}", reads, constant)
    for (one, first), (other, second) in itertools.permutations(leaves.items(), 2):
        pair = one, other
        if type(first) is type(second) and type(first) in (*NUMBERS, *TEXTS) and one < other:
            yield Test(1.4, "{0} == {1}", "{0} != {1}", pair)
        if type(first) in NUMBERS and type(second) in NUMBERS:
            yield Test(1.8, "{0} < {1}", "{0} >= {1}", pair)
        if type(first) is int and type(second) in (*TEXTS, list, tuple):
            yield Test(1.4, "{0} < len({1})", "{0} >= len({1})", pair)
        if type(first) in (int, str) and type(second) in COLLECTIONS:
            yield Test(1.4, "{0} in {1}", "{0} not in {1}", pair)


def expressions(question: Question, needed: Sequence[Sequence[Row]], kept: Sequence[Row]) -> list[Found]:
    """The smallest terms that give each visit its value. The old expression is one of their leaves."""
    mended = [rows[0] for rows in needed]
    rows = [*{repr(row.leaves): row for row in (*mended, *kept)}.values()][:MOST_ROWS]
    goal = repr(tuple(row.value for row in rows))
    if len({repr(row.value) for row in rows}) < FEWEST_ROWS or any(type(row.value) is Opaque for row in rows):
        return []
    leaves = [(each, 1, (ast.literal_eval(each),) * len(rows)) for each in ("0", "1", *question.constants)]
    for leaf in rows[0].leaves:
        if all(type(row.leaves.get(leaf, Opaque(None))) is not Opaque for row in rows):
            leaves.append((leaf, 1, tuple(row.leaves[leaf] for row in rows)))
    for term in enumerate_terms(leaves, TERMS):
        if repr(term.vector) == goal:
            return [Found(term.text(), PART_COST * _size(term))]
    return []


def _size(term: Term) -> int:
    return 1 + sum(map(_size, term.parts))
