"""Run a red test on many edits, in as few runs as their values and the test's prefix allow.

The unedited code runs first, with a probe before each slot. Edits that give the slot's own value at every
visit share that run. The others leave it in groups, and each group's leader gets a run with its real text.
"""

import builtins
import contextlib
import functools
import threading
from collections.abc import Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import NamedTuple

from .. import holes
from ..holes import HELPER, Hole, Slot
from ..syntax import Span, marked
from ..tracer import Hook
from ..verdicts import Measure
from ..wire import IDLE, LIMIT
from . import swap
from .failures import Result
from .messages import FileEdit, Limit, Validating
from .prefix import Function, Prefix
from .session import Session
from .staging import Stage

UNEDITED = IDLE  # the item that stands for a slot's own text
PROBED_FACTOR = 3  # how much longer a run may take with probes in it

Unit = tuple[str, Span]  # a file, and functions in it that compile together
Group = tuple[list[int], int]  # items, and at how many visits they are known to agree


class Job(NamedTuple):
    """One run, which the first item leads."""

    items: list[int]
    agreed: int = 0
    site: Hole | None = None


class Outcome(NamedTuple):
    measure: Measure
    followers: list[int]
    split_off: list[Group]


class Sharing:
    def __init__(self, session: Session, stage: Stage, request: Validating) -> None:
        self._session, self._stage, self._request = session, stage, request
        self._watching: list[Hole] = []  # by the number in each probe
        helper = SimpleNamespace(watch=self._watch, locals=locals, globals=globals)
        setattr(builtins, HELPER, helper)

    def measures(self, case: str, edits: Mapping[int, FileEdit]) -> Iterator[tuple[int, Measure, bool]]:
        """Each item, its measure, and whether it led the run. Only swaps of code are measured."""
        self._case, self._edits = case, edits
        sites, jobs = self._sites()
        prefix = Prefix(self._session, [*map(self._function, jobs)]) if case in self._request.forked else None
        if sites or prefix:
            if not self._is_as_before(self._run_unedited(sites, prefix)) or self._session.server.spent:
                return
            for unit, found in sites.items():
                for site in found.values():
                    yield from ((item, self._request.base[case], False) for item in site.followers)
                    jobs[unit] += [Job(*group, site) for group in site.split_off]
        if prefix:
            yield from self._in_forks(prefix, jobs)
        for waiting in jobs.values():
            while waiting:
                if code := self._code(job := waiting.pop()):
                    with self._run([code], job) as result:
                        outcome = self._outcome(job, result)
                    yield from _settled(job, outcome, waiting)

    def _sites(self) -> tuple[dict[Unit, dict[Slot, Hole]], dict[Unit, list[Job]]]:
        """The slots at which the unedited run can lead, and the runs that are needed in any case."""
        slots: dict[tuple[Unit, Slot], list[int]] = {}
        sites: dict[Unit, dict[Slot, Hole]] = {}
        jobs: dict[Unit, list[Job]] = {}
        for item, edit in self._edits.items():
            if edit.span:
                unit, slot = (edit.file, edit.span), edit.slot
                waiting = jobs.setdefault(unit, [])
                if slot and edit.span.start <= slot.start and slot.end <= edit.span.end:
                    slots.setdefault((unit, slot), []).append(item)
                else:
                    waiting.append(Job([item]))
        for (unit, slot), items in slots.items():
            fillings = {item: holes.filling(self._edits[item].filling) for item in items}
            fillings[UNEDITED] = holes.filling(self._request.staging.texts[unit[0]][slot.start : slot.end])
            hidden = self._stage.variables(self._edits[items[0]])
            site = Hole(fillings, slot.truth, self._session.server.cell, hidden)
            if slot.before or slot.after:  # a new statement, which the unedited code does not have
                jobs[unit] += [Job(group, 0, site) for group in site.party(items)]
            else:
                site.lead([UNEDITED, *items], 0)
                sites.setdefault(unit, {})[slot] = site
        return sites, jobs

    def _function(self, unit: Unit) -> Function:
        name, span = unit
        first = span.blank_lines + span.head.count("\n") + 1
        last = first + self._request.staging.texts[name].count("\n", span.start, span.end)
        return Function(name, range(first, last + 1))

    def _run_unedited(self, sites: dict[Unit, dict[Slot, Hole]], prefix: Prefix | None) -> Measure:
        """Functions that cannot take their probes are dropped from `sites`, so that their edits run alone."""
        self._watching = []
        probed = {unit: self._stage.as_swap(self._probed(unit, found)) for unit, found in sites.items()}
        for unit, code in probed.items():
            if not code:
                del sites[unit]
        with self._run(filter(None, probed.values()), hook=prefix.scout if prefix else None) as result:
            return self._session.measure(result)

    def _is_as_before(self, now: Measure | None) -> bool:
        """Whether the unedited code fails where it did, so that no short cut has disturbed it."""
        base = self._request.base[self._case]
        return now is not None and (now.status, now.reach) == (base.status, base.reach)

    def _probed(self, unit: Unit, sites: Mapping[Slot, Hole]) -> FileEdit:
        name, span = unit
        marks = []
        for slot, site in sites.items():  # slots are expressions, so they nest
            marks += [(slot.start, -slot.end, self._probe(site)), (slot.end, -span.end - 1, "))")]
        text = marked(self._request.staging.texts[name], sorted(marks), span.start, span.end)
        return FileEdit(name, span.start, span.end, text, span)

    def _probe(self, site: Hole) -> str:
        self._watching.append(site)
        return f"({HELPER}.watch({len(self._watching) - 1}, {HELPER}.locals(), {HELPER}.globals()) or ("

    def _watch(self, number: int, scope: dict[str, object], module: dict[str, object]) -> None:
        self._watching[number].watch(scope, module)

    def _code(self, job: Job) -> swap.Swap | None:
        """The leader's, with a probe if it has followers."""
        edit = self._edits[job.items[0]]
        if job.site:
            job.site.lead(job.items, job.agreed)
        if job.site and edit.slot and len(job.items) > 1:
            self._watching = []
            start, end, before, after, _ = edit.slot
            text = f"{before}{self._probe(job.site)}{edit.filling})){after}"
            edit = FileEdit(edit.file, start, end, text, edit.span)
        return self._stage.as_swap(edit)

    def _in_forks(self, prefix: Prefix, jobs: dict[Unit, list[Job]]) -> list[tuple[int, Measure, bool]]:
        """Jobs that no fork could be trusted with stay in `jobs`."""
        settled: list[tuple[int, Measure, bool]] = []
        limit = self._request.limits[self._case]
        wanted = {self._function(unit): waiting for unit, waiting in jobs.items() if len(waiting) > 1}

        def serve(function: Function) -> None:
            if not self._is_as_before(prefix.fork(swap.Swap(), self._session.measure, limit)):
                return
            waiting = wanted[function]
            while waiting and prefix.can_fork:
                if code := self._code(job := waiting.pop()):
                    if outcome := prefix.fork(code, functools.partial(self._outcome, job), limit):
                        settled.extend(_settled(job, outcome, waiting))

        if prefix.plan(wanted, serve):
            with self._run([], hook=prefix.follow):
                pass  # the forks are served while it runs
        return settled

    def _outcome(self, job: Job, result: Result) -> Outcome:
        measure = self._session.measure(result, self._request.survey)
        if job.site and len(job.items) > 1:
            return Outcome(measure, job.site.followers, job.site.split_off)
        return Outcome(measure, [], [])

    @contextlib.contextmanager
    def _run(
        self, codes: Iterable[swap.Swap], job: Job | None = None, hook: Hook | None = None
    ) -> Iterator[Result]:
        """The session is reset only once the result has been read. With no job, it is the unedited run."""
        session, limit = self._session, self._request.limits[self._case]
        session.server.turn_to(job.items[0] if job else next(iter(self._edits)))
        if not job or len(job.items) > 1:
            limit = Limit(PROBED_FACTOR * limit.cpu, PROBED_FACTOR * limit.kill, limit.most)
        with contextlib.ExitStack() as stack:
            for each in codes:
                each.apply(stack)
            stack.enter_context(self._stage.edited())
            session.seed()
            threading.settrace(session.driver.on_thread_call if hook else None)
            stack.callback(threading.settrace, None)
            yield session.run(self._case, limit, hook=hook, quickly=not hook)


def _settled(job: Job, outcome: Outcome, waiting: list[Job]) -> Iterator[tuple[int, Measure, bool]]:
    """Followers may have used up their leader's time, so each of a group that met its limit runs alone."""
    waiting += [Job(*group, job.site) for group in outcome.split_off]
    if outcome.measure.status != LIMIT or len(job.items) == 1:
        yield job.items[0], outcome.measure, True
        yield from ((item, outcome.measure, False) for item in outcome.followers)
