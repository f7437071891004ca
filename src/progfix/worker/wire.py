"""What the controller and a worker say to each other: frames of typed records, and a shared cell.

The records of each kind of worker are in its own `messages` module, which both ends import.
"""

from __future__ import annotations

import builtins
import functools
import importlib
import io
import mmap
import os
import pickle
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

globals()["__builtins__"] = vars(builtins).copy()  # out of the program's reach

PROTOCOL = 5  # of pickle: the newest that every supported interpreter reads
PACKAGES = ("progfix.worker.", "_progfix_worker.")  # this package, as each end names it
BUILT_IN = {"Ellipsis": Ellipsis, "complex": complex}  # plain data that pickle refers to by name
MARK = b"\xf7progfix"  # starts each frame, so that what else reaches a pipe can be skipped
CELL_BYTES = 56
REQUEST, ITEM, DEADLINE, LITTERED, FORKS, MEMORY, WATCHED = range(7)  # the cell's fields
IDLE = -1

# How a case ended.
PASSED, WRONG, RAISED, LIMIT = "passed", "wrong", "raised", "limit"
# A verdict may also say that the candidate does not compile.
INVALID = "invalid"
# How a verdict was reached.
RUN, MERGED, RULED_OUT = "run", "merged", "ruled out"
# Why a runner died, when it was not a crash.
OUT_OF_TIME, OUT_OF_ROOM = "ran out of time", "took too much memory or printed too much"
# Our own code failed after user code had run, which need not have been the last item's.
BROKE = "broke the process that ran it"


Parameters = TypeVar("Parameters")
Item = TypeVar("Item")
Result = TypeVar("Result")
Items = list[tuple[int, Item]]  # each with its number
Results = Iterator[tuple[int, Result]]
Handler = tuple[str, Callable[[Any, Items[Any]], Results[Any]]]


class Task(Generic[Parameters, Item, Result]):
    """Something that a worker does for each item of a batch. Both ends are checked against its types."""

    def __init__(self, name: str, waits: bool = False) -> None:
        """One that waits goes behind all others: it keeps workers busy while the search needs no answer."""
        self.name, self.waits = name, waits

    def by(self, function: Callable[[Parameters, Items[Item]], Results[Result]]) -> Handler:
        return self.name, function


class Context(NamedTuple):
    """What a worker is started with."""

    kind: str  # the package that holds its host
    root: str
    copy: bool  # whether the root's files are copied, or linked
    memory: int
    network: bool
    writable: list[str]
    settings: Any  # the record that the host's `main` takes
    concealed: tuple[str, ...] = ()  # if there are any, the worker reads only what a submission may
    readable: tuple[str, ...] = ()


class Request(NamedTuple):
    number: int
    task: str
    parameters: Any
    items: Items[Any]


class Answer(NamedTuple):
    """The results of some of a request's items."""

    request: int
    results: Items[Any]


class Progress(NamedTuple):
    """How many tests an item that runs them all has finished."""

    done: int


class Death(NamedTuple):
    request: int
    item: int  # IDLE if none was running
    cause: str


class Failure(NamedTuple):
    """An exception in the worker's own code."""

    traceback: str
    ours: bool  # nothing shows that the system or the code under test caused it
    fatal: bool  # otherwise a Death follows, and a new runner


class _Reader(pickle.Unpickler):
    """Builds plain data and this package's records, and nothing else that a candidate might send."""

    def find_class(self, module: str, name: str) -> Any:
        return BUILT_IN[name] if module == "builtins" and name in BUILT_IN else _record(module, name)


@functools.cache
def _record(module: str, name: str) -> type:
    for package in PACKAGES:
        if module.startswith(package):
            found = getattr(importlib.import_module(f".{module.removeprefix(package)}", __package__), name)
            if isinstance(found, type) and issubclass(found, tuple):
                return found
    raise pickle.UnpicklingError(f"{module}.{name} is not a record")


def dumps(value: object) -> bytes:
    return pickle.dumps(value, PROTOCOL)


def loads(data: bytes) -> Any:
    return _Reader(io.BytesIO(data)).load()


def send(fd: int, message: Request | Answer | Progress | Death | Failure) -> None:
    body = dumps(message)
    pending = memoryview(MARK + len(body).to_bytes(8, "little") + body)
    while pending:
        pending = pending[os.write(fd, pending) :]


def receive(fd: int) -> Any:
    """Read one frame and not a byte more, so that the next runner can go on from here."""
    head = _read(fd, len(MARK) + 8)
    while not head.startswith(MARK):
        skipped = head.find(MARK[:1], 1) % (len(head) + 1)
        head = head[skipped:] + _read(fd, skipped)
    return loads(_read(fd, int.from_bytes(head[len(MARK) :], "little")))


def _read(fd: int, count: int) -> bytes:
    parts = []
    while count:
        part = os.read(fd, min(count, 1 << 20))
        if not part:
            raise EOFError
        parts.append(part)
        count -= len(part)
    return b"".join(parts)


def open_cell(folder: str) -> memoryview[float]:
    """Where a runner notes what it is doing, so that its death can be blamed on one item."""
    with open(os.path.join(folder, "cell"), "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), CELL_BYTES)).cast("d")
