"""What another tool is told of the fault."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from progfix.core.observation import Observation, Outcome
from progfix.core.source import Context
from progfix.core.suite import Suite
from progfix.program.screen import Screen
from progfix.worker import values
from progfix.worker.layout import split_lines

FAILURES, LINES, FILES = 5, 8, 3  # the most of each that are told
WHOLE_FILE_ROWS, ROWS_AROUND, TEST_ROWS = 400, 40, 30

REQUEST = (
    "Answer with a unified diff, or with the whole new text of each function that you change, in a fenced "
    "block. Change as little as you can. Tests cannot be changed, and files cannot be added."
)


def brief(context: Context, history: Sequence[str]) -> str:
    """It is whole each time, since the command may remember nothing."""
    observation = context.observation
    sections = [
        "# Mend this Python program so that its failing tests pass",
        REQUEST,
        "## Failing tests",
        *failures(context.suite, observation, source=True),
        "## Suspect lines, likeliest first",
        "\n".join(_suspects(context)),
        "## Code",
        *_code(context),
    ]
    if history:
        sections += ["## Earlier answers, which did not work", *history]
    return Screen(context.options.folder, context.suite.files).masked("\n\n".join(sections) + "\n")


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def failures(suite: Suite, observation: Observation, source: bool = False) -> Iterator[str]:
    for outcome in observation.failing[:FAILURES]:
        yield "\n".join(_failure(suite, outcome, source))
    if len(observation.failing) > FAILURES:
        yield f"At least {len(observation.failing) - FAILURES} more fail."


def _failure(suite: Suite, outcome: Outcome, source: bool) -> Iterator[str]:
    if test := outcome.test:
        yield f"- {test.nodeid}: {outcome.shown}"
        yield from (f"  {name} = {values.shown(value)}" for name, value in test.values.items())
    elif suite.calls:
        told = suite.calls.describe(outcome)
        yield from (f"- {told.input}", f"  expected: {told.expected}", f"  actual: {told.actual}")
    else:
        yield f"- {outcome.shown}"
    if outcome.stack:
        yield "  raised at {}:{}".format(*outcome.stack[-1])
    if source and test and test.line:
        rows = split_lines(Path(test.path).read_text("utf-8", "replace"))
        last = max(test.failed_at, test.line)
        # The rest of the test follows the line that failed, up to the next blank one.
        rest = itertools.takewhile(str.strip, rows[last : last + TEST_ROWS])
        yield fenced("".join([*rows[max(test.line - 1, last - TEST_ROWS) : last], *rest]), "python")


def _suspects(context: Context) -> Iterator[str]:
    observation = context.observation
    for name, line in itertools.islice(context.line_costs, LINES):
        yield f"- {name}:{line}: {split_lines(observation.variant.texts[name])[line - 1].strip()}"
        trace = observation.failing[0].traces.get(name)
        if trace and line in trace.states and (statement := observation.statements[name].get(line)):
            seen = zip(statement.watched, trace.states[line], strict=False)
            told = [f"{x} = {values.shown(value)}" for x, value in seen if type(value) in values.SCALARS]
            if told:
                yield f"  after it, in the first failing test: {', '.join(told)}"


def _code(context: Context) -> Iterator[str]:
    texts, suspects = context.observation.variant.texts, list(context.line_costs)
    for name in list(dict.fromkeys(name for name, _ in suspects) or texts)[:FILES]:
        rows = split_lines(texts[name])
        centres = [1, *[line for file, line in suspects if file == name][:LINES]]
        reach = ROWS_AROUND if len(rows) > WHOLE_FILE_ROWS else len(rows)
        near = {line for each in centres for line in range(each - reach, each + reach + 1)}
        for shown, run in itertools.groupby(range(1, len(rows) + 1), near.__contains__):
            if shown and (lines := list(run)):
                yield f"{name}, lines {lines[0]} to {lines[-1]} of {len(rows)}:"
                yield fenced("".join(rows[line - 1] for line in lines), "python")
