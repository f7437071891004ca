"""Search until a patch is good enough, and decide which one is proposed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

from progfix.assess import confidence
from progfix.assess.polishing import polished
from progfix.assess.review import is_within
from progfix.assess.rivals import Rival, Rivals
from progfix.assess.trimming import surviving
from progfix.core.errors import OutOfTime
from progfix.core.results import Stop
from progfix.search.loop import Search
from progfix.search.setting import Setting

# After the first passing patch the search goes on until its frontier is this much dearer than the
# best, or until it has decided so many more candidates. Neither depends on a clock.
MARGIN_IF_SURE, MARGIN_IF_UNSURE, MARGIN_IF_UNDECIDED = 1.5, 2.5, 4.5
MARGIN_WITHIN_CHANGE = 1.0
FURTHER_IF_SURE, FURTHER_IF_UNSURE, FURTHER_IF_DOUBTFUL = 200, 6000, 60_000
# With no --budget, the search ends after so many candidates, or at this cost.
# Hardly any repair in the benchmarks comes later.
LIKELY_CANDIDATES, LIKELY_FRONTIER = 150_000, 16.0
LIKELY_TESTED = 1500  # under pytest, however quick they are
BEST_SIGNS = 2.5  # what the signs that speak for a patch take off its cost, at about the most
FURTHER_IF_WITHHELD = 60_000  # or so many after a patch that cannot be proposed
FURTHER_IF_BORROWED = 2500  # it is paid again after each patch that the reference refutes
# Past the end of the search and of the budget, for patches that are already in hand.
WEIGHING_SECONDS, GRACE_SECONDS = 0.3, 1.1


class NewFailure(Exception):
    """A failing case came up that the search did not know of, so it must start again."""


class Overseer(Protocol):
    """What the decision needs of the repair around it."""

    def report(self, search: Search) -> None: ...

    def confirm(self, rival: Rival) -> bool: ...

    def widen(self) -> int | None:
        """Run the cases that are still unknown. How many more of them fail, or None if nothing is new."""


@dataclass(frozen=True)
class Decision:
    stopped: Stop
    accepted: Rival | None
    unconfirmed: bool = False  # the time ran out before a patch could be


class Acceptance:
    def __init__(self, setting: Setting, search: Search, rivals: Rivals, overseer: Overseer) -> None:
        self._overseer = overseer
        self._suite, self._options, self._clock = setting.suite, setting.options, setting.clock
        self._search, self._rivals = search, rivals
        self._trusting = bool(setting.options.reference)  # which will check the patch
        self._spent_at_first: float | None = None

    def decide(self) -> Decision:
        stopped: Stop = "exhausted"
        try:
            while self._search.advance():
                self._overseer.report(self._search)
                self._rivals.weigh(self._search.passing)
                self._look_closer()
                if self._is_disputed():
                    self._widen()
                if self._seen_enough() and (rival := self._accept()):
                    return Decision("found", rival)
                if self._undecidable():
                    return Decision("undecided", None)
                if self._little_chance():
                    stopped = "unlikely"
                    break
            if not any(self._acceptable()):
                self._widen()
        except (OutOfTime, KeyboardInterrupt) as stop:
            stopped = "budget" if isinstance(stop, OutOfTime) else "interrupted"
            self._suite.abandon()
        if stopped == "interrupted":
            self._clock.budget = min(self._clock.budget, self._clock.elapsed + self._clock.reserve)
        try:
            self._clock.reserve -= WEIGHING_SECONDS
            self._rivals.weigh(self._search.passing)
        except OutOfTime:
            self._suite.abandon()
            self._clock.reserve -= WEIGHING_SECONDS
            self._rivals.weigh_in_haste(self._search.passing)
        self._clock.reserve = -GRACE_SECONDS
        try:
            rival = self._accept()
        except OutOfTime:
            return Decision("budget" if stopped == "exhausted" else stopped, None, unconfirmed=True)
        return Decision("found" if rival and stopped != "interrupted" else stopped, rival)

    def _is_disputed(self) -> bool:
        """Rivals keep the best patch in doubt, and cases that have not been run yet may rule them out."""
        rivals = self._rivals
        if not rivals.ranked or rivals.support(best := rivals.ranked[0]) >= confidence.UNDISPUTED:
            return False
        return confidence.chance(rivals, best) < confidence.MEDIUM

    def _widen(self) -> None:
        if (failing := self._overseer.widen()) is None:
            return
        search, rivals = self._search, self._rivals
        findings = [*search.passing, *(each.finding for each in rivals.ranked)]
        kept = set(surviving(self._suite, rivals.root, list(dict.fromkeys(findings))))
        search.passing = [each for each in search.passing if each in kept]
        rivals.dismiss(*(each for each in rivals.ranked if each.finding not in kept))
        if failing and not kept:
            raise NewFailure

    def _little_chance(self) -> bool:
        search, options = self._search, self._options
        if search.is_futile and not options.partial:
            return True
        is_tested, frontier = self._rivals.root.of_tests, search.frontier
        if is_tested and not (options.doubtful or options.partial or self._trusting) and frontier < math.inf:
            if confidence.lone_chance(self._rivals, frontier - BEST_SIGNS) < confidence.LOW:
                return True  # whatever passed from here on would be withheld
        if options.budget is not None:
            return False
        if is_tested and search.effort.tried > LIKELY_TESTED:
            return True
        most = min(LIKELY_CANDIDATES, (self._spent_at_first or math.inf) + FURTHER_IF_WITHHELD)
        return search.spent > most or LIKELY_FRONTIER < frontier < math.inf

    def _look_closer(self) -> None:
        rivals = self._rivals
        if rivals.ranked and not (self._options.first or self._trusting):
            best = rivals.ranked[0]
            if confidence.level(rivals, best) != "high" and not confidence.is_withheld(rivals, best):
                rivals.look_closer(best)

    def _seen_enough(self) -> bool:
        search, rivals = self._search, self._rivals
        if not rivals.ranked:
            return False
        self._spent_at_first = self._spent_at_first or search.spent
        best = next(self._acceptable(), None)
        if best is None:
            return False
        # What is borrowed from a reference always passes, so a smaller edit needs time to turn up.
        borrowed = any(step.edit.family == "borrowing" for step in best.variant.steps)
        if borrowed and not self._options.first:
            return search.frontier > best.score or search.spent - self._spent_at_first > FURTHER_IF_BORROWED
        if self._options.first or self._trusting:
            return rivals.progress(best).monotone or search.spent - self._spent_at_first > FURTHER_IF_SURE
        chance, further = confidence.chance(rivals, best), search.spent - self._spent_at_first
        if is_within(rivals.root, best.variant):
            # Dearer rivals would be too far from what the user wrote to win.
            enough = FURTHER_IF_UNSURE if chance >= confidence.MEDIUM else FURTHER_IF_DOUBTFUL
            is_clear = chance >= confidence.HIGH and not confidence.doubts(rivals, best)
            margin = MARGIN_WITHIN_CHANGE if is_clear else MARGIN_IF_UNSURE
            return search.frontier > best.score + margin or further > enough
        if chance < confidence.MEDIUM:
            is_settled = rivals.root.of_tests and search.frontier > best.score + MARGIN_IF_UNDECIDED
            return is_settled or further > FURTHER_IF_DOUBTFUL
        sure = confidence.level(rivals, best) == "high" and rivals.progress(best).monotone
        margin, enough = (MARGIN_IF_SURE, FURTHER_IF_SURE) if sure else (MARGIN_IF_UNSURE, FURTHER_IF_UNSURE)
        return search.frontier > best.score + margin or further > enough

    def _undecidable(self) -> bool:
        """Likely patches pass, but too many to trust any. No dearer one could change that."""
        rivals = self._rivals
        if not rivals.ranked or self._options.require_monotone or any(self._acceptable()):
            return False
        best = rivals.ranked[0]
        likely = confidence.lone_chance(rivals, best.score) >= confidence.MEDIUM
        return likely and self._search.frontier > best.score + MARGIN_IF_UNDECIDED

    def _acceptable(self) -> Iterator[Rival]:
        """The monotone rivals in rank order, then the others; never one that is probably wrong."""
        rivals, dipping = self._rivals, []
        lenient = self._options.doubtful or self._trusting
        for rival in list(rivals.ranked):
            if rival.variant.puts_back and not lenient and not (rival.undoing and rival.undoing.data):
                continue  # the summary describes it, as the last resort that it is
            if (lenient and rival is rivals.ranked[0]) or self._is_likely(rival):
                if rivals.progress(rival).monotone:
                    yield rival
                else:
                    dipping.append(rival)
            elif lenient and self._options.require_monotone and rivals.progress(rival).monotone:
                yield rival
        if not self._options.require_monotone:
            yield from dipping

    def _is_likely(self, rival: Rival) -> bool:
        if confidence.is_withheld(self._rivals, rival):
            return False
        self._rivals.trace(rival)
        return not confidence.is_withheld(self._rivals, rival)

    def _accept(self) -> Rival | None:
        """The reserve is there for this, so it is released meanwhile."""
        reserve, self._clock.reserve = self._clock.reserve, -GRACE_SECONDS
        try:
            while rival := next(self._acceptable(), None):
                forms = polished(self._rivals.root.variant, rival.variant), rival.variant
                for variant in {each.key: each for each in forms}.values():  # polish may change meaning
                    rival.finding = replace(rival.finding, variant=variant)
                    if self._overseer.confirm(rival):
                        return rival
                self._rivals.dismiss(rival)
                self._widen()
            return None
        finally:
            self._clock.reserve = reserve
