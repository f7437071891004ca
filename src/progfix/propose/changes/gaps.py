"""The names that the change leaves dangling: used and not yet defined, or deleted and still used."""

from __future__ import annotations

import ast
import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.changes.change import Change, ChangedFile, Mention
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import Import, absolute, module_name
from progfix_mutators.code.spelling import words

CHANGES_KEPT = 4  # the unpatched program, and the few variants that are open at once


class Undefined(NamedTuple):
    """A variable that the user's new code reads, or that their change took the definition from."""

    file: ChangedFile
    name: str
    uses: list[ast.Name]
    deleted: bool


class Lost(NamedTuple):
    """Something that a module or class had at the base, and the mentions that now lead nowhere."""

    file: ChangedFile
    name: str
    definition: ast.AST  # in the old tree
    sure: list[Mention]
    unsure: list[Mention]  # attributes of objects that may be of another kind


@functools.lru_cache(maxsize=CHANGES_KEPT)
def undefined(change: Change) -> list[Undefined]:
    """A name's uses are grouped by the outermost function that holds them."""
    found = []
    for file in change.files:
        ed, old = file.new, file.old
        groups: dict[tuple[str, ast.AST | None], list[ast.Name]] = defaultdict(list)
        replaced = (each.old for each in file.revision.differences if each.old)
        parts = [part for each in replaced for part in trees.parts(each)]
        parts += [part for each in file.revision.removed for part in trees.targets(each)]
        gone = {getattr(part, "asname", None) or trees.name_of(part) for part in parts}
        for name in sorted(gone | {*map(trees.name_of, file.revision.fresh)}):
            for use in names.reads(ed, name):
                if not names.is_known(ed, use, name):
                    groups[name, _outermost(ed, use)].append(use)
        for (name, _), uses in groups.items():
            olds = (file.revision.was.get(names.statement_of(ed, use)) for use in uses)
            deleted = name in gone and (
                name in names.inside(old, old.tree).bound
                or any(each and names.is_known(old, each, name) for each in olds)
            )
            if deleted or any(use in file.revision.fresh for use in uses):
                found.append(Undefined(file, name, uses, deleted))
    return found


def _outermost(ed: Editor, node: ast.AST) -> ast.AST | None:
    return next((each for each in reversed([*ed.ancestors(node)]) if isinstance(each, trees.Function)), None)


@functools.lru_cache(maxsize=CHANGES_KEPT)
def lost(change: Change) -> list[Lost]:
    found: dict[tuple[str, str, str], Lost] = {}
    for file in change.files:
        olds = [*file.revision.removed, *(file.revision.was[each] for each in file.revision.edited)]
        for node in (target for statement in olds for target in trees.targets(statement)):
            name, owner = trees.name_of(node), owner_of(file.old, node)
            if not names.is_definition(file.old, node) or (file.new.file, owner, name) in found:
                continue
            kept = [each for each in names.spelt(file.new, name) if owner_of(file.new, each) == owner]
            if not any(names.is_definition(file.new, each) or isinstance(each, ast.alias) for each in kept):
                sure, unsure = references(change, file.new, owner, name)
                found[file.new.file, owner, name] = Lost(file, name, node, sure, unsure)
    return [each for each in found.values() if each.sure or each.unsure]


def owner_of(ed: Editor, node: ast.AST) -> str:
    """The name of the class that holds the node, or nothing at the level of the module."""
    return trees.name_of(ed.enclosing(node, ast.ClassDef))


def references(change: Change, home: Editor, owner: str, name: str) -> tuple[list[Mention], list[Mention]]:
    """The mentions that mean a member of a file's class, or of the file: the sure, and the unsure."""
    sure: list[Mention] = []
    unsure: list[Mention] = []
    rivals = [each for each in change.definitions(name) if (each.ed, owner_of(*each)) != (home, owner)]
    # A name of one plain word may as well belong to an object of some library.
    distinct = not rivals and name not in names.COMMON and (len(words(name)) > 1 or name.startswith("_"))
    for mention in change.mentions(name):
        ed, node = mention
        at_home = ed is home and owner_of(ed, node) == owner
        if isinstance(node, ast.Attribute):
            receiver = trees.name_of(node.value)
            if (trees.is_own(node) and at_home) or receiver == (owner or _stem(change, home)):
                sure.append(mention)
            elif not _is_foreign(change, ed, node.value) and not (
                trees.is_own(node) and (rivals or not owner)
            ):
                (sure if distinct else unsure).append(mention)
        elif owner:
            if at_home and (names.is_listed(ed, node) or _is_member(ed, node)):
                sure.append(mention)
        elif (ed is home or _imports(change, ed, home, name, bool(rivals))) and _is_global(ed, node):
            sure.append(mention)
    return sure, unsure


def _is_member(ed: Editor, node: ast.AST) -> bool:
    in_body = isinstance(names.runs_in(ed, node), ast.ClassDef)
    return in_body and isinstance(node, ast.Name | trees.Definition)


def _is_global(ed: Editor, node: ast.AST) -> bool:
    if isinstance(node, ast.alias) or names.is_listed(ed, node):
        return True
    name = trees.name_of(node)
    home = names.home(ed, node, name)
    imported = home and any(isinstance(each, ast.alias) for each in names.spelt(ed, name, home))
    return isinstance(node, ast.Name | trees.Definition) and (home in (None, ed.tree) or bool(imported))


def _stem(change: Change, ed: Editor) -> str:
    return module_name(ed.file, change.texts).rpartition(".")[2]


def _sources(change: Change, ed: Editor, name: str) -> Iterator[str]:
    """The modules from which a file imports the name."""
    for node in names.spelt(ed, name):
        if isinstance(node, ast.alias):
            match ed.parents[node]:
                case ast.ImportFrom(module, _, level):
                    yield absolute(Import("." * level + (module or "")), ed.file, change.texts).module
                case _:
                    yield node.name


def _imports(change: Change, ed: Editor, home: Editor, name: str, strictly: bool) -> bool:
    """If no other file defines the name, it may come by way of any module of the project, or of a star."""
    module = module_name(home.file, change.texts, ed)
    sources = list(_sources(change, ed, name))
    if strictly:
        return module in sources
    if not sources:
        return name not in names.inside(ed, ed.tree).bound and name not in names.GIVEN
    return any(each.partition(".")[0] == module.partition(".")[0] for each in sources)


def _is_foreign(change: Change, ed: Editor, receiver: ast.expr) -> bool:
    """Whether the receiver is a literal, or is imported from outside the project."""
    while isinstance(receiver, ast.Attribute):
        receiver = receiver.value
    own = module_name(ed.file, change.texts, ed).partition(".")[0]
    heads = {each.partition(".")[0] for each in _sources(change, ed, trees.name_of(receiver))}
    project = any(f"{head}.py" in change.texts for head in heads) or own in heads
    return isinstance(receiver, ast.Constant) or (bool(heads) and not project)
