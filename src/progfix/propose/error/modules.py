"""Imports that fail, and the imports that would supply a missing name."""

import ast
import sys
from collections.abc import Iterator

from progfix.propose.error.renames import renames, stand_ins
from progfix.propose.symptom import Location, Symptom
from progfix_mutators.code import calls, spelling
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
from progfix_mutators.code.names import is_listed, scope_at, spelt, uses
from progfix_mutators.code.project import Mention
from progfix_mutators.code.references import members
from progfix_mutators.code.scopes import module_scope
from progfix_mutators.code.trees import Function
from progfix_mutators.code.writing import at_start, renamed
from progfix_mutators.evidence import Offer

MISSPELT = 0.65  # a module's name must be this like the missing one


def providers(symptom: Symptom, ed: Editor, name: str) -> list[Import]:
    """Imports that bind the name, the likeliest first: the project's habits, its definitions, libraries."""
    project, fault, files = symptom.project, symptom.fault, symptom.project.texts
    others = project.editors(name)
    olds = [each.old for each in symptom.change.files]
    found = [absolute(each, other.file, files) for other in (*others, *olds) for each in imports(other)]
    found = [each for each in found if each.local == name]
    found += [Import(module_name(each.file, files, ed), name) for each in others if _defines(each, name)]
    modules = [module_name(file, files, ed) for file in files if file != ed.file]
    found += [_as(module, name) for module in modules if module.rpartition(".")[2] == name]
    found += [Import(name)] if name in fault.modules or name in sys.stdlib_module_names else []
    used = [each.module for each in imports(ed)]
    found += [Import(module, name) for module in used if calls.is_standard(module, name)]
    found += [Import(module, name) for module in fault.homes if name == fault.missing]
    # An alias is written only to shorten a module's name, as `np` does.
    found += [_as(each, name) for each in fault.modules if spelling.shortens(name, each.rpartition(".")[2])]
    own = module_name(ed.file, files, ed)
    return sorted((x for x in dict.fromkeys(found) if x.module != own), key=lambda x: x.module not in used)


def _defines(ed: Editor, name: str) -> bool:
    return name in module_scope(ed.text).bound and all(each.local != name for each in imports(ed))


def _as(module: str, name: str) -> Import:
    package, _, last = module.rpartition(".")
    if last != name:
        return Import(module, alias=name)
    return Import(package, name) if package else Import(name)


def failed_import(symptom: Symptom) -> Iterator[Offer]:
    at, name = symptom.at, symptom.fault.missing
    if symptom.says("partially initialized module"):
        yield from (offer for each in symptom.locations for offer in _postponed(each))
    elif symptom.is_a("ImportError") and isinstance(at.statement, ast.Import | ast.ImportFrom):
        held = imported_by(at.statement)
        idle = [
            each for each in held if at.ed.file and each.local not in module_scope(at.ed.text).read_within
        ]
        is_deleted = name in symptom.change.words["gone"] and name not in dict(symptom.change.renamed)
        if symptom.is_a("ModuleNotFoundError") or symptom.says("relative import"):
            whole = [each for each in held if each.name or each.module == name]
            yield from _other_module(symptom, whole) if at.ed.file and whole else ()
        elif broken := next((each for each in held if each.name == name), None):
            if not (is_deleted and broken in idle) or at.ed.file.endswith("__init__.py"):
                yield from _other_name(symptom, broken, at.statement.names[held.index(broken)])
        for each in idle:
            if name in (each.name, each.module):
                listed = (at.ed.take_out(x) for x in spelt(at.ed, each.local) if is_listed(at.ed, x))
                splices = [drop_import(at.ed, each), *filter(None, listed)]
                yield Offer("drop an import", f"drop `{each}`, which fails and is not used", splices)


def _other_name(symptom: Symptom, broken: Import, node: ast.alias) -> Iterator[Offer]:
    """The module is there, and the name is not."""
    project, ed, owner = symptom.project, symptom.at.ed, symptom.fault.owner
    files, full = project.texts, absolute(broken, ed.file, project.texts)
    everywhere = ((other, each) for other in project.editors(broken.name) for each in imports(other))
    same = [(other, each) for other, each in everywhere if absolute(each, other.file, files)[:2] == full[:2]]
    module = project.module(full.module, ed)
    for home in (each for each in providers(symptom, ed, broken.name) if each[:2] != full[:2]):
        splices = [x for other, each in same for x in import_moved(symptom, other, each, home)]
        why = f"take `{broken.name}` from `{home.module}`, since `{full.module}` has no such name"
        yield Offer("import", why, splices if ed.file else [])
    if module:
        yield from exports(symptom, module, broken.name)
        for found in stand_ins(symptom, broken.name, members(module, module.tree)):
            yield from renames(symptom, module, module.tree, Mention(ed, node), found)
    elif owner:
        for name, features in stand_ins(symptom, broken.name, [each.name for each in owner.members]):
            splices = [splice for pair in same for splice in import_renamed(*pair, name)]
            why = f"import `{name}`, since `{full.module}` has no `{broken.name}`"
            yield Offer("rename the uses", why, splices, (), features)


