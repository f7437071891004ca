"""Which variable of another program plays the part of which of ours: by their values, and by their uses."""

import ast
import json
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from progfix.core.sampling import spread
from progfix.core.suite import Calls
from progfix.inputs.trees import copied
from progfix.program.alignment import likeness
from progfix_mutators.code import syntax
from progfix_mutators.code.trees import Function

Values = Mapping[tuple[str, str], Counter[object]]  # by function and variable: which values it took

CASES, STEPS = 6, 3000  # a few short runs tell a counter from a total
LEAST_SCORE = 0.45  # of 2; less alike, and a variable keeps a name of its own
SAME_NAME = 0.3
# This runs beside the program, in a worker. It notes a function's variables each time that it is called.
RECORDER = """
__seen__ = set()
def __note__(function, variables):
    for name, value in variables.items():
        if len(__seen__) < 400 and type(value) in (int, float, bool, str, list, tuple, dict):
            __seen__.add((function, name, repr(value)[:60]))
def __values__(run):
    try:
        run()
    except Exception:
        pass
    return __import__("json").dumps(__import__("builtins").sorted(__seen__))
"""
WRAPPERS = {"args": "lambda *a, **k: __values__(lambda: {}(*a, **k))", "call": "__values__(lambda: ({}\n))"}


def observed(calls: Calls, text: str) -> Values:
    """Nothing is known of a program that cannot be run on these cases."""
    chosen = [case for case in spread(calls.cases, CASES) if case.form in WRAPPERS]
    cases = [
        replace(x, target=WRAPPERS[x.form].format(x.target), expects="nothing", want=None) for x in chosen
    ]
    tree = copied(syntax.parse(text))
    for function in (node for node in ast.walk(tree) if isinstance(node, Function)):
        (note,) = syntax.parse(f"__note__({function.name!r}, locals())").body
        for node in ast.walk(function):
            if isinstance(node, ast.For | ast.While):
                node.body.insert(0, note)
        function.body = [ast.Try(function.body, [], [], [note])]
    found: dict[tuple[str, str], Counter[object]] = {}
    for outcome in calls.probe(ast.unparse(tree) + RECORDER, cases, STEPS) if cases else ():
        for name, variable, value in json.loads(outcome.actual) if type(outcome.actual) is str else ():
            found.setdefault((name, variable), Counter())[outcome.case, value] = 1
    return found


def matched(
    ours: ast.AST,
    theirs: ast.AST,
    free: tuple[Collection[str], Collection[str]],
    values: tuple[Values, Values],
) -> dict[str, str]:
    """Our name for each of theirs that has a counterpart. `free` holds each side's choices."""
    uses, names = (_uses(ours), _uses(theirs)), (getattr(ours, "name", ""), getattr(theirs, "name", ""))

    def score(own: str, other: str) -> float:
        taken = (values[0].get((names[0], own), Counter()), values[1].get((names[1], other), Counter()))
        used = likeness(uses[0].get(own, Counter()), uses[1].get(other, Counter()))
        alike = (likeness(*taken) or -used) if all(taken) else used / 2  # no shared value, no shared part
        return used + alike + SAME_NAME * (own == other)

    found: dict[str, str] = {}
    for worth, own, other in sorted(((score(a, b), a, b) for a in free[0] for b in free[1]), reverse=True):
        if worth >= LEAST_SCORE and other not in found and own not in found.values():
            found[other] = own
    return found


def _uses(root: ast.AST) -> dict[str, Counter[object]]:
    found: dict[str, Counter[object]] = {}
    for parent in ast.walk(root):
        given = type(getattr(parent, "iter", None) or getattr(parent, "value", None))
        for field, value in ast.iter_fields(parent):
            for node in value if isinstance(value, list) else [value]:
                if isinstance(node, ast.Name):
                    detail = getattr(parent, "attr", None) or (isinstance(node.ctx, ast.Store) and given)
                    found.setdefault(node.id, Counter()).update([(type(parent), field), (field, detail)])
    return found
