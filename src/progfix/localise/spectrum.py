"""The rich spectrum: for each case, the variables as they stood around each statement."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from progfix.core.observation import Observation, Outcome
from progfix.worker import values
from progfix.worker.layout import FUNCTIONS, Statement
from progfix.worker.values import UNSET

State = dict[str, Any]  # `values.state` of each variable, by name
DEFINITIONS = frozenset(each.__name__ for each in FUNCTIONS)
LARGEST = 1e100  # squares of larger numbers overflow


class Step(NamedTuple):
    statement: Statement
    before: State
    after: State


def scope_of(statement: Statement) -> int:
    """A def's line records the arguments of a call, so it belongs to its own function."""
    return statement.line if statement.kind in DEFINITIONS else statement.function


def steps(observation: Observation, outcome: Outcome) -> Iterator[tuple[str, Step]]:
    """By file, one case's statements in the order of their last visits, each with its own scope's variables.

    The last visit stands for all in a loop, and the last call for all in a recursion.
    """
    for file, trace in outcome.traces.items():
        scopes: dict[int, State] = {}
        for line in sorted(trace.states, key=trace.last_seen.__getitem__):
            statement = observation.statements[file][line]
            before = scopes.get(scope := scope_of(statement), {})
            seen = zip(statement.watched, trace.states[line], strict=True)
            scopes[scope] = before | {name: value for name, value in seen if value is not UNSET}
            yield file, Step(statement, before, scopes[scope])


def features(summary: Any) -> tuple[float, float, float]:
    """A value of any kind as numbers: itself, or its size, its content and its beginning."""
    if type(summary) is tuple:
        return _finite(summary[1]), _finite(summary[2]), 0.0
    if type(summary) is str:
        return len(summary), sum(map(ord, summary)), ord(summary[0]) if summary else 0
    return _finite(summary) if type(summary) in (int, float, bool) else 0.0, 0.0, 0.0


def result(value: Any) -> Any:
    """The summary of an expected or actual result. Printed numbers count as numbers."""
    if type(value) is str and len(value) < values.TEXT_KEPT:
        try:
            numbers = [float(word) for word in value.split()]
        except ValueError:
            return value
        if numbers:
            value = numbers if len(numbers) > 1 else numbers[0]
    return values.state(value)


def comparable(outcome: Outcome) -> bool:
    return outcome.expected is not UNSET and bool(outcome.traces)


def _finite(number: float) -> float:
    return float(max(-LARGEST, min(number, LARGEST))) if number == number else 0.0
