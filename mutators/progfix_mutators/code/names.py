"""What the names of one file mean at a node."""

import ast
import builtins
import functools
from collections.abc import Iterator

from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.scopes import SCOPES, Scope, module_scope
from progfix_mutators.code.syntax import TEXTS_KEPT

GIVEN = frozenset(dir(builtins)) | {"__file__", "__path__", "__class__", "__builtins__", "WindowsError"}
# Attributes of built-in values, which say nothing of the project's classes.
COMMON = frozenset(name for kind in (str, bytes, list, dict, set, int, float, type) for name in dir(kind))


def position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def spelt(ed: Editor, name: str, within: ast.AST | None = None) -> list[ast.AST]:
    """The nodes that spell the name, in source order."""
    found = ed.named.get(name, [])
    if within is not None:
        found = [node for node in found if node is within or within in ed.ancestors(node)]
    return sorted(found, key=position)


def reads(ed: Editor, name: str, within: ast.AST | None = None) -> list[ast.Name]:
    found = (node for node in spelt(ed, name, within) if isinstance(node, ast.Name))
    return [node for node in found if not isinstance(node.ctx, ast.Store)]


@functools.lru_cache(maxsize=TEXTS_KEPT)
def _scopes(ed: Editor) -> dict[tuple[type, int, int], Scope]:
    return {(type(each.node), *position(each.node)): each for each in module_scope(ed.text).walk()}


def inside(ed: Editor, node: ast.AST) -> Scope:
    """The scope that a module, class or function opens."""
    return _scopes(ed)[type(node), *position(node)]


def _homes(ed: Editor, node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that open the scopes around the node. Defaults and decorators run outside their def."""
    within = isinstance(node, ast.arg)
    for holder in ed.ancestors(node):
        within = within or isinstance(node, ast.stmt) or not isinstance(holder, trees.Definition)
        if isinstance(holder, ast.Module) or (isinstance(holder, SCOPES) and within):
            yield holder
        within, node = isinstance(node, ast.arg), holder


def runs_in(ed: Editor, node: ast.AST) -> ast.AST:
    """The node that opens the innermost scope. Unlike `scope_at`, it needs no analysis of the file."""
    return next(_homes(ed, node), ed.tree)


def scope_at(ed: Editor, node: ast.AST) -> Scope:
    return inside(ed, runs_in(ed, node))


def uses(ed: Editor, name: str, owner: Scope | None) -> list[ast.Name]:
    """The occurrences of one variable. With no owner, of a name that nothing binds."""
    found = (node for node in ed.named.get(name, ()) if isinstance(node, ast.Name))
    return [node for node in found if scope_at(ed, node).owner(name) is owner]


def home(ed: Editor, node: ast.AST, name: str) -> ast.AST | None:
    """The module, class or function whose variable the name would mean at the node."""
    owner = scope_at(ed, node).owner(name)
    return next((each for each in _homes(ed, node) if inside(ed, each) is owner), None)


def is_known(ed: Editor, node: ast.AST, name: str) -> bool:
    return name in GIVEN or scope_at(ed, node).owner(name) is not None


def fits(ed: Editor, node: ast.AST, code: ast.AST) -> bool:
    """Whether all that the code reads is defined at the node, or by the code itself."""
    variables = [each for each in ast.walk(code) if isinstance(each, ast.Name | ast.arg)]
    own = {trees.name_of(each) for each in variables if not isinstance(getattr(each, "ctx", 0), ast.Load)}
    return all(is_known(ed, node, name) for name in {*map(trees.name_of, variables)} - own)


def is_definition(ed: Editor, node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ctx=ast.Store()):
            return not isinstance(ed.parents[node], ast.AugAssign)
        case ast.Name(ctx=ast.Store()) | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return isinstance(runs_in(ed, node), ast.Module | ast.ClassDef)
    return False


def is_listed(ed: Editor, node: ast.AST) -> bool:
    """Whether the node is a string in `__all__` or `__slots__`."""
    holder = ed.enclosing(node, ast.Assign, ast.AugAssign, ast.AnnAssign)
    lists = holder and any(trees.name_of(part) in ("__all__", "__slots__") for part in trees.parts(holder))
    return isinstance(node, ast.Constant) and bool(lists)


def is_tested(ed: Editor, node: ast.AST) -> bool:
    """Whether only the node's truth matters."""
    holder = ed.parents[node]
    if isinstance(holder, ast.BoolOp):
        return is_tested(ed, holder)
    is_test = getattr(holder, "test", None) is node or node in getattr(holder, "ifs", ())
    return is_test or isinstance(getattr(holder, "op", None), ast.Not)


def is_annotation(ed: Editor, node: ast.AST) -> bool:
    while not isinstance(node, ast.stmt) and (holder := ed.parents.get(node)):
        if node in (getattr(holder, "annotation", None), getattr(holder, "returns", None)):
            return True
        node = holder
    return False


def call_of(ed: Editor, node: ast.AST) -> ast.Call | None:
    """The call whose callee the node is."""
    parent = ed.parents[node]
    return parent if isinstance(parent, ast.Call) and parent.func is node else None


def is_placed(ed: Editor, node: ast.AST) -> bool:
    """Whether the node has a text of its own. Parts of f-strings may lack one, or be misplaced."""
    if not hasattr(node, "lineno") or isinstance(parent := ed.parents[node], ast.JoinedStr):
        return False
    if not ed.enclosing(node, ast.JoinedStr):
        return True
    is_format = getattr(parent, "format_spec", None) is node
    return not is_format and ed.source(node).replace('"', "'") == trees.spelling(node).replace('"', "'")


def statement_of(ed: Editor, node: ast.AST) -> ast.stmt:
    return next(each for each in (node, *ed.ancestors(node)) if isinstance(each, ast.stmt))


@functools.lru_cache(maxsize=TEXTS_KEPT)
def _functions(ed: Editor) -> dict[int, trees.Function]:
    functions = (each for each in trees.statements(ed.tree) if isinstance(each, trees.Function))
    return {line: each for each in functions for line in range(each.lineno + 1, (each.end_lineno or 0) + 1)}


def function_at(ed: Editor, line: int) -> trees.Function | None:
    return _functions(ed).get(line)
