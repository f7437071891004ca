"""Expressions as text that knows how tightly it binds, so parentheses appear only where needed."""

import functools
from typing import NamedTuple

import libcst as cst

from progfix_mutators.code import precedence, syntax, trees
from progfix_mutators.code.precedence import ATOM, BARE, LAMBDA, NOT, NUMBER, TUPLE, UNARY

_OWN_LEVELS: dict[type, int] = {
    cst.Yield: BARE, cst.NamedExpr: BARE, cst.GeneratorExp: BARE, cst.Tuple: TUPLE, cst.Lambda: LAMBDA,
    cst.IfExp: precedence.CHOICE, cst.Comparison: precedence.COMPARISON, cst.Await: precedence.AWAIT,
    cst.Integer: NUMBER,
}  # fmt: skip
_TAKE_OPERANDS = (cst.Comparison, cst.ComparisonTarget, cst.StarredElement, cst.StarredDictElement)


class Code(NamedTuple):
    text: str
    level: int = ATOM

    def at(self, level: int) -> str:
        """The text, fit for a place that needs this level."""
        return self.text if self.level >= level else f"({self.text})"


NONE, ZERO, ONE, TWO = Code("None"), Code("0", NUMBER), Code("1", NUMBER), Code("2", NUMBER)


def symbol(operator: cst.CSTNode) -> str:
    """An operator's spelling; that of an augmented assignment comes without its "="."""
    return _symbol(type(operator).__name__.removesuffix("Assign"))


@functools.cache
def _symbol(name: str) -> str:
    return cst.Module([]).code_for_node(getattr(cst, name)()).strip()


@functools.cache
def _levels(operator: str) -> tuple[int, ...]:
    """That of an operation, and those that its left and right operands need."""
    whole = syntax.parse_expression(f"a {operator} b")
    return precedence.rank(whole), *(precedence.least_rank(whole, each) for each in trees.children(whole))


def binary(left: Code, operator: str, right: Code, gap: str = " ") -> Code:
    level, needs_left, needs_right = _levels(operator)
    gap = " " if operator[0].isalpha() else gap
    return Code(f"{left.at(needs_left)}{gap}{operator}{gap}{right.at(needs_right)}", level)


def call(function: str, *arguments: Code) -> Code:
    if len(arguments) == 1 and arguments[0].level == BARE and not arguments[0].text.startswith("yield"):
        return Code(f"{function}({arguments[0].text})")
    return Code(f"{function}({', '.join([each.at(LAMBDA) for each in arguments])})")


def suffixed(value: Code, suffix: str) -> Code:
    """An attribute, a method call or a subscript."""
    return Code(value.at(ATOM) + suffix)


def negated(value: Code) -> Code:
    return Code(f"not {value.at(NOT)}", NOT)


def minus(value: Code) -> Code:
    return Code(f"-{value.at(UNARY)}", UNARY)


def number(value: float) -> Code:
    return Code(repr(value), UNARY if value < 0 else NUMBER)


def level_of(node: cst.CSTNode) -> int:
    if isinstance(node, cst.BinaryOperation | cst.BooleanOperation):
        return _levels(symbol(node.operator))[0]
    if isinstance(node, cst.UnaryOperation):
        return NOT if isinstance(node.operator, cst.Not) else UNARY
    return _OWN_LEVELS.get(type(node), ATOM)


def level_needed(parent: cst.CSTNode, field: str) -> int:
    """The loosest expression that can stand in this field without parentheses."""
    if isinstance(parent, cst.BinaryOperation | cst.BooleanOperation):
        return _levels(symbol(parent.operator))[1 if field == "left" else 2]
    if isinstance(parent, cst.UnaryOperation):
        return level_of(parent)
    if isinstance(parent, _TAKE_OPERANDS):
        return precedence.BIT_OR
    if isinstance(parent, cst.Attribute | cst.Subscript | cst.Call | cst.Await):
        return ATOM
    if isinstance(parent, cst.CompFor | cst.CompIf) or (isinstance(parent, cst.IfExp) and field != "orelse"):
        return TUPLE if field == "target" else precedence.OR
    if isinstance(parent, cst.FormattedStringExpression):
        return precedence.CHOICE
    if isinstance(parent, cst.BaseSmallStatement | cst.AssignTarget | cst.For | cst.Index):
        return LAMBDA if isinstance(parent, cst.Assert | cst.Raise) else TUPLE
    return LAMBDA


@functools.lru_cache(maxsize=4096)
def parsed(text: str) -> Code | None:
    """Any expression's text as Code; None if it is not one."""
    level = ATOM if text.isidentifier() else precedence.rank_of(text)
    return None if level is None else Code(text, level)
