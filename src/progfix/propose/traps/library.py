"""A library's default that was not the one wanted, or a member taken for its near-twin."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator

from progfix.core.observation import Observation
from progfix.worker.errors.records import Usage
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.spelling import likeness, words
from progfix_mutators.code.trees import Definition, last_name
from progfix_mutators.code.writing import literal, renamed
from progfix_mutators.evidence import Offer

Guess = tuple[str, str, Splice]  # what is new, why, and the change


class Library:
    def __init__(self, observation: Observation) -> None:
        self._usages: dict[str, list[Usage]] = {}
        for usage in dict.fromkeys(usage for each in observation.failing for usage in each.usages):
            self._usages.setdefault(usage.name, []).append(usage)
        tests = [each.test for each in observation.failing if each.test]
        self._said = set(
            words(" ".join(f"{each.nodeid.partition('::')[2]} {each.message}" for each in tests))
        )

    def guesses(self, ed: Editor, node: ast.AST) -> Iterator[Offer]:
        """They share one chance, which falls with their rank: libraries list the usual choices first."""
        found: dict[Splice, Guess] = {}
        for usage in self._usages.get(last_name(node), ()):
            for guess in _options(ed, node, usage) if isinstance(node, ast.Call) else _twins(ed, node, usage):
                found.setdefault(guess[2], guess)
        total = sum(1 / rank for rank in range(1, len(found) + 1))
        for rank, (new, why, splice) in enumerate(found.values(), 1):
            features = {
                "library's choice": 1.0,
                "choice's rank": math.log(rank * total),
                "choice is named": float(bool(self._said & set(words(new)))),
                # A decorator's line ranks with its function, though it seldom is the fault.
                "choice in a decorator": float(isinstance(ed.enclosing(node, ast.stmt), Definition)),
            }
            yield Offer("choice", why, [splice], (), features, "library")


def _options(ed: Editor, call: ast.Call, usage: Usage) -> Iterator[Guess]:
    given = {each.arg: each.value for each in call.keywords}
    for name, position, choices in usage.options:
        old = given.get(name) or (
            call.args[position] if position is not None and call.args[position:] else None
        )
        for choice in choices if old is None or isinstance(old, ast.Constant) else ():
            code = literal(ed, choice, old or call)
            if getattr(old, "value", ...) != choice:
                why = f"pass `{name}={code}`, another of the choices that `{usage.name}` offers"
                splice = ed.replace(old, code) if old else ed.add(call, f"{name}={code}")
                yield choice if isinstance(choice, str) else name, why, splice


def _twins(ed: Editor, node: ast.AST, usage: Usage) -> Iterator[Guess]:
    if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return
    is_called = getattr(ed.parents[node], "func", None) is node
    # A name that holds the whole of this one comes before one that only shares a word with it.
    for name, called in sorted(
        usage.twins, key=lambda each: (node.attr not in words(each[0]), -likeness(node.attr, each[0]))
    ):
        if called or not is_called:
            code = name + "()" * (called and not is_called)
            why = f"use `{code}`, the near-twin of `{usage.owner}.{usage.name}`"
            yield name.replace(usage.name, ""), why, renamed(ed, node, code)
