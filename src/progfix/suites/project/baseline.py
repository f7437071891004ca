"""What is known of the unpatched project: which tests fail, which are flaky, and what each calls.

The red tests and a few beside them come first. The rest are run only when something hangs on them.
"""

from __future__ import annotations

import contextlib
import functools
import statistics
from collections.abc import Iterable, Iterator, Sequence

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.program import git, syntax
from progfix.program.source import parse
from progfix.suites import pool
from progfix.suites.project import obstacles
from progfix.suites.project.circumstances import Suspects, Suspicion, explained
from progfix.suites.project.discovery import Project
from progfix.suites.project.helpers import test_helpers
from progfix.suites.project.preludes import find_prelude
from progfix.suites.project.workers import KILL_FACTOR, Workers
from progfix.worker.project import messages
from progfix.worker.project.messages import SKIPPED, Allowance, Called, Limit, Report, Running, Trial
from progfix.worker.verdicts import UNMEASURED, Measure
from progfix.worker.wire import LIMIT, WRONG

FIRST_SECONDS = 0.25  # of CPU time for each test; slower ones are left to the confirmation, if others fail
REPEATS, CHEAP_SECONDS = 6, 0.05  # cheap failing tests are rerun this often to find flaky ones, others once
PATIENCE = 2  # after so many tests that do not end, the rest get less time
REPEAT_SECONDS = 1.0  # that a test may take beyond its usual time, in other surroundings or on other source
RERUN_TESTS = 40
PARSED_CHARACTERS = 40_000  # of the files that no test imports, so many are checked just to name broken ones
PRELUDES_SOUGHT = 6  # for tests that fail alone too, but in another way
# A test may be sleeping if it takes this much longer than a busy machine would explain.
SLEEP_SECONDS, BUSY_FACTOR = 0.03, 3
TESTS_NAMED = 10
# Once a test is red, a first look takes in so much more. Only a slow suite meets the limit on seconds.
GLANCE = Allowance(tests=40, calls=200_000, seconds=0.5)
WHOLE = Allowance()
FLAKY = "as flaky, for passing in one run and failing in another"


