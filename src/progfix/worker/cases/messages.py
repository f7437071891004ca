"""What the controller and a case file's worker say to each other."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..errors.records import Fault
from ..holes import Slot as Slot
from ..tracer import Recording
from ..verdicts import Measure, Verdict
from ..wire import Task

UNTRACED, COVERAGE, STATES = range(3)


class CaseData(NamedTuple):
    """See `progfix.core.case.Case` for the fields."""

    form: str
    target: str
    payload: Any
    expects: str
    want: Any
    places: Mapping[float, int] | None


class Settings(NamedTuple):
    program: str  # its path
    name: str  # as the controller calls the file
    module: str
    text: str
    tolerance: float | None
    cases: list[CaseData]  # known by their index from then on
    ignore_prompts: bool = False
    room: int = 0  # if set, the cases come without answers, and results of up to this size are sent whole


class Limits(NamedTuple):
    steps: int
    seconds: float


class Trial(NamedTuple):
    case: int | CaseData
    limits: Limits


class Running(NamedTuple):
    text: str
    seed: int
    sets_as_arrays: bool
    trace: int = UNTRACED
    plain: bool = False  # compiled whole, and with no count of steps
    isolate: bool = False  # a case that could leave state gets a runner of its own


class Report(NamedTuple):
    measure: Measure
    steps: int
    seconds: float
    recording: Recording | None
    denial: str = ""
    shown: str = ""
    actual: Any = ...  # as built-in data, where it can be had
    raised_at: int = 0
    met_set: bool = False
    errors: tuple[Fault, ...] = ()
    whole: Any = ...  # see `Settings.room`; for an exception, the names of its classes


class Validating(NamedTuple):
    running: Running
    added: Sequence[CaseData]  # those that follow the cases of the settings
    panel: Mapping[int, Measure]  # failing cases, then passing ones
    limits: Mapping[int, Limits]
    usual: Limits  # for all other cases
    set_aside: set[int]
    holes: bool
    survey: bool = False


class Candidate(NamedTuple):
    start: int
    end: int
    text: str
    slot: Slot | None
    filling: str


class Opening(NamedTuple):
    """A site to build expressions for."""

    depth: int
    slot: Slot
    original: str
    leaves: Sequence[tuple[str, int]]  # texts and their sizes
    repeats: bool  # whether a case may reach it more than once


class Expression(NamedTuple):
    text: str
    cost: float
    tested: bool  # it is known to pass the cases that reach it


RUN: Task[Running, Trial, Report] = Task("run")
VALIDATE: Task[Validating, Candidate, Verdict] = Task("validate", waits=True)
SYNTHESISE: Task[Validating, Opening, list[Expression]] = Task("synthesise")
