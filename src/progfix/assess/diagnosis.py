"""What the user can be told before any edit is tried: the causes, the likeliest lines and their values."""

from collections.abc import Sequence
from dataclasses import replace

from progfix.core.observation import Observation, Outcome
from progfix.core.results import Cause, LineValues, RankedLine
from progfix.localise.causes import causes
from progfix.localise.coverage import statement_at
from progfix.worker.values import UNSET, shown

LINES_DESCRIBED, VALUES_SHOWN, VALUE_CHARACTERS = 10, 4, 30
LINES_FOLLOWED = 60  # all of an exercise
SIZED = ("list", "tuple", "set", "dict", "deque", "bytes")
RAISING_PLACE = 2  # the line that raised is among the first three


def causes_of(observation: Observation) -> tuple[Cause, ...]:
    """Of a pytest suite; a case file's first failure says as much."""
    return tuple(
        Cause(_summary(group[0]), tuple(each.test.nodeid for each in group if each.test))
        for group in causes(observation)
        if group and group[0].test
    )


def _summary(outcome: Outcome) -> str:
    what = outcome.shown.partition("\n")[0] or "no result in time"
    if outcome.expected is not UNSET:
        compared = f"{shown(outcome.actual)} where {shown(outcome.expected)} was expected"
        return what if outcome.actual is UNSET else compared
    return "{}, at {}:{}".format(what, *outcome.stack[-1]) if outcome.stack else what


def described(observation: Observation, ranking: Sequence[RankedLine]) -> tuple[RankedLine, ...]:
    """The ranking as the user sees it."""
    lines = list(ranking)
    for outcome in observation.failing[:1]:
        raised = statement_at(observation, *outcome.stack[-1]) if outcome.stack else None
        index = next((index for index, each in enumerate(lines) if (each.file, each.line) == raised), 0)
        if index > RAISING_PLACE:
            between = (lines[RAISING_PLACE - 1].score + lines[RAISING_PLACE].score) / 2
            reason = f"{outcome.shown.partition(':')[0]} is raised here"
            lines.insert(RAISING_PLACE, replace(lines.pop(index), score=between, reason=reason))
    for index, each in enumerate(lines[:LINES_DESCRIBED]):
        states = (_state(observation, outcome, each.file, each.line) for outcome in observation.failing)
        lines[index] = replace(each, values=next(filter(None, states), ""))  # in the first case that ran it
    return tuple(lines)


def line_values(observation: Observation, outcome: Outcome) -> tuple[LineValues, ...]:
    """Of the lines that one case ran last, in the order in which they are written."""
    ran = sorted((at, file, line) for file, x in outcome.traces.items() for line, at in x.last_seen.items())
    found = []
    for file, line in sorted(each[1:] for each in ran[-LINES_FOLLOWED:]):
        times = outcome.traces[file].visits[line]
        if observation.statements[file][line].kind.endswith("FunctionDef"):
            times = max(times - 1, 1)  # a def is visited once more than it is called
        if values := _state(observation, outcome, file, line):
            found.append(LineValues(file, line, times, values))
    return tuple(found)


def _state(observation: Observation, outcome: Outcome, file: str, line: int) -> str:
    """The line's variables after it last ran."""
    if file not in outcome.traces or line not in outcome.traces[file].states:
        return ""
    seen = zip(observation.statements[file][line].watched, outcome.traces[file].states[line], strict=True)
    values = [f"{name} = {_value(x)}" for name, x in seen if x is not UNSET and name not in ("self", "cls")]
    return ", ".join(values[:VALUES_SHOWN])


def _value(summary: object) -> str:
    if type(summary) is tuple:
        if 0 < len(summary[-1]) <= 2 * VALUE_CHARACTERS:
            return str(summary[-1])
        return f"<{summary[0]} of {summary[1]}>" if summary[0] in SIZED else f"<{summary[0]}>"
    text = shown(summary)
    return text if len(text) <= VALUE_CHARACTERS else text[:VALUE_CHARACTERS] + "..."
