"""Fit the model of a right patch, and show how well it does on repositories that it was not fitted on.

    python benchmarks/confidence.py DIR... [--equivalent FILE] [--review] [--plot FILE] [--write]

Each DIR holds what rivals.py kept of one set. Every patch that passed makes a row. FILE lists, as SET/ID, the
bugs whose first patch is not the maintainers' but does the same; those count as right.

The costs of the signs and the weights of the merits are fitted together, since a cost also decides the
support that a patch has among its rivals. Each is drawn towards START, which matters for the rare ones.
"""

import argparse
import gc
import json
import pickle
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.model_selection import GroupKFold

from progfix.assess import confidence, model
from progfix.assess.confidence import LEAST_SUPPORT, merits
from progfix.assess.review import review
from progfix.assess.rivals import Rival, Rivals
from tables import table

START = model.Model(
    costs={
        **dict.fromkeys(("further slip", "new lint", "new type error"), 1.0),
        **dict.fromkeys(("unread", "dead store", "old crash", "deletion"), 1.5),
        **dict.fromkeys(("private", "astray"), 2.0),
        **dict.fromkeys(("set order", "new crash", "type", "irregular", "regression"), 3.0),
        **dict.fromkeys(("ignored", "skipped", "unreachable", "overwritten"), 3.5),
        **dict.fromkeys(("by heart", "fixed test", "idle"), 6.0),
        **dict.fromkeys(("revived", "lint gone", "type error gone", "answers", "finishes", "copied"), -1.0),
        **dict.fromkeys(("special case", "unwritten"), 9.0),
        "wrong breadth": 4.0,
        "tokens within": 0.35,
    },
    weights=dict.fromkeys(("within", "progress"), 0.0)
    | dict.fromkeys(("score", "further cost", "bypassed", "rivals", "unrelated"), 0.35)
    | dict.fromkeys(("strength", "size", "edits", "support"), 0.6)
    | {"base": 3.5},
)
# How far each number may be expected to lie from its start. A sign that is a count has less room.
COST_SPREAD, COUNT_SPREAD, WEIGHT_SPREAD, BASE_SPREAD, SCORE_SPREAD = 1.0, 0.2, 0.4, 3.0, 0.15
SENSES = {"natural": -1, "guards the error": 1, "tokens outside": 1}
COUNTS = ("tokens within", "tokens outside", "natural")
FOLDS, BINS = 10, (0, 0.2, 0.4, 0.6, 0.8, 0.9, 1)
LEVELS = ("high", "medium", "low", "withheld")
# What the bugs of one task or repository share in their names, for the sets in which several do.
GROUP = re.compile(r"^(?:(wrong_\d+)_|(abc\d+_\w)-|(humanevalfix-\d+)|(.*)-)")


class Bug(NamedTuple):
    set: str
    name: str
    rivals: Rivals
    right: dict[Rival, bool]
    exact: set[Rival]  # right with no reading

    @property
    def group(self):
        found = GROUP.search(self.name)
        return found[found.lastindex] if found else self.name

    def first(self, fitted):
        self.rivals.model = fitted
        self.rivals.rank(list(self.right))
        return self.rivals.ranked[0]


def read(folder, equivalent, again):
    for path in sorted(folder.glob("*.pickle")):
        if (run := pickle.loads(path.read_bytes())) and run.right:
            right = dict(zip(run.rivals, run.right, strict=False))
            if again:
                for rival, signs in zip(right, review(run.root, [x.finding for x in right]), strict=True):
                    rival.read = signs
                path.write_bytes(pickle.dumps(run))
            exact = {each for each in right if right[each]}
            right[run.rivals[0]] |= f"{folder.name}/{path.stem}" in equivalent
            yield Bug(folder.name, path.stem, Rivals(None, run.root, 0), right, exact)


def fit(bugs):
    """Which patch comes first depends on the costs, so it is fitted twice."""
    return fit_to_order(bugs, fit_to_order(bugs, START))


