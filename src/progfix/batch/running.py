"""A batch from start to end: find the bugs, skip those that are done, repair the rest, report."""

from __future__ import annotations

import contextlib
import json
import platform
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, field, replace

from progfix.batch import executors, feedback, rows, submissions, summary
from progfix.batch.bugs import Bug, Found, find_bugs, placed
from progfix.batch.classmates import Classmates
from progfix.batch.jobs import Job, Packer
from progfix.batch.ledger import REPORTS, Ledger, page_name
from progfix.batch.plan import Plan
from progfix.batch.rows import Row
from progfix.core.errors import InputError
from progfix.report.page import save_batch
from progfix.report.table import save_table

QUEUED_PER_PLACE = 2  # enough that no worker waits; few, so that memory does not grow with the batch
TICK_SECONDS = 1.0
# A class is repaired in waves, each learning from those before. They grow, so that workers seldom wait.
FIRST_WAVE, WAVE_GROWTH = 8, 4
INTERNAL = ("root", "ask", "peers", "concealed")  # options that no user sets
WRITTEN = (*REPORTS, "results.jsonl", "patches", "feedback", "earlier")


@dataclass(frozen=True)
class Tally:
    bugs: int
    done: int
    resumed: int  # of those done, the rows that an earlier run left
    counts: Counter[str]  # by status, and "correct" and "wrong"
    waiting: bool = False  # for a cluster's first worker
    interrupted: bool = False
    # The rest is known at the end.
    left_out: Mapping[str, str] = field(default_factory=dict)
    misnamed: Mapping[str, str] = field(default_factory=dict)
    summary: summary.Summary | None = None


def run_batch(plan: Plan, show: Callable[[Tally], object]) -> Tally:
    packer = Packer(plan)
    found = _find(plan, packer)
    misnamed = submissions.misnamed(found.bugs, packer.entry) if packer.unnamed else {}
    fingerprints = {bug.id: _fingerprint(packer, bug) for bug in found.bugs}
    chosen = executors.cluster(plan.scheduler) if plan.scheduler else executors.local(plan.options.workers)
    with contextlib.ExitStack() as running:
        executor = running.enter_context(chosen)  # first, so that a wrong address costs no rows
        with Ledger.opened(plan.out, fingerprints, bool(plan.feedback)) as ledger:
            resumed, interrupted = len(ledger.done), False

            def tally(waiting: bool = False) -> Tally:
                return Tally(
                    len(found.bugs), len(ledger.done), resumed, ledger.counts.copy(), waiting, interrupted
                )

            twins: dict[str | None, list[Bug]] = {}
            for bug in found.bugs:
                if bug.id not in ledger.done:
                    twins.setdefault(fingerprints[bug.id] or f"unreadable {bug.id}", []).append(bug)
            groups = [_Group(fingerprints[same[0].id], same) for same in twins.values()]
            runner = _Runner(packer, executor, ledger, misnamed, lambda waiting: show(tally(waiting)))
            learning = (
                plan.is_class
                and plan.options.borrow
                and not plan.method
                and len({*fingerprints.values()}) > 1
            )
            try:
                (runner.teach if learning else runner.run)(groups)
            except KeyboardInterrupt:
                interrupted = True
            finally:
                running.close()
                totals = _report(plan, found, ledger)
            return replace(tally(), left_out=found.left_out, misnamed=misnamed, summary=totals)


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


@dataclass(frozen=True, slots=True)
class _Group:
    """Identical bugs, which one repair serves."""

    fingerprint: str | None
    bugs: Sequence[Bug]


@dataclass(frozen=True)
class _Runner:
    packer: Packer
    executor: executors.Executor
    ledger: Ledger
    misnamed: Mapping[str, str]
    tick: Callable[[bool], object]

    def run(self, groups: Iterable[_Group]) -> None:
        for group, row in self._rows(groups, lambda job, _: job):
            self._record(group, row)

    def teach(self, groups: list[_Group]) -> None:
        """First find the programs that pass, and then repair the rest with their help."""
        failing: dict[str | None, Row] = {}
        for group, row in self._rows(groups, lambda job, _: replace(job, task="check")):
            if row["status"] == "already_passing" or row["id"] or not group.fingerprint:
                self._record(group, row)
            else:
                # A repair also counts the cases that it learns from a reference, which are not the teacher's.
                failing[group.fingerprint] = {
                    key: row[key] for key in ("cases", "failing") if row.get("failing")
                }
        groups, size = [group for group in groups if group.fingerprint in failing], FIRST_WAVE
        while groups:
            for group, row in self._rows(groups[:size], Classmates(self.ledger).helping):
                self._record(group, row | failing[group.fingerprint])
            groups, size = groups[size:], size * WAVE_GROWTH

    def _record(self, group: _Group, row: Row) -> None:
        for bug in group.bugs:
            row = rows.issue(row, bug, group.fingerprint)
            if (note := self.misnamed.get(bug.id)) and note not in row.get("notes", [note]):
                row |= {"misnamed": note, "notes": [*row["notes"], note]}
            self.ledger.add(row | {"groups": summary.groups(row)})

    def _rows(
        self, groups: Iterable[_Group], prepare: Callable[[Job, Bug], Job]
    ) -> Iterator[tuple[_Group, Row]]:
        running: dict[Future[Row], _Group] = {}
        waiting = deque(groups)
        while waiting or running:
            places = self.executor.places()
            self.tick(not places)
            while waiting and len(running) < QUEUED_PER_PLACE * max(places, 1):
                group = waiting.popleft()
                if known := group.fingerprint and self.ledger.find(group.fingerprint):
                    yield group, known
                    continue
                try:
                    job = prepare(self.packer.pack(group.bugs[0]), group.bugs[0])
                except InputError as error:
                    yield group, rows.error_row(str(error), retry=True)
                else:
                    running[self.executor.submit(job)] = group
            for future in wait(running, TICK_SECONDS, FIRST_COMPLETED).done:
                yield running.pop(future), self.executor.collect(future)
        self.tick(False)


def _report(plan: Plan, found: Found, ledger: Ledger) -> summary.Summary:
    title, owned = plan.folder.resolve().name, ledger.owned
    owned.save("index.html", lambda path: save_batch(path, title, ledger, len(found.bugs), found.left_out))
    owned.save("results.csv", lambda path: save_table(path, ledger))
    totals, settings = summary.summarise(ledger), asdict(plan)
    options = {key: value for key, value in settings.pop("options").items() if key not in INTERNAL}
    record = {
        "progfix": rows.progfix_version(),
        "python": platform.python_version(),
        "platform": platform.platform(),
        "seed": plan.options.seed,
        "options": settings | options,
        "bugs": len(found.bugs),
        "counts": ledger.counts,
        "localisation": totals.localisation,
        "mistakes": totals.mistakes,
        "left_out": found.left_out,
    }
    owned.write("run.json", (json.dumps(record, indent=2, default=str) + "\n").encode())
    if plan.feedback:
        for row in ledger:
            owned.write(page_name(row["id"]), feedback.page(row, plan.feedback).encode())
    return totals


def _fingerprint(packer: Packer, bug: Bug) -> str | None:
    try:
        return packer.fingerprint(bug)
    except InputError:
        return None  # packing it will raise the same, and that becomes its row
