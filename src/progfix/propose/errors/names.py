"""A name that is not defined, or not yet: import it, respell it, or reach the variable that was meant."""

from __future__ import annotations

import ast
import builtins
import itertools
from collections.abc import Iterable, Iterator

from progfix.core.observation import Observation
from progfix.propose.errors.incident import Incident, Site
from progfix.propose.errors.modules import providers
from progfix.propose.errors.spelling import nearest
from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, POSSIBLE, SURE, Mend
from progfix.worker.errors.records import CLASS, FUNCTION, MODULE, Fault
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import Import, add_import, imported_by, imports, refer
from progfix_mutators.code.names import scope_at, uses
from progfix_mutators.code.project import Project
from progfix_mutators.code.scopes import module_scope
from progfix_mutators.code.trees import RECEIVERS, Definition, Function, own_nodes
from progfix_mutators.code.writing import at_start, literal, renamed

STARTING_VALUES = ("0", "[]", '""', "None", "{}", "set()", "False", "1")
TYPES = ("str", "int", "float", "bytes", "dict", "list", "bool")
CONSTANTS = ("None", "True", "False")


def undefined_name(incident: Incident) -> Iterator[Mend]:
    name, site = incident.fault.missing, incident.site
    if not incident.is_a("NameError") or not name or not site.ed.file:
        return
    nodes = [node for node in site.parts(ast.Name) if node.id == name]
    if not nodes:
        return
    node = site.focus if isinstance(site.focus, ast.Name) and site.focus.id == name else nodes[0]
    local = incident.is_a("UnboundLocalError") or scope_at(site.ed, node).owner(name)
    if not incident.is_a("UnboundLocalError"):
        yield from _imported(incident, site.ed, name)
        yield from _defined_later(incident, site, node)
    yield from _unassigned(incident, site, node) if local else _unbound(incident, site, node)
    yield from _respelt(site, node)
    yield from _started(site, node)


def wanted_imports(observation: Observation, faults: Iterable[Fault]) -> Iterator[Mend]:
    """For each undefined name, the likeliest import of it."""
    for fault in faults:
        incident = Incident(fault, observation, Project(observation.variant.texts))
        for site in (each for each in incident.sites[-1:] if each.ed.file and fault.missing):
            yield from itertools.islice(_imported(incident, site.ed, fault.missing), 1)


def _imported(incident: Incident, ed: Editor, name: str) -> Iterator[Mend]:
    files = incident.project.texts
    for rank, wanted in enumerate(providers(incident, ed, name)):
        cost, splices = SURE + NEXT * rank, add_import(ed, wanted, files)
        if wanted.name and not wanted.alias:
            spelt, needed = refer(ed, wanted.module, name, files)
            if spelt != name and not needed:  # the file reaches this module's names through the module
                everywhere = [ed.replace(each, spelt) for each in uses(ed, name, None)]
                yield Mend(
                    cost - NEXT / 2, f"write `{spelt}`, since `{name}` alone is not defined", everywhere
                )
        why = f"add `{wanted}`, since `{name}` is not defined"
        for held, statement in imports(ed).items():
            guard = ed.parents[statement]
            if held.local == name and isinstance(guard, ast.If) and len(statement.names) == 1:
                splices = [*splices, ed.remove(statement if guard.body[1:] or guard.orelse else guard)]
        yield Mend(cost, why, splices, list(_same_lack(incident, ed, wanted)))


def _same_lack(incident: Incident, ed: Editor, wanted: Import) -> Iterator[Splice]:
    for other in incident.project.editors(wanted.local):
        starred = any(each.name == "*" for each in imports(other))
        if other is not ed and not starred and wanted.local in module_scope(other.text).unbound:
            yield from add_import(other, wanted, incident.project.texts)


def _defined_later(incident: Incident, site: Site, node: ast.Name) -> Iterator[Mend]:
    ed, name = site.ed, node.id
    for each in (node, *ed.ancestors(node)):
        parent = ed.parents.get(each)
        if each in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            why = f"postpone annotations, since `{name}` is not defined when they are read"
            future = add_import(ed, Import("__future__", "annotations"), incident.project.texts)
            later = name in module_scope(ed.text).bound
            yield Mend(SURE / 2 if later else POSSIBLE, why, future)
            yield Mend(LIKELY if later else POSSIBLE, why, [ed.replace(each, literal(ed, ed.source(each)))])
    top = [site.statement, *ed.ancestors(site.statement)][-2]
    for later_one in ed.tree.body[ed.tree.body.index(top) + 1 :] if isinstance(top, ast.stmt) else ():
        if name in _bound_by(later_one) and isinstance(top, ast.stmt):
            gap = "\n\n" * isinstance(later_one, Definition)
            above = ed.tree.body[ed.tree.body.index(later_one) - 1]
            cut = ed.splice(ed.insert_after(above, "").end, ed.insert_after(later_one, "").end, "", later_one)
            moved = [ed.insert_before(top, ed.source(later_one) + gap), cut]
            yield Mend(LIKELY, f"define `{name}` before it is used", moved)


