"""Repair bugs, and keep all that was known of the patches that passed, with which of them are right.

    python benchmarks/juries.py FOLDER DIR [--python PATH] [--budget SECONDS] [--every N] [--from N]

FOLDER holds bugs in the layout of repairs.py, where a patch is right if it passes the hidden cases, or in
that of projects.py, where it is right if it is the maintainers' fix. DIR gets a pickle for each bug, so
that confidence.py can try other evidence without running anything. Bugs that DIR has are passed over.
"""

import argparse
import contextlib
import gc
import pickle
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import progfix
from progfix import repairing
from progfix.assess.regularities import Regularities
from progfix.assess.rivals import PROGRESS_SAMPLE, Jury, Rival
from progfix.core.errors import OutOfTime
from progfix.core.observation import Observation
from progfix.core.results import Effort, RankedLine
from progfix.search.loop import Finding
from progfix.suites.casefile.suite import CaseSuite
from progfix.suites.project.replays import ProjectReplays
from progfix.suites.project.suite import ProjectSuite
from progfix.tuning import tune
from projects import Bug, shape
from repairs import is_correct

LABELLED = 4  # rivals of a bug with hidden cases, which take a process each
TRACING_SECONDS = 5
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


def of_cases(folder, options):
    program = folder / "prog.py"
    if hearing := heard(program, folder / "cases.jsonl", budget=options.budget or 10):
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


if __name__ == "__main__":
    import juries  # so that the pickles name this module

    juries.main()
