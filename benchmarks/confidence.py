"""Fit the model of a right patch, and show how well it does on bugs that it was not fitted on.

    python benchmarks/confidence.py DIR [DIR ...] [--equivalent FILE] [--write]

Each DIR holds what juries.py kept of one set. A bug's likeliest patch makes one row. FILE lists, as SET/ID,
the bugs whose likeliest patch is not the maintainers' but does the same; those count as right.

It is one logistic regression. Each merit has a weight for all suites, and a further one for each kind.
Patches within a change are few, so their weights are a correction to those for tests. If no DIR has case
files, the weights for tests are a correction to the shipped ones.
The figures come from fits that leave out whole tasks and repositories.
"""

import argparse
import gc
import json
import pickle
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import oracle
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold

from progfix.assess import bypassing, confidence
from progfix.assess.merits import merits
from progfix.localise.progress import measure
from tables import table

KINDS, CHANGE = ("cases", "tests"), "change"
NOT_ASKED_OF_A_CHANGE = (
    "strength",
    "size",
    "bypassed",
)  # the change is the reason, however few tests are red
FREEDOM, FOLDS = 0.25, 10  # scikit-learn's C
BASE_SCALE = 10  # spares each kind's base rate the penalty
# What the bugs of one task or repository share in their names, for the sets in which several do.
GROUP = re.compile(
    r"^(?:(wrong_\d+)_|(abc\d+_\w)-|(humanevalfix-\d+)|(?:quixbugs|syntax|reference|logic|multiple)-(.*))"
)


class Row(NamedTuple):
    set: str
    group: str
    kind: str
    merits: dict[str, float]
    oracle: float
    may_be_high: bool
    right: bool
    exact: bool  # right with no reading


def group(name, kind):
    if found := GROUP.search(name):
        return found[found.lastindex]
    return (kind != "cases" and name.rpartition("-")[0]) or name


def read(folder, equivalent):
    for path in sorted(folder.glob("*.pickle")):
        hearing = pickle.loads(path.read_bytes())
        if hearing and hearing.right and hearing.traced:
            jury, rival, exact = hearing.jury, hearing.jury.rivals[0], hearing.right[0]
            kind, right = confidence.kind(jury, rival), exact or f"{folder.name}/{path.stem}" in equivalent
            if kind != CHANGE:  # a repair does not trace those
                rival.bypassed = bypassing.bypassed(jury.root, hearing.traced)
            rival.progress = measure(hearing.traced) if kind == "cases" else rival.progress
            may_be_high = confidence.level(jury, rival, chance=1.0) == "high"
            found = merits(jury, rival), oracle.agreement(jury, rival)
            yield Row(folder.name, group(path.stem, kind), kind, *found, may_be_high, right, exact)


def corrected(base, rows, unused=()):
    """The model nearest to `base` that suits these rows."""
    names, right = list(base.weights), np.array([row.right for row in rows])
    values = np.array([[row.merits[name] for name in names] for row in rows])
    usual, start = values.mean(axis=0), np.array([base.weights[name] for name in names])

    def loss(numbers):
        logits = numbers[0] + (values - usual) @ numbers[1:]
        misfit = np.logaddexp(0, np.where(right, -logits, logits)).sum()
        return misfit + ((numbers[1:] - start) ** 2).sum() / (2 * FREEDOM)

    bounds = [(0, 0 if name in unused else None) for name in names]
    logit, *weights = minimize(loss, [0, *start], bounds=[(None, None), *bounds]).x
    return confidence.Model(named(names, usual), named(names, weights), round(logit, 2))


def named(names, numbers):
    return dict(zip(names, np.round(numbers, 2).tolist(), strict=True))


def fitted(rows):
    """The model for each kind that the rows hold."""
    tests, within = ([row for row in rows if row.kind == kind] for kind in ("tests", CHANGE))
    if any(row.kind == "cases" for row in rows):
        models = broadly_fitted(rows)
    else:
        models = {"tests": corrected(confidence.model("tests"), tests)}
    return models | {CHANGE: corrected(models["tests"], within, NOT_ASKED_OF_A_CHANGE)}


