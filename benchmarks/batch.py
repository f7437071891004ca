"""How fast `progfix batch` is, and how it grows.

    python benchmarks/batch.py throughput [FOLDER] [--every N]
    python benchmarks/batch.py scale [--sizes 200 2000]

throughput  times one `progfix repair` for each bug of a batch folder, and then one batch of the
            easy ones among them: those that the command repaired within --easy seconds.
scale       times batches of distinct one-line bugs, repaired with --first so that the batch's own
            cost shows, and reads the controller's peak memory.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from progfix.core.options import Options
from tables import table

PROGFIX = [sys.executable, "-m", "progfix"]
REPAIR = [*PROGFIX, "repair", "prog.py", "cases.jsonl", "--budget", "10"]
# The peak of the controller alone. The figure that a parent gets would include the workers'.
MEASURED = (
    "import atexit, resource, progfix.cli;"
    "atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss));"
    "progfix.cli.main()"
)
MEGABYTE = 1 << (20 if sys.platform == "darwin" else 10)  # in ru_maxrss's units


def timed(command, cwd):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True)
    return time.perf_counter() - started, done


def run_batch(work, *options):
    """Seconds, megabytes and the number repaired, for the bugs in work/bugs."""
    seconds, done = timed([sys.executable, "-c", MEASURED, "batch", "bugs", "--out", "out", *options], work)
    if done.returncode:
        sys.exit(done.stderr.decode())
    with (work / "out" / "results.jsonl").open() as rows:
        repaired = sum(json.loads(row)["status"] == "repaired" for row in rows)
    return seconds, int(done.stdout) / MEGABYTE, repaired


def throughput(options, work):
    easy = {}
    for program in sorted(options.folder.glob("*/prog.py"))[:: options.every]:
        bug = work / "bugs" / program.parent.name
        # `repair` does no grading, so the batch gets nothing to grade.
        shutil.copytree(program.parent, bug, ignore=shutil.ignore_patterns("hidden.jsonl", "fixed.py"))
        seconds, done = timed(REPAIR, bug)
        if done.stdout and seconds <= options.easy:
            easy[bug] = seconds
        else:
            shutil.rmtree(bug)
    if not easy:
        sys.exit(f"No bug of {options.folder} was repaired within {options.easy} s; raise --easy.")
    started, cores = time.perf_counter(), Options().workers
    with ThreadPoolExecutor(cores) as threads:
        runs = list(threads.map(lambda bug: timed([*REPAIR, "--jobs", "1"], bug)[1], easy))
    together = time.perf_counter() - started
    seconds, _, repaired = run_batch(work, "--budget", "10")
    ways = [
        ("`repair` for each, in turn", len(easy), sum(easy.values())),
        (f"`repair --jobs 1` for each, {cores} at once", sum(bool(run.stdout) for run in runs), together),
        ("`batch`", repaired, seconds),
    ]
    yield (
        f"{len(easy)} easy bugs of {options.folder.name}",
        "Repaired",
        "Seconds",
        "Bugs a minute",
        "Speed-up",
    )
    for name, count, spent in ways:
        yield name, count, f"{spent:.1f}", f"{60 * len(easy) / spent:.0f}", f"{ways[0][2] / spent:.1f}"


def scale(options, work):
    yield "Bugs", "Repaired", "Seconds", "Seconds a bug", "Controller's peak memory", "Report"
    for size in options.sizes:
        folder = work / str(size)
        for number in range(1, size + 1):
            bug = folder / "bugs" / f"bug{number:05}"
            bug.mkdir(parents=True)
            (bug / "prog.py").write_text(f"def shift(x):\n    return x - {number}\n")
            (bug / "cases.jsonl").write_text("".join(f"[[{x}], {x + number}]\n" for x in (2, 5, 11)))
        seconds, memory, repaired = run_batch(folder, "--first")
        page = os.path.getsize(folder / "out" / "index.html") / (1 << 20)
        yield size, repaired, f"{seconds:.1f}", f"{seconds / size:.3f}", f"{memory:.1f} MB", f"{page:.1f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["throughput", "scale"])
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).with_name("bugs"))
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    parser.add_argument("--easy", type=float, default=2, help="seconds within which an easy bug is repaired")
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        measure = throughput if options.measure == "throughput" else scale
        rows = measure(options, Path(work))
        table(next(rows), rows)


if __name__ == "__main__":
    main()
