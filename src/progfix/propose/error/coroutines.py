"""A coroutine that nothing awaits, and a statement that is or is not `async` when its object is not or is."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.origins import operands, origins
from progfix.propose.proposer import Proposer
from progfix.propose.symptom import Symptom
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.precedence import put
from progfix_mutators.code.project import Project
from progfix_mutators.evidence import Offer

RUNNERS = ("run", "gather", "create_task", "ensure_future", "wait_for", "run_until_complete")


def forgotten_awaits(proposer: Proposer) -> Iterator[Offer]:
    """Calls of the project's coroutine functions that a failing case made. These often raise nothing."""
    project = proposer.project
    defs = (each for ed in project.editors("async") for each in ed.by_line.values())
    for name in dict.fromkeys(each.name for each in defs if isinstance(each, ast.AsyncFunctionDef)):
        calls = [each for each in project.calls(name) if not _is_handed_on(*each)]
        is_sure = all(isinstance(each, ast.AsyncFunctionDef) for _, each in project.functions(name))
        for ed, call in calls:
            if ed.line(call) in proposer.lines_run.get(ed.file, ()):
                same = (
                    (at, x) for at, x in calls if is_sure and trees.shape(x.func) == trees.shape(call.func)
                )
                elsewhere = [_awaited(*each) for each in same if _is_in_coroutine(*each)]
                yield _awaiting(project, ed, call)._replace(elsewhere=elsewhere)


def unawaited(symptom: Symptom) -> Iterator[Offer]:
    project, calls = symptom.project, list[tuple[Editor, ast.Call]]()
    if never := symptom.says(r"coroutine '(?:.*\.)?(\w+)' was never awaited"):
        # Under another name, it was dropped where Python warned.
        warned = [(at.ed, call) for at in symptom.locations[-1:] for call in at.parts(ast.Call)]
        calls = [each for each in [*project.calls(never[1])] or warned if not _is_handed_on(*each)]
    elif (
        symptom.locations
        and "coroutine" in symptom.words
        and not symptom.says("expected|required|can't be used")
    ):
        suspects = (each.node for each in operands(symptom) if each.kinds[:1] in ((), ("coroutine",)))
        made = (each for node in suspects for each in origins(symptom, symptom.at, node))
        calls = [
            (ed, x)
            for ed, x, _ in made
            if isinstance(x, ast.Call) and not isinstance(ed.parents[x], ast.Await)
        ]
    yield from (_awaiting(project, *each) for each in calls)
    if symptom.locations and symptom.says(
        "async_generator' object is not iterable|context manager protocol|__aiter__"
    ):
        ed, statement = symptom.at.ed, symptom.at.statement
        start = ed.span(statement)[0]
        if isinstance(statement, ast.For | ast.With):
            yield Offer("async", "make it `async`, as its object requires", [_made_async(ed, statement)])
        elif isinstance(statement, ast.AsyncFor | ast.AsyncWith):
            splice = ed.splice(start, start + len("async "), "", statement)
            yield Offer("async", "drop `async`, which its object does not support", [splice])


def _is_in_coroutine(ed: Editor, node: ast.AST) -> bool:
    return isinstance(ed.function_of(node), ast.AsyncFunctionDef)


def _is_handed_on(ed: Editor, call: ast.Call) -> bool:
    """Whether the coroutine may be awaited later, or by something else."""
    match parent := ed.parents[call]:
        case ast.Assign([ast.Name(name) as target]):
            later = names.uses(ed, name, names.scope_at(ed, target).owner(name))
            return any(isinstance(ed.parents[each], ast.Await) for each in later)
        case ast.Return():
            return not _is_in_coroutine(ed, call)
        case ast.Call():
            return trees.callee(parent) in RUNNERS
    return isinstance(parent, ast.Await | ast.AsyncFor | ast.withitem | ast.Lambda)


def _awaited(ed: Editor, call: ast.Call) -> Splice:
    return put(ed, call, f"await {ed.source(call)}")


def _made_async(ed: Editor, statement: ast.stmt) -> Splice:
    start = ed.span(statement)[0]
    return ed.splice(start, start, "async ", statement)


def _awaiting(project: Project, ed: Editor, call: ast.Call) -> Offer:
    """A plain function that awaits becomes a coroutine, which its callers await."""
    function, splices = ed.function_of(call), [_awaited(ed, call)]
    if isinstance(function, ast.FunctionDef):
        callers = ((at, each) for at, each in project.calls(function.name) if not _is_handed_on(at, each))
        splices += [_made_async(ed, function), *(_awaited(*each) for each in callers)]
    why = f"await `{trees.callee(call)}`, which gives a coroutine"
    return Offer("await", why, splices if function else [], (), {"guess": len(splices) > 1})
