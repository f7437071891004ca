"""How often each method puts a faulty line first, and among the first three.

    python benchmarks/localisation.py FOLDER [FOLDER ...] [--effort]

A folder holds bugs as ID/prog.py, cases.jsonl and fixed.py. The faulty lines are those that
fixed.py changes, or the two around an insertion. A line with an equal score counts as ahead.
"""

import argparse
import contextlib
import statistics
from pathlib import Path

from progfix.api import assemble
from progfix.batch import grading
from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.options import Options
from progfix.localise import ranking
from progfix.localise.methods import METHODS
from progfix.locating import Inquiry
from progfix.program.source import read_source
from progfix.search.loop import Search
from progfix.suites.opening import open_suite
from tables import table

CANDIDATES = 6000  # --effort gives a bug up after so many
QUICK = {
    "quick": ranking.SIGNALS,
    "quick, no progress": ranking.OTHER_SIGNALS,
}  # the ranking that orders a repair


@contextlib.contextmanager
def opened(bug, budget, without=()):
    options, clock = Options(timeout=1, without=without), Clock(budget)
    with contextlib.closing(open_suite(bug / "prog.py", [bug / "cases.jsonl"], options, clock)) as suite:
        yield assemble(suite, options, clock), suite.baseline()


def places(bug, methods, budget):
    changed = grading.faulty_lines(read_source(bug / "prog.py"), read_source(bug / "fixed.py"))
    found = dict.fromkeys(methods, 0)
    with opened(bug, budget) as opening:
        inquiry = Inquiry(*opening)
        faulty = {(file, line) for file in inquiry.observation.variant.texts for line in changed}
        for method in methods:
            with contextlib.suppress(InputError):  # such as too few cases for the paper's split
                lines = (
                    ranking.rank(inquiry.observation, QUICK[method])
                    if method in QUICK
                    else inquiry.rank(method)
                )
                found[method] = grading.fault_rank(lines, faulty) or 0
    return found


def tried_before_fix(bug, without, budget):
    """The place of the first passing candidate in the repair search, or None."""
    with contextlib.suppress(OutOfTime, InputError), opened(bug, budget, without) as (setting, _):
        search = Search(setting, setting.suite.observe(setting.original))
        while not search.passing and search.spent < CANDIDATES and search.advance():
            pass
        return search.effort.before_fix
    return None


def effort(bugs, budget):
    """How many each search mends, and their medians over the bugs that both mend."""
    pairs = [[tried_before_fix(bug, without, budget) for without in ((), ("progress",))] for bug in bugs]
    mended = [sum(each is not None for each in column) for column in zip(*pairs, strict=True)]
    both = [pair for pair in pairs if None not in pair]
    return [*mended, *(f"{statistics.median(column):g}" for column in zip(*both, strict=True))]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--method", action="append", choices=[*METHODS, *QUICK], help="default: all")
    parser.add_argument("--every", type=int, default=1, help="take every Nth bug")
    parser.add_argument("--budget", type=float, default=60, help="seconds for each bug")
    parser.add_argument("--effort", action="store_true", help="count the candidates tried before the fix")
    options = parser.parse_args()
    sets = {
        folder.name: sorted(path.parent for path in folder.glob("*/fixed.py"))[:: options.every]
        for folder in options.folders
    }
    header = [f"{name} ({len(bugs)})" for name, bugs in sets.items()]
    if options.effort:
        rows = (
            [name, *effort(bugs, options.budget)] for name, bugs in zip(header, sets.values(), strict=True)
        )
        table(["Set", "Mended with progress", "Without", "Candidates with", "Without"], rows)
        return
    methods = options.method or [*METHODS, *QUICK]
    results = [[places(bug, methods, options.budget) for bug in bugs] for bugs in sets.values()]

    def cell(found, method):
        return " / ".join(str(sum(0 < each[method] <= top for each in found)) for top in (1, 3))

    table(["Top-1 / top-3", *header], [[name, *(cell(found, name) for found in results)] for name in methods])


if __name__ == "__main__":
    main()
