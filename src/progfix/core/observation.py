"""What running a variant showed."""

import functools
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

from progfix.core.variant import Variant
from progfix.worker.errors.records import Fault, Field, Usage
from progfix.worker.layout import Statement
from progfix.worker.project.messages import FailedTest as FailedTest
from progfix.worker.project.messages import Timeline
from progfix.worker.tracer import Recording
from progfix.worker.tracer import Trace as Trace
from progfix.worker.values import UNSET
from progfix.worker.wire import LIMIT, PASSED, RAISED

T = TypeVar("T")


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
    deliberate: bool = False  # a replayed call ended at a `raise` or an `assert` in the source
    traces: Mapping[str, Trace] = field(default_factory=dict)
    partial: bool = False  # the traces stop before the run did, so any line may have run
    test: FailedTest | None = None
    usages: tuple[Usage, ...] = ()  # of libraries, by a failing test of the unpatched project
    errors: tuple[Fault, ...] = ()  # its exceptions and warnings, but for those that other cases have told
    fields: tuple[Field, ...] = ()  # of the project's Django models, if it failed

    @classmethod
    def reported(cls, report: NamedTuple, **rest: Any) -> Self:
        """With the fields that an outcome shares with a worker's report."""
        shared = {name: value for name, value in report._asdict().items() if name in cls.__match_args__}
        return cls(**shared, **rest)

    @property
    def passed(self) -> bool:
        return self.status == PASSED

    @property
    def error(self) -> str:
        """The name of the exception, if it raised one."""
        return self.shown.partition(":")[0] if self.status == RAISED else ""

    @property
    def endless(self) -> bool:
        """Its steps say nothing of what the case needs."""
        return self.status == LIMIT or self.shown.startswith("RecursionError")


@dataclass(frozen=True)
class GreenRun:
    """A failing test, followed on a version that passes it and on the variant."""

    test: str
    texts: Mapping[str, str]  # that version's, of the files that were followed
    green: Timeline
    red: Timeline
    cut_off: bool  # the green run went on beyond what was followed


@dataclass(frozen=True, eq=False)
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
    # The base's text of each editable file that the change touches; "" for a new file.
    old_texts: Mapping[str, str] = field(default_factory=dict)
    uncommitted: bool = False  # the base is HEAD
    reference: Mapping[str, str] = field(default_factory=dict)  # under pytest, the right texts of some files
    green: GreenRun | None = None
    of_tests: bool = False  # the cases are pytest's tests, which say more than those of a file

    @cached_property
    def failing(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.passed]

    @cached_property
    def passing(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.passed]

    @cached_property
    def lines_run(self) -> dict[str, set[int]]:
        """By file, the statements that failing cases ran."""
        found: dict[str, set[int]] = {}
        for outcome in self.failing:
            for file, trace in outcome.traces.items():
                found.setdefault(file, set()).update(trace.visits)
        return found


def per_observation(compute: Callable[[Observation], T]) -> Callable[[Observation], T]:
    """The result lasts as long as the observation, so it must not refer to it."""
    known: dict[int, T] = {}

    @functools.wraps(compute)
    def cached(observation: Observation) -> T:
        if id(observation) not in known:
            known[id(observation)] = compute(observation)
            weakref.finalize(observation, known.pop, id(observation))
        return known[id(observation)]

    return cached


class Types:
    """Gathers the types that were seen over the cases of one observation."""

    def __init__(self) -> None:
        self.kinds: dict[str, list[tuple[int, str, str]]] = {}
        self.attributes: dict[str, list[str]] = {}

    def traces(self, recording: Recording | None) -> dict[str, Trace]:
        if recording is None:
            return {}
        self.attributes |= recording.attributes
        for name, kinds in recording.kinds.items():
            self.kinds.setdefault(name, []).extend(kinds)
        return recording.files
