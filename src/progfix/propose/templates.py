"""The templates that need no particular evidence, applied to one suspect after another."""

import functools
from collections.abc import Callable, Iterator

from progfix.core.source import Context, Stream
from progfix.core.variant import Place
from progfix.localise.changed import just_written
from progfix.propose.offers import Offers
from progfix.propose.proposer import Proposer, proposer_of
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.trees import Statement
from progfix_mutators.evidence import Offer
from progfix_mutators.templates import library
from progfix_mutators.templates.engine import editable

FLOOR = 3.5  # a statement is read once the search is so far past its line, since reading takes time
# Of nine statements in ten, the best offer costs this much more. Only the likeliest are read for the tenth.
MOST_DELAY = 2.0
# Reading one statement takes as long as a hundred runs of a case file's small function, and the search opens
# hundreds of partial mends.
QUICK_DELAY, STEP_DELAY = 3.0, 3.0

AtStatement = Callable[[Proposer, Editor, Statement], Iterator[Offer]]


def by_line(context: Context, offers: AtStatement, family: str) -> Stream | None:
    observation = context.observation
    steps = len(observation.variant.steps)
    if steps > 1:
        return None

    def at(place: Place) -> Iterator[Offer]:
        proposer = proposer_of(observation)
        if (ed := proposer.project.editor(place[0])) and (statement := ed.by_line.get(place[1])):
            yield from offers(proposer, ed, statement)

    stream = Offers(context, family)
    start = FLOOR + (0.0 if observation.of_tests else QUICK_DELAY + STEP_DELAY * steps)
    for place, cost in context.line_costs.items():
        delay = 0.0 if place in just_written(observation) else min(cost, MOST_DELAY)
        stream.add(functools.partial(at, place), cost + start + delay)
    return stream


def general(proposer: Proposer, ed: Editor, statement: Statement) -> Iterator[Offer]:
    engine = proposer.engine(ed)
    return engine.offers(engine.drafts(editable(ed, statement), library.general(), {}))


def templates(context: Context) -> Stream | None:
    return by_line(context, general, library.MINED_FAMILY)
