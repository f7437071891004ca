"""A new name goes wherever its neighbours go: into imports, `__all__`, tables, and copying code."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.changes import rewriting, values
from progfix.propose.changes.change import Change, Mention, Proposal, propose
from progfix.propose.changes.costs import LIKELY, PLAUSIBLE, STEP, TIE_BREAK
from progfix_mutators.code import imports, names, trees
from progfix_mutators.code.editing import Editor, Listing, Splice

BEFORE, AFTER = 3, 2  # how many of a new name's neighbours are followed
MOST_NEWCOMERS = 12
MOST_MENTIONS = 80  # a neighbour with more is too common a word to follow
LARGEST_COPY = 30  # nodes; more is logic of the neighbour's own, not bookkeeping
SLOTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Delete)


class Neighbour(NamedTuple):
    name: str
    precedes: bool
    distance: int


class Addition(NamedTuple):
    cost: float
    name: str
    neighbour: str
    holder: ast.AST
    splices: tuple[Splice, ...]


def companions(change: Change) -> Iterator[Proposal]:
    additions: list[Addition] = []
    for name, neighbours in [*_newcomers(change).items()][:MOST_NEWCOMERS]:
        additions += _additions(change, name, neighbours)
    additions.sort(key=lambda each: each.cost)
    together: dict[object, dict[tuple[str, ast.AST], Addition]] = defaultdict(dict)
    for each in additions:
        yield propose(each.splices, each.cost, _why(each), each.name, tied=True)
        file = each.splices[0].file
        is_export = isinstance(each.holder, ast.ImportFrom | ast.List | ast.Tuple)
        for key in (each.holder, (file, each.name) if is_export else (each.name, each.holder)):
            together[key].setdefault((each.name, each.holder), each)
    for group in together.values():
        first, *rest = group.values()
        if rest:
            splices = (splice for each in group.values() for splice in each.splices)
            yield propose(splices, first.cost + TIE_BREAK, _why(first), first.name)


def _why(addition: Addition) -> str:
    return f"your change adds `{addition.name}` beside `{addition.neighbour}`; add it here too"


def _newcomers(change: Change) -> dict[str, list[Neighbour]]:
    found: dict[str, list[Neighbour]] = defaultdict(list)
    for ed, _, revision in change.files:
        rows = [
            (each.new, trees.items(each.new_holder))
            for each in revision.differences
            if each.new and not each.old
        ]
        added = (each for each in revision.added if ed.parents[each] not in revision.fresh)
        rows += [(each, [*ed.block(each)]) for each in added if isinstance(each, ast.stmt)]
        for node, row in rows:
            if name := _subject(ed, node):
                index = row.index(node)
                for precedes, side, most in (
                    (True, row[:index][::-1], BEFORE),
                    (False, row[index + 1 :], AFTER),
                ):
                    others = [_subject(ed, each) for each in side if each not in revision.fresh]
                    found[name] += [
                        Neighbour(each, precedes, at)
                        for at, each in enumerate([*filter(None, others)][:most])
                    ]
    return found


def _subject(ed: Editor, node: ast.AST) -> str:
    """The name that an item or a statement brings in. Local variables have no companions."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Subscript):
            return trees.name_of(target.slice) if isinstance(target.slice, ast.Constant) else ""
        return trees.name_of(target) if names.is_definition(ed, target) else ""
    return "" if trees.name_of(node) in trees.RECEIVERS else trees.name_of(node)


def _additions(change: Change, name: str, neighbours: list[Neighbour]) -> Iterator[Addition]:
    slots: dict[Mention, list[tuple[Neighbour, ast.AST]]] = defaultdict(list)
    for neighbour in sorted(neighbours, key=lambda each: (each.distance, not each.precedes)):
        mentions = change.mentions(neighbour.name)
        for ed, node in mentions if len(mentions) <= MOST_MENTIONS else ():
            if (slot := _slot(ed, node)) and _is_about(change, name, Mention(ed, node), slot):
                slots[Mention(ed, ed.parents[slot])].append((neighbour, slot))
    for (ed, holder), found in slots.items():
        row = trees.items(holder) if not isinstance(found[0][1], ast.stmt) else [*ed.block(found[0][1])]
        if any(names.spelt(ed, name, each) for each in row) or not change.reached(ed, found[0][1]):
            continue
        # The more of the neighbours a place has, the surer it is to be a roll of them all.
        roll = min(len({neighbour.name for neighbour, _ in found}), BEFORE)
        is_export = names.is_listed(ed, found[0][1]) or (
            ed.file.endswith("__init__.py") and isinstance(holder, ast.ImportFrom)
        )
        if isinstance(holder, ast.Import | ast.ImportFrom) and not is_export:
            continue
        cost = (LIKELY + STEP if is_export else PLAUSIBLE + STEP) - STEP * (roll - 1)
        copies: dict[str, tuple[Neighbour, ast.AST]] = {}
        for neighbour, slot in found:
            copies.setdefault(_copy(change, ed, slot, neighbour.name, name), (neighbour, slot))
        # A copy that still names what is the neighbour's own is the less likely.
        ordered = sorted(copies.items(), key=lambda each: -each[0].count(name))
        for rank, (code, (neighbour, slot)) in enumerate(ordered):
            needed = _needs(change, ed, slot, code, name)
            if needed is not None:
                nearest, anchor = found[0]
                splice = _placed(ed, anchor, code, name, nearest.precedes)
                yield Addition(cost + STEP * rank, name, neighbour.name, holder, (splice, *needed))


