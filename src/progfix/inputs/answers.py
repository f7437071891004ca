"""Give a generated input its expected result, in the manner of the user's own cases."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from progfix.core import limits
from progfix.core.case import Case, is_json, literal
from progfix.core.errors import InputError
from progfix.core.observation import Outcome
from progfix.inputs.literals import python_literal, too_deep
from progfix.worker.values import UNSET
from progfix.worker.wire import LIMIT, WRONG

LONGEST_TEXT = 20_000  # a longer result makes a case that nobody can check
NOISE = 1e-9  # among results of ordinary size, a smaller float is what rounding left of a zero


class Answers:
    def __init__(self, like: Sequence[Case]) -> None:
        self._manners = {case.expects for case in like} & {"json", "python"}
        self._errors = {case.want.rpartition(".")[2] for case in like if case.expects == "raises"}
        self._tiny = Counter(_has_tiny(case.want) for case in like)

    def of(self, case: Case, outcome: Outcome) -> Case | None:
        """The input with a right program's result, or with an exception that the given cases ask for too."""
        if outcome.error in self._errors:
            return case.raising(outcome.error)
        return self.answered(case, outcome.actual) if outcome.status == WRONG else None

    def answered(self, case: Case, value: Any) -> Case | None:
        """None if a case file cannot hold the value, or if a right program need not give it."""
        if value is UNSET or (type(value) is str and len(value) > LONGEST_TEXT):
            return None
        self._tiny[tiny := _has_tiny(value)] += 1
        if tiny and self._tiny[True] < self._tiny[False]:
            return None
        if case.form == "stdin" or type(value) in (int, float, bool, str):
            return case.answered(value)
        if too_deep(value, limits.CASE_DEPTH - 3):
            return None
        # Cases in JSON do not tell a tuple from a list, so a new one must not demand the difference.
        if self._manners == {"json"}:
            try:
                return case.answered(value if is_json(value) else json.loads(json.dumps(value)))
            except (TypeError, ValueError):
                pass
        if self._manners != {"python"} and is_json(value):
            return case.answered(value)
        try:
            python_literal(literal(value))
        except ValueError:
            return None
        return replace(case, expects="python", want=value)


def _has_tiny(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return any(map(_has_tiny, value.values() if type(value) is dict else value))
    return type(value) is float and 0 < abs(value) < NOISE


def writable(case: Case) -> Case:
    """The case as a call expression, if JSON would change its arguments."""
    if case.form != "args" or is_json(list(case.payload)):
        return case
    return replace(case, form="call", target=case.as_call(literal), payload=None, function="")


def check_passed(who: str, cases: Sequence[Case], outcomes: Iterable[Outcome]) -> int:
    """Hold a right program to the given cases. Returns the most steps that it took on one."""
    steps = 0
    for case, outcome in zip(cases, outcomes, strict=True):
        if case.expects != "nothing" and not outcome.passed:
            got = "no result in time" if outcome.status == LIMIT else outcome.shown
            raise InputError(
                f"{who} fails the case on line {case.line}: {case.shown_input()} gives {got}, "
                f"not {case.shown_want()}; correct one of the two"
            )
        steps = max(steps, outcome.steps)
    return steps
