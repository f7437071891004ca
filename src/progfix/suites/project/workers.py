"""The three kinds of pytest worker: warm, cold, and the fresh one that confirms."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence

from progfix.core.clock import Clock
from progfix.core.options import TIMEOUT_SHARE, Options
from progfix.suites import pool
from progfix.suites.pool import Died, Pool
from progfix.suites.project import crashes
from progfix.suites.project.discovery import Project
from progfix.worker.project import messages
from progfix.worker.project.messages import Confirmed, Confirming, Inventory, Limit, Report, Running, Trial
from progfix.worker.system import portable

KILL_FACTOR = 1.5  # the kill only backs up the exception, against native code and sleep
COLLECTION_TIMEOUTS = 2  # collecting may take as long as so many tests


class Workers:
    def __init__(self, project: Project, options: Options, clock: Clock) -> None:
        self._project, self.options, self.clock = project, options, clock
        self.timeout = options.timeout or clock.budget * TIMEOUT_SHARE
        self.longest = Limit(self.timeout, KILL_FACTOR * self.timeout)
        self.unpatched = messages.Staging(options.seed, self.longest, COLLECTION_TIMEOUTS * self.timeout)
        self.stay_cold = False  # set when a warm session lacks tests that a patch would let pytest collect
        self._inventory = Inventory()
        self.warm = self._start(messages.WARM)
        self._cold: Pool | None = None
        self._fresh: Pool | None = None

    @property
    def cold(self) -> Pool:
        self._cold = self._cold or self._start(messages.COLD)
        return self._cold

    def collect(self) -> Inventory | Died:
        """This comes first. Workers that start later are spared some of its work."""
        try:
            (inventory,) = self.warm.run(messages.COLLECT, self.unpatched, [[None]])
        except pool.WorkerVanished:
            return Died("ended the process")
        if isinstance(inventory, Inventory):
            self._inventory = inventory
            if inventory.threads and not portable():
                forking, self.warm = self.warm, self._start(messages.RESIDENT)
                forking.close()
        return inventory

    def _start(self, mode: int, fresh: bool = False, finds_source: bool = True) -> Pool:
        project = self._project
        import_roots, loose_folders = project.import_roots() if finds_source else ([], [])
        given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        paths = {name: os.path.relpath(file.path, project.root) for name, file in project.files.items()}
        settings = messages.Settings(
            mode=mode,
            args=list(project.args),
            folder=os.path.relpath(project.folder, project.root),
            import_roots=import_roots,
            loose_folders=loose_folders,
            pythonpath=[os.path.abspath(self.options.at(entry)) for entry in given if entry],
            sources={
                name: messages.Source(paths[name], file.encoding) for name, file in project.files.items()
            },
            import_seconds=self.timeout,
            overlay=project.overlay,
            spare_libraries=crashes.own_libraries() if self.options.script else [],
            bytecode=self._inventory.bytecode,
            libraries=() if fresh or self._inventory.threads else self._inventory.libraries,
        )
        context = pool.common_context("project", project.root, True, self.options, settings)
        hash_seed = os.environ.get("PYTHONHASHSEED", "1" if fresh else "0")
        environment = {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": ""}
        if self.options.script:
            environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        return Pool(project.python, context, environment, 1 if fresh else self.options.workers, self.clock)

    def run(
        self, request: Running, batches: Sequence[Sequence[Trial]], cold: bool = False
    ) -> Iterator[tuple[str, Report]]:
        """Start on the tests now. Each report comes with its node id."""
        started = (self.cold if cold or self.stay_cold else self.warm).run(messages.RUN, request, batches)

        def completed() -> Iterator[Report]:
            told = list(started)
            for reply in self.cold.run(messages.RUN, request, batches) if None in told else told:
                assert reply is not None
                if isinstance(reply, Died):
                    reply = Report(reply.measure, shown=f"it {reply.cause}")
                yield reply

        return zip((each.nodeid for batch in batches for each in batch), completed(), strict=True)

    def run_afresh(self, texts: Mapping[str, str], limits: Mapping[str, Limit]) -> dict[str, Report]:
        """In a session that starts with these texts in their files."""
        staging = self.unpatched._replace(texts=texts, originals=dict.fromkeys(texts, ""))
        trials = [Trial(*each) for each in limits.items()]
        return dict(self.run(Running(staging, together=True), [trials], cold=True))

    def prepare_to_confirm(self, finds_source: bool = True) -> Pool:
        """Its hash seed differs from the search's, so a patch cannot rest on the order of a set."""
        self._fresh = self._fresh or self._start(messages.COLD, fresh=True, finds_source=finds_source)
        return self._fresh

    def confirm(self, request: Confirming) -> Confirmed | Died:
        with contextlib.closing(self.prepare_to_confirm()) as fresh:
            self._fresh = None
            (confirmed,) = fresh.run(messages.CONFIRM, request, [[None]])
            return confirmed

    def abandon(self) -> None:
        for each in filter(None, (self.warm, self._cold)):
            each.abandon()

    def close(self) -> None:
        for each in filter(None, (self._fresh, self._cold, self.warm)):
            each.close()
