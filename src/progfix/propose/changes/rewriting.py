"""Code copied from one place and adapted to another."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence

from progfix_mutators.code import names, syntax, trees
from progfix_mutators.code.editing import Editor, Listing, Span, Splice
from progfix_mutators.code.precedence import put
from progfix_mutators.code.writing import renamed


def respell(ed: Editor, node: ast.AST, name: str) -> Splice | None:
    """Like `renamed`, but None where the text does not show the old name as the tree does."""
    splice = renamed(ed, node, name)
    return splice if ed.text[splice.start : splice.end] == trees.name_of(node) else None


def adapted(
    ed: Editor,
    nodes: Sequence[ast.AST],
    shapes: Mapping[str, str] | None = None,
    spellings: Mapping[str, str] | None = None,
    span: Span | None = None,
) -> str:
    """The text of neighbouring nodes, with other code for some shapes and other spellings for some names."""
    splices = [each for node in nodes for each in _splices(ed, node, shapes or {}, spellings or {})]
    return ed.excerpt(span or (ed.span(nodes[0])[0], ed.span(nodes[-1])[1]), nodes[0], splices)


def _splices(
    ed: Editor, node: ast.AST, shapes: Mapping[str, str], spellings: Mapping[str, str]
) -> Iterator[Splice]:
    if isinstance(node, ast.expr) and trees.shape(node) in shapes and is_placed(ed, node):
        yield put(ed, node, shapes[trees.shape(node)])
        return
    if trees.name_of(node) in spellings and (splice := respell(ed, node, spellings[trees.name_of(node)])):
        yield splice
    for child in ast.iter_child_nodes(node):
        yield from _splices(ed, child, shapes, spellings)


def is_placed(ed: Editor, node: ast.AST) -> bool:
    """Whether the node has a text of its own, which the pieces of an f-string and some others lack."""
    in_string = isinstance(ed.parents.get(node), ast.JoinedStr)
    is_format = getattr(ed.parents.get(node), "format_spec", None) is node
    return hasattr(node, "lineno") and not in_string and not is_format


def parsed(code: str) -> ast.AST | None:
    """Statements, an expression or an argument, for a look at what it reads."""
    for text in (f"f({code})", code, f"{{{code}}}"):
        try:
            tree = syntax.parse(text)
        except SyntaxError:
            continue
        match tree.body:
            case [ast.Expr(ast.Call(ast.Name("f"), args, keywords))] if text != code:
                return ast.Tuple([*args, *(each.value for each in keywords)])
        return tree
    return None


def fits(ed: Editor, node: ast.AST, code: str) -> bool:
    tree = parsed(code)
    return tree is not None and names.fits(ed, node, tree)


def drop(ed: Editor, node: ast.AST) -> Splice | None:
    """Take out an argument, element, entry, parameter or imported name, and an import that this empties."""
    holder = ed.parents[node]
    if isinstance(holder, ast.keyword | ast.arguments):
        node, holder = (holder if isinstance(holder, ast.keyword) else node), ed.parents[holder]
    listed = trees.items(holder)
    if isinstance(holder, ast.Dict) and node in holder.values:
        listed = [*holder.values]
    if node not in listed or not isinstance(holder, Listing):
        return None
    if isinstance(holder, ast.Import | ast.ImportFrom) and len(listed) == 1:
        return ed.remove(holder)
    return ed.drop(holder, listed.index(node))
