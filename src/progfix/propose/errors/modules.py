"""Imports that fail, and the imports that would supply a missing name."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator

from progfix.propose.errors.incident import Incident, Site
from progfix.propose.errors.spelling import nearest, spelling_cost
from progfix.propose.mends import FAIR, LIKELY, NEXT, SURE, Mend
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import (
    Import,
    absolute,
    add_import,
    drop_import,
    imported_by,
    imports,
    module_name,
    swapped_import,
)
from progfix_mutators.code.names import uses
from progfix_mutators.code.scopes import module_scope
from progfix_mutators.code.spelling import shortens
from progfix_mutators.code.trees import Function
from progfix_mutators.code.writing import at_start, renamed


def providers(incident: Incident, ed: Editor, name: str) -> list[Import]:
    """Imports that bind the name, the likeliest first: the project's habits, its definitions, libraries."""
    project, fault, files = incident.project, incident.fault, incident.project.texts
    others = list(project.editors(name))
    found = [absolute(each, other.file, files) for other in others for each in imports(other)]
    found = [each for each in found if each.local == name]
    found += [Import(module_name(each.file, files, ed), name) for each in others if _defines(each, name)]
    modules = [module_name(file, files, ed) for file in files if file != ed.file]
    found += [_as(module, name) for module in modules if module.rpartition(".")[2] == name]
    found += [Import(name)] if name in fault.modules else []
    found += [Import(module, name) for module in fault.homes]
    # An alias is written only to shorten a module's name, as `np` does.
    found += [_as(module, name) for module in fault.modules if shortens(name, module.rpartition(".")[2])]
    own = module_name(ed.file, files, ed)
    return [each for each in dict.fromkeys(found) if each.module != own]


def _defines(ed: Editor, name: str) -> bool:
    return name in module_scope(ed.text).bound and all(each.local != name for each in imports(ed))


def _as(module: str, name: str) -> Import:
    package, _, last = module.rpartition(".")
    if last != name:
        return Import(module, alias=name)
    return Import(package, name) if package else Import(name)


def failed_import(incident: Incident) -> Iterator[Mend]:
    site, name = incident.site, incident.fault.missing
    if incident.says("partially initialized module"):
        yield from (mend for each in incident.sites for mend in _postponed(each))
    elif incident.is_a("ImportError") and isinstance(site.statement, ast.Import | ast.ImportFrom):
        held = imported_by(site.statement)
        if incident.is_a("ModuleNotFoundError") or incident.says("relative import"):
            whole = [each for each in held if each.name or each.module == name]
            yield from _other_module(incident, site, whole) if site.ed.file and whole else ()
        elif broken := next((each for each in held if each.name == name), None):
            yield from _other_name(incident, site.ed, broken)
        for each in held if site.ed.file else ():
            scope = module_scope(site.ed.text)
            if name in (each.name, each.module) and each.local not in scope.read_within:
                why = f"drop `{each}`, which fails and is not used"
                yield Mend(
                    FAIR if site.ed.file.endswith("__init__.py") else SURE, why, [drop_import(site.ed, each)]
                )


def _other_name(incident: Incident, ed: Editor, broken: Import) -> Iterator[Mend]:
    """The module is there, and the name is not."""
    project, files, owner = incident.project, incident.project.texts, incident.fault.owner
    full = absolute(broken, ed.file, files)
    same = [
        (other, each)
        for other in project.editors(broken.name)
        for each in imports(other)
        if absolute(each, other.file, files)[:2] == full[:2]
    ]
    homes = [each for each in providers(incident, ed, broken.name) if each[:2] != full[:2]]
    for rank, home in enumerate(homes):
        splices = [
            splice
            for other, each in same
            for splice in swapped_import(other, each, _styled(other, each, home, incident), files)
        ]
        why = f"take `{broken.name}` from `{home.module}`, since `{full.module}` has no such name"
        yield Mend(SURE + NEXT * rank, why, splices)
    for cost, name in nearest(broken.name, (member.name for member in owner.members) if owner else ()):
        why = f"import `{name}`, since `{full.module}` has no `{broken.name}`"
        yield Mend(cost + NEXT, why, [splice for pair in same for splice in import_renamed(*pair, name)])
        for file, _ in owner.defined if owner else ():
            # If nothing else uses that spelling, it is the definition that slipped.
            bearers = list(project.nodes(name, ast.stmt, ast.expr, ast.alias))
            if len(bearers) == 1 and bearers[0][0].file == file:
                why = f"call it `{broken.name}`, as it is imported, in place of `{name}`"
                yield Mend(cost + 2 * NEXT, why, [renamed(*bearers[0], broken.name)])
    for file, _ in owner.defined if owner and not ed.file else ():  # a test wants it from a package
        if package := project.editor(file):
            why = f"offer `{broken.name}` in `{full.module}`, from which it is imported"
            yield from (Mend(LIKELY, why, add_import(package, home, files)) for home in homes)


