"""Fit the ranker's weights for the offers that finish a change, on many more changes than ranker.py can read.

    python benchmarks/finishing.py CHANGES.jsonl... [--each N] [--cache FOLDER] [--write]

The files come from history.py. The changes are those that come with tests, and the engine is not told the
statement. Weights that other offers share are held. The ranks are from fits that leave out the repository.
"""

import argparse
import contextlib
import functools
import random
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import GroupKFold

import history
import offline
import shipping
from progfix.propose import diff
from progfix_mutators import ranker
from tables import table

# How the names of the features to fit start. Those of the user's examples gain nothing from it.
OWN = (
    "companion", "is passed so", "moved within", "share of the value", "places for the name",
    "rule: add a companion", "rule: pass a new parameter", "rule: rearrange", "rule: cut what",
    "rule: use a new", "rule: drop an orphaned", "argument is like",
)  # fmt: skip
ALSO_RUN = 0.4  # the share of the other functions that the failing test is taken to have run
FOLDS = 4


def gathered(count, path):
    """For each change, the features of each offer, and whether that is the missing hunk."""
    changes = [each for each in history.read(path) if each.kind == history.UNFINISHED and each.test]
    random.Random(0).shuffle(changes)
    found = []
    for change in (each for each in changes[:count] if not offline.is_long(each)):
        with contextlib.suppress(SyntaxError):  # mostly Python 2
            subject = offline.Subject(change)
            if subject.revision.hunks and (subject.added or subject.removed):
                offers = diff.finishing(offline.proposer_for(change, subject, ALSO_RUN))
                found.append([(dict(each.features), subject.is_fix(each)) for each in offers])
    return found


class Rows:
    """Those of all changes, as one matrix."""

    def __init__(self, changes):
        rows = [(index, *row) for index, each in enumerate(changes) for row in each]
        owners, features, is_fix = zip(*rows, strict=True)
        self.change, self.is_fix, self.vectorizer = np.array(owners), np.array(is_fix), DictVectorizer()
        own = [{name: float(x) for name, x in each.items() if name.startswith(OWN)} for each in features]
        self.columns = self.vectorizer.fit_transform(own).tocsr()
        self.shipped = np.array([ranker.cost(each) for each in features])
        self.held = self.shipped - [ranker.cost(each) for each in own]

    def fit(self, chosen):
        """A logistic regression with an offset, which scikit-learn's lacks."""
        columns, held, is_fix = self.columns[chosen], self.held[chosen], self.is_fix[chosen]

        def loss(weights):
            costs = held + columns @ weights
            misfit = np.logaddexp(0, np.where(is_fix, costs, -costs)).sum()
            return misfit + weights @ weights / 2, columns.T @ (is_fix - expit(-costs)) + weights

        return minimize(loss, np.zeros(columns.shape[1]), jac=True, method="L-BFGS-B").x

    def ranks(self, costs):
        """Of the fixes that are offered."""
        owns = (self.change == each for each in np.unique(self.change[self.is_fix]))
        return np.array([(costs[own] <= costs[own & self.is_fix].min()).sum() for own in owns])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+", metavar="CHANGES.jsonl")
    options = offline.set_up(parser, each=120)
    compute = functools.partial(gathered, options.each)
    found = [(path.stem, x) for path in options.paths for x in history.cached(options.cache, path, compute)]
    repositories, changes = zip(*found, strict=True)
    rows = Rows(changes)
    costs = rows.held.copy()
    for seen, unseen in GroupKFold(FOLDS).split(costs, groups=np.array(repositories)[rows.change]):
        costs[unseen] += rows.columns[unseen] @ rows.fit(seen)
    ranks = {"shipped": rows.ranks(rows.shipped), "fitted": rows.ranks(costs)}
    counts = ([x, len(changes), len(y), *((y <= top).sum() for top in (1, 10))] for x, y in ranks.items())
    table(["Weights", "Changes", "Offered", "First", "Within 10"], counts)
    if options.write:
        fitted = zip(rows.vectorizer.feature_names_, rows.fit(slice(None)), strict=True)
        held = {name: x for name, x in shipping.table("fitted").items() if not name.startswith(OWN)}
        shipping.write(fitted=shipping.rounded(held | dict(fitted)))


if __name__ == "__main__":
    main()
