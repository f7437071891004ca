"""The repair loop."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from progfix.assess import questions
from progfix.assess.acceptance import Acceptance, Decision
from progfix.assess.findings import with_findings
from progfix.assess.questions import Dispute
from progfix.assess.rivals import Jury, Rival
from progfix.core.case import Case
from progfix.core.clock import Clock
from progfix.core.errors import OutOfTime
from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.core.results import RepairResult
from progfix.core.suite import Baseline, Suite
from progfix.core.variant import Variant
from progfix.localise.progress import measure
from progfix.localise.ranking import rank
from progfix.program.narrowing import allowed_lines
from progfix.search.loop import Search
from progfix.suites.casefile.suite import CaseSuite

if TYPE_CHECKING:
    from progfix.assess.reference import Reference

SYMBOLIC_SECONDS = 8.0
# Weighing and confirming a patch each take as long as the first run of the cases did.
# A reference needs a search of its own.
RESERVE_FACTOR, RESERVE_SHARE, REFERENCE_SECONDS = 2.0, 1 / 3, 0.8


class Session:
    def __init__(
        self,
        suite: Suite,
        baseline: Baseline,
        options: Options,
        clock: Clock,
        status: Callable[[str], object],
        ask: Callable[[Dispute], Case | None] | None,
    ) -> None:
        self._suite, self._options, self._clock, self._status, self._ask = suite, options, clock, status, ask
        self._original = Variant({name: file.text for name, file in suite.files.items()})
        self._allowed = allowed_lines(suite.files, options)
        self._reference: Reference | None = None
        self._learnt = 0  # cases taken from the reference or the user
        confirming = RESERVE_FACTOR * clock.elapsed if baseline.seconds is None else 2 * baseline.seconds
        self._reserve = min(
            confirming + REFERENCE_SECONDS * bool(options.reference), RESERVE_SHARE * clock.budget
        )
        self._result = RepairResult(
            status="not_repaired",
            stopped="budget",
            cases=baseline.cases,
            failing=baseline.failing,
            first_failure=baseline.first_failure,
            notes=baseline.notes,
        )

    def run(self) -> RepairResult:
        try:
            with self._consulting():
                if self._result.failing or self._learn_from_reference(self._original):
                    self._loop()
                else:
                    self._result = replace(self._result, status="already_passing", stopped=None)
        except OutOfTime:
            pass
        except KeyboardInterrupt:
            self._result = replace(self._result, stopped="interrupted")
        return replace(self._result, seconds=self._clock.elapsed)

    def _loop(self) -> None:
        """Observe, localise, search, accept; and start again whenever a new case refutes the patch."""
        while True:
            self._clock.reserve = self._reserve
            root = self._suite.observe(self._original)
            self._describe_fault(root)
            borrowed = self._reference.text if self._reference and self._options.borrow else ""
            search = Search(self._suite, root, rank, self._clock, self._allowed, borrowed)
            jury = Jury(self._suite, root, self._options.seed)
            acceptance = Acceptance(
                self._suite, search, jury, self._options, self._clock, bool(self._reference)
            )
            try:
                decision = acceptance.decide(self._report, self._confirm)
            except _Refuted:
                continue
            self._result = with_findings(
                self._result, self._suite.files, search, jury, decision, self._options
            )
            dispute = self._dispute(jury, decision)
            self._result = replace(self._result, question=dispute.question if dispute else None)
            if not (dispute and self._learn_from_user(dispute)):
                return

    def _report(self, search: Search) -> None:
        effort = search.effort
        self._status(f"{effort.run + effort.merged:,} candidates tried, {len(search.passing)} passing")

    def _confirm(self, rival: Rival) -> bool:
        self._status("confirming a patch")
        if self._learn_from_reference(rival.finding.variant):
            raise _Refuted
        return self._suite.confirm(rival.finding.variant)

    @contextlib.contextmanager
    def _consulting(self) -> Iterator[None]:
        if self._options.symbolic:
            from progfix.assess import symbolic

            symbolic.require()
        if self._options.reference is None or not isinstance(self._suite, CaseSuite):
            yield
            return
        from progfix.assess.reference import Reference

        with contextlib.closing(
            Reference(self._options.reference, self._suite, self._options)
        ) as self._reference:
            yield

    def _learn_from_reference(self, variant: Variant) -> bool:
        if self._reference is None or not isinstance(self._suite, CaseSuite):
            return False
        cases = self._reference.disagreements(variant.texts[self._suite.file.name])
        for case in cases:
            self._suite.add(case)
        self._learnt += len(cases)
        return bool(cases)

    def _learn_from_user(self, dispute: Dispute) -> bool:
        if self._ask is None or not isinstance(self._suite, CaseSuite):
            return False
        case = self._ask(dispute)
        self._clock.restart()  # each answer starts a new search, and thinking is free
        if case:
            self._result = replace(
                self._result, status="not_repaired", patch=None, confidence=None, question=None
            )
            self._suite.add(case)
            self._learnt += 1
        return case is not None

    def _dispute(self, jury: Jury, decision: Decision) -> Dispute | None:
        best = decision.accepted or next(iter(jury.rivals), None)
        suite = self._suite
        if (
            not best
            or not isinstance(suite, CaseSuite)
            or self._reference
            or decision.stopped == "interrupted"
        ):
            return None
        with contextlib.suppress(OutOfTime):
            found = questions.dispute(suite, jury, best, bool(self._ask) or self._result.confidence != "high")
            twin = next((each for each in jury.rivals if each is not best), None)
            if found or not (twin and jury.trial and self._options.symbolic):
                return found
            from progfix.assess import symbolic

            seconds = min(SYMBOLIC_SECONDS, max(self._clock.left - 1, 0.1))
            separation = symbolic.separate(suite, best.text, twin.text, self._options, seconds)
            self._result = replace(self._result, evidence=(*self._result.evidence, separation.note))
            if separation.case and self._result.confidence == "high":
                self._result = replace(self._result, confidence="medium")
            if separation.case:
                return questions.put(suite, separation.case, [best, twin], jury.trial.steps)
        return None

    def _describe_fault(self, root: Observation) -> None:
        ranking = tuple(rank(root))
        sources = {each.file: self._original.texts[each.file] for each in ranking}
        self._result = replace(self._result, ranking=ranking, progress=measure(root), sources=sources)
        if self._learnt and isinstance(self._suite, CaseSuite) and root.failing:
            first = self._result.first_failure or self._suite.describe(root.failing[0])
            failing = max(self._result.failing, len(root.failing))
            self._result = replace(
                self._result, cases=len(self._suite.cases), failing=failing, first_failure=first
            )


class _Refuted(Exception):
    """The reference gave a case that the patch fails."""
