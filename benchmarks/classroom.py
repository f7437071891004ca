"""What a class gains by learning from itself.

    python benchmarks/classroom.py BUGS DATA [--classmates 30] [--budget 10] [--every N] [--exercise N]

BUGS is a batch folder of wrong submissions from Refactory's data (Hu et al., LGPL-3.0), each named
wrong_EXERCISE_NUMBER, with its prog.py, cases.jsonl and hidden.jsonl. DATA is that project's `data`
folder, of which only the correct submissions and each exercise's global.py are read.

Each exercise becomes one class with no reference, which is repaired with and without borrowing.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from progfix.core.case import spread
from tables import table

WAYS = {"with borrowing": [], "--no-borrow": ["--no-borrow"]}


def lay_out(folder, bugs, code, classmates):
    for bug in bugs:
        shutil.copytree(bug, folder / bug.name, ignore=shutil.ignore_patterns("fixed.py", "cases.jsonl"))
    given = (code / "global.py").read_bytes() + b"\n" if (code / "global.py").exists() else b""
    for path in spread(sorted(code.glob("correct/*.py")), classmates):
        (folder / path.name).write_bytes(given + path.read_bytes())


def size(row):
    """The lines that a patch takes out or puts in, whichever are more."""
    marks = [line[:1] for line in row["patch"]["diff"].split("\n")[2:]]
    return max(marks.count("+"), marks.count("-"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bugs", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--classmates", type=int, default=30)
    parser.add_argument("--budget", default="10")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--exercise", default="*")
    parser.add_argument("--way", choices=WAYS, help="run only one of the two")
    parser.add_argument("--keep", type=Path, help="leave the classes and their results here")
    options = parser.parse_args()
    exercises = {}
    for bug in sorted(options.bugs.glob(f"wrong_{options.exercise}_*"))[:: options.every]:
        exercises.setdefault(bug.name.split("_")[1], []).append(bug)
    found = {way: [] for way in WAYS if options.way in (None, way)}
    with tempfile.TemporaryDirectory() as temporary:
        for exercise, bugs in exercises.items():
            folder = (options.keep or Path(temporary)) / exercise
            lay_out(folder / "class", bugs, options.data / f"question_{exercise}/code", options.classmates)
            for way, rows in found.items():
                out = folder / way.strip("-")
                command = [sys.executable, "-m", "progfix", "batch", folder / "class", "--out", out]
                command += ["--cases", bugs[0] / "cases.jsonl", "--budget", options.budget, *WAYS[way]]
                subprocess.run(command, check=True, capture_output=True)
                written = map(json.loads, (out / "results.jsonl").read_bytes().splitlines())
                rows += [row for row in written if row["id"].startswith("wrong")]
    lines = []
    for way, rows in found.items():
        sizes = [size(row) for row in rows if row["correct"]] or [0]
        grades = [sum(row["correct"] is grade for row in rows) for grade in (True, False)]
        lines.append([way, len(rows), *grades, statistics.median(sizes), f"{statistics.fmean(sizes):.1f}"])
    table(["", "Submissions", "Correct", "Wrong", "Median lines", "Mean lines"], lines)


if __name__ == "__main__":
    main()
