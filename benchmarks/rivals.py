"""Repair bugs, and keep all that was known of the patches that passed, with which of them are right.

    python benchmarks/rivals.py FOLDER DIR [--python PATH] [--budget SECONDS] [--every N] [--from N]
                                 [--as-tests] [--one-test]

FOLDER holds bugs in the layout of repairs.py, where a patch is right if it passes the hidden cases, or in
that of projects.py, where it is right if it is the maintainers' fix. DIR gets a pickle for each bug, so
that confidence.py can try other evidence without running anything. Bugs that DIR has are passed over.

With --as-tests, a function's cases become a small pytest project, with one red test and a few green ones.
With --one-test, the search has one red test of a project, and the others are held back, so that far more
patches pass by luck.
"""

import argparse
import contextlib
import gc
import pickle
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import progfix
from progfix import repairing
from progfix.assess.rivals import Rival
from progfix.core.case import literal
from progfix.core.clock import Clock
from progfix.core.errors import OutOfTime
from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.core.variant import Variant
from progfix.suites.opening import open_suite
from progfix.tuning import tune
from projects import Bug, shape
from repairs import is_correct

LABELLED = 6  # rivals of a bug with hidden cases, which take a process each
TRACED, TRACING_SECONDS, GREEN_TESTS = 2, 5, 4


@dataclass
class Run:
    root: Observation
    rivals: list[Rival]  # the likeliest first
    spent: float
    frontier: float
    seconds: float
    right: tuple[bool, ...] = ()  # of the first rivals


def repaired(*paths, **options) -> Run | None:
    runs, describe = [], repairing.with_findings

    def watched(result, setting, search, rivals, decision):
        runs.append(Run(rivals.root, rivals.ranked, search.spent, search.frontier, setting.clock.elapsed))
        setting.clock.budget = setting.clock.elapsed + TRACING_SECONDS
        with contextlib.suppress(OutOfTime):
            for rival in rivals.ranked[:TRACED]:
                rivals.trace(rival)
        return describe(result, setting, search, rivals, decision)

    with mock.patch.object(repairing, "with_findings", watched), contextlib.suppress(progfix.InputError):
        progfix.repair(*paths, **options)
    return runs[-1] if runs else None


def red_test(bug, python):
    command = [python or sys.executable, "-B", "-m", "pytest", "-qx", "--tb=no", "-p", "no:cacheprovider"]
    output = subprocess.run([*command, *bug.paths[1:]], cwd=bug.root, capture_output=True, text=True).stdout
    return re.findall(r"^FAILED (\S+::\w+)", output, re.MULTILINE)[:1] or bug.paths[1:]


def as_test(case):
    call = case.target
    if case.form == "args":
        args, kwargs = case.payload
        call += f"({', '.join([*map(literal, args), *(f'{key}={literal(kwargs[key])}' for key in kwargs)])})"
    want = f"pytest.approx({case.want})" if type(case.want) is float else literal(case.want)
    return f"def test_{case.line}():\n    assert {call} == {want}\n"


def write_project(folder, root):
    """False for a bug whose cases are no calls with results."""
    suite = open_suite(folder / "prog.py", [folder / "cases.jsonl"], Options(jobs=1), Clock(60))
    with contextlib.closing(suite):
        suite.baseline()
        observed = suite.observe(Variant({name: file.text for name, file in suite.files.items()}))
        cases = [
            suite.calls.cases[each.case] for each in (*observed.failing[:1], *observed.passing[:GREEN_TESTS])
        ]
    if any(case.form not in ("args", "call") or case.expects not in ("json", "python") for case in cases):
        return False
    (root / "prog.py").write_bytes((folder / "prog.py").read_bytes())
    tests = "\n\n".join(["import pytest\nfrom prog import *\n", *map(as_test, cases)])
    (root / "test_prog.py").write_text(tests, encoding="utf-8")
    return True


def of_cases(folder, options):
    budget = options.budget or 10
    if options.as_tests:
        with tempfile.TemporaryDirectory() as root:
            written = write_project(folder, Path(root))
            run = repaired("prog.py", "test_prog.py", root=root, budget=budget) if written else None
    else:
        run = repaired(folder / "prog.py", folder / "cases.jsonl", budget=budget)
    if run:
        run.right = tuple(is_correct(folder, each.text) for each in run.rivals[:LABELLED])
    return run


def of_project(folder, options):
    bug = Bug(folder)
    with bug.environment():
        tests = red_test(bug, options.python) if options.one_test else bug.paths[1:]
        run = repaired(
            bug.paths[0], *tests, root=bug.root, python=options.python, budget=options.budget or 20
        )
    if run:
        wanted = {name: shape(file.text) for name, file in bug.fixed.items()}
        variants = (each.variant for each in run.rivals)
        run.right = tuple(
            wanted == {name: shape(each.texts[name]) for name in each.files} for each in variants
        )
    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--python", help="the interpreter that has the projects' dependencies")
    parser.add_argument("--budget", type=float, help="by default 10 for case files and 20 for projects")
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    parser.add_argument("--from", type=int, default=0, dest="first", help="start at this bug, from 0")
    parser.add_argument("--as-tests", action="store_true", help="repair a case file's program under pytest")
    parser.add_argument("--one-test", action="store_true", help="hold back all but one red test")
    options = parser.parse_args()
    tune()  # as the command line does
    options.dir.mkdir(parents=True, exist_ok=True)
    for folder in sorted(options.folder.iterdir())[options.first :: options.every]:
        if not (path := options.dir / f"{folder.name}.pickle").exists():
            run = (of_project if (folder / "bug.json").exists() else of_cases)(folder, options)
            with path.open("wb") as file:
                pickle.dump(run, file)
            print(folder.name, run and run.right, flush=True)
            gc.collect()
            gc.freeze()  # what is left is in caches, which are slow to search again


if __name__ == "__main__":
    import rivals  # so that the pickles name this module

    rivals.main()
