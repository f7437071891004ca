"""A call that a test expects of its mock or its fake, and that is not made or lacks a keyword."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.expectations.scene import Scene, sites_in
from progfix.propose.neighbours.adapting import operands
from progfix.propose.neighbours.index import Site
from progfix.propose.neighbours.variables import bindings, local_names
from progfix.propose.offers import Offer
from progfix_mutators.code import trees
from progfix_mutators.code.trees import Function, children

SUSPECTS, ARGUMENT_CHOICES = 30, 3
ASSERTIONS = ("assert_called", "assert_any_call", "assert_awaited")
COUNTERS = frozenset({"called", "call_count", "await_count"})
CALL_COST, KEYWORD_COST, CONSTANT_COST, UNNAMED_COST, BEFORE_COST = 2.2, 1.5, 1.5, 1.5, 0.6


class Awaited(NamedTuple):
    method: str
    receiver: str  # the last word of what the test calls it
    fellows: frozenset[str]  # other methods of the same fake
    call: ast.Call | None  # the assertion, if it gives arguments


def awaited_calls(scene: Scene) -> Iterator[Offer]:
    for awaited in dict.fromkeys(_awaited(scene)):
        for site in scene.suspects(SUSPECTS):
            made = [each for each in site.expressions if isinstance(each, ast.Call)]
            for call in made:
                if trees.callee(call) in (awaited.method, awaited.method.removeprefix("mock_")):
                    yield from _keywords(scene, site, call, awaited)
            if (
                site.function
                and not hasattr(site.node, "body")
                and not any(trees.callee(each) == awaited.method for each in made)
            ):
                yield from _insertions(scene, site, made, awaited)


def _awaited(scene: Scene) -> Iterator[Awaited]:
    test = scene.test
    for node in test.failed:
        mock, call = None, None
        if isinstance(node, ast.Call) and trees.callee(node).startswith(ASSERTIONS):
            mock, call = getattr(node.func, "value", None), node
        elif isinstance(node, ast.Attribute) and node.attr in COUNTERS:
            mock = node.value
        if mock is not None and (method := trees.last_word(mock)):
            receiver = trees.last_word(mock.value) if isinstance(mock, ast.Attribute) else ""
            yield Awaited(method, receiver, frozenset(), call)
    # A fake of the test's own, whose method notes its call in something that the failing statement reads.
    for fake in test.so_far:
        if isinstance(fake, ast.ClassDef):
            methods = [
                each for each in fake.body if isinstance(each, Function) and not each.name.startswith("__")
            ]
            for each in methods:
                if (
                    len(each.args.args) == 1
                    and test.named & set(map(trees.last_word, ast.walk(each))) - trees.RECEIVERS
                ):
                    yield Awaited(each.name, "", frozenset(other.name for other in methods), None)


def _keywords(scene: Scene, site: Site, call: ast.Call, awaited: Awaited) -> Iterator[Offer]:
    passed = {each.arg for each in call.keywords}
    for keyword in awaited.call.keywords if awaited.call else ():
        if keyword.arg and keyword.arg not in passed:
            for value, cost in _values(scene, site, keyword.arg, keyword.value):
                why = f"pass `{keyword.arg}` to `{awaited.method}`, as {scene.test.name} expects"
                yield Offer((site.editor.add(call, f"{keyword.arg}={value}"),), KEYWORD_COST + cost, why)


def _values(scene: Scene, site: Site, name: str, expected: ast.expr) -> Iterator[tuple[str, float]]:
    """What the code has for an argument: something of its name or its value, or else a flag."""
    file, watched = site.editor.file, scene.observation.statements[site.editor.file]
    names = [name, trees.last_word(expected)]
    own = {text for each in sites_in(site, site.scope) for text in operands(children(each.node))}
    attributes = [
        f"self.{each}" for each in names if site.owner and f".{each}" in scene.near(site).home.by_word
    ]
    known = [*local_names(site.editor, site.node, after=True), *sorted(own), *attributes]
    found = [each for each in known if each.rpartition(".")[2].lstrip("_") in names]
    if isinstance(expected, ast.Constant):
        for line, values in scene.outcome.traces[file].states.items():
            if site.function and site.function.lineno in (line, watched[line].function):
                pairs = zip(watched[line].watched, values, strict=True)
                found += [
                    each for each, value in pairs if repr(value) == repr(expected.value) and each in known
                ]
    yield from ((each, 0.0) for each in list(dict.fromkeys(found))[:ARGUMENT_CHOICES])
    if isinstance(expected, ast.Constant) and (expected.value is None or isinstance(expected.value, bool)):
        yield repr(expected.value), CONSTANT_COST


def _insertions(scene: Scene, site: Site, made: list[ast.Call], awaited: Awaited) -> Iterator[Offer]:
    arguments = []
    given = [("", each) for each in awaited.call.args] if awaited.call else []
    for name, expected in given + [
        (each.arg or "", each.value) for each in (awaited.call.keywords if awaited.call else ())
    ]:
        if (value := next(_values(scene, site, name or trees.last_word(expected), expected), None)) is None:
            return
        arguments.append(f"{name}={value[0]}" if name else value[0])
    for receiver, cost in _receivers(site, made, awaited):
        code = f"{receiver}{awaited.method}({', '.join(arguments)})"
        if awaited.call and trees.callee(awaited.call).startswith("assert_awaited"):
            code = f"await {code}"
        leaves = isinstance(site.node, trees.EXITS)
        splice = (site.editor.insert_before if leaves else site.editor.insert_after)(site.node, code)
        why = f"{scene.test.name} expects a call of `{awaited.method}`"
        yield Offer((splice,), CALL_COST + cost + BEFORE_COST * leaves, why)


def _receivers(site: Site, made: list[ast.Call], awaited: Awaited) -> Iterator[tuple[str, float]]:
    """What to call it on, with its dot."""
    for call in made:
        if isinstance(call.func, ast.Attribute) and trees.is_chain(call.func.value):
            if (
                call.func.attr in awaited.fellows
                or trees.last_word(call.func.value).lstrip("_") == awaited.receiver
            ):
                yield f"{trees.spelling(call.func.value)}.", 0.0
            elif not awaited.fellows and awaited.receiver:
                yield f"{trees.spelling(call.func.value)}.", UNNAMED_COST
    if awaited.receiver:
        for name in (awaited.receiver, f"_{awaited.receiver}"):
            if name in local_names(site.editor, site.node):
                yield f"{name}.", BEFORE_COST
            elif site.owner and f"self.{name}" in operands([site.owner]):
                yield f"self.{name}.", BEFORE_COST
    if awaited.method in bindings(site.editor.tree):
        yield "", BEFORE_COST
    elif site.owner and awaited.method in bindings(site.owner):
        yield "self.", BEFORE_COST
