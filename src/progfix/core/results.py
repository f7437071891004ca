"""What `repair` and `locate` return, and what they tell a front end on the way."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Literal, Self

from progfix.core.case import Case
from progfix.core.errors import InputError
from progfix.core.files import SourceFile, replace_all

Confidence = Literal["high", "medium", "low"]
Stop = Literal["found", "undecided", "budget", "exhausted", "unlikely", "outdated", "interrupted"]
# Of progress: a fit to the live variables, how near results come, how far failing tests get, or how much
# of the state agrees with a green run.
Measure = Literal["fit", "nearness", "reach", "agreement"]


@dataclass(frozen=True)
class Failure:
    """A failing case."""

    case: str
    input: str
    expected: str
    actual: str
    advice: str = ""  # such as the flag that would lift a denial


@dataclass(frozen=True)
class RankedLine:
    file: str
    line: int
    score: float  # from 0 to 1
    reason: str = ""
    values: str = ""  # of its variables in a failing case; only for the first few lines


@dataclass(frozen=True)
class LineValues:
    """What a line left in its variables, the last time that the first failing case ran it."""

    file: str
    line: int
    times: int
    values: str


@dataclass(frozen=True)
class Cause:
    """Failing tests that one fault could explain."""

    summary: str
    tests: tuple[str, ...]


@dataclass(frozen=True)
class ProgressPoint:
    file: str
    line: int
    value: float  # from 0 to 1
    dip: bool = False  # it fell here by more than sampling noise


@dataclass(frozen=True)
class Progress:
    points: tuple[ProgressPoint, ...] = ()
    measure: Measure = "nearness"

    @property
    def monotone(self) -> bool:
        return not any(point.dip for point in self.points)


@dataclass(frozen=True)
class Parting:
    """A line after which a failing test's run differs from its run on a version that passes it."""

    file: str
    line: int
    name: str  # a variable, "the result", "the exception" or "the next line"
    old: str
    new: str


@dataclass(frozen=True)
class Change:
    """One edit of a patch."""

    file: str
    line: int
    family: str
    description: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.description}"


@dataclass(frozen=True)
class Stage:
    """The program on the way to a patch."""

    progress: Progress
    sources: Mapping[str, str] = field(repr=False)  # the files that are changed so far


@dataclass(frozen=True)
class Patch:
    diff: bytes  # in the files' own encodings, as `git apply` needs it
    changes: tuple[Change, ...]
    progress: Progress = Progress()
    doubts: tuple[str, ...] = ()
    # Each changed file as it was read, with its new text.
    _rewrites: tuple[tuple[SourceFile, str], ...] = field(default=(), repr=False, compare=False)
    stages: tuple[Stage, ...] = field(default=(), repr=False)  # after each change but the last
    undoes: bool = False  # it takes back a change that looks deliberate
    confidence: Confidence | None = None  # only the proposed patch has one

    @property
    def objection(self) -> str:
        """Why `apply` will not write it, or "" if it will."""
        if self.undoes:
            return "it undoes a change that you may have meant"
        if self.confidence is None:
            return "it is only a partial patch or an alternative"
        return "the confidence in it is low" if self.confidence == "low" else ""

    def apply(self) -> None:
        """Write every file or none. Raises InputError on an objection, or if a file cannot be replaced."""
        if self.objection:
            raise InputError(f"the patch was not applied, since {self.objection}; `git apply` takes its diff")
        replace_all(self._rewrites)


@dataclass(frozen=True)
class Answer:
    result: str
    case_line: str  # what to add to the case file or the tests if this is the right result; may be empty


@dataclass(frozen=True)
class Question:
    """An input on which passing patches disagree. The first answer is the proposed patch's."""

    input: str
    answers: tuple[Answer, ...]


@dataclass(frozen=True)
class Dispute:
    """A question, with what it takes to make a case of the answer."""

    question: Question
    case: Case  # the input alone
    cases: tuple[Case | None, ...]  # each answer as a case, where it can be written as one
    as_test: Callable[[Case], str] | None = None  # under pytest: the test that stands for an answer


@dataclass(frozen=True)
class Effort:
    """How many candidates were decided, by the way in which they were."""

    run: int = 0
    merged: int = 0  # shared another's run, for giving the same values
    ruled_out: int = 0  # did not compile, or could only raise given the types seen
    before_fix: int | None = None  # the place of the first passing candidate in the order tried

    @property
    def tried(self) -> int:
        return self.run + self.merged


@dataclass(frozen=True, kw_only=True)
class Result:
    cases: int = 0
    failing: int = 0
    first_failure: Failure | None = None
    ranking: tuple[RankedLine, ...] = ()
    progress: Progress = Progress()  # of the unpatched program
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict, repr=False)  # the ranked files' texts

    def noted(self, *notes: str) -> Self:
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))


@dataclass(frozen=True, kw_only=True)
class RepairResult(Result):
    status: Literal["repaired", "already_passing", "not_repaired"]
    patch: Patch | None = None
    confidence: Confidence | None = None
    evidence: tuple[str, ...] = ()  # the reason for the confidence, and then further sentences
    alternatives: tuple[Patch, ...] = ()  # others that pass, best first
    question: Question | None = None
    partial: Patch | None = None  # with no patch, the edits that came nearest
    stopped: Stop | None = None
    effort: Effort = Effort()
    causes: tuple[Cause, ...] = ()
    values: tuple[LineValues, ...] = ()
    still_failing: tuple[str, ...] = ()  # after `partial`, if that was asked for and confirmed
    set_aside: tuple[str, ...] = ()  # cases that no patch is held to; the notes say why


@dataclass(frozen=True, kw_only=True)
class LocateResult(Result):
    status: Literal["located", "already_passing"]
    partings: tuple[Parting, ...] = ()  # the first few, in the order in which they came
    explanation: str = ""  # such as "fails when `lo == hi` at line 7"


@dataclass(frozen=True, kw_only=True)
class Event:
    """What has been learnt so far. Each event repeats what still holds of the one before."""

    stage: Literal["running", "located", "searching", "confirming"]
    cases: int = 0
    failing: int = 0
    first_failure: Failure | None = None
    ranking: tuple[RankedLine, ...] = ()
    causes: tuple[Cause, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict, repr=False)  # the ranked files' texts
    effort: Effort = field(default_factory=Effort)
    done: int = 0  # how far a long run of the tests has come,
    total: int = 0  # and how many it holds; 0 if none is under way
    passing: int = 0  # patches found that pass every case

    @classmethod
    def located(cls, result: Result) -> Self:
        """With the fields that an event shares with a result."""
        shared = vars(result).keys() & {each.name for each in fields(cls)}
        return cls(stage="located", **{name: getattr(result, name) for name in shared})


Listener = Callable[[Event], object]  # called in the thread that runs the repair, which waits for it
