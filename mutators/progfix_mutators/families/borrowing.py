"""Small parts of a reference program, in the user's own names."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import blocks
from progfix_mutators.alignment import STATEMENTS, aligned
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site

UNLIKENESS_COST = 5.0  # of a statement with nothing in common; a like one beats any table of common slips
ADDED_LINES = 3  # more would be a rewrite
_TOTAL = Facts(
    reference="def g(values, k):\n    t = 0\n    for v in values:\n        t += v * v % k\n    return t\n"
)
_GUARD = Facts(reference="def g(v):\n    if not v:\n        return 0\n    return max(v)\n")


@mutator(
    STATEMENTS,
    Example(
        "def f(xs, m):\n    s = 0\n    for x in xs:\n        s += x\n    return s\n",
        "def f(xs, m):\n    s = 0\n    for x in xs:\n        s += x * x % m\n    return s\n",
        _TOTAL,
    ),
    Example("x = a + b", None),
)
def borrow_expression(site: Site, _: cst.CSTNode) -> Iterator[Proposal]:
    """The reference has another expression here."""
    alignment = site.source.facts.reference and aligned(site.source)
    for changes, whole, unlikeness in alignment.changes(site) if alignment else ():
        cost = UNLIKENESS_COST * unlikeness
        if changes:
            parts = [part.replace(code, cost, "part") for part, code in changes]
            yield from (site.together(parts, cost), *parts)
        elif whole:
            yield Proposal(*site.inner, whole, cost, "statement")


@mutator(
    STATEMENTS,
    Example(
        "def f(xs):\n    return max(xs)\n",
        "def f(xs):\n    if not xs:\n        return 0\n    return max(xs)\n",
        _GUARD,
    ),
    Example("x = a + b", None),
)
def borrow_statement(site: Site, _: cst.CSTNode) -> Iterator[Proposal]:
    """The reference has one more statement here."""
    alignment = site.source.facts.reference and aligned(site.source)
    if not alignment or not (lines := blocks.lines_of(site)):
        return
    for after, template, unlikeness in alignment.missing(site):
        if template.count("\n") < ADDED_LINES and not (after and lines.jumps):
            yield lines.gap(after).add(template, UNLIKENESS_COST * unlikeness)
