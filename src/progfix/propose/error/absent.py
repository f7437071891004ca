"""A call of a helper that exists nowhere, as when it is another language's or was never written.

The words of its name tell which function or method Python has for the job. errors.toml has the operators.
"""

import ast
import builtins
from collections.abc import Iterator

from progfix.propose.symptom import Location, Symptom
from progfix_mutators.code import spelling, trees
from progfix_mutators.code.names import scope_at
from progfix_mutators.code.precedence import operand, put
from progfix_mutators.code.trees import RECEIVERS, last_name
from progfix_mutators.code.writing import quoted
from progfix_mutators.evidence import GUESS, Offer

SYNONYMS = {"size": "len", "count": "len", "unique": "set", "distinct": "set", "total": "sum", "log": "print"}
ALIKE_WORD = 0.65


def absent_helper(symptom: Symptom) -> Iterator[Offer]:
    at, missing = symptom.at, symptom.fault.missing
    did_exist = missing in symptom.change.words["gone"]
    if not symptom.is_a("NameError", "AttributeError") or not at.ed.file or did_exist:
        return
    ed, reason = at.ed, f"since there is no `{missing}`"
    for node in at.parts(ast.Attribute):
        if isinstance(node.value, ast.Name) and missing in (node.value.id, node.attr):
            if scope_at(ed, node).owner(node.attr) or isinstance(node.ctx, ast.Store):
                splice = ed.replace(node, node.attr)
                yield Offer("drop a receiver", f"write `{node.attr}` alone, {reason}", [splice])
    for call in at.parts(ast.Call):
        receiver = getattr(call.func, "value", None)
        # A missing method of the data itself is `members`' to answer.
        helper = last_name(call) == missing and (receiver is None or last_name(receiver) in RECEIVERS)
        if helper or (isinstance(receiver, ast.Name) and receiver.id == missing):
            for code in dict.fromkeys(_stand_ins(at, call)):
                yield Offer("use what Python has", f"write {quoted(code)}, {reason}", [put(ed, call, code)])
            if isinstance(statement := ed.parents[call], ast.Expr):
                # It may stand for work that has yet to be written, which no test checks.
                yield Offer("remove a use", f"drop the call, {reason}", [ed.remove(statement)], (), GUESS)


def _stand_ins(at: Location, call: ast.Call) -> Iterator[str]:
    ed, name = at.ed, last_name(call)
    given = list(map(ed.source, trees.items(call)))
    for function in _named(name, at.callables):
        yield f"{function}({', '.join(given)})"
        if len(given) == 1 and function in ("set", "reversed"):
            yield f"list({function}({given[0]}))"
    if call.args and not isinstance(call.args[0], ast.Starred):
        # The argument was never evaluated if it is more than a name, and then its kind is unknown.
        kinds = value.kinds if (value := at.value(call.args[0])) else ("str", "list", "dict", "set")
        methods = {each for kind in kinds for each in dir(getattr(builtins, kind, None)) if each[0] != "_"}
        for method in _named(name, sorted(methods)):
            yield (code := f"{operand(ed, call.args[0])}.{method}({', '.join(given[1:])})")
            yield from [f"list({code})"] if method in ("keys", "values", "items") else ()
        yield from given if len(given) == 1 else ()


def _named(name: str, choices: list[str]) -> list[str]:
    """The choices that the name, or one of its words, spells or nearly spells."""
    words = [name, *spelling.words(name)]
    exact = [each for word in words for each in (word, SYNONYMS.get(word)) if each in choices]
    return [*exact, *(each for word in words for each in spelling.nearest(word, choices, ALIKE_WORD, 2))]
