"""A patch may pass by steering the failing cases round some code, where a right one mends that code."""

import difflib
import math

from progfix.core.observation import Observation
from progfix.core.variant import Place
from progfix.localise.coverage import ran, statement_at
from progfix.program.expectation import expectations
from progfix.worker.layout import split_lines
from progfix.worker.wire import RAISED


def expected_again(root: Observation) -> dict[int, set[Place]]:
    """By failing case, the statements of functions that it should still run once it passes.

    That leaves out what runs only because of an exception, and any test that waits for one.
    """
    found = {}
    for test in expectations(root):
        outcome, end = test.outcome, math.inf
        if outcome.status == RAISED and outcome.stack:
            file, line = statement_at(root, *outcome.stack[-1])
            end = outcome.traces[file].last_seen.get(line, end) if file in outcome.traces else end
        found[outcome.case] = {
            (file, line)
            for file, trace in outcome.traces.items()
            for line, moment in trace.first_seen.items()
            if moment <= end and root.statements[file][line].function and not (test.raises or outcome.partial)
        }
    return found


def bypassed(root: Observation, patched: Observation) -> int:
    """How many of those, unchanged by the patch, every failing case no longer runs.

    Each statement that it now runs instead makes up for one, since to take the other branch skips nothing.
    """
    files, wanted, counts = patched.variant.files, expected_again(root), []
    moved = {file: _moved(root.variant.texts[file], patched.variant.texts[file]) for file in files}
    earlier = {each.case: each for each in root.failing}
    for outcome in patched.outcomes:
        if outcome.case not in wanted or outcome.partial:
            continue
        after, before = set(ran(outcome)), set(ran(earlier[outcome.case]))
        now = [
            (file, moved[file].get(line) if file in files else line) for file, line in wanted[outcome.case]
        ]
        due = [(file, line) for file, line in now if line and file in patched.statements]
        instead = {(x, new) for x in files for old, new in moved[x].items() if (x, old) not in before}
        made_up = 0 if earlier[outcome.case].status == RAISED else len(instead & after)  # it runs more anyway
        counts.append(max(len({*due} - after) - made_up, 0))
    return min(counts, default=0)


def _moved(old: str, new: str) -> dict[int, int]:
    """Where each line is now, if at most its indentation changed."""
    before, after = ([line.strip() for line in split_lines(text)] for text in (old, new))
    blocks = difflib.SequenceMatcher(None, before, after).get_matching_blocks()
    return {start + row + 1: to + row + 1 for start, to, size in blocks for row in range(size)}
