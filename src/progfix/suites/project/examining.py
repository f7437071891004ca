"""Find out why a test fails: by chance, by its order, for its surroundings, or for a fault."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterator, Sequence

from progfix.suites.project import obstacles
from progfix.suites.project.bisecting import fail_alike
from progfix.suites.project.circumstances import Suspects, Suspicion, explained
from progfix.suites.project.discovery import Project
from progfix.suites.project.earlier import Earlier
from progfix.suites.project.knowledge import Knowledge
from progfix.suites.project.preludes import find_prelude
from progfix.suites.project.workers import KILL_FACTOR
from progfix.worker.project import messages
from progfix.worker.project.messages import Limit, Report, Running, Trial
from progfix.worker.verdicts import Measure
from progfix.worker.wire import LIMIT

REPEATS, CHEAP_SECONDS = 6, 0.05  # cheap failing tests are rerun this often to find flaky ones, others once
TRACED_FACTOR = 4  # how much longer a test may take alone and traced
REPEAT_SECONDS = 1.0  # that a test may take beyond its usual time, in other surroundings or on other source
RERUN_TESTS = 40
BISECTED_TESTS = 4  # of those that fail in different files or places
PRELUDES_SOUGHT = 6  # for tests that fail alone too, but in another way
# A test may be sleeping if it takes this much longer than a busy machine would explain.
SLEEP_SECONDS, BUSY_FACTOR = 0.03, 3
FLAKY = "as flaky, for passing in one run and failing in another"


class Examiner:
    def __init__(
        self, tests: Knowledge, project: Project, earlier: Earlier, variables: Sequence[str]
    ) -> None:
        """`variables` are those of the environment that the project read at import."""
        self._tests, self._project, self._earlier = tests, project, earlier
        self._suspects = Suspects(variables, str(project.root), str(project.folder))
        self.examined: set[str] = set()
        self.seen_twice: set[str] = set()  # slow tests that the user saw fail too
        self.obstacle = ""  # the latest cause that no edit can mend

    def examine(self) -> None:
        """Look into the tests that have been run since the last time."""
        tests = self._tests
        new = {case: each for case, each in tests.known.items() if case not in self.examined}
        self._hurry(
            [case for case, each in new.items() if each.wall > SLEEP_SECONDS + BUSY_FACTOR * each.cpu]
        )
        self._set_aside_unmendable()
        self._settle_slow()
        self._find_old([case for case in tests.failing if case in new])
        self._rerun_failing([case for case in tests.failing if case in new and case not in self.seen_twice])
        self._set_aside_circumstantial([case for case in tests.failing if case in new])
        self.examined.update(new)

    def check_steadiness(self, case: str) -> None:
        """Set a green test aside if it fails now and then."""
        tests = self._tests
        repeats = REPEATS if tests.known[case].wall < CHEAP_SECONDS else 1
        runs = [tests.run(tests.request(1 + each), [case], tests.workers.longest) for each in range(repeats)]
        passes = [report.passed for run in runs for _, report in run]
        if any(passes) and not all(passes):
            tests.put_aside([case], FLAKY)

    def settle(self, case: str) -> None:
        """Give a slow test the user's whole time limit."""
        tests = self._tests
        request = tests.request()._replace(trace=messages.CALLS)
        ((_, report),) = tests.run(request, [case], tests.workers.longest)
        if report.status != LIMIT:
            tests.slow = [each for each in tests.slow if each != case]
            tests.known[case], tests.walls[case] = report, report.wall
            tests.calls |= {case: report.called} if report.called else {}

    def find_base(self) -> None:
        """Once the look for a red test is over, and before the old ones are settled."""
        tests = self._tests
        failing = tests.failing or tests.old
        ways = {self._cause(case): case for case in failing}
        red = {case: tests.known[case] for case in list(ways.values())[:BISECTED_TESTS]}
        called = [place for case in failing if case in tests.calls for place in tests.calls[case].functions]
        if red and self._earlier.go_back(red, {case: self._limit_to_repeat(case) for case in red}, called):
            tests.old = []
            self._find_old(tests.failing)
        tests.notes += self._earlier.notes

    def settle_old(self) -> None:
        tests = self._tests
        old, tests.old = tests.old, []
        if set(tests.failing).difference(old):
            tests.put_aside(old, "for failing before your change too")
        else:
            self._rerun_failing(old)
            self._set_aside_circumstantial([case for case in tests.failing if case in old])

    def _hurry(self, idle: list[str]) -> None:
        """A test may skip its sleeps if that makes no difference to it."""
        tests = self._tests
        request = tests.request()
        request = Running(request.staging._replace(hurried=frozenset(idle)), messages.CLOCKS)
        tests.hurried |= {
            case
            for case, each in tests.run(request, idle, tests.workers.longest, size=1)
            if each.hurried and each.measure == tests.known[case].measure
        }

    def _set_aside_unmendable(self) -> None:
        """No edit can grant a permission or install a library, though one might remove the need."""
        tests = self._tests
        found = {case: obstacles.obstacle(self._project, case, tests.known[case]) for case in tests.failing}
        causes = {case: cause for case, cause in found.items() if cause}
        if causes:
            self.obstacle = next(iter(causes.values()))
            tests.put_aside(list(causes), "for failing, or being skipped, where no edit can help")
            tests.notes.append(f"{self.obstacle}.")

    def _set_aside_circumstantial(self, failing: list[str]) -> None:
        """A test that passes at the base is red for the change, whatever else would mend it."""
        tests = self._tests

        def run(asked: Sequence[tuple[str, Suspicion]]) -> Iterator[Report]:
            trials = [
                Trial(case, self._limit_to_repeat(case), circumstance=each.circumstance)
                for case, each in asked
            ]
            return tests.workers.run(tests.request(), [trials], cold=asked[0][1].at_import)

        red = {case: tests.known[case] for case in failing if tests.known[case].status != LIMIT}
        causes = explained(red, tests.passing, tests.calls, self._suspects, run)
        before = self._earlier.reports({case: self._limit_to_repeat(case) for case in causes})
        if causes := {
            case: cause for case, cause in causes.items() if not (case in before and before[case].passed)
        }:
            self.obstacle = "{} fails because {}".format(*next(iter(causes.items())))
            tests.put_aside(list(causes), "for failing where the code is not at fault")
            tests.notes.append(f"{self.obstacle}.")

    def _find_old(self, failing: list[str]) -> None:
        tests = self._tests
        if len(tests.failing) == 1 and not (tests.unknown or tests.old):
            return  # it is the one to mend in any case
        red = {case: tests.known[case] for case in failing if case and tests.known[case].status != LIMIT}
        touched = {
            case
            for case in red.keys() & tests.calls.keys()
            if self._earlier.touches(tests.calls[case].functions)
        }
        # The change may be meant to mend those. Where all fail for one cause, none is in another's way.
        spared = touched if len({self._cause(case) for case in (*tests.failing, *tests.old)}) == 1 else set()
        limits = {
            case: self._limit_to_repeat(case) for case in self._earlier.unchanged(red) if case not in spared
        }
        for case, before in self._earlier.reports(limits).items():
            if fail_alike(before, red[case]) and (case not in touched or before.shown == red[case].shown):
                tests.old.append(case)

    def _cause(self, case: str) -> Hashable:
        """Equal for tests that raise at one place, or that fail their checks in one file."""
        return self._tests.known[case].stack[-1:] or case.partition("::")[0]

    def _limit_to_repeat(self, case: str) -> Limit:
        seconds = min(REPEAT_SECONDS + BUSY_FACTOR * self._tests.walls[case], self._tests.workers.timeout)
        return Limit(seconds, KILL_FACTOR * seconds)

    def _settle_slow(self) -> None:
        """Slow is not wrong: where nothing else fails, tests get the user's whole time limit."""
        tests = self._tests
        workers = tests.workers
        count = 1  # an endless loop is the likelier cause, and one test shows it
        with workers.clock.running(len(tests.failing)) as run:
            while (failing := tests.failing) and all(tests.known[case].status == LIMIT for case in failing):
                again = dict(tests.run(tests.request(), failing[:count], workers.longest, size=1))
                count = workers.warm.size
                tests.known |= again
                tests.walls |= {case: each.wall for case, each in again.items() if each.status != LIMIT}
                run.done += len(again)
                if any(each.failed for each in again.values()):
                    break
        if any(tests.known[case].status != LIMIT for case in tests.failing):
            tests.slow += [case for case in tests.failing if tests.known[case].status == LIMIT]

    def _rerun_failing(self, failing: list[str]) -> None:
        """A failing test that does otherwise alone is flaky, or depends on what ran before it."""
        tests = self._tests
        ended = [case for case in failing if tests.known[case].status != LIMIT and case in tests.calls]
        ended = [case for case in ended if case not in tests.uncollected][:RERUN_TESTS]
        # Caches hid some calls from the whole run, and another test may have paid for the fixtures.
        traced = dict(
            tests.run(tests.request(2)._replace(trace=messages.CALLS), ended, tests.workers.longest)
        )
        cheap = sum(tests.known[case].wall for case in ended) < CHEAP_SECONDS
        cheap &= sum(each.wall for each in traced.values()) < TRACED_FACTOR * CHEAP_SECONDS
        rounds = range(3, 2 + REPEATS) if cheap else ()
        started = [tests.run(tests.request(each), ended, tests.workers.longest) for each in rounds]
        twice = tests.run(tests.request(3), ended[:1] * 2 if cheap else [], tests.workers.longest)
        runs = [*map(dict, started), traced]
        if differs := [case for case, each in twice if each.measure != runs[0][case].measure]:
            tests.lingering = len({run[differs[0]].measure for run in runs}) == 1  # and not just random
        flaky, sought = [], 0
        for case in ended:
            alone, together = [run[case] for run in runs], tests.known[case]
            self._add_calls(case, alone[-1])
            passes = sum(not each.failed for each in alone)
            steady = all(each.measure == alone[0].measure for each in alone)
            if not passes:
                tests.known[case] = alone[0]
            if steady and alone[0].measure != together.measure and (passes or sought < PRELUDES_SOUGHT):
                sought += 1
                earlier = [each for each in tests.tests[: tests.tests.index(case)] if each in tests.known]
                earlier = [each for each in earlier if tests.known[each].status != LIMIT]
                wanted = None if passes else together.measure
                if found := find_prelude(case, earlier, functools.partial(self._reproduces, case, wanted)):
                    tests.preludes[case], tests.known[case] = found
                    self._add_calls(case, found[1])
                    continue
            flaky += [case] * bool(passes)
        tests.put_aside(flaky, FLAKY)
        if flaky and not tests.failing and tests.slow:
            tests.slow = []
            self._settle_slow()

    def _reproduces(self, case: str, wanted: Measure | None, prelude: Sequence[str]) -> Report | None:
        tests = self._tests
        request = Running(tests.request().staging._replace(preludes={case: prelude}), messages.CALLS)
        ((_, again),) = tests.run(request, [case], tests.workers.longest)
        return again if again.failed and wanted in (None, again.measure) else None

    def _add_calls(self, case: str, report: Report) -> None:
        if report.called:
            self._tests.calls[case] = report.called._replace(
                functions=report.called.functions | self._tests.calls[case].functions
            )
