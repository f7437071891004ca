"""The runs of the unpatched project, and which tests called which functions in them.

The red tests and a few beside them come first. The rest are run only when something hangs on them.
"""

import contextlib
import functools
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.program.source import parse
from progfix.suites.project.discovery import Project
from progfix.suites.project.examining import CHEAP_SECONDS, Examiner, file_of
from progfix.suites.project.outline import outline
from progfix.suites.project.workers import Workers
from progfix.worker.project.messages import CALLS, Allowance, Limit, Report
from progfix.worker.wire import LIMIT
from progfix_mutators.code import syntax

FIRST_SECONDS = 0.25  # of CPU time for each test; slower ones are left to the confirmation, if others fail
PATIENCE = 2  # after so many tests that do not end, the rest get less time
PARSED_CHARACTERS = 40_000  # of the files that no test imports, so many are checked just to name broken ones
# Once a test is red, a first look takes in so much more. Only a slow suite meets the limit on seconds.
GLANCE = Allowance(tests=40, calls=200_000, seconds=0.5)
WHOLE = Allowance()
WIDENING_SHARE = 1 / 3  # of the time left, so that the suite can still run once more to confirm a patch
WHOLE_SCORE = 1_000_000  # shared among a function's callers; integers add up alike in any order

Function = tuple[str, str]  # a file and a qualified name, which edits leave as they are


class BaselineRun(Examiner):
    """Making one runs the tests, and raises InputError if the set-up is at fault."""

    def __init__(self, project: Project, files: dict[str, SourceFile], workers: Workers) -> None:
        """Files that turn out not to parse are removed from `files` too."""
        super().__init__(project, files, workers)
        self.imported = self.inventory.imported
        self._widened = False
        self._parsed: set[str] = set()
        self._look_for_red(self.inventory.last_failed)
        self.old_texts = {name: text for name, text in self.earlier.base.texts.items() if name in files}
        self.reference = {name: text for name, text in project.reference.items() if name in files}

    @property
    def seconds(self) -> float:
        """One ordinary run, roughly. A test that did not end counts for the time that it was given."""
        walls = [wall for case, wall in self.walls.items() if case not in self.set_aside]
        return self.start_seconds + sum(walls) + len(self.unknown) * statistics.fmean(walls or [0.0])

    def learn(self, cases: Sequence[str], allowance: Allowance = WHOLE) -> None:
        """Run these tests in their order, sharing their state as in a plain run."""
        self._take(self._run_together(cases, allowance))
        self.examine()
        self.settle_old()

    def learn_rest(self) -> None:
        """As far as time allows, and only once."""
        if not self._widened:
            self._widened = True
            seconds = WIDENING_SHARE * self.workers.clock.left
            self.learn(self._with_earlier(self.unknown), Allowance(seconds=seconds))

    def recheck(self, case: str) -> None:
        """A test that failed with a patch may do so without it too, always or now and then."""
        if case in self.unknown:
            self.learn(self._with_earlier([case]))
            if case in self.set_aside:  # there may be more like it, and each would cost a confirmation
                self.learn_rest()
        if case in self.slow:
            self.settle(case)
        if case in self.passing:
            self.check_steadiness(case)

    def parses(self, name: str) -> bool:
        """Whether a file may be edited. One that does not parse is named in the notes, once."""
        if name in self.files and name not in self._parsed:
            self.workers.clock.check()
            self._parsed.add(name)
            try:
                if not (name in self.imported and _has_tree(self.files[name].text)):
                    parse(self.files[name])
            except InputError as error:
                self.notes.append(f"Skipped {error}.")
                del self.files[name]
        return name in self.files

    def _with_earlier(self, cases: Sequence[str]) -> list[str]:
        """These tests, and those before them in their files, on which they may depend."""
        places = {case: place for place, case in enumerate(self.tests)}
        last = {file_of(case): places[case] for case in cases}
        return [case for case in self.tests if places[case] <= last.get(file_of(case), -1)]

    def _look_for_red(self, last_failed: Sequence[str]) -> None:
        first_red = GLANCE._replace(after_red=True)
        waiting = list(last_failed)
        while waiting or (self.failing and not self.examined):
            self._take(self._run_together(waiting, first_red))
            if self.failing:
                self._look_around()
                self.examine()
            waiting = [] if self.failing else [case for case in waiting if case not in self.known]
        # Where the cache holds tests that were red before, it would hold those that the change broke too.
        if not (self.failing or (self.old and last_failed)):
            waiting = self.earlier.likeliest_first(self.tests, self.project.root)
        while waiting and not self.failing:
            self._take(self._run_together(waiting, first_red))
            self.examine()
            waiting = [case for case in waiting if case not in self.known]
        self.find_base()
        self.settle_old()
        if not self.failing and self.obstacle:
            raise self.obstacle
        if self.tests and not self.failing and not self.passing:
            why = "is flaky" if self.set_aside else "is skipped or expected to fail"
            raise InputError(f"every selected test {why}, so there is nothing to judge a patch by")
        room = PARSED_CHARACTERS
        for name, file in list(self.files.items()):
            if name not in self.imported and (room := room - len(file.text)) > 0:
                self.parses(name)

    def _look_around(self) -> None:
        """Run the tests nearest to the red ones. One that fails here may only miss an earlier test."""
        red, tests = set(self.failing), self.tests
        places = [place for place, case in enumerate(tests) if case in red][: int(GLANCE.tests)] or [0]
        files = {file_of(tests[place]) for place in places if tests}

        def distance(place: int) -> tuple[bool, int]:
            return file_of(tests[place]) not in files, min(abs(place - each) for each in places)

        nearest = sorted(sorted(range(len(tests)), key=distance)[: int(GLANCE.tests)])
        slow = {case for case in red if self.walls[case] >= CHEAP_SECONDS}
        self.seen_twice |= {case for case in slow if self.known[case].status != LIMIT}
        # The quick red ones run again, to show what the order does to them.
        around = [tests[place] for place in nearest if tests[place] not in slow]
        reports = self._run_together(around, GLANCE)
        if len(reports) < len(tests):
            reports = {case: each for case, each in reports.items() if case in red or not each.failed}
        self._take(reports)

    def _run_together(self, cases: Sequence[str], allowance: Allowance) -> dict[str, Report]:
        request = self.request(trace=CALLS)._replace(together=True, patience=PATIENCE, allowance=allowance)
        limit = Limit(min(FIRST_SECONDS, self.workers.timeout), self.workers.timeout)
        with self.workers.clock.running(len(cases)):
            return {case: each for case, each in self.run(request, cases, limit) if each.ran}

    def _take(self, reports: dict[str, Report]) -> None:
        """Of a test that was examined, more is known than another run in a crowd can tell."""
        reports = {case: each for case, each in reports.items() if case not in self.examined}
        self.known |= reports
        self.walls |= {case: each.wall for case, each in reports.items()}
        self.calls |= {case: each.called for case, each in reports.items() if each.called}


