"""What can be said against a patch from its text alone."""

import ast
import contextlib
import functools
import itertools
import os
from collections.abc import Iterator

from progfix.assess.model import Sign
from progfix.core.variant import Variant
from progfix.localise.flow import liveness
from progfix.program.source import statements_of
from progfix.worker import layout
from progfix_mutators.code.scopes import function_scopes, module_scope
from progfix_mutators.code.syntax import parse
from progfix_mutators.code.trees import EXITS, shape

UNUSED_BY_CUSTOM = {"_", "self", "cls"}
SHORT_FILE_LINES = 120  # a longer one takes more time to analyse than a candidate does to run
USUAL_EDGES = (0, 1, -1, "", None)


def text_signs(original: Variant, variant: Variant) -> Iterator[Sign]:
    for file in variant.files:
        before, after = excerpts(original.texts[file], variant.texts[file])
        old, new = _signs(before), _signs(after)
        yield from (sign for sign in new if sign not in old)
        if any(sign not in new for sign in old):
            yield Sign("revived")
        yield from _dead_stores(before, after)
        if after.count("\n") > before.count("\n") and _special_cases(after) > _special_cases(before):
            yield Sign("special case", "It gives a fixed result for one particular value.")


@functools.lru_cache(maxsize=4)
def excerpts(old: str, new: str) -> tuple[str, str]:
    """Of a long file, only the function that holds the whole patch, on its own lines."""
    before, after = layout.split_lines(old), layout.split_lines(new)
    if len(before) <= SHORT_FILE_LINES:
        return old, new
    head = len(os.path.commonprefix([before, after]))
    tail = len(os.path.commonprefix([before[head:][::-1], after[head:][::-1]]))
    for node in nodes_of(old):  # the outermost come first
        if isinstance(node, layout.FUNCTIONS) and node.end_lineno:
            first, last = layout.first_line(node) - 1, node.end_lineno
            if first <= head and len(before) - tail <= last:
                above = "if 1:" * bool(node.col_offset) + "\n" * first
                parts = before[first:last], after[first : last + len(after) - len(before)]
                with contextlib.suppress(SyntaxError):  # the patch may move a line out of the function
                    parse(excerpt := above + "".join(parts[1]))
                    return above + "".join(parts[0]), excerpt
    return old, new


def _dead_stores(old: str, new: str) -> Iterator[Sign]:
    """A patch that cuts off part of the program leaves assignments whose values nothing can read."""
    before, after = _stored_in_vain(old), _stored_in_vain(new)
    if len(after) > len(before):
        line, name = next((each for each in after if each[1] not in {name for _, name in before}), after[0])
        yield Sign("dead store", f"It leaves a dead store: nothing reads the {name} that line {line} sets.")


@functools.lru_cache(maxsize=32)
def _stored_in_vain(text: str) -> list[tuple[int, str]]:
    found = statements_of(text)
    return [
        (line, min(flow.assigns))
        for function in function_scopes(text)
        for line, flow in liveness(text, function).items()
        if flow.assigns and not flow.assigns & flow.after and line in found and found[line].kind == "Assign"
        if not min(flow.assigns).startswith("_")
    ]


@functools.lru_cache(maxsize=8)
def nodes_of(text: str) -> list[ast.AST]:
    return list(ast.walk(parse(text)))


def _special_cases(text: str) -> int:
    count = 0
    for node in nodes_of(text):
        match node:
            case ast.If(
                test=ast.Compare(left=ast.Name(), ops=[ast.Eq()], comparators=[ast.Constant(value)]),
                body=[ast.Return(ast.Constant())],
            ):
                count += value not in USUAL_EDGES
    return count


@functools.lru_cache(maxsize=32)
def _signs(text: str) -> list[Sign]:
    everything = nodes_of(text)
    found = list(_unread(text))
    orderless = {_argument(node, "sorted", "len", "sum", "min", "max", "any", "all") for node in everything}
    orderless |= {each.iter for node in orderless for each in getattr(node, "generators", ())}
    for node in everything:
        if isinstance(node, ast.For | ast.comprehension):
            found += _skipped(node, everything)
        found += _idle(node)
        source = _argument(node, "list", "tuple") or getattr(node, "iter", None)
        if source and _argument(source, "set") and orderless.isdisjoint((node, source)):
            found.append(Sign("set order", "It relies on the order of a set."))
    return found


