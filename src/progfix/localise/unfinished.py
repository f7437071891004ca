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
    line: int  # of the first error
    error: str


def cut(file: SourceFile) -> Cut | None:
    """The longest beginning that compiles; None if the whole does, or no statement does."""
    lines = split_lines(file.text)
    kept, first = len(lines), None
    while True:
        start = replace(file, text="".join(lines[:kept]))
        try:
            tree = source.parse(start)
        except source.DoesNotParse as error:
            first, kept = first or error, min(kept, error.line) - 1
        else:
            if not first or not tree.body:
                return None
            return Cut(start, "".join(lines[kept:]), kept + 1, first.line, first.cause)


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
