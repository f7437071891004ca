"""Before blaming the code, ask whether the surroundings make a test red.

A test that reads a variable, the clock, the time zone, the locale or a relative path is run with another.
If it then passes, and the green tests beside it still do, no edit is called for.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from progfix.worker.project.messages import Called, Circumstance, Report

# The names by which code asks for each.
CLOCK = frozenset({"time", "now", "utcnow", "today"})
ZONE = frozenset({"localtime", "mktime", "fromtimestamp", "astimezone", "timestamp", "tzname", "ctime"})
LOCALE = frozenset(
    {"setlocale", "getlocale", "localeconv", "strcoll", "strxfrm", "format_string", "currency"}
)
DAYS_AGO = (1, 40, 200, 800, 3000)
ZONES = ("UTC", "Europe/London", "Europe/Berlin", "America/New_York", "America/Los_Angeles", "Asia/Tokyo")
LOCALES = ("C", "en_US.UTF-8", "de_DE.UTF-8")
USUAL_VALUES = ("1", "true", "test")
VALUES_TRIED, VARIABLES_TRIED, RED_ASKED, GREEN_KEPT = 6, 4, 2, 8
TRYING_SECONDS, RUN_SECONDS = 5.0, 0.01  # for all the runs of one test, and what each takes besides the test
COLD_RUNS = 6  # for variables that are read at import, each of which takes a new session
MISSING_FILE = re.compile(r"FileNotFoundError: .*: '([^'/][^']*)'")


class Suspicion(NamedTuple):
    circumstance: Circumstance
    cause: str  # ends the sentence "... fails because"
    at_import: bool = False


Runner = Callable[[Sequence[tuple[str, Suspicion]]], Iterable[Report]]  # runs each test in its circumstance


def explained(
    red: Mapping[str, Report],
    green: Sequence[str],
    calls: Mapping[str, Called],
    suspect: Suspects,
    run: Runner,
) -> dict[str, str]:
    """The cause of each red test that passes in other surroundings."""
    causes: dict[str, str] = {}
    for case in sorted(red.keys() & calls.keys(), key=lambda case: (calls[case].calls, case))[:RED_ASKED]:
        suspicions = [] if case in causes else list(suspect.suspicions(case, red[case], calls[case]))
        affordable = max(int(TRYING_SECONDS / (red[case].wall + RUN_SECONDS)), 1)
        if found := _first_that_helps(case, suspicions[:affordable], run):
            functions = calls[case].functions
            beside = [each for each in green if each in calls and calls[each].functions & functions]
            cases = [*beside[:GREEN_KEPT], *red]
            reports = dict(zip(cases, run([(each, found) for each in cases]), strict=True))
            if all(reports[each].passed for each in beside[:GREEN_KEPT]):
                causes |= {each: found.cause for each in red if reports[each].passed}
    return causes


def _first_that_helps(case: str, suspicions: Sequence[Suspicion], run: Runner) -> Suspicion | None:
    warm = [each for each in suspicions if not each.at_import]
    cold = [[each] for each in suspicions if each.at_import][:COLD_RUNS]
    for batch in filter(None, (warm, *cold)):
        for suspicion, report in zip(batch, run([(case, each) for each in batch]), strict=True):
            if report.passed:
                return suspicion
    return None


class Suspects(NamedTuple):
    """What is known of the project as a whole."""

    at_import: Sequence[str]  # variables that were read then
    root: str
    folder: str  # where pytest starts

    def suspicions(self, case: str, failure: Report, called: Called) -> Iterator[Suspicion]:
        for name in list(dict.fromkeys([*called.variables, *self.at_import]))[:VARIABLES_TRIED]:
            yield from _values(name, called.texts, at_import=name not in called.variables)
        if called.names & CLOCK:
            for days in DAYS_AGO:
                yield Suspicion(
                    Circumstance(days_ago=days), f"of today's date: it passes {days:,} days earlier"
                )
        if called.names & (ZONE | {"now", "today"}):
            for zone in ZONES:
                yield Suspicion(Circumstance({"TZ": zone}), f"of the time zone: it passes with TZ={zone}")
        if called.names & LOCALE:
            for name in LOCALES:
                yield Suspicion(
                    Circumstance({"LC_ALL": name}), f"of the locale: it passes with LC_ALL={name}"
                )
        if failure.test and (missing := MISSING_FILE.match(failure.shown)):
            folder = os.path.dirname(failure.test.path)
            while folder.startswith(self.root) and folder != os.path.dirname(folder):
                if folder != self.folder and os.path.exists(os.path.join(folder, missing[1])):
                    cause = f"of the working folder: it passes when pytest starts in {folder}"
                    yield Suspicion(Circumstance(folder=os.path.relpath(folder, self.root)), cause)
                folder = os.path.dirname(folder)


def _values(name: str, texts: Sequence[str], at_import: bool) -> Iterator[Suspicion]:
    if name in os.environ:
        cause = f"the variable {name} is set in your environment: it passes without it"
        yield Suspicion(Circumstance({name: None}), cause, at_import)
        return
    for value in dict.fromkeys([*(each for each in texts[:VALUES_TRIED] if each != name), *USUAL_VALUES]):
        cause = f"the environment variable {name} is not set: it passes with {name}={value}"
        yield Suspicion(Circumstance({name: value}), cause, at_import)
