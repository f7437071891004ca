"""What can be said against a patch from its text alone."""

from __future__ import annotations

import ast
import functools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from progfix.core.variant import Variant
from progfix.worker import layout

# What each sign adds to a patch's cost. A patch that removes the sign from the program earns half.
IGNORED_INPUT, UNREAD_VARIABLE, SKIPPED_ITEM, SET_ORDER = 3.5, 1.5, 3.5, 3.0
STILL_THERE_SHARE = 0.4
SPECIAL_CASE = 9.0  # `if n == 7: return 3` only learns a case by heart
USUAL_EDGES = (0, 1, -1, "", None)
LOST_STATEMENT = 1.5  # counts only where no generated inputs can show what the statement was for


@dataclass(frozen=True)
class Doubt:
    cost: float
    sentence: str = ""  # for the user; empty for a sign too slight to mention
    kind: str = ""


@functools.lru_cache(maxsize=32)
def parsed(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def static_doubts(original: Variant, variant: Variant) -> Iterator[Doubt]:
    for file in sorted({step.file for step in variant.steps}):
        old, new = _signs(original.texts[file]), _signs(variant.texts[file])
        yield from (sign for sign in new if sign not in old)
        if gone := [sign.cost for sign in old if sign not in new]:
            yield Doubt(-max(gone) / 2, kind="revived")
        grew = variant.texts[file].count("\n") > original.texts[file].count("\n")
        if grew and _special_cases(variant.texts[file]) > _special_cases(original.texts[file]):
            yield Doubt(SPECIAL_CASE, "It gives a fixed result for one particular value.", "special case")
        if len(old) < 3 and any(sign.kind == "ignored" for sign in new if sign in old):
            yield Doubt(STILL_THERE_SHARE * IGNORED_INPUT, kind="still ignored")


def lost_statements(original: Variant, variant: Variant) -> Iterator[Doubt]:
    files = {step.file for step in variant.steps}
    before, after = (
        sum(
            isinstance(node, ast.stmt) and not isinstance(node, ast.Pass)
            for file in files
            for node in _nodes(each.texts[file])
        )
        for each in (original, variant)
    )
    if after < before:
        yield Doubt(
            LOST_STATEMENT, "It deletes code that may serve a purpose which no test checks.", "deletion"
        )


@functools.lru_cache(maxsize=4)
def _nodes(text: str) -> list[ast.AST]:
    return list(ast.walk(parsed(text)))


def _special_cases(text: str) -> int:
    count = 0
    for node in _nodes(text):
        match node:
            case ast.If(
                test=ast.Compare(left=ast.Name(), ops=[ast.Eq()], comparators=[ast.Constant(value)]),
                body=[ast.Return(ast.Constant())],
            ):
                count += value not in USUAL_EDGES
    return count


@functools.lru_cache(maxsize=32)
def _signs(text: str) -> list[Doubt]:
    everything = _nodes(text)
    found = list(_unread("", everything, ()))
    for function in (node for node in everything if isinstance(node, layout.FUNCTIONS)):
        found += _unread(
            function.name, list(ast.walk(function)), tuple(each.arg for each in function.args.args)
        )
    orderless = {_argument(node, "sorted", "len", "sum", "min", "max", "any", "all") for node in everything}
    orderless |= {each.iter for node in orderless for each in getattr(node, "generators", ())}
    for node in everything:
        if isinstance(node, ast.For | ast.comprehension):
            found += _skipped(node, text)
        source = _argument(node, "list", "tuple") or getattr(node, "iter", None)
        if source and _argument(source, "set") and orderless.isdisjoint((node, source)):
            found.append(Doubt(SET_ORDER, "It relies on the order of a set.", "set order"))
    return found


def _argument(node: ast.AST, *names: str) -> ast.expr | None:
    """The first argument, if the node calls one of these functions."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names and node.args:
        return node.args[0]
    return None


def _unread(function: str, nodes: list[ast.AST], parameters: tuple[str, ...]) -> Iterator[Doubt]:
    """In a function, its parameters. In the whole file, variables that are only ever set or added to."""
    statements = (node.value for node in nodes if isinstance(node, ast.Expr) and not function)
    receivers = {getattr(call.func, "value", None) for call in statements if isinstance(call, ast.Call)}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    read = {node.id for node in names if isinstance(node.ctx, ast.Load) and node not in receivers} | {
        "_",
        "self",
        "cls",
    }
    for name in parameters:
        if name not in read:
            yield Doubt(IGNORED_INPUT, f"{function} no longer reads its argument {name}.", "ignored")
    for name in (
        () if function else sorted({node.id for node in names if isinstance(node.ctx, ast.Store)} - read)
    ):
        yield Doubt(UNREAD_VARIABLE, f"Nothing reads {name} any more.", "unread")


def _skipped(loop: ast.For | ast.comprehension, text: str) -> Iterator[Doubt]:
    """A loop that leaves out the first or last item, where nothing else looks at that one."""
    over = ast.unparse(loop.iter)
    whole = re.fullmatch(r"(\w+)\[(?:1:|:-1)\]|range\((?:1, len\((\w+)\)|(?:0, )?len\((\w+)\) - 1)\)", over)
    if whole and isinstance(loop.target, ast.Name):
        name, index = next(filter(None, whole.groups())), loop.target.id
        elsewhere = (
            rf"\b{name}\[(-?\d+\]|[^]]*\b{index}\s*[-+]|len)|range\(\s*{index}\b|range\([^)]*\b{index}\b"
        )
        if not re.search(elsewhere, text) and (whole[1] or f"{name}[{index}]" in text):
            yield Doubt(SKIPPED_ITEM, f"A loop leaves out one end of {name}.", "skipped")
