"""Errors whose cause is in a class statement: what `__init__` left unset, and what a class lacks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from progfix.propose.errors.incident import Incident
from progfix.propose.errors.spelling import nearest
from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, SURE, Mend
from progfix.worker.errors.records import INSTANCE
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import resolved
from progfix_mutators.code.names import inside, uses
from progfix_mutators.code.trees import Function, last_name, methods, own_nodes, parameters
from progfix_mutators.code.writing import at_start, decorated, indentation_step, renamed

STARTING_VALUES = ("[]", "{}", "0", "None", "set()", "False")
MISSPELT = 0.8  # a method must be this like a wanted one to be renamed to it
SLIPPED = 0.7  # less will do where nothing uses the old spelling
RENAMED = 0.4  # and less still where the message names the method
# What Python says when a class lacks a special method, and that method.
PROTOCOLS = {
    r"takes no arguments": "__init__",
    r"has no len\(\)": "__len__",
    r"is not iterable": "__iter__",
    r"is not an iterator|non-iterator": "__next__",
    r"is not subscriptable": "__getitem__",
    r"does not support item assignment": "__setitem__",
    r"is not callable": "__call__",
    r"context manager protocol": "__enter__",
    r"'[<>]' not supported": "__lt__",
}


def never_set(incident: Incident) -> Iterator[Mend]:
    """An instance of one of the project's classes lacks an attribute."""
    owner, name = incident.fault.owner, incident.fault.missing
    if not incident.is_a("AttributeError") or not owner or not isinstance(name, str):
        return
    if private := re.fullmatch(r"_[^_]\w*?(__\w+)", name):
        found = incident.project.nodes(private[1], ast.Attribute, ast.stmt)
        why = f"call it `{private[1][1:]}`, since two underscores hide it from other classes"
        yield Mend(SURE, why, [renamed(ed, node, private[1][1:]) for ed, node in found])
        return
    classes = incident.project.classes(owner.defined if owner else ())
    for index, (ed, cls) in enumerate(classes):
        yield from _misspelt_method(ed, cls, "__init__")
        yield from _misspelt_definition(incident, ed, cls, name)
        if (init := methods(cls).get("__init__")) and init.args.args and owner.role == INSTANCE:
            bases = [methods(base).get("__init__") for _, base in classes[index + 1 :]]
            yield from _base_initialised(ed, cls, init, next(filter(None, bases), None), name)
            yield from _set_in(incident, ed, init, name)


def _base_initialised(
    ed: Editor, cls: ast.ClassDef, init: Function, base: Function | None, name: str
) -> Iterator[Mend]:
    calls = [each for each in ast.walk(init) if isinstance(each, ast.Call) and last_name(each) == "__init__"]
    why = f"run the base class's `__init__` first, since `{name}` is not set"
    if not cls.bases:
        return
    if calls:
        if (statement := ed.parents[calls[0]]) in init.body[1:] and isinstance(statement, ast.Expr):
            yield Mend(FAIR, why, [at_start(ed, init, ed.source(statement)), ed.remove(statement)])
        return
    own, given = [each.arg for each, _ in parameters(init)[1:]], list[str]()
    for index, (each, default) in enumerate(parameters(base)[1:] if base else []):
        if each.arg in own and base and each not in (base.args.vararg, base.args.kwarg):
            in_turn = index == len(given) and each not in base.args.kwonlyargs and not default
            given.append(each.arg if in_turn else f"{each.arg}={each.arg}")
    given += [f"*{init.args.vararg.arg}"] if init.args.vararg else []
    given += [f"**{init.args.kwarg.arg}"] if init.args.kwarg else []
    sets = base is None or any(getattr(each, "attr", None) == name for each in ast.walk(base))
    yield Mend(SURE / 2 if sets else FAIR, why, [at_start(ed, init, f"super().__init__({', '.join(given)})")])


def _set_in(incident: Incident, ed: Editor, init: Function, name: str) -> Iterator[Mend]:
    me, why = init.args.args[0].arg, f"set `{name}` in `__init__`, since it is read before anything sets it"
    scope = inside(ed, init)
    stores = [each for each in own_nodes(init) if isinstance(each, ast.Assign | ast.AnnAssign)]
    last = next((each for each in reversed(init.body) if each in stores), None)

    def added(code: str) -> Splice:
        in_init = any(site.function is init for site in incident.sites)
        return ed.insert_after(last, code) if last and not in_init else at_start(ed, init, code)

    local = uses(ed, name.lstrip("_"), scope)
    if any(isinstance(each.ctx, ast.Store) for each in local):
        splices = [ed.replace(each, f"{me}.{name}") for each in local]
        yield Mend(SURE, f"keep `{name}` on `{me}`, since `__init__` sets only a local variable", splices)
    given = [each.arg for each, _ in parameters(init)[1:]]
    for cost, parameter in [(SURE, name)] if name in given else nearest(name, given, MISSPELT):
        yield Mend(
            cost + NEXT * (1 + 3 * (parameter in scope.read)), why, [added(f"{me}.{name} = {parameter}")]
        )
    for statement in stores:  # it is set, but only after the call that reads it
        if statement in init.body[1:] and any(_stores(each, name) for each in ast.walk(statement)):
            reader = next((site.statement for site in incident.sites if site.function is init), None)
            if reader in init.body and reader and reader.lineno < statement.lineno:
                yield Mend(SURE, why, [ed.insert_before(reader, ed.source(statement)), ed.remove(statement)])
    elsewhere = any(_stores(each, name) for each in ast.walk(ed.parents[init]))
    for rank, start in enumerate(STARTING_VALUES if name not in given else ()):
        cost = PLAUSIBLE + NEXT * rank - 4 * NEXT * (elsewhere and start == "None")
        yield Mend(cost, why, [added(f"{me}.{name} = {start}")])


