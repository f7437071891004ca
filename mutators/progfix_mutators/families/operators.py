"""The wrong operator, or the wrong grouping."""

from __future__ import annotations

import math
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds
from progfix_mutators.code import Code, symbol
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site

ARITHMETIC = ("+", "-", "*", "//", "/", "%", "**")
BITWISE = ("&", "|", "^", "<<", ">>")
ORDERINGS = ("<", "<=", ">", ">=", "==", "!=")
_NEAR = [
    {"+", "-"},
    {"/", "//"},
    {"*", "**"},
    {"//", "%"},
    {"&", "|"},
    {"&", "^"},
    {"|", "^"},
    {"<<", ">>"},
    {"^", "**"},
]
_BOUNDARY = [{"<", "<="}, {">", ">="}]
_REVERSED = [{"<", ">"}, {"<=", ">="}, {"==", "!="}, {"in", "not in"}, {"is", "is not"}]
_OPPOSED = [{"<", ">="}, {">", "<="}, {"is", "=="}, {"is not", "!="}]
_ON_CONTAINERS = {"set": "-&|^", "frozenset": "-&|^", "dict": "|+-&", "str": "+*%"}


def _flips(site: Site, old: str, left: str, right: str) -> Iterator[tuple[str, float]]:
    heads = [kinds.head(each) for each in (left, right) if kinds.head(each) in kinds.CONTAINERS]
    for new in (*ARITHMETIC, *BITWISE):
        if new == old:
            continue
        cost = 3.0 if {old, new} in _NEAR else 4.0 if (old in BITWISE) == (new in BITWISE) else 6.5
        raises = (heads and new not in _ON_CONTAINERS.get(heads[0], "+*")) or (
            "float" in (left, right) and new in BITWISE
        )
        if raises and site.line not in site.source.raising:
            cost = math.inf
        yield (
            new,
            cost + 1.5 * (new in ("**", "<<") and cost > 3) + 0.7 * (new == "/" and left == right == "int"),
        )


@mutator(
    cst.BinaryOperation,
    Example("x = a + b", "x = a - b"),
    Example("x = a*b + c", "x = a*b * c"),
    Example("x = a * b * c", "x = (a + b) * c"),
    Example("x = a ^ b", "x = a & b"),
)
def flip_arithmetic(site: Site, node: cst.BinaryOperation) -> Iterator[Proposal]:
    """The wrong arithmetic operator."""
    old, left, right = symbol(node.operator), site.source[node.left], site.source[node.right]
    for new, cost in _flips(site, old, left.kind, right.kind):
        if right.text == "1" and new in ("*", "//", "/", "%", "**"):
            continue  # dropping the operand says it better
        yield site.splice(*site.source.span(node.operator), new, cost, f"{old} {new}")
        grouped = site.binary(left.code, new, right.code)
        loose = site.outer == site.inner and grouped.level < codes.level_needed(site.up.node, site.field)
        if cost < 5 and (loose or grouped.text.count("(") > site.text.count("(")):
            yield site.replace(grouped, cost + 2, "grouped")


@mutator(
    cst.ComparisonTarget,
    Example("x = a < b", "x = a <= b"),
    Example("x = a in b", "x = a not in b"),
    Example("x = a is b", "x = a == b"),
)
def flip_comparison(site: Site, node: cst.ComparisonTarget) -> Iterator[Proposal]:
    """The wrong comparison."""
    old, kind = symbol(node.operator), kinds.head(site.source[node.comparator].kind)
    for new in codes.COMPARISONS:
        pair = {old, new}
        if pair in _BOUNDARY:
            cost = 2.0
        elif pair in _REVERSED:
            cost = 2.8
        elif pair in _OPPOSED and not new.startswith("is"):
            cost = 3.4
        elif pair <= set(ORDERINGS) and new != old:
            # Text and containers are seldom put in order where they were tested for equality.
            cost = 4.0 + 3.5 * (old in ("==", "!=") and kind not in ("int", "float", ""))
        elif pair in ({"==", "in"}, {"!=", "not in"}):
            cost = math.inf if new.endswith("in") and kind in kinds.NUMBERS else 5.0
        else:
            continue
        yield site.up.splice(*site.source.span(node.operator), new, cost, f"{old} {new}")


