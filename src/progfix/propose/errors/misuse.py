"""A value that was called, indexed or left uncalled by mistake, or that is None because nothing made it."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from progfix.propose.errors.incident import Incident, Site
from progfix.propose.errors.kinds import operands
from progfix.propose.errors.origins import origins
from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, SURE, Mend
from progfix.worker.errors.records import CLASS, FUNCTION, MODULE
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import Import, imports, swapped_import
from progfix_mutators.code.names import scope_at, uses
from progfix_mutators.code.precedence import argument, operand
from progfix_mutators.code.trees import Function, last_name, methods, own_nodes, returned
from progfix_mutators.code.writing import decorated, quoted, renamed

ROUTINES = {"function", "method", "builtin_function_or_method", "type", "method_descriptor"}
RESULTS_OFFERED = 5  # variables that a function might have meant to return
COPYING = {
    "sort": "sorted({})",
    "reverse": "list(reversed({}))",
}  # a list's methods that have a built-in twin


def not_called(incident: Incident) -> Iterator[Mend]:
    site, owner = incident.site, incident.fault.owner
    if not (ROUTINES & incident.words or (owner and owner.role == CLASS and incident.is_a("AttributeError"))):
        return
    for node, value, kinds in operands(site):
        if (value and value.role not in (FUNCTION, CLASS)) or (kinds and not value):
            continue
        why = f"call {quoted(node)}, since it is used as if it were its result"
        for ed, each, depth in origins(incident, site, node):
            if isinstance(each, ast.Name | ast.Attribute) and (
                not value or not value.signature or value.signature.fits(0, ())
            ):
                made_here = value and last_name(each) == value.name.rpartition(".")[2]
                yield Mend(
                    SURE if made_here else LIKELY + NEXT * depth,
                    why,
                    [ed.replace(each, f"{ed.source(each)}()")],
                )
        for ed, function in incident.project.definitions(value.defined if value else ()):
            # If nothing calls it and several places read it, it was meant to be a property.
            reads = list(incident.project.nodes(function.name, ast.Attribute))
            if (
                isinstance(function, Function)
                and len(function.args.args) == 1
                and not any(incident.project.calls(function.name))
            ):
                cost = SURE / 2 if reads[1:] else LIKELY
                yield Mend(
                    cost,
                    f"make `{function.name}` a property, as it is used",
                    [decorated(ed, function, "property")],
                )


def not_callable(incident: Incident) -> Iterator[Mend]:
    site = incident.site
    ed = site.ed
    for call in site.suspects(ast.Call) if incident.says("is not callable") else ():
        value, name = site.value(call.func), last_name(call)
        yield from _hidden(incident, site, call.func)
        for at, function in incident.project.functions(name) if name else ():
            for mark in function.decorator_list:
                if last_name(mark) == "property":
                    splice = at.splice(at.span(mark)[0] - 1, at.span(function)[0], "", function)
                    yield Mend(FAIR, f"make `{name}` a method, as it is used", [splice])
        if not ed.file:
            continue
        why = f"since {quoted(call.func)} cannot be called"
        if value and value.role == MODULE:
            yield from _module_called(incident, call, value.name)
        elif not call.args and not call.keywords:
            same = [
                (at, each) for at, each in incident.project.calls(name) if ast.dump(each) == ast.dump(call)
            ]
            splices = [at.replace(each, at.source(each.func)) for at, each in [(ed, call), *same]]
            yield Mend(SURE, f"drop the brackets, {why}", splices[:1], splices[1:])
        elif len(call.args) == 1:
            inner = argument(ed, call.args[0])
            yield Mend(LIKELY, f"index it, {why}", [ed.replace(call, f"{ed.source(call.func)}[{inner}]")])
            if not value or value.kind in ("int", "float"):
                yield Mend(
                    FAIR, f"multiply, {why}", [ed.replace(call, f"{operand(ed, call.func)} * ({inner})")]
                )
        if isinstance(call.func, ast.Tuple | ast.List | ast.Constant | ast.Dict) and isinstance(
            ed.parents[call], ast.List | ast.Tuple
        ):
            end = ed.span(call.func)[1]
            yield Mend(SURE / 2, f"add the missing comma, {why}", [ed.splice(end, end, ",", call)])
        for at, made, depth in origins(incident, site, call.func):
            if depth and isinstance(made, ast.Call):
                why = f"pass on {quoted(made.func)} itself, since its result is then called"
                code = f"lambda: {at.source(made)}" if made.args or made.keywords else at.source(made.func)
                yield Mend(LIKELY + NEXT * depth, why, [at.replace(made, code)])
    for each in operands(site) if incident.says("is not callable") else ():
        if isinstance(each.node, ast.Call) and not each.node.args and ed.file:
            why = f"pass {quoted(each.node.func)} itself, since its result cannot be called"
            yield Mend(FAIR, why, [ed.replace(each.node, ed.source(each.node.func))])


def _module_called(incident: Incident, call: ast.Call, module: str) -> Iterator[Mend]:
    ed, name = incident.site.ed, last_name(call)
    why = f"call `{name}.{name}`, since `{name}` alone is the module"
    calls = [
        each
        for at, each in incident.project.calls(name)
        if at is ed and ast.dump(each.func) == ast.dump(call.func)
    ]
    yield Mend(LIKELY, why, [ed.replace(each.func, f"{ed.source(each.func)}.{name}") for each in calls])
    for held in imports(ed):
        if held.local == name:
            new = Import(held.target, name)
            yield Mend(
                SURE,
                f"write `{new}`, since `{name}` was the module",
                swapped_import(ed, held, new, incident.project.texts),
            )


def _hidden(incident: Incident, site: Site, callee: ast.expr) -> Iterator[Mend]:
    """A variable or an attribute has the name of the function that was meant."""
    ed, name = site.ed, last_name(callee)
    if isinstance(callee, ast.Name) and ed.file and (owner := scope_at(ed, callee).owner(name)):
        if (
            hasattr(builtins, name)
            or (owner.parent and owner.parent.owner(name))
            or incident.project.functions(name)
        ):
            nodes: list[ast.AST] = [
                each for each in uses(ed, name, owner) if getattr(ed.parents[each], "func", None) is not each
            ]
            nodes += [
                each for each in own_nodes(owner.node) if isinstance(each, ast.arg) and each.arg == name
            ]
            yield Mend(
                SURE,
                f"rename the variable that hides the function `{name}`",
                [renamed(ed, each, f"{name}_value") for each in nodes],
            )
    owner_value = site.value(callee.value) if isinstance(callee, ast.Attribute) else None
    for at, cls in incident.project.classes(owner_value.defined if owner_value else ()):
        if name in methods(cls):
            found = (each for each in ast.walk(cls) if isinstance(each, ast.Attribute) and each.attr == name)
            splices = [
                renamed(at, each, f"_{name}")
                for each in found
                if getattr(at.parents[each], "func", None) is not each
            ]
            yield Mend(LIKELY, f"keep the value in `_{name}`, since it hides the method `{name}`", splices)


def not_subscriptable(incident: Incident) -> Iterator[Mend]:
    site = incident.site
    if not site.ed.file or not incident.says("not subscriptable|item assignment|indices must be"):
        return
    for node in site.suspects(ast.Subscript):
        ed, value = site.ed, site.value(node.value)
        why = f"since {quoted(node.value)} cannot be indexed so"
        if (value and value.role in (FUNCTION, CLASS)) or (not value and ROUTINES & incident.words):
            start, end = ed.span(node.value)[1], ed.span(node)[1]
            inner = ed.text[start:end].strip()[1:-1]
            yield Mend(SURE + NEXT, f"call it, {why}", [ed.splice(start, end, f"({inner})", node)])
        names = {member.name for each in incident.fault.culprits for member in each.members}
        same = [each for each in ast.walk(site.function or site.statement) if isinstance(each, ast.Subscript)]
        same = [
            each
            for each in same
            if ast.dump(each.value) == ast.dump(node.value) and getattr(each.slice, "value", None) in names
        ]
        if node in same:
            splices = [
                ed.replace(each, f"{operand(ed, each.value)}.{vars(each.slice)['value']}") for each in same
            ]
            yield Mend(SURE + NEXT, f"use its attributes, {why}", splices)
        if isinstance(node.slice, ast.Tuple) and len(node.slice.elts) == 2:
            first, second = map(ed.source, node.slice.elts)
            for rank, between in enumerate(("][", ":")):
                yield Mend(
                    LIKELY + NEXT * rank,
                    f"write `[{first}{between}{second}]`, {why}",
                    [ed.replace(node.slice, first + between + second)],
                )
        for at, source, how in _loops_over(site, node.value):
            yield Mend(
                FAIR, f"loop over its {how}, {why}", [at.replace(source, f"{operand(at, source)}.{how}()")]
            )


def _loops_over(site: Site, item: ast.expr) -> Iterator[tuple[Editor, ast.expr, str]]:
    for holder in site.ed.ancestors(item):
        for loop in getattr(holder, "generators", [holder]):
            if isinstance(loop, ast.For | ast.comprehension) and ast.unparse(loop.target) == ast.unparse(
                item
            ):
                yield site.ed, loop.iter, "values"


def nothing_made(incident: Incident) -> Iterator[Mend]:
    """None came from a function that forgot to return, or from a method that works in place."""
    site = incident.site
    if "NoneType" not in incident.words:
        return
    suspects = [each.node for each in operands(site) if each.kinds[:1] in ((), ("NoneType",))]
    suspects += [each.func for each in site.suspects(ast.Call)]
    for node in suspects:
        for ed, made, _ in [*origins(incident, site, node), (site.ed, node, 0)]:
            functions = incident.project.functions(last_name(made)) if last_name(made) else []
            if isinstance(made, ast.Call):
                yield from _in_place(ed, made) if ed.file and not functions else ()
            else:  # a decorator may have put None in its place
                marks = [last_name(mark) for _, function in functions for mark in function.decorator_list]
                functions += [pair for mark in marks if mark for pair in incident.project.functions(mark)]
                functions += [
                    (at, each) for at, outer in functions for each in outer.body if isinstance(each, Function)
                ]
            for at, function in functions:
                yield from _returning(at, function)


def _returning(ed: Editor, function: Function) -> Iterator[Mend]:
    last, why = function.body[-1], f"since `{function.name}` gives None"
    for each in own_nodes(function):
        if isinstance(each, ast.Expr) and isinstance(each.value, ast.Call) and ed.block(each)[-1] is each:
            recursive = last_name(each.value) == function.name
            if recursive or (each is last and not returned(function)):
                yield Mend(
                    LIKELY - NEXT * recursive,
                    f"return the call's result, {why}",
                    [ed.replace(each, f"return {ed.source(each)}")],
                )
    if isinstance(last, ast.Return | ast.Raise):
        return
    scope = scope_at(ed, last)
    stores = [each for each in own_nodes(function) if isinstance(each, ast.Name | Function)]
    names = [getattr(each, "id", None) or vars(each)["name"] for each in reversed(stores)]
    names = [
        name
        for name in dict.fromkeys([*names, *(each.arg for each in function.args.args[:1])])
        if name in scope.bound
    ]
    names.sort(key=lambda name: name in scope.read_within)
    for rank, name in enumerate(names[:RESULTS_OFFERED]):
        gap = "\n" * isinstance(last, Function)
        yield Mend(
            (PLAUSIBLE if returned(function) else LIKELY) + NEXT * rank,
            f"return `{name}`, {why}",
            [ed.insert_after(last, f"{gap}return {name}")],
        )


def _in_place(ed: Editor, call: ast.Call) -> Iterator[Mend]:
    statement, name = ed.parents[call], last_name(call)
    why = f"since `{name}` works in place and gives None"
    for index, each in enumerate(call.keywords, len(call.args)):
        if each.arg == "inplace":
            yield Mend(SURE, f"drop `inplace`, {why}", [ed.drop(call, index)])
    if not isinstance(call.func, ast.Attribute):
        return
    receiver = call.func.value
    if name in COPYING:
        code = COPYING[name].format(", ".join([argument(ed, receiver), *map(ed.source, call.keywords)]))
        yield Mend(SURE + NEXT, f"write {quoted(code)}, {why}", [ed.replace(call, code)])
    for changed in [receiver, *call.args[:1]] if isinstance(statement, ast.Assign | ast.Return) else ():
        if isinstance(changed, ast.Name | ast.Attribute) and isinstance(statement, ast.Assign | ast.Return):
            if ast.unparse(changed) in map(ast.unparse, getattr(statement, "targets", ())):
                yield Mend(SURE, f"do not assign the result, {why}", [ed.replace(statement, ed.source(call))])
            else:
                splices = [ed.insert_before(statement, ed.source(call)), ed.replace(call, ed.source(changed))]
                yield Mend(FAIR, f"use {quoted(changed)} afterwards, {why}", splices)
