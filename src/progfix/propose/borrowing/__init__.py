"""Take from a program that is known to pass the least that this one needs, in this one's own names."""

import ast
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from progfix.core.source import Context, Entry, Stream, Work, joined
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


class Donor(NamedTuple):
    file: str  # that it is a version of
    text: str
    title: str


def borrowing(context: Context) -> Stream | None:
    if not (context.options.borrow and context.unpatched and context.line_costs):
        return None
    calls, suspect = context.suite.calls, dict.fromkeys(file for file, _ in context.line_costs)
    file, right = calls.file.name if calls else next(iter(suspect)), context.observation.reference
    donors = [Donor(name, right[name], "the reference") for name in suspect if name in right]
    donors += [Donor(file, context.reference, "the reference")] if context.reference else []
    donors += [Donor(file, text, "a program that passes") for text in context.options.peers if text]
    stream = Stream(extended_below=DUE_BY)
    stream.put(_borrowed(context, donors, stream), START)
    return stream if donors else None


def _borrowed(context: Context, donors: Sequence[Donor], stream: Stream) -> Work:
    edits = ((each.candidate.edit, each) for donor in donors for each in _entries(context, donor))
    for entry in {(each.candidate.file, x.start, x.end, x.text): each for x, each in edits}.values():
        stream.put(entry, START + (DUE_BY - START) * (1 - START / entry.cost))
    yield math.inf


def _entries(context: Context, donor: Donor) -> Iterator[Entry]:
    context.clock.check()
    texts, calls = context.observation.variant.texts, context.suite.calls
    if not (tree := syntax.tree_of(donor.text)):
        return
    is_script = bool(calls and calls.cases and calls.cases[0].form in ("stdin", "bind"))
    whole = is_script or not any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in tree.body)
    for chosen in _choices(grafts(editor(donor.file, texts[donor.file]), donor.text, whole)):
        size, why = sum(each.size for each in chosen), f"do it as {donor.title} does"
        cost = math.log1p(size / USUAL_SIZE)
        edits = [Candidate(donor.file, Edit(*at[1:], cost * part / size, why, FAMILY)) for at, part in chosen]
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
