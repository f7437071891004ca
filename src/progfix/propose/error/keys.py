"""A key that is not there: respell it. errors.toml converts it, or looks one level in."""

import ast
from collections.abc import Iterator

from progfix.propose.error.twins import same_words
from progfix.propose.origins import origins
from progfix.propose.symptom import Symptom
from progfix_mutators.code import spelling
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.writing import literal
from progfix_mutators.evidence import GUESS, Offer, in_each_place

FEW_KEYS = 8  # with more, a key that is unlike the missing one is a blind guess


def missing_key(symptom: Symptom) -> Iterator[Offer]:
    fault, at, key = symptom.fault, symptom.at, symptom.fault.missing
    if not symptom.is_a("KeyError") or not isinstance(key, str):
        return
    # With no subscript, as in `frame.groupby("key")`, any part of the statement may have the keys.
    holders = [fault.owner] if fault.owner and fault.owner.keys is not None else at.frame.values.values()
    keys = list(dict.fromkeys(each for holder in holders for each in holder.keys or ()))
    if not keys:  # the mapping was a call's result, and is gone: the keys that the failing cases wrote
        nodes = ((ed, node) for ed in symptom.proposer.running for node in ed.parents)
        keys = [node.value for ed, node in nodes if isinstance(node, ast.Constant) and _makes_key(ed, node)]
    keys = [each for each in keys if isinstance(each, str)]
    nodes = ((ed, node) for ed in symptom.project.editors(key) for node in ed.parents)
    spelt = [(ed, node) for ed, node in nodes if isinstance(node, ast.Constant) and node.value == key]
    made = {each.node for node in at.suspects(ast.Subscript) for each in origins(symptom, at, node.slice)}
    asking = [(ed, node) for ed, node in spelt if node in made or node in at.parts(ast.Constant)]
    shown = [new for old, new in symptom.change.renamed if old == key and new in keys]
    near, is_stray = shown + spelling.nearest(key, keys), not any(_makes_key(*each) for each in spelt)
    for other in dict.fromkeys([*near, *(keys if len(keys) <= FEW_KEYS else ())]):
        features = {"likeness": spelling.likeness(key, other)} if other in near else GUESS
        why = f"use the key `{other}`, since there is no `{key}`"
        for place in asking:
            same = same_words(symptom, *place) if is_stray else [place]
            places = [[ed.replace(node, literal(ed, other, node))] for ed, node in same]
            yield in_each_place("rename the uses", why, places, features)


def _makes_key(ed: Editor, node: ast.Constant) -> bool:
    parent = ed.parents[node]
    is_stored = isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store)
    return is_stored or (isinstance(parent, ast.Dict) and node in parent.keys)
