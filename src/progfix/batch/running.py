"""A batch from start to end: find the bugs, skip those that are done, repair the rest, report."""

from __future__ import annotations

import contextlib
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path

from progfix.batch import executors, rows
from progfix.batch.bugs import Bug, find_bugs
from progfix.batch.jobs import Packer
from progfix.batch.ledger import Ledger
from progfix.batch.rows import Row
from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.report.page import save_batch
from progfix.report.table import save_table

QUEUED_PER_PLACE = 2  # enough that no worker waits; few, so that memory does not grow with the batch
TICK_SECONDS = 1.0


@dataclass(frozen=True)
class Tally:
    bugs: int
    done: int
    resumed: int  # of those done, the rows that an earlier run left
    counts: Counter[str]  # by status, and "correct" and "wrong"
    waiting: bool = False  # for a cluster's first worker
    interrupted: bool = False


def run_batch(
    folder: Path,
    out: Path,
    cases: Path | None,
    options: Options,
    scheduler: str | None,
    show: Callable[[Tally], object],
) -> Tally:
    packer = Packer(cases, options, local=scheduler is None)
    bugs = find_bugs(folder, cases is not None, options.reference)
    fingerprints = {bug.id: _fingerprint(packer, bug) for bug in bugs}
    chosen = executors.local(options.workers) if scheduler is None else executors.cluster(scheduler)
    with contextlib.ExitStack() as running:
        executor = running.enter_context(chosen)  # first, so that a wrong address costs no rows
        with Ledger.opened(out, fingerprints) as ledger:
            resumed, interrupted = len(ledger.done), False

            def tally(waiting: bool = False) -> Tally:
                return Tally(len(bugs), len(ledger.done), resumed, ledger.counts.copy(), waiting, interrupted)

            twins: dict[str | None, list[Bug]] = {}
            for bug in bugs:
                if bug.id not in ledger.done:
                    twins.setdefault(fingerprints[bug.id] or f"unreadable {bug.id}", []).append(bug)
            groups = deque(_Group(fingerprints[same[0].id], same) for same in twins.values())
            try:
                _repair_all(groups, packer, executor, ledger, lambda waiting: show(tally(waiting)))
            except KeyboardInterrupt:
                interrupted = True
            finally:
                running.close()
                save_batch(out / "index.html", folder.resolve().name, ledger, len(bugs))
                save_table(out / "results.csv", ledger)
            return tally()


@dataclass(frozen=True, slots=True)
class _Group:
    """Identical bugs, which one repair serves."""

    fingerprint: str | None
    bugs: Sequence[Bug]

    def record(self, row: Row, ledger: Ledger) -> None:
        for bug in self.bugs:
            row = rows.issue(row, bug, self.fingerprint)
            ledger.add(row)


def _repair_all(
    groups: deque[_Group],
    packer: Packer,
    executor: executors.Executor,
    ledger: Ledger,
    tick: Callable[[bool], object],
) -> None:
    running: dict[Future[Row], _Group] = {}
    while groups or running:
        places = executor.places()
        tick(not places)
        while groups and len(running) < QUEUED_PER_PLACE * max(places, 1):
            group = groups.popleft()
            if known := group.fingerprint and ledger.find(group.fingerprint):
                group.record(known, ledger)
                continue
            try:
                job = packer.pack(group.bugs[0])
            except InputError as error:
                group.record(rows.error_row(str(error), retry=True), ledger)
            else:
                running[executor.submit(job)] = group
        for future in wait(running, TICK_SECONDS, FIRST_COMPLETED).done:
            running.pop(future).record(executor.collect(future), ledger)
    tick(False)


def _fingerprint(packer: Packer, bug: Bug) -> str | None:
    try:
        return packer.fingerprint(bug)
    except InputError:
        return None  # packing it will raise the same, and that becomes its row
