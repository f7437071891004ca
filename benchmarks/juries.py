"""Repair bugs, and keep all that was known of the patches that passed, with which of them are right.

    python benchmarks/juries.py FOLDER DIR [--python PATH] [--budget SECONDS] [--every N] [--from N]
                                 [--as-tests]

FOLDER holds bugs in the layout of repairs.py, where a patch is right if it passes the hidden cases, or in
that of projects.py, where it is right if it is the maintainers' fix. DIR gets a pickle for each bug, so
that confidence.py can try other evidence without running anything. Bugs that DIR has are passed over.

With --as-tests, a function's cases become a small pytest project, with one red test and a few green ones.
"""

import argparse
import contextlib
import gc
import pickle
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import progfix
from progfix import repairing
from progfix.assess.regularities import Regularities
from progfix.assess.rivals import PROGRESS_SAMPLE, Jury, Rival
from progfix.core.case import literal
from progfix.core.clock import Clock
from progfix.core.errors import OutOfTime
from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.core.results import Effort, RankedLine
from progfix.core.variant import Variant
from progfix.search.loop import Finding
from progfix.suites.casefile.suite import CaseSuite
from progfix.suites.opening import open_suite
from progfix.suites.project.replays import ProjectReplays
from progfix.suites.project.suite import ProjectSuite
from progfix.tuning import tune
from projects import Bug, shape
from repairs import is_correct

LABELLED = 4  # rivals of a bug with hidden cases, which take a process each
TRACING_SECONDS, GREEN_TESTS = 5, 4
LIVE = (CaseSuite, ProjectSuite, ProjectReplays, Regularities)


@dataclass
class Hearing:
    jury: Jury
    ranking: tuple[RankedLine, ...]
    passing: list[Finding]
    effort: Effort
    accepted: Rival | None
    traced: Observation | None  # the likeliest rival
    right: tuple[bool, ...] = ()  # of the first rivals


class Keeper(pickle.Pickler):
    def reducer_override(self, value):
        return (bool, ()) if isinstance(value, LIVE) else NotImplemented


def heard(*paths, **options) -> Hearing | None:
    hearings, describe = [], repairing.with_findings

    def watched(result, setting, search, jury, decision):
        traced = None
        if jury.rivals:
            setting.clock.budget = setting.clock.elapsed + TRACING_SECONDS
            with contextlib.suppress(OutOfTime):
                traced = setting.suite.observe(jury.rivals[0].finding.variant, PROGRESS_SAMPLE)
        hearings.append(
            Hearing(jury, result.ranking, search.passing, search.effort, decision.accepted, traced)
        )
        return describe(result, setting, search, jury, decision)

    with mock.patch.object(repairing, "with_findings", watched), contextlib.suppress(progfix.InputError):
        progfix.repair(*paths, **options)
    return hearings[-1] if hearings else None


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
        run = suite.observe(Variant({name: file.text for name, file in suite.files.items()}))
        cases = [suite.calls.cases[each.case] for each in (*run.failing[:1], *run.passing[:GREEN_TESTS])]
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
            hearing = heard("prog.py", "test_prog.py", root=root, budget=budget) if written else None
    else:
        hearing = heard(folder / "prog.py", folder / "cases.jsonl", budget=budget)
    if hearing:
        hearing.right = tuple(is_correct(folder, each.text) for each in hearing.jury.rivals[:LABELLED])
    return hearing


def of_project(folder, options):
    bug = Bug(folder)
    with bug.environment():
        hearing = heard(*bug.paths, root=bug.root, python=options.python, budget=options.budget or 20)
    if hearing:
        wanted = {name: shape(file.text) for name, file in bug.fixed.items()}
        variants = (each.finding.variant for each in hearing.jury.rivals)
        hearing.right = tuple(
            wanted == {name: shape(each.texts[name]) for name in {step.file for step in each.steps}}
            for each in variants
        )
    return hearing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--python", help="the interpreter that has the projects' dependencies")
    parser.add_argument("--budget", type=float, help="by default 10 for case files and 20 for projects")
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    parser.add_argument("--from", type=int, default=0, dest="first", help="start at this bug, from 0")
    parser.add_argument("--as-tests", action="store_true", help="repair a case file's program under pytest")
    options = parser.parse_args()
    tune()  # as the command line does
    options.dir.mkdir(parents=True, exist_ok=True)
    for folder in sorted(options.folder.iterdir())[options.first :: options.every]:
        if not (path := options.dir / f"{folder.name}.pickle").exists():
            hearing = (of_project if (folder / "bug.json").exists() else of_cases)(folder, options)
            with path.open("wb") as file:
                Keeper(file).dump(hearing)
            print(folder.name, hearing and hearing.right, flush=True)
            gc.collect()
            gc.freeze()  # what is left is in caches, which are slow to search again


if __name__ == "__main__":
    import juries  # so that the pickles name this module

    juries.main()
