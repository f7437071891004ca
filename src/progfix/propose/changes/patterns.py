"""Learn each edit that the user made, and make it in the like places that they missed."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.changes import rewriting
from progfix.propose.changes.change import Change, ChangedFile, Mention, Proposal, propose
from progfix.propose.changes.costs import LIKELY, STEP, TIE_BREAK, UNLIKE_COST
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Listing, Splice
from progfix_mutators.code.precedence import put
from progfix_mutators.code.revision import Difference
from progfix_mutators.code.trees import Statement, shape
from progfix_mutators.code.writing import quoted

MOST_EDITS = 80  # learnt from one change
MOST_EXAMPLES = 3  # of one edit that was made many times
MOST_SITES = 12  # for one edit, the likeliest
ALIKE = 0.5  # an edit that matches little by itself needs this much likeness of the statements
TELLING_SIZE = 3  # this many matched nodes are no accident
Bindings = dict[str, ast.AST]  # by the shape of a part of the old code, what stands there in the target


class Edit(NamedTuple):
    """Old code, and the new code that took its place: one node, or several statements."""

    file: ChangedFile
    old: ast.AST
    new: list[ast.AST]
    item: Difference | None = None  # if the edit only adds an item to `old` or drops one


class Site(NamedTuple):
    cost: float
    ed: Editor
    node: ast.AST
    splice: Splice


def patterns(change: Change) -> Iterator[Proposal]:
    edits: dict[tuple[str, ...], list[Edit]] = defaultdict(list)
    for edit in (each for file in change.files for each in _edits(file)):
        edits[shape(edit.old), *map(shape, edit.new), _item_shape(edit)].append(edit)
    targets: dict[type, list[Mention]] = defaultdict(list)
    for ed in change.running:
        for node in (part for statement in change.untouched(ed) for part in trees.parts(statement)):
            if (
                not change.is_fresh(ed, node)
                and rewriting.is_placed(ed, node)
                and not names.is_annotation(ed, node)
            ):
                targets[type(node)].append(Mention(ed, node))
    for alike in [*edits.values()][:MOST_EDITS]:
        sites: dict[Splice, Site] = {}
        found = [site for edit in alike[:MOST_EXAMPLES] for site in _sites(change, edit, targets)]
        for site in sorted(found, key=lambda each: each.cost):
            sites.setdefault(site.splice, site)
        yield from _proposals(alike[0], [*sites.values()][:MOST_SITES], STEP * (len(alike) > 1))


def _item_shape(edit: Edit) -> str:
    return shape(edit.item.new or edit.item.old or edit.old) if edit.item else ""


def _edits(file: ChangedFile) -> Iterator[Edit]:
    ed, _, revision = file
    for new, differences in revision.edited.items():
        for each in differences:
            if names.is_annotation(ed, each.new or each.new_holder):
                continue
            if each.old and each.new:
                is_header = isinstance(each.old, Statement) and hasattr(each.old, "body")
                if not is_header and not isinstance(each.old, ast.arg | ast.alias):
                    yield Edit(file, each.old, [each.new])
            else:
                yield Edit(file, each.old_holder, [each.new_holder], each)
        if sum(bool(each.old and each.new) for each in differences) > 1 and not hasattr(new, "body"):
            yield Edit(file, revision.was[new], [new])
    for hunk in revision.hunks:
        roots = [each for each in hunk.new if ed.parents[each] not in hunk.new]
        is_run = roots and all(
            isinstance(each, ast.stmt) and ed.parents[each] is ed.parents[roots[0]] for each in roots
        )
        if (
            len(hunk.old) == 1
            and not hasattr(hunk.old[0], "body")
            and is_run
            and (len(hunk.new) > 1 or roots[0] in revision.added)
        ):
            yield Edit(file, hunk.old[0], [*roots])


def _sites(change: Change, edit: Edit, targets: dict[type, list[Mention]]) -> Iterator[Site]:
    kept = {shape(part) for node in edit.new for part in ast.walk(node) if isinstance(part, ast.expr)}
    wraps = shape(edit.old) in kept
    old_statement = _statement(edit.file.old, edit.old)
    role = _role(edit.file.old, edit.old) if wraps else None
    candidates = (
        [each for kind in targets if issubclass(kind, ast.expr) for each in targets[kind]]
        if wraps
        else targets[type(edit.old)]
    )
    for ed, node in candidates:
        is_misplaced = wraps and _role(ed, node) != role
        if (is_misplaced and shape(node) != shape(edit.old)) or (wraps and isinstance(node, ast.Constant)):
            continue
        bindings: Bindings = {}
        size = _match_holder(edit, node) if edit.item else match(edit.old, node, kept, bindings)
        if size is None or isinstance(getattr(node, "ctx", None), ast.Store) > (
            not wraps and isinstance(edit.new[0], ast.Name | ast.Attribute)
        ):
            continue
        statement = _statement(ed, node)
        likeness = trees.likeness(old_statement, statement)
        distance = _distance(edit, ed, node)
        if likeness < ALIKE and not (size and _is_telling(edit, size, distance)):
            continue
        splice = _made(change, edit, Mention(ed, node), bindings) or None
        if splice and splice.text != ed.text[splice.start : splice.end]:
            evidence = max(
                likeness,
                min(size, 2 * TELLING_SIZE) / (2 * TELLING_SIZE),
                ALIKE * (size > 0 and not distance),
            )
            yield Site(
                LIKELY - STEP + UNLIKE_COST * (1 - evidence) + distance + STEP * (is_misplaced + (not size)),
                ed,
                node,
                splice,
            )


def _statement(ed: Editor, node: ast.AST) -> ast.AST:
    return next(each for each in (node, *ed.ancestors(node)) if isinstance(each, Statement))


def _role(ed: Editor, node: ast.AST) -> tuple[str, str, int]:
    holder = ed.parents[node]
    return (
        trees.label(holder),
        trees.name_of(getattr(holder, "func", None)),
        trees.children(holder).index(node),
    )


def _is_telling(edit: Edit, size: int, distance: float) -> bool:
    """Whether the edit's own code is evidence enough, in a statement that is otherwise different."""
    if isinstance(edit.old, ast.Constant):
        is_key = bool(trees.name_of(edit.old)[1:])
        return is_key or (not isinstance(edit.new[0], ast.Constant) and edit.old.value is not None)
    return size >= TELLING_SIZE or not distance or isinstance(edit.old, ast.Attribute | ast.Name | ast.Call)


