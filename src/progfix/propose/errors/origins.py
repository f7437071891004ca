"""Follow a value back from where it failed to the expressions that may have made it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.errors.incident import Incident, Site
from progfix.worker.errors import places
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.names import runs_in, scope_at, uses
from progfix_mutators.code.trees import RECEIVERS, Function, last_name, parameters, returned

DEEPEST = 4  # assignments, calls and returns that are followed in a row
ORIGINS_KEPT = 12


class Origin(NamedTuple):
    ed: Editor
    node: ast.expr
    depth: int  # 0 for the expression that failed


def origins(incident: Incident, site: Site, node: ast.expr) -> list[Origin]:
    """The expression itself, and then the places that its value came through, the nearest first."""
    found = [Origin(site.ed, node, 0)]
    for ed, each, depth in found:
        for at, made in _makers(incident, ed, each) if depth < DEEPEST else ():
            if len(found) < ORIGINS_KEPT and all(made is not other.node for other in found):
                found.append(Origin(at, made, depth + 1))
    return [each for each in found if each.ed.file]


def _makers(incident: Incident, ed: Editor, node: ast.expr) -> Iterator[tuple[Editor, ast.expr]]:
    project = incident.project
    match node:
        case ast.Name(name):
            yield from _of_variable(incident, ed, node, name)
        case ast.Attribute(_, name):
            for at, target in project.nodes(name, ast.Attribute, ast.Name):
                in_class = isinstance(runs_in(at, target), ast.ClassDef | ast.Module)
                if (in_class or isinstance(target, ast.Attribute)) and (value := _assigned(at, target)):
                    yield at, value
            yield from ((at, each.value) for at, each in project.nodes(name, ast.keyword))
            yield from _of_field(incident, name)
            for at, function in project.functions(name):
                yield from ((at, value) for value in returned(function) if function.decorator_list)
        case ast.Call():
            for at, function in project.functions(last_name(node)) if last_name(node) else ():
                yield from ((at, value) for value in returned(function))
        case ast.Subscript(_, ast.Constant(str(key))):
            for at in project.editors(key):
                yield from ((at, value) for value in _under_key(at, key))
        case ast.Await(value):
            yield from _makers(incident, ed, value)
        case ast.IfExp(_, first, second) | ast.BoolOp(_, [first, second]):
            yield from ((ed, first), (ed, second))


def _of_variable(
    incident: Incident, ed: Editor, node: ast.Name, name: str
) -> Iterator[tuple[Editor, ast.expr]]:
    owner = scope_at(ed, node).owner(name)
    if owner is None:
        return
    if incident.project.dotted(ed, node):  # imported
        for at, target in incident.project.nodes(name, ast.Name):
            if not at.function_of(target) and (value := _assigned(at, target)):
                yield at, value
    latest_first = sorted(uses(ed, name, owner), key=lambda each: (each.lineno >= node.lineno, -each.lineno))
    yield from ((ed, value) for each in latest_first if (value := _assigned(ed, each)))
    if isinstance(function := owner.node, Function):
        names = [each.arg for each, _ in parameters(function)]
        if name in names:
            cls = ed.parents[function]
            is_method = isinstance(cls, ast.ClassDef) and names[0] in RECEIVERS
            called = (
                cls.name if isinstance(cls, ast.ClassDef) and function.name == "__init__" else function.name
            )
            yield from _passed(incident, called, names.index(name) - is_method, name)
            yield from (
                (ed, default) for each, default in parameters(function) if default and each.arg == name
            )


def _passed(incident: Incident, callee: str, index: int, name: str) -> Iterator[tuple[Editor, ast.expr]]:
    """The arguments for a parameter. Of the calls in the traceback, if it has any."""
    calls = list(incident.project.calls(callee))
    live = {node for site in incident.sites for node in places.parts(site.statement)}
    for ed, call in [each for each in calls if each[1] in live] or calls:
        given = [each.value for each in call.keywords if each.arg == name] or call.args[index : index + 1]
        yield from ((ed, each) for each in given if not isinstance(each, ast.Starred))


def _of_field(incident: Incident, name: str) -> Iterator[tuple[Editor, ast.expr]]:
    """What the constructor of a dataclass or a named tuple is given for one of its fields."""
    for ed, target in incident.project.nodes(name, ast.Name):
        field = ed.parents[target]
        if isinstance(field, ast.AnnAssign) and isinstance(cls := ed.parents[field], ast.ClassDef):
            index = [each for each in cls.body if isinstance(each, ast.AnnAssign)].index(field)
            yield from _passed(incident, cls.name, index, name)
            inside = (
                each for each in ast.walk(cls) if isinstance(each, ast.Call) and last_name(each) == "cls"
            )
            yield from ((ed, each) for call in inside for each in call.args[index : index + 1])


def _assigned(ed: Editor, target: ast.AST) -> ast.expr | None:
    parent = ed.parents[target]
    if not isinstance(getattr(target, "ctx", None), ast.Store):
        return None
    if isinstance(parent, ast.Tuple):
        whole = _assigned(ed, parent)
        values = whole.elts if isinstance(whole, ast.Tuple) and len(whole.elts) == len(parent.elts) else []
        return next((value for each, value in zip(parent.elts, values, strict=False) if each is target), None)
    return parent.value if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr) else None


def _under_key(ed: Editor, key: str) -> Iterator[ast.expr]:
    for node, parent in ed.parents.items():
        if isinstance(node, ast.Constant) and node.value == key:
            if isinstance(parent, ast.Dict) and node in parent.keys:
                yield parent.values[parent.keys.index(node)]
            elif isinstance(parent, ast.Subscript) and (value := _assigned(ed, parent)):
                yield value