def fit_to_order(bugs, ordering):
    """The right patches of a bug should have its support, and its first patch a true chance."""
    firsts = [bug.first(ordering) for bug in bugs]
    rows = [(index, bug, rival) for index, bug in enumerate(bugs) for rival in bug.right]
    places = {rival: at for at, (*_, rival) in enumerate(rows)}
    kinds = sorted({*START.costs, *(sign.kind for rival in places for sign in rival.signs)})
    names = list(START.weights)
    signs = np.array(
        [[sum(x.amount for x in rival.signs if x.kind == kind) for kind in kinds] for rival in places]
    )
    found = map(merits, (bug.rivals for bug in bugs), firsts)
    values = np.array([[each[name] for name in names] for each in found])
    found_at = np.array([rival.finding.cost for rival in places])
    owners, is_right = np.array([(index, bug.right[rival]) for index, bug, rival in rows]).T
    behaviours = np.array([places[next(filter(rival.is_like, bug.right))] for _, bug, rival in rows])
    first, mendable = np.array([places[each] for each in firsts]), np.bincount(owners, is_right) > 0
    start = np.array([*(START.costs.get(kind, 0.0) for kind in kinds), *START.weights.values()])
    spreads = [COUNT_SPREAD if kind in COUNTS else COST_SPREAD for kind in kinds]
    spreads += [{"base": BASE_SPREAD, "score": SCORE_SPREAD}.get(name, WEIGHT_SPREAD) for name in names]

    def loss(numbers):
        costs, weights = np.split(numbers, [len(kinds)])
        scores = found_at + signs @ costs
        beliefs = np.exp(-scores) / np.bincount(owners, np.exp(-scores))[owners]
        misorder = -np.log(np.bincount(owners, beliefs * is_right)[mendable]).sum()
        support = np.bincount(behaviours, beliefs)[behaviours[first]]
        values[:, names.index("score")] = -scores[first]
        values[:, names.index("support")] = np.log(np.maximum(support, LEAST_SUPPORT))
        misfit = np.logaddexp(0, np.where(is_right[first], -1, 1) * (values @ weights)).sum()
        return misorder + misfit + (((numbers - start) / spreads) ** 2).sum() / 2

    # A sign or a merit may turn out useless, but its meaning is not reversed.
    senses = [START.costs.get(kind) or SENSES.get(kind, 0) for kind in kinds]
    bounds = [(0 if each > 0 else None, 0 if each < 0 else None) for each in senses]
    numbers = minimize(loss, start, bounds=bounds + [(0, None)] * len(names)).x.round(2).tolist()
    costs, weights = zip(kinds, numbers, strict=False), zip(names, numbers[len(kinds) :], strict=True)
    return model.Model({kind: cost for kind, cost in costs if cost}, dict(weights))


class Verdict(NamedTuple):
    bug: Bug
    chance: float
    level: str
    right: bool
    exact: bool


def held_out(bugs):
    groups = [bug.group for bug in bugs]
    for seen, unseen in GroupKFold(min(FOLDS, len(set(groups)))).split(bugs, groups=groups):
        fitted = fit([bugs[index] for index in seen])
        for bug in (bugs[index] for index in unseen):
            first = bug.first(fitted)
            level = (
                "withheld"
                if confidence.is_withheld(bug.rivals, first)
                else confidence.level(bug.rivals, first)
            )
            yield Verdict(
                bug, confidence.chance(bug.rivals, first), level, bug.right[first], first in bug.exact
            )


def report(kind, verdicts):
    print(f"\nWith {kind}: {sum(len(x.bug.right) for x in verdicts)} patches for {len(verdicts)} bugs\n")
    levels = {level: found for level in LEVELS if (found := [x for x in verdicts if x.level == level])}
    table(
        ["Level", "Patches", "Right", "With no reading", "Mean estimate"],
        (
            [name, *counts(found), f"{np.mean([x.chance for x in found]):.0%}"]
            for name, found in levels.items()
        ),
    )
    print()
    proposed = [each for each in verdicts if each.level != "withheld"]
    sets = {name: [x for x in proposed if x.bug.set == name] for name in (x.bug.set for x in verdicts)}
    table(["Set", "Proposed", "Right", "With no reading"], ([name, *counts(x)] for name, x in sets.items()))


def counts(verdicts):
    return len(verdicts), sum(each.right for each in verdicts), sum(each.exact for each in verdicts)


def plot(path, verdicts):
    from matplotlib.figure import Figure

    axes = Figure(figsize=(5, 4), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="a true estimate")
    for kind, found in verdicts.items():
        chances, right = np.array([(each.chance, each.right) for each in found]).T
        bins = np.digitize(chances, BINS[1:-1])
        points = [
            (chances[bins == x].mean(), right[bins == x].mean(), (bins == x).sum()) for x in np.unique(bins)
        ]
        (line,) = axes.plot(*np.array(points).T[:2], marker="o", label=f"with {kind}")
        for *point, count in points:
            axes.annotate(count, point, xytext=(4, -11), textcoords="offset points", color=line.get_color())
    axes.set(xlabel="Estimated chance that the first patch is right", ylabel="Share that are right")
    axes.legend()
    axes.figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    parser.add_argument("--equivalent", type=Path, metavar="FILE")
    parser.add_argument("--review", action="store_true", help="read each patch again, and keep its new signs")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the calibration")
    parser.add_argument("--write", action="store_true", help="store the model in the package")
    options = parser.parse_args()
    gc.disable()  # the pickles are large, and have few cycles
    equivalent = options.equivalent.read_text().split() if options.equivalent else []
    kinds = {}
    for bug in (bug for folder in options.folders for bug in read(folder, equivalent, options.review)):
        kinds.setdefault(model.kind_of(bug.rivals.root), []).append(bug)
    verdicts = {kind: list(held_out(bugs)) for kind, bugs in kinds.items()}
    for kind, found in verdicts.items():
        report(kind, found)
    if options.plot:
        plot(options.plot, verdicts)
    if options.write:
        models = json.loads(model.PATH.read_bytes()) | {x: fit(bugs)._asdict() for x, bugs in kinds.items()}
        model.PATH.write_text(json.dumps(models, indent=1) + "\n")


if __name__ == "__main__":
    main()