@mutator(
    cst.BooleanOperation,
    Example("x = a and b", "x = a or b"),
    Example("x = a and b and c", "x = a or b or c"),
    Example("x = a and b", "x = a & b"),
)
def flip_boolean(site: Site, node: cst.BooleanOperation) -> Iterator[Proposal]:
    """`and` and `or` confused."""
    old, source = symbol(node.operator), site.source
    new = "or" if old == "and" else "and"
    yield site.splice(*source.span(node.operator), new, 3.0)
    chain = [each.node for each in site.descendants() if isinstance(each.node, cst.BooleanOperation)]
    parts = [
        site.splice(*source.span(each.operator), new, 0) for each in chain if symbol(each.operator) == old
    ]
    if len(parts) > 1:
        yield site.together(parts, 3.2, "all")
    left, right = source[node.left], source[node.right]
    if "bool" not in (left.kind, right.kind):
        yield site.replace(site.binary(left.code, "&" if old == "and" else "|", right.code), 4.5, "bitwise")


@mutator(
    cst.BinaryOperation,
    Example("x = a == 1 & b == 2", "x = a == 1 and b == 2"),
    Example("x = a + b", None),
)
def bitwise_to_boolean(site: Site, node: cst.BinaryOperation) -> Iterator[Proposal]:
    """A bitwise operator in place of `and` or `or`."""
    word = {"&": "and", "|": "or"}.get(symbol(node.operator))
    if word and not isinstance(site.up.node, cst.StarredElement | cst.StarredDictElement):
        yield site.splice(*site.source.span(node.operator), word, 4.5)


@mutator(
    (cst.AugAssign, cst.Assign),
    Example("x += 1", "x -= 1"),
    Example("x += 1", "x = 1"),
    Example("x = 0\nx = 1", "x = 0\nx += 1"),
)
def flip_assignment(site: Site, node: cst.AugAssign | cst.Assign) -> Iterator[Proposal]:
    """The wrong assignment operator."""
    source, value = site.source, site.source[node.value]
    if isinstance(node, cst.AugAssign):
        old = symbol(node.operator)
        for new, cost in _flips(site, old, source[node.target].kind, value.kind):
            yield site.splice(*source.span(node.operator), f"{new}=", cost, f"{old} {new}")
        yield site.splice(*source.span(node.operator), "=", 4.0, "plain")
    elif len(node.targets) == 1 and not isinstance(node.targets[0].target, cst.Tuple | cst.List):
        target = source[node.targets[0].target]
        if target.scope.bound.get(target.text, 0) < site.inner[1]:
            at = source.text.index("=", target.outer[1])
            for new, cost in (("+", 4.0), ("-", 5.5), ("*", 5.5), ("|", 6.0)):
                yield site.splice(at, at, new, cost, f"= {new}")


@mutator(
    cst.BaseExpression,
    Example("x = -a", "x = a"),
    Example("x = a * b", "x = -a * b"),
    Example("x = not (a or b)", "x = a or b"),
    Example("x = ~a", "x = not a"),
)
def flip_unary(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A sign or a `not` too many or too few."""
    if isinstance(node, cst.UnaryOperation):
        operand, old = site.source[node.expression].code, symbol(node.operator)
        yield site.replace(operand, 3.0, f"drop {old}")
        if old in "~+":
            yield site.replace(Code(f"-{operand.at(codes.UNARY)}", codes.UNARY), 4.5)
            yield site.replace(codes.negated(operand), 4.5)
    elif (
        site.is_value
        and not site.is_test
        and site.kind in ("int", "float", "")
        and site.field != "expression"
    ):
        cost = 6.5 if isinstance(node, cst.BinaryOperation) else 5.2
        if site.text != "0":
            yield site.replace(
                Code(f"-{site.code.at(codes.UNARY)}", codes.UNARY), cost + (not site.kind), "minus"
            )


@mutator(
    (cst.BinaryOperation, cst.BooleanOperation),
    Example("x = a + b * c", "x = (a + b) * c"),
    Example("x = a - b + c", "x = a - (b + c)"),
    Example("x = (a or b) and c", "x = a or b and c"),
)
def regroup(site: Site, node: cst.BinaryOperation | cst.BooleanOperation) -> Iterator[Proposal]:
    """Parentheses missing or misplaced."""
    source, outer = site.source, symbol(node.operator)
    left, right = source[node.left], source[node.right]
    for side in (left, right):
        inner = side.node
        if not isinstance(inner, type(node)) or (
            symbol(inner.operator) == outer and outer in ("+", "*", "and", "or")
        ):
            continue
        first, operator, second = source[inner.left].code, symbol(inner.operator), source[inner.right].code
        if side is left:
            yield site.replace(
                site.binary(first, operator, site.binary(second, outer, right.code)), 4.8, "right"
            )
        else:
            yield site.replace(
                site.binary(site.binary(left.code, outer, first), operator, second), 4.8, "left"
            )
