"""The `if`, `with`, `try` or `except` that a neighbour has around a statement like the suspect."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.neighbours.adapting import Destination, Renaming, operands
from progfix.propose.neighbours.index import Neighbourhood, Site
from progfix.propose.neighbours.statements import (
    COMPANION_COST,
    LIKENESS_REWARD,
    REACH,
    STEP_COST,
    anchors,
    is_portable,
    is_short,
)
from progfix.propose.offers import Offer
from progfix_mutators.code import syntax, trees

ENCLOSURE_COST = 5.4


def enclosures(near: Neighbourhood, site: Site) -> Iterator[Offer]:
    """The `if`, `with` or `try` around a statement like the suspect."""
    if not is_portable(site.node) and not isinstance(site.node, ast.Return):
        return
    present = {_subject(part) for each in site.editor.ancestors(site.node) for part in _tests(each)}
    for donor, renaming, likeness in anchors(near, site):
        outer = donor.editor.parents[donor.node]
        if not isinstance(outer, ast.If | ast.With | ast.Try) or donor.node not in outer.body:
            continue
        if outer in site.editor.ancestors(site.node) or getattr(outer, "orelse", None):
            continue
        cost = ENCLOSURE_COST + site.distance(donor) - LIKENESS_REWARD * likeness
        cost += STEP_COST * min(len(outer.body) - 1, REACH)
        inner = site.indented(site.editor.source(site.node))
        for head, tail, extra in _frames(Destination(near, site), donor, outer, renaming, present):
            yield Offer(
                (site.editor.replace(site.node, f"{head}\n{inner}{tail}"),),
                cost + extra,
                donor.reason_at(site),
            )


def _frames(
    destination: Destination, donor: Site, outer: ast.stmt, renaming: Renaming, present: set[str]
) -> Iterator[tuple[str, str, float]]:
    """The lines that go above and below the enclosed statement."""
    if isinstance(outer, ast.Try):
        for clause, _, cost in _handlers(destination, donor, outer, renaming):
            yield "try:", f"\n{clause}", cost
    elif isinstance(outer, ast.If) or (isinstance(outer, ast.With) and not outer.items[0].optional_vars):
        for code, _, cost in destination.adapt(donor, _tests(outer)[:1], renaming):
            if _subject(syntax.parse_expression(code)) not in present:
                yield f"{'if' if isinstance(outer, ast.If) else 'with'} {code}:", "", cost


def _subject(test: ast.expr) -> str:
    """Equal for tests that are the same, and for those that pick one case of the same thing."""
    picks = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq)
    return (
        f"{trees.spelling(test.left)} ==" if isinstance(test, ast.Compare) and picks else trees.spelling(test)
    )


def _tests(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.With):
        return [item.context_expr for item in node.items]
    return [node.test] if isinstance(node, ast.If) else []


def handlers(near: Neighbourhood, site: Site) -> Iterator[Offer]:
    """An `except` clause of the `try` around a statement like the suspect."""
    own = site.editor.parents[site.node]
    if not isinstance(own, ast.Try) or site.node not in own.body or not own.handlers:
        return
    caught = {name for each in own.handlers for name in _caught(each)}
    for donor, renaming, likeness in anchors(near, site):
        outer = donor.editor.parents[donor.node]
        if isinstance(outer, ast.Try) and donor.node in outer.body:
            cost = COMPANION_COST + site.distance(donor) - LIKENESS_REWARD * likeness
            for clause, handler, extra in _handlers(Destination(near, site), donor, outer, renaming):
                if not _caught(handler) <= caught:
                    first = handler is outer.handlers[0] or not own.handlers[-1].type
                    beside = own.handlers[0 if first else -1]
                    parts = [site.editor.source(beside), clause]
                    yield Offer(
                        (site.editor.replace(beside, "\n".join(parts[::-1] if first else parts)),),
                        cost + extra,
                        donor.reason_at(site),
                    )


def _handlers(
    destination: Destination, donor: Site, outer: ast.Try, renaming: Renaming
) -> Iterator[tuple[str, ast.ExceptHandler, float]]:
    for handler in outer.handlers:
        if handler.type is None or not all(map(is_short, handler.body)):
            continue
        bound = [handler.name] if handler.name else []
        for caught, _, _ in destination.adapt(donor, [handler.type], {}):
            for action in destination.adapt(donor, handler.body, renaming, bound):
                lines = destination.site.indented(action.code)
                yield f"except {' as '.join([caught, *bound])}:\n{lines}", handler, action.cost


def _caught(handler: ast.ExceptHandler) -> set[str]:
    return set(operands([handler.type] if handler.type else []))
