"""Conditions that are inverted, too strict or too loose."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, ingredients, mutator
from progfix_mutators import expressions as codes
from progfix_mutators.costs import tags
from progfix_mutators.ingredients import OFFERED
from progfix_mutators.source import CONSTANTS

CONDITIONS_TRIED = 60  # where each makes one edit; the rest relate far variables


@mutator(cst.BaseExpression, Example("if a:\n    f()", "if not a:\n    f()"), Example("x = a + 1", None))
def negate(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """An inverted condition."""
    simple = isinstance(node, cst.Comparison) and len(node.comparisons) == 1  # flipping its operator does it
    inverted = isinstance(node, cst.UnaryOperation) or isinstance(site.up.node, cst.UnaryOperation)
    is_truth = site.is_value and (site.is_test or site.kind == "bool")
    if is_truth and not (simple or inverted or site.text in CONSTANTS):
        yield site.replace(codes.negated(site.code), tag=tags(value=not site.is_test))


@mutator(cst.Comparison, Example("x = 0 < a < n", "x = a < n"))
def restate_comparison(site: Site, node: cst.Comparison) -> Iterator[Proposal]:
    """A comparison with a bound too many."""
    if len(node.comparisons) == 2:
        left, middle, right = site.children[0], *(each.children[0] for each in site.children[1:])
        yield site.splice(left.outer[0], middle.outer[0], "", tag="shorten")
        yield site.splice(middle.outer[1], right.outer[1], "", tag="shorten")


@mutator(
    cst.BaseExpression,
    Example("def f(a, n):\n    if n < 0:\n        g()", "def f(a, n):\n    if n < 0 or not a:\n        g()"),
    Example("def f(a):\n    while True:\n        g()", "def f(a):\n    while a:\n        g()"),
    Example("def f(n):\n    return True", "def f(n):\n    return n == 0"),
    tier=1,
)
def extend_condition(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A condition that is too strict or too loose."""
    is_part = isinstance(site.up.node, cst.BooleanOperation | cst.UnaryOperation)
    is_truth = site.is_value and (site.is_test or (site.kind == "bool" and not isinstance(node, cst.Name)))
    if site.text in ("True", "False") and site.is_value:
        for code, _, cost in ingredients.conditions(site)[:CONDITIONS_TRIED]:
            yield site.replace(code, cost, "constant")
    elif is_truth and not is_part:
        parts = {each.text for each in site.subtree}
        for code, _, cost in (x for x in ingredients.conditions(site)[:OFFERED] if x.code.text not in parts):
            for operator in ("and", "or"):
                if site.raised:  # what guards against an exception has to come first
                    yield site.replace(site.binary(code, operator, site.code), cost, "first")
                else:
                    yield site.replace(site.binary(site.code, operator, code), cost, operator)
            yield site.replace(code, cost + ingredients.bulk(site), "instead")
