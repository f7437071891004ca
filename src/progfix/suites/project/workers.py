"""The three kinds of pytest worker: warm, cold, and the fresh one that confirms."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from progfix.core.clock import Clock
from progfix.core.files import SourceFile
from progfix.core.options import TIMEOUT_SHARE, Options
from progfix.suites import pool, replies
from progfix.suites.pool import Died, Pool
from progfix.suites.project.discovery import COPY, Project
from progfix.worker.project import messages
from progfix.worker.project.messages import Confirming, Limit, Report, Running, Source, Staging, Trial

KILL_FACTOR = 1.5  # the kill only backs up the exception, against native code and sleep
COLLECTION_TIMEOUTS = 2  # collecting may take as long as so many tests


class Workers:
    def __init__(self, project: Project, options: Options, clock: Clock) -> None:
        self._project, self._options, self._clock = project, options, clock
        self.timeout = options.timeout or clock.budget * TIMEOUT_SHARE
        self.longest = Limit(self.timeout, KILL_FACTOR * self.timeout)
        self.unpatched = Staging(options.seed, self.longest, COLLECTION_TIMEOUTS * self.timeout)
        self.stay_cold = False  # set when a warm session cannot be trusted to notice edits
        self.warm = self._start(options.workers, warm=True)
        self._cold: Pool | None = None
        self._fresh: Pool | None = None

    @property
    def cold(self) -> Pool:
        self._cold = self._cold or self._start(self._options.workers, warm=False)
        return self._cold

    def _start(self, size: int, warm: bool, hash_seed: int = 0) -> Pool:
        project = self._project
        import_roots, loose_folders = project.import_roots()
        given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        settings = messages.Settings(
            warm=warm,
            args=list(project.args),
            placeholder=COPY,
            folder=os.path.relpath(project.folder, project.root),
            import_roots=import_roots,
            loose_folders=loose_folders,
            pythonpath=[os.path.abspath(self._options.at(entry)) for entry in given if entry],
            sources={
                name: Source(os.path.relpath(file.path, project.root), file.encoding, _mended(file))
                for name, file in project.files.items()
            },
            import_seconds=self.timeout,
        )
        context = pool.common_context("project", project.root, True, self._options, settings)
        environment = {"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", str(hash_seed)), "PYTHONPATH": ""}
        return Pool(project.python, context, environment, size, self._clock)

    def run(
        self, request: Running, batches: Sequence[Sequence[Trial]], cold: bool = False
    ) -> Iterator[Report]:
        """Start on the tests now."""
        started = (self.cold if cold or self.stay_cold else self.warm).run(messages.RUN, request, batches)

        def completed() -> Iterator[Report]:
            told = list(started)
            for reply in self.cold.run(messages.RUN, request, batches) if None in told else told:
                assert reply is not None
                yield (
                    Report(replies.death(reply), shown=f"it {reply.cause}")
                    if isinstance(reply, Died)
                    else reply
                )

        return completed()

    def prepare_to_confirm(self) -> Pool:
        """Its hash seed differs from the search's, so a patch cannot rest on the order of a set."""
        self._fresh = self._fresh or self._start(1, warm=False, hash_seed=1)
        return self._fresh

    def confirm(self, request: Confirming) -> bool:
        fresh = self.prepare_to_confirm()
        try:
            return next(fresh.run(messages.CONFIRM, request, [[None]])) is True
        finally:
            self._fresh = None
            fresh.close()

    def abandon(self) -> None:
        for each in (self.warm, self._cold):
            if each:
                each.abandon()

    def close(self) -> None:
        for each in (self._fresh, self._cold, self.warm):
            if each:
                each.close()


def _mended(file: SourceFile) -> str | None:
    return file.text if file.raw.decode(file.encoding) != file.text else None
