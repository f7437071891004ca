"""The small rewritings of which mends are made."""

from __future__ import annotations

import ast
import functools
import io
import tokenize
from collections.abc import Collection, Iterable

from progfix.program import syntax
from progfix.program.scopes import Scope, module_scope
from progfix.program.trees import name_of
from progfix.propose.editing import Editor, Function, Splice
from progfix.propose.imports import Import, add_import, drop_import, imports, refer

PRIMARY = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List, ast.Dict, ast.Set, ast.JoinedStr)
BRACKETED = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
QUOTED_CHARACTERS = 40  # of code, in a sentence for the user


def operand(ed: Editor, node: ast.AST) -> str:
    """The node's text, fit to stand before a dot or a bracket."""
    text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    whole = isinstance(node, PRIMARY + BRACKETED) or (
        text and vars(node)["lineno"] == vars(node)["end_lineno"]
    )
    return ed.source(node) if whole else f"({ed.source(node)})"


def argument(ed: Editor, node: ast.AST) -> str:
    """The node's text, fit to stand alone between the brackets of a call."""
    text = ed.source(node)
    if (
        isinstance(node, ast.Tuple)
        and node.elts
        and not (text[0] == "(" and ed.span(node)[0] < ed.span(node.elts[0])[0])
    ):
        return f"({text})"
    return text[1:-1] if isinstance(node, ast.GeneratorExp) else text


def replaced(ed: Editor, node: ast.AST, code: str) -> Splice:
    """Like `Editor.replace`, but a generator leaves the brackets that it shared with a call."""
    parent = ed.parents[node]
    shared = isinstance(node, ast.GeneratorExp) and isinstance(parent, ast.Call)
    return ed.replace(node, f"({code})" if shared and ed.span(parent)[1] == ed.span(node)[1] else code)


def renamed(ed: Editor, node: ast.AST, name: str) -> Splice:
    """Change only the name that the node bears."""
    (start, end), old = ed.span(node), name_of(node)
    if isinstance(node, ast.Attribute):
        start = end - len(old)
    elif isinstance(node, Function | ast.ClassDef):
        tokens = tokenize.generate_tokens(io.StringIO(ed.text[start:end]).readline)
        start += next(token.start[1] for token in tokens if token.string == old)
    return ed.splice(start, start + len(old), name, node)


def string(ed: Editor, value: object, like: ast.AST | None = None) -> str:
    """A literal, in the quotes of `like`, or else in those that the file prefers and that can nest there."""
    text = repr(value)
    if not isinstance(value, str) or {"'", '"'} & set(value):
        return text
    if isinstance(like, ast.Constant) and isinstance(like.value, str):
        quote = ed.source(like)[-1]
    elif like and (outer := ed.enclosing(like, ast.JoinedStr)):
        quote = "'" if ed.source(outer)[-1] == '"' else '"'
    else:
        quote = "'" if ed.text.count("'") > ed.text.count('"') else '"'
    return quote + text[1:-1] + quote


def quoted(node: ast.AST | str) -> str:
    text = node if isinstance(node, str) else ast.unparse(node)
    return f"`{text}`" if len(text) <= QUOTED_CHARACTERS else f"`{text[: QUOTED_CHARACTERS - 3]}...`"


def resolved(ed: Editor, dotted: str, files: Collection[str]) -> tuple[str, list[Splice]]:
    """How the file would spell a name such as `datetime.timezone.utc`, whose first part is the module."""
    module, name, *rest = dotted.split(".")
    spelt, needed = refer(ed, module, name, files)
    return ".".join([spelt, *rest]), needed


def scope_of(ed: Editor, node: ast.AST) -> Scope:
    scopes = _scopes(ed)
    return next(scopes[each] for each in ed.ancestors(node) if each in scopes)


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT)
def _scopes(ed: Editor) -> dict[ast.AST, Scope]:
    return {scope.node: scope for scope in module_scope(ed.text).walk()}


def uses(ed: Editor, name: str, owner: Scope | None) -> list[ast.Name]:
    """The occurrences of one variable. With no owner, of a name that nothing binds."""
    found = (node for node in ed.parents if isinstance(node, ast.Name) and node.id == name)
    return [node for node in found if scope_of(ed, node).owner(name) is owner]


def swapped_import(ed: Editor, old: Import, new: Import, files: Collection[str]) -> list[Splice]:
    statement = imports(ed)[old]
    held = [each for each, at in imports(ed).items() if at is statement]
    if new.name and new.module == old.module:
        return [ed.replace(statement.names[held.index(old)], new.item)]
    joins = any(each.name and each.module == new.module for each in imports(ed)) and statement in ed.tree.body
    if len(held) == 1 and not joins:
        return [ed.replace(statement, str(new))]
    added = (
        add_import(ed, new, files) if statement in ed.tree.body else [ed.insert_after(statement, str(new))]
    )
    return [drop_import(ed, old), *added]


def unused_imports(ed: Editor, gone: Iterable[ast.AST]) -> list[Import]:
    """The imports that only these nodes use. A package's may be for others."""
    going = {node for each in gone for node in ast.walk(each) if isinstance(node, ast.Name)}
    kept = {node.id for node in ed.parents if isinstance(node, ast.Name) and node not in going}
    names = set() if ed.file.endswith("__init__.py") else {node.id for node in going} - kept
    return [each for each in imports(ed) if each.local in names]


def at_start(ed: Editor, function: Function, code: str) -> Splice:
    """Make the code a function's first statement, after any docstring."""
    body = function.body
    if ast.get_docstring(function) is None:
        return ed.insert_before(body[0], code)
    return ed.insert_before(body[1], code) if body[1:] else ed.insert_after(body[0], code)


def decorated(ed: Editor, node: Function | ast.ClassDef, decorator: str) -> Splice:
    start = ed.span(node)[0]
    return ed.splice(start, start, f"@{decorator}{ed.newline}{ed.indentation(node)}", node)
