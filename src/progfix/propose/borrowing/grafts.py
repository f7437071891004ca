"""The edits that turn our program into another, in our names, and keeping our text where they can."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from progfix.program.alignment import Difference, differences
from progfix.program.script import is_main_guard, script_part
from progfix.propose.borrowing.variables import renamed, renaming
from progfix_mutators.code import syntax
from progfix_mutators.code.editing import Editor, Splice
from progfix_mutators.code.precedence import put
from progfix_mutators.code.scopes import module_scope
from progfix_mutators.code.trees import Function, callee, name_of, statements


class Graft(NamedTuple):
    splice: Splice
    size: int  # the syntax nodes that go and come


def grafts(own: Editor, donor: str, whole: bool) -> list[list[Graft]]:
    """Those of each function, and those that add what we lack. `whole` lines up the top levels too."""
    scopes = {each.node: each for text in (own.text, donor) for each in module_scope(text).walk()}
    tree = syntax.parse(donor)
    pairs = _paired(own.tree, tree)
    shared = {other.name: function.name for function, other in pairs}
    if whole:
        shared |= renaming(scopes[own.tree], scopes[tree], shared)
    adapted: dict[ast.stmt, ast.stmt] = {
        other: renamed(other, shared | renaming(scopes[function], scopes[other], shared))
        for function, other in pairs
    }
    if whole:
        module = ast.Module([adapted.get(node) or renamed(node, shared) for node in tree.body], [])
        for kept, call in zip(_prompts(own.tree), _prompts(module), strict=False):
            call.args = kept.args
        return [list(_grafts(own, own.tree, module))]
    units = [list(_grafts(own, function, adapted[other])) for function, other in pairs]
    first = next((node for node in own.tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)), None)
    for node in (x for x in tree.body if x not in (*adapted, *script_part(donor)) and not is_main_guard(x)):
        if first and not module_scope(ast.unparse(node)).bound <= module_scope(own.text).bound:
            code = ast.unparse(renamed(node, shared)) + "\n\n" * hasattr(node, "body")
            units.append([Graft(own.insert_before(first, code), _size([node]))])
    return list(filter(None, units))


def _prompts(tree: ast.Module) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and callee(node) == "input")
    return sorted(calls, key=lambda call: (call.lineno, call.col_offset))


def _paired(ours: ast.Module, theirs: ast.Module) -> list[tuple[Function, Function]]:
    """By name. If no name is shared, the last of each is taken for the same function."""
    own, other = _functions(ours), _functions(theirs)
    pairs = [(own[name], other[name]) for name in own if name in other]
    return pairs or list(zip([*own.values()][-1:], [*other.values()][-1:], strict=False))


def _functions(tree: ast.Module) -> dict[tuple[str, str], Function]:
    owners = [x for x in (tree, *tree.body) if isinstance(x, ast.Module | ast.ClassDef)]
    return {(name_of(x), node.name): node for x in owners for node in x.body if isinstance(node, Function)}


def _grafts(own: Editor, old: ast.AST, new: ast.AST) -> Iterator[Graft]:
    found = differences(old, new)
    if found is None:  # their signatures differ
        yield Graft(_lines(own, [old], [new]), _size([old, new]))
    for each in found or ():
        yield Graft(_splice(own, each), _size([*each.old, *each.new]))


def _splice(own: Editor, difference: Difference) -> Splice:
    old, new, (parent, *_), field, at = difference
    if old and isinstance(old[0], ast.expr):
        return put(own, old[0], ast.unparse(new[0]))
    block = getattr(parent, field)
    is_elif = bool(block) and own.is_elif(block[0])
    if field != "body" and (is_elif or len(old) == len(block)):
        return _clause(own, parent, field, [*block[:at], *new, *block[at + len(old) :]])
    if old:
        return _lines(own, old, new) if new else own.remove(old[0])  # type: ignore[arg-type]
    code = _code(own, new)
    if at < len(block):
        return own.insert_before(block[at], code)
    if block[-1].lineno == getattr(parent, "lineno", 0):  # it shares its line with its header
        return own.insert_after(block[-1], code)
    return _below(own, block[-1], block[-1], code, block[-1])


def _clause(own: Editor, parent: ast.AST, field: str, body: Sequence[ast.AST]) -> Splice:
    """Write an `else` or a `finally` anew, or take it away."""
    blocks = [getattr(parent, name, []) for name in ("body", "handlers", "orelse", "finalbody")]
    index = 2 if field == "orelse" else 3
    before = [node for block in blocks[:index] for node in block][-1]
    if len(body) == 1 and isinstance(body[0], ast.If) and isinstance(parent, ast.If):
        code = "el" + _code(own, body)
    else:
        head = "else:" if field == "orelse" else "finally:"
        code = f"\n{_unit(own)}".join([head, *_code(own, body).split("\n")]) if body else ""
    return _below(own, before, [before, *blocks[index]][-1], code, parent)


def _below(own: Editor, above: ast.AST, last: ast.AST, code: str, like: ast.AST) -> Splice:
    """Whole lines in place of those after `above` and up to `last`, so that no edit of `above` is touched."""
    start, end = (sum(map(len, own.lines[: vars(node)["end_lineno"]])) for node in (above, last))
    lines = "".join(own.indentation(like) + line + own.newline for line in code.splitlines())
    return own.splice(start, end, own.newline * (own.text[start - 1] not in "\r\n") + lines, like)


def _lines(own: Editor, old: Sequence[ast.AST], new: Sequence[ast.AST]) -> Splice:
    return own.replace(old[0], _code(own, new))._replace(end=own.span(old[-1])[1])


def _code(own: Editor, nodes: Sequence[ast.AST]) -> str:
    """Statements, indented as the file's are."""
    lines = "\n".join(map(ast.unparse, nodes)).split("\n")
    return "\n".join(_unit(own) * ((len(x) - len(x.lstrip(" "))) // 4) + x.lstrip(" ") for x in lines)


def _unit(own: Editor) -> str:
    """By how much the file indents a block."""
    return next(filter(None, map(own.indentation, statements(own.tree))), "    ")


def _size(nodes: Sequence[ast.AST]) -> int:
    return sum(isinstance(each, ast.expr | ast.stmt) for node in nodes for each in ast.walk(node))