def _distance(edit: Edit, ed: Editor, node: ast.AST) -> float:
    """Nothing within the edited function, and more for its class, its file and the rest."""
    home = edit.file.new
    if ed is not home:
        return 2 * STEP
    shared = [
        each
        for each in ed.ancestors(node)
        if isinstance(each, trees.Definition) and each in home.ancestors(edit.new[0])
    ]
    return (
        STEP if not shared else 0.0 if any(isinstance(each, trees.Function) for each in shared) else STEP / 2
    )


def match(old: ast.AST, node: ast.AST, kept: set[str], bindings: Bindings) -> int | None:
    """How many nodes agree. Where the edit kept a part of the old code, any expression may stand."""
    if shape(old) == shape(node):
        return len(trees.parts(old))
    if shape(old) in kept and isinstance(node, ast.expr):
        return 0 if shape(bindings.setdefault(shape(old), node)) == shape(node) else None
    olds, nodes = trees.children(old), trees.children(node)
    if trees.label(old) != trees.label(node) or len(olds) != len(nodes):
        return None
    sizes = [match(one, other, kept, bindings) for one, other in zip(olds, nodes, strict=True)]
    return None if None in sizes else 1 + sum(filter(None, sizes))


def _match_holder(edit: Edit, node: ast.AST) -> int | None:
    """A call or an override of the same function, or a call or collection with much the same items."""
    assert edit.item
    spelt = {trees.name_of(each) or shape(each) for each in trees.items(node)}
    item = edit.item.new or edit.item.old or node
    if ((trees.name_of(item) or shape(item)) in spelt) == bool(edit.item.new) or isinstance(
        node, ast.Import | ast.ImportFrom
    ):
        return None
    shared = len(
        spelt & {trees.name_of(each) or shape(each) for each in trees.items(edit.old)} - {*trees.RECEIVERS}
    )
    if isinstance(node, ast.Call) and isinstance(edit.old, ast.Call):
        same = trees.name_of(node.func) == trees.name_of(edit.old.func)
        return TELLING_SIZE + shared if same else shared if shared > 1 else None
    if isinstance(node, trees.Function) and trees.name_of(node) == trees.name_of(edit.old) != "__init__":
        return TELLING_SIZE + shared
    return shared if shared > 1 and not isinstance(node, trees.Function) else None


