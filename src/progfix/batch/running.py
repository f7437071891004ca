"""A batch from start to end: find the bugs, skip those that are done, repair the rest, report."""

import contextlib
import json
import platform
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, replace
from typing import Any

from progfix.batch import executors, feedback, rows, submissions
from progfix.batch.bugs import Bug, Found, find_bugs, placed
from progfix.batch.classmates import Classmates
from progfix.batch.jobs import Job, Packer, Plan
from progfix.batch.ledger import REPORTS, Ledger, page_name
from progfix.batch.rows import Row
from progfix.core.errors import InputError
from progfix.report.page import save_batch, save_table

QUEUED_PER_PLACE = 2  # enough that no worker waits; few, so that memory does not grow with the batch
TICK_SECONDS = 1.0
# A class is repaired in waves, each learning from those before. They grow, so that workers seldom wait.
FIRST_WAVE, WAVE_GROWTH = 8, 4
INTERNAL = ("root", "ask", "peers", "concealed")  # options that no user sets
WRITTEN = (*REPORTS, "results.jsonl", "patches", "feedback", "earlier")


class Batch:
    """Identical bugs share one repair: that of the first, which stands for them all."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._packer, self.ledger = plan, Packer(plan), Ledger(plan.out)
        self.found = _find(plan, self._packer)
        entry, unnamed = self._packer.entry, self._packer.unnamed
        self.misnamed = submissions.misnamed(self.found.bugs, entry) if unnamed else {}
        self._fingerprints = {bug.id: self._packer.fingerprint(bug) for bug in self.found.bugs}
        self._twins: dict[str, list[Bug]] = {}
        self.resumed = 0  # the rows that an earlier run left
        self.places = 1  # how many jobs can run at once just now
        self.interrupted = False

    def run(self, tick: Callable[[], object]) -> dict[str, Any]:
        """It calls `tick` every second or so, and returns what it writes to run.json."""
        plan, self._tick = self.plan, tick
        address, jobs = plan.scheduler, plan.options.workers
        chosen = executors.cluster(address) if address else executors.local(jobs)
        with contextlib.ExitStack() as running:
            self._executor = running.enter_context(chosen)  # first, so that a wrong address costs no rows
            with self.ledger.opened(self._fingerprints, bool(plan.feedback)):
                try:
                    self._work()
                except KeyboardInterrupt:
                    self.interrupted = True
                finally:
                    running.close()
                    record = self._report()
                return record

    def _work(self) -> None:
        plan, self.resumed = self.plan, len(self.ledger.done)
        for bug in self.found.bugs:
            if bug.id not in self.ledger.done:
                self._twins.setdefault(self._identity(bug), []).append(bug)
        for row in self.ledger:  # a new bug may be identical to one from an earlier run
            if same := self._twins.get(row["fingerprint"]):
                self._record(same[0], row)
        bugs = [same[0] for same in self._twins.values()]
        varied = len({*self._fingerprints.values()}) > 1
        if plan.is_class and plan.options.borrow and not plan.method and varied:
            self._teach(bugs)
        else:
            for bug, row in self._rows(bugs, lambda job, _: job):
                self._record(bug, row)

    def _identity(self, bug: Bug) -> str:
        return self._fingerprints[bug.id] or f"unreadable {bug.id}"

    def _teach(self, bugs: list[Bug]) -> None:
        """First find the programs that pass, and then repair the rest with their help."""
        failing: dict[str, Row] = {}
        for bug, row in self._rows(bugs, lambda job, _: replace(job, task="check")):
            if row["status"] == "already_passing" or not self._fingerprints[bug.id]:
                self._record(bug, row)
            else:
                # A repair also counts the cases that it learns from a reference, which are not the teacher's.
                failing[bug.id] = {key: row[key] for key in ("cases", "failing") if row.get("failing")}
        bugs, size = [bug for bug in bugs if bug.id in failing], FIRST_WAVE
        while bugs:
            for bug, row in self._rows(bugs[:size], Classmates(self.ledger).helping):
                self._record(bug, row | failing[bug.id])
            bugs, size = bugs[size:], size * WAVE_GROWTH

    def _record(self, first: Bug, row: Row) -> None:
        for bug in self._twins.pop(self._identity(first)):
            row = rows.issue(row, bug, self._fingerprints[bug.id])
            if (note := self.misnamed.get(bug.id)) and note not in row.get("notes", [note]):
                row |= {"misnamed": note, "notes": [*row["notes"], note]}
            self.ledger.add(row | {"groups": rows.groups(row)})

    def _rows(self, bugs: list[Bug], prepare: Callable[[Job, Bug], Job]) -> Iterator[tuple[Bug, Row]]:
        running: dict[Future[Row], Bug] = {}
        waiting = deque(bugs)
        while waiting or running:
            self.places = self._executor.places()
            self._tick()
            while waiting and len(running) < QUEUED_PER_PLACE * max(self.places, 1):
                bug = waiting.popleft()
                try:
                    job = prepare(self._packer.pack(bug), bug)
                except InputError as error:
                    yield bug, rows.error_row(str(error), retry=True)
                else:
                    running[self._executor.submit(job)] = bug
            for future in wait(running, TICK_SECONDS, FIRST_COMPLETED).done:
                yield running.pop(future), self._executor.collect(future)

    def _report(self) -> dict[str, Any]:
        plan, found, ledger, owned = self.plan, self.found, self.ledger, self.ledger.owned
        title, count, settings = plan.folder.resolve().name, len(found.bugs), asdict(plan)
        owned.save("index.html", lambda path: save_batch(path, title, ledger, count, found.left_out))
        owned.save("results.csv", lambda path: save_table(path, ledger))
        options = {key: value for key, value in settings.pop("options").items() if key not in INTERNAL}
        record = {
            "progfix": rows.VERSION,
            "python": platform.python_version(),
            "platform": platform.platform(),
            "seed": plan.options.seed,
            "options": settings | options,
            "bugs": count,
            "counts": ledger.counts,
            "localisation": rows.localisation(ledger),
            "mistakes": rows.by_mistake(ledger),
            "left_out": found.left_out,
        }
        owned.write("run.json", (json.dumps(record, indent=2, default=str) + "\n").encode())
        if plan.feedback:
            for row in ledger:
                owned.write(page_name(row["id"]), feedback.page(row, plan.feedback).encode())
        return record


def _find(plan: Plan, packer: Packer) -> Found:
    """The bugs, none of whose files may be where the results go."""
    out = plan.out.resolve()
    earlier = [out / name for name in WRITTEN] if (out / "results.jsonl").exists() else []
    apart = [out] if earlier and not plan.folder.resolve().is_relative_to(out) else earlier
    ignored = [*(each for path in plan.given for each in (path.resolve(), placed(path))), *apart]
    if plan.is_class:
        found = submissions.find_submissions(plan.folder, ignored, packer.module, packer.wanted)
    else:
        found = find_bugs(plan.folder, ignored)
    for bug in found.bugs:
        found.left_out.update(packer.unused(bug))
        if bug.kind != "file" and out.is_relative_to((plan.folder / bug.id).resolve()):
            raise InputError(f"--out: {plan.out} is in the folder of {bug.id}, an input; choose another")
    return found
