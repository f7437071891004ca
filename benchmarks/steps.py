"""Split the time of repairs by step, and count the candidates that they settle in a second.

    python benchmarks/steps.py FOLDER [--python PATH] [--budget SECONDS] [--only TEXT] [--every N] [--whole]

FOLDER holds bugs in the layout of projects.py. With --whole, plain pytest runs first and progfix is given
no paths, as in a developer's day. Each second counts for the innermost step that was under way. Loading
progfix itself is left out, since one process repairs all the bugs.
"""

import argparse
import contextlib
import functools
import gc
import inspect
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import progfix
from progfix import repairing
from progfix.assess.rivals import Rivals
from progfix.search.lanes import Lane
from progfix.search.loop import Search
from progfix.search.setting import Setting
from progfix.suites.project.suite import ProjectSuite
from progfix.suites.project.workers import Workers
from progfix.tuning import tune
from projects import Bug, bug_folders, shape
from tables import table

STEPS = {
    "collect": [(Workers, "collect")],
    "first runs": [(ProjectSuite, "baseline")],
    "trace": [(ProjectSuite, "observe")],
    "rank": [(Setting, "ranking")],
    "write edits": [(Lane, "next_slice")],
    "run edits": [(Search, "advance")],
    "weigh": [(Rivals, "weigh"), (Rivals, "trace")],
    "confirm": [(ProjectSuite, "confirm")],
}
RIVALS_SHOWN = 5
SEARCH = ("write edits", "run edits")


class Stopwatch:
    def __init__(self):
        self.seconds, self._stack, self._since = Counter(), ["other"], time.monotonic()

    def lap(self):
        now = time.monotonic()
        self.seconds[self._stack[-1]] += now - self._since
        self._since = now

    def timed(self, step, function):
        @functools.wraps(function)
        def timed(*args, **kwargs):
            self.lap()
            self._stack.append(step)
            try:
                return function(*args, **kwargs)
            finally:
                self.lap()
                self._stack.pop()

        return timed


def measure(bug, options):
    """The row of one bug. `fix` is the place of the maintainers' fix among the patches that passed."""
    row, rounds, describe = {"bug": bug.name}, [], repairing.with_findings

    def watched(result, setting, search, rivals, decision):
        rounds.append(rivals)
        return describe(result, setting, search, rivals, decision)

    with bug.environment(), contextlib.ExitStack() as stack:
        if options.whole:
            started = time.monotonic()
            subprocess.run(
                [options.python, "-m", "pytest", "-q", "--tb=short"], cwd=bug.root, capture_output=True
            )
            row["plain run"] = time.monotonic() - started
        watch = Stopwatch()
        stack.enter_context(mock.patch.object(repairing, "with_findings", watched))
        for step, methods in STEPS.items():
            for owner, name in methods:
                timed = watch.timed(step, inspect.getattr_static(owner, name))
                stack.enter_context(mock.patch.object(owner, name, timed))
        paths = () if options.whole else bug.paths
        result = progfix.repair(*paths, root=bug.root, python=options.python, budget=options.budget)
        watch.lap()
    wanted = {name: shape(file.text) for name, file in bug.fixed.items()}
    variants = [each.variant for rivals in rounds[-1:] for each in rivals.ranked]
    right = [wanted == {step.file: shape(each.texts[step.file]) for step in each.steps} for each in variants]
    if options.rivals and rounds:
        for rival, is_right in zip(rounds[-1].ranked[:RIVALS_SHOWN], right, strict=False):
            print(
                f"  {'*' if is_right else ' '} {rival.score:4.1f}",
                *map(described, rival.slips),
                file=sys.stderr,
            )
    effort, searching = result.effort, sum(watch.seconds[step] for step in SEARCH)
    return row | {
        "result": result.confidence or result.stopped,
        "fix": f"{right.index(True) + 1 if any(right) else '-'} of {len(right)}",
        "seconds": result.seconds,
        **{step: float(watch.seconds[step]) for step in (*STEPS, "other")},
        "run": effort.run,
        "merged": effort.merged,
        "settled a second": (effort.run + effort.merged) / searching if searching else 0.0,
    }


def described(edit):
    return f"line {edit.line} {edit.cost:.1f} {edit.rule or edit.family} {edit.text[:50]!r}"


def shown(value):
    return f"{value:.2f}" if isinstance(value, float) else value


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=sys.executable, help="has the projects' dependencies")
    parser.add_argument("--budget", type=float, default=20)
    parser.add_argument("--only", default="", help="take the bugs whose name contains this")
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    parser.add_argument("--whole", action="store_true", help="run the whole suite, after plain pytest")
    parser.add_argument("--rivals", action="store_true", help="list the likeliest patches that passed")
    options = parser.parse_args()
    folders = bug_folders(options.folder, options.only)
    tune()  # as the command line does
    rows = []
    for folder in folders[:: options.every]:
        try:
            rows.append(measure(Bug(folder), options))
            print(*map(shown, rows[-1].values()), file=sys.stderr)
        except progfix.InputError as error:
            print(f"{folder.name}: {error}", file=sys.stderr)
        gc.collect()
    medians = {
        column: statistics.median(row[column] for row in rows) if isinstance(value, int | float) else ""
        for column, value in rows[0].items()
    }
    table(list(medians), (map(shown, row.values()) for row in (*rows, medians | {"bug": "median"})))


if __name__ == "__main__":
    main()
