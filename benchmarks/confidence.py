"""Fit the weights of progfix's confidence under pytest, and show how well they are calibrated.

    python benchmarks/confidence.py record FOLDER [--python PATH] >> ROWS.jsonl
    python benchmarks/confidence.py fit ROWS.jsonl [--write]

`record` repairs each bug of a folder in the layout of projects.py, and prints a row for each of the best
patches that pass: its evidence, and whether it is the maintainers' fix. `fit` leaves out one repository at
a time for its figures. The fit is drawn towards the present weights, since there are few rows to a weight.
"""

import argparse
import contextlib
import json
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.linear_model import LogisticRegression

import progfix
from progfix import repairing
from progfix.assess import confidence
from projects import Bug, shape
from tables import table

RIVALS = 1  # of each bug; the next is seldom proposed, and is mostly the first spelt another way
START = json.loads(confidence.WEIGHTS.read_text())["tests"]
FREEDOM = 0.03  # scikit-learn's C, for the corrections to START


@contextlib.contextmanager
def recording():
    """Gives a list that holds the evidence and the changed texts of the last repair's best patches."""
    rivals, describe = [], repairing.with_findings

    def watched(result, setting, search, jury, decision):
        rivals[:] = [
            (
                dict(confidence.features(jury, each)),
                {step.file: each.finding.variant.texts[step.file] for step in each.finding.variant.steps},
            )
            for each in jury.rivals[:RIVALS]
        ]
        return describe(result, setting, search, jury, decision)

    with mock.patch.object(repairing, "with_findings", watched):
        yield rivals


def record(options):
    for path in sorted(options.folder.glob("*/bug.json")):
        bug = Bug(path.parent)
        with bug.environment(), recording() as rivals, contextlib.suppress(progfix.InputError):
            progfix.repair(*bug.paths, root=bug.root, python=options.python, budget=options.budget)
        wanted = {name: shape(file.text) for name, file in bug.fixed.items()}
        for features, texts in rivals:
            right = {name: shape(text) for name, text in texts.items()} == wanted
            row = {
                "bug": bug.name,
                "group": bug.name.rpartition("-")[0],
                "features": features,
                "right": right,
            }
            print(json.dumps(row), flush=True)


def matrix(rows):
    return np.array([[row["features"].get(name, 0.0) for name in START] for row in rows])


def fitted(rows):
    """START's own logit is one more feature, on a scale that spares it the penalty."""
    features, start, scale = matrix(rows), np.array([*START.values()]), 10
    model = LogisticRegression(C=FREEDOM, fit_intercept=False, max_iter=1000)
    model.fit(np.c_[features, features @ start * scale], [row["right"] for row in rows])
    *corrections, share = model.coef_[0]
    return start * share * scale + corrections


def fit(options):
    rows = [json.loads(line) for line in options.rows.read_text().splitlines()]
    best = {}
    for group in {row["group"] for row in rows}:
        held = [row for row in rows if row["group"] == group]
        logits = matrix(held) @ fitted([row for row in rows if row["group"] != group])
        for row, chance in zip(held, 1 / (1 + np.exp(-logits)), strict=True):
            best[row["bug"]] = max(best.get(row["bug"], (0, False)), (chance, row["right"]))
    bars = {
        "high": confidence.HIGH,
        "medium": confidence.MEDIUM,
        "low": confidence.WITHHELD_BELOW,
        "withheld": 0,
    }
    counts = Counter(
        (next(name for name, bar in bars.items() if chance >= bar), right) for chance, right in best.values()
    )
    table(
        ["Estimate", "Patches", "Right"],
        [(name, counts[name, True] + counts[name, False], counts[name, True]) for name in bars],
    )
    weights = {name: round(float(each), 2) for name, each in zip(START, fitted(rows), strict=True)}
    print(f"\n{weights}")
    if options.write:
        stored = json.loads(confidence.WEIGHTS.read_text()) | {"tests": weights}
        confidence.WEIGHTS.write_text(json.dumps(stored, indent=1) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    recorder, fitter = commands.add_parser("record"), commands.add_parser("fit")
    recorder.add_argument("folder", type=Path)
    recorder.add_argument("--python", help="the interpreter that has the projects' dependencies")
    recorder.add_argument("--budget", type=float, default=20)
    recorder.set_defaults(command=record)
    fitter.add_argument("rows", type=Path)
    fitter.add_argument("--write", action="store_true", help="store the weights in the package")
    fitter.set_defaults(command=fit)
    options = parser.parse_args()
    options.command(options)


if __name__ == "__main__":
    main()
