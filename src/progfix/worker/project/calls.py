"""What the controller and a worker say to each other of calls that are recorded and replayed."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..wire import Task
from .messages import Limit, Staging

Import = tuple[str, str]  # a name, and the module to import it from


class Recording(NamedTuple):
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


# The result is None where a warm session cannot run the variant.
RECORD: Task[Recording, None, list[Call] | None] = Task("record")
REPLAY: Task[Replaying, Sequence[str], list[Replayed] | None] = Task("replay")
