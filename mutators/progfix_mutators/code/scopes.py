"""The one analysis of which names each scope binds and reads."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterator
from dataclasses import dataclass, field

from progfix_mutators.code.syntax import TEXTS_KEPT, parse

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (*FUNCTIONS, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)


@dataclass(eq=False)
class Scope:
    """A module, class, function, lambda or comprehension. The sets leave out what its children do."""

    node: ast.AST
    parent: Scope | None = None
    children: list[Scope] = field(default_factory=list)
    bound: set[str] = field(default_factory=set)  # a module's also holds what `global` lets others bind
    read: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)  # global or nonlocal

    def walk(self) -> Iterator[Scope]:
        yield self
        for child in self.children:
            yield from child.walk()

    def owner(self, name: str) -> Scope | None:
        """The scope whose variable the name means here; None for a builtin or an undefined name."""
        if name in self.bound:
            return self
        scope = self.parent
        while scope and (name not in scope.bound or isinstance(scope.node, ast.ClassDef)):
            scope = scope.parent
        return scope

    @functools.cached_property
    def read_within(self) -> set[str]:
        """The names read here or in a child, whoever binds them."""
        return self.read.union(*(child.read_within for child in self.children))

    @functools.cached_property
    def unbound(self) -> set[str]:
        """The names read here or in a child that nothing binds, builtins included."""
        return {name for scope in self.walk() for name in scope.read if not scope.owner(name)}


@functools.lru_cache(maxsize=TEXTS_KEPT)
def scopes_of(tree: ast.Module) -> dict[ast.AST, Scope]:
    """By the node that opens each."""
    module = Scope(tree)
    pending = [(node, module) for node in ast.iter_child_nodes(module.node)][::-1]
    exported: list[tuple[Scope, list[str]]] = []
    while pending:
        node, scope = pending.pop()
        if isinstance(node, ast.Global):
            exported.append((scope, node.names))
        _note(node, scope)
        pending += reversed(list(_children(node, scope)))
    module.bound.update(name for scope, names in exported for name in names if name in scope.bound)
    for scope in module.walk():
        scope.bound -= scope.declared if scope.parent else set()
    return {each.node: each for each in module.walk()}


def module_scope(text: str) -> Scope:
    tree = parse(text)
    return scopes_of(tree)[tree]


@functools.lru_cache(maxsize=TEXTS_KEPT)
def function_scopes(text: str) -> dict[int, Scope]:
    """By the line of each def, and the module's at 0, as `Statement.function` counts them."""
    functions = (each for each in module_scope(text).walk() if isinstance(each.node, FUNCTIONS))
    return {0: module_scope(text)} | {vars(each.node)["lineno"]: each for each in functions}


def _note(node: ast.AST, scope: Scope) -> None:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ClassDef(name):
            scope.bound.add(name)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            scope.bound.add(name)
        case ast.Name(name) | ast.AugAssign(ast.Name(name)):
            scope.read.add(name)
        case ast.alias(name, other) if name != "*":
            scope.bound.add(other or name.partition(".")[0])
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
            scope.bound.add(name)
        case ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
            scope.bound.add(name)
        case ast.Global(names) | ast.Nonlocal(names):
            scope.declared.update(names)


def _children(node: ast.AST, scope: Scope) -> Iterator[tuple[ast.AST, Scope]]:
    """Each child with the scope that it runs in. Defaults, decorators and bases run outside."""
    inner = outer = scope
    if isinstance(node, SCOPES):
        inner = Scope(node, scope)
        scope.children.append(inner)
    elif isinstance(node, ast.arguments | ast.arg) and scope.parent:
        outer = scope.parent
    elif isinstance(node, ast.NamedExpr):
        while isinstance(inner.node, COMPREHENSIONS) and inner.parent:
            inner = inner.parent
    for child in ast.iter_child_nodes(node):
        inside = (
            isinstance(node, COMPREHENSIONS)
            or isinstance(child, ast.stmt | ast.arguments | ast.arg)
            or (isinstance(node, ast.Lambda) and child is node.body)
            or (isinstance(node, ast.NamedExpr) and child is node.target)
        )
        yield child, inner if inside else outer
