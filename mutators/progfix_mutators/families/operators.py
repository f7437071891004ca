"""The wrong operator."""

import math
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, kinds, mutator
from progfix_mutators import expressions as codes
from progfix_mutators.costs import tags
from progfix_mutators.expressions import symbol
from progfix_mutators.families.operands import is_arithmetic

ARITHMETIC = ("+", "-", "*", "//", "/", "%", "**")
BITWISE = ("&", "|", "^", "<<", ">>")
_NEAR = [set(pair.split()) for pair in ("+ -", "/ //", "* **", "// %", "& |", "& ^", "| ^", "<< >>", "^ **")]
_COMPARISONS = {
    "boundary": [{"<", "<="}, {">", ">="}],
    "reversed": [{"<", ">"}, {"<=", ">="}, {"==", "!="}, {"in", "not in"}, {"is", "is not"}],
    "opposed": [{"<", ">="}, {">", "<="}, {"is", "=="}, {"is not", "!="}],
    "other": [{equality, order} for equality in ("==", "!=") for order in ("<", "<=", ">", ">=")],
    "member": [{"==", "in"}, {"!=", "not in"}],
}
_ON_CONTAINERS = {"set": "-&|^", "frozenset": "-&|^", "dict": "|+-&", "str": "+*%"}


def _flips(site: Site, old: str, left: str, right: str) -> Iterator[tuple[str, float, str]]:
    heads = [kinds.head(each) for each in (left, right) if kinds.head(each) in kinds.CONTAINERS]
    for new in (each for each in (*ARITHMETIC, *BITWISE) if each != old):
        sort = "near" if {old, new} in _NEAR else "like" if (old in BITWISE) == (new in BITWISE) else "far"
        raises = (heads and new not in _ON_CONTAINERS.get(heads[0], "+*")) or (
            "float" in (left, right) and new in BITWISE
        )
        explodes, splits = new in ("**", "<<") and sort != "near", new == "/" and left == right == "int"
        yield new, math.inf if raises and not site.raised else 0, tags(sort, explodes=explodes, splits=splits)


@mutator(
    cst.BinaryOperation,
    Example("x = a + b", "x = a - b"),
    Example("x = a*b + c", "x = a*b * c"),
    Example("x = a ^ b", "x = a & b"),
)
def flip_arithmetic(site: Site, node: cst.BinaryOperation) -> Iterator[Proposal]:
    """The wrong arithmetic operator."""
    old, (left, right) = symbol(node.operator), site.children
    for new, cost, tag in _flips(site, old, left.kind, right.kind):
        if right.text != "1" or new not in ("*", "//", "/", "%", "**"):  # dropping the operand says it better
            yield site.respell(node.operator, new, cost, f"{tag},{old} {new}")


@mutator(
    cst.ComparisonTarget,
    Example("x = a < b", "x = a <= b"),
    Example("x = a in b", "x = a not in b"),
    Example("x = a is b", "x = a == b"),
)
def flip_comparison(site: Site, node: cst.ComparisonTarget) -> Iterator[Proposal]:
    """The wrong comparison."""
    old, kind = symbol(node.operator), site.children[0].head
    is_equality = old in ("==", "!=")
    for sort, pairs in _COMPARISONS.items():
        for new in (min(pair - {old}) for pair in pairs if old in pair):
            # Text and containers are seldom put in order where they were tested for equality.
            unordered = is_equality and sort == "other" and kind not in kinds.ARITHMETIC
            cost = math.inf if is_equality and sort == "member" and kind in kinds.NUMBERS else 0
            if not (is_equality and new.startswith("is")):
                tag = tags(sort, f"{old} {new}", unordered=unordered)
                yield site.up.respell(node.operator, new, cost, tag)


@mutator(
    cst.BooleanOperation,
    Example("x = a and b", "x = a or b"),
    Example("x = a and b and c", "x = a or b or c"),
    Example("x = a and b", "x = a & b"),
)
def flip_boolean(site: Site, node: cst.BooleanOperation) -> Iterator[Proposal]:
    """`and` and `or` confused."""
    old, (left, right) = symbol(node.operator), site.children
    new = "or" if old == "and" else "and"
    yield site.respell(node.operator, new, tag="one")
    chain = [each.node.operator for each in site.subtree if isinstance(each.node, cst.BooleanOperation)]
    if len(parts := [site.respell(each, new) for each in chain if symbol(each) == old]) > 1:
        yield site.together(parts, tag="all")
    if "bool" not in (left.kind, right.kind):
        yield site.replace(site.binary(left.code, "&" if old == "and" else "|", right.code), tag="bitwise")


@mutator(
    (cst.AugAssign, cst.Assign),
    Example("x += 1", "x -= 1"),
    Example("x += 1", "x = 1"),
    Example("x = 0\nx = 1", "x = 0\nx += 1"),
)
def flip_assignment(site: Site, node: cst.AugAssign | cst.Assign) -> Iterator[Proposal]:
    """The wrong assignment operator."""
    source = site.source
    if isinstance(node, cst.AugAssign):
        old = symbol(node.operator)
        for new, cost, tag in _flips(site, old, source[node.target].kind, source[node.value].kind):
            yield site.respell(node.operator, f"{new}=", cost, f"{tag},{old} {new}")
        yield site.respell(node.operator, "=", tag="plain")
    elif len(node.targets) == 1 and not isinstance(node.targets[0].target, cst.Tuple | cst.List):
        if site.scope.bound.get(source[node.targets[0].target].text, 0) < site.inner[1]:
            at = source.span(node.targets[0].whitespace_before_equal)[1]
            yield from (site.splice(at, at, new, tag=f"= {new}") for new in "+-*|")


@mutator(
    cst.BaseExpression,
    Example("x = -a", "x = a"),
    Example("x = a * b", "x = -a * b"),
    Example("x = not (a or b)", "x = a or b"),
)
def flip_unary(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A sign or a `not` too many or too few."""
    if isinstance(node, cst.UnaryOperation):
        yield site.replace(site.children[0].code, tag=f"drop,drop {symbol(node.operator)}")
    elif is_arithmetic(site) and site.field != "expression" and site.text != "0":
        tag = tags("minus", whole=isinstance(node, cst.BinaryOperation), untyped=not site.kind)
        yield site.replace(codes.minus(site.code), tag=tag)
