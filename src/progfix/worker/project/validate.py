"""Give a candidate its verdict: the failing tests first, then those that ran the edited function."""

import itertools
import threading
from collections.abc import Collection

from ..syntax import Uncompilable
from ..verdicts import DOES_NOT_COMPILE, PASS, Judge, Measure, Patience, Tally, Verdict
from ..wire import LIMIT, MERGED, PASSED, RUN, WRONG, Items, Results
from .messages import Candidate, FileEdit, Validating
from .session import Session
from .sharing import Sharing
from .staging import BrokenAtImport, NeedsNewSession, Stage

PATIENCE = Patience(changed=2, unchanged=3)  # a test costs far more than a call
SLOW_PATIENCE = Patience(changed=1, unchanged=2)
SURVEYED = 8  # passing tests that a survey tries on a partial mend


class Validation:
    def __init__(self, session: Session, request: Validating) -> None:
        self._session, self._request = session, request
        threading.settrace(None)  # a runner that is not forked for each batch may have traced one before
        patience = SLOW_PATIENCE if request.forked else PATIENCE
        self._judge = Judge(request.staging.failing, request.base, request.survey, patience, PASS)
        self._trusted: set[str] = set()  # tests that were seen to pass here without the edit
        self._left_out: set[str] = set()
        self._passed: set[str] = set()  # the tests that the latest run of a candidate passed
        self._mends: dict[str, Candidate] = {}  # for a red test, a candidate that passed it here

    def verdicts(self, stage: Stage, items: Items[Candidate]) -> Results[Verdict | None]:
        """Most candidates fail in runs that they share. Only one that runs alone can pass."""
        alone = dict(items)
        if self._request.sharing:
            for item, verdict in self._hopeless(stage, alone.copy()):
                del alone[item]
                yield item, verdict
        for item, candidate in alone.items():
            self._session.server.turn_to(item)
            yield item, self.verdict(stage, candidate)

    def _hopeless(self, stage: Stage, candidates: dict[int, Candidate]) -> Results[Verdict]:
        """Those that fail the first of the red tests, and get no further in them."""
        sharing, judge = Sharing(self._session, stage, self._request), self._judge
        tallies: dict[int, Tally[str]] = {item: Tally(MERGED) for item in candidates}
        single = {item: each.edits[0] for item, each in candidates.items() if len(each.edits) == 1}
        position, waiting = 0, [item for item, edit in single.items() if stage.may_swap(edit)]
        while waiting:
            by_case: dict[str, dict[int, FileEdit]] = {}
            for item in waiting:
                self._focus(candidates[item])
                by_case.setdefault(judge.panel[position], {})[item] = single[item]
            waiting = []
            for case, edits in by_case.items():
                for item, now, has_led in sharing.measures(case, edits):
                    tally = tallies[item]
                    tally.how = RUN if has_led else tally.how
                    self._focus(candidates[item])
                    goes_on = judge.goes_on(tally, position, now)
                    if now.status == PASSED or tally.improved:
                        continue
                    if goes_on:
                        waiting.append(item)
                    else:
                        yield item, tally.verdict()
            position += 1

    def verdict(self, stage: Stage, candidate: Candidate) -> Verdict | None:
        """None if only a new session can judge it."""
        self._left_out -= self._request.base.keys()  # each candidate must pass the red tests
        try:
            while True:
                self._passed.clear()
                with stage.edited(candidate):
                    others = self._request.everything if stage.reloaded else candidate.covering.others
                    tally = self.judge(candidate, others, stage.is_partial)
                    is_near = tally.status == WRONG and tally.cleared
                    if is_near and (stage.is_partial or (tally.killer and stage.has_outdated(tally.killer))):
                        return None  # the test that failed may hold what the old code made
                    if stage.is_partial and tally.status == WRONG and not tally.differs:
                        return None  # so may one on which the edit showed no effect
                self._mends |= dict.fromkeys(self._passed & self._request.base.keys(), candidate)
                if is_near and self._passes_only_once(stage, tally.killer or ""):
                    return None
                if tally.status != WRONG or self._is_fair(stage, candidate, tally):
                    return tally.verdict()
        except BrokenAtImport as broken:
            return Verdict(LIMIT if broken.endless else WRONG, RUN)
        except NeedsNewSession:
            return None
        except Uncompilable:
            return DOES_NOT_COMPILE

    def judge(self, candidate: Candidate, others: Collection[str], focus: bool = False) -> Tally[str]:
        """Run the tests on whatever is staged."""
        self._session.seed()
        self._focus(candidate, focus)
        sample = itertools.islice((case for case in others if case not in self._request.limits), SURVEYED)
        return self._judge.judge(self._measure, others, sample)

    def _focus(self, candidate: Candidate, always: bool = False) -> None:
        """Of several unrelated failures, a surveyed candidate may mend any that runs its function."""
        if self._request.survey or always:
            telling = candidate.covering.failing
            self._judge.panel = list(dict.fromkeys([*telling, *self._request.staging.failing]))
            self._judge.failing = len(telling) or len(self._judge.panel)

    def _passes_only_once(self, stage: Stage, case: str) -> bool:
        """Whether a red test now fails what it passed before, by state that no reset reaches."""
        if case not in self._mends:
            return False
        with stage.edited(self._mends[case]):
            return self._measure(case).status not in (PASSED, LIMIT)

    def _is_fair(self, stage: Stage, candidate: Candidate, tally: Tally[str]) -> bool:
        """Tests run out of their order here. One whose result hangs on that is left to the confirmation."""
        case, fair = tally.killer or "", True
        if tally.cleared:
            with stage.edited(candidate):
                fair = self._measure(case).status != PASSED
        if fair and case not in self._trusted and case not in self._request.base:
            with stage.edited():
                fair = self._measure(case).status in (PASSED, LIMIT)
        (self._trusted if fair else self._left_out).add(case)
        return fair

    def _measure(self, case: str, following: str | None = None) -> Measure:
        session, request = self._session, self._request
        if case in self._left_out:
            return PASS
        session.watch([case])
        result = session.run(case, request.limits.get(case, request.usual), following, quickly=True)
        if result.status == PASSED:
            self._passed.add(case)
        return session.measure(result, request.survey)
