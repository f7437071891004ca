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
        calls = [each for each in project.calls(name) if not _is_handed_on(*each)]
        is_sure = all(isinstance(each, ast.AsyncFunctionDef) for _, each in project.functions(name))
        for ed, call in calls:
            if (function := ed.function_of(call)) and ed.line(call) in proposer.lines_run.get(ed.file, ()):
                splices = [_awaited(ed, call)]
                if isinstance(function, ast.FunctionDef):  # it becomes a coroutine, which its callers await
                    callers = (each for each in project.calls(function.name) if not _is_handed_on(*each))
                    splices += [_made_async(ed, function), *(_awaited(*each) for each in callers)]
                same = ((at, x) for at, x in calls if trees.shape(x.func) == trees.shape(call.func))
                others = [_awaited(*each) for each in same if is_sure and _is_in_coroutine(*each)]
                why = f"await `{name}`, which gives a coroutine"
                yield Offer("await", why, splices, others, {"guess": len(splices) > 1})


def plain_statement(symptom: Symptom) -> Iterator[Offer]:
    if symptom.says("async_generator' object is not iterable|context manager protocol"):
        if isinstance(statement := symptom.at.statement, ast.For | ast.With):
            splice = _made_async(symptom.at.ed, statement)
            yield Offer("async", "make it `async`, as its object requires", [splice])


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
