"""Note what a test takes from its surroundings, and run it in other ones, or without its sleeps."""

import _thread
import contextlib
import datetime
import difflib
import functools
import itertools
import locale
import os
import selectors
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

from ..blame import TRUSTED
from ..guard import Guard
from .messages import Circumstance
from .sources import Sources

LOOKUP = type(os.environ).__getitem__.__code__
PLUMBING = ("os", "collections.abc")  # the modules through which `os.getenv` and `os.environ.get` go
GIVEN = frozenset({*os.environ, "PWD"})  # the worker sets that one
CALLERS = 3  # a helper may be handed the name
MISSPELT = 0.8  # of a variable's name against one that is set
Holder = tuple[dict[str, Any], str, object, object]  # a namespace, a name, its true value and a stand-in
CLOCKS = ("time", "monotonic", "perf_counter")
# These read a clock that cannot be moved.
TRUE_CLOCKS = frozenset({*CLOCKS, *(f"{name}_ns" for name in CLOCKS), "now", "utcnow", "today", "strftime"})


def variable_read(frame: FrameType, is_local: Callable[[str], bool]) -> str | None:
    """The variable that a call of LOOKUP reads, if the project's code asks for it by name.

    A test that sets or unsets variables has chosen its surroundings. A misspelt one is no part of them.
    """
    name, caller = frame.f_locals.get("key"), local_caller(frame, is_local)
    if not (type(name) is str and caller):
        return None
    codes = [each.f_code for each, _ in itertools.islice(traceback.walk_stack(caller), CALLERS)]
    words = (each for code in codes for each in code.co_consts if type(each) is str and len(each) > 2)
    names = list(os.environ)
    chosen = GIVEN.symmetric_difference(names)
    if not any(word in name for word in words) or name in chosen or chosen & _texts_of_test(caller):
        return None
    return name if name in names or not difflib.get_close_matches(name, names, 1, MISSPELT) else None


def local_caller(frame: FrameType, is_local: Callable[[str], bool]) -> FrameType | None:
    """The frame that uses the environment, if it is the project's."""
    frames = (each for each, _ in traceback.walk_stack(frame))
    caller = next((each for each in frames if each.f_globals.get("__name__") not in PLUMBING), None)
    return caller if caller and is_local(caller.f_code.co_filename) else None


def _texts_of_test(frame: FrameType) -> set[str]:
    """Those that the running test spells out, or was given."""
    tests = [each for each, _ in traceback.walk_stack(frame) if each.f_code.co_name.startswith("test")]
    values = [x for each in tests for x in (*each.f_code.co_consts, *each.f_locals.values())]
    values += [key for each in values if type(each) is dict for key in each]
    return {each for each in values if type(each) is str}


@contextlib.contextmanager
def entered(circumstance: Circumstance | None, sources: Sources) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        variables, days_ago, folder = circumstance or Circumstance()
        if variables:
            stack.callback(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
            stack.callback(_set, {name: os.environ.get(name) for name in variables})
            _set(variables)
        if folder:
            stack.callback(os.chdir, os.getcwd())
            os.chdir(sources.in_copy(folder))
        if days_ago:
            stand_ins = _earlier_clocks(datetime.timedelta(days_ago))
            stack.enter_context(_standing_in(_holders(stand_ins, sources)))
        yield


def _holders(stand_ins: Mapping[int, object], sources: Sources) -> list[Holder]:
    """Where `time`, `datetime` and the project's modules hold the true objects, which are given by id."""
    return [
        (vars(module), name, value, stand_ins[id(value)])
        for module in (time, datetime, *sources.modules())
        for name, value in vars(module).items()
        if id(value) in stand_ins
    ]


@contextlib.contextmanager
def _standing_in(holders: list[Holder]) -> Iterator[None]:
    for namespace, name, true, stand_in in holders:
        if namespace.get(name) is true:
            namespace[name] = stand_in
    try:
        yield
    finally:
        for namespace, name, true, stand_in in holders:
            if namespace.get(name) is stand_in:
                namespace[name] = true


def _set(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    if "TZ" in variables and sys.platform != "win32":
        time.tzset()
    if "LC_ALL" in variables:
        with contextlib.suppress(locale.Error):
            locale.setlocale(locale.LC_ALL, "")


def _earlier_clocks(span: datetime.timedelta) -> dict[int, object]:
    """By the id of the true one."""
    true_time, true_datetime, true_date = time.time, datetime.datetime, datetime.date

    class Disguise(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, cls.__mro__[1])

    class Date(datetime.date, metaclass=Disguise):
        @classmethod
        def today(cls) -> Any:
            return true_date.fromtimestamp(time.time())

    class DateTime(datetime.datetime, metaclass=Disguise):
        @classmethod
        def now(cls, tz: datetime.tzinfo | None = None) -> Any:
            return true_datetime.fromtimestamp(time.time(), tz)

        @classmethod
        def utcnow(cls) -> Any:
            return cls.now(datetime.timezone.utc).replace(tzinfo=None)

    def earlier() -> float:
        return true_time() - span.total_seconds()

    return {id(true_time): earlier, id(true_datetime): DateTime, id(true_date): Date}


class VirtualTime:
    def __init__(self, sources: Sources, guard: Guard) -> None:
        self._sources, self._guard = sources, guard
        self.skipped = 0.0  # seconds, in all
        self.watching = False  # whether to look out for the next field, which is slow
        self.saw_true_clock = False

    @contextlib.contextmanager
    def skipping(self) -> Iterator[None]:
        own_select = selectors.DefaultSelector.select
        selectors.DefaultSelector.select = self._selecting(own_select)  # type: ignore[method-assign,assignment]
        if self.watching:
            sys.setprofile(self._on_call)
        try:
            with _standing_in(self._places):
                yield
        finally:
            sys.setprofile(None)
            selectors.DefaultSelector.select = own_select  # type: ignore[method-assign]

    @functools.cached_property
    def _places(self) -> list[Holder]:
        virtual = {id(time.sleep): self._sleeping(time.sleep)}
        for name in CLOCKS:
            for clock, scale in ((getattr(time, name), 1), (getattr(time, f"{name}_ns"), 10**9)):
                virtual[id(clock)] = self._shifted(clock, scale)
        return _holders(virtual, self._sources)

    def _is_alone(self) -> bool:
        """Otherwise the test may be giving another thread or process time to work."""
        return not (_thread._count() or self._guard.started_process)

    def _shifted(self, clock: Callable[[], Any], scale: int) -> Callable[..., Any]:
        return lambda: (now := clock()) + type(now)(self.skipped * scale)

    def _sleeping(self, true: Callable[[float], None]) -> Callable[[float], None]:
        def sleep(seconds: float) -> None:
            if type(seconds) in (int, float) and seconds > 0 and self._is_alone():
                self.skipped += seconds
            else:
                true(seconds)

        return sleep

    def _selecting(self, true: Callable[[Any, float | None], Any]) -> Callable[[Any, float | None], Any]:
        """This is where asyncio sleeps."""

        def select(selector: Any, timeout: float | None = None) -> Any:
            if not timeout or timeout < 0 or not self._is_alone():
                return true(selector, timeout)
            if not (ready := true(selector, 0)):
                self.skipped += timeout
            return ready

        return select

    def _on_call(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and getattr(function, "__name__", "") in TRUE_CLOCKS:
            self.saw_true_clock |= str(frame.f_globals.get("__name__")).partition(".")[0] not in TRUSTED
