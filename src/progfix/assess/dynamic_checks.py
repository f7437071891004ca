"""What can be said against a patch from how it runs on generated inputs."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from progfix.assess.model import Sign
from progfix.assess.regularities import Regularities
from progfix.core.case import Case
from progfix.core.observation import Observation, Outcome
from progfix.core.suite import Calls
from progfix.core.variant import Variant
from progfix.inputs.similar import trial_inputs
from progfix.program.layout import statements_of
from progfix.worker.values import UNSET
from progfix.worker.wire import LIMIT, RAISED
from progfix_mutators.code import syntax

INPUTS, FEWEST_INPUTS = 72, 12
STEP_FACTOR, STEP_SLACK = 8, 700
TRACED_STEPS = 150  # coverage of longer runs costs more than it tells
GIVEN_RERUN, CASES_READ = 16, 200

REFUTED = "refuted"  # the kind of sign that rules a patch out


class Trial(ABC):
    """Generated inputs, and how the unpatched program does on them."""

    cases: Sequence[Case]  # those that the inputs are like
    inputs: list[Case]
    steps: int  # allowed for each

    @abstractmethod
    def start(self, variant: Variant) -> Iterator[Outcome]:
        """Outcomes for the inputs, and then for some given cases."""

    @abstractmethod
    def probe(self, variant: Variant, cases: Sequence[Case]) -> Iterator[Outcome]: ...

    @abstractmethod
    def signs(
        self, variant: Variant, outcomes: Sequence[Outcome], rivals: Sequence[Sequence[Outcome]]
    ) -> Iterator[Sign]:
        """`rivals` holds the outcomes of every patch that passes."""

    def shows(self, behaviours: tuple[object, ...]) -> bool:
        """Whether these results show what a patch changes. If not, they make no two patches alike."""
        return True

    def written(self, case: Case) -> str:
        """What the user would add to their cases."""
        return case.as_line()


class CaseTrial(Trial):
    """A trial on inputs like those of a case file."""

    def __init__(self, calls: Calls, root: Observation, seed: int, aimed: Sequence[Case] = ()) -> None:
        """`aimed` inputs were chosen for the edges of some patch, so they are no fair sample."""
        self.calls, self.cases, self._root, self._name = calls, calls.cases, root, calls.file.name
        text = calls.file.text
        ended = [each.steps for each in root.outcomes if not each.endless]
        usual = sorted(ended)[len(ended) // 2] if ended else 0
        self.steps = STEP_SLACK + STEP_FACTOR * min(max(ended, default=0), 20 * usual + 100)
        self._traced = usual < TRACED_STEPS
        count = max(int(INPUTS / (1 + usual / TRACED_STEPS)), FEWEST_INPUTS)
        drawn, self._sampled = trial_inputs(calls.cases, syntax.parse(text), count, seed)
        self.inputs = [*drawn[: self._sampled], *aimed, *drawn[self._sampled :]]
        self._within = self._sampled + len(aimed)
        self._given = [calls.cases[each.case] for each in root.outcomes[:GIVEN_RERUN]] if self._traced else []
        outcomes = list(self.start(Variant({self._name: text})))
        self.original = outcomes[: len(self.inputs)]
        self._dead = self._unreached(text, outcomes)
        by_entry: dict[str, list[Case]] = {}
        for case in calls.cases[:CASES_READ]:
            by_entry.setdefault(_entry(case), []).append(case)
        self._types = {entry: {broad_type(case.want) for case in cases} for entry, cases in by_entry.items()}
        self._regularities = {entry: Regularities(cases) for entry, cases in by_entry.items()}

    def start(self, variant: Variant) -> Iterator[Outcome]:
        return self.calls.probe(
            variant.texts[self._name], [*self.inputs, *self._given], self.steps, self._traced
        )

    def probe(self, variant: Variant, cases: Sequence[Case]) -> Iterator[Outcome]:
        return self.calls.probe(variant.texts[self._name], cases, self.steps)

    def signs(
        self, variant: Variant, outcomes: Sequence[Outcome], rivals: Sequence[Sequence[Outcome]]
    ) -> Iterator[Sign]:
        text, count, answerable = variant.texts[self._name], len(self.inputs), answered(rivals)
        rows = list(zip(range(count), self.inputs, self.original, outcomes, strict=False))
        raises = any(case.expects == "raises" for case in self.calls.cases[:CASES_READ])
        failed = [
            (index, case, old, new) for index, case, old, new in rows if not gives_result(new) and not raises
        ]
        # An input beyond the evident constraints may be invalid, unless both the program and a rival take it.
        failed = [
            row for row in failed if row[0] < self._within or (row[0] in answerable and gives_result(row[2]))
        ]
        fresh = [row for row in failed if gives_result(row[2])]
        lasting = [row for row in failed if not gives_result(row[2])]
        for group, kind in ((fresh, "new crash"), (lasting, "old crash")):
            if group:
                _, case, _, new = group[0]
                avoidable = any(index in answerable for index, *_ in group)
                yield crash_sign(kind, case, new, len(group) / count, avoidable or group is fresh)
        for _, case, _, new in rows[: self._within]:
            if new.actual is UNSET or (entry := _entry(case)) not in self._types:
                continue
            if broad_type(new.actual) not in self._types[entry]:
                yield Sign(
                    "type", f"On {case.shown_input()} it gives {new.shown}, unlike any expected result."
                )
                break
            if broken := self._regularities[entry].broken_by(case, new.actual):
                sentence = (
                    f"On {case.shown_input()} it gives {new.shown}, though every expected result {broken}."
                )
                yield Sign("irregular", sentence)
                break
        if (extra := self._unreached(text, outcomes) - self._dead) > 0:
            yield Sign("dead", "Some code that used to run is never reached now.", min(extra, 2))
        if self._sampled:
            changed = (
                sum(behaviour(old) != behaviour(new) for _, _, old, new in rows[: self._sampled])
                / self._sampled
            )
            failing = (len(self._root.failing) + 0.5) / (len(self._root.outcomes) + 1)
            yield Sign("wider" if changed > failing else "narrower", "", (changed - failing) ** 2)

    def _unreached(self, text: str, outcomes: Sequence[Outcome]) -> int:
        if not self._traced or any(each.partial for each in outcomes):
            return 0
        reached = {line for each in outcomes for trace in each.traces.values() for line in trace.visits}
        return len(statements_of(text).keys() - reached)


def crash_sign(kind: str, case: Case, outcome: Outcome, share: float, avoidable: bool) -> Sign:
    """For a share of the inputs, of which this case is the first."""
    weight = (0.6 + 2 * math.sqrt(share)) * (1 if avoidable else 0.4)
    return Sign(kind, f"On {case.shown_input()} it gives {shown_result(outcome)}.", weight)


def answered(runs: Sequence[Sequence[Outcome]]) -> set[int]:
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


def _entry(case: Case) -> str:
    return case.target.partition("(")[0]


def broad_type(value: object) -> type:
    return {bool: int, float: int, tuple: list, set: list}.get(type(value), type(value))
