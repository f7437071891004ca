"""For real bugs in projects: the rank of the maintainers' line and of their fix, and where the time goes.

    python benchmarks/projects.py FOLDER [--python PATH] [--saved DIR] [--only TEXT] [--locate]

A folder holds bugs as

    ID/project/    the faulty project, which may be a git work tree with uncommitted changes
    ID/fixed/      the maintainers' text of each file that they changed, at its path in the project
    ID/bug.json    {"program": "src/pkg", "tests": ["tests/test_x.py"], "pythonpath": "src"}

Their lines are those that the fix changes, or the two around an insertion. A line with an equal
score counts as ahead. Their fix is a candidate with the same syntax tree, but for docstrings and the
order of imports; fixes that the search would reach in several steps are not counted.

With --saved, each bug's observation is kept in DIR, and a later run reads it and runs no test.
The files are pickles, so read only your own.
"""

import argparse
import ast
import contextlib
import gc
import json
import math
import os
import pickle
import re
import statistics
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import progfix
from progfix import api
from progfix.batch import grading
from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.program.source import read_source
from progfix.search.burst import cheapest
from progfix.suites.opening import open_suite
from progfix.tuning import tune
from progfix.worker.layout import is_docstring
from tables import table

PATIENCE = 600  # seconds for the baseline and the tracing of one bug
RATE_SAMPLE = 100  # candidates that are run to time one


@dataclass
class Bug:
    folder: Path

    def __post_init__(self):
        self.name, self.root = self.folder.name, (self.folder / "project").resolve()
        self.settings = json.loads((self.folder / "bug.json").read_text())
        fixed = self.folder / "fixed"
        self.fixed = {path.relative_to(fixed).as_posix(): read_source(path) for path in fixed.rglob("*.py")}
        self.paths = self.settings["program"], *self.settings["tests"]

    def environment(self):
        return mock.patch.dict(os.environ, PYTHONPATH=str(self.root / self.settings.get("pythonpath", "")))

    def places(self):
        return {
            (name, line)
            for name, fixed in self.fixed.items()
            for line in grading.faulty_lines(read_source(self.root / name), fixed)
        }


def bug_folders(folder, only):
    found = sorted(each.parent for each in folder.glob("*/bug.json") if only in each.parent.name)
    if not found:
        raise SystemExit(f"{folder} holds no ID/bug.json whose ID contains {only!r}")
    return found


@contextlib.contextmanager
def timed(seconds, stage):
    start = time.monotonic()
    yield
    seconds[stage] = time.monotonic() - start


def observed(bug, options) -> tuple[Observation, dict[str, float]]:
    """The bug's observation and the seconds that each stage took, as saved or by running its tests."""
    saved = options.saved and options.saved / f"{bug.name}.pickle"
    if saved and saved.exists():
        return pickle.loads(saved.read_bytes())
    settings, clock, seconds = Options(root=bug.root, python=options.python), Clock(PATIENCE), {}
    with bug.environment(), contextlib.ExitStack() as stack:
        with timed(seconds, "baseline"):
            suite = open_suite(bug.paths[0], bug.paths[1:], settings, clock)
            stack.callback(suite.close)
            suite.baseline()
        setting = api.assemble(suite, settings, clock)
        with timed(seconds, "tracing"):
            observation = suite.observe(setting.original)
        if options.rate and observation.failing:
            sample = [each.candidate for each in candidates(setting, observation, RATE_SAMPLE)]
            with timed(seconds, f"{RATE_SAMPLE} runs"):
                list(suite.validate(observation, sample, survey=True))
    if saved:
        saved.write_bytes(pickle.dumps((observation, seconds)))
    return observation, seconds


def offline(bug, observation):
    """The setting of a repair, with a suite that can run nothing."""
    files = {name: read_source(bug.root / name, bug.root) for name in observation.variant.texts}
    return api.assemble(SimpleNamespace(files=files, calls=None), Options(root=bug.root), Clock(math.inf))


def candidates(setting, observation, count):
    """The first entries of all sources together."""
    context = setting.context(observation)
    return list(cheapest([stream for source in setting.sources if (stream := source(context))], count))


def line_rank(ranking, places):
    best = max((each.score for each in ranking if (each.file, each.line) in places), default=None)
    ahead = (each for each in ranking if (each.file, each.line) not in places and each.score >= best)
    return None if best is None else 1 + sum(1 for _ in ahead)


def without_docstrings(text):
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not is_docstring(each)]
    return tree


