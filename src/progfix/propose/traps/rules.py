"""The traps that no template can state: they span a definition, or lie in how code is spelt."""

import ast
import re
import types
from collections.abc import Iterator

from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.names import is_placed
from progfix_mutators.code.scopes import COMPREHENSIONS
from progfix_mutators.code.writing import at_start, indentation_step
from progfix_mutators.evidence import Offer

CHANGING = {*dir(list), *dir(dict), *dir(set)} - {*dir(tuple), *dir(frozenset), *dir(types.MappingProxyType)}
LOOPS = (ast.For, ast.AsyncFor, ast.While, *COMPREHENSIONS)
MUTABLE = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Call)
# A comment, or a string.
STRING = re.compile(r"""#.*|(?P<prefix>\w*)(?P<quote>'{3}|"{3}|'|")(?s:\\.|[^\\])*?(?P=quote)""")
FIELD = re.compile(r"(?<!{){(\w+)[^{}]*}")


def _is_change(holder: ast.AST) -> bool:
    is_stored = isinstance(holder, ast.Subscript) and not isinstance(holder.ctx, ast.Load)
    return is_stored or isinstance(holder, ast.AugAssign) or getattr(holder, "attr", "") in CHANGING


def class_attribute(ed: Editor, node: ast.AST) -> Iterator[Offer]:
    cls = ed.parents[node]
    if not isinstance(node, ast.Assign | ast.AnnAssign) or not isinstance(cls, ast.ClassDef):
        return
    name, methods = trees.name_of(next(iter(trees.targets(node)), None)), trees.methods(cls)
    uses = [each for each in names.spelt(ed, name, cls) if trees.is_own(each)]
    if not isinstance(node.value, MUTABLE) or not any(_is_change(ed.parents[each]) for each in uses):
        return
    code = f"self.{ed.source(node)}"
    if init := methods.get("__init__"):
        is_needed = any(isinstance(each, ast.Call) or each in uses for each in ast.walk(init))
        added = at_start(ed, init, code) if is_needed else ed.insert_after(init.body[-1], code)
    else:
        lines = ["def __init__(self):", *(["super().__init__()"] if cls.bases else []), code]
        separator = f"\n{indentation_step(ed, node)}"
        added = ed.insert_before(next(iter(methods.values())), separator.join(lines) + "\n")
    gone = ed.remove(node)
    if node is cls.body[0] and ed.text.startswith(ed.newline, gone.end):
        gone = gone._replace(end=gone.end + len(ed.newline))
    why = f"give each `{cls.name}` its own `{name}`, which all of them shared"
    yield Offer("share", why, [gone, added])


def evaluated_once(ed: Editor, node: ast.AST) -> Iterator[Offer]:
    """A call as a default runs when it is defined, not each time that it is used."""
    for parameter, default in trees.parameters(node) if isinstance(node, trees.Function) else ():
        if isinstance(default, ast.Call | ast.BinOp) and isinstance(node, trees.Function):
            step, name = indentation_step(ed, node.body[0]), parameter.arg
            check = at_start(ed, node, f"if {name} is None:\n{step}{name} = {ed.source(default)}")
            why = "make the default each time, since it was made once, at import"
            yield Offer("share", why, [ed.replace(default, "None"), check])


def late_binding(ed: Editor, node: ast.AST) -> Iterator[Offer]:
    if not isinstance(node, trees.Function | ast.Lambda) or node.args.kwarg:
        return
    loops = [each for each in ed.ancestors(node) if isinstance(each, LOOPS)]
    stores = (each for loop in loops for each in trees.own_nodes(loop) if isinstance(each, ast.Name))
    changing, scope = {each.id for each in stores if isinstance(each.ctx, ast.Store)}, names.inside(ed, node)
    if late := sorted(changing & scope.read_within - scope.bound):
        code = ", ".join(f"{name}={name}" for name in late)
        if isinstance(node, ast.Lambda):
            at = ed.text.rindex(":", 0, ed.span(node.body)[0])
            splice = ed.splice(at, at, (", " if trees.parameters(node) else " ") + code, node)
        else:
            splice = ed.add(node, code)
        why = f"bind `{', '.join(late)}` now, since the function would see only the loop's last value"
        yield Offer("share", why, [splice])


def missing_comma(ed: Editor, node: ast.AST) -> Iterator[Offer]:
    if isinstance(node, ast.Constant) and isinstance(ed.parents[node], ast.List | ast.Tuple | ast.Set):
        for each in list(STRING.finditer(ed.text, *ed.span(node)))[:-1]:
            if each["quote"]:
                splice = ed.splice(each.end(), each.end(), ",", node)
                yield Offer("comma", "add a comma, without which two strings are joined", [splice])


def missing_prefix(ed: Editor, node: ast.AST) -> Iterator[Offer]:
    """Every part of the string gets it, or a field that no test reads would stay as it is."""
    if isinstance(node, ast.Constant | ast.JoinedStr) and not ed.enclosing(node, ast.JoinedStr):
        parts = (x for x in STRING.finditer(ed.text, *ed.span(node)) if x["prefix"] in ("", "r", "R"))
        meant = [x for x in parts if any(names.is_known(ed, node, name) for name in FIELD.findall(x[0]))]
        if splices := [ed.splice(each.start(), each.start(), "f", node) for each in meant]:
            yield Offer("prefix", "add the `f` without which a string's fields are not filled", splices)


def tuple_of_one(ed: Editor, node: ast.AST) -> Iterator[Offer]:
    if isinstance(node, ast.Constant | ast.Name | ast.Attribute | ast.Subscript) and is_placed(ed, node):
        (start, end), parent = ed.span(node), ed.parents[node]
        has_own_brackets = not isinstance(parent, ast.Call) or ed.span(parent.func)[1] != start - 1
        has_own_brackets &= not isinstance(parent, ast.ClassDef)
        if has_own_brackets and ed.text[start - 1 : start] + ed.text[end : end + 1] == "()":
            splice = ed.splice(end, end, ",", node)
            yield Offer("comma", "add a comma, since brackets alone make no tuple", [splice])


TRAPS = (class_attribute, evaluated_once, late_binding, missing_comma, missing_prefix, tuple_of_one)
