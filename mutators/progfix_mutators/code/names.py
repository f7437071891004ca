"""What the names of one file mean at a node."""

import ast
import builtins

from progfix_mutators.code import trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.scopes import SCOPES, Scope, scopes_of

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


def inside(ed: Editor, node: ast.AST) -> Scope:
    """The scope that a module, class or function opens."""
    return scopes_of(ed.tree)[node]


def runs_in(ed: Editor, node: ast.AST) -> ast.AST:
    """The node that opens the innermost scope. Defaults and decorators run outside their def."""
    within = isinstance(node, ast.arg)
    for holder in ed.ancestors(node):
        within = within or isinstance(node, ast.stmt) or not isinstance(holder, trees.Definition)
        if isinstance(holder, SCOPES) and within:
            return holder
        within, node = isinstance(node, ast.arg), holder
    return ed.tree


def scope_at(ed: Editor, node: ast.AST) -> Scope:
    return inside(ed, runs_in(ed, node))


def uses(ed: Editor, name: str, owner: Scope | None) -> list[ast.Name]:
    """The occurrences of one variable. With no owner, of a name that nothing binds."""
    found = (node for node in ed.named.get(name, ()) if isinstance(node, ast.Name))
    return [node for node in found if scope_at(ed, node).owner(name) is owner]


def home(ed: Editor, node: ast.AST, name: str) -> ast.AST | None:
    """The module, class or function whose variable the name would mean at the node."""
    owner = scope_at(ed, node).owner(name)
    return owner.node if owner else None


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


def function_at(ed: Editor, line: int) -> trees.Function | None:
    return ed.function_of(ed.by_line[line]) if line in ed.by_line else None
