"""Code copied from one place and adapted to another."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence

from progfix.program import syntax, trees
from progfix.propose.changes import names
from progfix.propose.editing import Editor, Listing, Span, Splice
from progfix.worker.layout import split_lines

ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.Constant, ast.JoinedStr, ast.List, ast.Dict)
QUOTED_LENGTH = 40  # two such pieces fit on a line
ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Await)


def respell(ed: Editor, node: ast.AST, name: str) -> Splice | None:
    """Change the identifier that the node spells. None where the text does not show it as the tree does."""
    old, (start, end) = trees.name_of(node), ed.span(node)
    if isinstance(node, trees.Definition):
        keyword = "class" if isinstance(node, ast.ClassDef) else "def"
        start = ed.text.index(keyword, start) + len(keyword)
    at = end - len(old) if isinstance(node, ast.Attribute) else ed.text.find(old, start, end)
    return ed.splice(at, at + len(old), name, node) if at >= 0 and ed.text.startswith(old, at) else None


def bracketed(ed: Editor, node: ast.AST, code: str) -> str:
    """The code, in brackets if it needs them to stand where the expression does."""
    try:
        new = syntax.parse_expression(code)
    except SyntaxError:
        return f"({code})" if "\n" in code else code
    holder = ed.parents[node]
    if isinstance(new, (*ATOMS, ast.Set, ast.ListComp, ast.SetComp, ast.DictComp, ast.Starred)):
        return code
    if isinstance(new, ast.Tuple):
        needed = not code.startswith("(") and isinstance(holder, ast.expr | ast.keyword)
    elif isinstance(holder, ast.Attribute | ast.Subscript | ast.Call):
        needed = node is (holder.func if isinstance(holder, ast.Call) else holder.value)
    elif isinstance(holder, ast.BoolOp | ast.IfExp | ast.comprehension):
        needed = isinstance(new, ast.IfExp | ast.Lambda) or isinstance(getattr(new, "op", None), ast.Or)
    else:
        binds = isinstance(holder, ast.Compare) and isinstance(new, ast.BinOp)
        needed = isinstance(holder, (*ARITHMETIC, ast.Compare, ast.Starred)) and not binds
    return f"({code})" if needed else code


def put(ed: Editor, node: ast.AST, code: str) -> Splice:
    """Replace a node, with the brackets that precedence needs."""
    if isinstance(node, ast.GeneratorExp) and ed.span(node)[1] == ed.span(names.statement_of(ed, node))[1]:
        code = f"({code})"  # the brackets may be those of a call
    elif isinstance(node, ast.expr):
        code = bracketed(ed, node, code)
    return ed.replace(node, code)


def adapted(
    ed: Editor,
    nodes: Sequence[ast.AST],
    shapes: Mapping[str, str] | None = None,
    spellings: Mapping[str, str] | None = None,
    span: Span | None = None,
) -> str:
    """The text of neighbouring nodes, with other code for some shapes and other spellings for some names."""
    start, end = span or (ed.span(nodes[0])[0], ed.span(nodes[-1])[1])
    splices = [each for node in nodes for each in _splices(ed, node, shapes or {}, spellings or {})]
    pieces = []
    for splice in sorted(splices):
        if start <= splice.start and splice.end <= end:
            pieces += [ed.text[start : splice.start], splice.text]
            start = splice.end
    margin = ed.indentation(nodes[0])
    lines = split_lines("".join([*pieces, ed.text[start:end]]))
    return "\n".join(line.rstrip("\r\n").removeprefix(margin) for line in lines)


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


def widen(ed: Editor, kinds: ast.expr, code: str) -> Splice:
    """Add a class to those of an `isinstance` or an `except`."""
    return (
        ed.add(kinds, code)
        if isinstance(kinds, ast.Tuple)
        else ed.replace(kinds, f"({ed.source(kinds)}, {code})")
    )


def is_elif(ed: Editor, node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ed.text.startswith("elif", ed.span(node)[0])


def brief(code: str) -> str:
    """For a `why`."""
    line = " ".join(code.split())
    return f"`{line if len(line) <= QUOTED_LENGTH else line[:QUOTED_LENGTH] + '...'}`"
