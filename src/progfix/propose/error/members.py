"""An attribute that is not there: use another, find where it went, or see that it is set."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from progfix.propose.error import classes
from progfix.propose.error.leftovers import left_over
from progfix.propose.error.renames import renames, stand_ins
from progfix.propose.symptom import Symptom, signature_of
from progfix.worker.errors.records import CLASS, INSTANCE, MODULE, Member, Value
from progfix_mutators.code import calls, names, references, spelling, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import (
    Import,
    add_import,
    imports,
    refer,
    resolved,
    swapped_import,
    unused_imports,
)
from progfix_mutators.code.precedence import argument, operand
from progfix_mutators.code.project import Mention
from progfix_mutators.code.writing import literal, quoted, renamed
from progfix_mutators.evidence import GUESS, Offer, in_each_place

Use = tuple[Editor, ast.Attribute]
MEMBERS_OFFERED = 8  # of those whose names are unlike the missing one


def missing_attribute(symptom: Symptom) -> Iterator[Offer]:
    at, owner = symptom.at, symptom.fault.owner
    node = next((each for each in at.parts(ast.Attribute) if each.attr == symptom.fault.missing), None)
    if (
        not symptom.is_a("AttributeError")
        or node is None
        or "None" in symptom.words
        or "NoneType" in symptom.words
    ):
        return
    homes = _homes(symptom, node)
    members = {name: (ed, home) for ed, home in reversed(homes) for name in references.members(ed, home)}
    for found in stand_ins(symptom, node.attr, members):
        yield from renames(symptom, *members[found[0]], Mention(at.ed, node), found)
    if at.ed.file:
        here = [each for ed, each in _same_attribute(symptom, node) if ed is at.ed]
        yield from left_over(symptom, node, [node, *here])
    if owner and at.ed.file:
        same = [(at.ed, node), *_same_attribute(symptom, node)]
        yield from _moved(symptom, owner, same) if owner.role == MODULE else ()
        yield from _other_owner(symptom, owner, same)
        yield from _other_member(owner, same)
        if owner.role == INSTANCE and (names.call_of(at.ed, node) or not trees.is_own(node)):
            yield from _as_function(symptom, same)
    lineage = [(ed, home) for ed, home in homes if isinstance(home, ast.ClassDef)]
    yield from classes.never_set(symptom, lineage, node.attr)


def _homes(symptom: Symptom, node: ast.Attribute) -> list[tuple[Editor, ast.AST]]:
    """The project's module, or its classes, in which the attribute was sought."""
    project, owner, ed = symptom.project, symptom.fault.owner, symptom.at.ed
    dotted = owner.name if owner and owner.role == MODULE else project.dotted(ed, node.value)
    if module := dotted and project.module(dotted, ed):
        return [(module, module.tree)]
    if owner:
        return [each for each in project.defined(owner.defined) if isinstance(each[1], ast.ClassDef)]
    own = ed.enclosing(node, ast.ClassDef) if trees.is_own(node) else None
    return [
        each
        for pair in ([(ed, own)] if own else symptom.named_classes[:1])
        for each in project.lineage(*pair)
    ]


def _same_attribute(symptom: Symptom, node: ast.Attribute) -> Iterator[Use]:
    """Other reads of the attribute that are sure to be of the same thing."""
    project, owner, home = symptom.project, symptom.fault.owner, symptom.at.ed
    is_extinct = symptom.fault.extinct and not project.definitions(node.attr)
    for ed, other in project.nodes(node.attr, ast.Attribute):
        kind = symptom.proposer.ranker.evidence.kinds.get(ed.file, {}).get(
            (ed.line(other), trees.spelling(other.value))
        )
        if (dotted := project.dotted(home, node)) or project.dotted(ed, other):
            is_sure = project.dotted(ed, other) == dotted
        elif trees.is_own(node) and trees.is_own(other):
            is_sure = ed.enclosing(other, ast.ClassDef) is home.enclosing(node, ast.ClassDef)
        else:
            is_sure = kind == owner.kind if kind and owner else is_extinct
        if is_sure and other is not node and isinstance(other.ctx, ast.Load):
            yield ed, other


def _lacks(owner: Value, name: str) -> str:
    return f"`{owner.name if owner.role == MODULE else owner.name.rpartition('.')[2]}` has no `{name}`"


def _suits(member: Member, call: ast.Call | None) -> bool:
    taken = signature_of(member)
    return not member.called if call is None else member.called and (not taken or taken.fits(call))


def _other_member(owner: Value, same: list[Use]) -> Iterator[Offer]:
    """By spelling, and then by what else speaks for a member: its documentation may name the old one."""
    old, call = same[0][1].attr, names.call_of(*same[0])
    members = {each.name: each for each in owner.members}
    public = [each for each in owner.members if each.name[0] != "_" and _suits(each, call)]
    public.sort(key=lambda each: (not each.mentions, -spelling.likeness(old, each.name)))
    near = spelling.nearest(old, members)
    for name in dict.fromkeys([*near, *(each.name for each in public[:MEMBERS_OFFERED])]):
        member, why = members[name], f"use `{name}`, since {_lacks(owner, old)}"
        features = {
            "likeness": spelling.likeness(old, name),
            "guess": float(name not in near and not member.mentions),
        }
        if _suits(member, call) or not call:
            yield in_each_place("rename the uses", why, [[renamed(*use, name)] for use in same], features)
        if member.called and not call:  # what was a property is now a method, or the other way round
            yield in_each_place("call it", why, [[renamed(*use, f"{name}()")] for use in same], features)
        elif call and not member.called and not trees.items(call):
            places = [
                [ed.replace(names.call_of(ed, x) or x, f"{operand(ed, x.value)}.{name}")] for ed, x in same
            ]
            yield in_each_place("read it", why, places, features)


