"""Whole statements that the user added, deleted or began to move, and the like places that they missed."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.changes import rewriting
from progfix.propose.changes.change import Change, ChangedFile, Proposal, propose
from progfix.propose.changes.costs import DOUBTFUL, LIKELY, PLAUSIBLE, STEP
from progfix.propose.changes.patterns import analogous
from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.trees import shape
from progfix_mutators.code.writing import quoted

MOST_HUNKS = 30
MOST_PLACES = 8  # for one statement
LONGEST_RUN = 6  # statements; more is new logic, and not an edit to repeat
ALIKE = 0.7  # of the statement next to an insertion and one next to which it is repeated
UNLIKE_COST = 4.0  # for nothing alike; the anchor is all the evidence that an insertion has


def statements(change: Change) -> Iterator[Proposal]:
    for file in change.files:
        ed, old, revision = file
        for hunk in revision.hunks[:MOST_HUNKS]:
            added = _roots(ed, [each for each in hunk.new if each in revision.added])
            if added and len(hunk.new) <= LONGEST_RUN:
                yield from _repeated(change, file, added)
                yield from _left_behind(change, file, added)
            for gone in _roots(old, [each for each in hunk.old if each in revision.removed]):
                if len(hunk.old) <= LONGEST_RUN and not isinstance(gone, trees.Definition):
                    yield from _deleted_too(change, file, gone)
                    yield from _set_down(change, file, gone)


def _roots(ed: Editor, found: list[trees.Statement]) -> list[ast.stmt]:
    """The outermost of them, as far as they are in one block."""
    roots = [each for each in found if ed.parents[each] not in found and isinstance(each, ast.stmt)]
    return [each for each in roots if each in ed.block(roots[0])]


def _repeated(change: Change, file: ChangedFile, run: list[ast.stmt]) -> Iterator[Proposal]:
    """An insertion goes next to each statement that is like the one that it was put next to."""
    home = file.new
    if home.is_elif(run[0]) or not home.function_of(run[0]):
        return
    block = home.block(run[0])
    first, last = block.index(run[0]), block.index(run[-1])
    anchors = [(each, True) for each in block[:first][-1:]] + [
        (each, False) for each in block[last + 1 :][:1]
    ]
    made = f"{quoted(home.source(run[0]))} at {home.file}:{run[0].lineno}"
    why = f"your change adds {made}; add it here too"
    found = []
    for ed in change.running:
        for target in (
            each for each in change.untouched(ed) if isinstance(each, ast.stmt) and each not in block
        ):
            for anchor, follows in anchors:
                if type(anchor) is not type(target) or (likeness := trees.likeness(anchor, target)) < ALIKE:
                    continue
                shapes = {
                    key: ed.source(each)
                    for key, each in analogous(anchor, target)
                    if rewriting.is_placed(ed, each)
                }
                code = rewriting.adapted(home, run, shapes)
                is_there = any(
                    ed.source(each) == code for each in ed.block(target) if type(each) is type(run[0])
                )
                if rewriting.fits(ed, target, code) and not is_there and not ed.is_elif(target):
                    splice = ed.insert_after(target, code) if follows else ed.insert_before(target, code)
                    found.append(
                        propose(
                            [splice],
                            LIKELY + STEP * (1 + (ed is not home)) + UNLIKE_COST * (1 - likeness),
                            why,
                        )
                    )
    yield from sorted(found, key=lambda each: each.cost)[:MOST_PLACES]


def _twins(change: Change, ed: Editor, model: ast.stmt) -> Iterator[ast.stmt]:
    for each in change.untouched(ed):
        if isinstance(each, ast.stmt) and shape(each) == shape(model) and _bodies(each) == _bodies(model):
            yield each


def _bodies(statement: ast.stmt) -> list[str]:
    return [shape(each) for each in getattr(statement, "body", ())]


def _removed(ed: Editor, statement: ast.stmt) -> Splice:
    """Of a chain of conditions, only the one branch goes."""
    match statement:
        case ast.If(orelse=[following]) if ed.is_elif(following):
            start = ed.span(statement)[0] + len("el") * ed.is_elif(statement)
            return ed.splice(start, ed.span(following)[0] + len("el"), "", statement)
        case ast.If() if ed.is_elif(statement):
            last = statement.body[-1].end_lineno or statement.lineno
            return ed.splice(
                ed.offset(statement.lineno, 0), ed.offset(last, 0) + len(ed.lines[last - 1]), "", statement
            )
    return ed.remove(statement)


def _left_behind(change: Change, file: ChangedFile, run: list[ast.stmt]) -> Iterator[Proposal]:
    """A statement was copied within its function, as the first half of a move."""
    ed = file.new
    for model in run:
        for twin in _twins(change, ed, model):
            if ed.function_of(twin) is ed.function_of(model):
                why = f"your change puts this statement at line {model.lineno}; finish moving it"
                yield propose([_removed(ed, twin)], PLAUSIBLE, why)


def _deleted_too(change: Change, file: ChangedFile, gone: ast.stmt) -> Iterator[Proposal]:
    why = f"your change deletes {quoted(file.old.source(gone))} elsewhere; delete it here too"
    if not isinstance(gone, ast.Import | ast.ImportFrom | ast.Return | ast.Pass):
        for ed in change.running:
            yield from (propose([_removed(ed, each)], PLAUSIBLE, why) for each in _twins(change, ed, gone))


def _set_down(change: Change, file: ChangedFile, gone: ast.stmt) -> Iterator[Proposal]:
    """A statement was cut from its function and not yet pasted. Its old place is for `undo` to try."""
    ed, old, revision = file
    function = revision.now.get(old.function_of(gone) or gone)
    if not function or any(shape(each) == shape(gone) for each in revision.added):
        return
    hunk = next(each for each in revision.hunks if gone in each.old)
    why = f"your change takes out {quoted(old.source(gone))}, which may have been on its way here"
    places = [
        each for each in trees.statements(function) if isinstance(each, ast.stmt) and change.reached(ed, each)
    ]
    places = [each for each in places if each is not hunk.below and each not in hunk.new]
    middle = (hunk.below or hunk.above or function).lineno
    is_branch = isinstance(gone, ast.If) and (
        old.is_elif(gone) or any(old.is_elif(each) for each in gone.orelse)
    )
    if not is_branch and (hunk.new or isinstance(gone, ast.Return | ast.Raise)):
        return  # it was replaced, or it ends its block
    if is_branch:
        assert isinstance(gone, ast.If)
        branch = rewriting.adapted(old, [gone], span=(old.span(gone)[0], old.span(gone.body[-1])[1]))
        code = "elif" + branch.removeprefix("el").removeprefix("if")
        places = [each for each in places if ed.is_elif(each)]
    else:
        code = old.source(gone)
        places = [each for each in places if not ed.is_elif(each)]
    for place in sorted(places, key=lambda each: abs(each.lineno - middle))[:MOST_PLACES]:
        if rewriting.fits(ed, place, f"if 0: pass\n{code}" if is_branch else code):
            yield propose(
                [ed.insert_before(place, code)], PLAUSIBLE + STEP if is_branch else DOUBTFUL + STEP, why
            )
