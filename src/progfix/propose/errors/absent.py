"""A call of a helper that exists nowhere, as when it is another language's or was never written.

The words of its name and its arguments tell what Python already has for the job.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from progfix.propose.errors.incident import Incident, Site
from progfix.propose.errors.spelling import FUNCTIONS_OFFERED, nearest
from progfix.propose.mends import FAIR, LIKELY, NEXT, PLAUSIBLE, POSSIBLE, SURE, Mend
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.names import scope_at
from progfix_mutators.code.precedence import operand, put
from progfix_mutators.code.spelling import words
from progfix_mutators.code.trees import RECEIVERS, last_name
from progfix_mutators.code.writing import quoted

# What a helper's name says of it, where Python says that in another way.
OPERATORS = {
    "+": "add sum plus concat",
    "-": "sub subtract minus diff difference",
    "*": "mul multiply times product",
    "/": "div divide",
    "//": "div divide",
    "%": "mod modulo remainder",
    "==": "eq equal equals same",
    "<": "lt less smaller",
    ">": "gt greater larger",
}
SYNONYMS = {"size": "len", "count": "len", "unique": "set", "distinct": "set", "total": "sum", "log": "print"}
ALIKE_WORD = 0.65


def absent_helper(incident: Incident) -> Iterator[Mend]:
    site, missing = incident.site, incident.fault.missing
    if not incident.is_a("NameError", "AttributeError") or not site.ed.file:
        return
    ed, reason = site.ed, f"since there is no `{missing}`"
    for node in site.parts(ast.Attribute):
        if isinstance(node.value, ast.Name) and missing in (node.value.id, node.attr):
            if scope_at(ed, node).owner(node.attr) or isinstance(node.ctx, ast.Store):
                yield Mend(LIKELY, f"write `{node.attr}` alone, {reason}", [ed.replace(node, node.attr)])
    for call in site.parts(ast.Call):
        receiver = getattr(call.func, "value", None)
        # A missing method of the data itself is `attributes`' to answer.
        helper = last_name(call) == missing and (receiver is None or last_name(receiver) in RECEIVERS)
        if helper or (isinstance(receiver, ast.Name) and receiver.id == missing):
            for cost, code in _stand_ins(site, call):
                yield Mend(cost, f"write {quoted(code)}, {reason}", [put(ed, call, code)])
            if isinstance(statement := ed.parents[call], ast.Expr):
                yield from _as_statement(ed, site, statement, call, reason)


def _stand_ins(site: Site, call: ast.Call) -> Iterator[tuple[float, str]]:
    ed, name = site.ed, last_name(call)
    said, given = words(name), [ed.source(each) for each in (*call.args, *call.keywords)]
    for cost, function in _named(name, site.callables):
        # The built-in `sum` takes one iterable, where a helper of that name takes the terms.
        yield cost + FAIR * (function == "sum" and len(given) > 1), f"{function}({', '.join(given)})"
        if len(given) == 1 and function in ("set", "reversed"):
            yield cost + LIKELY, f"list({function}({given[0]}))"
    if not call.args or isinstance(call.args[0], ast.Starred):
        return
    first, value = operand(ed, call.args[0]), site.value(call.args[0])
    # The argument was never evaluated if it is more than a name, and then its kind is unknown.
    kinds = value.kinds if value else ("str", "list", "dict", "set")
    methods = {each for kind in kinds for each in dir(getattr(builtins, kind, None)) if each[0] != "_"}
    for cost, method in _named(name, sorted(methods)):
        code = f"{first}.{method}({', '.join(given[1:])})"
        yield cost + NEXT, code
        if method in ("keys", "values", "items"):
            yield cost + 2 * NEXT, f"list({code})"
    if len(given) == len(call.args) == 2:
        for sign, spellings in OPERATORS.items():
            if not set(said).isdisjoint(spellings.split()):
                sign += "=" * (sign in "<>" and not {"equal", "eq"}.isdisjoint(said))
                compares = sign[0] in "<>="
                code = f" {sign} ".join(
                    ed.source(each) if compares and isinstance(each, ast.BinOp) else operand(ed, each)
                    for each in call.args
                )
                yield LIKELY, code
    if len(given) == 1:
        yield PLAUSIBLE, given[0]


def _named(name: str, choices: list[str]) -> Iterator[tuple[float, str]]:
    """The choices that the name, or one of its words, spells or nearly spells."""
    for word in dict.fromkeys([name, *words(name)]):
        if word in choices or SYNONYMS.get(word) in choices:
            yield SURE if word == name else LIKELY, word if word in choices else SYNONYMS[word]
        for cost, each in nearest(word, choices, ALIKE_WORD, FUNCTIONS_OFFERED):
            yield max(cost, FAIR), each


def _as_statement(ed: Editor, site: Site, statement: ast.Expr, call: ast.Call, reason: str) -> Iterator[Mend]:
    if site.function and site.function.body[-1] is statement and len(call.args) == 1:
        code = f"return {ed.source(call.args[0])}"
        yield Mend(FAIR, f"write {quoted(code)}, {reason}", [ed.replace(statement, code)])
    # It may stand for work that has yet to be written, which no test checks.
    yield Mend(POSSIBLE, f"drop the call, {reason}", [ed.remove(statement)])
