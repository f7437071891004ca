"""Find out why a test fails: by chance, by its order, for its surroundings, or for a fault."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.suites import pool
from progfix.suites.project import layout, obstacles
from progfix.suites.project.discovery import Project
from progfix.suites.project.earlier import Earlier, fail_alike
from progfix.suites.project.workers import KILL_FACTOR, Workers
from progfix.worker.project import messages
from progfix.worker.project.messages import CALLS, Allowance, Called, Limit, Report, Running, Trial
from progfix.worker.verdicts import UNMEASURED, Measure
from progfix.worker.wire import LIMIT, WRONG

REPEATS, CHEAP_SECONDS = 6, 0.05  # cheap failing tests are rerun this often to find flaky ones, others once
TRACED_FACTOR = 4  # how much longer a test may take alone and traced
RERUN_TESTS = 40
RERUN_SHARE = 1 / 12  # of the time left; alone, each test pays for the fixtures and caches that all shared
SHORT_PRELUDE = 4  # so many tests are kept as they are: a pass may need more of them than the failure does
BISECTED_TESTS = 4  # of those that fail in different files or places
PRELUDES_SOUGHT = 6  # for tests that fail alone too, but in another way
SLEEP_SECONDS = 0.03  # a test may be sleeping if it takes this much longer than a busy machine would explain
TESTS_NAMED = 10
REPEAT_SECONDS = 1.0  # that a test may take beyond its usual time, in other surroundings or on other source
BUSY_FACTOR = 3  # how much longer it may take on a busy machine
FLAKY = "as flaky, for passing in one run and failing in another"


class Examiner:
    """What is known of each test of the unpatched project, and the way to run it again."""

    def __init__(self, project: Project, files: dict[str, SourceFile], workers: Workers) -> None:
        """Files that turn out to be tests are removed from `files`."""
        started = workers.clock.elapsed
        inventory = obstacles.checked(project, workers.collect())
        self.start_seconds = workers.clock.elapsed - started
        for name in inventory.test_files:
            files.pop(name, None)
        for name in layout.test_helpers(files, inventory.imported):
            del files[name]
        if not files:
            raise InputError(
                "the only source given holds tests, which progfix never edits; keep the two apart"
            )
        self.files, self.earlier = files, Earlier(files, workers)
        self.project, self.workers, self.inventory = project, workers, inventory
        self.notes = list(project.notes)
        self.tests = list(inventory.tests)
        self.known: dict[str, Report] = dict(inventory.errors)
        for case, why in inventory.denied.items():
            self.known[case] = Report(UNMEASURED[WRONG], shown=messages.SKIPPED, denial=why)
        self.collectors = list(self.known)
        self.calls: dict[str, Called] = {}
        self.walls = dict.fromkeys(self.known, 0.0)  # with their sleeps
        self.set_aside: set[str] = set()
        self.slow: list[str] = []  # not known to pass or fail
        self.old: list[str] = []  # red before the change; they count only if no other test is
        self.preludes: dict[str, Sequence[str]] = {}
        self.hurried: frozenset[str] = frozenset()
        self.lingering = False  # a test leaves state that no reset reaches, such as a library's
        self.examined: set[str] = set()
        self.seen_twice: set[str] = set()  # slow tests that the user saw fail too
        self.obstacle: InputError | None = None  # the latest cause that no edit can mend

    @property
    def uncollected(self) -> set[str]:
        """The collectors that fail, and that a patch must mend."""
        return self.inventory.errors.keys() - self.set_aside

    @property
    def unstarted(self) -> frozenset[str]:
        """The red tests whose fixtures fail."""
        return frozenset(x for x in self.failing if self.known[x].measure.reach[:1] == messages.IN_SET_UP)

    @property
    def unknown(self) -> list[str]:
        """The tests that have not been run."""
        return [case for case in self.tests if case not in self.known]

    @property
    def failing(self) -> list[str]:
        left_out = self.set_aside.union(self.slow, self.old)
        return [case for case, each in self.known.items() if each.failed and case not in left_out]

    @property
    def passing(self) -> list[str]:
        return [case for case, each in self.known.items() if each.passed and case not in self.set_aside]

    def request(self, round_: int = 0, trace: int = messages.UNTRACED, **changes: Any) -> Running:
        """Each round has a seed of its own. The changes are to the staging."""
        staging = self.workers.unpatched._replace(
            seed=self.workers.options.seed + round_, hurried=self.hurried
        )
        return Running(staging._replace(**changes), trace)

    def limit_to_repeat(self, case: str) -> Limit:
        seconds = min(REPEAT_SECONDS + BUSY_FACTOR * self.walls[case], self.workers.timeout)
        return Limit(seconds, KILL_FACTOR * seconds)

    def run(
        self, request: Running, cases: Iterable[str], limit: Limit | None = None, size: int = 0
    ) -> Iterator[tuple[str, Report]]:
        """By default each has the user's whole time limit, and all share a batch."""
        items = [Trial(case, limit or self.workers.longest) for case in cases]
        return self.workers.run(request, pool.batches(items, size or len(items) or 1))

    def put_aside(self, cases: list[str], why: str) -> None:
        if cases:
            self.set_aside.update(cases)
            more = f" and {len(cases) - TESTS_NAMED} more" if len(cases) > TESTS_NAMED else ""
            self.notes.append(f"Set aside {why}: {', '.join(cases[:TESTS_NAMED])}{more}.")

    def examine(self) -> None:
        """Look into the tests that have been run since the last time."""
        new = {case: each for case, each in self.known.items() if case not in self.examined}
        self.examined.update(new)
        self._hurry([case for case in new if new[case].wall > SLEEP_SECONDS + BUSY_FACTOR * new[case].cpu])
        self._set_aside_unmendable()
        self._settle_slow()
        self._find_old([case for case in self.failing if case in new])
        self._rerun_failing([case for case in self.failing if case in new and case not in self.seen_twice])
        self._set_aside_circumstantial([case for case in self.failing if case in new])

    def check_steadiness(self, case: str) -> None:
        """Set a green test aside if it fails now and then."""
        repeats = REPEATS if self.known[case].wall < CHEAP_SECONDS else 1
        runs = [self.run(self.request(1 + each), [case]) for each in range(repeats)]
        passes = [report.passed for run in runs for _, report in run]
        if any(passes) and not all(passes):
            self.put_aside([case], FLAKY)

    def settle(self, case: str) -> None:
        """Give a slow test the user's whole time limit."""
        ((_, report),) = self.run(self.request(trace=CALLS), [case])
        if report.status != LIMIT:
            self.slow = [each for each in self.slow if each != case]
            self.known[case], self.walls[case] = report, report.wall
            self.calls |= {case: report.called} if report.called else {}

    def find_base(self) -> None:
        """Once the look for a red test is over, and before the old ones are settled."""
        failing = self.failing or self.old
        ways = {self._cause(case): case for case in failing}
        red = {case: self.known[case] for case in list(ways.values())[:BISECTED_TESTS]}
        called = [place for case in failing if case in self.calls for place in self.calls[case].functions]
        if red and self.earlier.go_back(red, self._limits(red), called):
            self.old = []
            self._find_old(self.failing)
        self.notes += self.earlier.notes

    def settle_old(self) -> None:
        old, self.old = self.old, []
        if set(self.failing).difference(old):
            self.put_aside(old, "for failing before your change too")
        else:
            self._rerun_failing(old)
            self._set_aside_circumstantial([case for case in self.failing if case in old])

    def _hurry(self, idle: list[str]) -> None:
        """A test may skip its sleeps if that makes no difference to it."""
        for case, each in self.run(
            self.request(trace=messages.CLOCKS, hurried=frozenset(idle)), idle, size=1
        ):
            if each.hurried and each.measure == self.known[case].measure:
                self.hurried |= {case}

    def _set_aside_unmendable(self) -> None:
        """No edit can grant a permission or install a library, though one might remove the need."""
        found = {case: obstacles.obstacle(self.project, case, self.known[case]) for case in self.failing}
        causes = {case: cause for case, cause in found.items() if cause}
        self._obstructed(causes, "for failing, or being skipped, where no edit can help")

    def _set_aside_circumstantial(self, failing: list[str]) -> None:
        """A test that passes at the base is red for the change, whatever else would mend it."""
        causes = obstacles.explained(self, [case for case in failing if self.known[case].status != LIMIT])
        before = self.earlier.reports(self._limits(causes))
        unmendable = [case for case in causes if not (case in before and before[case].passed)]
        said = {case: InputError(f"{case} fails because {causes[case]}") for case in unmendable}
        self._obstructed(said, "for failing where the code is not at fault")

    def _obstructed(self, causes: dict[str, InputError], why: str) -> None:
        if causes:
            self.obstacle = next(iter(causes.values()))
            self.put_aside(list(causes), why)
            self.notes.append(f"{self.obstacle}.")

    def _limits(self, cases: Iterable[str]) -> dict[str, Limit]:
        return {case: self.limit_to_repeat(case) for case in cases}

    def _find_old(self, failing: list[str]) -> None:
        if len(self.failing) == 1 and not (self.unknown or self.old):
            return  # it is the one to mend in any case
        red = {case: self.known[case] for case in failing if case and self.known[case].status != LIMIT}
        touched = {
            case for case in self.calls.keys() & red if self.earlier.touches(self.calls[case].functions)
        }
        # The change may be meant to mend those. Where all fail for one cause, none is in another's way.
        spared = touched if len({self._cause(case) for case in (*self.failing, *self.old)}) == 1 else set()
        limits = self._limits(case for case in self.earlier.unchanged(red) if case not in spared)
        for case, before in self.earlier.reports(limits).items():
            if fail_alike(before, red[case]) and (case not in touched or before.shown == red[case].shown):
                self.old.append(case)

    def _cause(self, case: str) -> Hashable:
        """Equal for tests that raise at one place, or that fail their checks in one file."""
        return self.known[case].stack[-1:] or file_of(case)

    def _settle_slow(self) -> None:
        """Slow is not wrong: where nothing else fails, tests get the user's whole time limit."""
        count = 1  # an endless loop is the likelier cause, and one test shows it
        with self.workers.clock.running(len(self.failing)) as run:
            while (failing := self.failing) and all(self.known[case].status == LIMIT for case in failing):
                again = dict(self.run(self.request(), failing[:count], size=1))
                count = self.workers.warm.size
                self.known |= again
                self.walls |= {case: each.wall for case, each in again.items() if each.status != LIMIT}
                run.done += len(again)
                if any(each.failed for each in again.values()):
                    break
        if any(self.known[case].status != LIMIT for case in self.failing):
            self.slow += [case for case in self.failing if self.known[case].status == LIMIT]

    def _rerun_failing(self, failing: list[str]) -> None:
        """A failing test that does otherwise alone is flaky, or depends on what ran before it."""
        ended = [case for case in failing if self.known[case].status != LIMIT and case in self.calls]
        ended = [case for case in ended if case not in self.uncollected][:RERUN_TESTS]
        traced = self._traced_alone(ended)
        ended = list(traced)
        cheap = sum(self.known[case].wall for case in ended) < CHEAP_SECONDS
        cheap &= sum(each.wall for each in traced.values()) < TRACED_FACTOR * CHEAP_SECONDS
        rounds = range(3, 2 + REPEATS) if cheap else ()
        started = [self.run(self.request(each), ended) for each in rounds]
        twice = self.run(self.request(3), ended[:1] * 2 if cheap else [])
        runs = [*map(dict, started), traced]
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
                self._find_prelude(case, None if passes else together.measure)
            if case in self.preludes:
                continue
            if self.slow and passes == len(alone):  # a slow test was cut short, and could not tidy up
                self.known[case] = alone[0]
            elif passes:
                flaky.append(case)
        self.put_aside(flaky, FLAKY)
        if ended and not self.failing and self.slow:
            self.slow = []
            self._settle_slow()

    def _traced_alone(self, cases: list[str]) -> dict[str, Report]:
        """In a crowd, caches hid some of their calls. Those that the time does not reach count as not run."""
        allowance = Allowance(seconds=max(RERUN_SHARE * self.workers.clock.left, CHEAP_SECONDS))
        reports = dict(self.run(self.request(2, CALLS)._replace(allowance=allowance), cases))
        for case in [case for case in cases if not reports[case].ran]:
            del reports[case], self.known[case], self.walls[case], self.calls[case]
            self.examined.discard(case)
        return reports

    def _find_prelude(self, case: str, wanted: Measure | None) -> None:
        """Look for earlier tests after which the case fails as it did in the whole run."""
        earlier = [each for each in self.tests[: self.tests.index(case)] if each in self.known]
        earlier = [each for each in earlier if self.known[each].status != LIMIT]
        nearby = [each for each in earlier if file_of(each) == file_of(case)]
        choices, found = [nearby] if nearby == earlier else [nearby, earlier], None
        while choices:
            if not (prelude := choices.pop(0)):
                continue
            ((_, again),) = self.run(self.request(trace=CALLS, preludes={case: prelude}), [case])
            if again.failed and wanted in (None, again.measure):
                self.preludes[case], found = prelude, again
                middle = len(prelude) // 2
                choices = [prelude[middle:], prelude[:middle]] if len(prelude) > SHORT_PRELUDE else []
        if found:
            self.known[case] = found
            self._add_calls(case, found)

    def _add_calls(self, case: str, report: Report) -> None:
        if report.called:
            functions = report.called.functions | self.calls[case].functions
            self.calls[case] = report.called._replace(functions=functions)


def file_of(case: str) -> str:
    return case.partition("::")[0]