def broadly_fitted(rows):
    """For case files and for tests. A merit may turn out useless, but its meaning is not reversed."""
    names = list(rows[0].merits)
    values = np.array([[row.merits[name] for name in names] for row in rows])
    kinds = np.array([[row.kind == "cases", row.kind != "cases"] for row in rows])
    usual = np.array([values[chosen].mean(axis=0) for chosen in kinds.T])
    values = values - kinds @ usual
    columns = np.hstack([values, *(values * chosen[:, None] for chosen in kinds.T)])
    kept = np.ones(columns.shape[1], bool)
    while True:
        model = LogisticRegression(C=FREEDOM, fit_intercept=False, max_iter=1000)
        model.fit(np.c_[columns * kept, kinds * BASE_SCALE], [row.right for row in rows])
        weights, bases = np.split(model.coef_[0], [len(kept)])
        if (weights >= 0).all():
            break
        kept &= weights >= 0
    shared, *own = weights.reshape(1 + len(KINDS), -1)

    return {
        kind: confidence.Model(
            named(names, usual[at]), named(names, shared + own[at]), round(bases[at] * BASE_SCALE, 2)
        )
        for at, kind in enumerate(KINDS)
    }


def held_out(rows):
    logits = np.zeros(len(rows))
    for seen, unseen in GroupKFold(min(FOLDS, len({row.group for row in rows}))).split(
        rows, groups=[row.group for row in rows]
    ):
        models = fitted([rows[index] for index in seen])
        for index in unseen:
            model = models[rows[index].kind]
            logits[index] = model.logit + sum(model.shares(rows[index].merits).values())
    return 1 / (1 + np.exp(-logits))


def level(row, chance):
    if chance >= confidence.HIGH[row.kind] and row.may_be_high:
        return "high"
    bars = (("medium", confidence.MEDIUM), ("low", confidence.LOW[row.kind]), ("withheld", 0))
    return next(name for name, bar in bars if chance >= bar)


def report(rows):
    chances = held_out(rows)
    levels = [*map(level, rows, chances)]
    lines = []
    for kind in (*KINDS, CHANGE):
        for name in ("high", "medium", "low", "withheld"):
            if chosen := [at for at, row in enumerate(rows) if (row.kind, levels[at]) == (kind, name)]:
                right = sum(rows[at].right for at in chosen)
                shares = f"{right / len(chosen):.0%}", f"{chances[chosen].mean():.0%}"
                lines.append([kind, name, len(chosen), right, *shares])
    table(["Suite", "Level", "Patches", "Right", "Share", "Mean estimate"], lines)
    print()
    proposed = [row for row, name in zip(rows, levels, strict=True) if name != "withheld"]
    parts = proposed, [row for row in proposed if row.right], [row for row in proposed if row.exact]
    counts = [Counter(row.set for row in part) for part in parts]
    table(
        ["Set", "Proposed", "Right", "With no reading"],
        ([name, *(each[name] for each in counts)] for name in counts[0]),
    )
    right, of_cases = np.array([row.right for row in rows]), [row.kind == "cases" for row in rows]
    if not any(of_cases):
        return
    with_oracle = held_out([row._replace(merits=row.merits | {"oracle": row.oracle}) for row in rows])
    losses = (log_loss(right[of_cases], each[of_cases]) for each in (chances, with_oracle))
    print("\nLog loss on case files: {:.3f}, and with the learned oracle {:.3f}".format(*losses))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    parser.add_argument("--equivalent", type=Path, metavar="FILE")
    parser.add_argument("--write", action="store_true", help="store the model in the package")
    options = parser.parse_args()
    gc.disable()  # the pickles are large, and have few cycles
    equivalent = options.equivalent.read_text().split() if options.equivalent else []
    rows = [row for folder in options.folders for row in read(folder, equivalent)]
    if missing := {"tests", CHANGE} - {row.kind for row in rows}:
        parser.error(f"the folders hold no patch of the kind {missing.pop()}")
    report(rows)
    if options.write:
        models = json.loads(confidence.MODEL.read_bytes())
        models |= {kind: model._asdict() for kind, model in fitted(rows).items()}
        confidence.MODEL.write_text(json.dumps(models, indent=1) + "\n")


if __name__ == "__main__":
    main()
