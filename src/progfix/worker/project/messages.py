"""What the controller and a pytest project's worker say to each other."""

# ruff: noqa: RUF012 (nothing changes a record, so its defaults can be shared)
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..errors.records import Fault, Field, Usage
from ..holes import Slot
from ..layout import Statement
from ..syntax import Span
from ..tracer import Recording
from ..verdicts import Measure, Verdict
from ..wire import PASSED, Task

UNTRACED, CALLS, LINES, CLOCKS, TIMELINE = range(5)
# A warm worker forks its runners from one session. A resident one has a session in each runner, for
# projects whose threads would not survive a fork. A cold one starts a session for every run.
WARM, RESIDENT, COLD = range(3)
COPY = "<progfix copy>"  # stands for the worker's copy of the root in pytest's arguments
SKIPPED = "it was skipped"
IN_COLLECTION, IN_SET_UP = (0,), (1,)  # how the reach of a test starts, if it failed there
RESULT, EXCEPTION = "the result", "the exception"  # of a statement; no variable has these names
FORK_SECONDS = 0.03  # a little more than a fork of a session costs, with the pages that it then copies

Place = tuple[str, int]  # a source file, as the controller names it, and a line
Import = tuple[str, str]  # a name, and the module to import it from
Lines = Mapping[str, set[int]]  # by file


class Source(NamedTuple):
    path: str  # from the root
    encoding: str


class Settings(NamedTuple):
    mode: int
    args: list[str]  # pytest's
    folder: str  # where pytest starts; this and the next two are relative to the root
    import_roots: list[str]
    loose_folders: list[str]
    pythonpath: list[str]
    sources: Mapping[str, Source]
    import_seconds: float
    overlay: Mapping[str, bytes]  # what the copy holds in place of the user's files, by path from the root
    spare_libraries: Sequence[str]  # where pytest is, if the project need not have it
    bytecode: Mapping[bytes, bytes] = {}  # these two are as an inventory gave them
    libraries: Sequence[str] = ()


class Limit(NamedTuple):
    cpu: float  # seconds before an exception
    kill: float  # seconds before the runner is killed
    most: float = 0.0  # seconds in all, for a test that keeps making new calls of the source


class Staging(NamedTuple):
    """A variant, and what it takes to run it. The defaults describe the unpatched project."""

    seed: int
    import_limit: Limit
    collect_seconds: float
    texts: Mapping[str, str] = {}  # of the files that the variant or a candidate edits
    originals: Mapping[str, str] = {}  # of the files that the variant changed
    cuts: Mapping[str, Sequence[Span]] = {}
    files: Sequence[str] = ()  # those whose state the tests may change
    failing: Sequence[str] = ()
    controls: Mapping[str, Limit] = {}  # a few tests that pass
    preludes: Mapping[str, Sequence[str]] = {}  # by test, others that must run first
    hurried: frozenset[str] = frozenset()  # tests whose sleeps are skipped
    unstarted: frozenset[str] = frozenset()  # red tests whose fixtures fail
    children: bool = False  # tests start processes or load modules again, and so read the disk


class Allowance(NamedTuple):
    """How far a run goes. The test that uses it up is the last."""

    tests: float = math.inf
    calls: float = math.inf
    seconds: float = math.inf
    after_red: bool = False  # it counts from the first failure, and not from the start


class Circumstance(NamedTuple):
    """Surroundings other than the user's."""

    variables: Mapping[str, str | None] = {}  # None unsets one
    days_ago: int = 0
    folder: str = ""  # the working one, from the root


class Running(NamedTuple):
    staging: Staging
    trace: int = UNTRACED
    statements: Mapping[str, dict[int, Statement]] = {}  # of the files to trace by line
    together: bool = False  # the tests share their state and fixtures, as in a plain run
    patience: float = math.inf  # how many may run out of time before the rest get less of it
    allowance: Allowance = Allowance()


class Trial(NamedTuple):
    nodeid: str
    limit: Limit
    events: int = 0  # to trace
    visits: int | None = None  # of each statement, after which to record values, for a test that passed
    circumstance: Circumstance | None = None  # a cold worker takes the first trial's for all


class Called(NamedTuple):
    functions: set[Place]  # of the source, by first line
    calls: int  # of any kind
    # If the test failed, what the project's code that it called takes from its surroundings, or may:
    variables: Sequence[str] = ()  # of the environment
    names: frozenset[str] = frozenset()
    texts: Sequence[str] = ()  # its short strings, the source's first


class FailedTest(NamedTuple):
    """Where a failing test is, and what it saw. A line is 0 where there is none."""

    nodeid: str
    path: str  # absolute, in the user's own folder
    line: int  # of its def, or of its first decorator
    failed_at: int  # the line of that file at which it failed
    helper: tuple[str, int] | None = None  # the path and line at which a helper of the test's failed
    values: Mapping[str, Any] = {}  # its local variables, those that are built-in data
    # The latest exception that came through the source, even if `pytest.raises(match=)` then failed on it.
    error: str = ""  # its class
    message: str = ""


class Frame(NamedTuple):
    """A call of a function that is followed."""

    caller: int | None  # the nearest such call around it, by its number
    file: str
    line: int  # of its def


class Visit(NamedTuple):
    frame: int
    line: int
    values: dict[str, str]  # of what the statement names, after it


class Timeline(NamedTuple):
    frames: list[Frame]
    visits: list[Visit]  # in the order in which they ended


