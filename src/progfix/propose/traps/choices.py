"""The other choices that a library's live objects show: options, near-twins, and the steps of a query."""

import ast
import math
import re
from collections.abc import Iterator

from progfix.core.observation import Observation
from progfix.worker.errors.records import Field, Usage
from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.names import is_placed
from progfix_mutators.code.spelling import likeness, words
from progfix_mutators.code.writing import literal, renamed
from progfix_mutators.evidence import Offer

PATH = re.compile(r"(-?)([a-z]\w*)")
MOST_CHOICES = 8  # for one step of a path

Path = tuple[str, int, str]  # a new one, its rank among those for its step, and why
Guess = tuple[str, str, Splice]  # what is new, why, and the change


class Choices:
    def __init__(self, observation: Observation) -> None:
        self._usages: dict[str, list[Usage]] = {}
        for usage in dict.fromkeys(usage for each in observation.failing for usage in each.usages):
            self._usages.setdefault(usage.name, []).append(usage)
        tests = [each.test for each in observation.failing if each.test]
        self._said = {x for each in tests for x in words(f"{each.nodeid.partition('::')[2]} {each.message}")}
        self._fields = next((each.fields for each in observation.failing if each.fields), ())
        self._refused = {word for each in observation.failing for word in re.findall(r"\w+", each.shown)}

    def guesses(self, ed: Editor, node: ast.AST) -> Iterator[Offer]:
        """They share one chance, which falls with their rank: libraries list the usual choices first."""
        found: dict[Splice, Guess] = {}
        for usage in self._usages.get(trees.last_name(node), ()):
            for guess in _options(ed, node, usage) if isinstance(node, ast.Call) else _twins(ed, node, usage):
                found.setdefault(guess[2], guess)
        total = sum(1 / rank for rank in range(1, len(found) + 1))
        for rank, (new, why, splice) in enumerate(found.values(), 1):
            features = {
                "library's choice": 1.0,
                "choice's rank": math.log(rank * total),
                "choice is named": float(bool(self._said & set(words(new)))),
                # A decorator's line ranks with its function, though it seldom is the fault.
                "choice in a decorator": float(isinstance(ed.enclosing(node, ast.stmt), trees.Definition)),
            }
            yield Offer("choice", why, [splice], (), features, "library")

    def queries(self, ed: Editor, node: ast.AST) -> Iterator[Offer]:
        """For a path through Django's models, such as `author__born__gte`."""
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

    def _paths(self, steps: list[str], spelt: set[str], may_look_up: bool) -> Iterator[Path]:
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


def _options(ed: Editor, call: ast.Call, usage: Usage) -> Iterator[Guess]:
    given = {each.arg: each.value for each in call.keywords}
    by_position: dict[int | None, ast.expr] = dict(enumerate(call.args))
    for name, position, choices, classes in usage.options:
        old = given.get(name) or by_position.get(position)
        if old is None or isinstance(old, ast.Constant):
            others = {literal(ed, x, old or call): x for x in choices if old is None or old.value != x}
            for code, choice in (others | {each: each for each in classes}).items():
                why = f"pass `{name}={code}`, another of the choices that `{usage.name}` offers"
                splice = ed.replace(old, code) if old else ed.add(call, f"{name}={code}")
                yield choice if isinstance(choice, str) else name, why, splice


def _twins(ed: Editor, node: ast.AST, usage: Usage) -> Iterator[Guess]:
    if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return
    is_called = getattr(ed.parents[node], "func", None) is node
    # A name that holds the whole of this one comes before one that only shares a word with it.
    twins = sorted(
        usage.twins, key=lambda each: (node.attr not in words(each[0]), -likeness(node.attr, each[0]))
    )
    for name, called in twins:
        if called or not is_called:
            code = name + "()" * (called and not is_called)
            why = f"use `{code}`, the near-twin of `{usage.owner}.{usage.name}`"
            yield name.replace(usage.name, ""), why, renamed(ed, node, code)


def _others(step: str, found: list[Field], allowed: list[Field], lookups: tuple[str, ...]) -> list[str]:
    """The most alike first. A sound field gives way only to one of its own kind."""
    kinds = {each.kind for each in found}
    fields = [each.name for each in allowed if not found or each.kind in kinds]
    names = dict.fromkeys(lookups if step in lookups else [*fields, *(() if found else lookups)])
    return sorted((each for each in names if each != step), key=lambda each: -likeness(step, each))