def _idle(node: ast.AST) -> Iterator[Sign]:
    match node:
        case ast.Assign([target], value) if shape(target) == shape(value):
            yield Sign("idle", f"It assigns {ast.unparse(target)} to itself.")
    for block in (getattr(node, field, None) for field in ("body", "orelse")):
        if isinstance(block, list) and any(isinstance(each, EXITS) for each in block[:-1]):
            yield Sign("unreachable", "It leaves code that can never run.")
        for pair in itertools.pairwise(block if isinstance(block, list) else ()):
            match pair:
                case ast.Assign([ast.Attribute() as first]), ast.Assign([second], value):
                    if shape(first) == shape(second) and shape(first) not in map(shape, ast.walk(value)):
                        yield Sign("overwritten", f"It sets {ast.unparse(first)} twice running.")


def _argument(node: ast.AST, *names: str) -> ast.expr | None:
    """The first argument, if the node calls one of these functions."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names and node.args:
        return node.args[0]
    return None


def _unread(text: str) -> Iterator[Sign]:
    """Variables that are only ever set or added to, and parameters that are never read."""
    nodes = nodes_of(text)
    calls = (node.value for node in nodes if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call))
    receivers = {getattr(getattr(call, "func", None), "value", None) for call in calls}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    used = {node.id for node in names if isinstance(node.ctx, ast.Load) and node not in receivers}
    for name in sorted(
        {node.id for node in names if isinstance(node.ctx, ast.Store)} - used - UNUSED_BY_CUSTOM
    ):
        yield Sign("unread", f"Nothing reads {name} any more.")
    for scope in module_scope(text).walk():
        if isinstance(function := scope.node, layout.FUNCTIONS):
            for name in (each.arg for each in function.args.args):
                if name not in scope.read_within and name not in UNUSED_BY_CUSTOM:
                    yield Sign("ignored", f"{function.name} no longer reads its argument {name}.")


def _skipped(loop: ast.For | ast.comprehension, nodes: list[ast.AST]) -> Iterator[Sign]:
    """A loop that leaves out the first or last item, where nothing else looks at that one."""
    name = _all_but_one_end(loop.iter)
    if name and isinstance(loop.target, ast.Name):
        index, sliced = loop.target.id, isinstance(loop.iter, ast.Subscript)
        keys = [node.slice for node in nodes if isinstance(node, ast.Subscript) and _is(node.value, name)]
        bounds = [each for node in nodes if _argument(node, "range") for each in ast.walk(node)]
        reached = any(_is(each, index) for each in bounds) or any(_reaches_an_end(key, index) for key in keys)
        if not reached and (sliced or any(_is(key, index) for key in keys)):
            yield Sign("skipped", f"A loop leaves out one end of {name}.")


def _all_but_one_end(over: ast.expr) -> str:
    """The sequence in `items[1:]` or `items[:-1]`, or in a range over the indexes of either."""
    match over:
        case ast.Subscript(
            ast.Name(name),
            ast.Slice(ast.Constant(1), None, None)
            | ast.Slice(None, ast.UnaryOp(ast.USub(), ast.Constant(1)), None),
        ):
            return name
        case ast.Call(
            ast.Name("range"),
            [ast.Constant(1), length]
            | [ast.BinOp(length, ast.Sub(), ast.Constant(1))]
            | [ast.Constant(0), ast.BinOp(length, ast.Sub(), ast.Constant(1))],
        ):
            return str(getattr(_argument(length, "len"), "id", ""))
    return ""


def _reaches_an_end(key: ast.expr, index: str) -> bool:
    return isinstance(key, ast.Constant | ast.UnaryOp) or any(
        _argument(node, "len") or (isinstance(node, ast.BinOp) and _is(node.left, index))
        for node in ast.walk(key)
    )


def _is(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name
