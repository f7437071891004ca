"""The tasks of a cold worker, which starts a pytest session for every run."""

import functools
import importlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import TypeVar

from .. import syntax, values
from ..server import Server
from ..system import processes
from ..verdicts import DOES_NOT_COMPILE, Verdict
from ..wire import RUN, WRONG, Handler, Items, Results
from . import circumstances, messages
from .failures import Inspection, Result
from .messages import Candidate, Confirmed, Confirming, Report, Running, Staging, Trial, Validating
from .running import Runs
from .session import Session
from .sources import Sources
from .staging import applied
from .validate import Validation

AS_BEFORE, NO_FURTHER = 93, 94  # exit statuses that a program is unlikely to choose

T = TypeVar("T")


class Cold:
    def __init__(self, server: Server, sources: Sources) -> None:
        self._server, self._sources = server, sources

    def tasks(self) -> list[Handler]:
        self._sources.enter()
        confirming = self._server.each(messages.CONFIRM, self.confirm)
        return [messages.RUN.by(self.run), messages.VALIDATE.by(self.validate), confirming]

    def run(self, request: Running, items: Items[Trial]) -> Results[Report | None]:
        def work(session: Session) -> Items[Report]:
            runs = Runs(session, request)
            results: Items[Report] = []
            for group in runs.groups(items):
                session.watch([each.nodeid for _, each in group], request.staging.files)
                results += runs.together(group)
                session.reset_objects()
            return [(item, each._replace(imported=session.imports.lines)) for item, each in results]

        (item, first), cases = items[0], [each.nodeid for _, each in items]
        self._server.turn_to(item)
        with circumstances.entered(first.circumstance, self._sources):
            self._write(request.staging, {})
            *most, last = self._in_session(request.staging, work, cases, request.trace == messages.LINES)
        yield from most
        self._server.spent = True
        yield last

    def validate(self, request: Validating, items: Items[Candidate]) -> Results[Verdict | None]:
        """A session uses up its runner, so those that need one come last."""

        def judge(candidate: Candidate, session: Session) -> Verdict:
            return Validation(session, request).judge(candidate, request.everything).verdict()

        self._server.turn_to(items[0][0])
        staging, hopeful = request.staging, []
        screens = len(items) > 1 and self._screen(request, {}) == AS_BEFORE
        for item, candidate in items:
            self._server.turn_to(item)
            texts = applied(candidate.edits, staging.texts)
            if screens and self._screen(request, texts) in (AS_BEFORE, NO_FURTHER):
                yield item, Verdict(WRONG, RUN)
                continue
            try:
                for name, text in texts.items():
                    syntax.compiled(text, name)
                hopeful.append((item, texts, functools.partial(judge, candidate)))
            except syntax.Uncompilable:
                yield item, DOES_NOT_COMPILE
        for item, texts, work in hopeful:
            self._server.turn_to(item)
            self._server.mirror.lay_out()  # only the forks knew what they wrote
            self._sources.enter()
            self._write(staging, texts)
            verdict = self._in_session(staging, work, request.everything, False)
            self._server.spent = True
            yield item, verdict

    def confirm(self, request: Confirming, _: None) -> Confirmed:
        from .launcher import Confirmation

        self._sources.write(request.texts)
        return Confirmation(self._server, self._sources, request).run()

    def _screen(self, request: Validating, edited: Mapping[str, str]) -> int:
        """Import only the file that could not be collected, which rules out most candidates without pytest.

        Returns AS_BEFORE, NO_FURTHER, or anything else if only a session can tell.
        """
        server = self._server
        if not (request.failed_import and server.forks):
            return 0
        self._write(request.staging, edited)
        server.arm(request.staging.collect_seconds)
        server.guard.active = False
        if not (pid := os.fork()):
            server.guard.active = True
            self._import_and_exit(request.failed_import)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        server.disarm()
        self._sources.restore()
        self._sources.enter()
        server.guard.start_afresh()
        return status

    def _import_and_exit(self, failed: messages.FailedImport) -> None:
        sources, status = self._sources, 0
        try:
            _import(sources.in_copy(os.path.relpath(failed.path, self._server.mirror.origin)))
        except Exception as error:
            result = Result()
            result.fail(error, phase="collect")
            reach = Inspection(result, sources).reach
            if reach == failed.reach and sources.relative(values.raised(error)) == failed.shown:
                status = AS_BEFORE
            elif reach <= failed.reach:
                status = NO_FURTHER
        finally:
            processes.exit_now(status)

    def _write(self, staging: Staging, edited: Mapping[str, str]) -> None:
        self._sources.write({**{name: staging.texts[name] for name in staging.originals}, **edited})

    def _in_session(
        self, staging: Staging, work: Callable[[Session], T], cases: Iterable[str], watch: bool
    ) -> T:
        server = self._server
        session = Session(server, self._sources)
        session.staging = staging
        server.arm(staging.collect_seconds)
        result = session.start(lambda: work(session), watch, [*cases, *chain(*staging.preludes.values())])
        session.reset_surroundings()
        server.disarm()
        server.spent = False  # the caller sets it before its last result
        return result


def _import(path: str) -> None:
    """Under the name that pytest gives it by default."""
    folder, name = os.path.split(path.removesuffix(".py"))
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    sys.path.insert(0, folder)
    importlib.import_module(name)
