"""An oracle learnt from execution features, after BASHIRI (Smytzek and others), for confidence.py to try."""

from sklearn.tree import DecisionTreeClassifier

from progfix.assess.dynamic_checks import CaseTrial, behaviour, gives_result

DEPTH, MOST_VISITS = 3, 3


def features(outcome):
    """How often each statement ran, which branches were taken, and whether there was a result."""
    found = {"result": gives_result(outcome)}
    for trace in outcome.traces.values():
        found |= {line: min(visits, MOST_VISITS) for line, visits in trace.visits.items()}
        found |= dict.fromkeys(trace.arcs, 1)
    return found


def agreement(jury, rival):
    """Minus the share of generated inputs on which the patch and the oracle disagree.

    A patch should change the runs that look like the failing ones, and leave the others. Replayed calls
    have no traces, so this is 0 under pytest.
    """
    trial, given = jury.trial, jury.root.outcomes
    if not (isinstance(trial, CaseTrial) and jury.root.passing and trial._sampled and trial._traced):
        return 0.0
    names = list(dict.fromkeys(name for each in given for name in features(each)))

    def rows(outcomes):
        return [[found.get(name, 0) for name in names] for found in map(features, outcomes)]

    tree = DecisionTreeClassifier(max_depth=DEPTH, random_state=0)
    tree.fit(rows(given), [not each.passed for each in given])
    before = trial.original[: trial._sampled]
    changed = [behaviour(old) != behaviour(new) for old, new in zip(before, rival.outcomes, strict=False)]
    return -abs(tree.predict_proba(rows(before))[:, 1] - changed).mean()
