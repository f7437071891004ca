"""When a worker's own code raises, tell whether the code under test is to blame or progfix is."""

import _thread
import builtins
import os
import sys
from types import ModuleType

globals()["__builtins__"] = vars(builtins).copy()  # out of the program's reach

PACKAGE = __name__.partition(".")[0]
TRUSTED = sys.stdlib_module_names | {PACKAGE, "_pytest", "pluggy"}
EXHAUSTION = (OSError, EOFError, MemoryError, RecursionError)  # of descriptors, requests, memory or the stack


class Blame:
    """Made before any candidate runs, to remember the functions that our code relies on."""

    def __init__(self) -> None:
        self._modules = sys.modules
        self._ours = {name: each for name, each in sys.modules.items() if name.partition(".")[0] == PACKAGE}
        used = {
            each for ours in self._ours.values() for each in vars(ours).values() if type(each) is ModuleType
        }
        self._tables = [(vars(each), vars(each).copy()) for each in {builtins, os.path, *used}]
        self._threads = _thread._count()

    def is_ours(self, error: BaseException) -> bool:
        try:
            interrupted = not isinstance(error, Exception) or _thread._count() > self._threads
            return not (
                interrupted or isinstance(error, EXHAUSTION) or _ran_theirs(error) or self._tampered()
            )
        except BaseException:  # only a damaged interpreter fails here
            return False

    def _tampered(self) -> bool:
        if sys.modules is not self._modules or not self._ours.items() <= sys.modules.items():
            return True
        return any(
            _is_spoilt(value, table.get(name))
            for table, saved in self._tables
            for name, value in saved.items()
        )


def _is_spoilt(was: object, now: object) -> bool:
    """A function or a module is spoilt by any other, and data by a value of another type."""
    if now is was or was is None or _is_from(getattr(now, "__module__", ""), PACKAGE):
        return False
    return callable(was) or type(was) is ModuleType or type(now) is not type(was)


def _ran_theirs(error: BaseException) -> bool:
    """Such as a `__repr__`, a finalizer or a signal handler."""
    trace = error.__traceback__
    while trace:
        if not _is_from(trace.tb_frame.f_globals.get("__name__"), *TRUSTED):
            return True
        trace = trace.tb_next
    return False


def _is_from(module: object, *packages: str) -> bool:
    return str(module).partition(".")[0] in packages
