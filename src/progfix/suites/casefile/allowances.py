"""Which cases a candidate meets first, and how many steps and seconds it gets on each."""

import ast
import math
from typing import Any

from progfix.core.case import Case, spread
from progfix.core.observation import Observation, Outcome
from progfix.core.suite import LAST_CHANCE
from progfix.worker.cases.messages import Limits
from progfix.worker.layout import FUNCTIONS
from progfix.worker.wire import PASSED, WRONG
from progfix_mutators.code import syntax

# A candidate's first limits on a case follow what the program itself needed there.
STEP_FACTOR, STEP_SLACK, STEPS_IF_UNKNOWN = 4, 60, 150
SECONDS_SLACK, SECONDS_PER_STEP, SECONDS_FACTOR = 0.008, 3e-6, 6
CHANCE_FACTOR = 40  # each further chance has so many times the steps
NO_STEP_LIMIT = 1 << 60
FIRST_STEPS, FIRST_SECONDS = 30_000, 0.2  # the unpatched program's first limits
# Without --timeout, a `while` loop is taken for endless after a moment's work at least, and seconds at most.
LEAST_PATIENCE, MOST_PATIENCE, PATIENCE_FACTOR = 1_000_000, 20_000_000, 10
TRACING_SECONDS = 0.3  # what a tracer may add to one case
PANEL_FAILING, PANEL_PASSING, PANEL_STEPS = 10, 6, 150
SECOND_FAILING_FACTOR = 10  # a second failing case is worth so many times the steps of any other
STEPS_PER_EFFORT = 80
VARIANT_CHANCE = 0.5  # a partial mend may run well past the point at which the program failed
TRACER_SLOWDOWN = 3
# A batch is worth a request, and four of them keep a small machine's workers busy.
BATCH_EFFORT, BATCHES, SMALLEST_BATCH = 240, 4, 30


def limits(outcome: Outcome, unpatched: Outcome, chance: float, timeout: float) -> Limits:
    """Steps and seconds on one case, given how the edited variant and the unpatched program did there."""
    if chance >= LAST_CHANCE:
        return Limits(NO_STEP_LIMIT, timeout)
    needed = [each.steps for each in (outcome, unpatched) if not each.endless]
    steps = STEP_SLACK + STEP_FACTOR * max(needed, default=0)
    if outcome.status not in (PASSED, WRONG):
        steps = max(steps, STEPS_IF_UNKNOWN)
    steps = int(steps * CHANCE_FACTOR**chance)
    usual = 0 if unpatched.endless else unpatched.seconds
    seconds = (SECONDS_SLACK + SECONDS_FACTOR * usual) * 2**chance + SECONDS_PER_STEP * steps
    return Limits(steps, min(seconds, timeout))


def batch_size(candidates: int, effort: float, chance: int) -> int:
    """It does not depend on the number of workers, so that verdicts cannot either."""
    return math.ceil(min(BATCH_EFFORT / effort / BATCHES**chance, max(candidates / BATCHES, SMALLEST_BATCH)))


def patience(text: str, given: object) -> int:
    """The steps after which a case counts as endless: well past what all the loops could need if nested."""
    nodes = list(ast.walk(syntax.parse(text)))
    if not any(isinstance(node, ast.While) for node in nodes):
        return NO_STEP_LIMIT
    functions = {node.name for node in nodes if isinstance(node, FUNCTIONS)}
    calls = sum(isinstance(node, ast.Call) and getattr(node.func, "id", "") in functions for node in nodes)
    loops = sum(isinstance(node, ast.While | ast.For | ast.comprehension) for node in nodes)
    powers = any(isinstance(node, ast.Pow | ast.LShift) for node in nodes)
    tables = [node for node in nodes if isinstance(node, ast.List | ast.Dict)]
    listed = {each for table in tables for each in ast.iter_child_nodes(table)}
    constants = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in listed]
    size = _size([given, *constants])
    needed = MOST_PATIENCE if powers else PATIENCE_FACTOR * size ** (loops + calls)
    return min(max(needed, LEAST_PATIENCE), MOST_PATIENCE)


def inputs(case: Case) -> list[Any]:
    if case.form != "call":
        return [case.payload]
    nodes = ast.walk(syntax.parse_expression(case.target))
    return [node.value for node in nodes if isinstance(node, ast.Constant)]


def _size(value: object) -> int:
    """The largest number or length in a value, which a loop might count to."""
    match value:
        case int() | float():
            return int(abs(value)) if abs(value) < MOST_PATIENCE else MOST_PATIENCE
        case str():
            return max([len(value), *(_size(float(word)) for word in value.split() if word.isdecimal())])
        case dict():
            return _size(list(value.items()))
        case list() | tuple():
            return max([len(value), *map(_size, value)])
    return 0


def probing_seconds(steps: int, traced: bool) -> float:
    return 2 * SECONDS_SLACK + SECONDS_PER_STEP * steps * (TRACER_SLOWDOWN if traced else 1)


def effort(steps: int) -> float:
    """What a candidate with this first limit costs, where a call of a small function is 1."""
    return 1 + (steps - STEP_SLACK) / STEP_FACTOR / STEPS_PER_EFFORT


def panel(observation: Observation) -> tuple[list[Outcome], list[Outcome]]:
    """The failing and passing cases that candidates meet first: the quick ones."""
    failing = sorted(observation.failing, key=lambda each: (each.endless, each.steps))
    dearest = PANEL_STEPS + 2 * (0 if failing[0].endless else failing[0].steps)
    quick = [each for each in failing[2:] if each.endless or each.steps <= dearest]
    passing = [each for each in observation.passing if each.steps <= dearest]
    second = [each for each in failing[1:2] if each.endless or each.steps <= SECOND_FAILING_FACTOR * dearest]
    return failing[:1] + second + spread(quick, PANEL_FAILING - 2), spread(passing, PANEL_PASSING)
