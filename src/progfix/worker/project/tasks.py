"""The tasks of a warm worker, which collects once, and of a cold one, which collects for every run."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
from collections.abc import Callable
from typing import Any

from .. import wire
from ..server import Items, Results, Server, Task
from ..system import portable
from ..wire import INVALID, LIMIT, PASSED, RULED_OUT, RUN, WRONG
from . import watch
from .children import traced_children
from .confirm import Confirmation
from .session import Session
from .sources import Sources, enter
from .staging import BrokenAtImport, NeedsNewSession, Stage
from .swap import UNCOMPILABLE, Functions
from .validate import Judge

UNTRACED, CALLS, LINES = range(3)
IMPATIENT_SHARE = 0.15  # of its limit, for a test that follows several which did not end
RULED_OUT_VERDICT = (INVALID, RULED_OUT)


def run_case(
    session: Session, parameters: Any, item: int, case: Any, following: str | None
) -> dict[str, Any]:
    """A case is its node id, its limit, and how many events of it to trace."""
    (nodeid, limit, events), driver = case, session.driver
    if parameters["patience"] <= 0:
        limit = limit[0] * IMPATIENT_SHARE, limit[1]
    watcher: watch.Calls | watch.Lines | None = None
    if parameters["trace"] == CALLS:
        watcher = watch.Calls(session.sources)
    elif parameters["trace"] == LINES:
        if "tracer" not in parameters:
            parameters["tracer"] = watch.line_tracer(session.sources, parameters["statements"])
        parameters["tracer"].start_case(states=True, kinds=True, events=events)
        function = getattr(driver.items.get(nodeid), "function", None)
        code = getattr(function and inspect.unwrap(function), "__code__", None)
        watcher = watch.Lines(parameters["tracer"], code)
    driver.trace_past_failure = parameters["trace"] != LINES
    server, visits = session.server, []
    with contextlib.ExitStack() as stack:
        if parameters["trace"] == LINES and parameters["children"]:
            folder = os.path.join(server.private, "children")
            visits = stack.enter_context(traced_children(folder, server.mirror.path, session.sources))
        result = session.run(nodeid, item, limit, following, watcher.on_call if watcher else None)
    parameters["patience"] -= result.status == LIMIT
    return session.describe(result, nodeid) | {"trace": watcher and watcher.result(), "in_children": visits}


class Warm:
    """A result of None asks for the item to be sent to a cold worker."""

    def __init__(self, session: Session) -> None:
        self._session, self._station = session, session.server
        self._functions = Functions(session.sources, session.imports)
        self._inventory = session.inventory()

    def tasks(self) -> dict[str, Task]:
        enter(self._station)
        tasks = {"collect": self.collect, "run": self.run, "validate": self.validate}
        return {name: functools.partial(self._batch, task) for name, task in tasks.items()}

    def _batch(self, task: Task, parameters: Any, items: Items) -> Results:
        """Each batch gets a new fork of the session, which bounds the reach of state that cannot be reset."""
        session, server = self._session, self._station
        last = None
        with contextlib.closing(task(parameters, items)) as results:  # type: ignore[type-var]
            for result in results:
                server.disarm()
                if server.spent or result[0] == items[-1][0]:
                    last = result
                    break
                yield result
        server.disarm()
        server.spent |= session.surroundings.littered or not portable()
        if last:
            yield last

    def collect(self, parameters: Any, items: Items) -> Results:
        yield items[0][0], self._inventory

    def run(self, parameters: Any, items: Items) -> Results:
        """With "together", the cases share their state and fixtures as in a plain run."""
        session = self._session
        session.preludes = parameters["preludes"]
        stage = Stage(session, self._functions, parameters)
        groups = [items] if parameters["together"] else [[each] for each in items]
        with stage.variant():
            for group in groups:
                if portable() or len(groups) > 1:
                    session.watch(
                        [case[0] for _, case in group], parameters["files"] or session.imports.modules
                    )
                try:
                    with stage.unedited(group[0][0]):
                        session.surroundings.seed(parameters["seed"])
                        following = [*(case[0] for _, case in group[1:]), None]
                        for (item, case), after in zip(group[:-1], following, strict=False):
                            yield item, run_case(session, parameters, item, case, after)
                        told = run_case(session, parameters, *group[-1], None)
                    yield group[-1][0], told
                except (NeedsNewSession, BrokenAtImport):
                    yield from ((item, None) for item, _ in group)

    def validate(self, parameters: Any, items: Items) -> Results:
        """An item is a file, an edit, the unit around it, and the key of the tests that run that."""
        session = self._session
        session.preludes = parameters["preludes"]
        stage, judge = Stage(session, self._functions, parameters), Judge(session, parameters)
        session.watch(judge.failing, parameters["files"])
        with stage.variant():
            for item, candidate in items:
                yield item, self._verdict(stage, judge, item, candidate, parameters["covering"])

    def _verdict(self, stage: Stage, judge: Judge, item: int, candidate: Any, covering: Any) -> Any:
        name, edit, unit, key = candidate
        hot, others = covering[key]
        while True:
            try:
                with stage.edited(item, name, edit, unit, hot):
                    tally = judge.judge(item, covering[None][1] if stage.reloaded else others)
                killer = tally.killer
                if tally.status in (PASSED, LIMIT) or killer in judge.failing or killer in judge.trusted:
                    return tally.verdict()
                with stage.unedited(item):
                    (judge.trusted if judge.passes_unedited(item, killer) else judge.ignored).add(killer)
                if killer in judge.trusted:
                    return tally.verdict()
            except BrokenAtImport as broken:
                return judge.broken(broken.result).verdict()
            except NeedsNewSession:
                return None
            except UNCOMPILABLE:
                return RULED_OUT_VERDICT
            except Exception:  # the candidate has damaged the session itself
                self._station.spent = True
                return WRONG, RUN


class Cold:
    def __init__(self, server: Server, sources: Sources) -> None:
        self._station, self._sources = server, sources

    def tasks(self) -> dict[str, Task]:
        enter(self._station)
        return {"collect": self.collect, "run": self.run, "validate": self.validate, "confirm": self.confirm}

    def collect(self, parameters: Any, items: Items) -> Results:
        item = items[0][0]
        yield item, self._in_session(parameters, item, {}, Session.inventory, watch=True)

    def run(self, parameters: Any, items: Items) -> Results:
        def work(session: Session) -> list[tuple[int, Any]]:
            results = []
            session.preludes = parameters["preludes"]
            for (item, case), after in zip(items, [*(case[0] for _, case in items[1:]), None], strict=True):
                if not parameters["together"]:
                    session.watch([case[0]], parameters["files"])
                session.surroundings.seed(parameters["seed"])
                told = run_case(session, parameters, item, case, after if parameters["together"] else None)
                results.append((item, told | {"imported": session.imports.lines}))
                if not parameters["together"]:
                    session.driver.tear_down()
                    session.state.restore()
            return results

        *most, last = self._in_session(parameters, items[0][0], {}, work, watch=parameters["trace"] == LINES)
        self._station.spent = False
        yield from most
        self._station.spent = True
        yield last

    def validate(self, parameters: Any, items: Items) -> Results:
        for item, (name, (start, end, new), _, _) in items:
            old = parameters["texts"][name]
            text = old[:start] + new + old[end:]
            try:
                compile(text, name, "exec", dont_inherit=True)
            except UNCOMPILABLE:
                yield item, RULED_OUT_VERDICT
                continue

            def work(session: Session, item: int = item) -> Any:
                session.preludes = parameters["preludes"]
                return Judge(session, parameters).judge(item, parameters["covering"][None][1]).verdict()

            yield item, self._in_session(parameters, item, {name: text}, work, watch=False)

    def confirm(self, parameters: Any, items: Items) -> Results:
        item, server = items[0][0], self._station
        self._sources.write(parameters["texts"])
        confirmation = Confirmation(server, item, parameters)
        yield item, confirmation.passes(server.context["args"])

    def _in_session(
        self, parameters: Any, item: int, edited: dict[str, str], work: Callable[[Session], Any], watch: bool
    ) -> Any:
        server, results = self._station, []
        self._sources.write({name: parameters["texts"][name] for name in parameters["originals"]} | edited)
        session = Session(server, self._sources)
        server.arm(item, parameters["collect_seconds"])
        session.start(server.context["args"], lambda: results.append(work(session)), watch)
        if not results:
            raise RuntimeError(session.driver.complaint)
        session.surroundings.restore()
        server.disarm()
        server.cell[wire.LITTERED] = session.surroundings.littered
        server.spent = True
        return results[0]
