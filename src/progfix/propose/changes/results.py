"""Follow a change in what a function gives back, or in the types that it takes."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.changes import calls, gaps
from progfix.propose.changes.change import Change, ChangedFile, Proposal, propose
from progfix.propose.changes.costs import CERTAIN, LIKELY, STEP
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.trees import parameters, shape
from progfix_mutators.code.writing import widened


def results(change: Change) -> Iterator[Proposal]:
    """A returned tuple gained or lost an element: so do the other returns, and the callers that unpack it."""
    for ed, _, revision in change.files:
        for old, new, before, after in revision.differences:
            function = ed.function_of(after)
            if old and isinstance(new, ast.Tuple) and isinstance(after, ast.Return) and function:
                if shape(old) == shape(new.elts[0]):
                    yield from _first_of(change, ed, function, new)
            elif (
                isinstance(after, ast.Tuple)
                and isinstance(ed.parents[after], ast.Return)
                and function
                and not (old and new)
            ):
                index = trees.items(after).index(new) if new else trees.items(before).index(old or before)
                yield from _resized(change, ed, function, len(trees.items(before)), index, new)


def _resized(
    change: Change, home: Editor, function: trees.Function, size: int, index: int, new: ast.AST | None
) -> Iterator[Proposal]:
    why = f"your change has `{function.name}` return one value {'more' if new else 'less'}"
    splices = []
    for ed, call, *_ in calls.callers(change, home, function):
        match ed.parents[call]:
            case ast.Assign([ast.Tuple(elements) as target]) if len(elements) == size:
                splices.append(
                    ed.add(target, _receiver(change, ed, call), index) if new else ed.drop(target, index)
                )
    for statement in trees.statements(function):
        match statement:
            case ast.Return(ast.Tuple(elements) as result) if (
                len(elements) == size and home.function_of(statement) is function
            ):
                splices.append(home.add(result, home.source(new), index) if new else home.drop(result, index))
    yield propose(splices, CERTAIN + STEP, why, function.name, tied=True)
    yield from (propose([each], LIKELY, why, function.name) for each in splices)


def _first_of(
    change: Change, home: Editor, function: trees.Function, result: ast.Tuple
) -> Iterator[Proposal]:
    """What was the whole result is now the first of several."""
    why = f"your change has `{function.name}` return {len(result.elts)} values; unpack them"
    splices = []
    for ed, call, *_ in calls.callers(change, home, function):
        match ed.parents[call]:
            case ast.Assign([target]) if not isinstance(target, ast.Tuple) and not change.is_fresh(
                ed, target
            ):
                rest = [_receiver(change, ed, call), *"_" * (len(result.elts) - 2)]
                splices.append(ed.replace(target, ", ".join([ed.source(target), *rest])))
            case ast.Assign() | ast.Expr() | ast.Subscript():
                pass
            case _ if not change.is_fresh(ed, call):
                splices.append(ed.replace(call, f"{ed.source(call)}[0]"))
    yield propose(splices, CERTAIN + STEP, why, function.name)
    yield from (propose([each], LIKELY, why, function.name) for each in splices)


def _receiver(change: Change, ed: Editor, call: ast.Call) -> str:
    """The name that the caller's new code reads and nothing sets, or else the name of a value to ignore."""
    function = ed.function_of(call)
    wanted = (
        each.name
        for each in gaps.undefined(change)
        if each.file.new is ed and function in [*ed.ancestors(each.uses[0])]
    )
    return next(wanted, "_")


def types(change: Change) -> Iterator[Proposal]:
    return (each for file in change.files for each in _widened(file))


def _widened(file: ChangedFile) -> Iterator[Proposal]:
    """A parameter's annotation takes a new type, and a test of its type does not."""
    ed, _, revision = file
    for function in (each for each in revision.edited if isinstance(each, trees.Function)):
        before = {trees.name_of(each): each for each in trees.items(revision.was[function])}
        for parameter, _ in parameters(function):
            if not parameter.annotation or parameter.arg not in before:
                continue
            had = {*map(shape, trees.parts(before[parameter.arg]))}
            gained = [each for each in _alternatives(parameter.annotation) if shape(each) not in had]
            for use in names.reads(ed, parameter.arg, function):
                match ed.parents[use]:
                    case ast.Call(ast.Name("isinstance"), [subject, kinds]) if subject is use:
                        why = f"your change lets `{parameter.arg}` have another type"
                        for code in dict.fromkeys(map(ed.source, gained)):
                            yield propose([widened(ed, kinds, code)], LIKELY, why, parameter.arg)


def _alternatives(annotation: ast.expr) -> Iterator[ast.expr]:
    match annotation:
        case ast.BinOp(left, ast.BitOr(), right):
            yield from (*_alternatives(left), *_alternatives(right))
        case ast.Subscript(generic, inner) if trees.name_of(generic) in ("Union", "Optional"):
            yield from (
                part
                for each in trees.items(inner) or [inner]
                if isinstance(each, ast.expr)
                for part in _alternatives(each)
            )
        case ast.Subscript(generic):
            yield generic
        case ast.Name() | ast.Attribute():
            yield annotation
