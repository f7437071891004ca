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
pytestmark = needs_proc

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextlib.contextmanager
def cluster(folder, size, nanny="--no-nanny"):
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
        workers = [dask(f"worker{n}", "worker", address, "--nthreads", 1, nanny) for n in range(size)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(size, timeout=90)
        yield address, scheduler, workers
        for worker, _ in workers:  # a nanny that is killed outright would leave its worker behind
            worker.terminate()
            worker.wait(60)


def test_a_cluster_that_loses_a_worker_gives_the_patches_of_a_local_run(progfix, tmp_path):
    write(tmp_path, shifts(8) | {"bugs/b1/hidden.jsonl": [[[7], 8]], "bugs/b2/prog.py": "def ("})
    assert progfix("batch", "bugs", "--out", "here", cwd=tmp_path).returncode == 0
    with cluster(tmp_path / "cluster", 2) as (address, _, [(victim, scratch), (_, other)]):
        command = ("batch", "bugs", "--out", "there", "--scheduler", address)
        with started(*command, cwd=tmp_path, scratch=tmp_path / "scratch") as batch:
            until(lambda: processes_in(scratch, "boot.py"))
            victim.kill()
            assert batch.wait(180) == 0
        until(lambda: not processes_in(scratch) and not processes_in(other), 30)

    here, there = (
        {
            name: (row["status"], row["correct"], row["fingerprint"])
            for name, row in rows_in(tmp_path / out).items()
        }
        for out in ("here", "there")
    )
    assert there == here
    assert len(patches_in(tmp_path / "here")) == 7
    assert patches_in(tmp_path / "there") == patches_in(tmp_path / "here")


def test_repairs_end_with_their_batch_and_a_batch_with_its_scheduler(tmp_path):
    write(tmp_path, {"bugs/stuck/prog.py": STUCK, "bugs/stuck/cases.jsonl": CASES})
    with cluster(tmp_path / "cluster", 1) as (address, scheduler, [(_, scratch)]):
        command = ("batch", "bugs", "--out", "out", "--scheduler", address, "--budget", 600)
        with started(*command, cwd=tmp_path, scratch=tmp_path / "first") as batch:
            until(lambda: processes_in(scratch, "boot.py"))
            batch.kill()
        until(lambda: not processes_in(scratch), 30)

        with started(*command, cwd=tmp_path, scratch=tmp_path / "second") as batch:
            until(lambda: processes_in(scratch, "boot.py"))
            scheduler.kill()
            assert batch.wait(90) == 2
        assert "lost the scheduler" in (tmp_path / "second.log").read_text()


SEEDS = """
import os

from prog import ONE

def test_seed():
    assert os.environ["PYTHONHASHSEED"] in SEEDS * ONE
"""


def test_the_hash_seed_is_the_batchs_and_not_the_nannys(progfix, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    with cluster(tmp_path / "cluster", 1, "--nanny") as (address, *_):
        for out, env, seeds in (("unset", {}, ["0", "1"]), ("set", {"PYTHONHASHSEED": "7"}, ["7"])):
            write(tmp_path / "bugs/b", {"prog.py": "ONE = 1\n", "test_b.py": f"SEEDS = {seeds}{SEEDS}"})
            progfix(
                "batch", "bugs", "--out", out, "--scheduler", address, "--budget", 20, cwd=tmp_path, env=env
            )
            assert rows_in(tmp_path / out)["b"]["status"] == "already_passing"


def test_an_address_without_a_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"), executors.cluster(address):
            pass