def _bound_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return []


def _unbound(incident: Incident, site: Site, node: ast.Name) -> Iterator[Mend]:
    """Nothing in the file binds it."""
    ed, name, function = site.ed, node.id, site.function
    owner, everywhere = incident.fault.owner, uses(ed, name, None)
    here = [each for each in everywhere if function and function in ed.ancestors(each)] or [node]
    if owner and any(member.name == name for member in owner.members):
        receiver = "self" if "self" in site.frame.names else "cls"
        cls = ed.enclosing(node, ast.ClassDef)
        rest = [each for each in everywhere if each not in here and ed.enclosing(each, ast.ClassDef) is cls]
        rest = [each for each in rest if scope_at(ed, each).owner(receiver)]
        first, others = ([ed.replace(each, f"{receiver}.{name}") for each in part] for part in (here, rest))
        yield Mend(SURE / 2, f"write `{receiver}.{name}`, since `{name}` alone is not defined", first, others)
    elif (cls := ed.enclosing(node, ast.ClassDef)) and any(name in _bound_by(each) for each in cls.body):
        splices = [ed.replace(each, f"{cls.name}.{name}") for each in here]
        yield Mend(SURE, f"write `{cls.name}.{name}`, since `{name}` alone is not defined", splices)
    if (handler := ed.enclosing(node, ast.ExceptHandler)) and handler.type and not handler.name:
        end = ed.span(handler.type)[1]
        yield Mend(LIKELY, f"name the exception `{name}`", [ed.splice(end, end, f" as {name}", handler)])
    if function and name in RECEIVERS:
        static = [each for each in function.decorator_list if ast.unparse(each) == "staticmethod"]
        splices = [ed.add(function, name, 0)]
        for each in static:
            start, end = ed.span(each)[0] - 1, ed.span(function)[0]
            splices.append(
                ed.replace(each, "classmethod") if name == "cls" else ed.splice(start, end, "", each)
            )
        yield Mend(LIKELY, f"give `{function.name}` the `{name}` that it uses", splices)
    elif function:
        yield from _passed_in(incident, site, function, name)
    if isinstance(ed.parents[node], ast.Subscript | ast.Compare | ast.Dict | ast.keyword):
        yield Mend(
            PLAUSIBLE, f"quote `{name}`, which is not defined", [ed.replace(node, literal(ed, name, node))]
        )
    # Names from other languages and older Pythons, such as `null` and `unicode`.
    parent = ed.parents[node]
    typed = isinstance(parent, ast.Tuple | ast.Call)
    for rank, other in enumerate((*TYPES, *CONSTANTS) if typed else CONSTANTS):
        splices = [ed.replace(each, other) for each in everywhere]
        yield Mend(PLAUSIBLE + NEXT * rank, f"use `{other}` for `{name}`, which is not defined", splices)


def _passed_in(incident: Incident, site: Site, function: Function, name: str) -> Iterator[Mend]:
    calls = list(incident.project.calls(function.name))
    if calls and all(scope_at(ed, call).owner(name) for ed, call in calls):
        passing = [ed.add(call, f"{name}={name}" if call.keywords else name) for ed, call in calls]
        why = f"pass `{name}` to `{function.name}`, which uses its caller's variable"
        yield Mend(LIKELY, why, [site.ed.add(function, name), *passing])


