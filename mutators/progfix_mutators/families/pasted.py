"""Copies that were not adapted, and one slip made in several places."""

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import Example, Proposal, Site, constants, ingredients, mutator
from progfix_mutators.costs import set_cost
from progfix_mutators.ingredients import NEARBY
from progfix_mutators.memo import per_function
from progfix_mutators.registry import mutators_for

MOST_SITES = 8  # what stands in more places than this is hardly wrong in all of them
DEAREST_REPEATED = 7.0  # only a likely slip is made twice


@mutator(
    (cst.BaseSmallStatement, cst.If, cst.While, cst.For),
    Example(
        "def f(x1, x2, y1, y2):\n    dx = x2 - x1\n    dy = x2 - x1",
        "def f(x1, x2, y1, y2):\n    dx = x2 - x1\n    dy = y2 - y1",
    ),
    Example("def f(a, b):\n    b = a * a + a", "def f(a, b):\n    b = b * b + b"),
    Example("def f(p):\n    i = 0\n    e = p.count('e')", "def f(p):\n    i = 0\n    i = p.count('i')"),
    tier=1,
)
def finish_renaming(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A pasted line whose renaming was forgotten."""
    tokens = [each for each in site.find(cst.Name, cst.SimpleString) if each.line == site.line]
    known = [x.code.text for x in ingredients.variables(site.up if site.up.line == site.line else site)]
    mentioned = list(dict.fromkeys(each.text for each in site.variables))[:NEARBY]
    for old, new in sorted({_difference(old, new) for old in mentioned for new in known if old != new}):
        changed = [
            (token, token.replace(name))
            for token in tokens
            if (name := token.text.replace(old, new)) != token.text
            if name in known or constants.string_value(token) == old
        ]
        for group in ([part for _, part in changed], [part for token, part in changed if not token.stored]):
            if len(group) > 1:
                yield site.together(group)


def _difference(old: str, new: str) -> tuple[str, str]:
    """What is left of two names without their common start and end."""
    while len(old) > 1 and len(new) > 1 and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new


@mutator(
    (cst.Integer, cst.SimpleString),
    Example(
        "def f(a):\n    if a:\n        return ' '\n    return ' '",
        "def f(a):\n    if a:\n        return ''\n    return ''",
    ),
    tier=1,
)
def repeat_edit(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """The same slip in several places."""
    twins = _literals(site).get(site.text, [])
    if site not in twins or not 1 < len(twins) <= MOST_SITES:
        return
    own = [
        (each.cost + set_cost(rule.name, each.tag), each.text)
        for rule in mutators_for(type(node), 0)
        for each in (rule.function(site, node) if rule.built_in else ())
        if (each.start, each.end) == site.inner
    ]
    for cost, text in sorted(each for each in own if each[0] < DEAREST_REPEATED)[:NEARBY]:
        yield site.together([Proposal(*each.inner, text) for each in twins], cost)


@per_function
def _literals(site: Site) -> dict[str, list[Site]]:
    found: dict[str, list[Site]] = {}
    for each in site.top.find(cst.Integer, cst.SimpleString):
        if each.is_value and not each.quotes and each.line not in site.source.skipped:
            found.setdefault(each.text, []).append(each)
    return found
