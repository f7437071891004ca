"""What a file writes in each kind of place: as an argument of this function, after this object's dot, ..."""

import ast
import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.templates import template as holes
from progfix_mutators.templates.matching import kind_of_node

LONGEST = 60  # characters; nobody leaves out a longer expression by mistake
FILES_KEPT = 16
CALLEE, TEST = "callee", "test"
ROLES: dict[type, str] = {
    ast.Call: "argument", ast.keyword: "argument", ast.Attribute: "receiver", ast.Subscript: "index",
    ast.Compare: "compared", ast.BoolOp: TEST, ast.BinOp: "operand", ast.UnaryOp: "operand",
    ast.AugAssign: "operand", ast.Return: "result", ast.Yield: "result", ast.Assign: "value",
    ast.AnnAssign: "value", ast.For: "iterable", ast.comprehension: "iterable", ast.List: "element",
    ast.Tuple: "element", ast.Set: "element", ast.Dict: "element", ast.Expr: "alone", ast.Raise: "raised",
    ast.ExceptHandler: "handled", ast.arguments: "default", ast.FormattedValue: "argument",
}  # fmt: skip

Link = tuple[ast.AST, ast.AST]  # a parent and its child
Speller = Callable[[ast.AST | None], str]


class Place(NamedTuple):
    role: str
    anchor: str  # the word that says most of what belongs here, such as a keyword or the other side
    wider: str  # a looser description


def role(parent: ast.AST, node: ast.AST) -> str:
    """That of a statement is its class."""
    if isinstance(node, ast.stmt):
        return type(node).__name__
    if getattr(parent, "func", None) is node:
        return CALLEE
    is_test = getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ())
    if is_test or isinstance(getattr(parent, "op", None), ast.Not):
        return TEST
    if isinstance(parent, ast.Subscript) and parent.value is node:
        return ROLES[ast.Attribute]
    if isinstance(getattr(parent, "op", None), ast.BitOr):  # a union lists its members, as a tuple does
        return ROLES[ast.Tuple]
    return ROLES.get(type(parent), "other")


def word(node: ast.AST | None) -> str:
    if isinstance(node, ast.Subscript):
        return word(node.slice)
    return trees.callee(node) or trees.name_of(node) if node else ""


def place(links: Sequence[Link], spell: Speller = word) -> Place:
    """`links` lead upwards from an expression. A callee's wider place is that of its call."""
    parent, node = links[0]
    own = role(parent, node)
    wider = " ".join(place(links[1:], spell)[:2]) if own == CALLEE and links[1:] else ""
    match parent:
        case ast.Call(_, given) if own == CALLEE:
            anchor = spell(given[0]) if given else ""
        case ast.Call(function, given):
            anchor = f"{spell(function)} {given.index(node) if node in given else len(given)}"
        case ast.keyword() | ast.Attribute():
            anchor = spell(parent)
        case ast.Compare(left, _, [right, *_]) | ast.BinOp(left, _, right):
            anchor = spell(right if node is left else left)
        case ast.Assign([target, *_], value) | ast.AugAssign(target, _, value):
            anchor = spell(value if node is target else target)
        case ast.Subscript(whole, index):
            anchor = spell(index if node is whole else whole)
        case ast.Dict(keys, values) if node in values:
            anchor = spell(keys[values.index(node)])
        case _:
            anchor = spell(next((each for each in trees.items(parent) if each is not node), None))
    return Place(own, anchor, wider)


def links(ed: Editor, node: ast.AST) -> list[Link]:
    parent = ed.parents[node]
    above = ed.parents.get(parent)
    return [(parent, node), (above, parent)] if above else [(parent, node)]


class Habits:
    def __init__(self, ed: Editor) -> None:
        self.counts: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        self.nodes: dict[str, ast.expr] = {}  # one for each spelling
        for node, parent in ed.parents.items():
            if isinstance(node, ast.keyword) and node.arg:
                self.counts[holes.KEYWORD, trees.callee(parent)][node.arg] += 1
            elif isinstance(node, ast.expr) and not isinstance(parent, ast.JoinedStr | ast.Expr):
                self._count(ed, node)

    def _count(self, ed: Editor, node: ast.expr) -> None:
        if isinstance(node, ast.Attribute):
            name = node.attr + "(" * (getattr(ed.parents[node], "func", None) is node)
            receivers = {"", word(node.value), trees.spelling(node.value) if trees.is_chain(node) else ""}
            for receiver in receivers:
                self.counts[holes.ATTRIBUTE, receiver][name] += 1
        start, end = ed.span(node)
        if node.lineno != node.end_lineno or end - start > LONGEST or not trees.is_whole(node):
            return
        code, kind, at = ed.text[start:end], kind_of_node(ed, node), place(links(ed, node))
        self.nodes.setdefault(code, node)
        for key in {(kind,), (kind, at.role, at.anchor), (kind, at.role, "", at.wider)}:
            self.counts[key][code] += 1


habits = functools.lru_cache(maxsize=FILES_KEPT)(Habits)
