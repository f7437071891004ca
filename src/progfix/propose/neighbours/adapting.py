"""Carry code from one place to another, with its names changed to those of the new place."""

from __future__ import annotations

import ast
import difflib
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from progfix.propose.neighbours.index import Neighbourhood, Site
from progfix.propose.neighbours.variables import bindings, free_names, local_names, visible_names
from progfix_mutators.code import syntax, trees
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.trees import NODES_KEPT, Function, children

MOST_RENAMED = 3
RENAME_COST = 0.3  # for each operand that the two places spell differently
GUESS_COST = 1.2  # of a variable that stands for one which the new place lacks, with nothing to pair them
GUESSES = 3
ALIKE_NAMES = 0.6  # difflib's ratio

Renaming = Mapping[str, ast.expr]  # by an operand's spelling in the old place, what stands for it in the new


class Adapted(NamedTuple):
    code: str
    nodes: Sequence[ast.stmt]
    cost: float


def operands(nodes: Iterable[ast.AST]) -> dict[str, ast.expr]:
    """The variables, attributes and strings that code works on, by spelling. What it calls is left out."""
    found: dict[str, ast.expr] = {}
    for node in nodes:
        for operand in _operands(node):
            found.setdefault(trees.spelling(operand), operand)
    return {name: node for name, node in found.items() if name not in trees.RECEIVERS}


@functools.lru_cache(maxsize=NODES_KEPT)
def _operands(node: ast.AST) -> tuple[ast.expr, ...]:
    if isinstance(node, ast.expr) and (trees.is_chain(node) or _is_text(node)):
        return (node,)
    parts = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
        parts[:1] = [node.func.value] if isinstance(node.func, ast.Attribute) else []
    return tuple(operand for part in parts for operand in _operands(part))


def renamings(theirs: Iterable[ast.AST], ours: Iterable[ast.AST]) -> Iterator[Renaming]:
    """Ways to pair the operands that only one of two like pieces of code has, the fullest first."""
    old, new = operands(theirs), operands(ours)
    kept = new.keys() | set(free_names(new.values()))
    paired: dict[str, ast.expr] = {}
    partly: list[Renaming] = []
    for text in (False, True):
        left = [name for name, node in old.items() if name not in kept and _is_text(node) == text]
        right = [node for name, node in new.items() if name not in old and _is_text(node) == text]
        if len(left) == len(right) <= MOST_RENAMED:
            paired |= dict(zip(left, right, strict=True))
        elif not text and left and right:
            partly += [{name: right[0]} for name in left[:MOST_RENAMED]]
    for each in partly:
        yield {**paired, **each}
    if paired:
        yield paired
    yield {}


class Destination:
    """A place that code is carried to: a statement, or the gap after it."""

    def __init__(self, near: Neighbourhood, site: Site, after: bool = False) -> None:
        self.near, self.site = near, site
        self._locals = local_names(site.editor, site.node, after)
        self._visible = visible_names(site.editor, site.node, after)

    def adapt(
        self, donor: Site, nodes: Sequence[ast.AST], renaming: Renaming, bound: Iterable[str] = ()
    ) -> Iterator[Adapted]:
        """The donor's code in each form that means something here, where these names are bound too."""
        visible = self._visible.union(bound)
        used = operands(nodes).keys() | set(free_names(nodes))
        renamed = RENAME_COST * len(used & renaming.keys())
        for full, extra in self._completions(nodes, renaming, visible):
            code = "\n".join(rewritten(donor.editor, node, full) for node in nodes)
            try:
                made = syntax.parse(code).body
            except SyntaxError:
                continue
            if visible.issuperset(free_names(made)) and self._has_members(donor, made):
                yield Adapted(code, made, renamed + extra)

    def _completions(
        self, nodes: Sequence[ast.AST], renaming: Renaming, visible: set[str]
    ) -> Iterator[tuple[Renaming, float]]:
        open_operands = [node for name, node in operands(nodes).items() if name not in renaming]
        heads = free_names(open_operands)
        free = [name for name in free_names(nodes) if name in heads]
        missing = [name for name in free if name not in visible and name not in trees.RECEIVERS]
        # Where `month` became `date.month`, `year` may become `date.year`.
        for old, new in renaming.items():
            if isinstance(new, ast.Attribute) and new.attr == old:
                fields = [name for name in free if f".{name}" in self.near.home.by_word]
                if fields:
                    yield {**renaming, **{name: ast.Attribute(new.value, name) for name in fields}}, 0.0
        if not missing:
            yield renaming, 0.0
        elif len(missing) == 1:
            for name, cost in self._stand_ins(missing[0]):
                yield {**renaming, missing[0]: syntax.parse_expression(name)}, cost

    def _stand_ins(self, name: str) -> Iterator[tuple[str, float]]:
        if "self" in self._visible:
            yield from ((f"self.{own}", RENAME_COST) for own in (name, f"_{name}") if own in self._members)
        for alike in difflib.get_close_matches(name, self._locals, 1, ALIKE_NAMES):
            yield alike, 2 * RENAME_COST
        own = [each for each in operands(children(self.site.node)) if each in self._locals]
        yield from ((each, GUESS_COST) for each in own[:GUESSES])

    @functools.cached_property
    def _members(self) -> set[str]:
        owner = self.site.owner
        seen = self.near.attributes.get(owner.name, ()) if owner else ()
        return {name.removesuffix("(") for name in seen} | members(owner or self.site.scope)

    def _has_members(self, donor: Site, nodes: Sequence[ast.stmt]) -> bool:
        return donor.owner is self.site.owner or self._members.issuperset(
            name for node in nodes for name in members(node)
        )


@functools.lru_cache(maxsize=NODES_KEPT)
def members(scope: ast.AST) -> frozenset[str]:
    """What code shows that `self` has."""
    used = (
        node.attr
        for node in ast.walk(scope)
        if isinstance(node, ast.Attribute) and trees.last_word(node.value) in trees.RECEIVERS
    )
    return frozenset([*used, *(bindings(scope) if isinstance(scope, ast.ClassDef) else ())])


def rewritten(editor: Editor, node: ast.AST, renaming: Renaming) -> str:
    """The node's text from the margin, with operands replaced. It keeps the file's quotes and layout."""
    code = editor.excerpt(editor.span(node), node, _replacements(editor, node, renaming) if renaming else ())
    if isinstance(node, Function):
        return "".join(f"@{editor.source(each)}\n" for each in node.decorator_list) + code
    return f"({code})" if "\n" in code and isinstance(node, ast.expr) and not _parses(code) else code


def _replacements(editor: Editor, node: ast.AST, renaming: Renaming) -> Iterator[Splice]:
    if isinstance(node, ast.expr) and (trees.is_chain(node) or _is_text(node)):
        if (new := renaming.get(trees.spelling(node))) is not None:
            old, code = editor.text[slice(*editor.span(node))], ast.unparse(new)
            if not _is_text(node):
                if old == trees.spelling(node):  # Python 3.11 misplaces some parts of f-strings
                    yield editor.replace(node, code)
            elif not isinstance(editor.parents[node], ast.JoinedStr):
                yield editor.replace(node, code if '"' in code or old[-1] != '"' else f'"{code[1:-1]}"')
            return
    for child in ast.iter_child_nodes(node):
        yield from _replacements(editor, child, renaming)


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _parses(code: str) -> bool:
    try:
        syntax.parse_expression(code)
    except SyntaxError:
        return False
    return True
