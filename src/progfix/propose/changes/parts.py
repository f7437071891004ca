"""What the change took out is a store of parts: it is offered again, under the names that things now have."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Mapping

from progfix.propose.changes import rewriting
from progfix.propose.changes.change import Change, ChangedFile, Mention, Proposal, propose
from progfix.propose.changes.costs import DOUBTFUL, PLAUSIBLE, UNLIKE_COST
from progfix.propose.changes.renames import new_names
from progfix_mutators.code import trees
from progfix_mutators.code.precedence import put
from progfix_mutators.code.revision import ALIKE, MOST_COMPARED, differences
from progfix_mutators.code.writing import quoted


def parts(change: Change) -> Iterator[Proposal]:
    """To put code back just as it was, and where it was, is left to `undo`."""
    spellings = new_names(change)
    gone = [
        Mention(file.old, part)
        for file in change.files
        for each in (*file.revision.removed, *map(file.revision.was.__getitem__, file.revision.edited))
        for part in _values(each)
    ]
    for file in change.files:
        ed, revision = file.new, file.revision
        written = [each for each in (*revision.added, *revision.edited) if change.reached(ed, each)]
        pairs = ((each, new, old) for each in written for new in _values(each) for old in gone)
        for statement, new, old in itertools.islice(pairs, MOST_COMPARED):
            if (likeness := trees.likeness(old.node, new)) >= ALIKE:
                in_place = old.node in _values(revision.was.get(statement, statement))
                cost = PLAUSIBLE + UNLIKE_COST * (1 - likeness)
                yield from _restored(Mention(ed, new), old, spellings, cost, in_place)
        yield from _statements(file, spellings)


def _values(statement: ast.AST) -> list[ast.expr]:
    found = (each for each in trees.children(statement) if isinstance(each, ast.expr))
    return [each for each in found if len(trees.parts(each)) > 2]


def _restored(
    new: Mention, old: Mention, spellings: Mapping[str, str], cost: float, in_place: bool
) -> Iterator[Proposal]:
    """The whole of an old expression in place of one like it, and each part in which the two differ."""
    pairs: dict[tuple[ast.AST, ast.AST], None] = {(old.node, new.node): None}
    for each in differences(old.node, new.node, old.node, new.node):
        is_whole = isinstance(each.old, ast.expr) and isinstance(each.new, ast.expr)
        if isinstance(each.old, ast.Constant) and isinstance(each.new, ast.Constant):
            return  # a value may have been changed on purpose, as it moved
        pairs[(each.old, each.new) if each.old and each.new and is_whole else each[2:]] = None
    for before, after in pairs:
        if (
            isinstance(after, ast.expr)
            and rewriting.is_placed(new.ed, after)
            and rewriting.is_placed(old.ed, before)
        ):
            code = rewriting.adapted(old.ed, [before], spellings=spellings)
            is_new = code != new.ed.source(after) and not (in_place and code == old.ed.source(before))
            if is_new and rewriting.fits(new.ed, after, code):
                why = f"before your change this was {quoted(old.ed.source(before))}"
                yield propose([put(new.ed, after, code)], cost, why)


def _statements(file: ChangedFile, spellings: Mapping[str, str]) -> Iterator[Proposal]:
    ed, old, revision = file
    for hunk in revision.hunks:
        for gone in (each for each in hunk.old if each in revision.removed and isinstance(each, ast.stmt)):
            if isinstance(gone, trees.Definition) or old.is_elif(gone):
                continue
            code = rewriting.adapted(old, [gone], spellings=spellings)
            why = f"your change takes out {quoted(old.source(gone))}; put it back under the new names"
            for place in (*hunk.new, hunk.below) if code != old.source(gone) else ():
                if isinstance(place, ast.stmt) and not ed.is_elif(place) and rewriting.fits(ed, place, code):
                    yield propose([ed.insert_before(place, code)], DOUBTFUL, why)
