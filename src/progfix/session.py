"""The repair loop."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from progfix.cases.case import Case
from progfix.errors import OutOfTime
from progfix.localise.progress import measure
from progfix.localise.ranking import rank
from progfix.options import Clock, Options
from progfix.report import diff
from progfix.results import Patch, RepairResult
from progfix.search import confidence, questions
from progfix.search.acceptance import Acceptance, Decision
from progfix.search.loop import Search
from progfix.search.questions import Dispute
from progfix.search.rivals import Jury, Rival
from progfix.suites.casefile import CaseSuite
from progfix.suites.narrowing import allowed_lines
from progfix.suites.protocol import Baseline, Observation, Suite, Variant

if TYPE_CHECKING:
    from progfix.search.reference import Reference

ALTERNATIVES = 9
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
            self._describe_search(search, jury, decision)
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
            from progfix.search import symbolic

            symbolic.require()
        if self._options.reference is None or not isinstance(self._suite, CaseSuite):
            yield
            return
        from progfix.search.reference import Reference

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
            from progfix.search import symbolic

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

    def _describe_search(self, search: Search, jury: Jury, decision: Decision) -> None:
        best, files = decision.accepted, self._suite.files
        others = [each for each in jury.rivals if each is not best][:ALTERNATIVES]
        skipped = [
            f"{file} got no edits, because libcst cannot read it: {why}"
            for file, why in search.skipped.items()
        ]
        self._result = replace(
            self._result,
            stopped=decision.stopped,
            effort=search.effort,
            alternatives=tuple(filter(None, (self._patch(jury, each, not best) for each in others))),
            notes=tuple(dict.fromkeys((*self._result.notes, *skipped))),
        )
        if best is None:
            nearest = search.partial and self._writable(search.partial)
            self._result = replace(self._result, partial=diff.patch(files, nearest) if nearest else None)
            return
        level, evidence = confidence.level(jury, best), list(confidence.evidence(jury, best))
        if self._reference:
            level, evidence = "high", ["No input was found on which it differs from the reference."]
        elif self._options.first:
            level = "medium" if level == "high" else level
            evidence = ["No further search was made for rivals (--first)."]
        evidence.insert(0, "Its final text passed every case in a fresh process.")
        patch = self._patch(jury, best, False)
        self._result = replace(
            self._result, status="repaired", patch=patch, confidence=level, evidence=tuple(evidence)
        )

    def _writable(self, variant: Variant) -> Variant | None:
        fits = all(self._suite.files[step.file].can_hold(step.edit.text) for step in variant.steps)
        return variant if fits else None

    def _patch(self, jury: Jury, rival: Rival, withheld: bool) -> Patch | None:
        doubts = [doubt.sentence for doubt in rival.doubts if doubt.sentence]
        if rival.progress and not rival.progress.monotone:
            dip = next(point for point in rival.progress.points if point.dip)
            doubts.append(
                f"It is not monotone: progress dips at line {dip.line}, whose result is never used."
            )
        if withheld and confidence.odds(jury, rival) < confidence.WITHHELD_BELOW:
            doubts.append("The cases are too weak to vouch for it; add more.")
        variant = self._writable(rival.finding.variant)
        return diff.patch(self._suite.files, variant, rival.progress, tuple(doubts)) if variant else None


class _Refuted(Exception):
    """The reference gave a case that the patch fails."""
