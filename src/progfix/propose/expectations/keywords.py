"""A keyword that a test passes and the function does not take yet."""

from __future__ import annotations

import ast
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from progfix.propose.expectations.scene import Scene, sites_in
from progfix.propose.neighbours.index import Site
from progfix.propose.neighbours.variables import BUILTINS
from progfix.propose.offers import Offer
from progfix_mutators.code import trees
from progfix_mutators.code.editing import Splice
from progfix_mutators.code.imports import imports
from progfix_mutators.code.trees import Function, parameters

REFUSAL = re.compile(r"(?:(\w+)\.)?(\w+)\(\) got an unexpected keyword argument '(\w+)'")
PASSED_COST, FIXED_COST, STORED_COST, SWITCH_COST = 1.5, 1.2, 2.6, 3.5
OTHER_STYLE_COST = 0.3
SWITCHES = 6
# Importing these runs nothing, so their signatures can be read here.
QUIET_MODULES = frozenset(
    "base64 builtins codecs copy csv functools glob gzip heapq io json logging math os pprint re shlex "
    "shutil statistics subprocess tempfile textwrap".split()
)


class Use(NamedTuple):
    """What the body does with the new parameter."""

    splices: tuple[Splice, ...]
    default: str
    cost: float
    how: str


def new_keyword(scene: Scene) -> Iterator[Offer]:
    if not (found := REFUSAL.search(scene.test.error[1])):
        return
    owner, function, name = found.groups()
    given = [each.value for each in scene.test.so_far if isinstance(each, ast.keyword) and each.arg == name]
    if not given:
        return
    homes = [site for each in scene.definitions(owner) for site in sites_in(each, each.node)] if owner else []
    for site in homes or scene.definitions(function):
        if isinstance(site.node, Function) and site.node.name == function:
            for use in _uses(scene, site, site.node, name, given[-1]):
                why = f"take `{name}`, which {scene.test.name} passes, and {use.how}"
                declared = site.editor.add(site.node, _declaration(site.node, name, use.default))
                yield Offer((declared, *use.splices), use.cost, why)


def _declaration(function: Function, name: str, default: str) -> str:
    if any(each.annotation for each, _ in parameters(function)):
        try:
            value = ast.literal_eval(default)
        except ValueError:
            value = None
        if value is not None:
            return f"{name}: {type(value).__name__} = {default}"
    return f"{name}={default}"


def _uses(scene: Scene, site: Site, function: Function, name: str, given: ast.expr) -> Iterator[Use]:
    editor = site.editor
    flag = given.value if isinstance(given, ast.Constant) and isinstance(given.value, bool) else None
    for call in (each for each in trees.walk(function.body) if isinstance(each, ast.Call)):
        callee = trees.callee(call)
        if fixed := next((each.value for each in call.keywords if each.arg == name), None):
            if isinstance(fixed, ast.Constant):
                yield Use(
                    (editor.replace(fixed, name),), editor.source(fixed), FIXED_COST, f"pass it to `{callee}`"
                )
        elif name in (taken := _signature(scene, site, call)):
            is_next = not call.keywords and list(taken).index(name) == len(call.args)
            for cost, argument in enumerate([name] * is_next + [f"{name}={name}"]):
                splices = (editor.add(call, argument),)
                yield Use(
                    splices, taken[name], PASSED_COST + OTHER_STYLE_COST * cost, f"pass it to `{callee}`"
                )
    stores = [each.node for each in sites_in(site, function) if _stores_parameter(each.node, function)]
    if function.name == "__init__" and stores:
        last = stores[-1]
        assert isinstance(last, ast.Assign)
        prefix = "_" * trees.last_word(last.targets[0]).startswith("_")
        splices = (editor.insert_after(last, f"self.{prefix}{name} = {name}"),)
        yield Use(splices, "None" if flag is None else repr(not flag), STORED_COST, "keep it")
    if flag is False:  # it turns off something that has been done so far
        tests = [each.node.test for each in sites_in(site, function) if isinstance(each.node, ast.If)]
        for test in tests[:SWITCHES]:
            code = ast.unparse(ast.BoolOp(ast.And(), [*_conjuncts(test), ast.Name(name)]))
            yield Use((editor.replace(test, code),), "True", SWITCH_COST, f"test it at line {test.lineno}")


def _conjuncts(test: ast.expr) -> list[ast.expr]:
    return test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]


def _stores_parameter(statement: ast.stmt, function: Function) -> bool:
    match statement:
        case ast.Assign([ast.Attribute(ast.Name("self"))], ast.Name(value)):
            return any(each.arg == value for each, _ in parameters(function))
    return False


def _signature(scene: Scene, site: Site, call: ast.Call) -> dict[str, str]:
    """The callee's parameters in order, each with its default; nothing if the callee is unknown."""
    if not trees.is_chain(call.func) and not isinstance(call.func, ast.Attribute):
        return {}
    head, *rest = trees.spelling(call.func).split(".")
    targets = [each.target for each in imports(site.editor) if each.local == head]
    path = [*(targets[0].split(".") if targets else ["builtins", head]), *rest]
    if path[0] in QUIET_MODULES and (targets or head in BUILTINS):
        found: object = sys.modules.get(path[0]) or importlib.import_module(path[0])
        for step in path[1:]:
            found = getattr(found, step, None)
        try:
            taken = inspect.signature(found).parameters.values()  # type: ignore[arg-type]
        except (TypeError, ValueError):
            return {}
        return {each.name: "None" if each.default is each.empty else repr(each.default) for each in taken}
    for defined in scene.definitions(trees.callee(call)):
        inits = [
            each.node
            for each in sites_in(defined, defined.node)
            if getattr(each.node, "name", "") == "__init__"
        ]
        node = inits[0] if inits and isinstance(defined.node, ast.ClassDef) else defined.node
        if isinstance(node, Function) and node is not site.node:
            own = [
                (each.arg, default) for each, default in parameters(node) if each.arg not in trees.RECEIVERS
            ]
            return {
                name: ast.unparse(default) if isinstance(default, ast.Constant) else "None"
                for name, default in own
            }
    return {}
