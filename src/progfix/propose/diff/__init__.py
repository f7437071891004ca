"""Finish the user's change: they meant it, and missed a part."""

import functools

from progfix.core.observation import Observation, per_observation
from progfix.core.signal import Clue, Evidence
from progfix.core.source import Context, Stream
from progfix.core.variant import Place
from progfix.localise.changed import just_written
from progfix.propose.diff import companions, examples, moves, signatures, undo
from progfix.propose.offers import Offers, in_order, ranked
from progfix.propose.proposer import Proposer, proposer_of
from progfix_mutators.evidence import Offer
from progfix_mutators.ranker import cost

FAMILY = "diff"
MOST_STEPS = 2  # a variant with more edits than this is mostly the search's change, not the user's
MOST_OFFERS = 200
CHECKER_START = 6.0  # the type checker takes as long as several candidates, and an error mostly says the same
# Log odds for a line with an offer of no cost, and what each unit of cost takes off.
MISSED_WEIGHT, WEIGHT_PER_COST = 9.0, 1.8


def finish(context: Context) -> Stream | None:
    observation = context.observation
    if not observation.old_texts or len(observation.variant.steps) > MOST_STEPS:
        return None
    stream = Offers(context, FAMILY)
    stream.add(lambda: _finishing(observation))
    if context.unpatched:
        stream.add(functools.partial(_diagnosed, context), CHECKER_START)
        undo.add_to(stream, context)
    return stream


def finishing(proposer: Proposer) -> list[Offer]:
    readers = (signatures.stale_calls, companions.companions, moves.moves)
    rules = (offer for read in readers for offer in read(proposer))
    found = [*(each for offer in rules for each in in_order([offer], FAMILY)), *examples.repeated(proposer)]
    return ranked(proposer.ranker, found)[:MOST_OFFERS]


@per_observation
def _finishing(observation: Observation) -> list[Offer]:
    """The ranking and the search share the work."""
    return finishing(proposer_of(observation))


def _diagnosed(context: Context) -> list[Offer]:
    from progfix.propose.diff.checker import diagnosed

    return diagnosed(proposer_of(context.observation), context.clock.left)


def missed_places(observation: Observation) -> Evidence:
    """The places that the change should have reached, whether or not a case ran them."""
    if not observation.old_texts or len(observation.variant.steps) > MOST_STEPS:
        return {}
    try:
        offers = _finishing(observation)
    except Exception:  # the ranking does without; `finish` meets the same fault, and reports it
        return {}
    clues: dict[Place, Clue] = {}
    written = just_written(observation)
    for offer in (each for each in offers if not each.features.get("open holes")):  # the others are guesses
        weight = MISSED_WEIGHT - WEIGHT_PER_COST * max(cost(offer.features), 0.0)
        for place in ((each.file, each.line) for each in offer.splices):
            # What is offered within the change is a guess at a slip, and no sign of a place that it missed.
            if weight > 0 and place not in written:
                clues.setdefault(place, Clue(weight, offer.why))
    return clues
