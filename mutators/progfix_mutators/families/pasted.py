"""Copies that were not adapted, and one slip made in several places."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from progfix_mutators import constants, ingredients
from progfix_mutators.costs import set_cost, tags
from progfix_mutators.edit import Facts, Proposal
from progfix_mutators.ingredients import NEARBY
from progfix_mutators.memo import once
from progfix_mutators.registry import Example, mutator, mutators_for
from progfix_mutators.site import Site, Sites

MOST_SITES = 8  # what stands in more places than this is hardly wrong in all of them
DEAREST_REPEATED = 7.0  # only a likely slip is made twice
_OPPOSITES = "x y,y z,min max,left right,lo hi,low high,start end,row col,width height".split(",")
_LEAVES = (cst.Name, cst.Integer, cst.SimpleString, cst.Attribute)


@mutator(
    (cst.BaseSmallStatement, cst.If, cst.While, cst.For),
    Example(
        "def f(x1, x2, y1, y2):\n    dx = x2 - x1\n    dy = x2 - x1",
        "def f(x1, x2, y1, y2):\n    dx = x2 - x1\n    dy = y2 - y1",
    ),
    Example("def f(a, b):\n    b = a * a + a", "def f(a, b):\n    b = b * b + b"),
    Example("def f(p, q):\n    return p[0] - q[0]", "def f(p, q):\n    return p[1] - q[1]"),
    Example("def f(p):\n    i = 0\n    e = p.count('e')", "def f(p):\n    i = 0\n    i = p.count('i')"),
    tier=1,
)
def finish_renaming(site: Site, node: cst.CSTNode) -> Iterator[Proposal]:
    """A pasted line whose renaming was forgotten."""
    tokens = [each for each in site.find(*_LEAVES) if each.line == site.line]
    known = {
        piece.code.text for piece in ingredients.variables(site.up if site.up.line == site.line else site)
    }
    mentioned = list(dict.fromkeys(each.text for each in ingredients.names_in(site)))
    renamings = {
        _difference(old, new): "" for old in mentioned[:NEARBY] for new in sorted(known) if old != new
    }
    for one, other in map(str.split, _OPPOSITES):
        renamings |= {(one, other): "usual", (other, one): "usual"}
    for index in (
        int(each.text) for each in tokens if each.text.isdigit() and isinstance(each.up.node, cst.Index)
    ):
        renamings |= {(str(index), str(new)): "usual" for new in (index + 1, index - 1) if new >= 0}
    for (old, new), tag in renamings.items():
        if len(holders := [token for token in tokens if old in _spelling(token)]) > 1:
            changed = [(token, part) for token in holders if (part := _renamed(token, old, new, known))]
            for group in (
                [part for _, part in changed],
                [part for token, part in changed if not token.stored],
            ):
                if len(group) > 1:
                    yield site.together(group, tag=tag)


def _difference(old: str, new: str) -> tuple[str, str]:
    """What is left of two names without their common start and end."""
    while len(old) > 1 and len(new) > 1 and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new


def _renamed(token: Site, old: str, new: str, known: set[str]) -> Proposal | None:
    node, name = token.node, _spelling(token).replace(old, new)
    if isinstance(node, cst.Attribute):
        used = token.source.outline.attributes
        fits = name.isidentifier() and (node.attr.value == old or name in used or f"{name}(" in used)
        return token.respell(node.attr, name) if fits else None
    if isinstance(node, cst.Name):
        fits = name in known or {name, node.value} == {"min", "max"}
    else:
        fits = constants.string_value(token) == old or (token.text == old and new.isdigit())
    return token.replace(name) if fits else None


@mutator(
    _LEAVES,
    Example(
        "def f(a):\n    if a:\n        return ' '\n    return ' '",
        "def f(a):\n    if a:\n        return ''\n    return ''",
    ),
    Example(
        "def f(s):\n    return s.uper()\ndef g(s):\n    return s.uper()",
        "def f(s):\n    return s.upper()\ndef g(s):\n    return s.upper()",
        Facts(kinds=[(2, "s", "str")], attributes={"str": ["upper("]}),
    ),
    tier=1,
)
def repeat_edit(site: Site, node: cst.BaseExpression) -> Iterator[Proposal]:
    """The same slip in several places."""
    undefined = (
        "AttributeError" in site.raised
        if isinstance(node, cst.Attribute)
        else isinstance(node, cst.Name) and not ingredients.is_defined(site, node.value)
    )
    twins = _twins(site.source).get((type(node), _spelling(site)), [])
    if isinstance(node, cst.Name) and not undefined:
        twins = [each for each in twins if each.context == site.context]
    near = [each for each in twins if each.function is site.function]
    groups = [
        group for group in (near, twins if len(twins) > len(near) else []) if 1 < len(group) <= MOST_SITES
    ]
    own = [
        (each.cost + set_cost(rule.name, each.tag), each)
        for rule in (mutators_for(type(node), 0) if groups else ())
        for each in (rule.function(site, node) if rule.built_in else ())
    ]
    for cost, proposal in sorted(
        (each for each in own if each[0] < DEAREST_REPEATED), key=lambda each: each[0]
    )[:NEARBY]:
        start, end = proposal.start - site.inner[1], proposal.end - site.inner[1]
        for group in groups if -len(_spelling(site)) <= start <= end <= 0 else ():
            if not any(each.quotes or (each.stored and not proposal.text.isidentifier()) for each in group):
                parts = [
                    Proposal(each.inner[1] + start, each.inner[1] + end, proposal.text) for each in group
                ]
                yield site.together(parts, cost, tags(undefined=undefined, far=group is not near))


def _spelling(site: Site) -> str:
    return site.node.attr.value if isinstance(site.node, cst.Attribute) else site.text


@once
def _twins(source: Sites) -> dict[tuple[type, str], list[Site]]:
    table: dict[tuple[type, str], list[Site]] = {}
    for each in source.sites(*_LEAVES):
        if each.line in source.by_line and not each.in_pattern:
            table.setdefault((type(each.node), _spelling(each)), []).append(each)
    return table
