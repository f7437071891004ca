"""Copies that were not adapted, and one slip made in several places."""

from __future__ import annotations

import re
from collections.abc import Iterator

import libcst as cst

from progfix_mutators import material
from progfix_mutators.code import Code
from progfix_mutators.edit import Facts
from progfix_mutators.registry import Example, mutator, mutators_for
from progfix_mutators.site import Proposal, Site

REPEATED_PER_SITE, MOST_SITES = 10, 8
_OPPOSITES = (
    "x y",
    "y z",
    "min max",
    "left right",
    "lo hi",
    "low high",
    "start end",
    "row col",
    "width height",
)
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
    tokens = [
        each for each in site.descendants() if each.line == site.line and isinstance(each.node, _LEAVES)
    ]
    known = {piece.code.text for piece in material.variables(site.up if site.up.line == site.line else site)}
    mentioned = list(dict.fromkeys(each.text for each in material.names_in(site)))
    renamings = {_difference(old, new): 5.0 for old in mentioned[:8] for new in sorted(known) if old != new}
    for pair in _OPPOSITES:
        one, other = pair.split()
        renamings |= {(one, other): 4.6, (other, one): 4.6}
    for token in tokens:
        if token.text.isdigit() and isinstance(token.up.node, cst.Index):
            renamings |= {
                (token.text, str(int(token.text) + step)): 4.6
                for step in (1, -1)
                if token.text != "0" or step > 0
            }
    for (old, new), cost in renamings.items():
        if old and sum(old in token.text for token in tokens) > 1:
            changed = [(token, part) for token in tokens if (part := _renamed(token, old, new, known))]
            for group in (
                [part for _, part in changed],
                [part for token, part in changed if not token.stored],
            ):
                if len(group) > 1:
                    yield site.together(group, cost)


def _difference(old: str, new: str) -> tuple[str, str]:
    """What is left of two names without their common start and end."""
    while len(old) > 1 and len(new) > 1 and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new


def _renamed(token: Site, old: str, new: str, known: set[str]) -> Proposal | None:
    node = token.node
    if isinstance(node, cst.Attribute):
        name = node.attr.value.replace(old, new)
        used = name != node.attr.value and (f".{name}" in token.source.text or node.attr.value == old)
        return token.splice(*token.source.span(node.attr), name, 0) if used and name.isidentifier() else None
    if isinstance(node, cst.Name):
        name = node.value.replace(old, new)
        fits = name in known or {name, node.value} == {"min", "max"}
        return token.replace(Code(name), 0) if name != node.value and fits else None
    if isinstance(node, cst.Integer):
        return token.replace(new, 0) if token.text == old and new.isdigit() else None
    return (
        token.replace(token.text.replace(old, new), 0)
        if re.fullmatch(f"['\"]{re.escape(old)}.", token.text)
        else None
    )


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
    undefined = isinstance(node, cst.Name) and not material.is_defined(site, node.value)
    twins = _twins(site)
    if isinstance(node, cst.Name) and not undefined:
        twins = [
            each for each in twins if each.field == site.field and type(each.up.node) is type(site.up.node)
        ]
    near = [each for each in twins if each.function is site.function]
    groups = [
        group
        for group in (near, twins[: MOST_SITES + 1] if len(twins) > len(near) else [])
        if 1 < len(group) <= MOST_SITES
    ]
    if not groups:
        return
    own = [
        each for rule in mutators_for(type(node), 0) for each in rule.function(site, node) if each.cost < 7
    ]
    for proposal in sorted(own, key=lambda each: each.cost)[:REPEATED_PER_SITE]:
        start, end = proposal.start - site.inner[1], proposal.end - site.inner[1]
        if end <= 0 and (-start <= len(_spelling(site))):
            for group in groups:
                parts = [
                    Proposal(each.inner[1] + start, each.inner[1] + end, proposal.text, 0) for each in group
                ]
                storable = proposal.text.isidentifier()
                if not any(each.quotes or (each.stored and not storable) for each in group):
                    yield site.together(
                        parts, proposal.cost + (0.3 if undefined else 1.8) + 0.5 * (group is not near)
                    )


def _spelling(site: Site) -> str:
    return site.node.attr.value if isinstance(site.node, cst.Attribute) else site.text


def _twins(site: Site) -> list[Site]:
    if _twins not in site.source.memo:
        table: dict[tuple[type, str], list[Site]] = {}
        for each in site.source.sites(*_LEAVES):
            if each.line in site.source.by_line:
                table.setdefault((type(each.node), _spelling(each)), []).append(each)
        site.source.memo[_twins] = table
    twins: list[Site] = site.source.memo[_twins][type(site.node), _spelling(site)]
    return twins
