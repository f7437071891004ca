"""How many bugs are repaired, and how often a patch of each confidence is correct.

    python benchmarks/repairs.py FOLDER [FOLDER ...] [--budget 10] [--reference] [--without progress]

A folder holds bugs as ID/prog.py, cases.jsonl and hidden.jsonl. A proposed patch is correct if it
passes the hidden cases too. Bugs are repaired one at a time, on every core. With --reference,
each bug's fixed.py is the reference, and nothing is borrowed from it.
"""

import argparse
import contextlib
import gc
import statistics
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import progfix
from progfix.core.clock import Clock
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.suites.opening import open_case_suite
from progfix.tuning import tune
from tables import table

HIDDEN_SECONDS, CASE_SECONDS = 300, 2


class Attempt(NamedTuple):
    confidence: str | None  # None with no patch
    correct: bool
    seconds: float
    candidates: int | None  # up to the first that passed


def is_correct(bug, text):
    """Whether this text of the bug's program passes the hidden cases."""
    file = SourceFile("prog.py", (bug / "prog.py").resolve(), text, "utf-8", text.encode())
    options, clock = Options(timeout=CASE_SECONDS, jobs=1), Clock(HIDDEN_SECONDS)
    with contextlib.closing(open_case_suite(file, bug / "hidden.jsonl", options, clock)) as suite:
        return not suite.baseline().failing


def attempt(bug, options):
    gc.collect()
    reference = {"reference": bug / "fixed.py", "borrow": False} if options.reference else {}
    settings = {"budget": options.budget, "without": tuple(options.without), **reference}
    result = progfix.repair(bug / "prog.py", bug / "cases.jsonl", **settings)
    correct = bool(result.patch) and is_correct(bug, result.patch._rewrites[0][1])
    print(bug.name, result.confidence or "no patch", "correct" * correct, file=sys.stderr)
    return Attempt(result.confidence, correct, result.seconds, result.effort.before_fix)


def by_set(name, attempts):
    proposed = [each for each in attempts if each.confidence]
    seconds = f"{statistics.median(each.seconds for each in proposed):.2f}" if proposed else "-"
    candidates = statistics.median([each.candidates for each in proposed if each.candidates] or [0])
    return name, len(attempts), len(proposed), sum(each.correct for each in proposed), seconds, candidates


def by_confidence(attempts):
    proposed = Counter(level for each in attempts if each.confidence for level in (each.confidence, "any"))
    correct = Counter(level for each in attempts if each.correct for level in (each.confidence, "any"))
    for level in ("high", "medium", "low", "any"):
        if proposed[level]:
            yield level, proposed[level], correct[level], f"{correct[level] / proposed[level]:.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, default=[Path(__file__).with_name("bugs")])
    parser.add_argument("--budget", type=float, default=10, help="seconds for each bug")
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    parser.add_argument("--reference", action="store_true")
    parser.add_argument("--without", action="append", default=[], metavar="NAME")
    options = parser.parse_args()
    tune()  # as the command line does
    needed = "*/fixed.py" if options.reference else "*/hidden.jsonl"
    sets = {
        folder.name: [attempt(path.parent, options) for path in sorted(folder.glob(needed))[:: options.every]]
        for folder in options.folders
    }
    table(
        ["Set", "Bugs", "Proposed", "Correct", "Median seconds", "Median candidates"],
        map(by_set, sets, sets.values()),
    )
    print()
    everything = [each for attempts in sets.values() for each in attempts]
    table(["Confidence", "Proposed", "Correct", "Share"], by_confidence(everything))


if __name__ == "__main__":
    main()
