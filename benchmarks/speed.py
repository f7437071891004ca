"""Candidates per CPU second, start-up, and the gain from a second worker, as ratios.

    python benchmarks/speed.py [FOLDER] [--every N]

The folder holds bugs as ID/prog.py and cases.jsonl. `pip install debuggingbook` adds that peer.
"""

import argparse
import contextlib
import gc
import importlib.util
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from progfix.localise.ranking import rank
from progfix.options import Clock, Options
from progfix.search.loop import Search
from progfix.search.supply import Supply
from progfix.suites.opening import open_suite
from progfix.suites.protocol import Variant

HERE = Path(__file__).resolve().parent
RATE_BUGS, RATE_CANDIDATES, BASELINE_CANDIDATES, PEER_SECONDS = 9, 8000, 200, 2
LONG_BUGS, LONG_CANDIDATES = 3, 40_000


def cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


@contextlib.contextmanager
def opened(bug, jobs):
    clock = Clock(600)
    suite = open_suite(bug / "prog.py", [bug / "cases.jsonl"], Options(jobs=jobs, timeout=1), clock)
    with contextlib.closing(suite):
        suite.baseline()
        yield suite, suite.observe(Variant({suite.file.name: suite.file.text})), clock


def search(bug, jobs, candidates):
    """The repair's own search, kept going past any patch. The CPU time includes starting the workers."""
    before = cpu_seconds()
    with opened(bug, jobs) as (suite, root, clock):
        started, running = time.perf_counter(), Search(suite, root, rank, clock)
        while running.spent < candidates and running.advance():
            pass
        wall = time.perf_counter() - started
    return running.effort, cpu_seconds() - before, wall


def baseline_job(bug):
    """None unless the bug is a function that the baselines can call."""
    with opened(bug, 1) as (suite, root, _):
        if (
            any(case.form != "args" or case.expects != "json" for case in suite.cases)
            or suite.effort(root) > 1.5
        ):
            return None
        edits = [entry.candidate.edit for entry in Supply(root, rank(root)).take(RATE_CANDIDATES)]
        # The baseline can interrupt Python code only, so it is spared the edits that hang in a power.
        edits = [
            each
            for each in edits
            if each.slot and not each.slot.before and "**" not in each.filling and "<<" not in each.filling
        ]
        sample = random.Random(0).sample(edits, min(len(edits), BASELINE_CANDIDATES))
        cases = [suite.cases[each.case] for each in (*root.failing, *root.passing)]
        return {
            "text": suite.file.text,
            "edits": [(each.slot.start, each.slot.end, each.filling) for each in sample],
            "cases": [
                {"function": case.target, "args": case.payload[0], "want": case.want} for case in cases
            ],
            "seconds": PEER_SECONDS,
        }


def baseline_rate(name, job):
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(subprocess.SubprocessError):
        command = [sys.executable, HERE / "baselines.py", name]
        run = subprocess.run(
            command, input=json.dumps(job).encode(), cwd=folder, capture_output=True, timeout=20, check=True
        )
        count, seconds = json.loads(run.stdout)
        return count / seconds if count else None
    return None


def rates(bugs):
    peers = ["rebuild"] + ["repairer"] * bool(importlib.util.find_spec("debuggingbook"))
    rows, functions = [], []
    for bug in bugs:
        if len(rows) < RATE_BUGS and (job := baseline_job(bug)):
            effort, seconds, _ = search(bug, 1, RATE_CANDIDATES)
            ours = {
                "run": effort.run / seconds,
                "merged": effort.merged / seconds,
                "ruled out": effort.ruled_out / seconds,
            }
            rows.append((ours, {name: baseline_rate(name, job) for name in peers}))
            functions.append(bug)
    parts = ", ".join(f"{statistics.median(ours[how] for ours, _ in rows):,.0f} {how}" for how in rows[0][0])
    decided = statistics.median(sum(ours.values()) for ours, _ in rows)
    print(f"Candidates decided per CPU second, medians over {len(rows)} functions: {decided:,.0f} ({parts})")
    for name in peers:
        if pairs := [(sum(ours.values()), theirs[name]) for ours, theirs in rows if theirs[name]]:
            ratio = statistics.median(ours / theirs for ours, theirs in pairs)
            print(
                f"  {name}: {statistics.median(theirs for _, theirs in pairs):,.0f}; "
                f"progfix is {ratio:.1f} times that ({len(pairs)} functions)"
            )
    return functions


def start_up(bugs):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def timed(command, folder):
        started = time.perf_counter()
        status = subprocess.run(command, cwd=folder, env=environment, capture_output=True).returncode
        return time.perf_counter() - started, status

    repair = [Path(sys.executable).with_name("progfix"), "repair", "prog.py", "cases.jsonl", "--budget", "10"]
    timed(repair, bugs[0])  # writes the bytecode caches
    imports, repairs = [], []
    for bug in bugs:
        imports.append(timed([sys.executable, "-c", "import libcst, numpy, typer"], bug)[0])
        seconds, status = timed(repair, bug)
        repairs += [seconds] * (status == 0)
    ours, theirs = statistics.median(repairs), statistics.median(imports)
    print(
        f"Median of {len(repairs)} successful repairs: {ours:.2f} s, "
        f"{ours / theirs:.2f} times importing libcst, NumPy and typer ({theirs:.2f} s)"
    )


def scaling(bugs):
    one, two = (sum(search(bug, jobs, LONG_CANDIDATES)[2] for bug in bugs[:LONG_BUGS]) for jobs in (1, 2))
    print(
        f"The same long searches: {one:.1f} s with one worker, {two:.1f} s with two, "
        f"{one / two:.2f} times as fast"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=HERE / "bugs")
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    parser.add_argument("--only", choices=["rates", "start-up", "scaling"])
    options = parser.parse_args()
    gc.set_threshold(200_000, 20, 100)  # as the command line does
    bugs = sorted(path.parent.resolve() for path in options.folder.glob("*/prog.py"))[:: options.every]
    functions = rates(bugs) if options.only in (None, "rates") else bugs
    if options.only in (None, "start-up"):
        start_up(bugs)
    if options.only in (None, "scaling"):
        scaling(functions)


if __name__ == "__main__":
    main()
