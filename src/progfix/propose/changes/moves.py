"""Follow code that the change moved: to another module, or from a use to the definition."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.changes import gaps, values
from progfix.propose.changes.change import Change, ChangedFile, Mention, Proposal, propose
from progfix.propose.changes.costs import CERTAIN, LIKELY, STEP
from progfix_mutators.code import imports, names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.trees import shape


def moves(change: Change) -> Iterator[Proposal]:
    for lost in gaps.lost(change):
        if gaps.owner_of(lost.file.old, lost.definition):
            continue
        for ed, node in change.definitions(lost.name):
            if (
                ed is not lost.file.new
                and change.is_fresh(ed, node)
                and names.home(ed, node, lost.name) is ed.tree
            ):
                splices = (splice for each in lost.sure for splice in _redirected(change, each, ed, lost))
                why = f"your change moves `{lost.name}` to {ed.file}; take it from there"
                yield propose(splices, CERTAIN, why, lost.name, tied=True)
    for file in change.files:
        yield from _done_twice(change, file)


def _redirected(change: Change, mention: Mention, home: Editor, lost: gaps.Lost) -> list[Splice]:
    ed, node = mention
    module = imports.module_name(home.file, change.texts, ed)
    if isinstance(node, ast.Attribute):
        code, splices = imports.refer(ed, module, lost.name, change.texts)
        return [ed.replace(node, code), *splices]
    if ed is lost.file.new and not isinstance(node, ast.alias):
        return imports.add_import(ed, imports.Import(module, lost.name), change.texts)
    statement = ed.parents[node]
    if not isinstance(node, ast.alias) or not isinstance(statement, ast.ImportFrom):
        return []
    source = imports.absolute(imports.imported_by(statement)[0], ed.file, change.texts).module
    if source != imports.module_name(lost.file.new.file, change.texts, ed):
        return []
    wanted = imports.Import(module, lost.name, node.asname or "")
    added = (
        imports.add_import(ed, wanted, change.texts)
        if statement in ed.tree.body
        else [ed.insert_after(statement, str(wanted))]
    )
    if len(statement.names) > 1:
        return [ed.drop(statement, statement.names.index(node)), *added]
    # A new line next to the one that goes could overlap it, and takes its place as well.
    if lines := [each.text.strip() for each in added if each.text.strip().startswith("from ")]:
        return [ed.replace(statement, lines[0])]
    return [ed.remove(statement), *added]


def _done_twice(change: Change, file: ChangedFile) -> Iterator[Proposal]:
    """A value is now wrapped where it is set, and still again where it is read."""
    ed = file.new
    for node in file.revision.fresh:
        holder = ed.parents.get(node)
        if isinstance(node, ast.Call) and isinstance(holder, ast.Assign):
            target, wrapper = holder.targets[0], trees.name_of(node.func)
            for use in names.spelt(ed, trees.name_of(target), values.reach(ed, target)):
                outer = ed.parents[use]
                outer = ed.parents[outer] if isinstance(outer, ast.Attribute) else outer
                if (
                    isinstance(outer, ast.Call)
                    and trees.name_of(outer.func) == wrapper
                    and shape(use) == shape(target)
                    and not change.is_fresh(ed, outer)
                ):
                    why = f"your change already applies `{wrapper}` at line {holder.lineno}"
                    yield propose([ed.replace(outer, ed.source(use))], LIKELY + STEP, why)
