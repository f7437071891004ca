"""Note the exceptions and warnings of traced runs. This much is loaded by every worker, so it is light."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .records import CAUGHT, RAISED, WARNED, Fault, Files, Step

CAUGHT_KEPT = 4  # of one run, the latest
WARNINGS_KEPT = 12  # of one run, the first
CAUSES_FOLLOWED = 4
FAULTS_READ = 16  # by one collector, since each takes milliseconds
# These steer a program or end a test, and say nothing that the outcome does not.
UNTELLING = (StopIteration, StopAsyncIteration, AssertionError, MemoryError)


class FaultCollector:
    """It hears warnings between `listen` and `stop`, and a tracer passes it the exceptions that it meets."""

    def __init__(self, name_of: Callable[[str], str | None], is_local: Callable[[str], bool]) -> None:
        self._files = Files(name_of, is_local)
        self._caught: dict[object, BaseException] = {}
        self._warned: dict[object, tuple[Warning, list[Step]]] = {}
        self._told: set[object] = set()

    def successor(self) -> FaultCollector:
        """A new collector, which will also tell of the warnings that this one heard, such as at import."""
        successor = FaultCollector(*self._files)
        successor._warned = dict(self._warned)
        return successor

    def listen(self) -> None:
        # Unlike `showwarning`, this is called even while pytest records warnings.
        self._show = vars(warnings)["_showwarnmsg"]
        vars(warnings)["_showwarnmsg"] = self._hear

    def stop(self) -> None:
        vars(warnings)["_showwarnmsg"] = self._show

    def caught(self, error: BaseException) -> None:
        if _telling(error) and not any(each is error for each in self._caught.values()):
            self._caught.pop(key := self._key(error), None)
            self._caught[key] = error
            if len(self._caught) > CAUGHT_KEPT:
                del self._caught[next(iter(self._caught))]

    def report(
        self, texts: Mapping[str, str], error: BaseException | None, failed: bool
    ) -> tuple[Fault, ...]:
        """The faults of the last run that have not been told before. It may run the program's code."""
        found: dict[object, tuple[str, BaseException, list[Step]]] = {}
        met = [(RAISED, each) for each in _chain(error) if _telling(each)]
        met += [(CAUGHT, each) for each in reversed(self._caught.values()) if failed]
        for how, each in met:
            found.setdefault(self._key(each), (how, each, _steps(each)))
        found |= {key: (WARNED, *heard) for key, heard in self._warned.items()}
        self._caught, self._warned = {}, {}
        faults = []
        for key, (how, each, steps) in found.items():
            if (key, how) not in self._told and len(self._told) < FAULTS_READ:
                self._told.add((key, how))
                # The objects are the user's, and may do anything. The outcome stands without this evidence.
                with contextlib.suppress(Exception, SystemExit), warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    from .reading import read

                    faults.append(read(self._files, texts, how, each, steps))
        return tuple(faults)

    def _key(self, error: BaseException) -> object:
        """Equal for errors of one class that arose at one place, and left the project's code at one place."""
        places = [(step.frame.f_code.co_filename, *step[1:]) for step in _steps(error)]
        own = [place for place in places if self._files.is_local(place[0])]
        return type(error).__name__, *places[-1:], *own[-1:]

    def _hear(self, warning: Any) -> None:
        key = warning.category, warning.filename, warning.lineno
        if len(self._warned) < WARNINGS_KEPT and key not in self._warned:
            steps, frame = [], sys._getframe().f_back
            while frame:
                steps.append(Step(frame, frame.f_lineno or 0, frame.f_lasti))
                frame = frame.f_back
            if any(self._files.name_of(step.frame.f_code.co_filename) for step in steps):
                self._warned[key] = warning.message, steps[::-1]
        self._show(warning)


def _telling(error: BaseException) -> bool:
    return isinstance(error, Exception) and not isinstance(error, UNTELLING)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """An exception, and those that it replaced or gathered."""
    pending = [error]
    for each in pending:
        if each is not None and len(pending) < 2 * CAUSES_FOLLOWED:
            yield each
            grouped = each.args[1] if "ExceptionGroup" in type(each).__name__ and each.args[1:] else ()
            pending += [*grouped[:1], each.__cause__ or each.__context__]


def _steps(error: BaseException) -> list[Step]:
    steps, trace = [], error.__traceback__
    while trace:
        steps.append(Step(trace.tb_frame, trace.tb_lineno or 0, trace.tb_lasti))
        trace = trace.tb_next
    return steps
