"""Processes that stay warm from bug to bug. Local threads and Dask's threads both call `repair`."""

from __future__ import annotations

import contextlib
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from progfix.batch import rows
from progfix.batch.jobs import Job
from progfix.batch.rows import Row
from progfix.worker.system import processes

GRACE_SECONDS = 20.0  # beyond a bug's budgets, for starting up on a busy machine; after that it hangs
WATCH_SECONDS = 0.1
IDLE_SECONDS = 5.0  # a Dask worker outlives the batch, and should not keep our processes


class Repairer:
    def __init__(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="progfix-batch-"))
        with (self._scratch / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "progfix.batch.serve", self._scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                **processes.own_group(),
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, job: Job, unwanted: Callable[[], bool]) -> Row:
        assert self._process.stdin is not None and self._process.stdout is not None
        started, answered = time.monotonic(), threading.Event()
        allowed = job.budget + job.grading_seconds + GRACE_SECONDS

        def watch() -> None:
            while not answered.wait(WATCH_SECONDS):
                if unwanted() or time.monotonic() - started > allowed:
                    self._process.kill()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            pickle.dump(job, self._process.stdin)
            self._process.stdin.flush()
            row: Row = pickle.load(self._process.stdout)
            return row
        except (EOFError, OSError, pickle.UnpicklingError):
            seconds = time.monotonic() - started
            cause = f"did not end within {allowed:.0f} s" if seconds > allowed else self._last_words()
            return rows.error_row(f"the repair {cause}", retry=True) | {"seconds": round(seconds, 3)}
        finally:
            answered.set()
            watcher.join()

    def _last_words(self) -> str:
        status = self._process.wait()
        said = (self._scratch / "log").read_text(errors="replace").strip().splitlines()
        return f"was killed by signal {-status}" if status < 0 else f"crashed: {said[-1] if said else status}"

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:
            pass
        self._process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)


_idle: dict[Repairer, threading.Timer] = {}
_lock = threading.Lock()


def repair(job: Job, unwanted: Callable[[], bool]) -> Row:
    """A crash or a hang gives an error row. The work stops soon after `unwanted` turns true."""
    repairer = _take() or Repairer()
    try:
        return repairer.ask(job, unwanted)
    finally:
        with _lock:
            _idle[repairer] = timer = threading.Timer(IDLE_SECONDS, _retire, [repairer])
            timer.daemon = True
            timer.start()


def dismiss() -> None:
    """End the idle repairers now."""
    while repairer := _take():
        repairer.close()


def _take() -> Repairer | None:
    with _lock:
        while _idle:
            repairer, timer = _idle.popitem()
            timer.cancel()
            if repairer.alive:
                return repairer
            repairer.close()
    return None


def _retire(repairer: Repairer) -> None:
    with _lock:
        if _idle.pop(repairer, None):
            repairer.close()
