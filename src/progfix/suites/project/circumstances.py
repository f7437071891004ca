"""Before blaming the code, ask whether the surroundings make a test red.

A test that reads a variable, the clock, the time zone, the locale or a relative path is run with another.
If it then passes, and the green tests beside it still do, no edit is called for.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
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
COLD_RUNS = 6  # for variables that are read at import, each of which takes a new session
MISSING_FILE = re.compile(r"FileNotFoundError: .*: '([^'/][^']*)'")


class Suspicion(NamedTuple):
    circumstance: Circumstance
    cause: str  # ends the sentence "... fails because"
    at_import: bool = False


Runner = Callable[[Suspicion, Sequence[str]], Mapping[str, Report]]


def explained(
    red: Mapping[str, Report],
    green: Sequence[str],
    calls: Mapping[str, Called],
    suspect: Suspects,
    run: Runner,
) -> dict[str, str]:
    """The cause of each red test that passes in other surroundings."""
    causes: dict[str, str] = {}
    tried, cold = [], 0
    for case in sorted(red.keys() & calls.keys(), key=lambda case: (calls[case].calls, case))[:RED_ASKED]:
        for suspicion in suspect.suspicions(case, red[case], calls[case]):
            if case in causes or suspicion in tried or (cold := cold + suspicion.at_import) > COLD_RUNS:
                continue
            tried.append(suspicion)
            if run(suspicion, [case])[case].passed:
                sharing = [
                    each for each in green if each in calls and calls[each].functions & calls[case].functions
                ]
                reports = run(suspicion, [*red, *sharing[:GREEN_KEPT]])
                if all(reports[each].passed for each in sharing[:GREEN_KEPT]):
                    causes |= {each: suspicion.cause for each in red if reports[each].passed}
    return causes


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
