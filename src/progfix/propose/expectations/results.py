"""A result of another kind of container than the test expects."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.expectations.scene import Scene, sites_in
from progfix.propose.neighbours.index import Site
from progfix.propose.offers import Offer
from progfix_mutators.code import trees
from progfix_mutators.code.editing import Splice

REBUILT_COST, CONVERTED_COST = 1.6, 2.4
# By the kind that is wanted, what the other kind's methods become.
METHODS = {"set": {"append": "add", "extend": "update"}, "list": {"add": "append", "update": "extend"}}
BRACKETS = {"set": "{}", "list": "[]"}


def containers(scene: Scene) -> Iterator[Offer]:
    expected, actual = scene.outcome.expected, scene.outcome.actual
    if not all(isinstance(each, list | tuple | set | frozenset) for each in (expected, actual)):
        return
    if type(expected) is type(actual) or sorted(map(repr, expected)) != sorted(map(repr, actual)):
        return
    kind = type(expected).__name__
    why = f"return a {kind}, as {scene.test.name} expects"
    for entry in scene.entry_points if scene.outcome.test else ():
        sites = sites_in(entry, entry.node)
        ran = scene.outcome.traces[entry.editor.file].visits
        for site in sites:
            if isinstance(site.node, ast.Return) and site.node.lineno in ran and (result := site.node.value):
                if isinstance(result, ast.Name) and kind in METHODS:
                    if splices := list(_rebuilt(sites, result.id, kind)):
                        yield Offer(tuple(splices), REBUILT_COST, why)
                yield Offer((_made_as(site, result, kind),), CONVERTED_COST, why)


def _rebuilt(sites: list[Site], name: str, kind: str) -> Iterator[Splice]:
    """Make the variable of that kind from the start."""
    for site in sites:
        match site.node:
            case ast.Assign([ast.Name(target)], value) if target == name:
                yield _made_as(site, value, kind)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(target), method) as func)) if target == name:
                if method in METHODS[kind]:
                    yield site.editor.replace(func, f"{name}.{METHODS[kind][method]}")


def _made_as(site: Site, value: ast.expr, kind: str) -> Splice:
    editor, source = site.editor, site.editor.source(value)
    if isinstance(value, ast.Call) and trees.spelling(value.func) in ("list", "set", "tuple", "frozenset"):
        return editor.replace(value.func, kind)
    if isinstance(value, ast.List) and not value.elts:
        return editor.replace(value, f"{kind}()")
    if isinstance(value, ast.List | ast.Set | ast.ListComp | ast.SetComp) and kind in BRACKETS:
        return editor.replace(value, BRACKETS[kind][0] + source[1:-1] + BRACKETS[kind][1])
    if isinstance(value, ast.ListComp):
        source = source[1:-1]
    return editor.replace(
        value,
        f"{kind}(({source}))" if isinstance(value, ast.Tuple) and source[0] != "(" else f"{kind}({source})",
    )
