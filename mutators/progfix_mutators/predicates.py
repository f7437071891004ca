"""The tests that an edit can add at a site."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from progfix_mutators import expressions as codes
from progfix_mutators import kinds
from progfix_mutators.expressions import Code
from progfix_mutators.ingredients import (
    COSTS,
    FEW,
    NEARBY,
    PAIRED,
    Piece,
    cheapest,
    expressions,
    is_builtin,
    lengths,
    of_kind,
    variables,
)
from progfix_mutators.memo import per_place
from progfix_mutators.site import Site

_WITH_NUMBERS = [(op, codes.ZERO) for op in ("==", "<", ">", "<=", ">=", "!=")]
_WITH_NUMBERS += [(op, codes.ONE) for op in ("==", "<=", ">")]


@per_place
def conditions(site: Site) -> list[Piece]:
    """Simple tests of the variables here, the likeliest first."""
    found: list[tuple[Code, float, str]] = []
    paired = variables(site)[:PAIRED]
    for code, kind, cost in variables(site)[: 2 * PAIRED]:
        found += [(test, cost, tag) for test, tag in _tests(site, code, kinds.head(kind))]
    for first, second in itertools.combinations(paired, 2):
        found += _relations(site, first, second)
    for code, kind, cost in expressions(site)[:NEARBY]:
        if kind == "bool":
            found += [(code, cost, "test"), (codes.negated(code), cost, "not test")]
    for other, length in itertools.product(of_kind(paired, {"int"}), lengths(site)[:FEW]):
        found += _relations(site, other, length)
    return cheapest(Piece(code, "bool", cost + COSTS[tag]) for code, cost, tag in found)


def _tests(site: Site, code: Code, head: str) -> Iterator[tuple[Code, str]]:
    if head in kinds.ARITHMETIC:
        yield from ((site.binary(code, op, limit), f"{op} {limit.text}") for op, limit in _WITH_NUMBERS)
    if head == "int":
        for rest in (codes.ZERO, codes.ONE):
            yield site.binary(site.binary(code, "%", codes.TWO), "==", rest), "parity"
    if head not in ("int", "float"):
        yield from ((codes.negated(code), "false"), (code, "true"))
    if head in kinds.CONTAINERS and is_builtin(site, "len"):
        yield from (
            (site.binary(codes.call("len", code), op, codes.ONE), "single") for op in ("==", "<=", ">")
        )
    if head not in kinds.NUMBERS | kinds.CONTAINERS or site.raised:
        yield from ((site.binary(code, op, codes.NONE), "is None") for op in ("is", "is not"))


def _relations(site: Site, first: Piece, second: Piece) -> Iterator[tuple[Code, float, str]]:
    cost = first.cost + second.cost
    if kinds.alike(first.kind, second.kind):
        ordered = kinds.head(first.kind) in kinds.ARITHMETIC
        for op in ("==", "!=", "<", "<=", ">", ">=") if ordered else ("==", "!="):
            yield site.binary(first.code, op, second.code), cost, "equal" if op == "==" else "unequal"
    for item, whole in ((first, second), (second, first)):
        if kinds.head(whole.kind) in kinds.CONTAINERS and kinds.alike(kinds.element(whole.kind), item.kind):
            yield from ((site.binary(item.code, op, whole.code), cost, op) for op in ("in", "not in"))
