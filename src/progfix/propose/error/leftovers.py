"""The user's change deleted a definition, and left some of its uses."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from progfix.propose.symptom import Symptom
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.precedence import put
from progfix_mutators.evidence import Offer


def left_over(symptom: Symptom, node: ast.expr, mentions: Sequence[ast.expr]) -> Iterator[Offer]:
    """`mentions` are those of the same thing in the node's file."""
    ed, name, change = symptom.at.ed, trees.name_of(node), symptom.change
    uses = [each for each in mentions if each not in change.fresh]
    gone = [each for each in change.removed if trees.name_of(each) == name]
    if node not in uses or all(isinstance(getattr(each, "ctx", None), ast.Load) for each in gone):
        return
    ways = [next(_removals(ed, each), None) for each in uses]
    why = f"your change deletes `{name}`; remove what is left of it"
    yield Offer("remove the uses", why, [each for each in ways if each] if all(ways) else [])
    yield from (Offer("remove a use", why, [each]) for each in _removals(ed, node))
    for _, old, revision in change.files:
        for statement in (each for each in revision.removed if isinstance(each, ast.Assign)):
            is_callable = not (names.call_of(ed, node) and isinstance(statement.value, ast.Constant))
            if statement.targets[0] in gone and is_callable and names.fits(ed, node, statement.value):
                splices = [put(ed, each, old.source(statement.value)) for each in uses]
                yield Offer("inline", f"your change deletes `{name}`; use its value in its place", splices)


def _removals(ed: Editor, node: ast.AST) -> Iterator[Splice]:
    """Ways to be rid of a mention, the smallest first."""
    for each in (node, *ed.ancestors(node)):
        holder = ed.parents[each]
        if isinstance(each, ast.stmt):
            is_needed = getattr(each, "orelse", None) or ed.is_elif(each) or isinstance(each, trees.EXITS)
            yield from () if is_needed or isinstance(each, trees.Definition) else [ed.remove(each)]
            return
        if isinstance(holder, ast.BoolOp | ast.IfExp):
            kept = holder.values if isinstance(holder, ast.BoolOp) else [holder.orelse, holder.body]
            yield from (put(ed, holder, ed.source(x)) for x in kept if x is not each and len(kept) == 2)
        elif isinstance(holder, ast.Call) and each is holder.func and len(holder.args) == 1:
            yield put(ed, holder, ed.source(holder.args[0]))
        elif not isinstance(each, ast.keyword) and (splice := ed.take_out(each)):
            yield splice
