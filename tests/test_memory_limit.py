"""`--memory` bounds a worker with all its descendants. Each program here stops by itself at some 600 MB."""

import sys

import pytest

import progfix
from progfix.worker.wire import OUT_OF_ROOM
from projects import opened
from support import write
from trials import BUDGET, assert_nothing_left, outcomes

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the programs fork"),
    pytest.mark.usefixtures("booted"),
]
LIMIT = 100
PRELUDE = """
import mmap, os, subprocess, sys, threading, time
MB = 1 << 20

def forks(count, work, meanwhile=lambda: None):
    children = []
    for _ in range(count):
        if (pid := os.fork()) == 0:
            kept = work()
            time.sleep(1.5)
            os._exit(0)
        children.append(pid)
    meanwhile()
    for pid in children:
        os.waitpid(pid, 0)

def children():
    forks(10, lambda: b"x" * (60 * MB))

def orphans():
    hoard = "import time; kept = b'x' * (60 << 20); time.sleep(2)"
    subprocess.run(f'for n in 1 2 3 4 5 6 7 8; do setsid {sys.executable} -ISc "{hoard}" & done', shell=True)
    time.sleep(2)

def mapping():
    shared = mmap.mmap(-1, 600 * MB)
    for _ in range(600):
        shared.write(b"x" * MB)
    time.sleep(1.5)

def threads():
    go = threading.Event()
    crowd = [threading.Thread(target=go.wait) for _ in range(100)]
    for each in crowd:
        each.start()
    go.set()
    for each in crowd:
        each.join()
    kept = b"x" * (500 * MB)  # in the room that was made for their stacks
    time.sleep(1.5)

def sharing():
    kept = b"x" * (70 * MB)
    forks(12, lambda: None, meanwhile=churn)

def churn():
    end = time.monotonic() + 1.5
    while time.monotonic() < end:
        forks(1, lambda: os._exit(0))
        subprocess.run("true")

def do(name):
    globals()[name]()
    return "done"
"""
HOGS = ["children", "orphans", "mapping", "threads"]


def test_each_hog_costs_one_case_and_shared_pages_count_once(home, either_worker):
    names = [*HOGS, "sharing"]
    cases = [[[name], "done"] for name in names]
    found = outcomes(PRELUDE, cases, steps=10**8, function="do", memory=LIMIT)
    assert [each.shown for each in found] == [f"it {OUT_OF_ROOM}"] * len(HOGS) + ["'done'"]
    assert_nothing_left(home)


def test_the_first_run_of_the_tests_is_bounded(home):
    test = "from hogs import do\n" + "".join(f"def test_{each}():\n    do({each!r})\n" for each in HOGS[::2])
    with opened(home, {"hogs.py": PRELUDE, "test_hogs.py": test}, memory=LIMIT) as sample:
        assert sample.baseline.failing == 2 and "memory" in sample.baseline.first_failure.actual


def assert_refused(home, conftest):
    test = "import time\ndef test_it():\n    time.sleep(3)\n"
    write(home, {"hogs.py": PRELUDE, "conftest.py": conftest, "test_it.py": test})
    with pytest.raises(progfix.InputError, match="more memory than --memory"):
        progfix.repair(memory=LIMIT, budget=BUDGET)
    assert_nothing_left(home)


@pytest.mark.parametrize("hog", ["children", "mapping"])
def test_the_import_of_the_tests_is_bounded(home, either_worker, hog):
    assert_refused(home, f"import hogs\nhogs.{hog}()\n")


def test_a_server_that_the_import_started_is_bounded_too(home):
    server = "[sys.executable, '-c', 'import hogs, time; time.sleep(1); hogs.mapping(); time.sleep(9)']"
    assert_refused(home, f"import subprocess, sys\nsubprocess.Popen({server})\n")
