"""What can give new cases during a repair: a reference program, and the user."""

from collections.abc import Sequence
from dataclasses import replace

from progfix.assess import symbolic
from progfix.assess.acceptance import Decision
from progfix.assess.dynamic_checks import Trial, behaviour, gives_result, shown_result
from progfix.assess.rivals import Rival, Rivals
from progfix.core.case import Case
from progfix.core.errors import InputError
from progfix.core.observation import Outcome
from progfix.core.results import Answer, Dispute, Question, RepairResult
from progfix.core.suite import Unreplayable
from progfix.core.variant import Variant
from progfix.inputs.domain import Domain
from progfix.inputs.shrink import shrink
from progfix.search.setting import Setting
from progfix.worker.values import UNSET

SYMBOLIC_SECONDS, LEAST_SYMBOLIC_SECONDS = 8.0, 0.1  # CrossHair finds a difference early or never
PRINTING_SECONDS = 1.0  # kept back from it, to check and word what it finds
ANSWERS = 4
# A rival behaviour with less support is not put to the user. Unasked, a sure patch is doubted less readily.
WORTH_ASKING, WORTH_MENTIONING = 0.001, 0.02


class Oracles:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._options = setting, setting.options
        self.learnt = 0  # cases
        options, calls = setting.options, setting.suite.calls
        if options.symbolic:
            if calls is None:
                raise InputError("--symbolic needs a case file; it does not work with pytest")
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
            dispute = _dispute(rivals, best, bool(self._options.ask) or result.confidence != "high")
        except Unreplayable:
            return result, None
        twin = next((each for each in rivals.ranked if each is not best), None)
        if not dispute and twin and calls and rivals.trial and self._options.symbolic:
            left = self._setting.clock.left
            seconds = min(SYMBOLIC_SECONDS, max(left - PRINTING_SECONDS, LEAST_SYMBOLIC_SECONDS))
            separation = symbolic.separate(calls, best.text, twin.text, self._options, seconds)
            result = replace(result, evidence=(*result.evidence, separation.note))
            if separation.case:
                result = replace(result, confidence="medium") if result.confidence == "high" else result
                dispute = _put(rivals.trial, separation.case, [best, twin])
        return replace(result, question=dispute.question if dispute else None), dispute


def _dispute(rivals: Rivals, best: Rival, eager: bool) -> Dispute | None:
    """The smallest input on which rivals disagree, and what each gives for it."""
    least = WORTH_ASKING if eager else WORTH_MENTIONING
    others = [x for x in rivals.ranked if x.behaviour != best.behaviour and rivals.support(x) >= least]
    others = list({each.behaviour: each for each in reversed(others)}.values())[::-1]  # the likeliest of each
    if not (trial := rivals.trial) or not others:
        return None
    others.sort(key=lambda each: not _differs_in_a_result(best, each))  # nobody would choose a crash
    other = others[0]
    split = [i for i in range(len(trial.inputs)) if best.behaviour[i] != other.behaviour[i]]
    if not split:
        return None

    def crashes(index: int) -> int:
        return sum(each.behaviour[index] is None for each in (best, other))

    index = min(split, key=lambda index: (crashes(index), len(trial.inputs[index].shown_input())))

    def still_split(cases: list[Case]) -> list[bool]:
        ours, theirs = (trial.probe(each.variant, cases) for each in (best, other))
        pairs = [(behaviour(one), behaviour(two)) for one, two in zip(ours, theirs, strict=True)]
        return [one != two and (one is None) + (two is None) <= crashes(index) for one, two in pairs]

    case = shrink(Domain(trial.cases, None, 0), trial.inputs[index], still_split)
    return _put(trial, case, [best, *others[: ANSWERS - 1]])


def _differs_in_a_result(one: Rival, other: Rival) -> bool:
    pairs = zip(one.behaviour, other.behaviour, strict=False)
    return any(ours != theirs and None not in (ours, theirs) for ours, theirs in pairs)


def _put(trial: Trial, case: Case, rivals: Sequence[Rival]) -> Dispute | None:
    outcomes: dict[object, Outcome] = {}
    for run in [trial.probe(each.variant, [case]) for each in rivals]:
        (outcome,) = run
        outcomes.setdefault(behaviour(outcome), outcome)
    if len(outcomes) < 2:
        return None
    cases = tuple(_as_case(case, outcome) for outcome in outcomes.values())
    answers = tuple(
        Answer(shown_result(outcome), trial.written(each) if each else "")
        for outcome, each in zip(outcomes.values(), cases, strict=True)
    )
    return Dispute(Question(case.shown_input(), answers), case, cases)


def _as_case(case: Case, outcome: Outcome) -> Case | None:
    if outcome.error.isidentifier():
        return case.raising(outcome.error)
    return case.answered(outcome.actual) if gives_result(outcome) and outcome.actual is not UNSET else None
