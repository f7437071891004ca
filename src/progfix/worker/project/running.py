"""Run tests once each, traced as a request asks, and report on them."""

import contextlib
import functools
import inspect
import itertools
import os
import threading
from collections.abc import Iterator
from typing import Any

from ..errors import models
from ..tracer import Tracer
from ..verdicts import UNMEASURED
from ..wire import LIMIT, PASSED, RAISED, WRONG, Items, Results
from . import tracing
from .messages import CALLS, CLOCKS, LINES, TIMELINE, Allowance, Limit, Place, Report, Running, Trial
from .session import Session
from .timeline import Follower

READING_SECONDS = 20.0  # for a test's errors, whose objects may run the program's code
IMPATIENT_SHARE = 0.15  # of its limit, for a test that follows several which did not end
NOT_RUN = Report(UNMEASURED[PASSED], skipped=True, ran=False)


class Runs:
    def __init__(self, session: Session, request: Running) -> None:
        self._session, self._request, self._patience = session, request, request.patience
        self._left = request.allowance
        self._faults = session.faults.successor()
        self._tracer = Tracer(session.sources.name, request.statements, self._faults.caught)
        self._told: set[str] = set()  # names of libraries' that an earlier report described
        self._fixtures: dict[str, set[Place]] = {}
        session.time.watching = request.trace == CLOCKS
        # From now on, since a pool's thread may start before the test that it serves.
        is_traced = request.trace in (LINES, CALLS, TIMELINE)
        threading.settrace(session.driver.on_thread_call if is_traced else None)

    def groups(self, items: Items[Trial]) -> list[Items[Trial]]:
        return [items] if self._request.together else [[each] for each in items]

    def together(self, group: Items[Trial]) -> Results[Report]:
        """The tests share their state and fixtures, as in a plain run."""
        self._session.seed()
        following = [each.nodeid for _, each in group[1:]]
        for (item, trial), after in itertools.zip_longest(group, following):
            tests, calls, seconds, waiting = self._left
            if min(tests, calls, seconds) <= 0:
                yield item, NOT_RUN
                continue
            if self._patience <= 0:
                trial = trial._replace(limit=Limit(trial.limit.cpu * IMPATIENT_SHARE, trial.limit.kill))
            self._session.server.turn_to(item)
            report = self._run(trial, after)
            self._patience -= report.status == LIMIT
            if not waiting:
                tests, seconds = tests - 1, seconds - report.wall
                calls -= report.called.calls if report.called else 0
            self._left = Allowance(tests, calls, seconds, waiting and report.status not in (WRONG, RAISED))
            yield item, report

    def _run(self, trial: Trial, following: str | None) -> Report:
        session, server, trace = self._session, self._session.server, self._request.trace
        test = session.driver.items.get(trial.nodeid)
        calls = tracing.Calls(session.sources, self._fixtures, getattr(test, "fixturenames", ()))
        watcher: tracing.Calls | tracing.Lines | Follower | None = calls if trace == CALLS else None
        if trace == LINES:
            watcher = self._lines(trial, test)
        elif trace == TIMELINE:
            watcher = Follower(session.sources, self._request.statements, trial.events)
        skipped, session.time.saw_true_clock = session.time.skipped, False
        session.driver.trace_past_failure = trace not in (LINES, TIMELINE)
        visits = []
        with contextlib.ExitStack() as stack:
            session.driver.wide_fixture = functools.partial(self._wide_fixture, calls)
            stack.callback(setattr, session.driver, "wide_fixture", contextlib.nullcontext)
            if trace == LINES:
                self._faults.listen()
                stack.callback(self._faults.stop)
            if trace == LINES and self._request.staging.children:
                folder = os.path.join(server.private, "children")
                visits = stack.enter_context(tracing.children(folder, server.mirror.path, session.sources))
            hook = watcher.on_call if watcher else None
            result = session.run(trial.nodeid, trial.limit, following, hook)
        hurried = session.time.skipped > skipped and not session.time.saw_true_clock
        report = session.describe(result, trial.nodeid)._replace(hurried=hurried)
        if trace == LINES and result.status != LIMIT:
            server.arm(READING_SECONDS)
            errors = self._faults.report(self._request.staging.texts, result.error, report.failed)
            report = report._replace(errors=errors)
        report = watcher.add_to(report._replace(in_children=visits)) if watcher else report
        if report.recording and report.status in (WRONG, RAISED) and not self._request.staging.originals:
            from ..errors.library import usages

            report = report._replace(usages=usages(report.recording, session.sources.paths, self._told))
        if report.recording and report.failed:
            report = report._replace(fields=models.fields())
        return report

    @contextlib.contextmanager
    def _wide_fixture(self, calls: tracing.Calls, name: str) -> Iterator[None]:
        """Its time is not that of the test which happens to come first."""
        pause = self._session.alarm.paused if self._request.together else contextlib.nullcontext
        with calls.fixture(name), pause():
            yield

    def _lines(self, trial: Trial, test: Any) -> tracing.Lines:
        if trial.visits is not None:
            self._tracer.start_case(states=True, kinds=True, events=trial.events, visits=trial.visits)
            return tracing.Lines(self._tracer, None)
        self._tracer.start_case(states=True, kinds=True, events=trial.events)
        function: Any = getattr(test, "function", None)
        function = getattr(getattr(function, "hypothesis", None), "inner_test", function)
        return tracing.Lines(self._tracer, getattr(inspect.unwrap(function), "__code__", None))
