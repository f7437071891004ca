"""Single edits from the mutators, likeliest first, generated only as far as they are asked for."""

import functools
import itertools
import math

from progfix.core.source import Context, Entry, Stream, Work
from progfix.core.variant import Candidate, Place
from progfix.localise.changed import just_written
from progfix.propose.offers import is_new
from progfix.propose.pricing import Pricing
from progfix.propose.proposer import proposer_of
from progfix.worker.values import UNSET
from progfix.worker.wire import RAISED
from progfix_mutators import Facts
from progfix_mutators.engine import Engine, Priced, edit_of, features_of, offer_of
from progfix_mutators.outline import Unparsable
from progfix_mutators.registry import TIER_COSTS
from progfix_mutators.source import Source

LINES_PARSED_TOGETHER = 60  # about as far down the ranking as a search gets in a few seconds
PARSED_WITHIN = 2.0  # of a line's cost, in a long file: most repairs end before dearer lines have their turn
FACT_CASES = 12  # further failing cases mostly repeat these
# A statement that no failing case ran can be at fault only by where it stands.
MOVES = ("reindent", "swap_keyword", "reshape_branches")
UNREACHED_COST = 0.6  # beyond that of the line before it
# Few edits cost less. A project has so many lines of about one rank that writing theirs sooner takes seconds.
LEAST_IN_PROJECT = 2.0
USUAL_COST = 4.0  # of an edit, by which the ranker's price for its line is estimated
RANKER_GAIN = 3.0  # what the evidence of a change may take off the cost of an edit in it
MOST_WEIGHED = 1000  # edits of one statement; a table has too many to weigh them all ahead of their turn
CHEAPEST_MOVE = 3.0  # so such a line need not be generated sooner


class Engines:
    """Sources share one, through `context.once(Engines)`, so that libcst parses each part once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._engines: dict[Place, Engine | None] = {}

    def at(self, file: str, line: int) -> Engine | None:
        """Of a large file, only the part that holds the next few lines of the ranking is parsed."""
        if (file, line) not in self._engines:
            context = self._context
            dearest = context.line_costs.get((file, line), math.inf) + PARSED_WITHIN
            waiting = (
                at
                for (name, at), cost in context.line_costs.items()
                if name == file and (name, at) not in self._engines and cost <= dearest
            )
            lines = {line, *itertools.islice(waiting, LINES_PARSED_TOGETHER)}
            text, engine = context.observation.variant.texts[file], None
            try:
                engine = Engine(Source(text, self._facts(file), lines))
            except Unparsable as error:
                context.notes.append(f"{file} got no edits, because libcst cannot read it: {error}")
            if engine:
                context.notes += (
                    f"{file}:{at} got no edits: {why}." for at, why in engine.source.skipped.items()
                )
                lines |= engine.source.by_line.keys()
            self._engines = {(file, at): engine for at in lines} | self._engines
        return self._engines[file, line]

    def _facts(self, file: str) -> Facts:
        observation = self._context.observation
        failing = observation.failing[:FACT_CASES]
        starts = observation.statements.get(file, {})
        errors = [
            (max((start for start in starts if start <= line), default=line), each.shown)
            for each in failing
            if each.status == RAISED
            for name, line in each.stack[-1:]
            if name == file
        ]
        mismatches = [(each.expected, each.actual) for each in failing if each.expected is not UNSET]
        kinds = observation.kinds.get(file, ())
        return Facts(kinds, observation.attributes, mismatches, errors, observation.material)


class SingleEdits(Stream):
    def __init__(self, context: Context) -> None:
        self._context, self._in_project = context, context.observation.of_tests
        super().__init__(admits=lambda each: not self._in_project or is_new(context, each))
        self._unreached = {} if context.allowed else _unreached(context)
        self._pricing = context.once(Pricing)
        self._usual = functools.cache(functools.partial(self._pricing.at_line, features_of(USUAL_COST)))
        for place, cost in context.line_costs.items():
            least = min(LEAST_IN_PROJECT + cost, USUAL_COST) if self._in_project else 0.0
            for tier, start in enumerate(TIER_COSTS):
                self.put(self._generated(tier, *place), self._rough(place, max(start, least)))
        for place, cost in self._unreached.items():
            self.put(self._generated(0, *place), cost + CHEAPEST_MOVE)

    def _generated(self, tier: int, file: str, line: int) -> Work:
        context, place = self._context, (file, line)
        if not (engine := context.once(Engines).at(file, line)):
            return
        reached, before = place not in self._unreached, engine.ruled_out
        offers = [x for x in engine.offers(line, tier, context.clock.check) if reached or x[2].name in MOVES]
        context.ruled_out += engine.ruled_out - before
        is_ranked = reached and self._pricing.is_ranked(file)
        is_fresh = is_ranked and place in just_written(context.observation) and len(offers) < MOST_WEIGHED
        for priced in sorted(offers, key=lambda each: each[0]):
            cost = self._rough(place, priced[0])
            yield cost - RANKER_GAIN if is_fresh else cost  # most edits never get further
            if is_ranked and priced[2].built_in:
                self._weigh(file, priced)
            else:
                self.put(Entry(cost, Candidate(file, edit_of(priced)), (), {}), cost)

    def _weigh(self, file: str, priced: Priced) -> None:
        self._context.clock.check()
        offer = proposer_of(self._context.observation).ranker.weighed(offer_of(file, priced), is_local=True)
        price = self._pricing.price(offer.features, offer.splices)
        candidate = Candidate(file, edit_of((price.own, *priced[1:])))
        self.put(Entry(price.total, candidate, (), price.features), price.total)

    def _rough(self, place: Place, own: float) -> float:
        """The cost of an edit before the ranker has seen it, if it is to."""
        if place in self._unreached:
            return self._unreached[place] + own
        plain = self._context.line_costs[place] + own
        if not self._pricing.is_ranked(place[0]):
            return plain
        rough = self._usual(*place) + own - USUAL_COST
        return min(rough, plain) if self._pricing.is_small(place[0]) else rough


def _unreached(context: Context) -> dict[Place, float]:
    """Statements that no failing case ran, though one ran the statement before."""
    ranked = context.line_costs
    return {
        (file, line): ranked[file, before] + UNREACHED_COST
        for file, statements in context.observation.statements.items()
        for before, line in itertools.pairwise(statements)
        if (file, before) in ranked and (file, line) not in ranked
        if statements[line].function == statements[before].function
    }
