"""What a failing operation worked on, and the expressions that may have made those values."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.symptom import Location, Symptom
from progfix.worker.errors import places
from progfix.worker.errors.records import INSTANCE
from progfix_mutators.code.calls import Call, callers
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.names import runs_in, scope_at, uses
from progfix_mutators.code.trees import Function, last_name, parameters, returned
from progfix_mutators.templates.abstraction import is_value

DEEPEST = 4  # assignments, calls and returns that are followed in a row
ORIGINS_KEPT = 12
DISPLAYS = {
    ast.List: "list", ast.ListComp: "list", ast.Tuple: "tuple", ast.Set: "set", ast.SetComp: "set",
    ast.Dict: "dict", ast.DictComp: "dict", ast.JoinedStr: "str", ast.GeneratorExp: "generator",
}  # fmt: skip
COMPOSITES = (*DISPLAYS, ast.Slice, ast.FormattedValue, ast.Starred, ast.BinOp)


class Operand(NamedTuple):
    node: ast.expr
    kinds: tuple[str, ...]  # its class and that one's bases; none if they are not known


def literal_kind(node: ast.AST) -> str:
    """The class of what is written out, unless that is None."""
    if isinstance(node, ast.Constant) and node.value is not None:
        return type(node.value).__name__
    return DISPLAYS.get(type(node), "")


def operands(symptom: Symptom) -> list[Operand]:
    """With what those are put together from. Of a missing attribute, the object alone."""
    at, owner = symptom.at, symptom.fault.owner
    asked = [each.value for each in at.parts(ast.Attribute) if each.attr == symptom.fault.missing]
    if asked and symptom.is_a("AttributeError"):
        return [Operand(asked[0], owner.kinds if owner else ())]
    top = at.ed.parents[at.focus] if isinstance(getattr(at.focus, "ctx", None), ast.Store) else at.focus
    nodes = _inputs(at.focus) + (_inputs(top) if top is not at.focus else [])
    for each in nodes:
        is_unplaced = at.focus is at.statement and at.ed.parents[each] is top
        if is_unplaced or isinstance(each, COMPOSITES):
            nodes += _inputs(each)
    found = []
    for node in dict.fromkeys(nodes):
        value, shown = at.value(node), DISPLAYS.get(type(node))
        kinds = (value.kind,) if value and value.role != INSTANCE else value.kinds if value else ()
        if is_value(node) and not isinstance(at.ed.parents[node], ast.JoinedStr):
            found.append(Operand(node, kinds or ((shown,) if shown else ())))
    return found


def _inputs(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call(function, args, keywords):
            receiver = [function.value] if isinstance(function, ast.Attribute) else []
            return [*args, *(each.value for each in keywords), *receiver]
        case ast.ListComp(item, loops) | ast.SetComp(item, loops) | ast.GeneratorExp(item, loops):
            return [item, *(each.iter for each in loops)]
    return [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]


class Origin(NamedTuple):
    ed: Editor
    node: ast.expr
    depth: int  # 0 for the expression that failed


def origins(symptom: Symptom, location: Location, node: ast.expr) -> list[Origin]:
    """The expression itself, and then the places that its value came through, the nearest first."""
    found = [Origin(location.ed, node, 0)]
    for ed, each, depth in found:
        for at, made in _makers(symptom, ed, each) if depth < DEEPEST else ():
            if len(found) < ORIGINS_KEPT and all(made is not other.node for other in found):
                found.append(Origin(at, made, depth + 1))
    return [each for each in found if each.ed.file]


def _makers(symptom: Symptom, ed: Editor, node: ast.expr) -> Iterator[tuple[Editor, ast.expr]]:
    project = symptom.project
    match node:
        case ast.Name(name):
            yield from _of_variable(symptom, ed, node, name)
        case ast.Attribute(_, name):
            for at, target in project.nodes(name, ast.Attribute, ast.Name):
                in_class = isinstance(runs_in(at, target), ast.ClassDef | ast.Module)
                if (in_class or isinstance(target, ast.Attribute)) and (value := _assigned(at, target)):
                    yield at, value
            yield from ((at, each.value) for at, each in project.nodes(name, ast.keyword))
            for at, function in project.functions(name):
                yield from ((at, value) for value in returned(function) if function.decorator_list)
        case ast.Call():
            for at, function in project.functions(last_name(node)) if last_name(node) else ():
                yield from ((at, value) for value in returned(function))
        case ast.Subscript(_, ast.Constant(str(key))):
            for at in project.editors(key):
                yield from ((at, value) for value in _under_key(at, key))
        case ast.Await(value):
            yield from _makers(symptom, ed, value)
        case ast.IfExp(_, first, second) | ast.BoolOp(_, [first, second]):
            yield from ((ed, first), (ed, second))


def _of_variable(
    symptom: Symptom, ed: Editor, node: ast.Name, name: str
) -> Iterator[tuple[Editor, ast.expr]]:
    owner = scope_at(ed, node).owner(name)
    if owner is None:
        return
    if symptom.project.dotted(ed, node):  # imported
        for at, target in symptom.project.nodes(name, ast.Name):
            if not at.function_of(target) and (value := _assigned(at, target)):
                yield at, value
    latest_first = sorted(uses(ed, name, owner), key=lambda each: (each.lineno >= node.lineno, -each.lineno))
    yield from ((ed, value) for each in latest_first if (value := _assigned(ed, each)))
    for parameter, default in parameters(owner.node) if isinstance(owner.node, Function) else ():
        if parameter.arg == name:
            yield from _passed(symptom, callers(symptom.project, ed, owner.node), name)
            if default:
                yield ed, default


def _passed(symptom: Symptom, calls: list[Call], name: str) -> Iterator[tuple[Editor, ast.expr]]:
    """The arguments for a parameter. Of the calls in the traceback, if it has any."""
    live = {node for location in symptom.locations for node in places.parts(location.statement)}
    for call in [each for each in calls if each.node in live] or calls:
        given = call.signature.bind(call.node).get(name)
        if given and not isinstance(given, ast.Starred):
            yield call.ed, given.value if isinstance(given, ast.keyword) else given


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
