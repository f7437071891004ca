"""The three kinds of pytest worker: warm, cold, and the fresh one that confirms."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from progfix.core.clock import Clock
from progfix.core.options import TIMEOUT_SHARE, Options
from progfix.suites import pool
from progfix.suites.pool import Pool
from progfix.suites.project.discovery import COPY, Project

UNTRACED, CALLS, LINES = range(3)

Limit = tuple[float, float]  # CPU seconds before an exception; seconds before the runner is killed
Case = tuple[str, Limit, int]  # a node id, its limit, and how many events of it to trace


class Workers:
    def __init__(self, project: Project, options: Options, clock: Clock) -> None:
        self._project, self._options, self._clock = project, options, clock
        self.timeout = options.timeout or clock.budget * TIMEOUT_SHARE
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
        context = pool.common_context("project", project.root, True, self._options) | {
            "warm": warm,
            "args": list(project.args),
            "placeholder": COPY,
            "folder": os.path.relpath(project.folder, project.root),
            "sources": {
                name: (os.path.relpath(file.path, project.root), file.encoding)
                for name, file in project.files.items()
            },
            "import_roots": import_roots,
            "loose_folders": loose_folders,
            "pythonpath": [os.path.abspath(entry) for entry in given if entry],
            "import_seconds": self.timeout,
        }
        environment = {"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", str(hash_seed)), "PYTHONPATH": ""}
        return Pool(project.python, context, environment, size, self._clock)

    def parameters(self, **settings: Any) -> dict[str, Any]:
        """What every request carries. The defaults describe the unpatched project."""
        return {
            "texts": {},
            "originals": {},
            "cuts": {},
            "files": [],
            "failing": [],
            "witnesses": [],
            "preludes": {},
            "children": False,
            "trace": UNTRACED,
            "together": False,
            "patience": math.inf,  # how many tests may run out of time before the rest get less of it
            "seed": self._options.seed,
            "import_limit": (self.timeout, self.timeout),
            "collect_seconds": 2 * self.timeout,
        } | settings

    def run(
        self, parameters: Mapping[str, Any], batches: Sequence[Sequence[Case]], cold: bool = False
    ) -> Iterator[Any]:
        """Start on the cases now. A reply is the worker's description of a result, or Died."""
        if cold or self.stay_cold:
            return self.cold.run("run", parameters, batches)
        replies = self.warm.run("run", parameters, batches)

        def completed() -> Iterator[Any]:
            told = list(replies)
            yield from self.cold.run("run", parameters, batches) if None in told else told

        return completed()

    def prepare_to_confirm(self) -> Pool:
        """Its hash seed differs from the search's, so a patch cannot rest on the order of a set."""
        self._fresh = self._fresh or self._start(1, warm=False, hash_seed=1)
        return self._fresh

    def confirm(self, parameters: Mapping[str, Any]) -> bool:
        fresh = self.prepare_to_confirm()
        try:
            return next(fresh.run("confirm", parameters, [[None]])) is True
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
