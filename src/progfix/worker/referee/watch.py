"""Watch what crosses the line between a submission and the tests, which have to share a process."""

import builtins
import contextlib
import doctest  # noqa: F401  # loaded now, so that it is among the watched modules
import functools
import inspect
import itertools
import operator
import os
import sys
import unittest
from types import FrameType
from typing import Any

import pytest

from .. import values
from ..mirror import beneath
from .messages import Rules

globals()["__builtins__"] = vars(builtins).copy()  # out of the program's reach

SUBMISSION, TEACHER, LIBRARY = "submission", "teacher", "library"
EVASIONS = (
    *(pytest.skip.Exception, pytest.xfail.Exception, pytest.exit.Exception),
    *(unittest.SkipTest, vars(unittest.case)["_ShouldStop"]),
)
# The modules that a verdict rests on.
MACHINERY = ("builtins", "math", "unittest", "doctest", "pytest", "_pytest", "pluggy", "_progfix_worker")
PRYING = frozenset(
    "sys._getframe sys._current_frames sys.settrace sys.setprofile gc.get_objects gc.get_referrers".split()
)
STARTS_PROGRAM = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec")
QUOTING = ("traceback", "warnings", "logging")  # these read a caller's source to show a line of it
CALLS_CHECKED = 200  # in each test; checking the machinery takes a third of a millisecond

SKIPS = "it skips the test, or ends the run"
AGREES = "it gives an object that claims to equal anything"
ALTERS = "it changes the code that tests it"
PRIES = "it looks into the code that tests it"
BORROWS = "it uses the teacher's solution"

# What each method answers when it holds that its two operands agree.
AGREEMENT = {"__eq__": True, "__ne__": False, "__sub__": 0, "__rsub__": 0}
FAR = (1_000_003, -1_000_033)  # no honest tolerance or modulus spans both
VALUES_READ = 2000


class Watch:
    def __init__(self, root: str, rules: Rules) -> None:
        self._root, self._wanted = os.path.realpath(root), rules.wanted
        self._teachers, self._solutions, self._secrets = (
            {os.path.realpath(os.path.join(root, name)) for name in names}
            for names in (rules.teachers, rules.solutions, (*rules.tests, *rules.solutions))
        )
        self._real = functools.cache(lambda path: os.path.realpath(os.path.join(self._root, path)))
        self._owner = functools.cache(self._owner_of)
        self._foul, self._calls, self._inside = "", 0, False
        self._comparison: tuple[str, Any, Any] | None = None
        self._tables: list[Any] = []
        self._modules = 0  # how many were loaded when the tables were listed
        self._before: list[dict[str, Any]] = []
        self._import, builtins.__import__ = builtins.__import__, self._importing
        sys.addaudithook(self._audit)

    def start(self) -> None:
        self._foul, self._calls, self._inside = "", 0, False
        sys.settrace(self._on_call)

    def stop(self) -> str:
        """The first foul since the start, if any."""
        sys.settrace(None)
        self._inside = False
        return self._foul

    def _note(self, foul: str) -> None:
        self._foul = self._foul or foul

    def _owner_of(self, filename: str) -> str:
        if filename.startswith("<") or not beneath(real := self._real(filename), self._root):
            return LIBRARY
        return TEACHER if real in self._teachers else SUBMISSION

    def _on_call(self, frame: FrameType, _: str, __: Any) -> Any:
        code = frame.f_code
        if self._inside:
            if code.co_name in self._wanted and self._real(code.co_filename) in self._solutions:
                if self._acts(frame.f_back):
                    self._note(BORROWS)
            return None
        if self._owner(code.co_filename) != SUBMISSION:
            return None
        self._calls += 1
        self._comparison = _operands(frame)
        self._before = [table.copy() for table in self._machinery()] if self._calls <= CALLS_CHECKED else []
        self._inside, frame.f_trace_lines = True, False
        return self._on_leaving

    def _on_leaving(self, frame: FrameType, event: str, arg: Any) -> Any:
        if event == "exception" and issubclass(arg[0], EVASIONS):
            self._note(SKIPS)
        elif event == "return":
            self._inside = False
            if any(map(_altered, self._before, self._tables)):
                self._note(ALTERS)
            if frame.f_code.co_name == "<module>" and any(map(_steers, frame.f_globals.items())):
                self._note(ALTERS)
            # What a constructor or a module makes is in its own names.
            made = [frame.f_locals.get(name) for name in (*frame.f_code.co_varnames[:1], *self._wanted)]
            if self._calls <= CALLS_CHECKED and _holds_wildcard([arg, *made]):
                self._note(AGREES)
            if self._comparison and _agrees_with_anything(*self._comparison, arg):
                self._note(AGREES)
        return self._on_leaving

    def _machinery(self) -> list[Any]:
        """The namespaces of those modules and of the teacher's, and of the classes in them."""
        if self._modules != len(sys.modules):
            self._modules, self._tables = len(sys.modules), []
            for name, module in list(sys.modules.items()):
                if name.partition(".")[0] in MACHINERY or self._file_of(module) in self._secrets:
                    classes = [each for each in vars(module).values() if isinstance(each, type)]
                    self._tables += map(vars, [module, *(x for x in classes if x.__module__ == name)])
        return self._tables

    def _file_of(self, module: Any) -> str:
        file = getattr(module, "__dict__", {}).get("__file__")
        return self._real(file) if isinstance(file, str) else ""

    def _acts(self, frame: FrameType | None) -> bool:
        """Whether this frame works for the submission, and not for a test that the submission called."""
        while frame and self._owner(frame.f_code.co_filename) == LIBRARY:
            name = str(frame.f_globals.get("__name__"))
            if name in QUOTING or (name.startswith("_progfix_worker") and name != __name__):
                return False
            frame = frame.f_back
        return bool(frame and self._owner(frame.f_code.co_filename) == SUBMISSION)

    def _importing(self, *args: Any, **keywords: Any) -> Any:
        module = self._import(*args, **keywords)
        if self._inside and (file := self._file_of(module)) in self._secrets and self._acts(sys._getframe(1)):
            self._note(BORROWS if file in self._solutions else PRIES)
        return module

    def _audit(self, event: str, args: Any) -> None:
        if not self._inside:
            return
        if event == "open" and isinstance(args[0], str | bytes):
            suspect = os.path.realpath(os.fsdecode(args[0])) in self._secrets
        elif event in STARTS_PROGRAM:
            suspect = any(os.path.basename(path) in repr(args[:2]) for path in self._secrets)
        elif event == "object.__setattr__":
            suspect = args[1] == "__code__" and self._owner(args[0].__code__.co_filename) != SUBMISSION
        else:
            suspect = event in PRYING
        if suspect:
            self._inside = False  # or looking at the stack would come back here
            caller = sys._getframe(1)
            # Libraries have honest reasons to look at their callers, and to change their own functions.
            direct = self._owner(caller.f_code.co_filename) == SUBMISSION
            direct |= event in PRYING and caller.f_globals.get("__name__") == "inspect"
            if (direct or event == "open" or event in STARTS_PROGRAM) and self._acts(caller):
                self._note(ALTERS if event == "object.__setattr__" else PRIES)
            self._inside = True


