"""The wrong variable, or a variable where something else belongs."""

from __future__ import annotations

import builtins
import difflib
import itertools
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import code as codes
from progfix_mutators import kinds, material
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Proposal, Site
from progfix_mutators.source import CONSTANTS

SELF_OPERATION_COST = 3.2  # few mean to write `a + a`, `a < a` or `1 - 1`
_LITERALS = (cst.Integer, cst.Float, cst.SimpleString)


def _other_operand(site: Site) -> str:
    """The text across the operator, unless that is a product, where a square is common."""
    whole = site.up.up if isinstance(site.up.node, cst.ComparisonTarget) else site.up
    node = whole.node
    if isinstance(node, cst.Comparison | cst.BinaryOperation | cst.BooleanOperation | cst.AugAssign):
        if not isinstance(getattr(node, "operator", None), cst.Multiply):
            sides = [each.children[0] if each.field == "comparisons" else each for each in whole.children]
            return next(each.text for each in sides if each is not site)
    return ""


@mutator(
    cst.Name,
    Example("def f(a, b):\n    return a + a", "def f(a, b):\n    return a + b"),
    Example("a = b = 0\na = 1", "a = b = 0\nb = 1"),
    Example("def f(a):\n    return a\ndef g(b):\n    return b", None),
)
def swap_variable(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """The wrong variable."""
    name = node.value
    home = site.scope.home_of(name)
    defined = material.is_defined(site, name)
    if name in CONSTANTS or (defined and name not in home.bound and site.field == "func"):
        return
    base = 1.8 if not defined else 4.2 if site.stored else 3.4 if name in home.bound else 4.5
    if site.stored and all(use.stored for use in home.uses.get(name, ())):
        base = 3.0  # what it sets is never read
    beside = _other_operand(site)
    for code, kind, cost in material.variables(site):
        if code.text != name:
            cost += SELF_OPERATION_COST * (code.text == beside)
            alike = material.likeness(name, code.text) if len(name) > 1 else 0.3 * (len(code.text) == 1)
            misfit = kinds.distance(site.kind, kind) if site.stored else site.misfit(kind)
            yield site.replace(code, base + cost + misfit - alike, "target" if site.stored else "read")


@mutator(
    cst.Name,
    Example("def total(x):\n    return totl(x[1:])", "def total(x):\n    return total(x[1:])"),
    Example("ok = true", "ok = True"),
    Example("print(len)", None),
)
def respell_name(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """A misspelt name."""
    if site.stored or material.is_defined(site, node.value):
        return
    outline = site.source.outline
    known = {*outline.functions, *outline.classes, *outline.imports, *outline.variables, *dir(builtins)} - {
        "*"
    }
    for name in difflib.get_close_matches(node.value, sorted(known), 4, 0.6):
        yield site.replace(name, 4.5 - 3 * material.likeness(node.value, name))
    if node.value in ("null", "nil"):
        yield site.replace("None", 2.0)


@mutator(
    (*_LITERALS, cst.Name),
    Example("def f(n):\n    return 1", "def f(n):\n    return n"),
    Example("def f(name):\n    return 'name'", "def f(name):\n    return name"),
    Example("def f(ok):\n    return True", "def f(ok):\n    return ok"),
)
def constant_to_variable(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A constant in place of a variable."""
    if site.is_value and (not isinstance(node, cst.Name) or node.value in CONSTANTS):
        for code, kind, cost in material.variables(site):
            resembles = code.text in {"1": ("l", "i", "I"), "0": ("o", "O")}.get(site.text, ())
            misfit = 0.0 if site.text == "None" else site.misfit(kind)
            cost += 4.6 + misfit - 1.2 * resembles + SELF_OPERATION_COST * (code.text == _other_operand(site))
            yield site.replace(
                code, 2.0 if site.text[1:-1] == code.text and len(code.text) > 1 else cost, site.kind
            )


@mutator(
    (cst.Name, cst.Subscript, cst.Call, cst.Attribute),
    Example("def f(a, l):\n    return a + l", "def f(a, l):\n    return a + 1"),
    Example("x = 5 * O", "x = 5 * 0"),
)
def value_to_constant(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A variable in place of a constant."""
    if not site.is_value or site.text in CONSTANTS or (site.field == "value" and site.up.field == "func"):
        return
    base = (5.6 if isinstance(node, cst.Name) else 6.8) + SELF_OPERATION_COST * _other_operand(site).isdigit()
    if site.kind in ("int", "float", ""):
        look_alike = {"l": 1, "I": 1, "i": 1, "O": 0, "o": 0}.get(site.text)
        for value in dict.fromkeys((0, 1, 2, -1, *material.numbers(site.source)[:4])):
            yield site.replace(
                codes.number(value), base + 0.7 * (value not in (0, 1)) - 2 * (value == look_alike)
            )
    elif site.kind == "str":
        for text in ("", *material.strings(site.source)[:6]):
            yield site.replace(codes.Code(site.source.quoted(text)), base + 0.3 * bool(text))
    elif site.kind == "bool":
        yield from (site.replace(text, base + 1) for text in ("True", "False"))


@mutator(
    cst.BaseExpression,
    Example("def f(xs, m):\n    return len(xs) / m", "def f(xs, m):\n    return m / m"),
    Example("def f(a, b):\n    c = a[0]\n    return b", "def f(a, b):\n    c = a[0]\n    return a[0]"),
    tier=1,
)
def swap_operand(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """The wrong operand."""
    if not site.is_value or site.is_test:
        return
    leaf = isinstance(node, (*_LITERALS, cst.Name))
    size = min(len(site.text) / 12, 2.0)
    if not leaf:
        for code, kind, cost in material.variables(site):
            yield site.replace(code, 5.2 + size + cost + site.misfit(kind), "variable")
    for code, kind, cost in material.expressions(site):
        if site.text not in code.text or not leaf:
            yield site.replace(code, 5.8 + size + cost + site.misfit(kind), "expression")


@mutator(
    (cst.BaseSmallStatement, cst.If, cst.While, cst.For),
    Example("def f(a, b):\n    return a * a - b", "def f(a, b):\n    return b * b - a"),
    tier=1,
)
def exchange_variables(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """Two variables confused with each other."""
    mentions = material.names_in(site)
    kind_of = {each.text: each.kind for each in mentions}
    for one, other in itertools.islice(itertools.combinations(kind_of, 2), 15):
        swapped = {one: other, other: one}
        cost = 5.0 + 2 * kinds.distance(kind_of[one], kind_of[other])
        for group in (mentions, [each for each in mentions if not each.stored]):
            parts = [each.replace(swapped[each.text], 0) for each in group if each.text in swapped]
            if len(parts) > 1:
                yield site.together(parts, cost)
