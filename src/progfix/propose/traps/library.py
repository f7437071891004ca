"""A library's default that was not the one wanted, or a member taken for its near-twin."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping

from progfix.core.observation import Observation
from progfix.propose.editing import Editor
from progfix.propose.errors.incident import PLAUSIBLE, Mend, last_name
from progfix.propose.errors.rewriting import renamed, string
from progfix.propose.errors.spelling import likeness
from progfix.worker.errors.records import Usage

LATER = 0.08  # more for each later option or choice: libraries list the usual ones first


def by_name(observation: Observation) -> dict[str, list[Usage]]:
    found: dict[str, list[Usage]] = {}
    for usage in dict.fromkeys(usage for each in observation.failing for usage in each.usages):
        found.setdefault(usage.name, []).append(usage)
    return found


def other_usages(ed: Editor, node: ast.AST, usages: Mapping[str, list[Usage]]) -> Iterator[Mend]:
    mends: dict[object, Mend] = {}
    for usage in usages.get(last_name(node), ()):
        for mend in _options(ed, node, usage) if isinstance(node, ast.Call) else _twins(ed, node, usage):
            mends.setdefault(tuple(mend.splices), mend)
    yield from mends.values()


def _options(ed: Editor, call: ast.Call, usage: Usage) -> Iterator[Mend]:
    given = {each.arg: each.value for each in call.keywords}
    for rank, (name, position, choices) in enumerate(usage.options):
        old = given.get(name) or (
            call.args[position] if position is not None and call.args[position:] else None
        )
        for later, choice in enumerate(choices if old is None or isinstance(old, ast.Constant) else ()):
            code = string(ed, choice, old or call)
            splice = ed.replace(old, code) if old else ed.add(call, f"{name}={code}")
            why = f"pass `{name}={code}`, another of the choices that `{usage.name}` offers"
            if getattr(old, "value", ...) != choice:
                yield Mend(PLAUSIBLE - 1 + LATER * (rank + later), why, [splice])


def _twins(ed: Editor, node: ast.AST, usage: Usage) -> Iterator[Mend]:
    if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return
    is_called = getattr(ed.parents[node], "func", None) is node
    for name, called in usage.twins:
        if called or not is_called:
            code = name + "()" * (called and not is_called)
            why = f"use `{code}`, the near-twin of `{usage.owner}.{usage.name}`"
            yield Mend(PLAUSIBLE - likeness(usage.name, name), why, [renamed(ed, node, code)])
