"""A coroutine that nothing awaits, and an `await` of what is no coroutine."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.core.observation import Observation
from progfix.propose.errors.incident import Incident
from progfix.propose.errors.kinds import operands
from progfix.propose.errors.origins import origins
from progfix.propose.mends import FAIR, LESS, LIKELY, NEXT, SURE, Mend
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import Import, add_import, resolved
from progfix_mutators.code.names import scope_at, uses
from progfix_mutators.code.precedence import put
from progfix_mutators.code.project import Project
from progfix_mutators.code.trees import last_name
from progfix_mutators.code.writing import decorated


def forgotten_awaits(observation: Observation, project: Project) -> Iterator[Mend]:
    """Calls of the project's coroutine functions that a failing case made. These often raise nothing."""
    ran = observation.lines_run
    defs = (
        node
        for ed in project.editors("async")
        for node in ed.parents
        if isinstance(node, ast.AsyncFunctionDef)
    )
    for name in dict.fromkeys(each.name for each in defs):
        calls = [(ed, call) for ed, call in project.calls(name) if not _is_handed_on(ed, call)]
        only_coroutines = all(isinstance(each, ast.AsyncFunctionDef) for _, each in project.functions(name))
        for ed, call in calls:
            if ed.line(call) in ran.get(ed.file, ()):
                same = [
                    pair
                    for pair in calls
                    if only_coroutines and ast.dump(pair[1].func) == ast.dump(call.func)
                ]
                same = [
                    (at, each) for at, each in same if isinstance(at.function_of(each), ast.AsyncFunctionDef)
                ]
                elsewhere = [_awaited(at, each) for at, each in same if each is not call]
                for mend in _awaiting(project, ed, call, LIKELY):
                    yield mend._replace(elsewhere=elsewhere)


def unawaited(incident: Incident) -> Iterator[Mend]:
    project = incident.project
    if never := incident.says(r"coroutine '(?:.*\.)?(\w+)' was never awaited"):
        calls = list(project.calls(never[1]))
        if not calls and incident.sites:  # it goes by another name here, and was dropped where Python warned
            calls = [(incident.site.ed, call) for call in incident.site.parts(ast.Call)]
        for ed, call in calls:
            yield from _awaiting(project, ed, call, SURE) if not _is_handed_on(ed, call) else ()
    elif (
        "coroutine" in incident.words
        and incident.sites
        and not incident.says("expected|required|can't be used")
    ):
        for node, _, kinds in operands(incident.site):
            for ed, made, _ in (
                origins(incident, incident.site, node) if kinds[:1] in ((), ("coroutine",)) else ()
            ):
                if isinstance(made, ast.Call) and not isinstance(ed.parents[made], ast.Await):
                    yield from _awaiting(project, ed, made, SURE)


def wrongly_asynchronous(incident: Incident) -> Iterator[Mend]:
    site = incident.site
    ed, statement = site.ed, site.statement
    if incident.says("can't be used in 'await'|can't be awaited"):
        for node in site.suspects(ast.Await):
            yield Mend(
                LIKELY, "drop `await`, since this is no coroutine", [ed.replace(node, ed.source(node.value))]
            )
            for at, function in (
                incident.project.functions(last_name(node.value)) if last_name(node.value) else ()
            ):
                yield Mend(
                    LIKELY + NEXT,
                    f"make `{function.name}` a coroutine, as it is awaited",
                    [_made_async(at, function)],
                )
    elif incident.says(
        "async_generator' object is not iterable|context manager protocol|__aiter__|__aenter__"
    ):
        for call in site.parts(ast.Call) if incident.says("generator' object does not") else ():
            maker = "contextlib." + "async" * ("async_generator" in incident.words) + "contextmanager"
            for at, function in incident.project.functions(last_name(call)):
                spelt, needed = resolved(at, maker, incident.project.texts)
                why = f"make `{function.name}` a context manager, as it is used"
                yield Mend(SURE, why, [*needed, decorated(at, function, spelt)])
        start = ed.span(statement)[0]
        if isinstance(statement, ast.For | ast.With):
            yield Mend(LIKELY, "make it `async`, as its object requires", [_made_async(ed, statement)])
        elif isinstance(statement, ast.AsyncFor | ast.AsyncWith):
            yield Mend(
                LIKELY,
                "drop `async`, which its object does not support",
                [ed.splice(start, start + len("async "), "", statement)],
            )
        for loop in site.parts(ast.comprehension):
            start = ed.text.rindex("for", 0, ed.span(loop.target)[0])
            yield Mend(
                LIKELY,
                "loop with `async for`, as its object requires",
                [ed.splice(start, start, "async ", loop.target)],
            )
    elif incident.says("from a running event loop|loop is already running"):
        for call in site.suspects(ast.Call):
            for inner in call.args[:1]:
                yield Mend(
                    SURE,
                    "await it, since an event loop is running already",
                    [ed.replace(call, f"await {ed.source(inner)}")],
                )


def _is_handed_on(ed: Editor, call: ast.Call) -> bool:
    """Whether the coroutine may be awaited later, or by something else."""
    parent, in_coroutine = ed.parents[call], isinstance(ed.function_of(call), ast.AsyncFunctionDef)
    match parent:
        case ast.Assign([ast.Name(name) as target]):
            later = uses(ed, name, scope_at(ed, target).owner(name))
            return any(isinstance(ed.parents[each], ast.Await) for each in later)
        case ast.Return():
            return not in_coroutine
        case ast.Call():
            return last_name(parent) in (
                "run",
                "gather",
                "create_task",
                "ensure_future",
                "wait_for",
                "run_until_complete",
            )
    return isinstance(parent, ast.Await | ast.AsyncFor | ast.withitem | ast.Lambda)


def _awaited(ed: Editor, call: ast.Call) -> Splice:
    return put(ed, call, f"await {ed.source(call)}")


def _made_async(ed: Editor, statement: ast.stmt) -> Splice:
    start = ed.span(statement)[0]
    return ed.splice(start, start, "async ", statement)


def _awaiting(project: Project, ed: Editor, call: ast.Call, cost: float) -> Iterator[Mend]:
    function, why = ed.function_of(call), f"await `{last_name(call)}`, which gives a coroutine"
    if isinstance(function, ast.AsyncFunctionDef):
        yield Mend(cost, why, [_awaited(ed, call)])
        return
    if function:
        callers = [
            (at, each)
            for at, each in project.calls(function.name)
            if not isinstance(at.parents[each], ast.Await)
        ]
        yield Mend(
            cost + LESS,
            why,
            [_made_async(ed, function), _awaited(ed, call), *(_awaited(*each) for each in callers)],
        )
    splices = [
        ed.replace(call, f"asyncio.run({ed.source(call)})"),
        *add_import(ed, Import("asyncio"), project.texts),
    ]
    yield Mend(cost + FAIR, f"run `{last_name(call)}`, which gives a coroutine", splices)
