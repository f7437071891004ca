"""What is known of each test of the unpatched project, and the way to run it again."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from progfix.suites import pool
from progfix.suites.project.discovery import Project
from progfix.suites.project.workers import KILL_FACTOR, Workers
from progfix.worker.project.messages import (
    SKIPPED,
    UNTRACED,
    Called,
    Inventory,
    Limit,
    Report,
    Running,
    Trial,
)
from progfix.worker.verdicts import UNMEASURED
from progfix.worker.wire import WRONG

TESTS_NAMED = 10
REPEAT_SECONDS = 1.0  # that a test may take beyond its usual time, in other surroundings or on other source
BUSY_FACTOR = 3  # how much longer it may take on a busy machine


class Knowledge:
    def __init__(self, project: Project, workers: Workers, inventory: Inventory) -> None:
        self.project, self.workers, self.inventory = project, workers, inventory
        self.notes = list(project.notes)
        self.tests = list(inventory.tests)
        self.known: dict[str, Report] = dict(inventory.errors)
        for case, why in inventory.denied.items():
            self.known[case] = Report(UNMEASURED[WRONG], shown=SKIPPED, denial=why)
        self.collectors = list(self.known)
        self.calls: dict[str, Called] = {}
        self.walls = dict.fromkeys(self.known, 0.0)  # with their sleeps
        self.set_aside: set[str] = set()
        self.slow: list[str] = []  # not known to pass or fail
        self.old: list[str] = []  # red before the change; they count only if no other test is
        self.preludes: dict[str, Sequence[str]] = {}
        self.hurried: frozenset[str] = frozenset()
        self.lingering = False  # a test leaves state that no reset reaches, such as a library's

    @property
    def uncollected(self) -> set[str]:
        """The collectors that fail, and that a patch must mend."""
        return self.inventory.errors.keys() - self.set_aside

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

    def request(self, round_: int = 0, trace: int = UNTRACED, **changes: Any) -> Running:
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
        reports = self.workers.run(request, pool.batches(items, size or len(items) or 1))
        return zip((each.nodeid for each in items), reports, strict=True)

    def put_aside(self, cases: list[str], why: str) -> None:
        if cases:
            self.set_aside.update(cases)
            more = f" and {len(cases) - TESTS_NAMED} more" if len(cases) > TESTS_NAMED else ""
            self.notes.append(f"Set aside {why}: {', '.join(cases[:TESTS_NAMED])}{more}.")
