"""How long the first diagnosis takes, against one plain run of the same tests.

    python benchmarks/diagnosis.py FOLDER [--python PATH] [--every N]

The folder has the layout of projects.py. The diagnosis is the first thing that `progfix repair` prints.
"""

import argparse
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from projects import Bug
from tables import table


def plain_seconds(bug, python):
    start = time.monotonic()
    command = [python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *bug.settings["tests"]]
    subprocess.run(command, cwd=bug.root, capture_output=True)
    return time.monotonic() - start


def diagnosis_seconds(bug, python):
    start = time.monotonic()
    command = [sys.executable, "-m", "progfix", "repair", *bug.paths, "--python", python]
    with subprocess.Popen(
        command, cwd=bug.root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        process.stderr.readline()
        seconds = time.monotonic() - start
        process.send_signal(signal.SIGINT)
        process.communicate()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=sys.executable, help="it has the projects' dependencies")
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    options = parser.parse_args()
    signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # a background job would pass on that it is ignored
    times = {}
    for path in sorted(options.folder.glob("*/bug.json"))[:: options.every]:
        bug = Bug(path.parent)
        with bug.environment():
            times[bug.name] = plain_seconds(bug, options.python), diagnosis_seconds(bug, options.python)
    table(
        ["Bug", "pytest", "Diagnosis"],
        [(name, f"{plain:.1f}", f"{ours:.1f}") for name, (plain, ours) in times.items()],
    )
    print(f"\nMedian ratio: {statistics.median(ours / plain for plain, ours in times.values()):.1f}")


if __name__ == "__main__":
    main()
