"""Expressions as text that knows how tightly it binds, so parentheses appear only where needed."""

import functools
import re
from typing import NamedTuple

import libcst as cst

(BARE, TUPLE, LAMBDA, CHOICE, OR, AND, NOT, COMPARISON) = range(8)  # BARE: yield, := and generators
(BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, UNARY, POWER, AWAIT, NUMBER, ATOM) = range(8, 19)

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not")
LEVELS = {
    "or": OR,
    "and": AND,
    "|": BIT_OR,
    "^": BIT_XOR,
    "&": BIT_AND,
    "<<": SHIFT,
    ">>": SHIFT,
    "+": SUM,
    "-": SUM,
    "**": POWER,
    **dict.fromkeys(("*", "/", "//", "%", "@"), PRODUCT),
    **dict.fromkeys(COMPARISONS, COMPARISON),
}
_OWN_LEVELS: dict[type, int] = {
    cst.Yield: BARE, cst.NamedExpr: BARE, cst.GeneratorExp: BARE, cst.Tuple: TUPLE, cst.Lambda: LAMBDA,
    cst.IfExp: CHOICE, cst.Comparison: COMPARISON, cst.Await: AWAIT, cst.Integer: NUMBER,
}  # fmt: skip
_TAKE_OPERANDS = (cst.Comparison, cst.ComparisonTarget, cst.StarredElement, cst.StarredDictElement)
_WORD = re.compile(r"\w+|[^\w\s(),]")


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


def operand_levels(operator: str) -> tuple[int, int]:
    level = LEVELS[operator]
    if operator == "**":
        return AWAIT, UNARY
    return level + (level == COMPARISON), level + (level > AND)


def binary(left: Code, operator: str, right: Code, gap: str = " ") -> Code:
    needs_left, needs_right = operand_levels(operator)
    gap = " " if operator[0].isalpha() else gap
    return Code(f"{left.at(needs_left)}{gap}{operator}{gap}{right.at(needs_right)}", LEVELS[operator])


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
        return LEVELS[symbol(node.operator)]
    if isinstance(node, cst.UnaryOperation):
        return NOT if isinstance(node.operator, cst.Not) else UNARY
    return _OWN_LEVELS.get(type(node), ATOM)


def level_needed(parent: cst.CSTNode, field: str) -> int:
    """The loosest expression that can stand in this field without parentheses."""
    if isinstance(parent, cst.BinaryOperation | cst.BooleanOperation):
        return operand_levels(symbol(parent.operator))[field == "right"]
    if isinstance(parent, cst.UnaryOperation):
        return level_of(parent)
    if isinstance(parent, _TAKE_OPERANDS):
        return BIT_OR
    if isinstance(parent, cst.Attribute | cst.Subscript | cst.Call | cst.Await):
        return ATOM
    if isinstance(parent, cst.CompFor | cst.CompIf) or (isinstance(parent, cst.IfExp) and field != "orelse"):
        return TUPLE if field == "target" else OR
    if isinstance(parent, cst.FormattedStringExpression):
        return CHOICE
    if isinstance(parent, cst.BaseSmallStatement | cst.AssignTarget | cst.For | cst.Index):
        return LAMBDA if isinstance(parent, cst.Assert | cst.Raise) else TUPLE
    return LAMBDA


@functools.lru_cache(maxsize=4096)
def parsed(text: str) -> Code | None:
    """Any expression's text as Code; None if it is not one."""
    if text.isidentifier():
        return Code(text)
    try:
        node = cst.parse_expression(text)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        return None
    return Code(text, ATOM if node.lpar else level_of(node))


def contains(text: str, part: str) -> bool:
    """Whether an expression has this one within it, whatever the spacing, the quotes and the parentheses."""
    return f" {_words(part)} " in f" {_words(text)} "


@functools.lru_cache(maxsize=4096)
def _words(expression: str) -> str:
    return " ".join(_WORD.findall(expression.replace("'", '"')))
