"""Give a candidate its verdict: the failing tests first, then those that ran the edited function."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Collection

from ..syntax import Uncompilable
from ..verdicts import DOES_NOT_COMPILE, PASS, UNMEASURED, Judge, Measure, Patience, Tally, Verdict
from ..wire import LIMIT, PASSED, RUN, WRONG
from .failures import Inspection, Result
from .messages import SKIPPED, Candidate, Validating
from .session import Session
from .staging import BrokenAtImport, NeedsNewSession, Stage

PATIENCE = Patience(changed=3, unchanged=3)  # a test costs far more than a call
SURVEYED = 8  # passing tests that a survey tries on a partial mend


class Validation:
    def __init__(self, session: Session, request: Validating) -> None:
        self._session, self._request = session, request
        self._judge = Judge(request.staging.failing, request.base, request.survey, PATIENCE, PASS)
        self._trusted: set[str] = set()  # tests that were seen to pass here without the edit

    def verdict(self, stage: Stage, item: int, candidate: Candidate) -> Verdict | None:
        """None if only a new session can judge it."""
        try:
            while True:
                with stage.edited(item, candidate):
                    others = self._request.everything if stage.reloaded else candidate.covering.others
                    tally = self.judge(item, candidate, others)
                if tally.status != WRONG or self._is_fair(stage, item, candidate, tally):
                    return tally.verdict()
        except BrokenAtImport as broken:
            return Verdict(LIMIT if broken.endless else WRONG, RUN)
        except NeedsNewSession:
            return None
        except Uncompilable:
            return DOES_NOT_COMPILE

    def judge(self, item: int, candidate: Candidate, others: Collection[str]) -> Tally[str]:
        """Run the tests on whatever is staged."""
        self._session.seed(self._request.staging.seed)
        if self._request.survey:  # of several unrelated failures, it may mend any
            telling = candidate.covering.failing
            self._judge.panel = list(dict.fromkeys([*telling, *self._request.staging.failing]))
            self._judge.failing = len(telling) or len(self._judge.panel)
        sample = itertools.islice((case for case in others if case not in self._request.limits), SURVEYED)
        return self._judge.judge(functools.partial(self._measure, item), others, sample)

    def _is_fair(self, stage: Stage, item: int, candidate: Candidate, tally: Tally[str]) -> bool:
        """Tests run out of their order here. One whose result hangs on that is left to the confirmation."""
        case = tally.killer or ""
        if case in self._request.base:
            return True
        fair = True
        if tally.cleared:
            with stage.edited(item, candidate):
                fair = self._run(item, case, None).status != PASSED
        if fair and case not in self._trusted:
            with stage.unedited(item):
                fair = self._run(item, case, None).status in (PASSED, LIMIT)
        (self._trusted if fair else self._judge.left_out).add(case)
        return fair

    def _measure(self, item: int, case: str, following: str | None) -> Measure:
        result = self._run(item, case, following)
        if self._request.survey:
            return Inspection(result, self._session.sources).measure()
        return UNMEASURED[result.status]

    def _run(self, item: int, case: str, following: str | None) -> Result:
        self._session.watch([case])
        limit = self._request.limits.get(case, self._request.usual)
        result = self._session.run(case, item, limit, following, quickly=True)
        if result.skipped:
            result.fail(None, SKIPPED)
        return result
