"""Fit how much it counts that an edit reads like the rest of its file, for propose/naturalness.py.

    python benchmarks/naturalness.py FIXES.jsonl...

The files come from benchmarks/mine_fixes.py. The weight makes it likeliest that the real fix is drawn from
the edits of its statement. Each repository's ranks come from a weight that was fitted on the others.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from libcst import ParserSyntaxError
from scipy.optimize import minimize
from scipy.special import logsumexp

import ranker
from mine_fixes import versions
from progfix.propose.naturalness import LEAST_CHARACTERS, Naturalness
from progfix.tuning import tune
from progfix_mutators.ranker import PROJECTS
from progfix_mutators.source import Unparsable
from tables import table

DEAREST = 10  # a search seldom gets to dearer edits


def examples(path):
    """For each fix that a mutator makes, a row for each edit: its cost, its gain, and if it is the fix."""
    for fix in map(json.loads, path.read_text().splitlines()[: ranker.FIXES_READ]):
        text, fixed = versions(fix)
        if len(text) < LEAST_CHARACTERS or not (fix["old"] and ranker.is_within_reach(fix, text)):
            continue
        try:
            edits = ranker.offers(fix, text, fixed)
        except (Unparsable, ParserSyntaxError, RecursionError):  # mostly Python 2
            continue
        costs = {edit: min(ranker.cost(way, PROJECTS) for way in ways) for edit, ways in edits.items()}
        likely = [edit for edit, cost in costs.items() if cost < DEAREST]
        if any(edits[edit][0].is_fix for edit in likely):
            start = sum(len(line) + 1 for line in text.split("\n")[: fix["line"] - 1])
            judge = Naturalness(text, start, start + len("\n".join(fix["old"])), ())
            yield np.array([(costs[edit], judge.gain(*edit), edits[edit][0].is_fix) for edit in likely])


def fit(bugs):
    """The weight of a gain, in units of cost."""

    def loss(weights):
        scores = (bug[:, :2] @ weights for bug in bugs)
        return sum(
            logsumexp(each) - logsumexp(each[bug[:, 2] > 0]) for each, bug in zip(scores, bugs, strict=True)
        )

    of_cost, of_gain = minimize(loss, [-1, 0]).x
    return of_gain / -of_cost


def rank(bug, weight):
    costs = bug[:, 0] - weight * bug[:, 1]
    return 1 + (costs < costs[bug[:, 2] > 0].min()).sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+", metavar="FIXES.jsonl")
    tune()
    bugs = {path: list(examples(path)) for path in parser.parse_args().files}
    everything = [bug for found in bugs.values() for bug in found]
    ranks = {"without": [rank(bug, 0) for bug in everything], "with": []}
    for path, found in bugs.items():
        weight = fit([bug for other in bugs if other != path for bug in bugs[other]] or found)
        ranks["with"] += [rank(bug, weight) for bug in found]
    gain = np.mean([bug[bug[:, 2] > 0, 1].max() for bug in everything])
    print(
        f"On {len(everything)} fixes the weight is {fit(everything):.2f}, and their usual gain {gain:.1f}.\n"
    )
    rows = ([name, *(sum(np.less_equal(each, top)) for top in (1, 10, 100))] for name, each in ranks.items())
    table(["naturalness", "first", "first 10", "first 100"], rows)


if __name__ == "__main__":
    main()