def _has_tree(text: str) -> bool:
    """For a file that the worker has compiled, this is all that is left to check."""
    with contextlib.suppress(SyntaxError, RecursionError, MemoryError):
        return bool(syntax.parse(text))
    return False


class Coverage:
    def __init__(self, baseline: BaselineRun) -> None:
        self._baseline = baseline
        self._by_file: dict[str, dict[str, set[int]]] = {}
        for case, called in baseline.calls.items():
            for name, line in called.functions:
                self._by_file.setdefault(name, {}).setdefault(case, set()).add(line)
        self._in_file = functools.cache(self._find_callers)
        # What these run cannot be seen, so any edit may matter to them.
        known = baseline.known
        self._opaque = {case for case in known if known[case].child or case not in baseline.calls}

    def cost(self, case: str) -> int:
        """The calls that a test makes, pytest's own included. Unlike a time, it is the same in every run."""
        return self._baseline.calls.get(case, ((), 0))[1]

    def loads_again(self, cases: Iterable[str]) -> bool:
        """Whether a test runs a module that was imported already, and so passes by its live functions."""
        calls, imported = self._baseline.calls, self._baseline.imported
        ran = (place for case in cases if case in calls for place in calls[case].functions)
        return any(not line and name in imported for name, line in ran)

    def files(self, cases: Iterable[str]) -> list[str]:
        """The files that these tests run."""
        wanted = set(cases)
        names = [name for name, ran in self._by_file.items() if not wanted.isdisjoint(ran)]
        return list(filter(self._baseline.parses, names))

    def callers(self, *functions: Function) -> set[str]:
        found = [self._in_file(name).get(function, ()) for name, function in functions]
        return self._opaque.union(*found) if found else set()

    def called_by(self, cases: Iterable[str]) -> list[Function]:
        wanted = set(cases)
        found = [(name, unit) for name in self.files(wanted) for unit in self._in_file(name)]
        return [(name, unit) for name, unit in found if not wanted.isdisjoint(self._in_file(name)[unit])]

    def most_alike(self, failing: Iterable[str], among: Iterable[str]) -> list[str]:
        """The tests that share functions with the failing ones. Rare functions count for most."""
        scores: Counter[str] = Counter()
        for name, unit in sorted(self.called_by(failing)):
            callers = self._in_file(name)[unit]
            for case in callers:
                scores[case] += WHOLE_SCORE // len(callers)
        return sorted((case for case in among if case in scores), key=lambda case: -scores[case])

    def _find_callers(self, name: str) -> dict[str, set[str]]:
        shape, callers = outline(self._baseline.files[name].text), dict[str, set[str]]()
        for case, lines in self._by_file.get(name, {}).items():
            for unit in filter(None, map(shape.at, lines)):
                callers.setdefault(unit.name, set()).add(case)
        return callers
