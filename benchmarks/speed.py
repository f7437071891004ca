"""Candidates per CPU second, start-up, and the gain from a second worker, as ratios.

    python benchmarks/speed.py [FOLDER] [--every N] [--against CHECKOUT]

The folder holds bugs as ID/prog.py and cases.jsonl. `pip install debuggingbook` adds that peer.
--against compares only the whole search with that of another checkout, which has its own .venv.
It needs Linux.
"""

import argparse
import contextlib
import functools
import gc
import importlib.util
import itertools
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from progfix.api import assemble
from progfix.core.case import spread
from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.core.results import Effort
from progfix.core.variant import Variant
from progfix.propose.mutators import SingleEdits
from progfix.search.lanes import LARGEST_SLICE
from progfix.search.loop import Search
from progfix.suites.opening import open_suite
from progfix.tuning import tune
from progfix.worker.wire import MERGED, RULED_OUT, RUN
from tables import table

HERE = Path(__file__).resolve().parent
RATE_BUGS, RATE_CANDIDATES, BASELINE_CANDIDATES, PEER_SECONDS = 9, 8000, 200, 2
LONG_BUGS, LONG_CANDIDATES = 3, 25_000


def cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


@contextlib.contextmanager
def opened(bug, jobs):
    clock = Clock(600)
    suite = open_suite(bug / "prog.py", [bug / "cases.jsonl"], Options(jobs=jobs, timeout=1), clock)
    with contextlib.closing(suite):
        suite.baseline()
        yield suite, suite.observe(Variant({suite.file.name: suite.file.text})), clock


def sweep(suite, root, clock):
    """Generate every single edit and decide whether it passes: the job that the baselines do."""
    context = assemble(suite, Options(), clock).context(root)
    supply, counts = SingleEdits(context), Counter()
    while counts.total() < RATE_CANDIDATES and (entries := supply.take(LARGEST_SLICE)):
        verdicts = suite.validate(root, [entry.candidate for entry in entries], survey=False)
        counts.update(verdict.how for verdict in verdicts)
    return Effort(counts[RUN], counts[MERGED], counts[RULED_OUT] + context.ruled_out)


def search(suite, root, clock, candidates=RATE_CANDIDATES):
    """The repair's own search, kept going past any patch. It also scores, traces and edits partial mends."""
    running = Search(assemble(suite, Options(), clock), root)
    while running.spent < candidates and running.advance():
        pass
    return running.effort


def measured(bug, jobs, work):
    """What the work returned, the CPU seconds of the controller and the workers, and the wall seconds."""
    gc.collect()
    before = cpu_seconds()
    with opened(bug, jobs) as opening:
        started = time.perf_counter()
        effort = work(*opening)
        wall = time.perf_counter() - started
    return effort, cpu_seconds() - before, wall


def rate(bug, work):
    """Candidates run, merged and ruled out in a CPU second. As for the baselines, start-up does not count."""
    effort, seconds, _ = measured(bug, 1, work)
    seconds -= measured(bug, 1, lambda *_: None)[1]
    return [count / seconds for count in (effort.run, effort.merged, effort.ruled_out)]


def baseline_job(bug):
    """None unless the bug is a function that the baselines can call."""
    with opened(bug, 1) as (suite, root, _):
        if (
            any(case.form != "args" or case.expects != "json" for case in suite.cases)
            or suite.effort(root) > 1.5
        ):
            return None
        context = assemble(suite, Options(), Clock(60)).context(root)
        edits = [entry.candidate.edit for entry in SingleEdits(context).take(RATE_CANDIDATES)]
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
    jobs = dict(itertools.islice(((bug, job) for bug in bugs if (job := baseline_job(bug))), RATE_BUGS))
    theirs = {name: [baseline_rate(name, job) for job in jobs.values()] for name in peers}
    rows = []
    for label, work in (("progfix, every single edit", sweep), ("progfix, the whole search", search)):
        ours = [rate(bug, work) for bug in jobs]
        columns = [map(sum, ours), *zip(*ours, strict=True)]
        ratios = [[sum(a) / b for a, b in zip(ours, theirs[name], strict=True) if b] for name in peers]
        cells = [f"{statistics.median(each):,.0f}" for each in columns]
        rows.append([label, *cells, *(f"{statistics.median(each):.1f}" for each in ratios)])
    for name in peers:
        median = f"{statistics.median(filter(None, theirs[name])):,.0f}"
        rows.append([name, median, median, 0, 0, *[""] * len(peers)])
    header = [f"A CPU second, median of {len(jobs)} functions", "Decided", "Run", "Merged", "Ruled out"]
    table([*header, *(f"Times {name}" for name in peers)], rows)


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


@contextlib.contextmanager
def one_core():
    """Otherwise a single worker has the controller running beside it, on the second core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def scaling(bugs):
    long_search = functools.partial(search, candidates=LONG_CANDIDATES)
    rows = []
    for bug in spread(bugs, LONG_BUGS):
        one, two = (measured(bug, jobs, long_search)[2] for jobs in (1, 2))
        with one_core():
            pinned = measured(bug, 1, long_search)[2]
        rows.append([bug.name, f"{two:.1f}", *(f"{each:.1f} ({each / two:.2f})" for each in (one, pinned))])
    table(["Seconds for one long search", "Two workers", "One (ratio)", "One, on one core (ratio)"], rows)


def against(checkout, bugs):
    """Each side runs its own copy of this script, turn by turn, and the second of two searches counts."""
    code = "from speed import *; tune(); print([sum(rate(Path({!r}), search)) for _ in range(2)][1])"
    sides = [(HERE, sys.executable), (checkout / "benchmarks", checkout.resolve() / ".venv/bin/python")]
    rows = [
        [
            float(subprocess.check_output([python, "-c", code.format(str(bug))], cwd=at))
            for at, python in sides
        ]
        for bug in spread(bugs, RATE_BUGS)
    ]
    ours, theirs = (f"{statistics.median(each):,.0f}" for each in zip(*rows, strict=True))
    ratio = statistics.median(a / b for a, b in rows)
    table(
        [f"Decided in a CPU second, median of {len(rows)}", "The other", "Ratio"],
        [[ours, theirs, f"{ratio:.2f}"]],
    )


MEASURES = {"rates": rates, "start-up": start_up, "scaling": scaling}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=HERE / "bugs")
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    parser.add_argument("--only", choices=MEASURES)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    options = parser.parse_args()
    tune()  # as the command line does
    bugs = sorted(path.parent.resolve() for path in options.folder.glob("*/prog.py"))[:: options.every]
    if options.against:
        against(options.against, bugs)
        return
    for name, measure in MEASURES.items():
        if options.only in (None, name):
            measure(bugs)


if __name__ == "__main__":
    main()
