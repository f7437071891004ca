"""A query that spells a path through the models, such as `author__born__gte`, and gets a step of it wrong."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator

from progfix.core.observation import Observation
from progfix.worker.errors.records import Field
from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.names import is_placed
from progfix_mutators.code.spelling import likeness
from progfix_mutators.code.writing import literal, renamed
from progfix_mutators.evidence import Offer

PATH = re.compile(r"(-?)([a-z]\w*)")
MOST_CHOICES = 8  # for one step

Choice = tuple[str, int, str]  # the new path, its rank among those for its step, and why


class Queries:
    def __init__(self, observation: Observation) -> None:
        self._fields = next((each.fields for each in observation.failing if each.fields), ())
        self._refused = {word for each in observation.failing for word in re.findall(r"\w+", each.shown)}

    def offers(self, ed: Editor, node: ast.AST) -> Iterator[Offer]:
        text = node.arg if isinstance(node, ast.keyword) else getattr(node, "value", None)
        if not (self._fields and isinstance(text, str) and (path := PATH.fullmatch(text))):
            return
        if not isinstance(ed.parents[node], ast.Call | ast.List | ast.Tuple) or not is_placed(ed, node):
            return
        sign, steps, is_keyword = path[1], path[2].split("__"), isinstance(node, ast.keyword)
        spelt = set(map(trees.name_of, trees.parts(ed.by_line.get(ed.line(node), node))))
        choices = [(sign + x, rank, why) for x, rank, why in self._paths(steps, spelt, is_keyword)]
        if not is_keyword and any(each.name == steps[0] for each in self._fields):
            choices.append((path[2] if sign else f"-{path[2]}", 1, "order it the other way round"))
        for new, rank, why in choices:
            splice = renamed(ed, node, new) if is_keyword else ed.replace(node, literal(ed, new, node))
            yield Offer("query", why, [splice], (), {"trap": 1.0, "trap's matches": math.log(rank)})

    def _paths(self, steps: list[str], spelt: set[str], may_look_up: bool) -> Iterator[Choice]:
        """Each step may be another of those that the step before it allows."""
        owners = {each.model for each in self._fields if each.name == steps[0]}
        models = {each.model for each in self._fields}
        models = (owners & spelt) or owners or (models & spelt) or models
        lookups: tuple[str, ...] = ()
        for index, step in enumerate(steps):
            allowed = [each for each in self._fields if each.model in models]
            found = [each for each in allowed if each.name == step]
            if not (found or step in lookups or step in self._refused):
                return  # it is no path at all
            for rank, other in enumerate(_others(step, found, allowed, lookups)[:MOST_CHOICES], 1):
                role = "lookup" if other in lookups else "field"
                path = "__".join([*steps[:index], other, *steps[index + 1 :]])
                # A step that the models know is less surely the slip than one that they refused.
                yield path, rank * (MOST_CHOICES if found else 1), f"use the {role} `{other}` for `{step}`"
            if not found and step not in lookups:
                return
            models = {each.related for each in found}
            lookups = found[0].lookups if found else ()
        if may_look_up:
            for rank, other in enumerate(lookups[:MOST_CHOICES], 2):
                yield "__".join([*steps, other]), rank, f"compare by `{other}`"
            if not found and steps[1:]:
                yield "__".join(steps[:-1]), 2, f"compare for equality, and not by `{steps[-1]}`"


def _others(step: str, found: list[Field], allowed: list[Field], lookups: tuple[str, ...]) -> list[str]:
    """The most alike first. A sound field gives way only to one of its own kind."""
    kinds = {each.kind for each in found}
    fields = [each.name for each in allowed if not found or each.kind in kinds]
    names = dict.fromkeys(lookups if step in lookups else [*fields, *(() if found else lookups)])
    return sorted((each for each in names if each != step), key=lambda each: -likeness(step, each))
