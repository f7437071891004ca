"""Call a function or class that the change defines or imports."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.changes import calls, gaps, rewriting
from progfix.propose.changes.change import Change, Proposal, propose
from progfix.propose.changes.costs import DOUBTFUL, LIKELY, PLAUSIBLE, STEP
from progfix.propose.changes.patterns import match
from progfix.propose.changes.uses import (
    MOST_NEWCOMERS,
    Newcomer,
    expressions,
    likeliest,
    newcomers,
    within_reach,
)
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.spelling import are_related, resemblance
from progfix_mutators.code.trees import shape
from progfix_mutators.code.writing import decorated, widened


def helpers(change: Change) -> Iterator[Proposal]:
    for file in change.files:
        ed = file.new
        for each in [*newcomers(change, file)][:MOST_NEWCOMERS]:
            if isinstance(each.node, trees.Function):
                yield from likeliest(each, _helper(change, ed, each, within_reach(change, ed, each)))
            elif isinstance(each.node, ast.alias | ast.ClassDef) and each.idle:
                yield from likeliest(each, _opaque(change, ed, each, within_reach(change, ed, each)))


def _opaque(change: Change, ed: Editor, new: Newcomer, later: list[trees.Statement]) -> Iterator[Proposal]:
    """Only the name of an import or a class says what it is for."""
    why = f"your change brings in `{new.name}`, which nothing uses yet; use it here"
    is_class = new.name.lstrip("_")[:1].isupper() and not new.name.isupper()
    for node in expressions(change, ed, later):
        holder, name = ed.parents[node], trees.name_of(node)
        is_kind = getattr(holder, "type", None) is node or (
            trees.name_of(getattr(holder, "func", None)) == "isinstance" and trees.items(holder)[1:] == [node]
        )
        if is_class and is_kind:
            yield propose([widened(ed, node, new.code)], PLAUSIBLE, why, new.name)
        if (getattr(holder, "func", None) is node or is_kind) and name and name[:1].isupper() == is_class:
            cost = DOUBTFUL + STEP - PLAUSIBLE * resemblance(name, new.name) ** 2
            yield propose([ed.replace(node, new.code)], cost, why, new.name)
        elif not new.name.isupper() and (wrapping := _wrapping_cost(ed, node, new, "")) is not None:
            yield propose(
                [ed.replace(node, f"{new.code}({ed.source(node)})")], wrapping + STEP, why, new.name
            )


def _decorating(ed: Editor, new: Newcomer, later: list[trees.Statement], cost: float) -> Iterator[Proposal]:
    why = f"your change brings in the decorator `{new.name}`; apply it here"
    for function in dict.fromkeys(ed.function_of(each) for each in later):
        if function and new.name not in calls.decorators(function) and function.lineno > ed.line(new.node):
            yield propose([decorated(ed, function, new.name)], cost, why, new.name)


def _helper(change: Change, ed: Editor, new: Newcomer, later: list[trees.Statement]) -> Iterator[Proposal]:
    function = new.node
    assert isinstance(function, trees.Function)
    why = f"your change brings in `{new.name}`; call it here"
    taken = calls.signature(
        function, new.code != new.name and "staticmethod" not in calls.decorators(function)
    )
    needed = [each for each in taken.positional if each in taken.required]
    body = [*trees.statements(function)]
    results = [each.value for each in body if isinstance(each, ast.Return) and each.value]
    holes = {shape(ast.Name(each)): each for each in needed}
    for node in expressions(change, ed, later):
        if not rewriting.fits(ed, node, new.code):
            continue
        for result in results:
            bound: dict[str, ast.AST] = {}
            if (match(result, node, {*holes}, bound) or 0) > 1:
                given = [ed.source(bound[key]) if key in bound else name for key, name in holes.items()]
                code = f"{new.code}({', '.join(given)})"
                yield propose([ed.replace(node, code)], LIKELY, why, new.name)
        if len(needed) == 1 and results and (cost := _wrapping_cost(ed, node, new, needed[0])) is not None:
            yield propose([ed.replace(node, f"{new.code}({ed.source(node)})")], cost, why, new.name)
    if (
        any(
            trees.name_of(each) in map(trees.name_of, function.body)
            for each in results
            if isinstance(each, ast.Name)
        )
        and len(needed) == 1
    ):
        yield from _decorating(ed, new, later, PLAUSIBLE)
    if not results:
        stale = {
            names.statement_of(*each) for lost in gaps.lost(change) for each in lost.sure if each.ed is ed
        }
        code = f"{new.code}({', '.join(needed)})"
        for statement in later:
            if isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr | ast.Delete) and rewriting.fits(
                ed, statement, code
            ):
                if statement in stale:
                    yield propose([ed.replace(statement, code)], LIKELY - STEP, why, new.name)
                elif new.idle:
                    yield propose([ed.insert_after(statement, code)], DOUBTFUL + STEP, why, new.name)


def _wrapping_cost(ed: Editor, node: ast.expr, new: Newcomer, parameter: str) -> float | None:
    """A helper of one argument takes what is named as its parameter is, or else a function's input."""
    name, holder = trees.name_of(node), ed.parents[node]
    function = ed.function_of(node)
    is_value = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript) and not isinstance(
        holder, ast.Expr
    )
    if not is_value or getattr(holder, "func", None) is node:
        return None
    if name in trees.RECEIVERS or (
        isinstance(node, ast.Name) and names.home(ed, node, name) in (None, ed.tree)
    ):
        return None
    is_named = (bool(name) and name == parameter) or are_related(name, new.name)
    is_input = isinstance(node, ast.Name) and name in map(trees.name_of, trees.items(function))
    is_handed = isinstance(
        holder, ast.Call | ast.keyword | ast.Return | ast.BinOp | ast.FormattedValue | ast.Yield
    )
    if not (new.idle or is_named):
        return None
    return (
        DOUBTFUL
        + STEP
        - STEP * (2 * is_named + is_input + is_handed)
        + STEP * (trees.name_of(getattr(holder, "func", None)) in names.GIVEN)
    )
