"""What can be said against a patch from how it runs on generated inputs."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from progfix.assess.model import Sign
from progfix.assess.regularities import regularities, tested
from progfix.core.case import Case
from progfix.core.observation import Observation, Outcome
from progfix.core.suite import Calls
from progfix.core.variant import Variant
from progfix.inputs.domain import trial_inputs
from progfix.worker.values import UNSET
from progfix.worker.wire import LIMIT, RAISED
from progfix_mutators.code import syntax

INPUTS, FEWEST_INPUTS = 72, 12
STEP_FACTOR, STEP_SLACK = 8, 700
SHORT_STEPS = 150  # longer runs get fewer inputs
CASES_READ = 200

REFUTED = "refuted"  # the kind of sign that rules a patch out
Outcomes = Sequence[Outcome]  # of one variant in a trial


class Trial(ABC):
    """Generated inputs, and how the unpatched program does on them."""

    cases: Sequence[Case]  # those that the inputs are like
    inputs: list[Case]
    original: list[Outcome]

    def start(self, variant: Variant) -> Iterator[Outcome]:
        return self.probe(variant, self.inputs)

    @abstractmethod
    def probe(self, variant: Variant, cases: Sequence[Case]) -> Iterator[Outcome]: ...

    @abstractmethod
    def signs(self, outcomes: Outcomes, rivals: Sequence[Outcomes]) -> Iterator[Sign]:
        """`rivals` holds the outcomes of every patch that passes."""

    def shows(self, behaviours: tuple[object, ...]) -> bool:
        """Whether these results show what a patch changes. If not, they make no two patches alike."""
        return True

    def written(self, case: Case) -> str:
        """What the user would add to their cases."""
        return case.as_line()

    def crash_sign(self, kind: str, outcomes: Outcomes, crashes: list[int], avoidable: bool) -> Sign:
        weight = (0.6 + 2 * math.sqrt(len(crashes) / len(self.inputs))) * (1 if avoidable else 0.4)
        return Sign(kind, f"{gives(self.inputs[crashes[0]], outcomes[crashes[0]])}.", weight)


class CaseTrial(Trial):
    """A trial on inputs like those of a case file."""

    def __init__(self, calls: Calls, root: Observation, seed: int, aimed: Sequence[Case] = ()) -> None:
        """`aimed` inputs were chosen for the edges of some patch, so they are no fair sample."""
        self.calls, self.cases, self._root, self._name = calls, calls.cases, root, calls.file.name
        text = calls.file.text
        ended = [each.steps for each in root.outcomes if not each.endless]
        usual = sorted(ended)[len(ended) // 2] if ended else 0
        self.steps = STEP_SLACK + STEP_FACTOR * min(max(ended, default=0), 20 * usual + 100)
        count = max(int(INPUTS / (1 + usual / SHORT_STEPS)), FEWEST_INPUTS)
        drawn, self._sampled = trial_inputs(calls.cases, syntax.parse(text), count, seed)
        self.inputs = [*drawn[: self._sampled], *aimed, *drawn[self._sampled :]]
        self._within = self._sampled + len(aimed)
        self.original = list(self.start(Variant({self._name: text})))
        self._types = {(case.callee, broad_type(case.want)) for case in calls.cases[:CASES_READ]}
        self._callees, self._regularities = {each for each, _ in self._types}, regularities(calls.cases)

    def probe(self, variant: Variant, cases: Sequence[Case]) -> Iterator[Outcome]:
        return self.calls.probe(variant.texts[self._name], cases, self.steps)

    def signs(self, outcomes: Outcomes, rivals: Sequence[Outcomes]) -> Iterator[Sign]:
        answerable = answered(rivals)
        raises = any(case.expects == "raises" for case in self.cases[:CASES_READ])
        failed = [at for at, each in enumerate(outcomes) if not (raises or gives_result(each))]
        # An input beyond the evident constraints may be invalid, unless both the program and a rival take it.
        fresh = [
            x for x in failed if gives_result(self.original[x]) and (x < self._within or x in answerable)
        ]
        lasting = [at for at in failed if not gives_result(self.original[at]) and at < self._within]
        if fresh:
            yield self.crash_sign("new crash", outcomes, fresh, True)
        if lasting:
            yield self.crash_sign("old crash", outcomes, lasting, not answerable.isdisjoint(lasting))
        yield from itertools.islice(self._oddities(outcomes[: self._within]), 1)
        if sampled := self._sampled:  # a right patch changes about as many results as there are failures
            changed = sum(behaviour(self.original[x]) != behaviour(outcomes[x]) for x in range(sampled))
            excess = changed / sampled - (len(self._root.failing) + 0.5) / (len(self._root.outcomes) + 1)
            yield Sign("wrong breadth", "", excess**2)

    def _oddities(self, outcomes: Outcomes) -> Iterator[Sign]:
        for case, new in zip(self.inputs, outcomes, strict=False):
            if new.actual is not UNSET and case.callee in self._callees:
                if (case.callee, broad_type(new.actual)) not in self._types:
                    yield Sign("type", f"{gives(case, new)}, unlike any expected result.")
                for rule, holds in tested(case, new.actual) if self._regularities else ():
                    if rule in self._regularities and not holds:
                        yield Sign("irregular", f"{gives(case, new)}, but every expected result {rule[0]}.")


def gives(case: Case, outcome: Outcome) -> str:
    return f"On {case.shown_input()} it gives {shown_result(outcome)}"


def answered(runs: Sequence[Outcomes]) -> set[int]:
    """The inputs for which any of these gives a result."""
    return {index for run in runs for index, each in enumerate(run) if gives_result(each)}


def gives_result(outcome: Outcome) -> bool:
    return outcome.status not in (RAISED, LIMIT)


def behaviour(outcome: Outcome) -> object:
    """Equal for results that a case could not tell apart."""
    if not gives_result(outcome):
        return None
    return outcome.checksum if outcome.actual is UNSET else repr(_loose(outcome.actual))


def _loose(value: object) -> object:
    if isinstance(value, float | bool):
        return float(f"{value:.7g}") if not float(value).is_integer() else int(value)
    return [_loose(item) for item in value] if isinstance(value, list | tuple) else value


def shown_result(outcome: Outcome) -> str:
    return "no result in time" if outcome.status == LIMIT else outcome.shown


def broad_type(value: object) -> type:
    return {bool: int, float: int, tuple: list, set: list}.get(type(value), type(value))