def exports(symptom: Symptom, module: Editor, name: str) -> Iterator[Offer]:
    """A module of the project lacks a name, which it could import."""
    for home in providers(symptom, module, name):
        why = f"offer `{name}` in {module.file}, where it is looked for"
        yield Offer("export", why, add_import(module, home, symptom.project.texts))


def import_renamed(ed: Editor, held: Import, name: str) -> Iterator[Splice]:
    """Import another name of the module, and use it wherever the old one was."""
    statement = imports(ed)[held]
    if held._replace(name=name) in imports(ed):
        yield drop_import(ed, held)
    else:
        yield renamed(ed, statement.names[imported_by(statement).index(held)], name)
    if not held.alias:
        owner = scope_at(ed, statement).owner(held.name)
        yield from (ed.replace(each, name) for each in uses(ed, held.name, owner))


def import_moved(symptom: Symptom, ed: Editor, old: Import, new: Import) -> list[Splice]:
    return swapped_import(ed, old, _styled(ed, old, new, symptom), symptom.project.texts)


def _styled(ed: Editor, old: Import, new: Import, symptom: Symptom) -> Import:
    """The new import with the old one's alias, and relative if that was and they share a package."""
    dots = old.module[: len(old.module) - len(old.module.lstrip("."))]
    base = absolute(Import(dots, "*"), ed.file, symptom.project.texts).module if dots else ""
    if base and new.name and new.module.startswith(f"{base}."):
        new = new._replace(module=dots + new.module.removeprefix(f"{base}."))
    return new._replace(alias=old.alias or new.alias)


def _other_module(symptom: Symptom, held: list[Import]) -> Iterator[Offer]:
    project, files, ed = symptom.project, symptom.project.texts, symptom.at.ed
    old, last = held[0].module, held[0].module.rpartition(".")[2]
    holders = project.editors(held[0].name) if held[0].name else []
    offering = [module_name(x.file, files, ed) for x in holders if all(_defines(x, y.name) for y in held)]
    own = [module_name(file, files, ed) for file in files if file != ed.file]
    alike = [last, *spelling.nearest(last, (module.rpartition(".")[2] for module in own), MISSPELT)]
    named = [module for module in own if module.rpartition(".")[2] in alike]
    others = [ed] if old.startswith(".") else project.editors(last)
    same = [(other, each) for other in others for each in imports(other) if each.module == old]
    for module in dict.fromkeys([*offering, *symptom.fault.modules, *named]):
        splices = [splice for other, each in same for splice in _respelt(symptom, other, each, module)]
        yield Offer("import", f"import `{module}`, since there is no module `{old}`", splices)


def _respelt(symptom: Symptom, ed: Editor, held: Import, module: str) -> Iterator[Splice]:
    statement = imports(ed)[held]
    if held.name:
        new = _styled(ed, held, held._replace(module=module), symptom).module
        start = ed.text.index(held.module, ed.span(statement)[0] + len("from"))
        yield ed.splice(start, start + len(held.module), new, statement)
        return
    yield renamed(ed, statement.names[imported_by(statement).index(held)], module)
    for node in ed.parents if not held.alias else ():
        if isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node) == held.module:
            yield ed.replace(node, module)


def _postponed(at: Location) -> Iterator[Offer]:
    """Break a cycle of imports at this one, by making it in the functions that need it."""
    ed, statement = at.ed, at.statement
    if not ed.file or statement not in ed.tree.body or not isinstance(statement, ast.Import | ast.ImportFrom):
        return
    needs: dict[Function, dict[Import, None]] = {}
    for each in imported_by(statement):
        for node in uses(ed, each.local, module_scope(ed.text)):
            holders = [
                x for x in ed.ancestors(node) if isinstance(x, Function) and x.body[0].lineno <= node.lineno
            ]
            if not holders:
                return
            needs.setdefault(holders[-1], {})[each] = None
    inner = [at_start(ed, function, "".join(f"{x}\n" for x in held)) for function, held in needs.items()]
    why = "import it where it is used, since the two modules import each other"
    yield Offer("import later", why, [ed.remove(statement), *inner])