def _stores(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == name and isinstance(node.ctx, ast.Store)


def _misspelt_definition(incident: Incident, ed: Editor, cls: ast.ClassDef, name: str) -> Iterator[Mend]:
    """If only its definition has a spelling, and the uses agree on another, it is that which slipped."""
    project = incident.project
    stored = [each.attr for each in ast.walk(cls) if isinstance(each, ast.Attribute)]
    asked = len(list(project.nodes(name, ast.Attribute)))
    for cost, other in nearest(name, [*methods(cls), *stored], SLIPPED):
        bearers = [(e, n) for e, n in project.nodes(other, ast.stmt, ast.Attribute, ast.keyword)]
        if len(bearers) == 1 and (isinstance(bearers[0][1], ast.stmt) or _stores(bearers[0][1], other)):
            # An attribute that is set from a parameter is meant to bear that one's name.
            source = getattr(ed.parents.get(bearers[0][1]), "value", None)
            agrees = asked > 1 or getattr(source, "id", None) == name
            why = f"spell `{other}` as it is used, `{name}`"
            yield Mend(cost + (-NEXT if agrees else 2 * NEXT), why, [renamed(*bearers[0], name)])


def _misspelt_method(ed: Editor, cls: ast.ClassDef, wanted: str, least: float = MISSPELT) -> Iterator[Mend]:
    for cost, name in nearest(wanted, methods(cls), least) if wanted not in methods(cls) else ():
        why = f"call the method `{wanted}`, since nothing looks for `{name}`"
        yield Mend(cost - NEXT, why, [renamed(ed, methods(cls)[name], wanted)])


def incomplete_class(incident: Incident) -> Iterator[Mend]:
    """The message names one of the project's classes, which cannot do what was asked of it."""
    if not incident.is_a("TypeError"):
        return
    project = incident.project
    named = [
        pair
        for word in sorted(incident.words)
        if word[0].isupper()
        for pair in project.nodes(word, ast.ClassDef)
    ]
    for ed, cls in named:
        for pattern, method in PROTOCOLS.items():
            yield from _misspelt_method(ed, cls, method) if incident.says(pattern) else ()
        if abstract := incident.says(r"abstract methods? (.+)"):
            for name in abstract[1].replace("'", "").split(", "):
                yield from _misspelt_method(ed, cls, name, RENAMED)
        marks = [each for each in cls.decorator_list if last_name(each) == "dataclass"]
        if incident.says("takes no arguments") and any(isinstance(each, ast.AnnAssign) for each in cls.body):
            spelt, needed = resolved(ed, "dataclasses.dataclass", project.texts)
            why = f"make `{cls.name}` a dataclass, since it has fields and no `__init__`"
            yield Mend(SURE, why, [*needed, decorated(ed, cls, spelt)])
        for pattern, option in (("unhashable", "frozen"), ("not supported between", "order")):
            for mark in marks if incident.says(pattern) else ():
                splice = (
                    ed.add(mark, f"{option}=True")
                    if isinstance(mark, ast.Call)
                    else ed.replace(mark, f"{ed.source(mark)}({option}=True)")
                )
                yield Mend(LIKELY, f"give the dataclass `{cls.name}` `{option}=True`", [splice])
        if incident.says("unhashable") and (equal := methods(cls).get("__eq__")):
            me = equal.args.args[0].arg
            read = (each for each in ast.walk(equal) if isinstance(each, ast.Attribute))
            fields = list(dict.fromkeys(ast.unparse(each) for each in read if ast.unparse(each.value) == me))
            key = fields[0] if len(fields) == 1 else f"({', '.join(fields)})"
            step = indentation_step(ed, equal.body[0])
            code = f"\ndef __hash__({me}):\n{step}return hash({key})"
            why = f"hash `{cls.name}` by what it compares, since defining `__eq__` took its hash away"
            yield Mend(SURE, why, [ed.insert_after(equal, code)])


def own_property(incident: Incident) -> Iterator[Mend]:
    """A property that is assigned to and has no setter, or that reads or sets itself without end."""
    site = incident.site
    if not (incident.is_a("RecursionError") or incident.says("has no setter|can't set attribute")):
        return
    ed, cls = site.ed, site.ed.enclosing(site.statement, ast.ClassDef)
    defs = [each for each in cls.body if isinstance(each, Function)] if cls else []
    for name in {
        each.name for each in defs if any(last_name(mark) == "property" for mark in each.decorator_list)
    }:
        if not any(each.attr == name for at in incident.sites[-2:] for each in at.parts(ast.Attribute)):
            continue
        accessors = [each for each in defs if each.name == name]
        found = [(each, node) for each in defs for node in ast.walk(each) if isinstance(node, ast.Attribute)]
        splices = [
            renamed(ed, node, f"_{name}")
            for each, node in found
            if ast.unparse(node) == f"self.{name}"
            if each in accessors or (len(accessors) == 1 and _stores(node, name))
        ]
        yield Mend(SURE, f"keep the value in `_{name}`, since `{name}` is the property itself", splices)
