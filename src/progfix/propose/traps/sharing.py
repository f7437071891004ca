"""Traps in which one object, or one moment, serves where each use was meant to have its own."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator

from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, SURE, Mend
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import Import, add_import, imports, resolved
from progfix_mutators.code.names import inside, scope_at
from progfix_mutators.code.precedence import argument, operand, put
from progfix_mutators.code.scopes import SCOPES
from progfix_mutators.code.trees import (
    NODES_KEPT,
    RECEIVERS,
    Function,
    last_name,
    methods,
    own_nodes,
    parameters,
    spelling,
)
from progfix_mutators.code.writing import at_start, indentation_step, quoted

MUTABLE = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
CONTAINERS = {"list", "dict", "set", "defaultdict", "OrderedDict", "Counter", "deque", "bytearray"}
ITERATORS = {
    "map",
    "filter",
    "zip",
    "iter",
    "reversed",
    "enumerate",
    "reader",
    "DictReader",
    "finditer",
    "glob",
    "iterdir",
    "chain",
    "islice",
}
CHANGING = {
    "append",
    "extend",
    "insert",
    "remove",
    "pop",
    "clear",
    "sort",
    "reverse",
    "add",
    "discard",
    "update",
    "setdefault",
}
LOOPS = (ast.For, ast.AsyncFor, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def _is_mutable(node: ast.AST | None) -> bool:
    return isinstance(node, MUTABLE) or (isinstance(node, ast.Call) and last_name(node) in CONTAINERS)


def _changes(scope: ast.AST, code: str) -> int:
    """How far inside the object of that name the scope changes it: 0 if not at all, 1 at the top."""
    return _changed_objects(scope).get(code, 0)


@functools.lru_cache(maxsize=NODES_KEPT)
def _changed_objects(scope: ast.AST) -> dict[str, int]:
    depths: dict[str, int] = {}
    for node in ast.walk(scope):
        part: ast.AST = node
        if isinstance(node, ast.AugAssign):
            part = node.target
            depths.setdefault(spelling(part), 1)
        elif not _is_change(node):
            continue
        depth = 0
        while isinstance(part, ast.Subscript | ast.Attribute):
            part, depth = part.value, depth + 1
            depths[spelling(part)] = max(depths.get(spelling(part), 0), depth)
    return depths


def _is_change(node: ast.AST) -> bool:
    stored = isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load)
    return stored or (isinstance(node, ast.Attribute) and node.attr in CHANGING)


def class_attribute(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if not isinstance(node, ast.Assign | ast.AnnAssign) or not isinstance(
        cls := ed.parents[node], ast.ClassDef
    ):
        return
    name = last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    if not (name and _is_mutable(node.value) and methods(cls)):
        return
    code, why = (
        f"self.{ed.source(node)}",
        f"give each `{cls.name}` its own `{name}`, which all of them shared",
    )
    cost = SURE if _changes(cls, f"self.{name}") else PLAUSIBLE
    if init := methods(cls).get("__init__"):
        used = any(
            getattr(each, "attr", None) == name or isinstance(each, ast.Call) for each in ast.walk(init)
        )
        added = at_start(ed, init, code) if used else ed.insert_after(init.body[-1], code)
    else:
        lines = ["def __init__(self):", *["super().__init__()"] * bool(cls.bases), code]
        step = indentation_step(ed, node)
        added = ed.insert_before(next(iter(methods(cls).values())), f"\n{step}".join(lines) + "\n")
    gone = ed.remove(node)
    if node is cls.body[0] and ed.text.startswith(ed.newline, gone.end):
        gone = gone._replace(end=gone.end + len(ed.newline))
    yield Mend(cost, why, [gone, added])


def evaluated_once(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    """A call as a default runs when it is defined, not each time that it is used."""
    why = "make the default each time, since it was made once, at import"
    for parameter, default in parameters(node) if isinstance(node, Function) else ():
        if isinstance(default, ast.Call | ast.BinOp) and isinstance(node, Function):
            step = indentation_step(ed, node.body[0])
            check = f"if {parameter.arg} is None:\n{step}{parameter.arg} = {ed.source(default)}"
            yield Mend(LIKELY + NEXT, why, [ed.replace(default, "None"), at_start(ed, node, check)])
    if isinstance(node, ast.Call) and isinstance(ed.enclosing(node, *SCOPES), ast.ClassDef):
        parent, made = ed.parents[node], ed.source(node)
        maker = f"lambda: {made}" if node.args or node.keywords else ed.source(node.func)
        if isinstance(parent, ast.keyword) and parent.arg in ("default", "onupdate"):
            yield Mend(LIKELY, why, [ed.replace(node, maker)])
            yield Mend(LIKELY, why, [ed.replace(parent, f"default_factory={maker}")])
        elif isinstance(parent, ast.AnnAssign) and last_name(node).lower() != "field":
            cls = ed.enclosing(node, ast.ClassDef)
            is_dataclass = cls and any(last_name(each) == "dataclass" for each in cls.decorator_list)
            field, needed = resolved(ed, "dataclasses.field" if is_dataclass else "pydantic.Field", ())
            if is_dataclass or any(each.module.partition(".")[0] == "pydantic" for each in imports(ed)):
                yield Mend(LIKELY, why, [ed.replace(node, f"{field}(default_factory={maker})"), *needed])


def repeated_row(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    match node:
        case ast.BinOp(ast.List([row]), ast.Mult(), count) | ast.BinOp(count, ast.Mult(), ast.List([row])):
            if not isinstance(row, ast.Constant):
                made = f"{ed.source(row)}.copy()" if isinstance(row, ast.Name) else ed.source(row)
                code = f"[{made} for _ in range({ed.source(count)})]"
                yield Mend(
                    LIKELY, "make each item apart, since `*` repeats one object", [ed.replace(node, code)]
                )


def used_up(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if not isinstance(node, ast.Assign) or len(node.targets) > 1:
        return
    value, target = node.value, node.targets[0]
    makers = (each for each in ed.named.get(last_name(value), ()) if isinstance(each, Function))
    lazy = isinstance(value, ast.Call) and (
        last_name(value) in ITERATORS
        or any(isinstance(each, ast.Yield) for maker in makers for each in own_nodes(maker))
    )
    if lazy or isinstance(value, ast.GeneratorExp):
        code = f"list({ed.source(value)})" if lazy else f"[{argument(ed, value)}]"
        yield Mend(
            LIKELY,
            f"keep {quoted(target)} as a list, since an iterator can be read only once",
            [ed.replace(value, code)],
        )


def late_binding(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if not isinstance(node, Function | ast.Lambda) or node.args.kwarg:
        return
    loops = [each for each in ed.ancestors(node) if isinstance(each, LOOPS)]
    stores = (each for loop in loops for each in own_nodes(loop) if isinstance(each, ast.Name))
    changing = {each.id for each in stores if isinstance(each.ctx, ast.Store)}
    scope = inside(ed, node)
    if names := sorted(changing & scope.read_within - scope.bound):
        code = ", ".join(f"{name}={name}" for name in names)
        why = f"bind `{', '.join(names)}` now, since the function would see only the loop's last value"
        if isinstance(node, ast.Lambda):
            at = ed.text.rindex(":", 0, ed.span(node.body)[0])
            yield Mend(SURE, why, [ed.splice(at, at, (", " if parameters(node) else " ") + code, node)])
        else:
            yield Mend(SURE, why, [ed.add(node, code)])


def changed_in_its_loop(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if isinstance(node, ast.For) and _changes(node, ast.unparse(node.iter)):
        code = f"list({argument(ed, node.iter)})"
        yield Mend(SURE, f"loop over {quoted(code)}, since the loop changes it", [put(ed, node.iter, code)])


def alias(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    """A second name for an object that is then changed, or a copy that is not deep enough."""
    if isinstance(node, ast.Call) and last_name(node) == "append" and len(node.args) == 1:
        loop, item = (
            next((each for each in ed.ancestors(node) if isinstance(each, LOOPS)), None),
            node.args[0],
        )
        if isinstance(item, ast.Name) and _changes(loop or ed.function_of(node) or node, item.id):
            yield Mend(
                LIKELY,
                f"keep a copy of `{item.id}`, which changes later",
                [ed.replace(item, f"{item.id}.copy()")],
            )
    if isinstance(node, ast.Return) and isinstance(node.value, ast.Attribute | ast.Name):
        if _changes(ed.tree, ast.unparse(node.value)) and isinstance(node.value, ast.Attribute):
            yield Mend(
                PLAUSIBLE,
                "return a copy, which the caller may change",
                [ed.replace(node.value, f"{ed.source(node.value)}.copy()")],
            )
    if not isinstance(node, ast.Assign) or node.value is None:
        return
    if node.targets[1:] and _is_mutable(node.value):
        lines = "\n".join(f"{ed.source(each)} = {ed.source(node.value)}" for each in node.targets)
        yield Mend(SURE, "give each name its own, since they shared one", [ed.replace(node, lines)])
    target, value = ast.unparse(node.targets[0]), node.value
    region = ed.enclosing(node, ast.ClassDef) if target.startswith("self.") else ed.function_of(node)
    depth, original = _changes(region or ed.tree, target), _copied(value)
    why = f"copy it, since changing `{target}` changed the original too"
    if depth and isinstance(value, ast.Name | ast.Attribute | ast.Subscript) and not original:
        yield Mend(LIKELY + NEXT * depth, why, [ed.replace(value, f"{operand(ed, value)}.copy()")])
        original = value
    if original:
        function, needed = (
            ("copy.deepcopy", add_import(ed, Import("copy")))
            if "deepcopy" not in scope_at(ed, node).bound
            else ("deepcopy", [])
        )
        cost = LIKELY if depth > 1 else FAIR if depth else PLAUSIBLE
        yield Mend(cost, why, [ed.replace(value, f"{function}({ed.source(original)})"), *needed])


def _copied(node: ast.expr) -> ast.expr | None:
    """What the expression makes a shallow copy of."""
    match node:
        case ast.Call(ast.Attribute(original, "copy"), []) | ast.Subscript(
            original, ast.Slice(None, None, None)
        ):
            return original
        case ast.Call(_, [ast.Name() | ast.Attribute() as original], []) if last_name(node) in (
            "copy",
            "dict",
            "list",
        ):
            return original
        case ast.Dict([None], [original]):
            return original
    return None


def changed_argument(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    for parameter, _ in parameters(node) if isinstance(node, Function) else ():
        name = parameter.arg
        if isinstance(node, Function) and name not in RECEIVERS and _changes(node, name):
            why = f"work on a copy of `{name}`, since the caller's was changed"
            yield Mend(FAIR + NEXT, why, [at_start(ed, node, f"{name} = {name}.copy()")])


TRAPS = (
    class_attribute,
    evaluated_once,
    repeated_row,
    used_up,
    late_binding,
    changed_in_its_loop,
    alias,
    changed_argument,
)
