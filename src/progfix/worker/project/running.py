"""Run tests once each, traced as a request asks, and report on them."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import os

from ..layout import Statement
from ..tracer import Tracer
from ..wire import LIMIT, Items, Results
from . import tracing
from .children import traced_children
from .messages import LINES, Limit, Report, Running, Trial
from .session import Session

READING_SECONDS = 20.0  # for a test's errors, whose objects may run the program's code
IMPATIENT_SHARE = 0.15  # of its limit, for a test that follows several which did not end


class Runs:
    def __init__(self, session: Session, request: Running) -> None:
        self._session, self._request, self._patience = session, request, request.patience
        self._witness = session.witness.successor()
        self._tracer = Tracer(self._find, self._witness.caught)

    def together(self, group: Items[Trial]) -> Results[Report]:
        """The tests share their state and fixtures, as in a plain run."""
        self._session.seed(self._request.staging.seed)
        following = [each.nodeid for _, each in group[1:]]
        for (item, trial), after in itertools.zip_longest(group, following):
            if self._patience <= 0:
                trial = trial._replace(limit=Limit(trial.limit.cpu * IMPATIENT_SHARE, trial.limit.kill))
            report = self._run(item, trial, after)
            self._patience -= report.status == LIMIT
            yield item, report

    def _run(self, item: int, trial: Trial, following: str | None) -> Report:
        session, server, trace = self._session, self._session.server, self._request.trace
        watcher = self._lines(trial) if trace == LINES else tracing.Calls(session.sources) if trace else None
        session.driver.trace_past_failure = trace != LINES
        visits = []
        with contextlib.ExitStack() as stack:
            if trace == LINES:
                self._witness.listen()
                stack.callback(self._witness.stop)
            if trace == LINES and self._request.staging.children:
                folder = os.path.join(server.private, "children")
                visits = stack.enter_context(traced_children(folder, server.mirror.path, session.sources))
            result = session.run(
                trial.nodeid, item, trial.limit, following, watcher.on_call if watcher else None
            )
        report = session.describe(result, trial.nodeid)
        if trace == LINES and result.status != LIMIT:
            server.arm(item, READING_SECONDS)
            errors = self._witness.report(self._request.staging.texts, result.error, report.failed)
            report = report._replace(errors=errors)
        return watcher.add_to(report._replace(in_children=visits)) if watcher else report

    def _lines(self, trial: Trial) -> tracing.Lines:
        self._tracer.start_case(states=True, kinds=True, events=trial.events)
        function = getattr(self._session.driver.items.get(trial.nodeid), "function", None)
        return tracing.Lines(self._tracer, getattr(function and inspect.unwrap(function), "__code__", None))

    def _find(self, filename: str) -> tuple[str, dict[int, Statement]] | None:
        name, statements = self._session.sources.name(filename), self._request.statements
        return (name, statements[name]) if name and name in statements else None
