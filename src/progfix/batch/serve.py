"""The main program of a repairer: pickled jobs in, pickled rows out, until its input closes."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import pickle
import queue
import shutil
import sys
import threading

from progfix.batch.attempt import attempt
from progfix.batch.jobs import Job
from progfix.core import secrets
from progfix.tuning import tune
from progfix.worker.scratch import claim

CLEANING_SECONDS = 1.0
LOCATIONS = ("PATH", "HOME", "DIR")  # such a variable may hold a short secret by chance


def main(scratch: str) -> None:
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    listener = threading.Thread(target=_listen, args=(jobs, scratch))
    listener.start()
    try:
        claim(scratch)  # if we are killed outright, a later run removes it
        tune()
        for module in ("progfix.propose.sources", "progfix.repairing"):  # before any bug's budget starts
            importlib.import_module(module)
        gc.freeze()
        own = dict(os.environ)
        while True:
            job = jobs.get()
            os.environ.update(own)
            _set_environment(job)
            pickle.dump(attempt(job, scratch), replies)
            replies.flush()
            gc.collect()
    except BaseException as error:
        print(f"{type(error).__name__}: {error}", flush=True)
        listener.join(CLEANING_SECONDS)  # if the cause is that the batch has ended, it is cleaning up
        os._exit(1)


def _set_environment(job: Job) -> None:
    os.environ.pop("PYTHONHASHSEED", None)  # Dask's nanny sets one of its own
    if job.hash_seed is not None:
        os.environ["PYTHONHASHSEED"] = job.hash_seed
    # A submission could scramble a secret past the masking. Only tests that reach a server need one.
    if job.options.concealed and not job.options.allow_network:
        known = secrets.in_environment() - {job.hash_seed}
        for name, value in list(os.environ.items()):
            if not name.endswith(LOCATIONS) and any(each in value for each in known):
                del os.environ[name]


def _listen(jobs: queue.SimpleQueue[Job], scratch: str) -> None:
    """However the batch ends, this input closes. Our workers then see us gone, and end too."""
    with contextlib.suppress(Exception):
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
