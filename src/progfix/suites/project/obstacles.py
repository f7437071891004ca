"""Recognise the failures that no edit can mend, and say what would.

A test that reads a variable, the clock, the time zone, the locale or a relative path is run with another.
If it then passes, and the green tests beside it still do, no edit is called for.
"""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from progfix.core.errors import InputError, MissingModule
from progfix.program.source import parse
from progfix.suites.pool import Died
from progfix.suites.project import django
from progfix.suites.project.discovery import Project
from progfix.worker.project.messages import SKIPPED, Circumstance, Inventory, Report, Trial
from progfix.worker.wire import OUT_OF_TIME

if TYPE_CHECKING:
    from progfix.suites.project.examining import Examiner

DECLARATIONS = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "*requirements*.txt")  # of libraries
NO_LOCALE = "Error: unsupported locale setting"
ANOTHER_PYTHON = "or name the project's interpreter with --python"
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


def checked(project: Project, inventory: Inventory | Died) -> Inventory:
    """Raises InputError if it is the set-up that keeps the tests from being collected."""
    python = project.python
    if isinstance(inventory, Died):
        more = ", or allow it more with --timeout" if inventory.cause == OUT_OF_TIME else ""
        raise InputError(f"importing the tests {inventory.cause}; see why with `{python} -m pytest`{more}")
    is_django = any(each.startswith(f"{django.FLAG}=") for each in project.args)
    if is_django and (inventory.lack or f"arguments: {django.FLAG}" in inventory.complaint):
        raise InputError(
            f"this Django project's tests need pytest-django; run `{python} -m pip install pytest-django`, "
            f"{ANOTHER_PYTHON}"
        )
    if inventory.lack:
        raise InputError(f"{python} {inventory.lack}; install pytest there, {ANOTHER_PYTHON}")
    if inventory.complaint:
        said = [line.strip() for line in inventory.complaint.splitlines() if line.strip()]
        gist = next((line for line in said if "error:" in line), said[0]).removeprefix("ERROR: ")
        raise InputError(
            f"pytest under {python} refused to start: {gist}; mend its arguments or settings, "
            "or name an interpreter that has the project's plugins with --python"
        )
    for case, each in inventory.errors.items():
        place = case or "conftest.py"
        if case and inventory.tests and obstacle(project, case, each):
            continue  # it is set aside, and the other files' tests can be mended
        if each.denial:
            raise InputError(f"{place} cannot be imported: {each.denial}")
        if found := obstacle(project, place, each):
            raise found
        if each.shown.startswith(("SyntaxError", "IndentationError", "TabError")):
            raise InputError(f"{place} cannot be imported: {each.shown}; mend the syntax first")
        if not (inventory.imported or project.edits_tests):
            raise InputError(f"{place} fails before it imports any source: {each.shown}; mend that first")
    if not (inventory.tests or inventory.errors or inventory.denied):
        raise InputError(
            f"pytest found no tests in {project.folder}; name the test files, or a case file, "
            "after the program"
        )
    return inventory


def obstacle(project: Project, case: str, failure: Report) -> InputError | None:
    """The permission or library that a test needs, if any. Raises if it met source that does not parse."""
    if failure.unparsed:
        parse(project.files[failure.unparsed])
    if failure.denial:
        outcome = "is skipped" if failure.shown == SKIPPED else "fails"
        return InputError(f"{case} {outcome} because {failure.denial}")
    if failure.shown.startswith(NO_LOCALE):
        return InputError(
            f"{case} fails because it asks for a locale that this machine lacks; install that locale"
        )
    if failure.unmigrated:
        return InputError(f"{case} fails because {failure.unmigrated}")
    if project.edits_tests and "." in (failure.missing or ""):  # the package is there, so a module has moved
        return None
    if failure.fixture:
        what = f"the fixture {failure.fixture}"
    elif failure.missing and (not failure.similar or _is_declared(project, failure.missing)):
        what = f"the module {failure.missing}"
        what += ", imported at {}:{}".format(*failure.stack[-1]) if failure.stack else ""
    else:
        return None
    kind = InputError if failure.fixture else MissingModule
    return kind(f"{case} needs {what}, which {project.python} lacks; install it there, {ANOTHER_PYTHON}")


