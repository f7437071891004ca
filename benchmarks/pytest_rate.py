"""Candidates a second under pytest against mutmut, and a worker's peak memory against plain pytest's.

    python benchmarks/pytest_rate.py BUG... [--python PATH]

Each BUG is a folder in the layout of projects.py. The interpreter needs mutmut besides what the projects do.
Both tools get one process, the bug's tests and its file: progfix the faulty text, and mutmut the right one,
since it needs green tests. Start-up is not timed. progfix's time includes writing the edits, and mutmut's
does not. Memory is the proportional set size of a process with all its descendants. It needs Linux.
"""

import argparse
import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from progfix import api
from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.propose.mutators import SingleEdits
from progfix.suites.opening import open_suite
from progfix.tuning import tune
from projects import Bug
from tables import table

SAMPLING_SECONDS = 0.05


def settle(bug, python, count):
    """The rate at which the likeliest edits of the faulty file get their verdicts."""
    options, clock = Options(root=bug.root, python=python, jobs=1), Clock(600)
    with contextlib.closing(open_suite(bug.paths[0], bug.paths[1:], options, clock)) as suite:
        suite.baseline()
        setting = api.assemble(suite, options, clock)
        observation = suite.observe(setting.original)
        ranking = [each for each in setting.ranking(observation) if each.file in bug.fixed]
        started = time.perf_counter()
        entries = SingleEdits(setting.context(observation, ranking)).take(count)
        verdicts = list(suite.validate(observation, [each.candidate for each in entries], survey=False))
        return len(verdicts) / (time.perf_counter() - started)


def mutmut_rate(bug, python):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        shutil.copytree(bug.root, copy, ignore=shutil.ignore_patterns(".git"))
        shutil.copytree(bug.folder / "fixed", copy, dirs_exist_ok=True)
        settings = {
            "source_paths": bug.paths[:1],
            "only_mutate": bug.fixed,
            "pytest_add_cli_args_test_selection": bug.paths[1:],
        }
        with (copy / "setup.cfg").open("a") as file:
            file.write("\n[mutmut]\n")
            file.writelines(f"{key} =\n    " + "\n    ".join(each) + "\n" for key, each in settings.items())
        command = [Path(python).with_name("mutmut"), "run", "--max-children", "1"]
        said = subprocess.run(command, cwd=copy, capture_output=True, text=True).stdout
    if not (found := re.search(r"([\d.]+) mutations/second", said)):
        raise SystemExit(f"mutmut gave no rate for {bug.name}:\n{said[-2000:]}")
    return float(found[1])


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(each) for path in lists for each in path.read_text().split()]


def kilobytes(pid):
    with contextlib.suppress(OSError, TypeError):  # it has just ended
        own = re.search(r"Pss: *(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]
        return int(own) + sum(map(kilobytes, children(pid)))
    return 0


def peak_megabytes(work):
    """Of the largest child of ours during the work."""
    peak, thread = 0, threading.Thread(target=work)
    thread.start()
    while thread.is_alive():
        with contextlib.suppress(OSError):
            peak = max([peak, *map(kilobytes, children(os.getpid()))])
        time.sleep(SAMPLING_SECONDS)
    return peak / 1024


def row(bug, options):
    python, command = options.python, [options.python, "-m", "pytest", "-q", *bug.paths[1:]]
    with bug.environment():
        rate = settle(bug, python, options.candidates)
        worker = peak_megabytes(lambda: settle(bug, python, options.candidates))
        plain = peak_megabytes(lambda: subprocess.run(command, cwd=bug.root, capture_output=True))
    return bug.name, f"{rate:.0f}", f"{mutmut_rate(bug, python):.0f}", f"{worker:.0f}", f"{plain:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bugs", type=Path, nargs="+", metavar="BUG")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--candidates", type=int, default=1000)
    options = parser.parse_args()
    tune()  # as the command line does
    header = ["Bug", "progfix, a second", "mutmut, a second", "A worker, MB", "pytest, MB"]
    table(header, (row(Bug(folder), options) for folder in options.bugs))


if __name__ == "__main__":
    main()
