"""Finish the user's change. docs/changes.md lists the mechanisms."""

from __future__ import annotations

from collections.abc import Iterator

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.source import Context, Entry
from progfix.core.variant import Place
from progfix.localise import coverage
from progfix.localise.changed import just_written
from progfix.propose.changes.costs import UNDO_COST
from progfix.propose.joining import entry
from progfix.propose.queue import source

MOST_STEPS = 2  # a variant with more edits than this is mostly the search's change, not the user's
# Log odds for a line with a proposal of no cost, and what each unit of cost takes off.
MISSED_WEIGHT, WEIGHT_PER_COST = 9.0, 1.8
QUOTED_WEIGHT = 3.0  # more for a proposal about a name that an error quotes


@source()
def finish(context: Context) -> Iterator[Entry]:
    observation = context.observation
    if not observation.old_texts or len(observation.variant.steps) > MOST_STEPS:
        return
    from progfix.propose.changes.mechanisms import proposals  # a clean work tree does without them

    for family, each in proposals(observation):
        cost, first = each.cost, each.splices[0]
        if family == "undo":  # a cheap one is only as likely as its line
            cost = min(
                cost + context.line_costs.get((first.file, first.line), UNDO_COST), max(cost, UNDO_COST)
            )
        if family == "diff" or context.unpatched:
            if found := entry(observation.variant.texts, each.splices, cost, each.why, family, each.tied):
                yield found


def missed_places(observation: Observation) -> Evidence:
    """The places that the change should have reached, whether or not a case ran them."""
    if not observation.old_texts or len(observation.variant.steps) > MOST_STEPS:
        return {}
    from progfix.propose.changes.mechanisms import proposals

    try:
        found = proposals(observation)
    except Exception:  # the ranking does without; `finish` meets the same fault, and reports it
        return {}
    clues: dict[Place, Clue] = {}
    covered = {place: clue.weight for place, clue in coverage.likelihood(observation).items()}
    written = just_written(observation)
    best = max(covered.values(), default=0.0)
    for each in (each for family, each in found if family == "diff"):
        weight = MISSED_WEIGHT - WEIGHT_PER_COST * each.cost
        for place in ((splice.file, splice.line) for splice in each.splices):
            # Coverage cannot speak for a def or an import, and need not where an error names the gap.
            lift = best - covered.get(place, 0.0) + QUOTED_WEIGHT if each.quoted else 0.0
            # What is offered within the change is a guess at a slip, and no sign of a place that it missed.
            if place not in written and weight > -QUOTED_WEIGHT * each.quoted:
                clues.setdefault(place, Clue(weight + lift, each.why))
    return clues
