"""A call that does not fit one of the project's own functions: mend the def."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from progfix.propose.errors.calls import MISSING, SURPLUS, TWICE, UNEXPECTED, failed_call, keywords
from progfix.propose.errors.incident import Incident
from progfix.propose.errors.spelling import nearest
from progfix.propose.mends import FAIR, LESS, LIKELY, NEXT, PLAUSIBLE, SURE, Mend
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.names import inside, uses
from progfix_mutators.code.trees import RECEIVERS, Function, last_name, parameters, returned
from progfix_mutators.code.writing import decorated, renamed

DEFAULTS = ("None", "0", "False", '""', "1", "True")


def misfitting_def(incident: Incident) -> Iterator[Mend]:
    named = incident.says(r"^([\w.<>]+)\(\) (?:got|takes|missing)")
    if not named or not incident.is_a("TypeError"):
        return
    *outer, name = (part for part in named[1].split(".") if part != "<locals>")
    call, _ = failed_call(incident) or (None, None)
    for ed, function in incident.project.functions(name):
        if outer and outer[-1] != getattr(ed.parents[function], "name", None):
            continue
        if incident.says(SURPLUS) or incident.says(TWICE):
            yield from _without_self(ed, function)
        if missing := incident.says(MISSING):
            yield from _optional(incident, ed, function, missing[1].split("'")[1::2])
        if (unexpected := incident.says(UNEXPECTED)) and call:
            yield from _parameter_renamed(incident, ed, function, call, unexpected[unexpected.lastindex or 1])
        yield from _decorator(incident, ed, function)
    for ed, wrapper in _wrappers(incident, name):
        yield from _forwarding(ed, wrapper)


def _without_self(ed: Editor, function: Function) -> Iterator[Mend]:
    names = [each.arg for each, _ in parameters(function)]
    marks = [last_name(each) for each in function.decorator_list]
    if (
        isinstance(ed.parents[function], ast.ClassDef)
        and not {"self", "cls"} & {*names[:1]}
        and "staticmethod" not in marks
    ):
        me, name = "cls" if "classmethod" in marks else "self", function.name
        yield Mend(
            SURE, f"give `{name}` its `{me}`, which Python passes to every method", [ed.add(function, me, 0)]
        )
        if me == "self" and not inside(ed, function).unbound & {me}:
            yield Mend(
                LIKELY + NEXT,
                f"make `{name}` a static method, since it has no `self`",
                [decorated(ed, function, "staticmethod")],
            )
    scope = inside(ed, function)
    for name in sorted(scope.unbound - {"self", "cls", *dir(builtins)}):
        why = f"take `{name}` as a parameter, since `{function.name}` uses it and is passed one more"
        for index in range(len(names), -1, -1):
            yield Mend(SURE + NEXT * (len(names) - index), why, [ed.add(function, name, index)])


def _optional(incident: Incident, ed: Editor, function: Function, names: list[str]) -> Iterator[Mend]:
    scope, listed = inside(ed, function), [each for each, _ in parameters(function)]
    first = listed[0].arg if listed else ""
    if first == "cls" and not function.decorator_list:
        yield Mend(
            SURE,
            f"make `{function.name}` a class method, since it takes `cls`",
            [decorated(ed, function, "classmethod")],
        )
    if first == "self" and "self" not in scope.read_within:
        static = any(last_name(each) == "staticmethod" for each in function.decorator_list)
        in_class = isinstance(ed.parents[function], ast.ClassDef)
        splices = [
            ed.drop(function, 0),
            *([decorated(ed, function, "staticmethod")] if in_class and not static else []),
        ]
        yield Mend(
            LIKELY + NEXT if splices[1:] else SURE,
            f"drop the `self` that `{function.name}` is not passed",
            splices,
        )
    wanted = [each for each in listed if each.arg in names and each.arg not in RECEIVERS]
    # A function that tests a parameter for None or for truth was written to do without it.
    tests = [
        getattr(node, "test", node)
        for node in ast.walk(function)
        if isinstance(node, ast.If | ast.IfExp | ast.BoolOp)
    ]
    tested = {each.id for test in tests for each in ast.walk(test) if isinstance(each, ast.Name)}
    for rank, default in enumerate(DEFAULTS if wanted else ()):
        splices = [
            ed.replace(each, ed.source(each) + (" = " if each.annotation else "=") + default)
            for each in wanted
        ]
        cost = (FAIR if tested >= {each.arg for each in wanted} else PLAUSIBLE + NEXT) + NEXT * rank
        yield Mend(
            cost, f"let `{', '.join(names)}` default to `{default}`, since a caller leaves it out", splices
        )


def _parameter_renamed(
    incident: Incident, ed: Editor, function: Function, call: ast.Call, name: str
) -> Iterator[Mend]:
    scope, listed = inside(ed, function), {each.arg: each for each, _ in parameters(function)}
    for cost, old in nearest(name, listed.keys() - {"self", "cls", *keywords(call)}):
        if not any(incident.project.nodes(old, ast.keyword)):
            splices = [renamed(ed, each, name) for each in (listed[old], *uses(ed, old, scope))]
            agreed = name in scope.unbound
            yield Mend(
                SURE if agreed else cost + LESS, f"call the parameter `{name}`, as its caller does", splices
            )


def _decorator(incident: Incident, ed: Editor, function: Function) -> Iterator[Mend]:
    """A decorator was used with brackets that it does not take, or without those that it needs."""
    chain = [function, *(each for each in ed.ancestors(function) if isinstance(each, Function))]
    marks = [(at, node) for at, node in incident.project.nodes(chain[-1].name, ast.Name, ast.Attribute)]
    depth = _nesting(chain[-1])
    splices = []
    for at, node in marks:
        parent = at.parents[node]
        if depth > 1 and node in getattr(parent, "decorator_list", ()):
            splices.append(at.replace(node, f"{at.source(node)}()"))
        elif depth < 2 and isinstance(parent, ast.Call) and not (parent.args or parent.keywords):
            if parent in getattr(at.parents[parent], "decorator_list", ()):
                splices.append(at.replace(parent, at.source(node)))
    how = (
        "with brackets, since it makes the decorator"
        if depth > 1
        else "without brackets, since it is the decorator"
    )
    yield Mend(SURE, f"use `@{chain[-1].name}` {how}", splices)


def _nesting(function: Function) -> int:
    """How many times it can be called in a row for a function of its own making."""
    results = {last_name(each) for each in returned(function) if isinstance(each, ast.Name)}
    inner = [each for each in function.body if isinstance(each, Function) and each.name in results]
    return max((1 + _nesting(each) for each in inner), default=0)


def _wrappers(incident: Incident, name: str) -> Iterator[tuple[Editor, Function]]:
    """The inner functions of decorators that stand between the caller and the function in the message."""
    project = incident.project
    found = [(site.ed, site.function) for site in incident.sites[-1:] if site.function and site.ed.file]
    for ed, function in project.functions(name):
        found.append((ed, function))
        for mark in function.decorator_list:
            for at, maker in project.functions(last_name(mark)) if last_name(mark) else ():
                found += [(at, each) for each in ast.walk(maker) if isinstance(each, Function)]
    yield from ((ed, each) for ed, each in dict.fromkeys(found) if isinstance(ed.parents[each], Function))


def _forwarding(ed: Editor, wrapper: Function) -> Iterator[Mend]:
    maker = ed.parents[wrapper]
    assert isinstance(maker, Function)
    wrapped = [each.arg for each in maker.args.args[:1]]
    calls = [
        each for each in ast.walk(wrapper) if isinstance(each, ast.Call) and ast.unparse(each.func) in wrapped
    ]
    args = wrapper.args
    stars = [
        f"*{args.vararg.arg if args.vararg else 'args'}",
        f"**{args.kwarg.arg if args.kwarg else 'kwargs'}",
    ]
    absent = [code for code, had in zip(stars, (args.vararg, args.kwarg), strict=True) if not had]
    splices = [ed.add(wrapper, ", ".join(absent))] if absent else []
    for call in calls:
        passed = {ast.unparse(each) for each in (*call.args, *call.keywords)}
        if bare := [
            each
            for each in call.args
            if f"*{ast.unparse(each)}" in stars or f"**{ast.unparse(each)}" in stars
        ]:
            splices += [ed.replace(each, stars[f"*{ast.unparse(each)}" not in stars]) for each in bare]
        elif more := [code for code in stars if code not in passed]:
            splices.append(ed.add(call, ", ".join(more)))
    if calls:
        yield Mend(SURE + NEXT, f"let `{wrapper.name}` pass on whatever arguments it gets", splices)
