"""Arguments in the wrong order, and the bounds of a range."""

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, ingredients, kinds, mutator
from progfix_mutators import expressions as codes
from progfix_mutators.costs import tags
from progfix_mutators.expressions import ONE, Code, symbol

SYMMETRIC = frozenset({"min", "max", "gcd"})


@mutator(cst.Call, Example("f(a, b)", "f(b, a)"), Example("max(a, b)", None))
def swap_arguments(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """Arguments in the wrong order."""
    values = [site.source[each.value] for each in node.args if not each.star]
    if kinds.callee(node) not in SYMMETRIC or kinds.callee(node) in site.source.outline.functions:
        for one, other in itertools.combinations(values[: ingredients.PAIRED], 2):
            yield site.exchange(one, other, tag=tags("pair", several=len(values) > 2))


@mutator(
    cst.Call,
    Example("x = range(n)", "x = range(1, n + 1)"),
    Example("x = range(n)", "x = range(n - 1, -1, -1)"),
)
def change_range(site: Site, node: cst.Call) -> Iterator[Proposal]:
    """A range that starts or runs the wrong way."""
    plain = [site.source[each.value] for each in node.args if not each.keyword and not each.star]
    if kinds.callee(node) == "range" and len(plain) == len(node.args) and len(plain) in (1, 2):
        for tag, bounds in _ranges(plain):
            yield site.replace(codes.call("range", *bounds), tag=tag)


def _shifted(bound: Site, step: int) -> Code:
    node, (operator, inverse) = bound.node, ("+", "-") if step > 0 else ("-", "+")
    if isinstance(node, cst.Integer):
        return codes.number(node.evaluated_value + step)
    if isinstance(node, cst.BinaryOperation) and symbol(node.operator) == inverse:
        if bound.children[1].text == "1":
            return bound.children[0].code
    return bound.binary(bound.code, operator, ONE)


def _ranges(bounds: list[Site]) -> Iterator[tuple[str, list[Code]]]:
    stop, back = bounds[-1], codes.number(-1)
    before, after = (_shifted(bounds[0], step) for step in (-1, 1)) if len(bounds) == 2 else (back, ONE)
    if len(bounds) == 1:
        yield "from 1", [ONE, stop.code]
    elif bounds[0].text == "1":
        yield "shift,down", [_shifted(stop, -1)]
    yield "shift", [after, _shifted(stop, 1)]
    yield "backwards", [_shifted(stop, -1), before, back]
