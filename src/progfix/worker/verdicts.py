"""The one loop that gives a candidate its verdict, whatever kind of case it is run on."""

import itertools
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from . import compare
from .wire import INVALID, LIMIT, PASSED, RAISED, RULED_OUT, RUN, WRONG

FURTHER = 0.8  # the fitness of a test that fails later than it did
RAISED_LATER = 0.5  # and of one that raises at a later line of the source
PASS_CHECKSUM, ENDLESS_CHECKSUM = 1, 2

Key = TypeVar("Key")  # what names a case


class Verdict(NamedTuple):
    status: str  # PASSED every case; WRONG; INVALID; or LIMIT, having failed no case before that
    how: str  # RUN, MERGED or RULED_OUT
    cleared: int = 0  # cases passed before the first that was not
    # The rest is measured only by a survey, against the variant that was edited.
    gain: float = 0.0  # in fitness, summed over the cases run
    fixed: int = 0  # cases that now pass, less those that no longer do
    behaviour: int = 0  # equal for equal results; 0 if nothing changed that could lead on
    stride: float = 0.0  # the largest gain on any one case


class Measure(NamedTuple):
    """What one run of one case showed."""

    status: str
    fitness: float = 0.0
    checksum: int = 0  # equal for equal results
    reach: tuple[int, ...] = ()  # larger when a test got further
    depth: tuple[int, ...] = ()  # the lines of the source through which it raised, the outermost first


class Patience(NamedTuple):
    """After how many failing cases a survey gives up a candidate that made none of them better."""

    changed: int
    unchanged: int  # it may yet matter to another case


PASS = Measure(PASSED, 1.0, PASS_CHECKSUM)
ENDLESS = Measure(LIMIT, 0.0, ENDLESS_CHECKSUM)
UNMEASURED = {status: Measure(status) for status in (PASSED, WRONG, RAISED, LIMIT)}
DOES_NOT_COMPILE = Verdict(INVALID, RULED_OUT)


class Tally(Generic[Key]):
    """What is known of one candidate so far."""

    __slots__ = (
        "behaviour", "changed", "cleared", "differs", "fixed", "gain", "how", "killer", "status", "stride",
    )  # fmt: skip

    def __init__(self, how: str = RUN) -> None:
        self.status, self.how = PASSED, how
        self.killer: Key | None = None  # the first case that it did not pass
        self.cleared, self.gain, self.fixed, self.behaviour = 0, 0.0, 0, 0
        self.differs = False  # some result is another, for better or worse
        self.changed, self.stride = False, 0.0

    @property
    def improved(self) -> bool:
        return self.stride > 0

    def add(self, case: Key, now: Measure, before: Measure | None) -> None:
        status = now.status
        if self.status == PASSED and status == PASSED:
            self.cleared += 1
        elif self.status == PASSED:
            self.status, self.killer = LIMIT if status == LIMIT else WRONG, case
        if before is None:
            return
        self.behaviour = hash((self.behaviour, now.checksum))
        if now.checksum != before.checksum:
            fitness = _fitness(now, before)
            self.differs = True
            self.changed |= fitness > 0
            self.stride = max(self.stride, fitness - before.fitness)
            self.gain += fitness - before.fitness
            self.fixed += (status == PASSED) - (before.status == PASSED)

    def verdict(self) -> Verdict:
        behaviour = self.behaviour if self.changed else 0
        return Verdict(self.status, self.how, self.cleared, self.gain, self.fixed, behaviour, self.stride)


def _fitness(now: Measure, before: Measure) -> float:
    if now.reach != before.reach and {now.status, before.status} <= {WRONG, RAISED}:
        return FURTHER if now.reach > before.reach else 0.0
    if now.status == RAISED and now.checksum != ENDLESS_CHECKSUM and before.status in (RAISED, LIMIT):
        return RAISED_LATER if now.depth > before.depth > () else compare.RAISED_ELSEWHERE
    return now.fitness


class Judge(Generic[Key]):
    """Judges one batch. Every candidate meets the panel, which starts with failing cases, and then the rest.

    A quick validation stops at a candidate's first failure. A survey goes on while the candidate may be
    a partial mend, and measures it against `base`, or against `usual` on a case that is not there.
    """

    def __init__(
        self,
        panel: Iterable[Key],
        base: Mapping[Key, Measure],
        survey: bool,
        patience: Patience,
        usual: Measure | None = None,
    ) -> None:
        self.panel = list(panel)
        self.left_out: set[Key] = set()
        self._base, self._survey, self._patience, self._usual = base, survey, patience, usual
        self.failing = sum(base[case].status != PASSED for case in self.panel)  # those worth surveying
        self._killers: dict[Key, None] = {}  # cases beyond the panel that earlier candidates failed

    def judge(
        self, run: Callable[[Key, Key | None], Measure], rest: Collection[Key], sample: Iterable[Key] = ()
    ) -> Tally[Key]:
        """`run` is also told which case will follow. A partial mend meets the sample in place of the rest."""
        tally: Tally[Key] = Tally()
        for position, case in enumerate(self.panel):
            if not self.goes_on(tally, position, run(case, None)):
                self.promote(position)
                return tally
        if tally.status == PASSED:
            killers = [case for case in reversed(self._killers) if case in rest]
            sample = itertools.chain(killers, (case for case in rest if case not in self._killers))
        done = self.left_out.union(self.panel)
        cases = itertools.chain((case for case in sample if case not in done), [None])
        for each, following in itertools.pairwise(cases):
            assert each is not None
            now = run(each, following)
            tally.add(each, now, self._base.get(each, self._usual) if self._survey else None)
            if now.status != PASSED:
                self._killers.pop(each, None)
                self._killers[each] = None
                break
        return tally

    def goes_on(self, tally: Tally[Key], position: int, now: Measure) -> bool:
        """Count a run of one case of the panel, and say whether the next is worth running."""
        case = self.panel[position]
        before = self._base.get(case, self._usual) if self._survey else None
        tally.add(case, now, before)
        if tally.status == PASSED or tally.improved:
            return True
        if before is None or now.status == LIMIT:
            return False
        if now.status == RAISED and before.status == WRONG:
            tally.changed = False
            return False
        patience = self._patience.changed if tally.changed else self._patience.unchanged
        return position + 1 < min(self.failing, patience)

    def promote(self, position: int) -> None:
        """The case that killed the last candidate goes first. A survey needs its order kept."""
        if not self._survey:
            self.panel.insert(0, self.panel.pop(position))
