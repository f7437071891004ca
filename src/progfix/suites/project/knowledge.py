"""What is known of each test of the unpatched project, and the way to run it again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from progfix.suites import pool
from progfix.suites.project.workers import Workers
from progfix.worker.project.messages import (
    SKIPPED,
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


class Knowledge:
    def __init__(self, workers: Workers, inventory: Inventory, notes: Iterable[str]) -> None:
        self.workers, self.notes, self._errors = workers, list(notes), inventory.errors
        self.tests = list(inventory.tests)
        self.known: dict[str, Report] = dict(inventory.errors)
        self.known |= {
            case: Report(UNMEASURED[WRONG], shown=SKIPPED, denial=why)
            for case, why in inventory.denied.items()
        }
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
        return self._errors.keys() - self.set_aside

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

    def request(self, round_: int = 0) -> Running:
        """Each round has a seed of its own."""
        unpatched = self.workers.unpatched
        return Running(unpatched._replace(seed=unpatched.seed + round_, hurried=self.hurried))

    def run(
        self, request: Running, cases: Iterable[str], limit: Limit, size: int = 0
    ) -> Iterator[tuple[str, Report]]:
        items = [Trial(case, limit) for case in cases]
        reports = self.workers.run(request, pool.batches(items, size or len(items) or 1))
        return zip((each.nodeid for each in items), reports, strict=True)

    def put_aside(self, cases: list[str], why: str) -> None:
        if cases:
            self.set_aside.update(cases)
            more = f" and {len(cases) - TESTS_NAMED} more" if len(cases) > TESTS_NAMED else ""
            self.notes.append(f"Set aside {why}: {', '.join(cases[:TESTS_NAMED])}{more}.")
