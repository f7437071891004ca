"""Take from a program that is known to pass the least that this one needs, in this one's own names."""

import ast
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from progfix.core.source import Context, Entry, Queue, joined
from progfix.core.variant import Candidate
from progfix.propose.borrowing.grafts import Graft, grafts
from progfix_mutators import Edit
from progfix_mutators.code import syntax
from progfix_mutators.code.editing import editor

START = 3.0  # the likeliest slips are tried first, and need no other program
USUAL_SIZE = 4  # the cost grows with the log of the syntax nodes that change
DUE_BY = 4.5  # the whole of another's method always passes, so it must be in hand early
SUBSETS = 150  # of one program's differences; beyond them, all are made and then trimmed
FAMILY = "borrowing"


def borrowing(context: Context) -> Queue | None:
    if not (context.options.borrow and context.unpatched and context.line_costs):
        return None
    calls, suspect = context.suite.calls, dict.fromkeys(file for file, _ in context.line_costs)
    file, right = calls.file.name if calls else next(iter(suspect)), context.observation.reference
    donors = [Donor(name, right[name], "the reference") for name in suspect if name in right]
    donors += [Donor(file, context.reference, "the reference")] if context.reference else []
    donors += [Donor(file, text, "a program that passes") for text in context.options.peers if text]
    return Borrowing(context, donors) if donors else None


class Donor(NamedTuple):
    file: str  # that it is a version of
    text: str
    title: str


class Borrowing(Queue):
    extended_below = DUE_BY

    def __init__(self, context: Context, donors: Sequence[Donor]) -> None:
        super().__init__()
        self._context, self._donors = context, donors

    def peek(self) -> float:
        return START if self._donors else super().peek()

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        if self._donors:
            edits = ((each.candidate.edit, each) for each in self._entries())
            unique = {(each.candidate.file, edit.start, edit.end, edit.text): each for edit, each in edits}
            for entry in unique.values():
                self.put(entry, START + (DUE_BY - START) * (1 - START / entry.cost))
            self._donors = ()
        return super().take(count, ceiling)

    def _entries(self) -> Iterator[Entry]:
        context, calls = self._context, self._context.suite.calls
        texts = context.observation.variant.texts
        script = bool(calls and calls.cases and calls.cases[0].form in ("stdin", "bind"))
        for file, donor, source in self._donors:
            context.clock.check()
            try:
                tree = syntax.parse(donor)
            except (SyntaxError, ValueError):
                continue
            whole = script or not any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in tree.body)
            for chosen in _choices(grafts(editor(file, texts[file]), donor, whole)):
                size = sum(each.size for each in chosen)
                cost = math.log1p(size / USUAL_SIZE)
                edits = [
                    Candidate(file, Edit(*at[1:], cost * part / size, f"do it as {source} does", FAMILY))
                    for at, part in chosen
                ]
                if entry := joined(texts, edits, START + cost):
                    yield entry


def _choices(units: Sequence[Sequence[Graft]]) -> Iterator[Sequence[Graft]]:
    """The fewest differences first; then all those of each function; then all there are."""
    every = [graft for unit in units for graft in unit]
    subsets = (each for size in range(1, len(every)) for each in itertools.combinations(every, size))
    yield from itertools.islice(subsets, SUBSETS)
    for count in range(1, len(units)):
        for some in itertools.islice(itertools.combinations(units, count), SUBSETS // len(units)):
            yield [graft for unit in some for graft in unit]
    if every:
        yield every
