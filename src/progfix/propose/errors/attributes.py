"""An attribute that is not there: respell it, find where it went, or see that it is set."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection, Iterator

from progfix.propose.errors.incident import Incident, Site
from progfix.propose.errors.spelling import ALIKE, FUNCTIONS_OFFERED, nearest, spelling_cost
from progfix.propose.mends import FAIR, LESS, LIKELY, NEXT, POSSIBLE, SURE, Mend, in_each_place
from progfix.worker.errors.records import CLASS, INSTANCE, MODULE, Member, Value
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
from progfix_mutators.code.spelling import likeness
from progfix_mutators.code.writing import literal, quoted, renamed

Use = tuple[Editor, ast.Attribute]
RIVAL = 0.7  # likeness
MEMBERS_OFFERED = 8  # of those whose names are unlike the missing one


def missing_attribute(incident: Incident) -> Iterator[Mend]:
    fault, site = incident.fault, incident.site
    if not incident.is_a("AttributeError") or not isinstance(fault.missing, str) or not fault.owner:
        return
    nodes = [node for node in site.parts(ast.Attribute) if node.attr == fault.missing]
    node = next((each for each in nodes if each is site.focus), nodes[0] if nodes else None)
    if node is None or not site.ed.file or fault.owner.kind == "NoneType":
        return
    same = [(site.ed, node), *same_attribute(incident, site, node)]
    yield from _other_member(incident, fault.owner, same)
    yield from _moved(incident, fault.owner, same) if fault.owner.role == MODULE else ()
    yield from _other_owner(incident, fault.owner, same)
    yield from _as_function(incident, same) if fault.owner.role == INSTANCE else ()


def same_attribute(incident: Incident, site: Site, node: ast.Attribute) -> Iterator[Use]:
    """Other reads of the attribute that are sure to be of the same thing."""
    project, owner = incident.project, incident.fault.owner
    dotted, receiver = project.dotted(site.ed, node), ast.unparse(node.value)
    extinct = incident.fault.extinct and not project.binds(node.attr)
    for ed, other in project.nodes(node.attr, ast.Attribute):
        if other is node or not isinstance(other.ctx, ast.Load):
            continue
        if dotted or project.dotted(ed, other):
            sure = project.dotted(ed, other) == dotted
        elif ast.unparse(other.value) == receiver and receiver.partition(".")[0] == "self":
            sure = ed.enclosing(other, ast.ClassDef) is site.ed.enclosing(node, ast.ClassDef)
        else:
            seen = incident.observation.kinds.get(ed.file, ())
            at = ed.line(other), ast.unparse(other.value)
            kinds = {kind.partition("[")[0] for line, name, kind in seen if (line, name) == at}
            sure = kinds == {owner.kind} if kinds and owner else extinct
        if sure:
            yield ed, other


def _call(ed: Editor, node: ast.AST) -> ast.Call | None:
    parent = ed.parents[node]
    return parent if isinstance(parent, ast.Call) and parent.func is node else None


def _suits(member: Member, call: ast.Call | None) -> bool:
    if call is None:
        return True
    spread = any(isinstance(each, ast.Starred) for each in call.args) or not all(k.arg for k in call.keywords)
    names = [each.arg or "" for each in call.keywords]
    return member.called and (spread or not member.signature or member.signature.fits(len(call.args), names))


def _lacks(owner: Value, name: str) -> str:
    return f"`{owner.name.rpartition('.')[2] if owner.role != MODULE else owner.name}` has no `{name}`"


def _other_member(incident: Incident, owner: Value, same: list[Use]) -> Iterator[Mend]:
    ed, node = same[0]
    old, call = node.attr, _call(ed, node)
    members = {each.name: each for each in owner.members if _suits(each, call)}
    costs = {
        name: cost + 3 * NEXT * (members[name].called and not call and name[0].islower())
        for cost, name in nearest(old, members)
    }
    # The rest by what else speaks for them: their documentation, or that the project has no use of them.
    rest = [each for each in members.values() if each.name[0] != "_" and each.called == bool(call)]
    for member in sorted(rest, key=lambda each: (not each.mentions, -likeness(old, each.name)))[
        :MEMBERS_OFFERED
    ]:
        unused = owner.defined and not any(incident.project.nodes(member.name, ast.Attribute))
        cost = spelling_cost(old, member.name) + (-LESS if member.mentions or unused else LESS)
        costs[member.name] = min(costs.get(member.name, POSSIBLE + LESS), max(cost, FAIR))
    for name, cost in costs.items():
        why = f"use `{name}`, since {_lacks(owner, old)}"
        yield in_each_place(cost, why, [[renamed(*use, name)] for use in same])
    for member in owner.members:  # what was a method is now a property, or the other way round
        near = likeness(old, member.name) > ALIKE and member.name[0] != "_"
        if near and call and not (call.args or call.keywords or member.called):
            splices = [[e.replace(_call(e, n) or n, f"{operand(e, n.value)}.{member.name}")] for e, n in same]
        elif near and not call and member.called and member.signature and member.signature.fits(0, ()):
            splices = [[renamed(e, n, member.name + "()" * (not _call(e, n)))] for e, n in same]
        else:
            continue
        yield in_each_place(
            spelling_cost(old, member.name) + 2 * NEXT,
            f"use `{member.name}`, since {_lacks(owner, old)}",
            splices,
        )


def _moved(incident: Incident, owner: Value, same: list[Use]) -> Iterator[Mend]:
    old, files = same[0][1].attr, incident.project.texts
    editors = list(dict.fromkeys(ed for ed, _ in same))
    for module in incident.fault.modules:
        splices = [_imported_too(ed, owner.name, module, same, files) for ed in editors]
        yield in_each_place(SURE, f"import `{module}`, which `{owner.name}` does not load by itself", splices)
    for rank, home in enumerate(each for each in incident.fault.homes if each != owner.name):
        inner, splices = home.startswith(f"{owner.name}."), []
        for ed in editors:
            nodes = [node for other, node in same if other is ed]
            if inner and ast.unparse(nodes[0].value) == owner.name:
                spelt, needed = f"{home}.{old}", _imported_too(ed, owner.name, home, same, files)
            else:
                spelt, needed = refer(ed, home, old, files)
                for unused in unused_imports(ed, nodes)[:1] if spelt == old and needed else ():
                    needed = swapped_import(ed, unused, Import(home, old), files)
            splices.append([*(ed.replace(node, spelt) for node in nodes), *needed])
        related = inner or home.partition(".")[0] == owner.name.partition(".")[0]
        # A namesake in a corner of the library is less likely than a near spelling where it was sought.
        rivalled = nearest(old, (each.name for each in owner.members), least=RIVAL)
        cost = (SURE if related and not rivalled else FAIR) + NEXT * rank
        yield in_each_place(cost, f"take `{old}` from `{home}`, since {_lacks(owner, old)}", splices)


def _imported_too(
    ed: Editor, package: str, module: str, same: list[Use], files: Collection[str]
) -> list[Splice]:
    """Import a module of the package: in its place, if the file wants nothing else of the package."""
    mended = {node.value for _, node in same}
    others = any(
        isinstance(each, ast.Name) and each.id == package and each not in mended for each in ed.parents
    )
    if Import(package) in imports(ed) and not others and Import(module) not in imports(ed):
        return swapped_import(ed, Import(package), Import(module), files)
    return add_import(ed, Import(module), files)


def _other_owner(incident: Incident, owner: Value, same: list[Use]) -> Iterator[Mend]:
    """The attribute is right, and was asked of something next to what has it."""
    (ed, node), site, files = same[0], incident.site, incident.project.texts
    old, lacks = node.attr, _lacks(owner, node.attr)
    inside = ast.unparse(node.value) == "self"
    holding = [each for each in owner.members if each.holds and (inside or each.name[0] != "_")]
    holding = [each for each in holding if "module" not in each.kinds]  # those are among the homes
    holding.sort(key=lambda each: any(kind in dir(builtins) for kind in each.kinds))  # accessors before data
    holders = [each.name for each in holding]
    holders.sort(key=lambda name: name != owner.name.rpartition(".")[2])
    for rank, name in enumerate(dict.fromkeys(holders[:MEMBERS_OFFERED])):
        splices = [[renamed(*use, f"{name}.{old}")] for use in same]
        yield in_each_place(LIKELY + NEXT * rank, f"ask `{name}` for `{old}`, since {lacks}", splices)
    if owner.keys is not None and not _call(ed, node):
        keys = [(SURE, old)] if old in owner.keys else nearest(old, map(str, owner.keys))
        for cost, key in keys:
            yield Mend(
                cost, f"look up the key `{key}`, since {lacks}", list(_as_keys(site, node, owner, key))
            )
    if owner.role == CLASS and (module := owner.name.rpartition(".")[0]) and not owner.defined:
        # `datetime.timedelta`, where `datetime` is the class and not its module
        spelt, needed = resolved(ed, f"{module}.{old}", files)
        spelt, needed = (ed.source(node.value), []) if old == owner.kinds[0] else (spelt, needed)
        splices = [[ed.replace(each, spelt) for other, each in same if other is ed] + needed]
        yield in_each_place(
            SURE + NEXT, f"write `{spelt}`, since {quoted(node.value)} is already the class", splices
        )
    if owner.role == MODULE and old in dir(builtins):
        splices = [[other.replace(each, old)] for other, each in same]
        yield in_each_place(FAIR, f"use the built-in `{old}`, since {lacks}", splices)
    if (call := _call(ed, node)) and owner.role == INSTANCE:
        # A conversion, such as `decode`, of what is converted already.
        cost = LIKELY if old in ("decode", "encode") or likeness(old, owner.kind) > ALIKE else POSSIBLE
        if not isinstance(ed.parents[call], ast.Expr):
            yield Mend(cost, f"drop `.{old}()`, since {lacks}", [ed.replace(call, operand(ed, node.value))])


def _as_keys(site: Site, node: ast.Attribute, owner: Value, key: str) -> Iterator[Splice]:
    ed, receiver = site.ed, ast.unparse(node.value)
    for each in ast.walk(site.function or site.statement):
        if isinstance(each, ast.Attribute) and ast.unparse(each.value) == receiver:
            if each is node or (each.attr in (owner.keys or ()) and not _call(ed, each)):
                name = key if each is node else each.attr
                yield ed.replace(each, f"{operand(ed, each.value)}[{literal(ed, name, each)}]")


def _as_function(incident: Incident, same: list[Use]) -> Iterator[Mend]:
    """What is no method of the object may be a function that takes it."""
    (ed, node), package = same[0], incident.fault.package
    old, call = node.attr, _call(ed, node)
    given = [ed.source(each) for each in (*call.args, *call.keywords)] if call else []
    names = [each.arg or "" for each in call.keywords] if call else []
    receiver, count = argument(ed, node.value), len(call.args) if call else 0
    functions = incident.site.callables
    alike = [(SURE + NEXT, old)] if old in functions else nearest(old, functions, most=FUNCTIONS_OFFERED)
    for cost, name in [*alike, *((FAIR + NEXT, each) for each in ("len", "str", "list") if not given)]:
        code = f"{name}({', '.join([receiver, *given])})"
        yield Mend(
            cost + NEXT, f"write {quoted(code)}, since `{old}` is no method", [ed.replace(call or node, code)]
        )
    if call and count == 1 and not names:  # `parts.join(", ")`
        code = f"{operand(ed, call.args[0])}.{old}({receiver})"
        other = incident.site.value(call.args[0])
        if other and hasattr(getattr(builtins, other.kind, None), old):
            yield Mend(
                SURE,
                f"write {quoted(code)}, since it is the other that has `{old}`",
                [ed.replace(call, code)],
            )
        item = (
            ed.source(call.args[0]) if isinstance(call.args[0], ast.Constant) else operand(ed, call.args[0])
        )
        code = f"{item} in {operand(ed, node.value)}"
        if isinstance(parent := ed.parents[call], ast.UnaryOp) and isinstance(parent.op, ast.Not):
            yield Mend(
                FAIR,
                f"test with `not in`, since there is no `{old}`",
                [ed.replace(parent, f"{item} not{code.removeprefix(item)}")],
            )
        elif isinstance(parent, ast.If | ast.While | ast.BoolOp | ast.Return | ast.IfExp | ast.comprehension):
            yield Mend(FAIR, f"test with `in`, since there is no `{old}`", [ed.replace(call, code)])
    for member in package.members if package and call else ():
        if member.called and member.name[0].islower() and (member.name == old or member.mentions):
            signature, gathers = member.signature, member.name != old
            if signature is None or signature.fits(1 if gathers else count + 1, names):
                splices = [
                    _through(incident, *use, f"{package and package.name}.{member.name}", gathers)
                    for use in same
                ]
                why = f"use the function `{member.name}`, since the method `{old}` is gone"
                yield in_each_place(FAIR if gathers else SURE, why, splices)


def _through(incident: Incident, ed: Editor, node: ast.Attribute, dotted: str, gathers: bool) -> list[Splice]:
    """`a.f(b)` as `g(a, b)`, or as `g([a, b])` where the function gathers several of a kind."""
    if not (call := _call(ed, node)):
        return []
    function, needed = resolved(ed, dotted, incident.project.texts)
    given = [ed.source(each) for each in (node.value, *call.args)]
    for index, each in enumerate(call.args if gathers and incident.fault.owner else (), 1):
        value, owner = incident.site.value(each), incident.fault.owner
        if owner and (isinstance(each, ast.Dict) or (value and value.kind == "dict")):  # one row of a table
            maker, more = resolved(ed, f"{dotted.partition('.')[0]}.{owner.kind}", incident.project.texts)
            given[index], needed = f"{maker}([{given[index]}])", [*needed, *more]
    given = [f"[{', '.join(given)}]"] if gathers else given
    return [ed.replace(call, f"{function}({', '.join([*given, *map(ed.source, call.keywords)])})"), *needed]
