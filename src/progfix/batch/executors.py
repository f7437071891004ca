"""Where jobs run: on this machine or a Dask cluster, in processes that stay warm from bug to bug."""

import contextlib
import functools
import logging
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from progfix.batch import rows
from progfix.batch.jobs import Job
from progfix.batch.rows import Row
from progfix.core.errors import InputError
from progfix.worker.system import processes

CONNECT_SECONDS = 10
GRACE_SECONDS = 20.0  # beyond a bug's budgets, for starting up on a busy machine; after that it hangs
WATCH_SECONDS = 0.1
IDLE_SECONDS = 3.0  # a Dask worker outlives the batch, and should not keep our processes


class Executor(NamedTuple):
    submit: Callable[[Job], Future[Row]]
    collect: Callable[[Future[Row]], Row]
    places: Callable[[], int]  # how many jobs can run at once just now


@contextlib.contextmanager
def local(jobs: int) -> Iterator[Executor]:
    threads, ended = ThreadPoolExecutor(jobs), threading.Event()
    try:
        yield Executor(lambda job: threads.submit(repair, job, ended.is_set), Future.result, lambda: jobs)
    finally:
        ended.set()
        threads.shutdown(cancel_futures=True)
        dismiss()


@contextlib.contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """Dask itself gives the jobs of a lost worker to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'progfix[cluster]'") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # what matters arrives as exceptions
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address} ({error})") from None
    executor = client.get_executor(pure=False)

    @contextlib.contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or client.status != "running":
                raise InputError(f"lost the scheduler at {address}; run the batch again to go on") from None
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            mend = "the scheduler and every worker need this version of progfix[cluster]"
            raise InputError(f"the cluster cannot run a repair ({cause}); {mend}") from None

    def collect(future: Future[Row]) -> Row:
        try:
            return future.result()
        except KilledWorker:
            return rows.error_row("every Dask worker that took this bug died", retry=True)

    submit, explaining = functools.partial(executor.submit, repair_on_worker), explained()
    with contextlib.closing(client):
        places = explaining(lambda: int(sum(client.nthreads().values())))
        yield Executor(explaining(submit), explaining(collect), places)


def repair_on_worker(job: Job) -> Row:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    # Dask cannot stop a running task. It only marks one whose client has gone.
    return repair(job, lambda: task.state == "cancelled")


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

    def is_alive(self) -> bool:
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


_idle: dict[Repairer, float] = {}  # each with the time at which it ended its last job
_lock = threading.Lock()


def repair(job: Job, unwanted: Callable[[], bool]) -> Row:
    """A crash or a hang gives an error row. The work stops soon after `unwanted` turns true."""
    dismiss(IDLE_SECONDS)
    with _lock:
        repairer = _idle.popitem()[0] if _idle else Repairer()
    try:
        return repairer.ask(job, unwanted)
    finally:
        _idle[repairer] = time.monotonic()
        timer = threading.Timer(2 * IDLE_SECONDS, dismiss, [IDLE_SECONDS])
        timer.daemon = True
        timer.start()


def dismiss(seconds: float = 0.0) -> None:
    """Clear away the repairers that have died, or have been idle for so long."""
    with _lock:
        for repairer, since in _idle.copy().items():
            if time.monotonic() - since >= seconds or not repairer.is_alive():
                del _idle[repairer]
                repairer.close()
