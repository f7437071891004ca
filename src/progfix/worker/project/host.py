"""Start the worker for a pytest project, and serve the tasks of a warm one, which collects once.

What is imported here keeps its bytecode from run to run. The modules that need pytest come later.
"""

import contextlib
import functools
import gc
import importlib.util
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from .. import wire
from ..server import Server
from ..verdicts import Verdict
from ..wire import Handler, Items, Results
from . import circumstances, messages
from .cold import Cold
from .messages import COLLECT, Candidate, Inventory, Report, Running, Settings, Staging, Trial, Validating
from .running import Runs
from .session import Session
from .sources import Sources
from .staging import BrokenAtImport, NeedsNewSession, Stage
from .swap import Functions
from .validate import Validation

OLDEST_PYTEST = 7

T = TypeVar("T")


def main(server: Server, settings: Settings) -> None:
    sources = Sources(server, settings)
    sources.prefer_copy()
    sys.path += settings.spare_libraries
    gc.disable()  # while pytest loads
    if lack := _lack():
        server.serve(lambda: [server.each(COLLECT, lambda *_: Inventory(lack))])
        return
    from .driver import Driver  # noqa: F401 (once, and not in each runner)
    from .preload import Bytecode

    gc.freeze()  # which also keeps pytest's own functions out of the search for the project's
    gc.enable()
    bytecode = Bytecode(sources, settings.bytecode)

    def serve(session: Session) -> None:
        server.disarm()
        server.cell[wire.LITTERED] = False  # what collection wrote is part of the session
        try:
            server.serve(Warm(session, bytecode.known).tasks)
        except BaseException:
            server.report_failure()
        finally:
            os._exit(0)  # pytest must not go on to write its reports

    def collect() -> None:
        sources.enter()
        session = Session(server, sources)
        session.start(lambda: serve(session))

    if settings.mode == messages.COLD:
        bytecode.load(settings.libraries)
        server.serve(Cold(server, sources).tasks)
    elif settings.mode == messages.RESIDENT:
        server.load_in_runners(collect)
    else:
        collect()


def _lack() -> str:
    if importlib.util.find_spec("pytest") is None:
        return "has no pytest"
    import pytest

    old = int(pytest.__version__.partition(".")[0]) < OLDEST_PYTEST
    return f"has pytest {pytest.__version__}, and progfix needs {OLDEST_PYTEST} or later" if old else ""


class Warm:
    def __init__(self, session: Session, bytecode: Mapping[bytes, bytes]) -> None:
        self._session, self._server = session, session.server
        self._functions = Functions(session.sources, session.imports)
        self._inventory = session.inventory()._replace(bytecode=bytecode)

    def tasks(self) -> list[Handler]:
        self._session.sources.enter()
        tasks = [
            COLLECT.by(lambda _, items: ((item, self._inventory) for item, _ in items)),
            messages.RUN.by(self.run),
            messages.VALIDATE.by(self.validate),
            self._server.each(messages.RECORD, self.record),
            self._server.each(messages.REPLAY, self.replay),
        ]
        return [(name, functools.partial(self._batch, task)) for name, task in tasks]

    def _batch(self, task: Callable[..., Any], request: object, items: Items[Any]) -> Results[Any]:
        """Each batch gets a new fork of the session, which bounds the reach of state that cannot be reset."""
        server, results = self._server, task(request, items)
        for count, result in enumerate(results, 1):
            server.disarm()
            if server.spent or count == len(items):
                results.close()
                server.disarm()
                server.spent |= self._session.surroundings.littered or server.forks
            yield result

    def run(self, request: Running, items: Items[Trial]) -> Results[Report | None]:
        session, staging = self._session, request.staging
        runs, files = Runs(session, request), staging.files or session.imports.modules
        with Stage(session, self._functions, staging).variant() as stage:
            for group in runs.groups(items):
                if not self._server.forks or len(group) < len(items):
                    session.watch([each.nodeid for _, each in group], files)
                try:
                    item, first = group[0]
                    self._server.turn_to(item)
                    with stage.edited(), circumstances.entered(first.circumstance, session.sources):
                        for result in runs.together(group):
                            if result[0] != group[-1][0]:
                                yield result
                    yield result  # the last, once the session is clean again
                except (NeedsNewSession, BrokenAtImport):
                    yield from ((item, None) for item, _ in group)

    def validate(self, request: Validating, items: Items[Candidate]) -> Results[Verdict | None]:
        with self._variant(request.staging) as stage:
            yield from Validation(self._session, request).verdicts(stage, items)

    def record(self, request: messages.Watching, _: None) -> list[messages.Call] | None:
        from .recording import record

        self._session.staging = request.staging
        self._session.watch(request.tests)
        return self._staged(request.staging, lambda: record(self._session, request))

    def replay(self, request: messages.Replaying, calls: Sequence[str]) -> list[messages.Replayed] | None:
        from .recording import Replay

        return self._staged(request.staging, lambda: Replay(self._session, request).results(calls))

    def _variant(self, staging: Staging) -> contextlib.AbstractContextManager[Stage]:
        stage = Stage(self._session, self._functions, staging)
        self._session.watch(staging.failing, staging.files)
        return stage.variant()

    def _staged(self, staging: Staging, work: Callable[[], T]) -> T | None:
        if self._server.forks:  # otherwise made-up calls could spoil the one session for the search
            unfit = contextlib.suppress(NeedsNewSession, BrokenAtImport)
            with unfit, self._variant(staging) as stage, stage.edited():
                return work()
        return None
