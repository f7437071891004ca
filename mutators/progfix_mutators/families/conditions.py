"""Conditions that are inverted, or that have a bound too many."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, mutator
from progfix_mutators import expressions as codes
from progfix_mutators.costs import tags
from progfix_mutators.source import CONSTANTS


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