def shape(text):
    tree = without_docstrings(text)
    imports = [each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
    tree.body = [each for each in tree.body if each not in imports]
    return ast.dump(tree), {
        (getattr(each, "module", ""), ast.dump(name)) for each in imports for name in each.names
    }


def tokens(text):
    return Counter(re.findall(r"\w+|[^\w\s,()'\"]", text))


def added(old, new):
    """The number of tokens of code that the new text brings in."""
    before, after = (tokens(ast.unparse(without_docstrings(each))) for each in (old, new))
    return (after - before).total()


def fix_rank(bug, observation, entries):
    """The place of the maintainers' fix among the entries, and its family."""
    if not bug.fixed.keys() <= observation.variant.texts.keys():
        return None, ""
    variant, wanted = observation.variant, {name: shape(file.text) for name, file in bug.fixed.items()}
    gained = {name: tokens(file.text) - tokens(variant.texts[name]) for name, file in bug.fixed.items()}
    lost = {name: tokens(variant.texts[name]) - tokens(file.text) for name, file in bug.fixed.items()}
    places = bug.places()

    def is_on_the_way(part):
        old, new = tokens(variant.texts[part.file][part.edit.start : part.edit.end]), tokens(part.edit.text)
        return new - old <= gained[part.file] and old - new <= lost[part.file]

    for place, each in enumerate(entries, 1):
        parts = (each.candidate, *each.candidate.others)
        # Parsing is slow, so most entries are passed over for their files, tokens or lines.
        if {part.file for part in parts} != wanted.keys():
            continue
        if not all(map(is_on_the_way, parts)):
            continue
        if not _touches(variant.texts[each.candidate.file], each.candidate, places):
            continue
        with contextlib.suppress(SyntaxError):
            texts = variant.after(each.candidate).texts
            if all(shape(texts[name]) == wanted[name] for name in wanted):
                return place, each.candidate.edit.family
    return None, ""


def _touches(text, candidate, places):
    edit, lines = candidate.edit, [line for file, line in places if file == candidate.file]
    return edit.line in lines or any(
        text.count("\n", 0, edit.start) <= line <= text.count("\n", 0, edit.end) + 2 for line in lines
    )


def measure(bug, options):
    observation, seconds = observed(bug, options)
    row, setting = {"bug": bug.name}, offline(bug, observation)
    with timed(seconds, "ranking"):
        ranking = setting.rank(observation)
    row["line"] = line_rank(ranking, bug.places())
    if options.locate:
        with bug.environment():
            found = progfix.locate(*bug.paths, root=bug.root, python=options.python, budget=options.locate)
        row["line by locate"] = line_rank(found.ranking, bug.places())
    if options.candidates:
        with timed(seconds, "generating"):
            entries = candidates(setting, observation, options.candidates) if observation.failing else []
        row["fix"], row["family"] = fix_rank(bug, observation, entries)
    return row | {f"{stage} s": round(each, 1) for stage, each in seconds.items()}


def summarise(rows, total):
    for column, limits in (
        ("line", (1, 5, 20)),
        ("line by locate", (1, 5, 20)),
        ("fix", (100, 1000, math.inf)),
    ):
        if ranks := [row[column] for row in rows if column in row]:
            counts = [sum(rank is not None and rank <= limit for rank in ranks) for limit in limits]
            parts = (f"{count} within {limit}" for count, limit in zip(counts, limits, strict=True))
            print(f"{column}, of {total}: {', '.join(parts)}".replace("within inf", "at all"))
    for column in dict.fromkeys(column for row in rows for column in row if column.endswith(" s")):
        seconds = [row[column] for row in rows if column in row]
        print(f"{column[:-2]}: median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", help="the interpreter that has the projects' dependencies")
    parser.add_argument("--saved", type=Path, help="a folder for the observations")
    parser.add_argument("--only", default="", help="take the bugs whose name contains this")
    parser.add_argument("--candidates", type=int, default=3000, help="how many to look for the fix among")
    parser.add_argument("--rate", action="store_true", help=f"also time the runs of {RATE_SAMPLE} candidates")
    parser.add_argument("--locate", type=float, metavar="BUDGET", help="also run `locate`, which tries edits")
    options = parser.parse_args()
    folders = bug_folders(options.folder, options.only)
    tune()  # as the command line does
    if options.saved:
        options.saved.mkdir(parents=True, exist_ok=True)
    rows, failures = [], []
    for folder in folders:
        try:
            rows.append(measure(Bug(folder), options))
            gc.collect()
        except (InputError, OutOfTime) as error:
            failures.append(f"{folder.name}: {str(error) or 'out of time'}")
    columns = list(dict.fromkeys(column for row in rows for column in row))
    table(columns, (["" if row.get(each) is None else row[each] for each in columns] for row in rows))
    print("", *failures, sep="\n")
    summarise(rows, len(folders))


if __name__ == "__main__":
    main()
