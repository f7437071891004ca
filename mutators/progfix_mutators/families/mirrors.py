"""One confusion that shows on both sides of something, so that mending either side alone does not help."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

COST = 5.0  # that of a rarer single slip, and far below that of two


def _indexes(site: Site) -> list[Site]:
    return [
        each.children[0]
        for each in site.find(cst.Index)
        if each.line == site.line and len(each.children) == 1
    ]


@mutator(
    (cst.Comparison, cst.BinaryOperation),
    Example("x = a[i] == b[j]", "x = a[i - 1] == b[j - 1]"),
    Example("x = a[i - 1] + b[j - 1]", "x = a[i] + b[j]"),
    Example("x = a[i] == b", None),
    tier=1,
)
def shift_indexes(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """Positions counted from 1 confused with positions counted from 0."""
    indexes = _indexes(site)
    plain = [each for each in indexes if isinstance(each.node, cst.Name)]
    if len(plain) > 1:
        for sign, surcharge in (("-", 0), ("+", 1)):
            yield site.together([each.replace(f"{each.text} {sign} 1") for each in plain], COST + surcharge)
    for operator in (cst.Add, cst.Subtract):
        shifted = [
            each.replace(each.source[sum_.left].code)
            for each in indexes
            if isinstance(sum_ := each.node, cst.BinaryOperation)
            and isinstance(sum_.operator, operator)
            and each.source[sum_.right].text == "1"
        ]
        if len(shifted) > 1:
            yield site.together(shifted, COST)


@mutator(
    cst.Subscript,
    Example("grid[m - 1][n - 1] = 0", "grid[0][0] = 0"),
    Example("x = grid[0][0]", "x = grid[-1][-1]"),
    Example("x = grid[0]", None),
    tier=1,
)
def opposite_corner(site: Site, node: cst.Subscript) -> Iterator[Proposal]:
    """The wrong corner of a table."""
    indexes = _indexes(site)
    if isinstance(node.value, cst.Subscript) and len(indexes) == 2:
        for end in ("0", "-1"):
            if all(each.text != end for each in indexes):
                yield site.together([each.replace(end) for each in indexes], COST + 1)


def _sole_target(block: cst.BaseSuite) -> cst.BaseExpression | None:
    statements = [*block.body[0].body] if isinstance(block.body[0], cst.SimpleStatementLine) else block.body
    match statements:
        case [cst.Assign(targets=[cst.AssignTarget(target=target)])] | [cst.AugAssign(target=target)]:
            return target if len(block.body) == 1 else None
    return None


@mutator(
    cst.If,
    Example("if a:\n    hi = m + 1\nelse:\n    lo = m - 1", "if a:\n    lo = m + 1\nelse:\n    hi = m - 1"),
    Example("if a:\n    b = 1\nelse:\n    b = 2", None),
    tier=1,
)
def exchange_targets(site: Site, node: cst.If) -> Iterator[Proposal]:
    """Two branches that each set the other's variable."""
    first, second = _sole_target(node.body), node.orelse and _sole_target(node.orelse.body)
    if first and second:
        one, other = site.source[first], site.source[second]
        if one.text != other.text:
            yield site.together([Proposal(*one.inner, other.text), Proposal(*other.inner, one.text)], COST)
