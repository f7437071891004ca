"""Where jobs run: on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass

from progfix.batch import repairers, rows
from progfix.batch.jobs import Job
from progfix.batch.rows import Row
from progfix.core.errors import InputError

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Executor:
    submit: Callable[[Job], Future[Row]]
    collect: Callable[[Future[Row]], Row]
    places: Callable[[], int]  # how many jobs can run at once just now


@contextlib.contextmanager
def local(jobs: int) -> Iterator[Executor]:
    threads, ended = ThreadPoolExecutor(jobs), threading.Event()
    try:
        yield Executor(
            lambda job: threads.submit(repairers.repair, job, ended.is_set), Future.result, lambda: jobs
        )
    finally:
        ended.set()
        threads.shutdown(cancel_futures=True)
        repairers.dismiss()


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
                raise InputError(
                    f"lost the scheduler at {address}; run the same command again to go on"
                ) from None
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            mend = "the scheduler and every worker need this version of progfix[cluster]"
            raise InputError(f"the cluster cannot run a repair ({cause}); {mend}") from None

    def submit(job: Job) -> Future[Row]:
        with explained():
            future: Future[Row] = executor.submit(repair_on_worker, job)
            return future

    def collect(future: Future[Row]) -> Row:
        with explained():
            try:
                return future.result()
            except KilledWorker:
                return rows.error_row("every Dask worker that took this bug died", retry=True)

    def places() -> int:
        with explained():
            return int(sum(client.nthreads().values()))

    try:
        yield Executor(submit, collect, places)
    finally:
        client.close()


def repair_on_worker(job: Job) -> Row:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    # Dask cannot stop a running task. It only marks one whose client has gone.
    return repairers.repair(job, lambda: task.state == "cancelled")
