"""Calls of the language's own functions that do something other than their names suggest."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, SURE, Mend
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import Import, add_import
from progfix_mutators.code.precedence import argument, operand, put
from progfix_mutators.code.trees import last_name
from progfix_mutators.code.writing import literal, renamed

STRIPPING = {
    "lstrip": ("removeprefix",),
    "rstrip": ("removesuffix",),
    "strip": ("removeprefix", "removesuffix"),
}
ORDERING = ("sorted", "sort", "min", "max")


def texts(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    match node:
        case ast.Call(ast.Attribute(_, name) as method, [cut]) if name in STRIPPING:
            if not isinstance(cut, ast.Constant) or len(str(cut.value)) > 1:
                for other in STRIPPING[name]:
                    yield Mend(
                        LIKELY,
                        f"use `{other}`, since `{name}` takes off any of those characters",
                        [renamed(ed, method, other)],
                    )
        case ast.Call(ast.Attribute(_, "split"), [ast.Constant(" ")]):
            yield Mend(
                LIKELY, "split at any run of white space, since each space made an item", [ed.drop(node, 0)]
            )
        case ast.Call(ast.Attribute(text, "split"), [ast.Constant(str(mark))]):
            if mark == "\n":
                yield Mend(
                    LIKELY,
                    "use `splitlines`, which knows every line end",
                    [ed.replace(node, f"{operand(ed, text)}.splitlines()")],
                )
            for name in ("split", "rsplit"):
                why = "split only once, since the text may hold the separator again"
                yield Mend(
                    FAIR + NEXT * (name != "split"), why, [renamed(ed, node.func, name), ed.add(node, "1")]
                )
        case ast.Call(ast.Name("bool"), [value]):
            words = ", ".join(literal(ed, each, node) for each in ("1", "true", "yes"))
            code = f"str({argument(ed, value)}).lower() in ({words})"
            yield Mend(
                FAIR, "read the text, since `bool` is true of any that is not empty", [put(ed, node, code)]
            )
        case ast.Call(ast.Attribute(ast.Attribute(_, "path"), "join"), [_, *rest]):
            for part in (each for each in rest if not isinstance(each, ast.Starred)):
                fixed = isinstance(part, ast.Constant) and isinstance(part.value, str)
                code = (
                    literal(ed, str(vars(part)["value"]).lstrip("/"), part)
                    if fixed
                    else f"{operand(ed, part)}.lstrip({literal(ed, '/', part)})"
                )
                yield Mend(
                    FAIR, "drop the leading slash, with which `join` starts afresh", [ed.replace(part, code)]
                )


def patterns(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    match node:
        case ast.Call(ast.Attribute(ast.Name("re"), name), [pattern, *rest]):
            if rest and name in ("sub", "subn", "split") and ast.unparse(rest[-1]).startswith("re."):
                why = "pass it as `flags`, since in that position it is a count"
                yield Mend(SURE, why, [ed.replace(rest[-1], f"flags={ed.source(rest[-1])}")])
            pieces = [each.value for each in ast.walk(pattern) if isinstance(each, ast.FormattedValue)]
            pieces += [
                side
                for each in ast.walk(pattern)
                if isinstance(each, ast.BinOp)
                for side in (each.left, each.right)
            ]
            for piece in (each for each in [pattern, *pieces] if isinstance(each, ast.Name | ast.Attribute)):
                yield Mend(
                    FAIR,
                    "escape it, since its characters have meanings in a pattern",
                    [ed.replace(piece, f"re.escape({ed.source(piece)})")],
                )
            for other in {"match": ("fullmatch", "search"), "search": ("fullmatch",)}.get(name, ()):
                yield Mend(
                    FAIR,
                    f"use `{other}`, since `{name}` is not anchored as it seems",
                    [renamed(ed, node.func, other)],
                )


def numbers(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    why = "round up, since the remainder was dropped"
    match node:
        case ast.Call(ast.Name("int" | "round" as name), [ast.BinOp(_, operator)]):
            if isinstance(operator, ast.Div):
                yield Mend(FAIR, why, [ed.replace(node.func, "math.ceil"), *add_import(ed, Import("math"))])
            if name == "int":
                cost = FAIR + NEXT if isinstance(operator, ast.Div) else LIKELY
                yield Mend(
                    cost,
                    "round it, since `int` cuts off what is just under a whole number",
                    [ed.replace(node.func, "round")],
                )
        case ast.BinOp(left, ast.FloorDiv(), right):
            divisor = ed.source(right) if isinstance(right, ast.Constant) else operand(ed, right)
            code = f"math.ceil({operand(ed, left)} / {divisor})"
            parent = ed.parents[node]
            bumped = (
                isinstance(parent, ast.BinOp)
                and isinstance(parent.op, ast.Add)
                and ast.unparse(parent.right) == "1"
            )
            yield Mend(
                FAIR + NEXT,
                why,
                [ed.replace(parent if bumped else node, code), *add_import(ed, Import("math"))],
            )
        case ast.Call(_, [value]) if last_name(node) == "Decimal" and isinstance(
            value, ast.Name | ast.Attribute | ast.Subscript
        ):
            yield Mend(
                LIKELY,
                "go through `str`, since a float brings its error along",
                [ed.replace(value, f"str({ed.source(value)})")],
            )


def orders(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if not isinstance(node, ast.Call):
        return
    name, key = last_name(node), next((each.value for each in node.keywords if each.arg == "key"), None)
    if name in ORDERING and key is None:
        dotted = f"lambda text: tuple(map(int, text.split({literal(ed, '.', node)})))"
        for code in ("int", "float", "str.lower", dotted):
            yield Mend(
                FAIR + NEXT,
                "order by what the texts mean, not character by character",
                [ed.add(node, f"key={code}")],
            )
    elif name in ORDERING and isinstance(key, ast.Lambda):
        for form in ("int({})", "float({})", "{}.lower()"):
            code = form.format(operand(ed, key.body))
            yield Mend(
                PLAUSIBLE,
                "order by what the texts mean, not character by character",
                [ed.replace(key.body, code)],
            )
    elif name == "groupby" and node.args and ast.unparse(node.func) in ("groupby", "itertools.groupby"):
        by = "".join(f", key={ed.source(each)}" for each in [*node.args[1:], *filter(None, [key])])
        code = f"sorted({ed.source(node.args[0])}{by})"
        yield Mend(
            LIKELY, "sort first, since `groupby` joins only neighbours", [ed.replace(node.args[0], code)]
        )
    elif (
        name == "set"
        and len(node.args) == 1
        and last_name(ed.parents[node]) in ("list", "tuple", "join", "sorted")
    ):
        yield Mend(
            LIKELY + NEXT, "keep the order, which a set loses", [ed.replace(node.func, "dict.fromkeys")]
        )
    elif name == "zip" and ast.unparse(node.func) == name:
        splices = [ed.replace(node.func, "zip_longest"), *add_import(ed, Import("itertools", "zip_longest"))]
        yield Mend(PLAUSIBLE, "go on to the longest, since `zip` stops at the shortest", splices)


TRAPS = (texts, patterns, numbers, orders)
