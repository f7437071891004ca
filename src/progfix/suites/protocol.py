"""What the localiser and the search may ask of a suite, and the values that they get back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from progfix.program import SourceFile
from progfix.results import Failure
from progfix.worker.layout import Statement
from progfix.worker.values import UNSET
from progfix.worker.wire import LIMIT, PASSED

if TYPE_CHECKING:  # workers start before libcst is loaded
    from progfix_mutators import Edit

LAST_CHANCE = 3  # chances are counted from 0; the last has the user's whole time limit


@dataclass(frozen=True, slots=True)
class Candidate:
    """An edit to one file of some variant."""

    file: str
    edit: Edit


@dataclass(frozen=True)
class Variant:
    """The user's program after some edits, each made to the text that the one before it left."""

    texts: Mapping[str, str]  # every file that may be edited, by name
    steps: tuple[Candidate, ...] = ()

    def after(self, candidate: Candidate) -> Variant:
        text = candidate.edit.apply(self.texts[candidate.file])
        return Variant({**self.texts, candidate.file: text}, (*self.steps, candidate))


@dataclass(frozen=True, slots=True)
class Trace:
    """What one case did in one file. Lines are the first lines of statements."""

    visits: Mapping[int, int]
    last_seen: Mapping[int, int]  # larger is later, across the files of one case
    states: Mapping[int, tuple[Any, ...]]  # `values.summary` of each of `Statement.watched`, after it
    arcs: set[tuple[int, int]]


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one case went."""

    case: int
    status: str  # PASSED, WRONG, RAISED or LIMIT
    fitness: float = 0.0
    checksum: int = 0  # equal for equal results
    steps: int = 0
    seconds: float = 0.0
    shown: str = ""  # the result or the exception, for the user
    actual: Any = UNSET  # as built-in data, where it can be had
    expected: Any = UNSET
    stack: tuple[tuple[str, int], ...] = ()  # an exception's way through the source, innermost last
    denial: str = ""
    traces: Mapping[str, Trace] = field(default_factory=dict)
    partial: bool = False  # the traces stop before the run did, so any line may have run

    @property
    def passed(self) -> bool:
        return self.status == PASSED

    @property
    def endless(self) -> bool:
        """Its steps say nothing of what the case needs."""
        return self.status == LIMIT or self.shown.startswith("RecursionError")


@dataclass(frozen=True)
class Observation:
    """A variant, traced on the failing cases and on enough passing ones to compare them with."""

    variant: Variant
    outcomes: Sequence[Outcome]
    statements: Mapping[str, Mapping[int, Statement]]  # for each file that a case ran
    kinds: Mapping[str, Sequence[tuple[int, str, str]]]  # by file: line, name, `values.kind`
    attributes: Mapping[str, Sequence[str]]  # by type name; see `values.attributes`
    material: Sequence[Any] = ()  # values in the failing cases' inputs
    # Evidence that only this kind of suite has, from 0 to 1, by (file, line).
    hints: Mapping[tuple[str, int], float] = field(default_factory=dict)

    @cached_property
    def failing(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.passed]

    @cached_property
    def passing(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.passed]


@dataclass(frozen=True, slots=True)
class Verdict:
    status: str  # PASSED every case; WRONG; INVALID; or LIMIT, having failed no case before that
    how: str  # RUN, MERGED or RULED_OUT
    cleared: int = 0  # cases passed before the first that was not
    # The rest is measured only by a survey, against the variant that was edited.
    gain: float = 0.0  # in fitness, summed over the cases run
    fixed: int = 0  # cases that now pass, less those that no longer do
    behaviour: int = 0  # equal for equal results; 0 if nothing changed that could lead on


@dataclass(frozen=True)
class Baseline:
    """How the unpatched program does."""

    cases: int  # less those set aside
    failing: int
    first_failure: Failure | None
    notes: tuple[str, ...] = ()  # such as which cases were set aside, and why
    seconds: float | None = None  # one run of every case, if that is known apart from start-up and time-outs


class Suite(Protocol):
    """Methods that wait for workers raise OutOfTime when the clock says so."""

    @property
    def files(self) -> Mapping[str, SourceFile]:
        """The files that may be edited, by name."""

    def baseline(self) -> Baseline:
        """Run the unpatched program. This comes first."""

    def observe(self, variant: Variant, sample: int = 200) -> Observation:
        """Trace a variant on about so many cases."""

    def effort(self, observation: Observation) -> float:
        """What one candidate costs, where a call of a small function is 1. It never depends on a clock."""

    def validate(
        self, observation: Observation, candidates: Sequence[Candidate], survey: bool, chance: int = 0
    ) -> Iterator[Verdict]:
        """Start on the candidates at once, and yield their verdicts in order."""

    def confirm(self, variant: Variant) -> bool:
        """Whether the final text passes every case in a fresh process, with no short cuts."""

    def abandon(self) -> None:
        """Drop the work in hand, after OutOfTime or an interrupt. The suite stays usable."""

    def close(self) -> None:
        """End every worker. Safe at any moment, and twice."""