class BaselineRun:
    """Making one runs the tests, and raises InputError if the set-up is at fault."""

    def __init__(self, project: Project, files: dict[str, SourceFile], workers: Workers) -> None:
        """Files that turn out to be tests, or not to parse, are removed from `files`."""
        self._project, self._files, self._workers = project, files, workers
        self.notes = list(project.notes)
        self.set_aside: set[str] = set()
        self.slow: list[str] = []  # not known to pass or fail
        self.preludes: dict[str, Sequence[str]] = {}
        self.hurried: frozenset[str] = frozenset()
        self.lingering = False  # a test leaves state that no reset reaches, such as a library's
        self._parsed: set[str] = set()
        started = workers.clock.elapsed
        inventory = obstacles.checked(project, workers.collect())
        self._start_seconds = workers.clock.elapsed - started
        self.imported, self.originals = inventory.imported, inventory.originals
        self.uncollected = inventory.errors
        for name in inventory.test_files:
            files.pop(name, None)
        for name in test_helpers(files, self.imported):
            del files[name]
        self.committed = git.committed(files) if files else {}
        self._suspects = Suspects(inventory.variables, str(project.root), str(project.folder))
        if not files:
            raise InputError(
                "the only source given holds tests, which progfix never edits; keep the two apart"
            )
        self.tests = list(inventory.tests)
        self.known: dict[str, Report] = dict(self.uncollected)
        self.calls: dict[str, Called] = {}
        self.known |= {
            case: Report(UNMEASURED[WRONG], shown=SKIPPED, denial=why)
            for case, why in inventory.denied.items()
        }
        self.collectors = list(self.known)
        self._walls = dict.fromkeys(self.known, 0.0)  # with their sleeps
        self._examined: set[str] = set()
        self._obstacle = ""
        self._look_for_red(inventory.last_failed)

    @property
    def unknown(self) -> list[str]:
        """The tests that have not been run."""
        return [case for case in self.tests if case not in self.known]

    @property
    def failing(self) -> list[str]:
        left_out = self.set_aside.union(self.slow)
        return [case for case, each in self.known.items() if each.failed and case not in left_out]

    @property
    def passing(self) -> list[str]:
        return [case for case, each in self.known.items() if each.passed and case not in self.set_aside]

    @property
    def seconds(self) -> float:
        """One ordinary run, roughly. A test that did not end counts for the time that it was given."""
        walls = [wall for case, wall in self._walls.items() if case not in self.set_aside]
        return self._start_seconds + sum(walls) + len(self.unknown) * statistics.median(walls or [0.0])

    def learn(self, cases: Sequence[str], allowance: Allowance = WHOLE) -> None:
        """Run these tests in their order, sharing their state as in a plain run."""
        self._take(self._run_together(cases, allowance))
        self._examine()

    def recheck(self, case: str) -> None:
        """A test that failed with a patch may do so without it too, always or now and then."""
        if case in self.unknown:
            self.learn([case])
        if case in self.passing:
            repeats = REPEATS if self.known[case].wall < CHEAP_SECONDS else 1
            runs = [
                self._run(self._running(1 + each), [case], self._workers.longest) for each in range(repeats)
            ]
            passes = [report.passed for run in runs for _, report in run]
            if any(passes) and not all(passes):
                self._set_aside([case], FLAKY)

    def parses(self, name: str) -> bool:
        """Whether a file may be edited. One that does not parse is named in the notes, once."""
        if name in self._files and name not in self._parsed:
            self._workers.clock.check()
            self._parsed.add(name)
            try:
                if not (name in self.imported and _has_tree(self._files[name].text)):
                    parse(self._files[name])
            except InputError as error:
                self.notes.append(f"Skipped {error}.")
                del self._files[name]
        return name in self._files

    def _first_limit(self) -> Limit:
        return Limit(min(FIRST_SECONDS, self._workers.timeout), self._workers.timeout)

    def _running(self, round_: int = 0) -> Running:
        """Each round has a seed of its own."""
        unpatched = self._workers.unpatched
        return Running(unpatched._replace(seed=unpatched.seed + round_, hurried=self.hurried))

    def _run(
        self, request: Running, cases: Iterable[str], limit: Limit, size: int = 0
    ) -> Iterator[tuple[str, Report]]:
        items = [Trial(case, limit) for case in cases]
        reports = self._workers.run(request, pool.batches(items, size or len(items) or 1))
        return zip((each.nodeid for each in items), reports, strict=True)

    def _look_for_red(self, last_failed: Sequence[str]) -> None:
        first_red = GLANCE._replace(after_red=True)
        if last_failed:
            self._take(self._run_together(last_failed, first_red))
        if self.failing:
            self._look_around()
            self._examine()
        for allowance in (first_red, WHOLE):
            if not self.failing and (self.unknown or (last_failed and allowance is first_red)):
                self.learn(self.tests if allowance is first_red else self.unknown, allowance)
        if not self.failing and self._obstacle:
            raise InputError(self._obstacle)
        if self.tests and not self.failing and not self.passing:
            why = "is flaky" if self.set_aside else "is skipped or expected to fail"
            raise InputError(f"every selected test {why}, so there is nothing to judge a patch by")
        room = PARSED_CHARACTERS
        for name, file in list(self._files.items()):
            if name not in self.imported and (room := room - len(file.text)) > 0:
                self.parses(name)

    def _look_around(self) -> None:
        """Run the tests nearest to the red ones. One that fails here may only miss an earlier test."""
        red, tests = set(self.failing), self.tests
        places = [place for place, case in enumerate(tests) if case in red][: int(GLANCE.tests)] or [0]
        files = {_file(tests[place]) for place in places if tests}

        def distance(place: int) -> tuple[bool, int]:
            return _file(tests[place]) not in files, min(abs(place - each) for each in places)

        nearest = sorted(sorted(range(len(tests)), key=distance)[: int(GLANCE.tests)])
        quick = {
            case for case in red if self._walls[case] < CHEAP_SECONDS
        }  # these show what order does to them
        around = [tests[place] for place in nearest if tests[place] in quick or tests[place] not in red]
        reports = self._run_together(around, GLANCE)
        is_whole = len(reports) == len(tests)
        self._take(
            {case: each for case, each in reports.items() if is_whole or case in red or not each.failed}
        )
        self._examined |= red - quick  # the user saw them fail too, and another run would take long

    def _run_together(self, cases: Sequence[str], allowance: Allowance) -> dict[str, Report]:
        request = self._running()._replace(
            trace=messages.CALLS, together=True, patience=PATIENCE, allowance=allowance
        )
        with self._workers.clock.running(len(cases)):
            return {case: each for case, each in self._run(request, cases, self._first_limit()) if each.ran}

    def _take(self, reports: dict[str, Report]) -> None:
        """Of a test that was examined, more is known than another run in a crowd can tell."""
        reports = {case: each for case, each in reports.items() if case not in self._examined}
        self.known |= reports
        self._walls |= {case: each.wall for case, each in reports.items()}
        self.calls |= {case: each.called for case, each in reports.items() if each.called}

    def _examine(self) -> None:
        new = {case: each for case, each in self.known.items() if case not in self._examined}
        self._hurry(
            [case for case, each in new.items() if each.wall > SLEEP_SECONDS + BUSY_FACTOR * each.cpu]
        )
        self._set_aside_unmendable()
        self._settle_slow()
        self._rerun_failing([case for case in self.failing if case in new])
        self._set_aside_circumstantial([case for case in self.failing if case in new])
        self._examined.update(new)

    def _hurry(self, idle: list[str]) -> None:
        """A test may skip its sleeps if that makes no difference to it."""
        request = self._running()
        request = Running(request.staging._replace(hurried=frozenset(idle)), messages.CLOCKS)
        self.hurried |= {
            case
            for case, each in self._run(request, idle, self._workers.longest, size=1)
            if each.hurried and each.measure == self.known[case].measure
        }

    def _set_aside_unmendable(self) -> None:
        """No edit can grant a permission or install a library, though one might remove the need."""
        found = {case: obstacles.obstacle(self._project, case, self.known[case]) for case in self.failing}
        causes = {case: cause for case, cause in found.items() if cause}
        if causes:
            self._obstacle = next(iter(causes.values()))
            self._set_aside(list(causes), "for failing, or being skipped, where no edit can help")
            self.notes.append(f"{self._obstacle}.")

    def _set_aside_circumstantial(self, failing: list[str]) -> None:
        """A test that passes on the committed source is red for the change, whatever else would mend it."""

        def run(asked: Sequence[tuple[str, Suspicion]]) -> Iterator[Report]:
            trials = [
                Trial(case, self._limit_to_repeat(case), circumstance=each.circumstance)
                for case, each in asked
            ]
            return self._workers.run(self._running(), [trials], cold=asked[0][1].at_import)

        red = {case: self.known[case] for case in failing if self.known[case].status != LIMIT}
        causes = explained(red, self.passing, self.calls, self._suspects, run)
        before = self._before_change(list(causes))
        if causes := {
            case: cause for case, cause in causes.items() if not (case in before and before[case].passed)
        }:
            self._obstacle = "{} fails because {}".format(*next(iter(causes.items())))
            self._set_aside(list(causes), "for failing where the code is not at fault")
            self.notes.append(f"{self._obstacle}.")

    def _before_change(self, cases: Sequence[str]) -> dict[str, Report]:
        """How the tests do on the committed source, if that differs."""
        texts = {
            name: text for name, text in self.committed.items() if name in self._files and _has_tree(text)
        }
        if not (cases and texts):
            return {}
        staging = self._running().staging._replace(texts=texts, originals=dict.fromkeys(texts, ""))
        trials = [Trial(case, self._limit_to_repeat(case)) for case in cases]
        return dict(
            zip(cases, self._workers.run(Running(staging, together=True), [trials], cold=True), strict=True)
        )

    def _limit_to_repeat(self, case: str) -> Limit:
        seconds = min(REPEAT_SECONDS + BUSY_FACTOR * self._walls[case], self._workers.timeout)
        return Limit(seconds, KILL_FACTOR * seconds)

    def _settle_slow(self) -> None:
        """Slow is not wrong: where nothing else fails, tests get the user's whole time limit."""
        workers = self._workers
        count = 1  # an endless loop is the likelier cause, and one test shows it
        with workers.clock.running(len(self.failing)) as run:
            while (failing := self.failing) and all(self.known[case].status == LIMIT for case in failing):
                again = dict(self._run(self._running(), failing[:count], workers.longest, size=1))
                count = workers.warm.size
                self.known |= again
                self._walls |= {case: each.wall for case, each in again.items() if each.status != LIMIT}
                run.done += len(again)
                if any(each.failed for each in again.values()):
                    break
        if any(self.known[case].status != LIMIT for case in self.failing):
            self.slow += [case for case in self.failing if self.known[case].status == LIMIT]

    def _rerun_failing(self, failing: list[str]) -> None:
        """A failing test that does otherwise alone is flaky, or depends on what ran before it."""
        ended = [case for case in failing if self.known[case].status != LIMIT and case in self.calls]
        ended = [case for case in ended if case not in self.uncollected][:RERUN_TESTS]
        cheap = sum(self.known[case].wall for case in ended) < CHEAP_SECONDS
        requests = [self._running(2 + each) for each in range(REPEATS if cheap else 1)]
        requests[-1] = requests[-1]._replace(trace=messages.CALLS)  # caches hid some calls from the whole run
        started = [self._run(each, ended, self._workers.longest) for each in requests]
        twice = self._run(self._running(2), ended[:1] * 2 * cheap, self._workers.longest)
        runs = [dict(run) for run in started]
        if differs := [case for case, each in twice if each.measure != runs[0][case].measure]:
            self.lingering = len({run[differs[0]].measure for run in runs}) == 1  # and not just random
        flaky, sought = [], 0
        for case in ended:
            alone, together = [run[case] for run in runs], self.known[case]
            self._add_calls(case, alone[-1])
            passes = sum(not each.failed for each in alone)
            steady = all(each.measure == alone[0].measure for each in alone)
            if not passes:
                self.known[case] = alone[0]
            if steady and alone[0].measure != together.measure and (passes or sought < PRELUDES_SOUGHT):
                sought += 1
                earlier = [each for each in self.tests[: self.tests.index(case)] if each in self.known]
                earlier = [each for each in earlier if self.known[each].status != LIMIT]
                wanted = None if passes else together.measure
                if found := find_prelude(case, earlier, functools.partial(self._reproduces, case, wanted)):
                    self.preludes[case], self.known[case] = found
                    self._add_calls(case, found[1])
                    continue
            flaky += [case] * bool(passes)
        self._set_aside(flaky, FLAKY)
        if flaky and not self.failing and self.slow:
            self.slow = []
            self._settle_slow()

    def _reproduces(self, case: str, wanted: Measure | None, prelude: Sequence[str]) -> Report | None:
        request = Running(self._running().staging._replace(preludes={case: prelude}), messages.CALLS)
        ((_, again),) = self._run(request, [case], self._workers.longest)
        return again if again.failed and wanted in (None, again.measure) else None

    def _add_calls(self, case: str, report: Report) -> None:
        if report.called:
            self.calls[case] = report.called._replace(
                functions=report.called.functions | self.calls[case].functions
            )

    def _set_aside(self, cases: list[str], why: str) -> None:
        if cases:
            self.set_aside.update(cases)
            more = f" and {len(cases) - TESTS_NAMED} more" if len(cases) > TESTS_NAMED else ""
            self.notes.append(f"Set aside {why}: {', '.join(cases[:TESTS_NAMED])}{more}.")


def _has_tree(text: str) -> bool:
    """For a file that the worker has compiled, this is all that is left to check."""
    with contextlib.suppress(SyntaxError, RecursionError, MemoryError):
        return bool(syntax.parse(text))
    return False


def _file(case: str) -> str:
    return case.partition("::")[0]
