"""A trial under pytest: the calls that the tests make, varied, and what the original gives for them."""

from collections.abc import Iterator, Sequence

from progfix.assess.dynamic_checks import (
    REFUTED,
    Outcomes,
    Trial,
    answered,
    behaviour,
    broad_type,
    gives,
    gives_result,
)
from progfix.assess.model import Sign
from progfix.core.case import Case
from progfix.core.observation import Observation, Outcome
from progfix.core.suite import Replays, Unreplayable
from progfix.core.variant import Variant
from progfix.inputs.domain import trial_inputs
from progfix.worker.values import UNSET
from progfix.worker.wire import LIMIT, PASSED
from progfix_mutators.code import syntax

INPUTS = 48
STEPS, RIVAL_STEPS = 2000, 16_000  # for one call: the trial is to cost about as much as a run of the tests


class RecordedTrial(Trial):
    """A few tests say little of which inputs are valid, so it doubts less than a case file's trial."""

    def __init__(self, replays: Replays, root: Observation, patched: Variant, seed: int) -> None:
        """`patched` passes the tests, so it says what their calls should give. Raises Unreplayable."""
        self._replays, original = replays, root.variant
        calls = replays.record(patched)
        wanted = self._steady(patched, calls)
        self.cases = [
            calls[index].raising(each.error) if each.error else calls[index].answered(each.actual)
            for index, each in wanted.items()
        ]
        tree = syntax.parse(original.texts[patched.steps[0].file])
        drawn, sampled = trial_inputs(self.cases, tree, INPUTS, seed)
        before = self._steady(original, drawn)
        self.inputs = [drawn[index] for index in before]
        if not self.inputs:
            raise Unreplayable
        self._within = sum(index < sampled for index in before)
        self.original = list(self.start(original))
        self._unchanged = tuple(map(behaviour, self.original))
        self._errors = {case.want for case in self.cases if case.expects == "raises"}
        known = zip([*self.inputs, *self.cases], self.original, strict=True)
        self._types = {(case.function, broad_type(each.actual)) for case, each in known if gives_result(each)}
        self._types |= {(case.function, broad_type(case.want)) for case in self.cases}
        self._is_right = bool(root.reference)
        self._standard = self._to_agree_with(root, list(wanted.values()))

    def _to_agree_with(self, root: Observation, wanted: Sequence[Outcome]) -> dict[int, Outcome]:
        """By input, what the reference gives, or the base in the functions that the change was not for."""
        if not (texts := root.reference or root.old_texts):
            return {}
        try:
            outcomes = list(self.start(Variant({**root.variant.texts, **texts})))
        except (Unreplayable, SyntaxError, ValueError):
            if self._is_right:
                raise Unreplayable from None
            return {}
        if self._is_right:
            return dict(enumerate(outcomes))
        recorded = zip(self.cases, wanted, outcomes[len(self.inputs) :], strict=True)
        meant = {case.function for case, want, old in recorded if behaviour(want) != behaviour(old)}
        return {
            index: outcomes[index]
            for index, case in enumerate(self.inputs)
            if case.function not in meant and gives_result(outcomes[index])
        }

    def _disagreement(self, outcomes: Outcomes, rivals: Sequence[Outcomes]) -> Iterator[Sign]:
        """What the change itself gives may be meant, unless another patch does without it."""
        for index, old in self._standard.items():
            want, new = behaviour(old), outcomes[index]
            if behaviour(new) == want or LIMIT in (old.status, new.status):
                continue
            sentence = f"{gives([*self.inputs, *self.cases][index], new)}, where the"
            if self._is_right:
                yield Sign(REFUTED, f"{sentence} reference gives {old.shown}.")
                return
            is_ours = behaviour(new) != behaviour(self.original[index])
            if is_ours or any(behaviour(each[index]) == want for each in rivals):
                yield Sign("regression", f"{sentence} version before your change gave {old.shown}.")
                return

    def _steady(self, variant: Variant, cases: Sequence[Case]) -> dict[int, Outcome]:
        """By index, the calls that reach the source and soon end. The other order shows state and chance."""
        if not cases:
            raise Unreplayable
        first, second = (self._replays.replay(variant, each, STEPS) for each in (cases, cases[::-1]))
        for one, two in zip(first, reversed(second), strict=True):
            if LIMIT not in (one.status, two.status) and behaviour(one) != behaviour(two):
                raise Unreplayable
        return {each.case: each for each in first if each.steps and each.status != LIMIT}

    def start(self, variant: Variant) -> Iterator[Outcome]:
        """The tests' own calls come after the inputs."""
        return self.probe(variant, [*self.inputs, *self.cases])

    def probe(self, variant: Variant, cases: Sequence[Case]) -> Iterator[Outcome]:
        return iter(self._replays.replay(variant, cases, RIVAL_STEPS))

    def shows(self, behaviours: tuple[object, ...]) -> bool:
        return behaviours != self._unchanged

    def written(self, case: Case) -> str:
        return self._replays.as_test(case)

    def signs(self, outcomes: Outcomes, rivals: Sequence[Outcomes]) -> Iterator[Sign]:
        yield from self._disagreement(outcomes, rivals)
        taken = [at for at in range(self._within) if gives_result(self.original[at])]
        if crashes := [at for at in taken if self._is_crash(outcomes[at])]:
            yield self.crash_sign("new crash", outcomes, crashes, not answered(rivals).isdisjoint(crashes))
        elif not all(map(gives_result, outcomes[: len(self.inputs)])):
            yield Sign("old crash", "", 0.0)  # no fault of the patch's, but it cannot be said never to crash
        for case, old, new in ((self.inputs[at], self.original[at], outcomes[at]) for at in taken):
            if new.actual is not UNSET and (case.function, broad_type(new.actual)) not in self._types:
                yield Sign("type", f"{gives(case, new)}, where the original gave {old.shown}.")
                break

    def _is_crash(self, outcome: Outcome) -> bool:
        return not (gives_result(outcome) or outcome.deliberate or outcome.error in self._errors)


def contradicts(replays: Replays, variant: Variant) -> bool:
    """Whether a patch gives something other than what the user answered."""
    try:
        outcomes = replays.replay(variant, replays.answers, RIVAL_STEPS)
    except Unreplayable:
        return True  # it cannot be shown to agree
    return not all(
        each.error == case.want
        if case.expects == "raises"
        else behaviour(each) == behaviour(Outcome(0, PASSED, actual=case.want))
        for case, each in zip(replays.answers, outcomes, strict=True)
    )
