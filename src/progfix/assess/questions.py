"""The smallest input on which rivals disagree, and what each gives for it."""

from __future__ import annotations

from collections.abc import Sequence

from progfix.assess.dynamic_checks import Trial, behaviour, gives_result, shown_result
from progfix.assess.rivals import Rival, Rivals
from progfix.core.case import Case
from progfix.core.observation import Outcome
from progfix.core.results import Answer, Dispute, Question
from progfix.inputs.shrink import shrink
from progfix.worker.values import UNSET
from progfix.worker.wire import RAISED

ANSWERS = 4
# A rival behaviour with less support is not put to the user. Unasked, a sure patch is doubted less readily.
WORTH_ASKING, WORTH_MENTIONING = 0.001, 0.02
SHRINK_ROUNDS = 3


def contenders(rivals: Rivals, best: Rival, least: float) -> list[Rival]:
    """The likeliest rival of each other behaviour."""
    others = [
        each for each in rivals.ranked if each.behaviour != best.behaviour and rivals.support(each) >= least
    ]
    return list({each.behaviour: each for each in reversed(others)}.values())[::-1]


def dispute(rivals: Rivals, best: Rival, eager: bool) -> Dispute | None:
    trial, others = rivals.trial, contenders(rivals, best, WORTH_ASKING if eager else WORTH_MENTIONING)
    if not trial or not others:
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

    case = shrink(trial.inputs[index], trial.cases, still_split, SHRINK_ROUNDS)
    return put(trial, case, [best, *others[: ANSWERS - 1]])


def _differs_in_a_result(one: Rival, other: Rival) -> bool:
    pairs = zip(one.behaviour, other.behaviour, strict=False)
    return any(ours != theirs and None not in (ours, theirs) for ours, theirs in pairs)


def put(trial: Trial, case: Case, rivals: Sequence[Rival]) -> Dispute | None:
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
    if outcome.status == RAISED and (name := outcome.shown.partition(":")[0]).isidentifier():
        return case.raising(name)
    return case.answered(outcome.actual) if gives_result(outcome) and outcome.actual is not UNSET else None
