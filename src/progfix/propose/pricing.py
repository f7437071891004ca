"""What an offer costs in one run: by its own features, and by where it stands."""

import functools
import math
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from progfix.core.source import Context
from progfix.localise.changed import just_written
from progfix.propose.origins import operands, origins
from progfix.propose.proposer import proposer_of
from progfix.propose.symptom import Symptom
from progfix.worker.errors.records import RAISED
from progfix_mutators import ranker
from progfix_mutators.code.editing import Splice
from progfix_mutators.costs import EXERCISES
from progfix_mutators.engine import style_of
from progfix_mutators.evidence import Features

UNRANKED = 7.0  # the cost of a line that no failing case ran
DEAREST = 100.0  # so that its exponential is a float
# A common slip in a line that was just written costs at most so much more than its mutator says.
PLAIN_SLIP = 2.0


class Price(NamedTuple):
    own: float
    line: float
    features: Features

    @property
    def total(self) -> float:
        return self.own + self.line


class Pricing:
    """Sources share one, through `context.once(Pricing)`."""

    def __init__(self, context: Context) -> None:
        self._observation, self._line_costs = context.observation, context.line_costs
        self.is_ranked = functools.cache(self._find_is_ranked)  # it is asked for each edit

    def is_small(self, file: str) -> bool:
        """Whether it is short and there is no change, so that any of its lines may be new."""
        observation = self._observation
        return not observation.old_texts and style_of(observation.variant.texts[file]) == EXERCISES

    def _find_is_ranked(self, file: str) -> bool:
        """The ranker was fitted on projects. An exercise is priced under pytest as with a case file."""
        package = str(PurePosixPath(file).with_name("__init__.py"))
        is_exercise = self.is_small(file) and package not in self._observation.variant.texts
        return self._observation.of_tests and not is_exercise

    def price(self, features: Features, splices: Sequence[Splice]) -> Price:
        observation, source = self._observation, ranker.source_of(features)
        places = {(each.file, each.line) for each in splices}
        line = min(self._line_costs.get(each, UNRANKED) for each in places)
        setting = ranker.WITHIN if places <= just_written(observation) else ranker.OUTSIDE
        found = {
            **features,
            f"line of {source}": line,
            f"{source} {setting if observation.old_texts else ranker.UNCHANGED}": 1.0,
        }
        if observation.of_tests and (splices[0].end or splices[0].text):
            found |= {name: 1.0 for name, span in self._trail if any(_meets(x, span) for x in splices)}
        share = ranker.WEIGHTS.get(f"line of {source}", 0.0) * line
        total = ranker.cost_in_run(found) if self.is_ranked(splices[0].file) else ranker.cost(found)
        if source == "mutator" and (self.is_small(splices[0].file) or f"mutator {ranker.WITHIN}" in found):
            total = min(total, features["mutator's cost"] + share + PLAIN_SLIP)
        # From log odds to the log of a chance, which is never below 0.
        return Price(math.log1p(math.exp(min(total - share, DEAREST))), share, found)

    def at_line(self, features: Features, file: str, line: int) -> float:
        """For an edit that has not been made yet."""
        return self.price(features, [Splice(file, 0, 0, "", line)]).total

    @functools.cached_property
    def _trail(self) -> list[tuple[str, Splice]]:
        """The expression that raised the first error, and those that made its operands."""
        faults = (x for each in self._observation.failing for x in each.errors if x.how == RAISED)
        found = []
        for fault in [each for each in faults if "AssertionError" not in each.kinds][:1]:
            symptom = Symptom(fault, proposer_of(self._observation))
            if symptom.locations and (at := symptom.at).ed.file:
                made = (x for each in operands(symptom) for x in origins(symptom, at, each.node) if x.depth)
                found += [("makes an operand", ed.replace(node, "")) for ed, node, _ in made]
                found += [("is what failed", at.ed.replace(at.focus, ""))] * (at.focus is not at.statement)
        return found


def _meets(edit: Splice, span: Splice) -> bool:
    return (
        (edit.file, edit.line) == (span.file, span.line) and edit.start <= span.end and span.start <= edit.end
    )
