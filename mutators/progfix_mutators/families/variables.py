"""The wrong variable, or a constant where a variable belongs."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, constants, ingredients, kinds, mutator
from progfix_mutators.code.spelling import resemblance
from progfix_mutators.costs import tags
from progfix_mutators.ingredients import misfit
from progfix_mutators.source import CONSTANTS

LETTERS = 0.3  # the likeness of any two names of one letter
_LOOK_ALIKES = {"l": 1, "I": 1, "i": 1, "O": 0, "o": 0}
_LITERALS = (cst.Integer, cst.Float, cst.SimpleString)


def _other_operand(site: Site) -> Site | None:
    """What is across the operator, since few mean `a < a` or `1 - 1`. A square is common, though."""
    whole = site.up.up if isinstance(site.up.node, cst.ComparisonTarget) else site.up
    node = whole.node
    if isinstance(node, cst.Comparison | cst.BinaryOperation | cst.BooleanOperation | cst.AugAssign):
        if not isinstance(getattr(node, "operator", None), cst.Multiply):
            sides = [each.children[0] if each.field == "comparisons" else each for each in whole.children]
            return next(each for each in sides if each is not site)
    return None


@mutator(
    cst.Name,
    Example("def f(a, b):\n    return a + a", "def f(a, b):\n    return a + b"),
    Example("a = b = 0\na = 1", "a = b = 0\nb = 1"),
    Example("def f(a):\n    return a\ndef g(b):\n    return b", None),
)
def swap_variable(site: Site, node: cst.Name) -> Iterator[Proposal]:
    """The wrong variable."""
    name, home = node.value, site.scope.home_of(node.value)
    defined = ingredients.is_defined(site, name)
    if name in CONSTANTS or (defined and name not in home.bound and site.field == "func"):
        return
    if site.stored:
        tag = "target,unread" if all(use.stored for use in home.uses.get(name, ())) else "target,stored"
    else:
        tag = "read,undefined" if not defined else "read,local" if name in home.bound else "read,other"
    beside = (other := _other_operand(site)) and other.text
    for code, kind, cost in ingredients.variables(site):
        if code.text != name:
            alike = resemblance(name, code.text) if len(name) > 1 else LETTERS * (len(code.text) == 1)
            unlike = kinds.distance(site.kind, kind) if site.stored else misfit(site, kind)
            yield site.replace(code, cost + unlike - alike, tag + ",itself" * (code.text == beside))


@mutator(
    (*_LITERALS, cst.Name),
    Example("def f(n):\n    return 1", "def f(n):\n    return n"),
    Example("def f(name):\n    return 'name'", "def f(name):\n    return name"),
    Example("def f(ok):\n    return True", "def f(ok):\n    return ok"),
)
def constant_to_variable(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A constant in place of a variable."""
    if site.is_value and (isinstance(node, _LITERALS) or site.text in CONSTANTS):
        beside, quoted = (other := _other_operand(site)) and other.text, constants.string_value(site)
        for code, kind, cost in ingredients.variables(site):
            if code.text == quoted and len(quoted) > 1:
                yield site.replace(code, tag=tags(site.kind, "quoted"))
            resembles = str(_LOOK_ALIKES.get(code.text, "")) == site.text
            tag = tags(site.kind, resembles=resembles, itself=code.text == beside)
            yield site.replace(code, cost + (0 if site.text == "None" else misfit(site, kind)), tag)
