"""Imports that fail, and the imports that would supply a missing name."""

from __future__ import annotations

import ast
import itertools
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
from progfix_mutators.code.names import is_listed, spelt, uses
from progfix_mutators.code.project import Mention
from progfix_mutators.code.references import members
from progfix_mutators.code.scopes import module_scope
from progfix_mutators.code.spelling import shortens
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
    found += [_as(module, name) for module in fault.modules if shortens(name, module.rpartition(".")[2])]
    own = module_name(ed.file, files, ed)
    return sorted(
        (each for each in dict.fromkeys(found) if each.module != own), key=lambda x: x.module not in used
    )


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
        if symptom.is_a("ModuleNotFoundError") or symptom.says("relative import"):
            whole = [each for each in held if each.name or each.module == name]
            yield from _other_module(symptom, at, whole) if at.ed.file and whole else ()
        elif (broken := next((each for each in held if each.name == name), None)) and _is_needed(
            symptom, broken
        ):
            yield from _other_name(symptom, broken, at.statement.names[held.index(broken)])
        for each in held if at.ed.file else ():
            if name in (each.name, each.module) and each.local not in module_scope(at.ed.text).read_within:
                listed = (at.ed.take_out(x) for x in spelt(at.ed, each.local) if is_listed(at.ed, x))
                splices = [drop_import(at.ed, each), *filter(None, listed)]
                yield Offer("drop an import", f"drop `{each}`, which fails and is not used", splices)


def _is_needed(symptom: Symptom, held: Import) -> bool:
    """False for what the change has deleted, where the file no longer uses it."""
    ed = symptom.at.ed
    is_gone = held.name in symptom.change.words["gone"] and held.name not in dict(symptom.change.renamed)
    is_unused = held.local not in module_scope(ed.text).read_within and not ed.file.endswith("__init__.py")
    return not (ed.file and is_gone and is_unused)


def _other_name(symptom: Symptom, broken: Import, node: ast.alias) -> Iterator[Offer]:
    """The module is there, and the name is not."""
    project, ed, owner = symptom.project, symptom.at.ed, symptom.fault.owner
    files, full = project.texts, absolute(broken, ed.file, project.texts)
    everywhere = ((other, each) for other in project.editors(broken.name) for each in imports(other))
    same = [(other, each) for other, each in everywhere if absolute(each, other.file, files)[:2] == full[:2]]
    module = project.module(full.module, ed)
    for home in (each for each in providers(symptom, ed, broken.name) if each[:2] != full[:2]):
        splices = [
            x
            for other, each in same
            for x in swapped_import(other, each, _styled(other, each, home, symptom), files)
        ]
        why = f"take `{broken.name}` from `{home.module}`, since `{full.module}` has no such name"
        yield Offer("import", why, splices if ed.file else [])
        if module:
            why = f"offer `{broken.name}` in `{full.module}`, from which it is imported"
            yield Offer("export", why, add_import(module, home, files))
    if module:
        for found in stand_ins(symptom, broken.name, members(module, module.tree)):
            yield from renames(symptom, module, module.tree, Mention(ed, node), found)
    for name, features in stand_ins(
        symptom, broken.name, [x.name for x in owner.members] if owner and not module else []
    ):
        splices = [splice for pair in same for splice in import_renamed(*pair, name)]
        yield Offer(
            "rename the uses",
            f"import `{name}`, since `{full.module}` has no `{broken.name}`",
            splices,
            (),
            features,
        )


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


def _styled(ed: Editor, old: Import, new: Import, symptom: Symptom) -> Import:
    """The new import with the old one's alias, and relative if that was and they share a package."""
    dots = old.module[: len(old.module) - len(old.module.lstrip("."))]
    base = absolute(Import(dots, "*"), ed.file, symptom.project.texts).module if dots else ""
    if base and new.name and new.module.startswith(f"{base}."):
        new = new._replace(module=dots + new.module.removeprefix(f"{base}."))
    return new._replace(alias=old.alias or new.alias)


def _other_module(symptom: Symptom, at: Location, held: list[Import]) -> Iterator[Offer]:
    project, files, ed = symptom.project, symptom.project.texts, at.ed
    old, last = held[0].module, held[0].module.rpartition(".")[2]
    own = {module_name(file, files, ed): file for file in files if file != ed.file}
    offering = [
        module for module, file in own.items() if all(each.name and each.name in files[file] for each in held)
    ]
    offering = [
        x
        for x in offering
        if (other := project.editor(own[x])) and all(_defines(other, each.name) for each in held)
    ]
    alike = spelling.nearest(last, (module.rpartition(".")[2] for module in own), MISSPELT)
    everywhere = (
        (other, each) for other in project.editors(last) for each in imports(other) if each.module == old
    )
    same = [(other, each) for other, each in everywhere if other is ed or not old.startswith(".")]
    for module in dict.fromkeys(
        [*offering, *symptom.fault.modules, *(x for x in own if x.rpartition(".")[2] in (last, *alike))]
    ):
        splices = [splice for other, each in same for splice in _moved(symptom, other, each, module)]
        yield Offer("import", f"import `{module}`, since there is no module `{old}`", splices)


def _moved(symptom: Symptom, ed: Editor, held: Import, module: str) -> Iterator[Splice]:
    statement = imports(ed)[held]
    if held.name:
        new = _styled(ed, held, held._replace(module=module), symptom).module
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


def _postponed(at: Location) -> Iterator[Offer]:
    """Break a cycle of imports at this one, by making it in the functions that need it."""
    ed, statement = at.ed, at.statement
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
            else:
                return
    inner = [at_start(ed, function, _joined(list(held)) + "\n") for function, held in needs.items()]
    why = "import it where it is used, since the two modules import each other"
    yield Offer("import later", why, [ed.remove(statement), *inner])


def _joined(held: list[Import]) -> str:
    return ", ".join([str(held[0]), *(each.item for each in held[1:])])
