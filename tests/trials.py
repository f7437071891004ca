"""Run programs through real workers, without a search."""

import contextlib
import os
import time
from pathlib import Path

from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.suites.opening import open_suite
from progfix.worker.system.processes import read_proc
from support import write
from workers import SERVERS

BUDGET = 120  # never reached: it only keeps a busy machine from deciding a test
STEPS = 100_000
SLIP = "def add(a, b):\n    return a - b\n"
SUMS = [[[a, b], a + b] for a, b in ((3, 4), (10, 1), (2, 9), (5, 7), (0, 6))]
# Without these, little but operators is tried, so that a search soon ends by itself.
BULK = (
    *"templates traps synthesis pairs variables pasted operands literals calls arguments".split(),
    *"indexing conditions statements insertions effects steering".split(),
)


@contextlib.contextmanager
def opened(program, cases, **options):
    """A suite for these files, which are written to the current folder."""
    write(Path.cwd(), {"prog.py": program, "cases.jsonl": cases})
    suite = open_suite("prog.py", ["cases.jsonl"], Options(**{"jobs": 1, **options}), Clock(BUDGET))
    with contextlib.closing(suite):
        yield suite


def run_all(suite, text=None, steps=STEPS):
    """Every case's outcome, in order and on one worker."""
    return list(suite.probe(text or suite.file.text, suite.cases, steps))


def outcomes(program, cases, steps=10 * STEPS, **options):
    with opened(program, cases, **options) as suite:
        return run_all(suite, steps=steps)


def failures(program, cases, **options):
    """What the cases that do not pass gave instead."""
    found = outcomes(program, cases, **options)
    return [(each.case, each.shown, each.denial) for each in found if not each.passed]


def snapshot(folder):
    """Everything about the files beneath a folder that the code under test could change."""
    found = {}
    for path in Path(folder).rglob("*"):
        info = path.lstat()
        content = (path.read_bytes(), info.st_mtime_ns) if path.is_file() else None
        found[path] = (info.st_mode, content)
    return found


def processes_in(folder):
    """The live processes whose temporary folder lies beneath this one."""
    assert SERVERS not in os.environ, "a fork shows its server's environment; use the fixture `booted`"
    pids, mark = map(int, filter(str.isdigit, os.listdir("/proc"))), f"TMPDIR={folder}".encode()
    return [pid for pid in pids if pid != os.getpid() and mark in read_proc(f"/proc/{pid}/environ")]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def assert_nothing_left(home):
    scratch = home.with_name("scratch")
    eventually(lambda: not processes_in(scratch) and not list(scratch.iterdir()))
