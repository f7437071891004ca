"""Conditions that are inverted."""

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
