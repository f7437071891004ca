"""A test that was left out: one more in a condition, or a guard before a statement."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, blocks, ingredients, mutator
from progfix_mutators.blocks import STATEMENTS, filled
from progfix_mutators.costs import set_cost, tags
from progfix_mutators.ingredients import OFFERED

GUARDS = 12  # conditions for a guard; synthesis finds the rarer ones
CONDITIONS = 60  # where each makes one edit; the rest relate far variables
DEAREST_GUARD = 10.5  # exits and conditions multiply, and no search gets further than this


@mutator(
    cst.BaseExpression,
    Example("def f(a, n):\n    if n < 0:\n        g()", "def f(a, n):\n    if n < 0 or not a:\n        g()"),
    Example("def f(a):\n    while True:\n        g()", "def f(a):\n    while a:\n        g()"),
    Example("def f(n):\n    return True", "def f(n):\n    return n == 0"),
    tier=1,
)
def extend_condition(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """A condition that is too strict or too loose."""
    is_part = isinstance(site.up.node, cst.BooleanOperation | cst.UnaryOperation)
    is_truth = site.is_value and (site.is_test or (site.kind == "bool" and not isinstance(node, cst.Name)))
    if site.text in ("True", "False") and site.is_value:
        for code, _, cost in ingredients.conditions(site)[:CONDITIONS]:
            yield site.replace(code, cost, "constant")
    elif is_truth and not is_part:
        parts = {each.text for each in site.subtree}
        for code, _, cost in (x for x in ingredients.conditions(site)[:OFFERED] if x.code.text not in parts):
            for operator in ("and", "or"):
                if site.raised:  # what guards against an exception has to come first
                    yield site.replace(site.binary(code, operator, site.code), cost, "first")
                else:
                    yield site.replace(site.binary(site.code, operator, code), cost, operator)
            yield site.replace(code, cost + ingredients.bulk(site), "instead")


@mutator(
    STATEMENTS,
    Example("def f(a):\n    return a[0]", "def f(a):\n    if not a:\n        return 0\n    return a[0]"),
    Example("for x in a:\n    g(x)", "for x in a:\n    if x < 0:\n        continue\n    g(x)"),
    tier=1,
)
def add_guard(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A special case that was not handled."""
    if not (lines := blocks.active(site)):
        return
    near_error = any(lines.first <= line <= lines.last for line in site.source.raised)
    where = "error" if near_error else "first" if lines.is_first else "later"
    where = "entry" if lines.opens_function else where
    exits = [("break", 0.0), ("continue", 0.0)] if site.loops else []
    if site.function and any(each.function is site.function for each in site.top.find(cst.Yield)):
        exits.append(("return", 0))
    elif site.function:
        exits += [(f"return {code.text}", cost) for code, _, cost in ingredients.results(site)]
    tests = ingredients.conditions(site.children[0])[:GUARDS]  # only what has a value before this statement
    for action, price in exits:
        slot, tag = lines.guard(action), tags(action.split()[0], where)
        room = DEAREST_GUARD - set_cost("add_guard", tag) - price
        yield from (filled(slot, code, price + max(cost, 0), tag) for code, _, cost in tests if cost < room)
