"""Remove what a deletion left behind."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from progfix.propose.changes import gaps, rewriting
from progfix.propose.changes.change import Change, ChangedFile, Mention, Proposal, propose
from progfix.propose.changes.costs import DOUBTFUL, LIKELY, PLAUSIBLE, STEP
from progfix_mutators.code import imports, names
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.precedence import bracketed, put


def leftovers(change: Change) -> Iterator[Proposal]:
    for file, name, uses, deleted in gaps.undefined(change):
        if deleted:
            yield from _removals(change, name, [Mention(file.new, use) for use in uses])
            yield from _inlined(file, name, uses)
    for _, name, _, sure, _ in gaps.lost(change):
        yield from _removals(change, name, sure)
    for file in change.files:
        yield from _spent_imports(file)


def _removals(change: Change, name: str, mentions: Sequence[Mention]) -> Iterator[Proposal]:
    """Names in lists and imports are plainly stale. A statement that goes takes more with it."""
    why = f"your change deletes `{name}`; remove what is left of it"
    stale = [each for each in mentions if not change.is_fresh(*each)]
    ways = [[*_ways(*each)] for each in stale]
    if ways and all(ways):
        cost = max(found[0][0] for found in ways)
        yield propose((found[0][1] for found in ways), cost, why, name, tied=True)
    for found in ways:
        yield from (propose([splice], cost + STEP * (len(ways) > 1), why, name) for cost, splice in found)


def _ways(ed: Editor, node: ast.AST) -> Iterator[tuple[float, Splice]]:
    """Ways to be rid of a mention, the smallest first."""
    for each in (node, *ed.ancestors(node)):
        holder = ed.parents[each]
        if isinstance(each, ast.stmt):
            if not hasattr(each, "body") and not isinstance(each, ast.Return | ast.Raise | ast.ImportFrom):
                yield PLAUSIBLE, ed.remove(each)
            return
        if isinstance(holder, ast.BoolOp):
            rest = [ed.source(value) for value in holder.values if value is not each]
            joint = " and " if isinstance(holder.op, ast.And) else " or "
            yield (
                LIKELY + STEP,
                ed.replace(holder, joint.join(bracketed(ed, each, code) for code in rest)),
            )
        elif isinstance(holder, ast.IfExp):
            for side in (holder.orelse, holder.body):
                yield from [(LIKELY + STEP, put(ed, holder, ed.source(side)))] * (side is not each)
        elif isinstance(holder, ast.If) and each is holder.test and not ed.is_elif(holder):
            for block in (holder.orelse, holder.body):
                if not block:
                    yield PLAUSIBLE, ed.remove(holder)
                elif not ed.is_elif(block[0]):
                    yield PLAUSIBLE, ed.replace(holder, rewriting.adapted(ed, block))
        elif isinstance(holder, ast.Call) and each is holder.func and len(holder.args) == 1:
            yield PLAUSIBLE, put(ed, holder, ed.source(holder.args[0]))
        elif not isinstance(each, ast.keyword) and (splice := rewriting.drop(ed, each)):
            yield LIKELY - STEP if each is node else PLAUSIBLE, splice


def _inlined(file: ChangedFile, name: str, uses: list[ast.Name]) -> Iterator[Proposal]:
    """A deleted variable's value takes the place of its uses."""
    ed, old, revision = file
    for statement in revision.removed:
        match statement:
            case ast.Assign([ast.Name(target)], value) if target == name and names.fits(ed, uses[0], value):
                why = f"your change deletes `{name}`; use its value in its place"
                yield propose(
                    (put(ed, use, old.source(value)) for use in uses),
                    PLAUSIBLE + STEP,
                    why,
                    name,
                    tied=True,
                )


def _spent_imports(file: ChangedFile) -> Iterator[Proposal]:
    """One that nothing reads any more can still fail, close a cycle, or break a test of what is imported."""
    ed, old, _ = file
    for each in imports.imports(ed):
        if names.reads(old, each.local) and not names.reads(ed, each.local):
            why = f"your change leaves `{each.local}` unused; drop its import"
            yield propose([imports.drop_import(ed, each)], DOUBTFUL - STEP, why, each.local)
