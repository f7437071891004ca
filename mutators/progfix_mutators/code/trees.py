"""Walking and comparing syntax trees. In a comparison, a compound statement counts as its header alone."""

import ast
import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from types import UnionType

Statement = ast.stmt | ast.ExceptHandler
Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Operator = ast.operator | ast.unaryop | ast.boolop | ast.cmpop
EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
RECEIVERS = frozenset({"self", "cls"})
NODES_KEPT = 1 << 16  # those of a few large files


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def first_line(node: ast.stmt) -> int:
    """Where a statement starts, decorators included."""
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])


def statements(parent: ast.AST) -> Iterator[Statement]:
    """At any depth, in source order. Docstrings do not count."""
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        block = getattr(parent, field, None)
        for node in block if isinstance(block, list) else ():
            if isinstance(node, Statement) and not is_docstring(node):
                yield node
            yield from statements(node)


def walk(nodes: Iterable[ast.AST], closed: UnionType | tuple[()] = ()) -> Iterator[ast.AST]:
    """Depth first, so mostly in the order written. It does not enter the closed kinds."""
    stack = list(nodes)[::-1]
    while stack:
        yield (node := stack.pop())
        if not isinstance(node, closed):
            stack += list(ast.iter_child_nodes(node))[::-1]


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a function, class or module, without the insides of those that it defines."""
    return walk(ast.iter_child_nodes(scope), Definition | ast.Lambda)


def body(function: Function) -> list[ast.stmt]:
    return [each for each in function.body if not is_docstring(each)] or function.body


def returned(function: Function) -> list[ast.expr]:
    return [each.value for each in own_nodes(function) if isinstance(each, ast.Return) and each.value]


def methods(cls: ast.ClassDef) -> dict[str, Function]:
    return {each.name: each for each in cls.body if isinstance(each, Function)}


def decorators(node: ast.AST) -> set[str]:
    return {last_name(each) for each in getattr(node, "decorator_list", ())}


def parameters(function: Function | ast.Lambda) -> list[tuple[ast.arg, ast.expr | None]]:
    """Each parameter with its default, in the order written."""
    args = function.args
    positional = [*args.posonlyargs, *args.args]
    defaults = [*[None] * (len(positional) - len(args.defaults)), *args.defaults]
    return [
        *zip(positional, defaults, strict=True),
        *([(args.vararg, None)] if args.vararg else []),
        *zip(args.kwonlyargs, args.kw_defaults, strict=True),
        *([(args.kwarg, None)] if args.kwarg else []),
    ]


def children(node: ast.AST) -> list[ast.AST]:
    skipped = (ast.stmt, ast.ExceptHandler, ast.match_case, ast.expr_context, Operator)
    return [child for child in ast.iter_child_nodes(node) if not isinstance(child, skipped)]


@functools.lru_cache(maxsize=NODES_KEPT)
def parts(node: ast.AST) -> tuple[ast.AST, ...]:
    """The node and all below it, each before its own parts."""
    return (node, *(part for child in children(node) for part in parts(child)))


def name_of(node: ast.AST | None) -> str:
    """The identifier that the node itself spells, if any. A string can spell one, as in `__all__`."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.arg(name) | ast.keyword(str(name)):
            return name
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.alias(name):
            return name
        case ast.Constant(str(name)) if name.isidentifier():
            return name
    return ""


def last_word(node: ast.AST | None) -> str:
    """That of a name or an attribute; nothing for any other node."""
    return name_of(node) if isinstance(node, ast.Name | ast.Attribute) else ""


def callee(node: ast.AST) -> str:
    """The last word of what a call calls; nothing if the node is no call."""
    return last_word(node.func) if isinstance(node, ast.Call) else ""


def last_name(node: ast.AST) -> str:
    """What a name, an attribute or a call of either is called."""
    return last_name(node.func) if isinstance(node, ast.Call) else last_word(node)


@functools.lru_cache(maxsize=NODES_KEPT)
def spelling(node: ast.AST) -> str:
    """Equal for equal code, whatever its layout."""
    return node.id if isinstance(node, ast.Name) else ast.unparse(node)


def is_whole(node: ast.AST) -> bool:
    """An expression that can stand alone."""
    return isinstance(node, ast.expr) and not isinstance(node, ast.Starred | ast.Slice | ast.FormattedValue)


def is_chain(node: ast.AST) -> bool:
    """A name, or attributes of one."""
    return is_chain(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)


def is_own(node: ast.AST) -> bool:
    """Whether the node is an attribute of `self` or `cls`."""
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in RECEIVERS


def is_guard(statement: ast.AST) -> bool:
    return isinstance(statement, ast.If) and not statement.orelse and isinstance(statement.body[-1], EXITS)


def label(node: ast.AST) -> str:
    """What the node is, apart from its children."""
    match node:
        case ast.Constant(value):
            return repr(value)
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op):
            detail = type(op).__name__
        case ast.Compare(ops=ops):
            detail = " ".join(type(op).__name__ for op in ops)
        case ast.ImportFrom(module, _, level):
            detail = "." * level + (module or "")
        case ast.alias(name, other):
            detail = f"{name} {other}"
        case ast.Global(names) | ast.Nonlocal(names):
            detail = " ".join(names)
        case ast.Slice(lower, upper):
            detail = f"{bool(lower)} {bool(upper)}"
        case ast.FormattedValue(conversion=conversion):
            detail = str(conversion)
        case ast.arguments():
            detail = f"{len(node.posonlyargs)} {len(node.args)} {bool(node.vararg)} {bool(node.kwarg)}"
        case _:
            detail = name_of(node)
    return f"{type(node).__name__} {detail}"


@functools.lru_cache(maxsize=NODES_KEPT)
def shape(node: ast.AST) -> str:
    """Equal for nodes that differ only in layout, or in whether they are read or written."""
    return f"{label(node)}({','.join(map(shape, children(node)))})"


@functools.lru_cache(maxsize=NODES_KEPT)
def labels(node: ast.AST) -> Counter[str]:
    return Counter(map(label, parts(node)))


def likeness(one: ast.AST, other: ast.AST) -> float:
    """The share of their parts that two nodes have in common, from 0 to 1."""
    return 2 * (labels(one) & labels(other)).total() / (len(parts(one)) + len(parts(other)))


def items(node: ast.AST | None) -> list[ast.AST]:
    """A node's arguments, parameters, elements, keys or imported names, in the order written."""
    found: list[ast.AST | None] = []
    match node:
        case ast.Call(_, args, keywords):
            written: list[ast.expr | ast.keyword] = [*args, *keywords]
            found += sorted(written, key=lambda each: (each.lineno, each.col_offset))
        case ast.FunctionDef(args=taken) | ast.AsyncFunctionDef(args=taken):
            found += [*taken.posonlyargs, *taken.args, taken.vararg, *taken.kwonlyargs, taken.kwarg]
        case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
            found += elements
        case ast.Dict(keys, values):
            found += [key or value for key, value in zip(keys, values, strict=True)]
        case ast.Import(names) | ast.ImportFrom(names=names):
            found += names
    return [each for each in found if each]


def targets(statement: ast.AST) -> list[ast.AST]:
    """The nodes by which a statement defines names or attributes."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [statement]
        case ast.AugAssign():
            return []
        case ast.Import(names) | ast.ImportFrom(names=names):
            return [*names]
    named = (part for part in parts(statement) if isinstance(part, ast.Name | ast.Attribute))
    return [part for part in named if isinstance(part.ctx, ast.Store)]
