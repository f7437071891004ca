"""Fit the ranker's corrections for what only a run shows: the line's rank, the change, and the error's trail.

    python benchmarks/runs.py FOLDER=SAVED... [--cache DIR] [--write]

Each FOLDER holds bugs, and SAVED their observations, as projects.py keeps them. No test is run. A logistic
regression tells each bug's fix from the other edits among its cheapest. The ranks that it prints are from
fits that leave out the bug's repository.
"""

import argparse
import functools
import gc
import pickle
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

import history
import projects
import shipping
from progfix.tuning import tune
from progfix_mutators import ranker
from tables import table

CANDIDATES = 500  # about as many as a search of 20 s tries
MOST_ADDED = 14  # tokens; a longer fix is in no source's reach
REGULARISATION, FOLDS = 0.3, 5
SCALE = 30  # the columns of the uncorrected cost and of the base rate are hardly regularised
USUAL_COST = 3.5  # of the median fix, which the margins of the search count on


class Run(NamedTuple):
    set: str
    name: str
    rows: list[dict[str, float]]
    fix: int  # the index of its row


def gathered(saved, folder):
    """None if the fix is not among the cheapest edits."""
    bug, (observation, _) = projects.Bug(folder), pickle.loads((saved / f"{folder.name}.pickle").read_bytes())
    texts = observation.variant.texts
    if not observation.failing or not bug.fixed.keys() <= texts.keys():
        return None
    if sum(projects.added(texts[name], file.text) for name, file in bug.fixed.items()) > MOST_ADDED:
        return None
    entries = projects.candidates(projects.offline(bug, observation), observation, CANDIDATES)
    entries = [each for each in entries if each.features and ranker.crossed(each.features)]
    rank, _ = projects.fix_rank(bug, observation, entries)
    gc.collect()
    gc.freeze()  # what is left is in caches, which are slow to search again
    return rank and Run(folder.parent.name, folder.name, [dict(each.features) for each in entries], rank - 1)


class Rows:
    """Those of all runs, as one matrix."""

    def __init__(self, runs):
        rows = [row for each in runs for row in each.rows]
        self.uncorrected = np.array([ranker.cost(each) for each in rows])
        self.vectorizer = DictVectorizer()
        self.columns = self.vectorizer.fit_transform(
            {**ranker.crossed(each), "cost": SCALE * cost, "base": SCALE}
            for each, cost in zip(rows, self.uncorrected, strict=True)
        )
        self.run = np.array([index for index, each in enumerate(runs) for _ in each.rows])
        self.is_fix = np.array([index == each.fix for each in runs for index in range(len(each.rows))])

    def fit(self, runs):
        """The weights of a cost, from the runs with these indexes."""
        chosen = np.isin(self.run, runs)
        model = LogisticRegression(C=REGULARISATION, fit_intercept=False, solver="newton-cholesky")
        return -model.fit(self.columns[chosen], self.is_fix[chosen]).coef_[0]

    def rank(self, run, costs):
        own = self.run == run
        return int((costs[own] <= costs[own & self.is_fix][0]).sum())


def held_out(runs, rows):
    ranks = {}
    for seen, unseen in GroupKFold(FOLDS).split(runs, groups=[each.name.rpartition("-")[0] for each in runs]):
        costs = rows.columns @ rows.fit(seen)
        ranks |= {index: rows.rank(index, costs) for index in unseen}
    return [ranks[index] for index in range(len(runs))]


def corrections(rows):
    weights = rows.fit(np.unique(rows.run))
    shift = USUAL_COST - np.median((rows.columns @ weights)[rows.is_fix])
    found = Counter(dict(zip(rows.vectorizer.feature_names_, map(float, weights), strict=True)))
    slope, base = (SCALE * found.pop(each) for each in ("cost", "base"))
    for source in (each for each in ranker.SOURCES if ranker.crossed({each: 1.0})):
        found.update({f"cost of {source}": slope - 1})
        found.update(
            {f"{source} {x}": base + shift for x in (ranker.WITHIN, ranker.OUTSIDE, ranker.UNCHANGED)}
        )
    return shipping.rounded(found)


def report(runs, **ranks):
    rows = []
    for name in (*dict.fromkeys(each.set for each in runs), "all"):
        for title, found in ranks.items():
            chosen = np.array([x for x, run in zip(found, runs, strict=True) if name in (run.set, "all")])
            rows.append([name, title, len(chosen), *((chosen <= top).sum() for top in (1, 10, 100))])
    table(["Set", "Costs", "Fixes", "First", "Within 10", "Within 100"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", metavar="FOLDER=SAVED")
    parser.add_argument("--cache", type=Path, help="keeps the offers; empty it when a source changes")
    parser.add_argument("--write", action="store_true", help="ship the corrections")
    options = parser.parse_args()
    tune()
    runs = []
    for folder, saved in (map(Path, each.split("=")) for each in options.sets):
        for bug in (folder / each.stem for each in sorted(saved.glob("*.pickle"))):
            cache = options.cache and options.cache / folder.name
            runs += filter(None, [history.cached(cache, bug, functools.partial(gathered, saved))])
    rows = Rows(runs)
    before = [rows.rank(index, rows.uncorrected) for index in range(len(runs))]
    report(runs, uncorrected=before, corrected=held_out(runs, rows))
    if options.write:
        shipping.write(runs=corrections(rows))


if __name__ == "__main__":
    import runs  # so that the pickles name this module

    runs.main()
