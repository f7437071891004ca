"""Errors about the declared fields of a dataclass or a model, which their messages name."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.errors.incident import Incident
from progfix.propose.errors.spelling import nearest
from progfix.propose.mends import FAIR, LIKELY, SURE, Mend
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.imports import resolved
from progfix_mutators.code.trees import last_name
from progfix_mutators.code.writing import renamed

MUTABLE = (ast.List, ast.Dict, ast.Set, ast.Call)
Field = tuple[Editor, ast.AnnAssign]


def named_field(incident: Incident) -> Iterator[Mend]:
    if not incident.says(r"(?i)\b(field|default|missing|annotat)"):
        return
    found: list[Field] = []
    for word in sorted(incident.words):
        for ed, target in incident.project.nodes(word, ast.Name):
            statement = ed.parents[target]
            if isinstance(target.ctx, ast.Store) and isinstance(ed.parents.get(statement), ast.ClassDef):
                if isinstance(statement, ast.AnnAssign):
                    found.append((ed, statement))
                elif isinstance(statement, ast.Assign) and "annotation" in incident.words:
                    kind = type(getattr(statement.value, "value", None)).__name__
                    yield Mend(
                        LIKELY, f"annotate the field `{word}`", [ed.replace(target, f"{word}: {kind}")]
                    )
    if incident.says(r"(?i)required|missing"):
        yield from _required(incident, [(ed, field) for ed, field in found if field.value is None])
    for ed, field in found:
        name, siblings = (
            last_name(field.target),
            [each for each in ed.block(field) if isinstance(each, ast.AnnAssign)],
        )
        if "default_factory" in incident.words and isinstance(field.value, MUTABLE):
            same = [each for each in siblings if isinstance(each.value, MUTABLE[:-1])]
            elsewhere = [splice for each in same for splice in _with_factory(incident, ed, each)]
            why = f"make `{name}` afresh for each instance, as the message says"
            yield Mend(SURE, why, _with_factory(incident, ed, field), elsewhere)
        first = next((each for each in siblings if each.value), field)
        if incident.says("follows default") and field.value is None and first.lineno < field.lineno:
            late = [each for each in siblings[siblings.index(first) :] if each.value is None]
            splices = [ed.insert_before(first, "\n".join(map(ed.source, late))), *map(ed.remove, late)]
            yield Mend(LIKELY, f"declare `{name}` ahead of the fields that have defaults", splices)


def _required(incident: Incident, fields: list[Field]) -> Iterator[Mend]:
    optional = [
        (ed, field)
        for ed, field in fields
        if any(
            last_name(each) == "Optional" or ast.unparse(each) == "None"
            for each in ast.walk(field.annotation)
        )
    ]
    splices = [ed.replace(field, f"{ed.source(field)} = None") for ed, field in optional]
    yield Mend(
        LIKELY, "let the optional field default to `None`, since without a default it is required", splices
    )
    for site in incident.sites[-1:]:
        for given in site.parts(ast.keyword):
            for cost, name in nearest(given.arg or "", (last_name(field.target) for _, field in fields)):
                yield Mend(
                    min(cost, FAIR), f"pass it as `{name}`, which is missing", [renamed(site.ed, given, name)]
                )


def _with_factory(incident: Incident, ed: Editor, field: ast.AnnAssign) -> list[Splice]:
    value = field.value or field.target
    function, needed = resolved(ed, "dataclasses.field", incident.project.texts)
    factory = {"[]": "list", "{}": "dict"}.get(ast.unparse(value), f"lambda: {ed.source(value)}")
    if isinstance(value, ast.Call) and not (value.args or value.keywords):
        factory = ed.source(value.func)
    return [ed.replace(value, f"{function}(default_factory={factory})"), *needed]