class Report(NamedTuple):
    """How one test went."""

    measure: Measure
    skipped: bool = False
    cpu: float = 0.0
    wall: float = 0.0
    child: bool = False  # it started a process
    progress: float = 0.0  # how far it got, from 0 to 1
    ran: bool = True  # false if the run's allowance ended before it
    # If it was traced:
    called: Called | None = None
    recording: Recording | None = None
    timeline: Timeline | None = None
    last: Lines = {}  # what ran for the last assertion that it reached
    earlier: Lines = {}
    in_children: Sequence[Place] = ()  # in the order of their first visits
    imported: Lines | None = None  # what ran at import, from a cold worker
    hurried: bool = False  # it skipped sleeps, and read no clock that would show it
    errors: tuple[Fault, ...] = ()
    usages: tuple[Usage, ...] = ()
    fields: tuple[Field, ...] = ()
    # If it failed:
    shown: str = ""
    wanted: str = ""
    expected: Any = ...
    actual: Any = ...
    stack: tuple[Place, ...] = ()
    test: FailedTest | None = None
    statement: str = ""
    names: frozenset[str] = frozenset()  # in that statement
    material: Sequence[Any] = ()
    denial: str = ""
    missing: str | None = None  # a module that could not be found
    similar: str = ""  # a module that the source may have meant instead
    unparsed: str | None = None  # a source file that Python rejected
    fixture: str | None = None  # a fixture that could not be found
    unmigrated: str = ""  # the change to a model that its error speaks of, and that no migration makes

    @property
    def status(self) -> str:
        return self.measure.status

    @property
    def passed(self) -> bool:
        return self.status == PASSED and not self.skipped

    @property
    def failed(self) -> bool:
        return self.status != PASSED


class Inventory(NamedTuple):
    """What was collected, and what went wrong in collecting."""

    lack: str = ""  # what keeps this interpreter from running pytest
    complaint: str = ""  # what pytest said, if it refused its arguments or settings
    tests: Sequence[str] = ()
    last_failed: Sequence[str] = ()  # those of them that pytest's cache holds for red
    errors: Mapping[str, Report] = {}  # by the collector's node id; "" stands for everything
    imported: Lines = {}
    test_files: Sequence[str] = ()  # sources from which tests were collected
    denied: Mapping[str, str] = {}  # collectors that were skipped after a denial, with that denial
    variables: Sequence[str] = ()  # of the environment, that the project read meanwhile
    threads: bool = False  # collecting left some running
    bytecode: Mapping[bytes, bytes] = {}  # opaque to the controller
    libraries: Sequence[str] = ()  # those that can be loaded ahead of the project
    originals: Sequence[str] = ()  # modules that were loaded from the user's own folder


class FileEdit(NamedTuple):
    file: str
    start: int
    end: int
    text: str
    span: Span | None  # None if it touches no function
    slot: Slot | None = None
    filling: str = ""


class Covering(NamedTuple):
    """The tests that run some edited functions."""

    failing: list[str]  # one for each cause
    others: dict[str, None]  # in order


class Candidate(NamedTuple):
    edits: tuple[FileEdit, ...]  # each in a file of its own
    covering: Covering


class FailedImport(NamedTuple):
    path: str  # of a test file or a conftest file, in the user's own folder
    shown: str
    reach: tuple[int, ...]


class Validating(NamedTuple):
    staging: Staging
    everything: dict[str, None]  # the other tests, for an edit that runs at import
    base: Mapping[str, Measure]
    limits: Mapping[str, Limit]
    usual: Limit  # for all other tests
    survey: bool
    failed_import: FailedImport | None  # what keeps the first failing test from being collected
    sharing: bool = False  # candidates may share their runs of the failing tests
    forked: frozenset[str] = frozenset()  # failing tests that take so long that a fork may be quicker


class Confirming(NamedTuple):
    texts: Mapping[str, str]
    seconds: float
    set_aside: set[str]


class Confirmed(NamedTuple):
    """How an ordinary run went."""

    failed: str | None  # the first test or collector that did
    passed: set[str]
    status: int  # pytest's, unless an error that was set aside explains it
    denial: str  # the last thing that it was not allowed to do


class Watching(NamedTuple):
    """Tests whose calls are to be recorded."""

    staging: Staging
    tests: Mapping[str, Limit]
    patched: frozenset[tuple[str, str]]  # files and bare names of functions; empty for an edit outside any


class Call(NamedTuple):
    function: str  # its qualified name
    code: str  # an expression that makes the call again
    imports: frozenset[Import]


class Replaying(NamedTuple):
    staging: Staging
    modules: Mapping[str, str]  # by the name that each supplies
    steps: int  # lines of the source that one call may run


class Replayed(NamedTuple):
    status: str
    steps: int
    shown: str = ""
    actual: Any = ...
    error: Import | None = None
    deliberate: bool = False  # the error came from a `raise` or an `assert` in the source


# A result of None says that a warm session cannot run the variant. A cold one can run and validate it.
COLLECT: Task[Staging, None, Inventory] = Task("collect")
RUN: Task[Running, Trial, Report | None] = Task("run")
VALIDATE: Task[Validating, Candidate, Verdict | None] = Task("validate", waits=True)
CONFIRM: Task[Confirming, None, Confirmed] = Task("confirm")
RECORD: Task[Watching, None, list[Call] | None] = Task("record")
REPLAY: Task[Replaying, Sequence[str], list[Replayed] | None] = Task("replay")