def _moved(symptom: Symptom, owner: Value, same: list[Use]) -> Iterator[Offer]:
    old, files = same[0][1].attr, symptom.project.texts
    by_file = {ed: [node for other, node in same if other is ed] for ed, _ in same}

    def imported_too(ed: Editor, module: str) -> list[Splice]:
        """A module of the package: in its place, if the file wants nothing else of the package."""
        if Import(owner.name) in unused_imports(ed, by_file[ed]) and Import(module) not in imports(ed):
            return swapped_import(ed, Import(owner.name), Import(module), files)
        return add_import(ed, Import(module), files)

    for module in symptom.fault.modules:
        why = f"import `{module}`, which `{owner.name}` does not load by itself"
        yield in_each_place("import", why, [imported_too(ed, module) for ed in by_file], {})
    for home in (each for each in symptom.fault.homes if each != owner.name):
        places = []
        for ed, nodes in by_file.items():
            spelt, needed = refer(ed, home, old, files)
            if home.startswith(f"{owner.name}.") and trees.spelling(nodes[0].value) == owner.name:
                spelt, needed = f"{home}.{old}", imported_too(ed, home)
            elif spelt == old and needed and (unused := unused_imports(ed, nodes)):
                needed = swapped_import(ed, unused[0], Import(home, old), files)
            places.append([*(ed.replace(node, spelt) for node in nodes), *needed])
        is_far = home.partition(".")[0] != owner.name.partition(".")[0]
        yield in_each_place(
            "import", f"take `{old}` from `{home}`, since {_lacks(owner, old)}", places, {"guess": is_far}
        )
    if hasattr(builtins, old):
        why = f"use the built-in `{old}`, since {_lacks(owner, old)}"
        yield in_each_place("import", why, [[ed.replace(each, old)] for ed, each in same], {})


def _other_owner(symptom: Symptom, owner: Value, same: list[Use]) -> Iterator[Offer]:
    """The attribute is right, and was asked of something next to what has it."""
    ed, node = same[0]
    old, lacks = node.attr, _lacks(owner, node.attr)
    holders = [
        x
        for x in owner.members
        if x.holds and "module" not in x.kinds and (trees.is_own(node) or x.name[0] != "_")
    ]
    holders.sort(
        key=lambda each: (
            each.name != owner.name.rpartition(".")[2],
            not set(each.kinds[:1]).isdisjoint(dir(builtins)),
        )
    )
    for each in holders[:MEMBERS_OFFERED]:
        places = [[renamed(*use, f"{each.name}.{old}")] for use in same]
        yield in_each_place("ask a member", f"ask `{each.name}` for `{old}`, since {lacks}", places, {})
    if old in (keys := owner.keys or ()) and not names.call_of(ed, node):
        near = (
            each
            for each in ast.walk(symptom.at.function or symptom.at.statement)
            if isinstance(each, ast.Attribute)
        )
        keyed = (x for x in near if x.attr in keys and trees.shape(x.value) == trees.shape(node.value))
        splices = [ed.replace(x, f"{operand(ed, x.value)}[{literal(ed, x.attr, x)}]") for x in keyed]
        yield Offer("look up a key", f"look up the key `{old}`, since {lacks}", splices)
    if owner.role == CLASS and (module := owner.name.rpartition(".")[0]) and not owner.defined:
        # `datetime.timedelta`, where `datetime` is the class and not its module
        spelt, needed = resolved(ed, f"{module}.{old}", symptom.project.texts)
        splices = [ed.replace(each, spelt) for other, each in same if other is ed] + needed
        yield Offer("import", f"write `{spelt}`, since {quoted(node.value)} is already the class", splices)


def _as_function(symptom: Symptom, same: list[Use]) -> Iterator[Offer]:
    """What is no method of the object may be a function that takes it."""
    (ed, node), package, functions = same[0], symptom.fault.package, symptom.at.callables
    old, call = node.attr, names.call_of(ed, node)
    for member in package.members if package and call else ():
        if member.called and member.name[0].islower() and (member.name == old or member.mentions):
            places = [_through(symptom, *use, f"{package and package.name}.{member.name}") for use in same]
            why = f"use the function `{member.name}`, since the method `{old}` is gone"
            yield in_each_place(
                "call a function", why, places, {"likeness": spelling.likeness(old, member.name)}
            )
    given = [argument(ed, node.value), *map(ed.source, trees.items(call))]
    alike = [old] if old in functions else spelling.nearest(old, functions if call else (), most=2)
    for name in dict.fromkeys([*alike, *(() if given[1:] else ("len", "str", "list"))]):
        code = f"{name}({', '.join(given)})"
        why, features = f"write {quoted(code)}, since `{old}` is no method", {} if name in alike else GUESS
        yield Offer("call a function", why, [ed.replace(call or node, code)], (), features)


def _through(symptom: Symptom, ed: Editor, node: ast.Attribute, dotted: str) -> list[Splice]:
    """`a.f(b)` as `f(a, b)`, or as `g([a, b])` where another function gathers several of a kind."""
    if not (call := names.call_of(ed, node)) or calls.unpacks(call):
        return []
    function, needed = resolved(ed, dotted, symptom.project.texts)
    given = ", ".join(map(ed.source, [node.value, *call.args]))
    given = given if dotted.endswith(f".{node.attr}") else f"[{given}]"
    return [ed.replace(call, f"{function}({', '.join([given, *map(ed.source, call.keywords)])})"), *needed]