def import_renamed(ed: Editor, held: Import, name: str) -> Iterator[Splice]:
    """Import another name of the module, and use it wherever the old one was."""
    statement = imports(ed)[held]
    if held._replace(name=name) in imports(ed):
        yield drop_import(ed, held)
    else:
        yield renamed(ed, statement.names[imported_by(statement).index(held)], name)
    if not held.alias:
        scopes = module_scope(ed.text).walk()
        owner = next((each for each in scopes if each.node is ed.enclosing(statement, ast.FunctionDef)), None)
        yield from (ed.replace(each, name) for each in uses(ed, held.name, owner or module_scope(ed.text)))


def _styled(ed: Editor, old: Import, new: Import, incident: Incident) -> Import:
    """The new import with the old one's alias, and relative if that was and they share a package."""
    dots = old.module[: len(old.module) - len(old.module.lstrip("."))]
    base = absolute(Import(dots, "*"), ed.file, incident.project.texts).module if dots else ""
    if base and new.name and new.module.startswith(f"{base}."):
        new = new._replace(module=dots + new.module.removeprefix(f"{base}."))
    return new._replace(alias=old.alias or new.alias)


def _other_module(incident: Incident, site: Site, held: list[Import]) -> Iterator[Mend]:
    project, files, ed = incident.project, incident.project.texts, site.ed
    old, last = held[0].module, held[0].module.rpartition(".")[2]
    own = {module_name(file, files, ed): file for file in files if file != ed.file}
    costs = {module: LIKELY + NEXT * rank for rank, module in enumerate(incident.fault.modules)}
    for module, file in own.items():
        other = project.editor(file) if all(each.name in files[file] for each in held) else None
        offers = other and all(each.name and _defines(other, each.name) for each in held)
        cost = spelling_cost(last, module.rpartition(".")[2])
        if offers or cost < FAIR:
            costs[module] = min(cost, LIKELY) if offers else cost + NEXT
    for module, cost in costs.items():
        same = [
            (other, each) for other in project.editors(last) for each in imports(other) if each.module == old
        ]
        same = [(other, each) for other, each in same if other is ed or not old.startswith(".")]
        splices = [splice for other, each in same for splice in _moved(incident, other, each, module)]
        yield Mend(cost, f"import `{module}`, since there is no module `{old}`", splices)


def _moved(incident: Incident, ed: Editor, held: Import, module: str) -> Iterator[Splice]:
    statement = imports(ed)[held]
    if held.name:
        new = _styled(ed, held, held._replace(module=module), incident).module
        start = ed.text.index(held.module, ed.span(statement)[0] + len("from"))
        yield ed.splice(start, start + len(held.module), new, statement)
        return
    package, _, last = module.rpartition(".")
    if package and last == held.local and len(statement.names) == 1:
        yield ed.replace(statement, str(Import(package, last)))
        return
    yield renamed(ed, statement.names[imported_by(statement).index(held)], module)
    for node in ed.parents if not held.alias else ():
        if isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) == held.module:
            yield ed.replace(node, module)


def _postponed(site: Site) -> Iterator[Mend]:
    """Break a cycle of imports at this one, by making it in the functions that need it."""
    ed, statement = site.ed, site.statement
    if not ed.file or statement not in ed.tree.body or not isinstance(statement, ast.Import | ast.ImportFrom):
        return
    needs: dict[Function, dict[Import, None]] = {}
    for each in imported_by(statement):
        for node in uses(ed, each.local, module_scope(ed.text)):
            chain = [node, *ed.ancestors(node)]
            pairs = itertools.pairwise(chain)
            inside = [outer for inner, outer in pairs if isinstance(outer, Function) and inner in outer.body]
            if inside:
                needs.setdefault(inside[-1], {})[each] = None
            elif not any(isinstance(outer, Function | ast.AnnAssign) for outer in chain):
                return
            else:
                yield from _for_types_only(site)
                return
    inner = [at_start(ed, function, _joined(list(held)) + "\n") for function, held in needs.items()]
    why = "import it where it is used, since the two modules import each other"
    yield Mend(SURE + NEXT * len(needs), why, [ed.remove(statement), *inner])


def _for_types_only(site: Site) -> Iterator[Mend]:
    ed, statement = site.ed, site.statement
    last = [each for each in ed.tree.body if isinstance(each, ast.Import | ast.ImportFrom)][-1]
    wanted = [Import("__future__", "annotations"), Import("typing", "TYPE_CHECKING")]
    heads = "".join(f"{each}\n\n" for each in wanted if each not in imports(ed))
    first = next(each for each in ed.tree.body if isinstance(each, ast.Import | ast.ImportFrom))
    guarded = f"if TYPE_CHECKING:\n    {ed.source(statement)}"
    if first is statement and last is statement:
        splices = [ed.replace(statement, heads + guarded)]
    else:
        splices = [splice for each in wanted for splice in add_import(ed, each)]
        splices += [ed.replace(statement, f"\n{guarded}")] if last is statement else []
        splices += [] if last is statement else [ed.remove(statement), ed.insert_after(last, f"\n{guarded}")]
    yield Mend(LIKELY, "import it only for type checkers, since the two modules import each other", splices)


def _joined(held: list[Import]) -> str:
    return ", ".join([str(held[0]), *(each.item for each in held[1:])])
