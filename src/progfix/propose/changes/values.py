"""What a variable or attribute should start as, to judge by how it is used."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from progfix.propose.changes import rewriting
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice

EMPTY: dict[type, str] = {list: "[]", set: "set()", dict: "{}"}
CONVERSIONS: dict[type, str] = {list: "list", set: "set", dict: "dict.fromkeys"}
DISPLAYS: dict[type, type] = {ast.List: list, ast.ListComp: list, ast.Set: set, ast.SetComp: set}
DISPLAYS |= {ast.Dict: dict, ast.DictComp: dict}
# Methods that several collections have, and that the number of arguments tells apart.
BY_ARITY: dict[tuple[str, int], set[type]] = {
    ("pop", 0): {list, set},
    ("pop", 1): {list, dict},
    ("pop", 2): {dict},
}


class Start(NamedTuple):
    codes: list[str]  # the likeliest first
    sure: bool  # the uses show its type


def initial(ed: Editor, uses: Sequence[ast.AST]) -> Start:
    holders = [ed.parents[use] for use in uses]
    kinds = collections(ed, uses)
    if 0 < len(kinds) < len(EMPTY):
        counted = any(
            isinstance(each, ast.Subscript) and isinstance(ed.parents[each], ast.AugAssign)
            for each in holders
        )
        return Start([EMPTY[kind] for kind in kinds], not counted)
    for holder in holders:
        if isinstance(holder, ast.AugAssign) and holder.target in uses:
            texts = any(isinstance(getattr(each, "value", None), str) for each in trees.parts(holder.value))
            return Start(
                ['""', "0"] if texts else ["[]"] if kind_of(holder.value) is list else ["0", '""', "1"], True
            )
    assigned = [each.value for each in holders if isinstance(each, ast.Assign) and each.value not in uses]
    for value in assigned:
        if isinstance(value, ast.Constant) and isinstance(value.value, bool):
            return Start([str(not value.value), "None"], True)
    compared = [each for each in holders if isinstance(each, ast.Compare)]
    if any(isinstance(op, ast.Is | ast.IsNot) for each in compared for op in each.ops):
        return Start(["None"], bool(assigned))
    if any(
        isinstance(op, ast.In | ast.NotIn) and each.left not in uses for each in compared for op in each.ops
    ):
        return Start(["set()", "[]", "{}"], False)
    if compared or any(isinstance(each, ast.BinOp | ast.Slice) for each in holders):
        return Start(["0", "None"], bool(assigned))
    if any(names.is_tested(ed, use) for use in uses):
        return Start(["None", "False"] if assigned else ["False", "True", "None"], bool(assigned))
    return Start(["None"], bool(assigned))


def collections(ed: Editor, uses: Sequence[ast.AST]) -> list[type]:
    """The kinds of collection that allow every use."""
    kinds = [*EMPTY]
    for use in uses:
        match holder := ed.parents[use]:
            case ast.Attribute(_, method):
                count = len(trees.items(ed.parents[holder]))
                kinds = [
                    each
                    for each in kinds
                    if hasattr(each, method) and each in BY_ARITY.get((method, count), EMPTY)
                ]
            case ast.Subscript(value) if value is use:
                kinds = [each for each in (dict, list) if each in kinds]
    return kinds


def kind_of(value: ast.AST) -> type | None:
    if isinstance(value, ast.Call):
        return next((kind for kind in EMPTY if ast.unparse(value.func) == kind.__name__), None)
    return DISPLAYS.get(type(value))


def reach(ed: Editor, node: ast.AST) -> ast.AST | None:
    """Where the other uses of a variable, or of an object's own attribute, can be."""
    return (
        ed.enclosing(node, ast.ClassDef) if trees.is_own(node) else names.home(ed, node, trees.name_of(node))
    )


def converted(ed: Editor, start: ast.Assign | ast.AnnAssign, kind: type) -> Iterator[Splice | None]:
    """Make an assignment give a collection of another kind, and its annotation say so."""
    assert start.value
    match start.value:
        case ast.Call(function, [_]):
            yield ed.replace(function, CONVERSIONS[kind])
        case ast.List([]) | ast.Dict([]) | ast.Call(_, [], []):
            yield ed.replace(start.value, EMPTY[kind])
        case value:
            yield ed.replace(value, f"{CONVERSIONS[kind]}({ed.source(value)})")
    match start:
        case ast.AnnAssign(annotation=ast.Subscript(generic, inner)) if kind is not dict:
            capital = trees.name_of(generic)[:1].isupper()
            spelling = kind.__name__.capitalize() if capital else kind.__name__
            if isinstance(generic, ast.Attribute) or names.is_known(ed, generic, spelling):
                yield rewriting.respell(ed, generic, spelling)
                yield ed.replace(inner, ed.source(inner.elts[0])) if isinstance(inner, ast.Tuple) else None
