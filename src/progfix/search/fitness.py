"""How near a variant is to a repair: its pass rate, and its progress vector."""

from __future__ import annotations

import ast
import functools
import math
import re
import statistics
from collections import Counter
from dataclasses import dataclass

from progfix.core.observation import Observation
from progfix.core.results import Progress
from progfix.core.variant import Candidate
from progfix.localise import progress, regression, stalls
from progfix.localise.agreement import Agreement, agreement
from progfix.worker.wire import PASSED, WRONG
from progfix_mutators.code.syntax import TEXTS_KEPT, parse

# What a step forward is worth, as a cost. They were set on programs with two to four slips.
RAISED_WORTH = 18.0  # for lifting the whole vector from 0 to 1
MOST_RAISED = 5.0  # a wrong edit can lift it far, by cutting the program short
MOST_LOWERED = 0.5  # and a right one can lower it, while other faults remain
DIP_WORTH = 0.5  # for a dip that goes
LATER_WORTH = 0.5  # for a first dip that comes later
BROKEN_WORTH = 5.0  # against it, for failing every case that passed
AGREED_WORTH = 6.0  # for repeating all that was missing of a green run
FOUND_WORTH = 2.0  # for a value that was lost, and is now read

WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Fitness:
    pass_rate: float
    answered: float  # the share of cases that end with a result, right or wrong
    progress: Progress
    lost: frozenset[str]  # variables whose values nothing reads, so that progress ends with them
    # Whether the fit can rank its children. Through loops and crashes it leads astray more than it helps.
    telling: bool
    agreement: Agreement | None  # with a green run, if there is one

    @classmethod
    def of(cls, observation: Observation) -> Fitness:
        count = max(len(observation.outcomes), 1)
        answered = sum(each.status in (PASSED, WRONG) for each in observation.outcomes)
        vector = progress.measure(observation)
        telling = vector.measure == "fit" and answered == count and regression.is_straight(observation)
        lost = stalls.lost_names(observation)
        agreed = agreement(observation) if observation.green else None
        return cls(len(observation.passing) / count, answered / count, vector, lost, telling, agreed)

    def parts_at(self, candidate: Candidate) -> bool:
        """Whether it edits the line after which the run first leaves the green one."""
        first = self.agreement.partings[:1] if self.agreement else ()
        return any((each.file, each.line) == (candidate.file, candidate.edit.line) for each in first)

    @property
    def dips(self) -> list[int]:
        return [index for index, point in enumerate(self.progress.points) if point.dip]

    def progress_over(self, before: Fitness) -> float:
        """The worth of the change in the vector. It may be a step forward though no case turns green."""
        if before.agreement:
            gained = (self.agreement.total if self.agreement else 1.0) - before.agreement.total
            if gained <= 0:
                return -BROKEN_WORTH
            return AGREED_WORTH * math.sqrt(gained / (1 - before.agreement.total))
        if self.answered < before.answered:  # a run that is cut short loses nothing after that point
            return -BROKEN_WORTH
        worth = FOUND_WORTH * (len(before.lost) - len(self.lost))
        worth -= BROKEN_WORTH * max(before.pass_rate - self.pass_rate, 0)
        if self.progress.measure == before.progress.measure == "fit":
            now, then = (
                statistics.fmean(point.value for point in each.progress.points) for each in (self, before)
            )
            worth += min(max(RAISED_WORTH * (now - then), -MOST_LOWERED), MOST_RAISED)
            worth += DIP_WORTH * (len(before.dips) - len(self.dips))
            worth += LATER_WORTH * bool(before.dips and (not self.dips or self.dips[0] > before.dips[0]))
        return worth


class Screen:
    """A guess at `Fitness.progress_over` that needs no trace: whether an edit loses a value or finds one."""

    def __init__(self, observation: Observation, fitness: Fitness) -> None:
        self._texts, self._lost = observation.variant.texts, fitness.lost
        self._statements = observation.statements
        statements = (each for found in observation.statements.values() for each in found.values())
        self._variables = {name for each in statements for name in each.writes}

    def worth(self, candidate: Candidate) -> float:
        edit, text = candidate.edit, self._texts[candidate.file]
        old, new = set(WORD.findall(text, edit.start, edit.end)), set(WORD.findall(edit.text))
        losses = sum(_readers(text)[name] == 1 for name in (old - new) & self._variables)
        statement = self._statements.get(candidate.file, {}).get(edit.line)
        found = ((new - old) & self._lost).difference(statement.writes if statement else ())
        return FOUND_WORTH * (len(found) - losses)


@functools.lru_cache(maxsize=TEXTS_KEPT)
def _readers(text: str) -> Counter[str]:
    names = (node for node in ast.walk(parse(text)) if isinstance(node, ast.Name))
    return Counter(node.id for node in names if isinstance(node.ctx, ast.Load))
