"""The repair loop."""

import contextlib
from dataclasses import replace
from typing import Any

from progfix.assess.acceptance import Acceptance, NewFailure
from progfix.assess.diagnosis import causes_of, described, line_values
from progfix.assess.findings import CUT_SHORT, name_of, with_findings
from progfix.assess.oracles import Oracles
from progfix.assess.rivals import Rival, Rivals
from progfix.core.errors import OutOfTime
from progfix.core.observation import Observation
from progfix.core.results import Event, Listener, RepairResult
from progfix.core.suite import Baseline
from progfix.localise.progress import measure
from progfix.search.loop import Search
from progfix.search.setting import Setting

# Weighing and confirming a patch take little more than one run of the cases, which is a third of a baseline.
# A reference needs a search of its own.
RESERVED_RUNS, BASELINE_RUNS, RESERVE_SHARE, REFERENCE_SECONDS = 1.5, 3, 1 / 3, 2.0


class Repair:
    def __init__(self, setting: Setting, baseline: Baseline, listener: Listener) -> None:
        self._setting, self._suite, self._listener = setting, setting.suite, listener
        self._first_seconds = setting.clock.elapsed
        self._event = Event(stage="running")
        self._result = RepairResult(status="not_repaired", stopped="budget")
        self._adopt(baseline)

    def _adopt(self, baseline: Baseline) -> None:
        seconds = self._first_seconds / BASELINE_RUNS if baseline.seconds is None else baseline.seconds
        confirming = RESERVED_RUNS * seconds + REFERENCE_SECONDS * bool(self._setting.options.reference)
        self._reserve = min(confirming, RESERVE_SHARE * self._setting.clock.budget)
        self._result = replace(
            self._result.noted(*baseline.notes),
            cases=baseline.cases,
            failing=baseline.failing,
            first_failure=baseline.first_failure,
            set_aside=baseline.set_aside,
        )

    def run(self) -> RepairResult:
        try:
            self._oracles = Oracles(self._setting)
            if not (self._result.failing or self._oracles.refute(self._setting.original)):
                return replace(self._result, status="already_passing", stopped=None)
            while self._attempt():
                self._result = replace(
                    self._result, status="not_repaired", patch=None, confidence=None, question=None
                )
        except OutOfTime:
            pass
        except KeyboardInterrupt:
            self._result = replace(self._result, stopped="interrupted")
        return self._result

    def _attempt(self) -> bool:
        """Observe, localise, search and assess. True if a new case came up, so that it all starts again."""
        setting = self._setting
        setting.clock.reserve = 0.0
        root = self._suite.observe(setting.original)
        self._localise(root)
        search = Search(setting, root)
        rivals = Rivals(self._suite, root, setting.options.seed)
        try:
            decision = Acceptance(setting, search, rivals, self).decide()
        except NewFailure:
            return True
        self._result = with_findings(self._result, setting, search, rivals, decision)
        with contextlib.suppress(OutOfTime):
            self._result, dispute = self._oracles.question(self._result, rivals, decision)
            return dispute is not None and self._oracles.ask(dispute)
        return False

    def _localise(self, root: Observation) -> None:
        ranking, calls = described(root, self._setting.ranking(root)), self._suite.calls
        sources = {each.file: root.variant.texts[each.file] for each in ranking}
        result = replace(self._result, ranking=ranking, progress=measure(root), sources=sources)
        if self._oracles.learnt and root.failing and calls:
            learnt = result.first_failure or calls.describe(root.failing[0])
            failing = max(result.failing, len(root.failing))
            result = replace(result, cases=len(calls.cases), failing=failing, first_failure=learnt)
        first = result.first_failure
        if shown := next((x for x in root.failing if first and name_of(self._suite, x) == first.case), None):
            result = replace(result, values=line_values(root, shown))
        self._result = replace(result, causes=causes_of(root))
        self._event = Event.located(self._result)
        self._listener(self._event)

    def report(self, search: Search) -> None:
        """Time is kept back only once there is something to confirm."""
        clock, options = self._setting.clock, self._setting.options
        if not clock.reserve and (search.passing or (options.partial and search.mends.best(1))):
            clock.reserve = min(self._reserve * (1 + options.partial), clock.left)
        self._tell(stage="searching", effort=search.effort, passing=len(search.passing))

    def widen(self) -> int | None:
        known = self._result.failing
        if (baseline := self._suite.widen()) is None:
            return None
        self._adopt(baseline)
        return max(baseline.failing - known, 0)

    def confirm(self, rival: Rival) -> bool:
        self._tell(stage="confirming")
        if not self._suite.confirm(rival.variant):
            return False
        try:
            if self._oracles.refute(rival.variant):
                raise NewFailure
        except OutOfTime:  # it passes every case, and every input that was tried
            self._suite.abandon()
            self._result = self._result.noted(CUT_SHORT)
        return True

    def _tell(self, **news: Any) -> None:
        self._event = replace(self._event, **news)
        self._listener(self._event)
