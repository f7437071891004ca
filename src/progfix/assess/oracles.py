"""What can give new cases during a repair: a reference program, and the user."""

from __future__ import annotations

from dataclasses import replace

from progfix.assess import questions
from progfix.assess.acceptance import Decision
from progfix.assess.rivals import Rivals
from progfix.core.errors import InputError
from progfix.core.results import Dispute, RepairResult
from progfix.core.suite import Unreplayable
from progfix.core.variant import Variant
from progfix.search.setting import Setting

SYMBOLIC_SECONDS, LEAST_SYMBOLIC_SECONDS = 8.0, 0.1  # CrossHair finds a difference early or never
PRINTING_SECONDS = 1.0  # kept back from it, to check and word what it finds


class Oracles:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._options = setting, setting.options
        self.learnt = 0  # cases
        options, calls = setting.options, setting.suite.calls
        if options.symbolic and calls is None:
            raise InputError("--symbolic needs a case file; it does not work with pytest")
        if options.symbolic:
            from progfix.assess import symbolic

            symbolic.require()
        self._reference = None
        if options.reference and calls:
            from progfix.assess.reference import Reference

            self._reference = Reference(options.at(options.reference), calls, options)
            setting.reference = self._reference.text if options.borrow else ""

    def refute(self, variant: Variant) -> bool:
        """Whether the reference has cases that the variant fails. They join the suite."""
        calls = self._setting.suite.calls
        if not (self._reference and calls):
            return False
        cases = self._reference.disagreements(variant.texts[calls.file.name])
        for case in cases:
            calls.add(case)
        self.learnt += len(cases)
        return bool(cases)

    def ask(self, dispute: Dispute) -> bool:
        """Whether the user answered. The answer joins the suite."""
        if not self._options.ask:
            return False
        suite = self._setting.suite
        replays = suite.replays()
        case = self._options.ask(replace(dispute, as_test=replays.as_test) if replays else dispute)
        self._setting.clock.restart()  # each answer starts a new search, and thinking is free
        if case and replays:
            replays.answers.append(case)
        elif case and suite.calls:
            suite.calls.add(case)
            self.learnt += 1
        return case is not None

    def question(
        self, result: RepairResult, rivals: Rivals, decision: Decision
    ) -> tuple[RepairResult, Dispute | None]:
        """An input on which the best patch and a rival disagree, and the result with that question in it."""
        best, calls = decision.accepted or next(iter(rivals.ranked), None), self._setting.suite.calls
        if not best or self._reference or decision.stopped == "interrupted":
            return result, None
        try:
            dispute = questions.dispute(rivals, best, bool(self._options.ask) or result.confidence != "high")
        except Unreplayable:
            return result, None
        twin = next((each for each in rivals.ranked if each is not best), None)
        if not dispute and twin and calls and rivals.trial and self._options.symbolic:
            from progfix.assess import symbolic

            seconds = min(
                SYMBOLIC_SECONDS, max(self._setting.clock.left - PRINTING_SECONDS, LEAST_SYMBOLIC_SECONDS)
            )
            separation = symbolic.separate(calls, best.text, twin.text, self._options, seconds)
            result = replace(result, evidence=(*result.evidence, separation.note))
            if separation.case:
                result = replace(
                    result, confidence="medium" if result.confidence == "high" else result.confidence
                )
                dispute = questions.put(rivals.trial, separation.case, [best, twin])
        return replace(result, question=dispute.question if dispute else None), dispute
