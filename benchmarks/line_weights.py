"""Fit the factors that signals have under pytest, for localise/ranking.py. The others are held.

    python benchmarks/line_weights.py FOLDER SAVED [FOLDER SAVED ...]

Each pair is a folder of bugs and the observations that projects.py saved for it. The factors make it
likeliest that a line drawn by the ranking's scores is one of the maintainers'. A bug's repository is
its name up to the last hyphen, and the figures marked "unseen" come from factors fitted on the others.
"""

import argparse
import pickle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp

from progfix.localise import ranking
from progfix.localise.changed import just_written
from progfix.localise.coverage import suspects
from progfix.propose import sources
from projects import Bug
from tables import table

SIGNALS = ranking.SIGNALS + sources.SIGNALS
PENALTY = 4.0  # on the squares of the factors, so that a signal which seldom speaks stays modest
FOLDS = 5


class Example(NamedTuple):
    folder: str
    repository: str
    weights: np.ndarray  # a row for each line, and a column for each signal
    faulty: np.ndarray
    written: np.ndarray  # the lines of a change that a failing test ran


def example(folder, saved):
    observation, _ = pickle.loads(saved.read_bytes())
    evidence = [each.signal(observation) for each in SIGNALS]
    places = set(suspects(observation))
    for each, clues in zip(SIGNALS, evidence, strict=True):
        places.update(place for place, clue in clues.items() if each.widens and clue.weight > 0)
    places, faulty = sorted(places), Bug(folder / saved.stem).places()
    weights = np.array(
        [[clues[place].weight if place in clues else 0.0 for clues in evidence] for place in places]
    )
    found = np.array([place in faulty for place in places], bool)
    written = np.array([place in just_written(observation) for place in places], bool)
    repository = saved.stem.rpartition("-")[0]
    return Example(folder.name, repository, weights.reshape(-1, len(SIGNALS)), found, written)


def fit(examples):
    examples = [each for each in examples if each.faulty.any()]

    def loss(factors):
        total, slope = PENALTY * factors @ factors / 2, PENALTY * factors
        for each in examples:
            scores = each.weights @ factors
            odds = np.exp(scores - scores.max())
            right = odds * each.faulty
            total += np.log(odds.sum() / right.sum())
            slope += (odds / odds.sum() - right / right.sum()) @ each.weights
        return total, slope

    # A signal may turn out useless, but its meaning is not reversed.
    bounds = [(each.factor,) * 2 if each.pytest is None else (0, 5) for each in SIGNALS]
    return minimize(loss, np.zeros(len(SIGNALS)), jac=True, bounds=bounds).x


def within_change(examples, factors):
    """How much a line's score counts among those of a change that holds the fault, for search/setting.py."""
    pairs = [((each.weights @ factors)[each.written], each.faulty[each.written]) for each in examples]

    def loss(share):
        return sum(
            logsumexp(share * scores) - logsumexp(share * scores[at]) for scores, at in pairs if at.any()
        )

    return minimize_scalar(loss, bounds=(0, 1)).x


def place(each, factors):
    scores = each.weights @ factors
    return 1 + (scores[~each.faulty] >= scores[each.faulty].max()).sum() if each.faulty.any() else np.inf


def report(examples):
    repositories = sorted({each.repository for each in examples})
    unseen = {}
    for fold in range(FOLDS):
        held_out = repositories[fold::FOLDS]
        unseen |= dict.fromkeys(held_out, fit([each for each in examples if each.repository not in held_out]))
    fitted, now = fit(examples), np.array([each.under(pytest=True) for each in SIGNALS])
    names = [f"{each.signal.__module__.rpartition('.')[2]}.{each.signal.__name__}" for each in SIGNALS]
    table(["signal", "now", "fitted"], zip(names, now, fitted.round(2), strict=True))
    print(f"\nWithin a change, scores count {within_change(examples, now):.2f} times.")
    rows = []
    for folder in dict.fromkeys(each.folder for each in examples):
        chosen = [each for each in examples if each.folder == folder]
        for name, factors in (("now", now), ("fitted", fitted), ("unseen", None)):
            places = [place(each, unseen[each.repository] if factors is None else factors) for each in chosen]
            rows.append(
                [folder, name, len(chosen), *(sum(each <= top for each in places) for top in (1, 5, 20))]
            )
    print()
    table(["bugs", "factors", "of", "first", "first 5", "first 20"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER SAVED")
    folders = parser.parse_args().folders
    if len(folders) % 2:
        parser.error("each folder of bugs needs its folder of saved observations")
    pairs = zip(folders[::2], folders[1::2], strict=True)
    report([example(folder, each) for folder, saved in pairs for each in sorted(saved.glob("*.pickle"))])


if __name__ == "__main__":
    main()
