"""Programs whose end is missing or does not compile: measure the part that runs."""

import ast
import keyword
import re
from dataclasses import dataclass, replace

from progfix.core.files import SourceFile
from progfix.core.observation import Observation
from progfix.core.variant import Variant
from progfix.program import source
from progfix.worker.layout import FUNCTIONS, split_lines
from progfix.worker.wire import WRONG
from progfix_mutators.code.syntax import parse


@dataclass(frozen=True)
class Cut:
    file: SourceFile  # with the text that compiles
    tail: str
    start: int  # the tail's first line
    error: source.DoesNotParse


def cut(error: source.DoesNotParse) -> Cut | None:
    """The longest beginning that compiles; None if no statement does."""
    lines = split_lines(error.file.text)
    kept = min(len(lines), error.line) - 1
    while True:
        start = replace(error.file, text="".join(lines[:kept]))
        try:
            return Cut(start, "".join(lines[kept:]), kept + 1, error) if source.parse(start).body else None
        except source.DoesNotParse as further:
            kept = min(kept, further.line) - 1


def gives_nothing(observation: Observation) -> bool:
    """Whether every case runs off the end of the program without a result."""
    return len(observation.variant.texts) == 1 and all(
        outcome.status == WRONG and (outcome.actual is None or outcome.actual == "") and outcome.traces
        for outcome in observation.outcomes
    )


def left_open(observation: Observation, tail: str = "") -> Observation:
    """The observation of a program that goes on to read its unread variables, and those in the tail.

    Without this, everything at the end of an unfinished program would look like wasted work.
    """
    ((file, text),) = observation.variant.texts.items()
    unread: set[str] = set()
    for statement in observation.statements[file].values():
        unread = unread.difference(statement.reads).union(statement.writes)
    words = {word for word in re.findall(r"\w+", tail) if word.isidentifier() and not keyword.iskeyword(word)}
    last = parse(text).body[-1]
    lines, indent = split_lines(text), ""
    while isinstance(last, (*FUNCTIONS, ast.ClassDef)):
        last = last.body[-1]
        if (start := lines[last.lineno - 1][: last.col_offset]).isspace():
            indent = start
    ending = f"\n{indent}[{', '.join(sorted(unread | words))}]\n"
    return replace(observation, variant=Variant({file: text + ending}))
