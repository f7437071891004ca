"""An operand too many or on the wrong side, and a missing +1 or -1."""

import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, ingredients, kinds, mutator
from progfix_mutators.costs import RATES, tags
from progfix_mutators.expressions import ONE, symbol
from progfix_mutators.ingredients import FEW, OFFERED


def _is_sum(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.BinaryOperation) and symbol(node.operator) in ("+", "-")


def is_arithmetic(site: Site) -> bool:
    return site.is_value and not site.is_test and site.kind in kinds.ARITHMETIC and site.up.field != "func"


@mutator(
    (cst.Name, cst.Call, cst.Subscript, cst.Attribute, cst.BinaryOperation, cst.UnaryOperation),
    Example("x = range(n)", "x = range(n + 1)"),
    Example("x = a*b", "x = (a-1)*b"),
)
def add_one(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A missing +1 or -1."""
    if not is_arithmetic(site) or (_is_sum(site.up.node) and site.outer == site.inner):
        return  # adding to the whole sum comes to the same
    if _is_sum(node) or isinstance(node, cst.UnaryOperation):
        if isinstance(site.children[-1].node, cst.Integer):
            return  # changing that number does it
    bound = isinstance(site.up.node, cst.Slice | cst.Index) or kinds.callee(site.up.up.node) == "range"
    for operator in "+-":
        tag = tags(operator, bound=bound, untyped=site.kind != "int")
        yield site.replace(site.binary(site.code, operator, ONE), tag=tag)


@mutator(
    (cst.BinaryOperation, cst.BooleanOperation),
    Example("x = n + 1", "x = n"),
    Example("x = (a + b) * c", "x = a * c"),
    Example("x = a and b", "x = b"),
)
def drop_operand(site: Site, node: cst.BinaryOperation | cst.BooleanOperation) -> Iterator[Proposal]:
    """An operand too many."""
    for kept, dropped in itertools.permutations(site.children):
        how = tags(one=dropped.text == "1", leaves_number=isinstance(kept.node, cst.Integer))
        tag = tags(f"{symbol(node.operator)} {dropped.field}", dropped.field, how)
        yield site.replace(kept.code, RATES["dropped bulk"] * ingredients.bulk(dropped), tag)


@mutator(
    (cst.BinaryOperation, cst.Comparison, cst.IfExp),
    Example("x = a - b", "x = b - a"),
    Example("x = a if c else b", "x = b if c else a"),
    Example("x = a in b", "x = b in a"),
)
def swap_operands(site: Site, node: cst.BinaryOperation | cst.Comparison | cst.IfExp) -> Iterator[Proposal]:
    """Operands in the wrong order."""
    source = site.source
    if isinstance(node, cst.IfExp):
        yield site.exchange(source[node.body], source[node.orelse], tag="arms")
    elif isinstance(node, cst.Comparison):
        if isinstance(node.comparisons[0].operator, cst.In | cst.NotIn) or len(node.comparisons) > 1:
            yield site.exchange(source[node.left], source[node.comparisons[-1].comparator], tag="compared")
    elif symbol(node.operator) not in ("+", "*", "&", "|", "^") or site.kind not in kinds.NUMBERS:
        yield site.exchange(source[node.left], source[node.right], tag=symbol(node.operator))


@mutator(
    (cst.Tuple, cst.List, cst.Set), Example("a, b = x", "b, a = x"), Example("x = [1, 2, 3]", "x = [1, 3]")
)
def change_elements(site: Site, node: cst.Tuple | cst.List | cst.Set) -> Iterator[Proposal]:
    """An element too many, or out of place."""
    if any(isinstance(each, cst.StarredElement) for each in node.elements):
        return
    items, is_tuple = [site.source[each.value] for each in node.elements], isinstance(node, cst.Tuple)
    pairs = itertools.combinations(items, 2) if len(items) <= FEW else itertools.pairwise(items[:OFFERED])
    yield from (site.exchange(one, other, RATES["element"] * len(items), "swap") for one, other in pairs)
    if site.stored:
        return
    for index in range(min(len(items), OFFERED) if len(items) > 1 + is_tuple else 0):
        if index + 1 < len(items):
            yield site.splice(items[index].outer[0], items[index + 1].outer[0], "", tag="drop")
        else:  # the last takes the comma before it
            yield site.splice(items[index - 1].outer[1], items[index].outer[1], "", tag="drop")
