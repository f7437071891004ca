"""Traps that lie in how code is spelt, which a syntax tree and so a template cannot show."""

import ast
import re
from collections.abc import Iterator

from progfix_mutators.code.editing import Editor
from progfix_mutators.code.names import is_placed
from progfix_mutators.evidence import GUESS, Offer

# A comment, or a string.
STRING = re.compile(r"""#.*|(?P<quote>'{3}|"{3}|'|")(?s:\\.|[^\\])*?(?P=quote)""")
# Directives of `strftime`, each with those that it is taken for.
DIRECTIVES = dict(zip("MmDshIHyYGWUbB", "m M d S H H I Y yG Y V VW B b".split(), strict=True))


def missing_comma(ed: Editor, node: ast.AST) -> Iterator[Offer]:
    if isinstance(node, ast.Constant) and isinstance(ed.parents[node], ast.List | ast.Tuple | ast.Set):
        for each in list(STRING.finditer(ed.text, *ed.span(node)))[:-1]:
            if each["quote"]:
                splice = ed.splice(each.end(), each.end(), ",", node)
                yield Offer("comma", "add a comma, without which two strings are joined", [splice])


def tuple_of_one(ed: Editor, node: ast.AST) -> Iterator[Offer]:
    if isinstance(node, ast.Constant | ast.Name | ast.Attribute | ast.Subscript) and is_placed(ed, node):
        (start, end), parent = ed.span(node), ed.parents[node]
        has_own_brackets = not isinstance(parent, ast.Call) or ed.span(parent.func)[1] != start - 1
        has_own_brackets &= not isinstance(parent, ast.ClassDef)
        if has_own_brackets and ed.text[start - 1 : start] + ed.text[end : end + 1] == "()":
            splice = ed.splice(end, end, ",", node)
            yield Offer("comma", "add a comma, since brackets alone make no tuple", [splice])
    elif isinstance(node, ast.Tuple) and len(node.elts) == 1 and ed.source(node).endswith(","):
        splice = ed.replace(node, ed.source(node)[:-1])
        yield Offer("comma", "drop the comma, which makes a tuple of it", [splice])


def time_format(ed: Editor, node: ast.AST) -> Iterator[Offer]:
    if (
        isinstance(node, ast.Constant)
        and "%" in str(node.value)
        and not isinstance(ed.parents[node], ast.BinOp)
    ):
        start, end = ed.span(node)
        found = list(re.finditer(r"%([A-Za-z])", ed.text[start:end]))
        letters = [each[1] for each in found]
        for match in found if set(letters) & set("YyHIM") else ():
            for other in DIRECTIVES.get(match[1], ""):
                splice = ed.splice(start + match.start(1), start + match.end(1), other, node)
                why = f"use `%{other}`, which is easily taken for `{match[0]}`"
                yield Offer("directive", why, [splice], (), {} if letters.count(match[1]) > 1 else GUESS)


TRAPS = (missing_comma, tuple_of_one, time_format)
