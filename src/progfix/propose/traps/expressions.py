"""Expressions and statements that read as one thing and mean another."""

from __future__ import annotations

import ast
import builtins
import io
import itertools
import re
import tokenize
from collections.abc import Collection, Iterator

from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, POSSIBLE, SURE, Mend
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.imports import Import, add_import, resolved
from progfix_mutators.code.names import inside
from progfix_mutators.code.precedence import operand
from progfix_mutators.code.trees import Function, last_name
from progfix_mutators.code.writing import decorated, quoted

# Directives of `strftime` that are taken for one another.
DIRECTIVES = {
    "M": "m",
    "m": "M",
    "D": "d",
    "s": "S",
    "h": "H",
    "I": "H",
    "H": "I",
    "y": "Y",
    "Y": "yG",
    "G": "Y",
    "W": "V",
    "U": "VW",
    "b": "B",
    "B": "b",
}
SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"}


def missing_comma(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if not isinstance(node, ast.Constant) or not isinstance(node.value, str):
        return
    parent, (start, end) = ed.parents[node], ed.span(node)
    if isinstance(parent, ast.List | ast.Tuple | ast.Set | ast.Call):
        source = f"({ed.text[start:end]})"
        lines = [0, *itertools.accumulate(map(len, io.StringIO(source, newline="").readlines()))]
        tokens = tokenize.generate_tokens(io.StringIO(source, newline="").readline)
        ends = [
            start - 1 + lines[each.end[0] - 1] + each.end[1]
            for each in tokens
            if each.type == tokenize.STRING
        ]
        for at in ends[:-1]:
            cost = PLAUSIBLE if isinstance(parent, ast.Call) else SURE
            yield Mend(
                cost, "add a comma, without which two strings are joined", [ed.splice(at, at, ",", node)]
            )


def tuple_of_one(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if isinstance(node, ast.Constant | ast.Name | ast.Attribute | ast.Subscript):
        (start, end), parent = ed.span(node), ed.parents[node]
        own = not isinstance(parent, ast.Call) or ed.span(parent.func)[1] != start - 1
        if own and ed.text[start - 1 : start] + ed.text[end : end + 1] == "()":
            yield Mend(
                SURE, "add a comma, since brackets alone make no tuple", [ed.splice(end, end, ",", node)]
            )


def stray_comma(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if isinstance(node, ast.Tuple) and len(node.elts) == 1 and ed.source(node).endswith(","):
        yield Mend(
            SURE, "drop the comma, which makes a tuple of it", [ed.replace(node, ed.source(node)[:-1])]
        )


def half_comparison(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    """`x == "a" or "b"`, `"a" and "b" in x`, and `x == ("a" or "b")`."""
    why = "compare each of them, since a value by itself is simply true"
    match node:
        case ast.BoolOp(operator, [ast.Compare(left, [sign], [_]), *rest]) if type(sign) in SIGNS:
            bare = [each for each in rest if isinstance(each, ast.Constant | ast.Name | ast.Attribute)]
            splices = [
                ed.replace(each, f"{ed.source(left)} {SIGNS[type(sign)]} {ed.source(each)}") for each in bare
            ]
            cost = SURE if all(isinstance(each, ast.Constant) for each in bare) else PLAUSIBLE
            yield Mend(cost, why, splices)
            if bare == rest and isinstance(sign, ast.NotEq) and isinstance(operator, ast.Or):
                items = ", ".join(map(ed.source, [*vars(node.values[0])["comparators"], *rest]))
                yield Mend(cost, why, [ed.replace(node, f"{ed.source(left)} not in ({items})")])
        case ast.BoolOp(_, [*rest, ast.Compare(_, [sign], [right])]) if type(sign) in SIGNS:
            splices = [
                ed.replace(each, f"{ed.source(each)} {SIGNS[type(sign)]} {ed.source(right)}")
                for each in rest
                if isinstance(each, ast.Constant | ast.Name)
            ]
            yield Mend(SURE if isinstance(rest[0], ast.Constant) else PLAUSIBLE, why, splices)
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() as sign], [ast.BoolOp(_, values)]):
            test = "not in" if isinstance(sign, ast.NotEq) else "in"
            yield Mend(
                SURE,
                why,
                [ed.replace(node, f"{ed.source(left)} {test} ({', '.join(map(ed.source, values))})")],
            )
        case ast.ExceptHandler(ast.BoolOp(_, values) as classes):
            code = ", ".join(map(ed.source, values))
            code = code if ed.text[ed.span(classes)[0] - 1] == "(" else f"({code})"
            yield Mend(
                SURE, "name them in a tuple, since `or` catches only the first", [ed.replace(classes, code)]
            )


def inexact_equality(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    match node:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot() as sign], [right]):
            negation, needed = (
                "not " * isinstance(sign, ast.NotEq | ast.IsNot),
                add_import(ed, Import("math")),
            )
            if ast.unparse(right).lower().removesuffix("')").endswith("nan"):
                why = "test for NaN, which is not equal to itself"
                yield Mend(SURE, why, [ed.replace(node, f"{negation}math.isnan({ed.source(left)})"), *needed])
                for method in ("notna", "isna")[not negation :][:1]:
                    yield Mend(SURE + NEXT, why, [ed.replace(node, f"{operand(ed, left)}.{method}()")])
            elif isinstance(sign, ast.Is | ast.IsNot):
                if not isinstance(right, ast.Constant):
                    code = f"{ed.source(left)} {'!=' if negation else '=='} {ed.source(right)}"
                    yield Mend(
                        FAIR,
                        "compare the values, since `is` asks whether they are one object",
                        [ed.replace(node, code)],
                    )
            elif not any(
                type(getattr(each, "value", 0.0)) in (str, bytes, bool)
                for each in (left, right)
                if isinstance(each, ast.Constant)
            ):
                code = f"{negation}math.isclose({ed.source(left)}, {ed.source(right)})"
                yield Mend(
                    PLAUSIBLE,
                    "allow for rounding, since floats are seldom exactly equal",
                    [ed.replace(node, code), *needed],
                )


def falsy_value(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    """Zero and the empty string are false, and so were taken for None."""
    why = "test for None, since zero and what is empty are false too"
    match node:
        case ast.BoolOp(ast.Or(), [ast.Name() | ast.Attribute() as first, other]) if isinstance(
            ed.parents[node], ast.stmt | ast.keyword
        ):
            if not isinstance(ed.parents[node], ast.If | ast.While):
                code = f"{ed.source(other)} if {ed.source(first)} is None else {ed.source(first)}"
                yield Mend(FAIR, why, [ed.replace(node, code)])
        case ast.BoolOp(ast.Or(), [ast.Call(ast.Attribute(_, "get"), [_], []) as call, other]):
            yield Mend(FAIR, why, [ed.replace(node, f"{ed.source(call)[:-1]}, {ed.source(other)})")])
        case ast.If(test) | ast.IfExp(test) | ast.comprehension(ifs=[test]):
            value = test.operand if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) else test
            if last_name(value) == "find" and isinstance(value, ast.Call):
                code = f"{ed.source(value)} {'!=' if value is test else '=='} -1"
                yield Mend(LIKELY, "compare with -1, which is how `find` says no", [ed.replace(test, code)])
            if isinstance(value, ast.Name | ast.Attribute | ast.Subscript) or last_name(value) in (
                "get",
                "find",
            ):
                yield Mend(
                    FAIR + NEXT,
                    why,
                    [ed.replace(test, f"{ed.source(value)} is {'not ' * (value is test)}None")],
                )


def uncalled(ed: Editor, node: ast.AST, data: Collection[str]) -> Iterator[Mend]:
    """A method that is only named, and so is true and does nothing. `data` were seen not to be methods."""
    parent = ed.parents[node]
    if (
        isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Load)
        and not isinstance(parent, ast.Call | ast.Attribute | ast.keyword)
    ):
        defs = (each for each in ed.named[node.attr] if isinstance(each, Function))
        known = any(callable(getattr(kind, node.attr, None)) for kind in (str, list, dict)) or any(
            not each.decorator_list for each in defs
        )
        asks = node.attr.startswith(("is_", "has_", "exists", "can_"))
        if (known or asks or isinstance(parent, ast.Expr)) and ast.unparse(node) not in data:
            yield Mend(
                LIKELY if known else FAIR,
                f"call `{node.attr}`, which was only named",
                [ed.replace(node, f"{ed.source(node)}()")],
            )


