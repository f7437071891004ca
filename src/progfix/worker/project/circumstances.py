"""Note what a test takes from its surroundings, and run it in other ones."""

import contextlib
import datetime
import difflib
import itertools
import locale
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

from .messages import Circumstance
from .sources import Sources

LOOKUP = type(os.environ).__getitem__.__code__
PLUMBING = ("os", "collections.abc")  # the modules through which `os.getenv` and `os.environ.get` go
GIVEN = frozenset({*os.environ, "PWD"})  # the worker sets that one
CALLERS = 3  # a helper may be handed the name
MISSPELT = 0.8  # of a variable's name against one that is set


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
            for module in (time, datetime, *sources.modules()):
                true = {name: each for name, each in vars(module).items() if id(each) in stand_ins}
                stack.callback(vars(module).update, true)
                vars(module).update({name: stand_ins[id(each)] for name, each in true.items()})
        yield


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
