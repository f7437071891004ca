"""A key or an entry that a test expects and a dict lacks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from progfix.program.wording import differences
from progfix.propose.expectations import texts
from progfix.propose.expectations.scene import Scene, sites_in
from progfix.propose.neighbours.adapting import members
from progfix.propose.neighbours.index import Site
from progfix.propose.neighbours.variables import bindings, local_names
from progfix.propose.offers import Offer
from progfix_mutators.code import trees
from progfix_mutators.code.writing import literal

SUSPECTS, MOST_KEYS = 150, 3
NAMESAKE_COST, ANALOGY_COST, ENTRY_COST = 1.8, 2.4, 3.0
STRANGER_COST = 2.0  # of a dict that has none of the keys which the test did get


def missing_keys(scene: Scene) -> Iterator[Offer]:
    """The value is whatever bears the key's name, reached as the other values are."""
    wanted, present = _asked(scene)
    for key in wanted[:MOST_KEYS]:
        for site in scene.suspects(SUSPECTS):
            for holder, pairs in _holders(site):
                if key in pairs:
                    continue
                extra = STRANGER_COST * (bool(present) and present.isdisjoint(pairs))
                for value, cost in _values(scene, site, key, pairs):
                    why = f"{scene.test.name} expects the key {key!r}"
                    if isinstance(holder, ast.Dict):
                        splice = site.editor.add(holder, f"{literal(site.editor, key)}: {value}")
                    else:
                        splice = site.editor.insert_before(
                            site.node, f"{trees.spelling(holder)}[{literal(site.editor, key)}] = {value}"
                        )
                    yield Offer((splice,), cost + extra, why)
    yield from _entries(scene)


def _asked(scene: Scene) -> tuple[list[str], set[Any]]:
    """The keys that are missed, and those that are there."""
    expected, actual = scene.outcome.expected, scene.outcome.actual
    if isinstance(expected, dict) and isinstance(actual, dict):
        return [key for key in expected if isinstance(key, str) and key not in actual], set(actual)
    read = [each for each in scene.test.failed if isinstance(each, ast.Subscript)]
    keys = [key for each in read if (key := scene.test.text(each.slice)) is not None]
    dicts = [each for each in scene.test.values.values() if isinstance(each, dict)]
    return [key for key in keys if scene.test.error == ("KeyError", repr(key))], set().union(*dicts)


def _holders(site: Site) -> Iterator[tuple[ast.expr, dict[str, ast.expr]]]:
    """The dicts with words for keys that a statement writes out, or returns after filling them."""
    for node in site.expressions:
        if isinstance(node, ast.Dict) and (pairs := _pairs(node)):
            yield node, pairs
    if isinstance(site.node, ast.Return) and isinstance(result := site.node.value, ast.Name):
        pairs = {}
        for other in sites_in(site, site.scope):
            match other.node:
                case ast.Assign([ast.Subscript(ast.Name(result.id), ast.Constant(str(key)))], value):
                    pairs[key] = value
        if pairs:
            yield result, pairs


def _pairs(node: ast.Dict) -> dict[str, ast.expr]:
    pairs = zip(node.keys, node.values, strict=True)
    return {
        key.value: value
        for key, value in pairs
        if isinstance(key, ast.Constant) and isinstance(key.value, str)
    }


def _values(scene: Scene, site: Site, key: str, pairs: dict[str, ast.expr]) -> Iterator[tuple[str, float]]:
    if not (name := _identifier(key)).isidentifier():
        return
    if name in local_names(site.editor, site.node):
        yield name, NAMESAKE_COST
    yield from (
        (f"self.{each}", NAMESAKE_COST)
        for each in (name, f"_{name}")
        if site.owner and each in members(site.owner)
    )
    defined = next(scene.definitions(name), None)
    for other, value in pairs.items():
        match value:
            case ast.Attribute(owner, attribute) if attribute == _identifier(other):
                yield f"{trees.spelling(owner)}.{name}", ANALOGY_COST
            case ast.Subscript(owner, ast.Constant(word)) if word == other:
                yield f"{trees.spelling(owner)}[{literal(site.editor, key)}]", ANALOGY_COST
            case ast.Call(ast.Attribute(owner, "get"), [ast.Constant(word), *_]) if word == other:
                yield f"{trees.spelling(owner)}.get({literal(site.editor, key)})", ANALOGY_COST
            case ast.Call(func, arguments, []) if defined and trees.is_chain(func):
                prefix = trees.spelling(func).removesuffix(trees.last_word(func))
                if prefix or name in bindings(site.editor.tree):
                    yield f"{prefix}{name}({', '.join(map(trees.spelling, arguments))})", ANALOGY_COST


def _identifier(key: str) -> str:
    return re.sub(r"\W+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key)).lower()


def _entries(scene: Scene) -> Iterator[Offer]:
    """A word that came through a table of words unchanged, where the test expects another."""
    for expected, actual in texts.compared(scene):
        changed = [(actual[each.start : each.end], each.text) for each in differences(expected, actual)]
        if len(changed) != 1 or not all(map(str.isalpha, changed[0])):
            continue
        old, new = changed[0]
        for site in scene.suspects(SUSPECTS):
            for node in ast.walk(site.node) if isinstance(site.node, ast.Assign | ast.AnnAssign) else ():
                if isinstance(node, ast.Dict) and old not in (pairs := _pairs(node)) and len(pairs) > 1:
                    words = [*pairs, *(getattr(each, "value", None) for each in pairs.values())]
                    if all(isinstance(each, str) and each.isalpha() for each in words):
                        splice = site.editor.add(
                            node, f"{literal(site.editor, old)}: {literal(site.editor, new)}"
                        )
                        yield Offer(
                            (splice,),
                            ENTRY_COST,
                            f"{scene.test.name} expects {new!r} for {old!r}",
                        )