def _slot(ed: Editor, node: ast.AST) -> ast.AST | None:
    """The smallest element, entry, keyword or statement that is there for this name."""
    for each in (node, *ed.ancestors(node)):
        holder = ed.parents.get(each)
        if len(trees.parts(each)) > LARGEST_COPY or (
            isinstance(each, ast.stmt) and not isinstance(each, SLOTS)
        ):
            break
        if isinstance(holder, ast.Dict) and each in holder.values:
            return holder.keys[holder.values.index(each)] or each
        listed = isinstance(holder, ast.List | ast.Tuple | ast.Set | ast.Dict | ast.ImportFrom)
        if isinstance(each, (*SLOTS, ast.keyword)) or (
            listed and not isinstance(getattr(holder, "ctx", None), ast.Store)
        ):
            return each if isinstance(each, ast.stmt) or each in trees.items(holder) else None
    return None


def _is_about(change: Change, name: str, neighbour: Mention, slot: ast.AST) -> bool:
    """Whether a copy would do for the new name what the slot does for the neighbour, and no more."""
    ed, node = neighbour
    if isinstance(slot, ast.Assign | ast.AnnAssign | ast.AugAssign):
        target = slot.targets[0] if isinstance(slot, ast.Assign) else slot.target
        if isinstance(target, ast.Name) or node not in trees.parts(target):
            return False
    holder = ed.parents[node]
    if isinstance(holder, ast.Attribute | ast.Subscript) and holder.value is node:
        return bool(_kinds(change, name) & _kinds(change, trees.name_of(node)))
    return True


def _kinds(change: Change, name: str) -> set[type]:
    starts = (getattr(ed.parents[node], "value", None) for ed, node in change.definitions(name))
    return {kind for each in starts if each and (kind := values.kind_of(each))}


def _copy(change: Change, ed: Editor, slot: ast.AST, old: str, new: str) -> str:
    holder = ed.parents[slot]
    spellings = {f"_{old}": f"_{new}", old.lstrip("_"): new.lstrip("_"), old: new}
    row = (
        [slot, *(value for key, value in zip(holder.keys, holder.values, strict=True) if key is slot)]
        if isinstance(holder, ast.Dict)
        else [slot]
    )
    for spelt in (trees.name_of(part) for each in row for part in trees.parts(each)):
        respelt = "_".join(new if word == old else word for word in spelt.split("_"))
        if respelt != spelt and change.definitions(respelt):  # as `read_csv` goes with "csv"
            spellings[spelt] = respelt
    if isinstance(holder, ast.Dict) and slot in holder.keys:
        return rewriting.adapted(ed, row, spellings=spellings, span=ed.items(holder)[holder.keys.index(slot)])
    return rewriting.adapted(ed, [slot], spellings=spellings)


def _needs(change: Change, ed: Editor, slot: ast.AST, code: str, name: str) -> list[Splice] | None:
    """The import that the copy needs, if any. None if the copy cannot work here."""
    homes = [each.ed for each in change.definitions(name) if names.home(*each, name) is each.ed.tree]
    holder = ed.parents[slot]
    if isinstance(holder, ast.ImportFrom):
        source = imports.absolute(imports.imported_by(holder)[0], ed.file, change.texts).module
        offering = (
            each.ed for each in change.mentions(name) if name in names.inside(each.ed, each.ed.tree).bound
        )
        return (
            []
            if any(imports.module_name(each.file, change.texts, ed) == source for each in offering)
            else None
        )
    exported = names.is_listed(ed, slot) and not ed.enclosing(slot, ast.ClassDef)
    if rewriting.fits(ed, slot, name if exported else code):
        return []
    if homes:
        wanted = imports.Import(imports.module_name(homes[0].file, change.texts, ed), name)
        return imports.add_import(ed, wanted, change.texts)
    return None


def _placed(ed: Editor, slot: ast.AST, code: str, name: str, after: bool) -> Splice:
    if isinstance(slot, ast.stmt):
        return ed.insert_after(slot, code) if after else ed.insert_before(slot, code)
    holder = ed.parents[slot]
    assert isinstance(holder, Listing)
    row = trees.items(holder)
    spelt = [*map(trees.name_of, row)]
    if len(row) > 1 and all(spelt) and spelt == sorted(spelt) and not isinstance(holder, ast.Call):
        return ed.add(holder, code, sorted([*spelt, name]).index(name))
    return ed.add(holder, code, row.index(slot) + after)
