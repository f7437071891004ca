"""The seam through which cases are run: what may be asked of a suite, and what it answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from progfix.core.case import Case
from progfix.core.files import SourceFile
from progfix.core.observation import Observation, Outcome
from progfix.core.results import Failure
from progfix.core.variant import Candidate, Variant
from progfix.worker.verdicts import Verdict as Verdict

LAST_CHANCE = 3  # chances are counted from 0; the last has the user's whole time limit


@dataclass(frozen=True)
class Baseline:
    """How the unpatched program does."""

    cases: int  # less those set aside
    failing: int
    first_failure: Failure | None
    notes: tuple[str, ...] = ()  # such as which cases were set aside, and why
    seconds: float | None = None  # one run of every case, if that is known apart from start-up and time-outs
    set_aside: tuple[str, ...] = ()  # cases that a patch is not held to, so that it may leave them failing


class Calls(Protocol):
    """Inputs that can be replayed and varied. Synthesis, rivals and references rest on them."""

    file: SourceFile  # which holds what is called
    cases: list[Case]  # the calls, with what each should give; `Outcome.case` indexes them

    def probe(self, text: str, cases: Sequence[Case], steps: int, trace: bool = False) -> Iterator[Outcome]:
        """Run any text of the file on any cases, which the outcomes number from 0. `trace` adds coverage."""

    def synthesise(
        self, observation: Observation, requests: Sequence[Any]
    ) -> Iterator[list[tuple[str, float, bool]]]:
        """For each request, expressions, their costs, and whether each gave the values that were needed."""

    def add(self, case: Case) -> None:
        """Take on one more case, such as an answer from the user or a reference."""

    def describe(self, outcome: Outcome) -> Failure: ...


class Unreplayable(Exception):
    """The tests' calls cannot be made again, or not with the same results."""


class Replays(Protocol):
    """Calls that are known only by watching tests. Recording and replaying raise Unreplayable."""

    answers: list[Case]  # the user's, which every patch is held to

    def record(self, variant: Variant) -> list[Case]:
        """The calls that lead the tests to a variant's edits, with no answers."""

    def replay(self, variant: Variant, cases: Sequence[Case], steps: int) -> Sequence[Outcome]:
        """Run a variant on those calls, or on others with their literals changed."""

    def as_test(self, case: Case) -> str:
        """A test that stands for a call and its answer."""


class Suite(Protocol):
    """Methods that wait for workers raise OutOfTime when the clock says so."""

    files: dict[str, SourceFile]  # those that may be edited, by name
    calls: Calls | None  # if it has any to replay

    def replays(self) -> Replays | None:
        """Where there are no `calls`, a way to record some once a patch passes, if that is safe."""

    def baseline(self) -> Baseline:
        """Run the unpatched program. This comes first. It may stop soon after the first failing case."""

    def widen(self) -> Baseline | None:
        """Run the cases that the baseline left out, as far as time allows. None if nothing new is known."""

    def observe(self, variant: Variant, sample: int = 200) -> Observation:
        """Trace a variant on about so many cases."""

    def observe_each(self, variants: Sequence[Variant], sample: int) -> Iterator[Observation]:
        """Trace several edited variants. A suite may start on them all at once."""

    def effort(self, observation: Observation) -> float:
        """What one candidate costs, where a call of a small function is 1. It never depends on a clock."""

    def validate(
        self, observation: Observation, candidates: Sequence[Candidate], survey: bool, chance: int = 0
    ) -> Iterator[Verdict]:
        """Start on the candidates at once, and yield their verdicts in order."""

    def confirm(self, variant: Variant, excused: Sequence[Outcome] = ()) -> bool:
        """Whether the final text passes every case but the excused in a fresh process, with no short cut."""

    def abandon(self) -> None:
        """Drop the work in hand, after OutOfTime or an interrupt. The suite stays usable."""

    def close(self) -> None:
        """End every worker. Safe at any moment, and twice."""
