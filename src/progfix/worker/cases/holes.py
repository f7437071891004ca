"""Compile a site once with a hole in it, and run once for all fillings that agree there.

One filling leads a run. At each visit to the hole the others are evaluated beside it, and any
that gives another value is split off. Those still with the leader at the end share its outcome.
Only fillings without side effects can follow, and only on values of built-in types.
"""

from __future__ import annotations

import ast
import builtins
import collections
import functools
import re
from types import CodeType
from typing import Any, NamedTuple

from .. import syntax, wire
from .builder import Builder
from .messages import Slot
from .runner import Runner
from .steps import HELPER

PURE_FUNCTIONS = frozenset(
    "abs all any bin bool chr divmod float hex int isinstance len list max min ord range round "
    "set sorted str sum tuple".split()
)
PURE_METHODS = frozenset(
    "capitalize copy count endswith find get index isalnum isalpha isdigit islower isspace "
    "istitle isupper join keys lower lstrip replace rfind rstrip split startswith strip swapcase "
    "title upper values items".split()
)
INERT = frozenset({int, float, bool, str, type(None), list, tuple, dict, set, frozenset, range})
INERT |= {collections.deque, collections.Counter}
BY_VALUE = frozenset({int, bool, str, type(None)})
FOLLOWED_VISITS = 24  # past this, following costs as much as a run of one's own
FILLINGS_KEPT = 200_000
FRAME_NODES = frozenset({ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await})
FRAME_NAMES = frozenset({"super", "locals", "vars", "eval", "exec"})
MAY_HANG = frozenset({ast.Pow, ast.LShift})
LAZY = frozenset({ast.Lambda, ast.GeneratorExp})
NESTED = LAZY | {ast.ListComp, ast.SetComp, ast.DictComp}
CONSUMERS = frozenset("all any dict join list max min set sort sorted sum tuple".split())
# What only a tree can make sense of: scopes, slow operators, comments, f-strings and spaced dots.
INTRICATE = re.compile(r"""\b(?:for|lambda|yield|await)\b|:=|\*\*|<<|\.[^\w]|[#\\]|\w["']""")
NAME, ATTRIBUTE = re.compile(r"(?<![.\w])\w+"), re.compile(r"\.(\w+)")


class Filling(NamedTuple):
    code: CodeType
    names: frozenset[str]
    nested: bool  # it has a scope of its own
    eager: bool  # every lambda and generator is used up at once, and so cannot see a variable change
    pure: bool
    subscripts: bool  # it may have one


@functools.lru_cache(maxsize=FILLINGS_KEPT)
def filling(text: str) -> Filling | None:
    """None for an expression that cannot be evaluated apart from its site."""
    try:
        code = syntax.compiled(f"({text})", "<filling>", "eval")
    except syntax.Uncompilable:
        return None
    if INTRICATE.search(text) or not text.isascii():
        nodes = list(ast.walk(syntax.parse_once(f"({text})", "eval")))
        kinds = set(map(type, nodes))
        names = frozenset([node.id for node in nodes if type(node) is ast.Name])
        attributes = {node.attr for node in nodes if type(node) is ast.Attribute}
    else:  # most are so plain that their words tell all, at a fraction of the cost of a tree
        nodes, kinds = [], set()
        names = frozenset(NAME.findall(text)).intersection(code.co_names)
        attributes = set(ATTRIBUTE.findall(text)).intersection(code.co_names)
    mangled = any(name.startswith("__") for name in (*names, *attributes))
    if mangled or kinds & FRAME_NODES or names & FRAME_NAMES:
        return None
    nested = not kinds.isdisjoint(NESTED)
    pure = attributes <= PURE_METHODS and not nested and kinds.isdisjoint(MAY_HANG)
    return Filling(code, names, nested, not nested or _is_eager(nodes), pure, "[" in text)


def _is_eager(nodes: list[ast.AST]) -> bool:
    consumed = {
        each
        for node in nodes
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", getattr(node.func, "attr", "")) in CONSUMERS
        for each in (*node.args, *(keyword.value for keyword in node.keywords))
    }
    return all(node in consumed for node in nodes if type(node) in LAZY)


def hole(names: frozenset[str] | set[str]) -> str:
    """The branch never taken makes variables of enclosing functions visible at the site."""
    return f"({HELPER}.fill({HELPER}.locals(), {HELPER}.globals()) if 1 else [{', '.join(sorted(names))}])"


class Site:
    """A program with one hole, and the fillings for it by item."""

    def __init__(self, runner: Runner, builder: Builder, slot: Slot, fillings: dict[int, Filling]) -> None:
        start, end, before, after, self._truth = slot
        self._runner, self._fillings = runner, fillings
        self._names = frozenset().union(*(each.names for each in fillings.values()))
        self._lookups_write = "defaultdict" in builder.names
        self.codes = builder.reused(start, end, before + hole(self._names & builder.enclosed) + after)

    def party(self, items: list[int]) -> list[list[int]]:
        """Split items into groups that may set out together."""
        together, alone = [], []
        for item in items:
            each = self._fillings[item]
            if each.pure and not (each.subscripts and self._lookups_write):
                together.append(item)
            else:
                alone.append([item])
        return [together, *alone] if together else alone

    def lead(self, group: list[int], agreed: int) -> None:
        """Prepare a run of group[0]. The group is known to agree on its first `agreed` visits."""
        self._leader, self._agreed = group[0], agreed
        self._leading = self._fillings[self._leader]
        self.followers = group[1:]
        self.split_off: list[tuple[list[int], int]] = []
        self._visits = 0
        self._runner.helper.fill = self._fill

    def _fill(self, scope: dict[str, Any], module: dict[str, Any]) -> Any:
        self._visits += 1
        if self.followers and self._visits > self._agreed:
            self._compare(scope, module)
        if self._leading.nested:  # an inner scope sees only globals
            return eval(self._leading.code, module if scope is module else module | scope)
        return eval(self._leading.code, module, scope)

    def _compare(self, scope: dict[str, Any], module: dict[str, Any]) -> None:
        risky = {name for name in self._names if not inert(name, scope, module)}
        if self._visits > self._agreed + FOLLOWED_VISITS:
            self.split_off += [([item], 0) for item in self.followers]
            self.followers = []
            return
        cell, fillings, truth = self._runner.server.cell, self._fillings, self._truth
        groups: dict[Any, list[int]] = {}
        blamed = wire.ITEM
        for item in (self._leader, *self.followers):
            each = fillings[item]
            key: Any = item  # unlike every other key
            if not risky or risky.isdisjoint(each.names):
                cell[blamed] = item
                try:
                    value = eval(each.code, module, scope)
                except Exception as error:
                    key = type(error)
                else:
                    if truth:
                        key = "true" if value else "false"
                    elif type(value) in BY_VALUE:
                        key = (type(value), value)
                    elif type(value) is float:
                        key = value.hex()
            if key in groups:
                groups[key].append(item)
            else:
                groups[key] = [item]
        cell[blamed] = self._leader
        own, *others = groups.values()
        self.followers = own[1:]
        self.split_off += [(group, self._visits) for group in others]


def inert(name: str, scope: dict[str, Any], module: dict[str, Any]) -> bool:
    for table in (scope, module):
        if name in table:
            return type(table[name]) in INERT
    return name in PURE_FUNCTIONS or not hasattr(builtins, name)
