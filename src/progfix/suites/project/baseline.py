"""The first runs of the unpatched project: which tests fail, which are flaky, and what each calls."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.program.source import parse
from progfix.suites import pool
from progfix.suites.project import obstacles
from progfix.suites.project.discovery import Project
from progfix.suites.project.preludes import find_prelude
from progfix.suites.project.workers import Workers
from progfix.worker.project import messages
from progfix.worker.project.messages import SKIPPED, Called, Limit, Report, Running, Trial
from progfix.worker.verdicts import UNMEASURED, Measure
from progfix.worker.wire import LIMIT, WRONG

FIRST_SECONDS = 0.25  # of CPU time for each test; slower ones are left to the confirmation, if others fail
REPEATS, CHEAP_SECONDS = 6, 0.1  # cheap failing tests are rerun this often to find flaky ones, others once
PATIENCE = 2  # after so many tests that do not end, the rest get less time
RERUN_TESTS = 40
PARSED_CHARACTERS = 300_000  # of the files that no test imports, so many are checked just to name broken ones
PRELUDES_SOUGHT = 6  # for tests that fail alone too, but in another way
# A test may be sleeping if it takes this much longer than a busy machine would explain.
SLEEP_SECONDS, BUSY_FACTOR = 0.03, 3
TESTS_NAMED = 10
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
        if not files:
            raise InputError(
                "the only source given holds tests, which progfix never edits; keep the two apart"
            )
        tests = list(inventory.tests)
        self.known: dict[str, Report] = dict(self.uncollected)
        self.calls: dict[str, Called] = {}
        self.known |= {
            case: Report(UNMEASURED[WRONG], shown=SKIPPED, denial=why)
            for case, why in inventory.denied.items()
        }
        self._run_all(tests)
        self._set_aside_unmendable()
        self._settle_slow()
        self._rerun_failing(tests)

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
        return self._start_seconds + sum(self._walls[case] for case in self.known.keys() - self.set_aside)

    def parses(self, name: str) -> bool:
        """Whether a file may be edited. One that does not parse is named in the notes, once."""
        if name in self._files and name not in self._parsed:
            self._workers.clock.check()
            self._parsed.add(name)
            try:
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

    def _run_all(self, tests: list[str]) -> None:
        """Two runs at once, in order: a plain one, and one that notes the functions called."""
        first, second = (self._running(each)._replace(together=True, patience=PATIENCE) for each in (0, 1))
        plain = self._run(first, tests, self._first_limit())
        traced = self._run(second._replace(trace=messages.CALLS), tests, self._first_limit())
        room = PARSED_CHARACTERS
        for name, file in list(self._files.items()):
            if name not in self.imported and (room := room - len(file.text)) > 0:
                self.parses(name)
        self.known |= dict(plain)
        self._walls = {case: each.wall for case, each in self.known.items()}  # with their sleeps
        differing, idle = [], []
        for case, again in traced:
            if again.called:
                self.calls[case] = again.called
            both = again, self.known[case]
            if both[0].failed != both[1].failed and all(each.status != LIMIT for each in both):
                differing.append(case)
            elif all(each.wall > SLEEP_SECONDS + BUSY_FACTOR * each.cpu for each in both):
                idle.append(case)
        self._hurry(idle)
        self._set_aside(differing, FLAKY)
        if tests and not self.failing and not self.passing:
            why = "is flaky" if self.set_aside else "is skipped or expected to fail"
            raise InputError(f"every selected test {why}, so there is nothing to judge a patch by")

    def _hurry(self, idle: list[str]) -> None:
        """A test may skip its sleeps if that makes no difference to it."""
        self.hurried = frozenset(idle)
        request = self._running()._replace(trace=messages.CLOCKS)
        self.hurried = frozenset(
            case
            for case, each in self._run(request, idle, self._workers.longest, size=1)
            if each.hurried and each.measure == self.known[case].measure
        )

    def _set_aside_unmendable(self) -> None:
        """No edit can grant a permission or install a library, though one might remove the need."""
        found = {case: obstacles.obstacle(self._project, case, self.known[case]) for case in self.failing}
        causes = {case: cause for case, cause in found.items() if cause}
        if causes and len(causes) == len(self.failing):
            raise InputError(next(iter(causes.values())))
        if causes:
            self._set_aside(list(causes), "for failing, or being skipped, where no edit can help")
            self.notes.append(f"{next(iter(causes.values()))}.")

    def _settle_slow(self) -> None:
        """Slow is not wrong: where nothing else fails, tests get the user's whole time limit."""
        workers = self._workers
        count = 1  # an endless loop is the likelier cause, and one test shows it
        while (failing := self.failing) and all(self.known[case].status == LIMIT for case in failing):
            again = dict(self._run(self._running(), failing[:count], workers.longest, size=1))
            count = workers.warm.size
            self.known |= again
            self._walls |= {case: each.wall for case, each in again.items() if each.status != LIMIT}
            if any(each.failed for each in again.values()):
                break
        if any(self.known[case].status != LIMIT for case in self.failing):
            self.slow = [case for case in self.failing if self.known[case].status == LIMIT]

    def _rerun_failing(self, tests: list[str]) -> None:
        """A failing test that does otherwise alone is flaky, or depends on what ran before it."""
        ended = [case for case in self.failing if self.known[case].status != LIMIT and case in self.calls]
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
                earlier = [each for each in tests[: tests.index(case)] if self.known[each].status != LIMIT]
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
