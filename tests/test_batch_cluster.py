"""A real scheduler and real workers, on loopback only."""

import contextlib
import json
import socket

import pytest

from batches import (
    CASES,
    STUCK,
    needs_proc,
    patches_in,
    processes_in,
    rows_in,
    shifts,
    started,
    until,
)
from progfix.batch import executors
from progfix.core.errors import InputError
from support import write

distributed = pytest.importorskip("distributed", reason="it needs progfix[cluster]")
psutil = pytest.importorskip("psutil")  # it comes with that
pytestmark = needs_proc

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# A worker keeps an idle repairer for some seconds, and the test waits for it to go.
WORKER = ("--nthreads", 1, "--preload", "from progfix.batch import executors\nexecutors.IDLE_SECONDS = 2")


@contextlib.contextmanager
def cluster(folder, *nannies):
    """Its address, its scheduler, and each worker with its scratch folder. None runs beside the bugs."""
    folder.mkdir()
    contact = folder / "scheduler.json"
    with contextlib.ExitStack() as stack:

        def dask(name, *arguments):
            process = started(*arguments, *LOOPBACK, cwd=folder, scratch=folder / name, module="dask")
            return stack.enter_context(process), folder / name

        scheduler, _ = dask("scheduler", "scheduler", "--port", 0, "--scheduler-file", contact)
        until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        workers = [dask(f"worker{nanny}", "worker", address, *WORKER, nanny) for nanny in nannies]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(len(workers), timeout=90)
        try:
            yield address, scheduler, workers
        finally:
            # Asked to end, they would wait for their scheduler. A nanny killed alone would leave its worker.
            for worker in (psutil.Process(each.pid) for each, _ in workers if each.poll() is None):
                for process in (worker, *worker.children()):
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()


def test_a_cluster_is_lost_bit_by_bit(progfix, tmp_path, monkeypatch):
    """It takes seconds to start, so one serves every step."""
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    with cluster(tmp_path / "cluster", "--no-nanny", "--nanny") as (address, scheduler, workers):
        a_lost_worker_costs_no_patch(progfix, tmp_path / "one", address, *workers)
        the_hash_seed_is_the_batchs_and_not_the_nannys(progfix, tmp_path / "two", address)
        repairs_end_with_their_batch_and_that_with_its_scheduler(
            tmp_path / "three", address, scheduler, workers[1][1]
        )


def a_lost_worker_costs_no_patch(progfix, folder, address, victim, other):
    write(folder, shifts(4) | {"bugs/b1/hidden.jsonl": [[[7], 8]], "bugs/b2/prog.py": "def ("})
    command = ("batch", "bugs", "--out", "there", "--scheduler", address)
    with started(*command, cwd=folder, scratch=folder / "scratch") as batch:
        until(lambda: processes_in(victim[1], "boot.py"))
        victim[0].kill()
        assert batch.wait(180) == 0
    assert progfix("batch", "bugs", "--out", "here", cwd=folder).returncode == 0
    until(lambda: not processes_in(victim[1]) and not processes_in(other[1]), 30)

    here, there = (
        {name: (row["status"], row["correct"], row["fingerprint"]) for name, row in rows_in(out).items()}
        for out in (folder / "here", folder / "there")
    )
    assert there == here
    assert len(patches_in(folder / "here")) == 3
    assert patches_in(folder / "there") == patches_in(folder / "here")


SEEDS = """
import os
from prog import ONE

def test_seed():
    assert os.environ["PYTHONHASHSEED"] in SEEDS * ONE
"""


def the_hash_seed_is_the_batchs_and_not_the_nannys(progfix, folder, address):
    for out, env, seeds in (("unset", {}, ["0", "1"]), ("set", {"PYTHONHASHSEED": "7"}, ["7"])):
        write(folder / "bugs/b", {"prog.py": "ONE = 1\n", "test_b.py": f"SEEDS = {seeds}{SEEDS}"})
        progfix("batch", "bugs", "--out", out, "--scheduler", address, "--budget", 20, cwd=folder, env=env)
        assert rows_in(folder / out)["b"]["status"] == "already_passing"


def repairs_end_with_their_batch_and_that_with_its_scheduler(folder, address, scheduler, scratch):
    write(folder, {"bugs/stuck/prog.py": STUCK, "bugs/stuck/cases.jsonl": CASES})
    command = ("batch", "bugs", "--out", "out", "--scheduler", address, "--budget", 600)
    until(lambda: not processes_in(scratch, "boot.py"), 30)
    with started(*command, cwd=folder, scratch=folder / "first") as batch:
        until(lambda: processes_in(scratch, "boot.py"))
        batch.kill()
    until(lambda: not processes_in(scratch), 30)

    with started(*command, cwd=folder, scratch=folder / "second") as batch:
        until(lambda: processes_in(scratch, "boot.py"))
        scheduler.kill()
        assert batch.wait(90) == 2
    assert "lost the scheduler" in (folder / "second.log").read_text()


def test_an_address_without_a_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"), executors.cluster(address):
            pass
