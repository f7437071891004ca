"""However progfix is stopped, no worker survives and the user's files are as they were."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from conftest import COMMAND
from progfix.core.clock import Clock
from progfix.core.errors import OutOfTime
from progfix.core.watchdog import Watchdog
from progfix.worker.supervisor import sweep
from support import write
from trials import assert_nothing_left, eventually, processes_in, snapshot

pytestmark = pytest.mark.usefixtures("booted")
# One edit mends the small cases; none mends the last.
HOPELESS = "def f(a, b):\n    c = a - b\n    d = c * 2 + a % 7\n    return c if a < 100 else d\n"
CASES = [[[3, 4], 7], [[9, 1], 10], [[2, 9], 11], [[500, 1], "unheard of"], [[501, 1], [[None]]]]
SLEEPER = "import time\ndef f(a, b):\n    time.sleep(3600)\n"


@pytest.fixture
def start(home):
    """Starts a repair, which does not outlive the test."""
    started = []

    def run(*flags, program=HOPELESS):
        write(home, {"prog.py": program, "cases.jsonl": CASES})
        command = [COMMAND, "repair", "prog.py", "cases.jsonl", "--apply", *flags]
        started.append(subprocess.Popen(command, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


def await_workers(home, process):
    eventually(lambda: set(processes_in(home.with_name("scratch"))) - {process.pid})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda n: n.name)
@pytest.mark.parametrize("program", [HOPELESS, SLEEPER], ids=["searching", "sleeping"])
def test_a_signal_leaves_nothing_behind(home, start, either_worker, number, program):
    process = start("--budget", "600", program=program)
    before = snapshot(home)
    eventually(lambda: list(home.with_name("scratch").glob("*/guarded")))
    await_workers(home, process)
    process.send_signal(number)
    out, err = process.communicate(timeout=60)
    assert process.returncode in (130, -number, 128 + number)
    assert (out, b"Traceback" in err) == (b"", False)
    assert snapshot(home) == before
    assert_nothing_left(home)


def test_the_next_run_clears_up_after_one_whose_supervisors_were_killed_too(home, start):
    scratch = home.with_name("scratch")
    victim = start("--budget", "600", "--jobs", "1", program=SLEEPER)
    eventually(lambda: list(scratch.glob("*/supervisor.lock")))
    (abandoned,) = scratch.iterdir()
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in {victim.pid, *processes_in(scratch)}:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
    eventually(lambda: not processes_in(scratch))
    assert abandoned.exists()
    (scratch / "progfix-notes").mkdir()
    start("--budget", "600", "--jobs", "1", program=SLEEPER)
    eventually(lambda: not abandoned.exists())
    (in_use,) = scratch.glob("*/supervisor.lock")
    sweep(str(abandoned))
    assert set(scratch.iterdir()) == {in_use.parent, scratch / "progfix-notes"}


def test_ctrl_c_prints_the_best_finding_so_far(home, start):
    """The program leaves a mark once an edit of it that mends the small cases is edited in turn."""
    marks = home.with_name("marks")
    marks.mkdir()
    write(home, {"witness.py": f"def saw(*what): open({str(marks)!r} + '/' + str(hash(what)), 'w').close()"})
    program = "import witness\n" + HOPELESS.replace("    return", "    witness.saw(c, d)\n    return")
    process = start("--budget", "600", "--json", "--allow-write", marks, program=program)
    eventually(lambda: len(list(marks.iterdir())) > 600, seconds=120)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=60)
    record = json.loads(out)
    assert (process.returncode, record["stopped"]) == (130, "interrupted")
    assert "+    c = a + b" in record["partial"]["diff"]
    assert b"Most suspicious lines" in err


@pytest.mark.parametrize("program", [HOPELESS, SLEEPER], ids=["searching", "sleeping"])
def test_the_budget_ends_the_command(home, start, either_worker, program):
    """benchmarks/scaling.py measures by how much it overruns."""
    process = start("--budget", "1", "--timeout", "3000", "--json", program=program)
    out, _ = process.communicate(timeout=120)
    assert (process.returncode, json.loads(out)["stopped"]) == (1, "budget")
    assert_nothing_left(home)


def test_the_end_of_the_budget_is_neither_printed_nor_lost_in_a_finaliser(monkeypatch):
    def spin():
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            pass

    class Slow:
        def __del__(self):
            spin()

    def work():
        Slow()
        spin()

    printed = []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)
    with pytest.raises(OutOfTime):
        Watchdog(Clock(1, started=time.monotonic() - 60)).run(work)
    assert (printed, sys.unraisablehook) == ([], printed.append)
