"""Give another program our names, for the variables that it uses as we use ours."""

import ast
import itertools
from collections import Counter, defaultdict

from progfix.program.alignment import likeness
from progfix_mutators.code.scopes import Scope
from progfix_mutators.code.syntax import copied
from progfix_mutators.code.trees import Function

LEAST_SCORE = 0.3  # less alike, and a variable keeps a name of its own
SAME_NAME = 0.2


def renaming(ours: Scope, theirs: Scope, shared: dict[str, str]) -> dict[str, str]:
    """A new name for each of their variables, which hides nothing that they need."""
    own, other = _variables(ours), _variables(theirs)
    names = dict(zip(_parameters(theirs.node), _parameters(ours.node), strict=False))
    outer = {shared.get(name, name) for name in theirs.read_within - other}
    other -= shared.keys() if theirs.parent is None else set()
    names |= _matched(ours.node, theirs.node, own - outer - {*_parameters(ours.node)}, other - names.keys())
    for name in sorted(other - names.keys()):
        taken = {*_parameters(ours.node)} | outer | {*names.values()} | (other - {name})
        spellings = itertools.chain([name], (f"{name}{n}" for n in itertools.count(2)))
        names[name] = next(each for each in spellings if each not in taken)
    return names


def _variables(scope: Scope) -> set[str]:
    """What it and the expressions in it assign. Functions, classes and imports keep their names."""
    nodes = list(ast.walk(scope.node))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    stored |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return stored - scope.declared if scope.parent else stored & scope.bound


def _parameters(node: ast.AST) -> list[str]:
    if not isinstance(node, Function):
        return []
    return [each.arg for each in (*node.args.posonlyargs, *node.args.args)]


def renamed(root: ast.stmt, names: dict[str, str]) -> ast.stmt:
    root = copied(root)
    for node in ast.walk(root):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
        elif isinstance(node, Function):
            node.name = names.get(node.name, node.name)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [names.get(name, name) for name in node.names]
    return root


def _matched(ours: ast.AST, theirs: ast.AST, own: set[str], others: set[str]) -> dict[str, str]:
    """For each of their variables that has one, the variable of ours that is used most like it."""
    our_uses, their_uses = _uses(ours), _uses(theirs)
    scores = (
        (likeness(our_uses[a], their_uses[b]) + SAME_NAME * (a == b), a, b) for a in own for b in others
    )
    found: dict[str, str] = {}
    for score, name, other in sorted(scores, reverse=True):
        if score >= LEAST_SCORE and other not in found and name not in found.values():
            found[other] = name
    return found


def _uses(root: ast.AST) -> dict[str, Counter[object]]:
    found: dict[str, Counter[object]] = defaultdict(Counter)
    for parent in ast.walk(root):
        given = type(getattr(parent, "iter", None) or getattr(parent, "value", None))
        for field, value in ast.iter_fields(parent):
            for node in value if isinstance(value, list) else [value]:
                if isinstance(node, ast.Name):
                    detail = getattr(parent, "attr", None) or (isinstance(node.ctx, ast.Store) and given)
                    found[node.id].update([(type(parent), field), (field, detail)])
    return found