def _unassigned(incident: Incident, site: Site, node: ast.Name) -> Iterator[Mend]:
    """It is a variable of this function, which has no value yet."""
    ed, name, function = site.ed, node.id, site.function
    scope = scope_at(ed, node).owner(name)
    if function is None or scope is None or scope.node is not function or scope.parent is None:
        return
    outer = scope.parent.owner(name) if not isinstance(scope.parent.node, ast.ClassDef) else None
    outer = outer or module_scope(ed.text).owner(name)
    mine = uses(ed, name, scope)
    for statement in own_nodes(function):
        if isinstance(statement, ast.Import | ast.ImportFrom) and outer:
            if [each.local for each in imported_by(statement)] == [name]:
                yield Mend(
                    SURE / 2, f"drop the import that hides the module's `{name}`", [ed.remove(statement)]
                )
                return
    if site.frame.names.get(name) in (FUNCTION, CLASS, MODULE) or (not outer and hasattr(builtins, name)):
        stores = [each for each in mine if isinstance(each.ctx, ast.Store)]
        first = min((ed.line(each) for each in stores), default=0)
        local = [each for each in mine if each in stores or ed.line(each) > first]
        local = [each for each in local if getattr(ed.parents[each], "func", None) is not each]
        why = f"rename the variable that hides `{name}`"
        yield Mend(SURE, why, [ed.replace(each, f"{name}_value") for each in local])
    elif outer:
        word = "nonlocal" if outer.parent else "global"
        declared = next((each for each in function.body if type(each).__name__.lower() == word), None)
        splice = ed.replace(declared, f"{ed.source(declared)}, {name}") if declared else None
        why = f"declare `{name}` {word}, since assigning to it made it local"
        yield Mend(SURE, why, [splice or at_start(ed, function, f"{word} {name}")])
    cls = ed.parents[function]
    if isinstance(cls, ast.ClassDef) and "self" in site.frame.names:
        stored = (each for each in ast.walk(cls) if isinstance(each, ast.Attribute))
        if any(each.attr == name for each in stored) or any(name in _bound_by(each) for each in cls.body):
            splices = [ed.replace(each, f"self.{name}") for each in mine]
            yield Mend(SURE, f"write `self.{name}`, since `{name}` alone has no value", splices)


def _respelt(site: Site, node: ast.Name) -> Iterator[Mend]:
    ed, name = site.ed, node.id
    scope = scope_at(ed, node)
    everywhere = uses(ed, name, None) if not scope.owner(name) else [node]
    visible = [*site.frame.names, *(each for each in dir(builtins) if each[0] != "_")]
    alike = nearest(name, visible)
    # A variable that is set and never read is likely to be the one that was meant, whatever its name.
    unread = sorted(each for each in scope.bound - scope.read_within if each in site.frame.names)
    unread = [each for each in unread if scope.parent and each not in ("self", "cls", "_")]
    costs = {other: cost for cost, other in alike}
    costs |= {other: min(costs.get(other, PLAUSIBLE), PLAUSIBLE) - 2 * NEXT for other in unread}
    for other, cost in costs.items():
        owner = scope.owner(other)
        same = [each for each in everywhere if scope_at(ed, each).owner(other) is owner]
        why = f"use `{other}` in place of `{name}`, which is not defined"
        # Where the rest of the code agrees on one spelling, it is the definition that slipped.
        if other in unread and same[1:] and (stores := uses(ed, other, owner)):
            yield Mend(
                cost - NEXT, f"spell `{other}` as its uses do", [renamed(ed, each, name) for each in stores]
            )
        yield Mend(cost, why, [ed.replace(node, other)], [ed.replace(each, other) for each in same])


def _started(site: Site, node: ast.Name) -> Iterator[Mend]:
    """Give a variable a first value, ahead of the loop or branch that changes it."""
    ed, function = site.ed, site.function
    body = (function or ed.tree).body
    mentions = (each for each in body if any(getattr(n, "id", None) == node.id for n in ast.walk(each)))
    first, parent = next(mentions, None), ed.parents[node]
    if first is None or getattr(parent, "func", None) is node:
        return
    for rank, start in enumerate(STARTING_VALUES):
        kind = type(ast.literal_eval(start))
        if isinstance(parent, ast.Attribute):
            cost = FAIR if hasattr(kind, parent.attr) and kind is not str else None
        elif isinstance(parent, ast.Subscript) and parent.value is node:
            cost = FAIR if kind is dict else None
        else:
            cost = (FAIR if isinstance(parent, ast.AugAssign) else PLAUSIBLE) + NEXT * rank
            cost -= 2 * NEXT * rank * (start == "None" and not isinstance(parent, ast.AugAssign | ast.BinOp))
        if cost:
            why = f"start `{node.id}` at `{start}`, since it is read before it is set"
            yield Mend(cost, why, [ed.insert_before(first, f"{node.id} = {start}")])
