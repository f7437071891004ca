"""Match a pattern against code. A name matches by what it resolves to, and an argument by its parameter."""

import ast
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from progfix_mutators.code import trees
from progfix_mutators.code.calls import standard_signature
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import imported_names, qualified
from progfix_mutators.templates import template as holes
from progfix_mutators.templates.template import hole

# By a hole's name, its node, its word or the nodes of a rest. By a node of the pattern, that of the code.
Bindings = dict[Any, Any]
Pairs = Sequence[tuple[ast.AST, ast.AST]]


def kind_of_node(ed: Editor, node: ast.AST) -> str:
    """The kind of hole that an expression would fill."""
    if isinstance(node, ast.Constant):
        return {str: holes.TEXT, int: holes.NUMBER, float: holes.NUMBER}.get(type(node.value), "")
    head = node
    while isinstance(head, ast.Attribute):
        head = head.value
    if isinstance(head, ast.Name) and (head is node or trees.is_own(node) or head.id in imported_names(ed)):
        return holes.FUNCTION if getattr(ed.parents[node], "func", None) is node else holes.NAME
    return holes.CODE


def match(ed: Editor, pattern: ast.AST, node: ast.AST, bound: Bindings) -> Iterator[Bindings]:
    """Each way in which the node fits."""
    if isinstance(pattern, ast.Expr) and hole(pattern.value) == holes.STATEMENT:
        yield bound | {pattern: node, holes.STATEMENT: node}
    elif isinstance(pattern, ast.Name) and (name := hole(pattern)):
        if _fills(ed, name, node, bound):
            yield bound | {pattern: node, name: bound.get(name, node)}
    elif dotted := _dotted(pattern):
        if trees.is_chain(node) and dotted in (qualified(ed, node), trees.spelling(node)):
            parts = itertools.chain(trees.parts(node), itertools.repeat(node))
            yield bound | dict(zip(trees.parts(pattern), parts, strict=False))
    elif type(pattern) is type(node):
        yield from _like(ed, pattern, node, bound | {pattern: node})


def _fills(ed: Editor, name: str, node: ast.AST, bound: Bindings) -> bool:
    if not trees.is_whole(node):
        return False
    if name in bound:
        known = bound[name]
        return (known if isinstance(known, str) else trees.spelling(known)) == trees.spelling(node)
    kind = holes.kind_of(name)
    return kind not in holes.KINDS or kind == kind_of_node(ed, node)


@functools.lru_cache(maxsize=trees.NODES_KEPT)
def _dotted(pattern: ast.AST) -> str:
    is_plain = trees.is_chain(pattern) and not any(map(hole, trees.parts(pattern)))
    return trees.spelling(pattern) if is_plain else ""


def _like(ed: Editor, pattern: ast.AST, node: ast.AST, bound: Bindings) -> Iterator[Bindings]:
    if name := hole(pattern):
        if bound.setdefault(name, trees.name_of(node)) != trees.name_of(node) or not bound[name]:
            return
    elif trees.label(pattern) != trees.label(node):
        return
    if isinstance(pattern, ast.Call) and isinstance(node, ast.Call):
        for each in match(ed, pattern.func, node.func, bound):
            yield from _items(ed, pattern, node, each)
    elif any(map(_is_rest, trees.items(pattern))):
        yield from _items(ed, pattern, node, bound)
    elif len(wanted := trees.children(pattern)) == len(found := trees.children(node)):
        yield from _each(ed, list(zip(wanted, found, strict=True)), bound)


def _each(ed: Editor, pairs: Pairs, bound: Bindings) -> Iterator[Bindings]:
    if not pairs:
        yield bound
        return
    for each in match(ed, *pairs[0], bound):
        yield from _each(ed, pairs[1:], each)


def _is_rest(item: ast.AST) -> bool:
    return hole(item.value if isinstance(item, ast.Starred) else item) == holes.REST


def _items(ed: Editor, pattern: ast.AST, node: ast.AST, bound: Bindings) -> Iterator[Bindings]:
    """Those before `*$rest` match by position, and those after it anywhere."""
    wanted = trees.items(pattern)
    rest = next((index for index, each in enumerate(wanted) if _is_rest(each)), None)
    if rest is None and len(wanted) != len(trees.items(node)):
        return
    states: list[tuple[Bindings, list[ast.AST]]] = [(bound, trees.items(node))]
    for index, item in enumerate(wanted):
        if index != rest:
            position = index if rest is None or index < rest else None
            choices = list(_choices(ed, item, position, node))
            states = [
                ({item: taken} | found, [other for other in left if other is not taken])
                for known, left in states
                for taken, part, code in choices
                if taken in left
                for found in match(ed, part, code, known)
            ]
    for found, left in states:
        yield found if rest is None else found | {holes.REST: left}


def _choices(
    ed: Editor, item: ast.AST, position: int | None, node: ast.AST
) -> Iterator[tuple[ast.AST, ast.AST, ast.AST]]:
    """Each item of the node that the pattern's may stand for, with the two parts that must then match."""
    given = trees.items(node)
    taken = standard_signature(qualified(ed, node.func)) if isinstance(node, ast.Call) else None
    bound = taken.bind(node) if taken and isinstance(node, ast.Call) else {}
    if isinstance(item, ast.keyword):
        yield from ((each, item, each) for each in given if isinstance(each, ast.keyword))
        if isinstance(value := bound.get(item.arg or ""), ast.expr):
            yield value, item.value, value
        return
    positional = [each for each in given if not isinstance(each, ast.keyword)]
    if position is None or position < len(positional):
        chosen = positional if position is None else [positional[position]]
        yield from ((each, item, each) for each in chosen)
    elif taken and position < len(taken.positional):
        if isinstance(keyword := bound.get(taken.positional[position]), ast.keyword):
            yield keyword, item, keyword.value
