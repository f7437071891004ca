"""A coroutine that nothing awaits, and a `for` or `with` that is not `async` though its object is."""

import ast
from collections.abc import Iterator

from progfix.propose.proposer import Proposer
from progfix.propose.symptom import Symptom
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.precedence import put
from progfix_mutators.evidence import Offer

RUNNERS = ("run", "gather", "create_task", "ensure_future", "wait_for", "run_until_complete")


def forgotten_awaits(proposer: Proposer) -> Iterator[Offer]:
    """Calls of the project's coroutine functions that a failing case made. These often raise nothing."""
    project = proposer.project
    defs = (each for ed in project.editors("async") for each in ed.by_line.values())
    for name in dict.fromkeys(each.name for each in defs if isinstance(each, ast.AsyncFunctionDef)):
        calls = [each for each in project.calls(name) if _is_forgotten(*each)]
        is_sure = all(isinstance(each, ast.AsyncFunctionDef) for _, each in project.functions(name))
        for ed, call in calls:
            if ed.line(call) in proposer.lines_run.get(ed.file, ()):
                same = [_awaited(at, x) for at, x in calls if trees.shape(x.func) == trees.shape(call.func)]
                why = f"await `{name}`, which gives a coroutine"
                yield Offer("await", why, [_awaited(ed, call)], same if is_sure else ())


def plain_statement(symptom: Symptom) -> Iterator[Offer]:
    if symptom.says("async_generator' object is not iterable|context manager protocol"):
        if isinstance(statement := symptom.at.statement, ast.For | ast.With):
            start = symptom.at.ed.span(statement)[0]
            splice = symptom.at.ed.splice(start, start, "async ", statement)
            yield Offer("async", "make it `async`, as its object requires", [splice])


def _is_forgotten(ed: Editor, call: ast.Call) -> bool:
    """Whether the coroutine could be awaited here, and is not awaited later or by something else."""
    if not isinstance(ed.function_of(call), ast.AsyncFunctionDef):
        return False
    match parent := ed.parents[call]:
        case ast.Assign([ast.Name(name) as target]):
            later = names.uses(ed, name, names.scope_at(ed, target).owner(name))
            return not any(isinstance(ed.parents[each], ast.Await) for each in later)
        case ast.Call():
            return trees.callee(parent) not in RUNNERS
    return not isinstance(parent, ast.Await | ast.AsyncFor | ast.withitem | ast.Lambda)


def _awaited(ed: Editor, call: ast.Call) -> Splice:
    return put(ed, call, f"await {ed.source(call)}")
