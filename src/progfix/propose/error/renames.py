"""A name is missing where a like one stands: either the uses have the wrong one, or the definition has."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable, Iterator

from progfix.propose.symptom import Symptom
from progfix_mutators.code import names, spelling, trees
from progfix_mutators.code.editing import Editor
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
        yield name, {
            "likeness": spelling.likeness(missing, name),
            "the change renames it so": float((missing, name) in change.renamed),
            "the change renames it back": float(is_new and (name, missing) in change.renamed),
            "the missing name is new": float(is_new),
        }  # fmt: skip


def renames(
    symptom: Symptom, home: Editor, owner: ast.AST, failed: Mention, found: tuple[str, Features]
) -> Iterator[Offer]:
    """`owner` is the module, class or function that has the other name."""
    project, missing, (other, features) = symptom.project, trees.name_of(failed.node), found
    is_reversed = features["the change renames it back"]
    if failed.ed.file and not is_reversed:
        uses = [each for each in references(project, home, owner, missing) if not names.is_definition(*each)]
        if isinstance(getattr(failed.node, "ctx", None), ast.Store):  # it can be read, and only not set
            uses = []
        near = [each for each in uses if each.ed is failed.ed and isinstance(each.node, ast.Name)]
        first, rest = ([renamed(*each, other) for each in x] for x in ([failed, *near], uses))
        yield Offer("rename the uses", f"use `{other}`, since there is no `{missing}`", first, rest, features)
    if is_reversed or features["likeness"] >= MISSPELT or not failed.ed.file:
        bearers = references(project, home, owner, other)
        if any(names.is_definition(*each) or isinstance(owner, trees.Function) for each in bearers):
            why = f"call it `{missing}`, as it is used, in place of `{other}`"
            counted = {**features, "uses of the old name": math.log(len(bearers))}
            yield Offer(
                "rename the definition", why, [renamed(*each, missing) for each in bearers], (), counted
            )