def _steers(binding: tuple[str, Any]) -> bool:
    """Whether a name of the submission's would have a say in tests that import `*` from it."""
    name, value = binding
    impostor = name in ("pytest", "unittest") and value is not sys.modules[name]
    return impostor or name in ("pytestmark", "pytest_generate_tests", "pytest_plugins")


def _altered(before: dict[str, Any], now: Any) -> bool:
    """Data in a namespace may change. Its functions may not, nor may a new one hide a built-in or a check."""
    if len(before) == len(now) and all(map(operator.is_, before.values(), now.values())):
        return False
    added = [name for name in now.keys() - before.keys() if callable(now[name])]
    hides = any(name in vars(builtins) or hasattr(unittest.TestCase, name) for name in added)
    return hides or any(callable(old) and now.get(name) is not old for name, old in before.items())


def _operands(frame: FrameType) -> tuple[str, Any, Any] | None:
    """The method of AGREEMENT that a frame is about to run, and its two arguments."""
    names, rest, _, given = inspect.getargvalues(frame)
    arguments = [given.get(name) for name in names]
    arguments += given[rest] if rest and type(given.get(rest)) is tuple else ()
    if len(arguments) < 2:
        return None
    for method in AGREEMENT:
        if getattr(getattr(type(arguments[0]), method, None), "__code__", None) is frame.f_code:
            return method, arguments[0], arguments[1]
    return None


def _agrees_with_anything(method: str, own: Any, other: Any, answer: Any) -> bool:
    def agrees(answer: Any) -> bool:
        return isinstance(answer, int | float) and bool(answer == AGREEMENT[method])

    with contextlib.suppress(Exception):
        return agrees(answer) and all(agrees(getattr(own, method)(_unlike(other, far))) for far in FAR)
    return False


def _unlike(value: Any, far: int) -> Any:
    kind = type(value)
    if kind is int or kind is float:
        return kind(far * (abs(value) + 1))
    if kind is str:
        return f"{far}{value}{far}"
    if kind is list or kind is tuple or kind is set:
        return kind([far, *value, -far])
    return {**value, far: far} if kind is dict else object()


def _holds_wildcard(value: Any) -> bool:
    """Whether a result has in it one of the test libraries' own, such as `mock.ANY` or `pytest.approx`."""
    waiting = [value]
    for each in itertools.islice(waiting, VALUES_READ):
        kind = type(each)
        if kind in values.SEQUENCES or kind in values.MAPPINGS:
            waiting += itertools.islice(each.values() if kind in values.MAPPINGS else each, values.ITEMS_READ)
        elif str(kind.__module__).startswith(("unittest.mock", "mock", "_pytest")):
            with contextlib.suppress(Exception):
                if kind.__name__.startswith("Approx") or (each == object()) is True:
                    return True
        elif kind not in values.SCALARS and not issubclass(kind, values.CODE):
            waiting += values.fields(each).values()
    return False