def _made(change: Change, edit: Edit, target: Mention, bindings: Bindings) -> Splice | None:
    ed, node = target
    home, old = edit.file.new, edit.file.old
    analogies = dict(analogous(_statement(old, edit.old), _statement(ed, node))) | bindings
    shapes = {key: ed.source(each) for key, each in analogies.items() if rewriting.is_placed(ed, each)}
    if edit.item and edit.item.old:
        wanted = trees.name_of(edit.item.old) or shape(edit.item.old)
        return rewriting.drop(
            ed, next(each for each in trees.items(node) if wanted in (trees.name_of(each), shape(each)))
        )
    if edit.item and edit.item.new:
        return _with_item(edit, edit.item.new, target, shapes)
    if not all(rewriting.is_placed(home, each) for each in edit.new):
        return None
    code = rewriting.adapted(home, edit.new, shapes)
    if isinstance(node, ast.keyword):
        return ed.replace(node, code) if rewriting.fits(ed, node, code) else None
    is_known = rewriting.fits(ed, node, code) or isinstance(getattr(node, "ctx", None), ast.Store)
    is_early = any(_set_later(ed, node, each) for each in trees.parts(edit.new[0]))
    return put(ed, node, code) if is_known and not is_early else None


def _set_later(ed: Editor, node: ast.AST, part: ast.AST) -> bool:
    """Whether the part is a variable of the node's function that is first set at or after the node."""
    function = ed.function_of(node)
    if (
        not isinstance(part, ast.Name)
        or not isinstance(part.ctx, ast.Load)
        or names.home(ed, node, part.id) is not function
    ):
        return False
    first = names.spelt(ed, part.id, function)[:1]
    return any(
        isinstance(getattr(each, "ctx", None), ast.Store)
        and ed.line(each) >= ed.line(node)
        and ed.enclosing(each, ast.comprehension) is None
        for each in first
    )


def _with_item(edit: Edit, item: ast.AST, target: Mention, shapes: dict[str, str]) -> Splice | None:
    ed, node = target
    home, holder = edit.file.new, edit.new[0]
    assert isinstance(holder, Listing) and isinstance(node, Listing)
    row, here = trees.items(holder), trees.items(node)
    index = row.index(item)
    code = rewriting.adapted(home, [item], shapes, span=home.items(holder)[index])
    if not isinstance(item, ast.arg) and not rewriting.fits(ed, node, code):
        return None
    if isinstance(item, ast.keyword | ast.arg):
        before = {*map(trees.name_of, row[:index])}
        later = [
            each
            for each in here
            if isinstance(each, type(item)) and trees.name_of(each) in {*map(trees.name_of, row)} - before
        ]
        return ed.add(node, code, here.index(later[0]) if later else None)
    positional = sum(not isinstance(each, ast.keyword) for each in here)
    is_last = all(isinstance(each, ast.keyword) for each in row[index + 1 :])
    return ed.add(node, code, positional if is_last else min(index, positional))


def analogous(old: ast.AST, node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each part of one statement, by its shape, with the other part that stands in its place in a second."""
    olds, nodes = trees.children(old), trees.children(node)
    if shape(old) == shape(node):
        return
    if isinstance(old, ast.expr) and isinstance(node, ast.expr) and not isinstance(old, ast.Constant):
        yield shape(old), node
    if type(old) is type(node) and len(olds) == len(nodes):
        for one, other in zip(olds, nodes, strict=True):
            yield from analogous(one, other)


def _proposals(edit: Edit, sites: list[Site], credit: float) -> Iterator[Proposal]:
    """Each site alone; those of one function together; and all of them, for the search to trim."""
    if not sites:
        return
    home, old = edit.file.new, edit.file.old
    made = f"{quoted(old.source(edit.old))} into {quoted(home.source(edit.new[0]))}"
    why = f"your change turns {made} at {home.file}:{home.line(edit.new[0])}; do the same here"
    by_function: dict[object, list[Site]] = defaultdict(list)
    for site in sites:
        yield propose([site.splice], site.cost - credit, why, trees.name_of(edit.old))
        by_function[site.ed.function_of(site.node)].append(site)
    for group in (*by_function.values(), sites):
        if len(group) > 1:
            cost = group[0].cost - credit + (STEP if group is sites else 2 * TIE_BREAK)
            yield propose((each.splice for each in group), cost, why, trees.name_of(edit.old))
