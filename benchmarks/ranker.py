"""For real changes, with no test run: is the true edit in the space, and at what rank? Fits the ranker.

    python benchmarks/ranker.py --test CHANGES.jsonl... [--fit CHANGES.jsonl... [--write]] [--cache FOLDER]

The files come from benchmarks/history.py, one for each repository, and benchmarks/offline.py says what the
engine is shown. A logistic regression tells the true edits from the others.
"""

import argparse
import functools
import itertools
import random
import statistics
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import history
import offline
import shipping
from progfix_mutators import ranker
from progfix_mutators.outline import Unparsable
from tables import table

KINDS = (history.UNFINISHED, history.SLIP, history.FIX)
SHARES = (3, 1, 1)  # of a repository's trials
REGULARISATION = 0.2  # the inverse of its strength
SCALE = 10  # a source's own column is this much larger, so that its weight is hardly regularised
BY_LINE = ("mutator", "mined template", "written template", "neighbours")
SOURCES = (*BY_LINE, "example", "diff", "error")
# History is full of deletions that no test needed, and a wrong deletion often passes. These get no cheaper.
DISCARDING = ("deletion", "tokens dropped")


def attempt(change, to_fit):
    try:
        return offline.trial(change, to_fit)
    except (SyntaxError, Unparsable, RecursionError):  # mostly Python 2
        return None


def trials(count, to_fit, path):
    changes = history.read(path)
    random.Random(0).shuffle(changes)
    found = []
    for kind, share in zip(KINDS, SHARES, strict=True):
        made = filter(None, (attempt(each, to_fit) for each in changes if each.kind == kind))
        found += itertools.islice(made, count * share // sum(SHARES))
    return found


def rank(trial):
    """Offers of two sources that make the same edit count twice."""
    costs = [ranker.cost(each.features) for each in trial.rows]
    best = min(cost for cost, row in zip(costs, trial.rows, strict=True) if row.is_fix)
    return 1 + sum(
        row.weight for cost, row in zip(costs, trial.rows, strict=True) if cost <= best and not row.is_fix
    )


def report(found):
    rows = []
    for kind in (*KINDS, "all"):
        chosen = [each for each in found if kind in (each.kind, "all")]
        ranks = [rank(each) for each in chosen if not each.gap]
        shares = (
            sum(each <= top for each in ranks) / max(len(chosen), 1) for top in (1, 10, 100, float("inf"))
        )
        rows.append([kind, len(chosen), *(f"{each:.1%}" for each in shares)])
    table(["Changes", "Number", "First", "Within 10", "Within 100", "In the space"], rows)


def kinds(found):
    makers = Counter(
        frozenset(name for row in each.rows if row.is_fix for name in SOURCES if name in row.features)
        for each in found
    )
    rows = ([x, sum(n for made, n in makers.items() if x in made), makers[frozenset([x])]] for x in SOURCES)
    table(["Source", "Makes", "Alone"], rows)
    table(["What a miss needs", "Number"], Counter(each.gap for each in found if each.gap).most_common())


def fit(found):
    rows = [row for each in found for row in each.rows]
    vectorizer = DictVectorizer()
    columns = vectorizer.fit_transform(
        {x: y * (SCALE if x in SOURCES else 1) for x, y in each.features.items()} for each in rows
    )
    model = LogisticRegression(C=REGULARISATION, fit_intercept=False, solver="newton-cholesky", tol=1e-8)
    model.fit(columns, [each.is_fix for each in rows], sample_weight=[each.weight for each in rows])
    fitted = zip(vectorizer.feature_names_, model.coef_[0], strict=True)
    return {name: -float(weight) * (SCALE if name in SOURCES else 1) for name, weight in fitted}


def level(found, weights):
    """Much of history is beyond any edit, and a repair is about the rest. So the costs of a statement's edits
    are shifted until the mutators' true edits cost what they did, which the rest of the search counts on."""
    true = (row.features for each in found for row in each.rows if row.is_fix and "mutator" in row.features)
    shift = statistics.median(
        sum(weights[x] * y for x, y in each.items()) - each["mutator's cost"] for each in true
    )
    weights = {x: max(y, 0.0) if x in DISCARDING else y for x, y in weights.items()}
    return shipping.rounded({x: y - shift * (x in BY_LINE) for x, y in weights.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--test", type=Path, nargs="+", required=True)
    parser.add_argument("--fit", type=Path, nargs="+", default=[])
    options = offline.set_up(parser, each=20)

    def read(paths, to_fit):
        compute = functools.partial(trials, options.each, to_fit)
        return [each for path in paths for each in history.cached(options.cache, path, compute)]

    fitted, tested = read(options.fit, to_fit=True), read(options.test, to_fit=False)
    print(f"As shipped, on {len(options.test)} repositories:")
    report(tested)
    if fitted:
        weights = level(fitted, fit(fitted))
        ranker.WEIGHTS.clear()
        ranker.WEIGHTS.update(weights | ranker.SET)
        print(f"As fitted on {len(fitted)} changes from {len(options.fit)} others:")
        report(tested)
        if options.write:
            shipping.write(source=" ".join(x.stem.replace("+", "/") for x in options.fit), fitted=weights)
    kinds(tested)


if __name__ == "__main__":
    main()
