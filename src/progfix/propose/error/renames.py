"""A name is missing: it was renamed in its uses or its definition, or the change deleted the definition."""

import ast
import math
from collections.abc import Iterable, Iterator, Sequence

from progfix.propose.symptom import Symptom
from progfix_mutators.code import names, spelling, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.precedence import put
from progfix_mutators.code.project import Mention
from progfix_mutators.code.references import references
from progfix_mutators.code.writing import renamed
from progfix_mutators.evidence import Features, Offer

MOST_UNLIKE = 4  # names that the change brings, or that nothing reads, whatever their spelling
MISSPELT = 0.65  # a definition must be this like the missing name to be renamed to it


def stand_ins(symptom: Symptom, missing: str, present: Iterable[str]) -> Iterator[tuple[str, Features]]:
    """The names that may be meant, the likeliest first."""
    change, known = symptom.change, set(present) - {missing}
    shown = [name for pair in change.renamed if missing in pair for name in pair if name in known]
    brought = sorted(known & change.words["new"], key=lambda name: (-spelling.likeness(missing, name), name))
    is_new = missing in change.words["new"]  # a word that the file had already is no sign of a rename
    for name in dict.fromkeys([*shown, *spelling.nearest(missing, known), *brought[:MOST_UNLIKE]]):
        features = {
            "likeness": spelling.likeness(missing, name),
            "the change renames it so": float((missing, name) in change.renamed),
            "the change renames it back": float(is_new and (name, missing) in change.renamed),
            "the missing name is new": float(is_new),
        }
        yield name, features


def renames(
    symptom: Symptom, home: Editor, owner: ast.AST, failed: Mention, found: tuple[str, Features]
) -> Iterator[Offer]:
    """`owner` is the module, class or function that has the other name."""
    project, missing, (other, features) = symptom.project, trees.name_of(failed.node), found
    is_reversed = features["the change renames it back"]
    is_shown = (other, missing) in symptom.change.renamed or (missing, other) in symptom.change.renamed
    if spelling.are_numbered(missing, other) and not (is_shown or isinstance(owner, trees.Function)):
        return
    if failed.ed.file and not is_reversed:
        uses = [each for each in references(project, home, owner, missing) if not names.is_definition(*each)]
        if isinstance(getattr(failed.node, "ctx", None), ast.Store):  # it can be read, and only not set
            uses = []
        near = [each for each in uses if each.ed is failed.ed and isinstance(each.node, ast.Name)]
        first, rest = ([renamed(*each, other) for each in x] for x in ([failed, *near], uses))
        yield Offer("rename the uses", f"use `{other}`, since there is no `{missing}`", first, rest, features)
    if is_reversed or features["likeness"] >= MISSPELT or not failed.ed.file:
        bearers = references(project, home, owner, other)
        # Where a name that is in use has a word more or less, the missing one is its sibling.
        is_used = any(not names.is_definition(*x) and not names.is_listed(*x) for x in bearers)
        if is_used and not is_shown and spelling.differ_by_a_word(missing, other):
            return
        if any(names.is_definition(*each) or isinstance(owner, trees.Function) for each in bearers):
            why = f"call it `{missing}`, as it is used, in place of `{other}`"
            counted = {**features, "uses of the old name": math.log(len(bearers))}
            splices = [renamed(*each, missing) for each in bearers]
            yield Offer("rename the definition", why, splices, (), counted)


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
