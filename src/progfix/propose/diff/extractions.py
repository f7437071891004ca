"""The change gives some code a name, and that code still stands spelt out further on."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator

from progfix.propose.proposer import Proposer
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.writing import quoted
from progfix_mutators.evidence import Offer
from progfix_mutators.templates.engine import editable

MOST_PLACES = 12  # for one name


def extractions(proposer: Proposer) -> Iterator[Offer]:
    for ed, _, revision in proposer.change.files:
        for statement in (each for each in revision.added if isinstance(each, ast.Assign | ast.AnnAssign)):
            target = next(iter(trees.targets(statement)), None)
            if statement.value and target and (isinstance(target, ast.Name) or trees.is_own(target)):
                yield from _uses(proposer, ed, target, statement.value)


def _uses(proposer: Proposer, ed: Editor, target: ast.AST, value: ast.expr) -> Iterator[Offer]:
    """The name may stand for its whole value, or for what that was made from."""
    name, line = trees.spelling(target), ed.line(value)
    inner = (each for each in trees.parts(value) if not isinstance(each, ast.Constant))
    shares = {trees.shape(x): len(trees.parts(x)) / len(trees.parts(value)) for x in (*inner, value)}
    scope = ed.enclosing(target, ast.ClassDef) if trees.is_own(target) else names.runs_in(ed, target)
    found = [
        node
        for statement in trees.statements(scope or ed.tree)
        if statement.lineno > line or ed.function_of(statement) is not ed.function_of(target)
        if proposer.reached(ed, statement)
        and not shares.keys().isdisjoint(map(trees.shape, trees.parts(statement)))
        for node in editable(ed, statement)
        if trees.shape(node) in shares and node not in proposer.change.fresh and not names.call_of(ed, node)
        if trees.spelling(node) != name and names.fits(ed, node, ast.Name(name.partition(".")[0], ast.Load()))
    ]
    found.sort(key=lambda each: -shares[trees.shape(each)])
    for node in found[:MOST_PLACES]:
        features = {
            "share of the value": shares[trees.shape(node)],
            "places for the name": math.log(len(found)),
        }
        why = f"your change makes `{name}` from {quoted(node)} at {ed.file}:{line}; use it here"
        yield Offer("use a new name", why, [ed.replace(node, name)], (), features)