def _is_declared(project: Project, module: str) -> bool:
    paths = [path for pattern in DECLARATIONS for path in project.root.glob(pattern) if path.is_file()]
    return any(module.lower().encode() in re.findall(rb"\w+", path.read_bytes().lower()) for path in paths)


class Suspicion(NamedTuple):
    circumstance: Circumstance
    cause: str  # ends the sentence "... fails because"
    at_import: bool = False


def explained(tests: "Examiner", red: Sequence[str]) -> dict[str, str]:
    """The cause of each red test that passes in other surroundings."""
    causes: dict[str, str] = {}
    calls = tests.calls
    for case in sorted(calls.keys() & red, key=lambda case: (calls[case].calls, case))[:RED_ASKED]:
        if case not in causes and (found := _first_that_helps(tests, case)):
            functions = calls[case].functions
            beside = [each for each in tests.passing if each in calls and calls[each].functions & functions]
            cases = [*beside[:GREEN_KEPT], *red]
            passes = dict(zip(cases, _passes(tests, [(each, found) for each in cases]), strict=True))
            if all(passes[each] for each in beside[:GREEN_KEPT]):
                causes |= {each: found.cause for each in red if passes[each]}
    return causes


def _first_that_helps(tests: "Examiner", case: str) -> Suspicion | None:
    affordable = max(int(TRYING_SECONDS / (tests.known[case].wall + RUN_SECONDS)), 1)
    suspicions = list(_suspicions(tests, case))[:affordable]
    warm = [each for each in suspicions if not each.at_import]
    cold = [[each] for each in suspicions if each.at_import][:COLD_RUNS]
    for batch in filter(None, (warm, *cold)):
        if found := next(itertools.compress(batch, _passes(tests, [(case, each) for each in batch])), None):
            return found
    return None


def _passes(tests: "Examiner", asked: Sequence[tuple[str, Suspicion]]) -> list[bool]:
    trials = [
        Trial(case, tests.limit_to_repeat(case), circumstance=each.circumstance) for case, each in asked
    ]
    return [each.passed for _, each in tests.workers.run(tests.request(), [trials], asked[0][1].at_import)]


def _suspicions(tests: "Examiner", case: str) -> Iterator[Suspicion]:
    project, failure, called = tests.project, tests.known[case], tests.calls[case]
    for name in list(dict.fromkeys([*called.variables, *tests.inventory.variables]))[:VARIABLES_TRIED]:
        yield from _values(name, called.texts, at_import=name not in called.variables)
    if called.names & CLOCK:
        for days in DAYS_AGO:
            yield Suspicion(Circumstance(days_ago=days), f"of today's date: it passes {days:,} days earlier")
    if called.names & (ZONE | {"now", "today"}):
        for zone in ZONES:
            yield Suspicion(Circumstance({"TZ": zone}), f"of the time zone: it passes with TZ={zone}")
    if called.names & LOCALE:
        for name in LOCALES:
            yield Suspicion(Circumstance({"LC_ALL": name}), f"of the locale: it passes with LC_ALL={name}")
    if failure.test and (missing := MISSING_FILE.match(failure.shown)):
        for folder in (each for each in Path(failure.test.path).parents if each.is_relative_to(project.root)):
            if folder != project.folder and os.path.exists(folder / missing[1]):
                cause = f"of the working folder: it passes when pytest starts in {folder}"
                yield Suspicion(Circumstance(folder=os.path.relpath(folder, project.root)), cause)


def _values(name: str, texts: Sequence[str], at_import: bool) -> Iterator[Suspicion]:
    if name in os.environ:
        cause = f"the variable {name} is set in your environment: it passes without it"
        yield Suspicion(Circumstance({name: None}), cause, at_import)
        return
    for value in dict.fromkeys([*(each for each in texts[:VALUES_TRIED] if each != name), *USUAL_VALUES]):
        cause = f"the environment variable {name} is not set: it passes with {name}={value}"
        yield Suspicion(Circumstance({name: value}), cause, at_import)
