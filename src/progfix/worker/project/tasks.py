"""The tasks of a warm worker, which collects once, and of a cold one, which collects for every run."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

from .. import syntax
from ..server import Server
from ..verdicts import DOES_NOT_COMPILE, Verdict
from ..wire import RUN, WRONG, Handler, Items, Results
from . import circumstances, messages
from .calls import RECORD, REPLAY, Call, Recording, Replayed, Replaying
from .confirm import Confirmation
from .messages import LINES, Candidate, Confirmed, Confirming, Report, Running, Staging, Trial, Validating
from .preload import Bytecode
from .running import Runs
from .screening import AS_BEFORE, NO_FURTHER, try_import
from .session import Session
from .sites import STEER, Found, Survey
from .sources import Sources
from .staging import BrokenAtImport, NeedsNewSession, Stage, applied
from .swap import Functions
from .validate import Validation

T = TypeVar("T")


class Warm:
    def __init__(self, session: Session, bytecode: Bytecode) -> None:
        self._session, self._server = session, session.server
        self._functions = Functions(session.sources, session.imports)
        self._inventory = session.inventory()._replace(bytecode=bytecode.known)
        self._forked = self._server.forks

    def tasks(self) -> list[Handler]:
        self._session.sources.enter()
        tasks = [
            messages.COLLECT.by(lambda _, items: ((item, self._inventory) for item, _ in items)),
            messages.RUN.by(self.run),
            messages.VALIDATE.by(self.validate),
            STEER.by(self.steer),
            RECORD.by(self.record),
            REPLAY.by(self.replay),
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
                server.spent |= self._session.surroundings.littered or self._forked
            yield result

    def run(self, request: Running, items: Items[Trial]) -> Results[Report | None]:
        session, staging = self._session, request.staging
        stage, runs = Stage(session, self._functions, staging), Runs(session, request)
        groups = [items] if request.together else [[each] for each in items]
        with stage.variant():
            for group in groups:
                if not self._forked or len(groups) > 1:
                    session.watch(
                        [each.nodeid for _, each in group], staging.files or session.imports.modules
                    )
                try:
                    item, first = group[0]
                    with stage.unedited(item), circumstances.entered(first.circumstance, session.sources):
                        for result in runs.together(group):
                            if result[0] != group[-1][0]:
                                yield result
                    yield result  # the last, once the session is clean again
                except (NeedsNewSession, BrokenAtImport):
                    yield from ((item, None) for item, _ in group)

    def validate(self, request: Validating, items: Items[Candidate]) -> Results[Verdict | None]:
        session, staging = self._session, request.staging
        stage, validation = Stage(session, self._functions, staging), Validation(session, request)
        session.watch(staging.failing, staging.files)
        with stage.variant():
            yield from validation.verdicts(stage, items)

    def steer(self, request: Validating, items: Items[Survey]) -> Results[list[Found]]:
        from .steering import Steering  # few repairs come so far

        stage = Stage(self._session, self._functions, request.staging)
        self._session.watch(request.staging.failing, request.staging.files)
        with stage.variant():
            for item, site in items:
                yield item, Steering(self._session, stage, request, item, site).answers()

    def record(self, request: Recording, items: Items[None]) -> Results[list[Call] | None]:
        from .recording import record

        ((item, _),) = items
        self._session.watch(request.tests)
        yield item, self._staged(request.staging, item, lambda: record(self._session, request, item))

    def replay(self, request: Replaying, items: Items[Sequence[str]]) -> Results[list[Replayed] | None]:
        from .replaying import Replay

        ((item, calls),) = items
        yield (
            item,
            self._staged(request.staging, item, lambda: Replay(self._session, request, item).results(calls)),
        )

    def _staged(self, staging: Staging, item: int, work: Callable[[], T]) -> T | None:
        if not self._forked:  # made-up calls could spoil the one session for the search
            return None
        stage = Stage(self._session, self._functions, staging)
        self._session.watch(staging.failing, staging.files)
        try:
            with stage.variant(), stage.unedited(item):
                return work()
        except (NeedsNewSession, BrokenAtImport):
            return None


class Cold:
    def __init__(self, server: Server, sources: Sources) -> None:
        self._server, self._sources = server, sources

    def tasks(self) -> list[Handler]:
        self._sources.enter()
        return [
            messages.RUN.by(self.run),
            messages.VALIDATE.by(self.validate),
            messages.CONFIRM.by(self.confirm),
        ]

    def run(self, request: Running, items: Items[Trial]) -> Results[Report | None]:
        def work(session: Session) -> Items[Report]:
            runs = Runs(session, request)
            results: Items[Report] = []
            for group in [items] if request.together else [[each] for each in items]:
                session.watch([each.nodeid for _, each in group], request.staging.files)
                results += runs.together(group)
                session.reset_objects()
            return [(item, each._replace(imported=session.imports.lines)) for item, each in results]

        (item, first), cases = items[0], [each.nodeid for _, each in items]
        with circumstances.entered(first.circumstance, self._sources):
            *most, last = self._in_session(request.staging, item, {}, work, cases, request.trace == LINES)
        yield from most
        self._server.spent = True
        yield last

    def validate(self, request: Validating, items: Items[Candidate]) -> Results[Verdict | None]:
        """A session uses up its runner, so those that need one come last."""
        hopeful: dict[int, dict[str, str]] = {}
        screens = len(items) > 1 and self._try_import(request, items[0][0], {}) == AS_BEFORE
        for item, candidate in items:
            texts = {edit.file: applied(edit, request.staging.texts) for edit in candidate.edits}
            if screens and self._try_import(request, item, texts) in (AS_BEFORE, NO_FURTHER):
                yield item, Verdict(WRONG, RUN)
            elif not all(_compiles(name, text) for name, text in texts.items()):
                yield item, DOES_NOT_COMPILE
            else:
                hopeful[item] = texts
        for item, candidate in (each for each in items if each[0] in hopeful):

            def work(session: Session, item: int = item, candidate: Candidate = candidate) -> Verdict:
                return Validation(session, request).judge(item, candidate, request.everything).verdict()

            self._server.mirror.lay_out()  # only the forks knew what they wrote
            self._sources.enter()
            verdict = self._in_session(request.staging, item, hopeful[item], work, request.everything, False)
            self._server.spent = True
            yield item, verdict

    def confirm(self, request: Confirming, items: Items[None]) -> Results[Confirmed]:
        item = items[0][0]
        self._sources.write(request.texts)
        yield item, Confirmation(self._server, self._sources, item, request).run()

    def _try_import(self, request: Validating, item: int, edited: Mapping[str, str]) -> int:
        server = self._server
        if not (request.failed_import and server.forks):
            return 0
        self._write(request.staging, edited)
        server.arm(item, request.staging.collect_seconds)
        status = try_import(server, self._sources, request.failed_import)
        server.disarm()
        server.guard.active = False
        self._sources.restore()
        self._sources.enter()
        server.guard.start_afresh()
        return status

    def _write(self, staging: Staging, edited: Mapping[str, str]) -> None:
        self._sources.write({**{name: staging.texts[name] for name in staging.originals}, **edited})

    def _in_session(
        self,
        staging: Staging,
        item: int,
        edited: Mapping[str, str],
        work: Callable[[Session], T],
        cases: Iterable[str],
        watch: bool,
    ) -> T:
        server = self._server
        self._write(staging, edited)
        session = Session(server, self._sources)
        session.follow(staging)
        server.arm(item, staging.collect_seconds)
        result = session.start(lambda: work(session), watch, [*cases, *chain(*staging.preludes.values())])
        session.reset_surroundings()
        server.disarm()
        server.spent = False  # the caller sets it before its last result
        return result


def _compiles(name: str, text: str) -> bool:
    try:
        syntax.compiled(text, name)
    except syntax.Uncompilable:
        return False
    return True
