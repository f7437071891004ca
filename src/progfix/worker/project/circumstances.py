"""Note what a test takes from its surroundings, and run it in other ones."""

from __future__ import annotations

import contextlib
import datetime
import difflib
import itertools
import locale
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .messages import Circumstance
from .sources import Sources

LOOKUP = type(os.environ).__getitem__.__code__
PLUMBING = ("os", "collections.abc")  # the modules through which `os.getenv` and `os.environ.get` go
GIVEN = frozenset(os.environ)
CALLERS = 3  # a helper may be handed the name
MISSPELT = 0.8  # of a variable's name against one that is set


def variable_read(frame: FrameType, is_local: Callable[[str], bool]) -> str | None:
    """The variable that a call of LOOKUP reads, if the project's code asks for it by name.

    One that the test has set or unset is no part of the surroundings, and nor is a misspelt one.
    """
    name, caller = frame.f_locals.get("key"), frame.f_back
    while caller and caller.f_globals.get("__name__") in PLUMBING:
        caller = caller.f_back
    if not (type(name) is str and caller and is_local(caller.f_code.co_filename)):
        return None
    codes = [each.f_code for each, _ in itertools.islice(traceback.walk_stack(caller), CALLERS)]
    words = (each for code in codes for each in code.co_consts if type(each) is str and len(each) > 2)
    names = list(os.environ)
    if not any(word in name for word in words) or (name in names) != (name in GIVEN):
        return None
    return name if name in names or not difflib.get_close_matches(name, names, 1, MISSPELT) else None


def enter(circumstance: Circumstance, sources: Sources) -> None:
    """This is never undone, so the runner must end afterwards."""
    for name, value in circumstance.variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    if "TZ" in circumstance.variables and sys.platform != "win32":
        time.tzset()
    if "LC_ALL" in circumstance.variables:
        with contextlib.suppress(locale.Error):
            locale.setlocale(locale.LC_ALL, "")
    if circumstance.folder:
        os.chdir(sources.in_copy(circumstance.folder))
    if circumstance.days_ago:
        _turn_clock_back(datetime.timedelta(circumstance.days_ago), sources)


def _turn_clock_back(span: datetime.timedelta, sources: Sources) -> None:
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

    stand_ins = {id(true_time): earlier, id(true_datetime): DateTime, id(true_date): Date}
    for namespace in _namespaces(sources):
        namespace.update(
            {name: stand_ins[id(each)] for name, each in namespace.items() if id(each) in stand_ins}
        )


def _namespaces(sources: Sources) -> Iterator[dict[str, Any]]:
    return map(vars, [time, datetime, *filter(sources.holds, list(sys.modules.values()))])
