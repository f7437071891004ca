"""Small pieces of code, written as the file writes its own."""

import ast
import functools
from collections.abc import Mapping, Sequence

from progfix_mutators.code import syntax
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.names import is_placed
from progfix_mutators.code.trees import Definition, Function, name_of

QUOTED_CHARACTERS = 40  # of code, in a sentence for the user


def renamed(ed: Editor, node: ast.AST, name: str) -> Splice:
    """Change only the name that the node bears."""
    (start, end), old = ed.span(node), name_of(node)
    if isinstance(node, Definition):
        keyword = "class" if isinstance(node, ast.ClassDef) else "def"
        start = ed.text.index(keyword, start) + len(keyword)
    start = end - len(old) if isinstance(node, ast.Attribute) else max(ed.text.find(old, start, end), start)
    return ed.splice(start, start + len(old), name, node)


def rewritten(ed: Editor, nodes: Sequence[ast.AST], spellings: Mapping[str, str]) -> str:
    """The text of neighbouring nodes, with other spellings for some of the names in it."""
    inner = (each for node in nodes for each in ast.walk(node) if name_of(each) in spellings)
    splices = [renamed(ed, each, spellings[name_of(each)]) for each in inner if is_placed(ed, each)]
    return ed.excerpt((ed.span(nodes[0])[0], ed.span(nodes[-1])[1]), nodes[0], splices)


def literal(ed: Editor, value: object, like: ast.AST | None = None) -> str:
    """A literal, in the quotes of `like`, or else in those that the file prefers and that can nest there."""
    if not isinstance(value, str):
        return repr(value)
    if isinstance(like, ast.Constant) and isinstance(like.value, str):
        return in_quotes(value, ed.source(like)[-1])
    if like and (outer := ed.enclosing(like, ast.JoinedStr)):
        return in_quotes(value, "'" if ed.source(outer)[-1] == '"' else '"')
    return in_quotes(value, usual_quote(ed.text))


def in_quotes(value: str, quote: str) -> str:
    """Python's own choice stands for a text that holds a quote."""
    return repr(value) if {"'", '"'} & set(value) else quote + repr(value)[1:-1] + quote


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT)
def usual_quote(text: str) -> str:
    """Docstrings do not count, since they have double quotes in any style."""
    return "'" if text.count("'") > text.replace('"""', "").count('"') else '"'


def quoted(node: ast.AST | str) -> str:
    """On one line, for a reason that is given to the user."""
    code = node if isinstance(node, str) else ast.unparse(node)
    text = " ".join(line.strip() for line in code.splitlines())
    return f"`{text}`" if len(text) <= QUOTED_CHARACTERS else f"`{text[: QUOTED_CHARACTERS - 3]}...`"


def at_start(ed: Editor, function: Function, code: str) -> Splice:
    """Make the code a function's first statement, after any docstring."""
    body = function.body
    if ast.get_docstring(function) is None:
        return ed.insert_before(body[0], code)
    return ed.insert_before(body[1], code) if body[1:] else ed.insert_after(body[0], code)


def indentation_step(ed: Editor, statement: ast.stmt) -> str:
    """By how much the statement is further in than its header."""
    margin, outer = ed.indentation(statement), ed.parents[statement]
    step = margin.removeprefix(ed.indentation(getattr(outer, "pattern", outer))) if margin else ""
    return step or "    "