def without_effect(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    match node:
        case ast.Expr(ast.Compare(left, [ast.Eq()], [right])) | ast.AnnAssign(
            ast.Attribute() | ast.Subscript() as left, right, None
        ):
            yield Mend(
                SURE,
                "assign it, since this had no effect",
                [ed.replace(node, f"{ed.source(left)} = {ed.source(right)}")],
            )
        case ast.Assign([target], ast.UnaryOp(ast.UAdd() | ast.USub() as sign, amount)) if (
            ed.text[ed.span(node.value)[0] - 1] == "="
        ):
            code = f"{ed.source(target)} {'+' if isinstance(sign, ast.UAdd) else '-'}= {ed.source(amount)}"
            yield Mend(
                SURE, f"write {quoted(code)}, since the sign belongs before the `=`", [ed.replace(node, code)]
            )
        case ast.Expr(ast.Call(function, args) as call):
            first = function
            while (
                isinstance(first, ast.Attribute | ast.Call)
                and not ast.unparse(first).removeprefix("self.").isidentifier()
            ):
                first = first.value if isinstance(first, ast.Attribute) else first.func
            pure = hasattr(str, last_name(call)) or last_name(call) in (
                "sorted",
                "round",
                "abs",
                "int",
                "float",
                "str",
            )
            kept = first if first is not function else args[0] if args and pure else None
            if isinstance(kept, ast.Name | ast.Attribute | ast.Subscript):
                why = f"keep the result of `{last_name(call)}`, which makes a new value and changes none"
                yield Mend(
                    SURE if pure else POSSIBLE,
                    why,
                    [ed.replace(node, f"{ed.source(kept)} = {ed.source(call)}")],
                )


def anonymous_wrapper(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    maker = ed.parents[node]
    if isinstance(node, Function) and isinstance(maker, Function) and not node.decorator_list:
        for wrapped in (each.arg for each in maker.args.args[:1] if each.arg in inside(ed, node).read):
            wraps, needed = resolved(ed, "functools.wraps", ())
            why = f"keep the name, docstring and signature of `{wrapped}`, which `{node.name}` hid"
            yield Mend(LIKELY, why, [*needed, decorated(ed, node, f"{wraps}({wrapped})")])


def hidden_handler(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if not isinstance(node, ast.Try):
        return
    for first, second in itertools.combinations(node.handlers, 2):
        wide, narrow = (getattr(builtins, last_name(each.type or each), None) for each in (first, second))
        if not isinstance(wide, type) or not isinstance(narrow, type) or issubclass(narrow, wide):
            splices = [ed.replace(first, ed.source(second)), ed.replace(second, ed.source(first))]
            yield Mend(
                LIKELY if wide else FAIR,
                "put the narrower handler first, since the wider one hid it",
                splices,
            )
    if node.finalbody and isinstance(last := node.finalbody[-1], ast.Return) and node.finalbody[1:]:
        splices = [ed.remove(last), ed.insert_after(node, ed.source(last))]
        splices[1] = splices[1]._replace(
            start=splices[0].end, end=splices[0].end, text=splices[1].text.lstrip("\r\n") + ed.newline
        )
        yield Mend(LIKELY, "return after the `finally`, since there it swallows every exception", splices)


def time_format(ed: Editor, node: ast.AST) -> Iterator[Mend]:
    if (
        isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and not isinstance(ed.parents[node], ast.BinOp)
    ):
        start, end = ed.span(node)
        found = list(re.finditer(r"%([A-Za-z])", ed.text[start:end]))
        letters = [each[1] for each in found]
        for match in found if set(letters) & set("YyHIM") else ():
            for other in DIRECTIVES.get(match[1], ""):
                cost = LIKELY if letters.count(match[1]) > 1 else FAIR
                splice = ed.splice(start + match.start(1), start + match.end(1), other, node)
                yield Mend(cost, f"use `%{other}`, which is easily taken for `{match[0]}`", [splice])


TRAPS = (
    missing_comma,
    tuple_of_one,
    stray_comma,
    half_comparison,
    inexact_equality,
    falsy_value,
    without_effect,
    anonymous_wrapper,
    hidden_handler,
    time_format,
)
