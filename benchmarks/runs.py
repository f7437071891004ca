"""Fit the ranker's corrections for what only a run shows: the line's rank, the change, and the error's trail.

    python benchmarks/runs.py FOLDER=SAVED... [--cache DIR] [--write]

Each FOLDER holds bugs, and SAVED their observations, as projects.py keeps them. No test is run. A logistic
regression tells each bug's fix from the other edits among its cheapest. The ranks that it prints are from
fits that leave out the bug's repository.
"""

import argparse
import functools
import gc
import json
import pickle
import statistics
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

import history
import projects
from progfix.tuning import tune
from progfix_mutators import ranker
from tables import table

CANDIDATES = 500  # about as many as a search of 20 s tries
MOST_ADDED = 14  # tokens; a longer fix is in no source's reach
REGULARISATION, FOLDS, SMALLEST_WEIGHT = 0.1, 5, 0.02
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


def fit(runs):
    rows = [row for each in runs for row in each.rows]
    vectorizer = DictVectorizer()
    columns = vectorizer.fit_transform(
        {**ranker.crossed(each), "cost": SCALE * ranker.cost(each), "base": SCALE} for each in rows
    )
    model = LogisticRegression(C=REGULARISATION, fit_intercept=False, solver="newton-cholesky")
    model.fit(columns, [index == each.fix for each in runs for index in range(len(each.rows))])
    weights = dict(zip(vectorizer.feature_names_, model.coef_[0], strict=True))
    slope = SCALE * weights.pop("cost")  # dividing by it keeps the order, and the scale of the costs
    ranker.RUNS.clear()
    ranker.RUNS.update(
        {x: y / slope for x, y in weights.items() if x != "base" and abs(y) >= SMALLEST_WEIGHT}
    )
    shift = USUAL_COST - statistics.median(ranker.cost_in_run(each.rows[each.fix]) for each in runs)
    for source in ranker.SOURCES:
        for setting in (ranker.WITHIN, ranker.OUTSIDE, ranker.UNCHANGED):
            ranker.RUNS[f"{source} {setting}"] = ranker.RUNS.get(f"{source} {setting}", 0.0) + shift


def rank(run, cost):
    costs = np.array([cost(each) for each in run.rows])
    return int((costs <= costs[run.fix]).sum())


def held_out(runs):
    ranks = {}
    for seen, unseen in GroupKFold(FOLDS).split(runs, groups=[each.name.rpartition("-")[0] for each in runs]):
        fit([runs[index] for index in seen])
        ranks |= {index: rank(runs[index], ranker.cost_in_run) for index in unseen}
    return [ranks[index] for index in range(len(runs))]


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
    report(runs, uncorrected=[rank(each, ranker.cost) for each in runs], corrected=held_out(runs))
    if options.write:
        fit(runs)
        model = json.loads(ranker.MODEL.read_bytes())
        model["runs"] = {name: round(float(weight), 2) for name, weight in sorted(ranker.RUNS.items())}
        ranker.MODEL.write_text(json.dumps(model, indent=0) + "\n")


if __name__ == "__main__":
    import runs  # so that the pickles name this module

    runs.main()
