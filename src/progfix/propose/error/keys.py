"""A key that is not there: respell it on either side, convert it, or look one level in."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.origins import origins
from progfix.propose.symptom import Location, Symptom
from progfix_mutators.code import spelling, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.precedence import argument, operand
from progfix_mutators.code.writing import literal, quoted
from progfix_mutators.evidence import GUESS, Offer

FEW_KEYS = 8  # with more, a key that is unlike the missing one is a blind guess
TIDYING = ("lower", "upper", "strip", "title")


def missing_key(symptom: Symptom) -> Iterator[Offer]:
    fault, at, key = symptom.fault, symptom.at, symptom.fault.missing
    if not symptom.is_a("KeyError") or key is None:
        return
    # With no subscript, as in `frame.groupby("key")`, any part of the statement may have the keys.
    holders = [fault.owner] if fault.owner and fault.owner.keys is not None else at.frame.values.values()
    keys = list(dict.fromkeys(each for holder in holders for each in holder.keys or ()))
    if not keys:  # the mapping was a call's result, and is gone: the keys that the failing cases wrote
        nodes = ((ed, node) for ed in symptom.proposer.running for node in ed.parents)
        keys = [node.value for ed, node in nodes if isinstance(node, ast.Constant) and _makes_key(ed, node)]
    for node in at.suspects(ast.Subscript):
        yield from _converted(at, node, key, keys)
        for member in fault.owner.members if fault.owner and fault.owner.kind == "dict" else ():
            code = f"{operand(at.ed, node.value)}[{literal(at.ed, member.name, node.slice)}]"
            why = f"look in `{member.name}`, which is where the key `{key}` is"
            yield Offer("ask a member", why, [at.ed.replace(node.value, code)] if member.holds else [])
    if isinstance(key, str):
        yield from _respelt(symptom, key, [each for each in keys if isinstance(each, str)])


def _constants(symptom: Symptom, text: str) -> list[tuple[Editor, ast.Constant]]:
    nodes = ((ed, node) for ed in symptom.project.editors(text) for node in ed.parents)
    return [(ed, node) for ed, node in nodes if isinstance(node, ast.Constant) and node.value == text]


def _respelt(symptom: Symptom, key: str, keys: list[str]) -> Iterator[Offer]:
    at, written = symptom.at, _constants(symptom, key)
    made = {each.node for node in at.suspects(ast.Subscript) for each in origins(symptom, at, node.slice)}
    asking = [(ed, node) for ed, node in written if node in made or node in at.parts(ast.Constant)]
    near = [new for old, new in symptom.change.renamed if old == key and new in keys] + spelling.nearest(
        key, keys
    )
    is_stray = not any(_makes_key(*each) for each in written)
    for other in dict.fromkeys([*near, *(keys if len(keys) <= FEW_KEYS else ())]):
        features = {"likeness": spelling.likeness(key, other)} if other in near else GUESS
        for ed, node in asking:
            lookup = trees.shape(ed.parents[node])
            twins = [
                x for home, x in written if home is ed and is_stray and trees.shape(ed.parents[x]) == lookup
            ]
            first, *rest = (ed.replace(each, literal(ed, other, each)) for each in (node, *twins))
            yield Offer(
                "rename the uses",
                f"use the key `{other}`, since there is no `{key}`",
                [first],
                rest,
                features,
            )
        # The spelling that the project has only once may be the one that slipped.
        if other in near and len(theirs := _constants(symptom, other)) == 1 and _makes_key(*theirs[0]):
            ed, node = theirs[0]
            why = f"spell the key `{other}` as it is looked up, `{key}`"
            yield Offer(
                "rename the definition", why, [ed.replace(node, literal(ed, key, node))], (), features
            )


def _makes_key(ed: Editor, node: ast.Constant) -> bool:
    parent = ed.parents[node]
    is_stored = isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store)
    return is_stored or (isinstance(parent, ast.Dict) and node in parent.keys)


def _converted(at: Location, node: ast.Subscript, key: object, keys: list[object]) -> Iterator[Offer]:
    """Only a form of the key that is there is offered."""
    ed, index = at.ed, node.slice
    if isinstance(index, ast.Slice | ast.Tuple):
        return
    forms: dict[str, object] = {f"str({argument(ed, index)})": str(key)}
    if isinstance(key, str):
        forms |= {f"{operand(ed, index)}.{name}()": getattr(key, name)() for name in TIDYING}
        forms[f"{operand(ed, index)}.strip().lower()"] = key.strip().lower()
        forms[f"int({argument(ed, index)})"] = int(key) if key.strip().isdecimal() else None
    elif isinstance(key, bytes):
        forms[f"{operand(ed, index)}.decode()"] = key.decode(errors="replace")
    for written, form in forms.items():
        if form in keys:
            code = literal(ed, form, index) if isinstance(index, ast.Constant) else written
            why = f"look up {quoted(code)}, since the key is `{form!r}` and not `{key!r}`"
            yield Offer("convert a key", why, [ed.replace(index, code)])
