"""Fit the corrections to the mutators' set costs, and check them on bugs they were not fitted on.

    python benchmarks/ranker.py CONDEFECTS_CHECKOUT --exclude BUGS.jsonl [--write]

The data is ConDefects (Wu et al., MIT): wrong and right submissions to AtCoder contests. Only
even-numbered contests are read. `--exclude` names bugs to leave out, by the "id" on each line.
"""

import argparse
import ast
import difflib
import json
import math
import re
import statistics
import warnings
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from progfix.worker import layout
from progfix_mutators import Facts, ranker
from progfix_mutators.engine import applicable
from progfix_mutators.registry import TIER_COSTS
from progfix_mutators.source import Source, Unparsable

LONGEST_PROGRAM, MOST_CHANGED_LINES = 100, 3
REGULARISATION = 0.1  # strong: contest scripts are only one kind of program
COST_SCALE = 30  # so that the set cost's own weight is hardly regularised
SMALLEST_WEIGHT = 0.05


def read_pairs(checkout, excluded):
    for faulty in sorted(checkout.glob("Code/*/Python/*/faultyVersion.py")):
        task, number = faulty.parts[-4], faulty.parts[-2]
        if int(re.search(r"\d+", task).group()) % 2 == 0 and f"{task}-{number}" not in excluded:
            try:
                texts = [
                    ast.unparse(ast.parse(path.read_bytes())) + "\n"
                    for path in (faulty, faulty.with_name("correctVersion.py"))
                ]
            except (SyntaxError, ValueError):
                continue
            yield task.partition("_")[0], *texts


def guessed_facts(text):
    """The pairs come without tests, so types are read off the assignments instead."""
    kinds = []
    for _ in range(2):
        source, kinds = Source(text, Facts(kinds)), []
        for site in source.names:
            holder = next(
                (
                    each
                    for each in site.ancestors()
                    if hasattr(each.node, "iter") or hasattr(each.node, "targets")
                ),
                None,
            )
            if site.stored and holder:
                value = source[getattr(holder.node, "iter", None) or holder.node.value]
                kind = value.kind.replace("iterator", "list")
                if "map(int" in value.text and kind in ("list", ""):
                    kind = "list[int]"
                if hasattr(holder.node, "iter") or site.up.field == "elements":
                    kind = "str" if kind == "str" else kind.partition("[")[2][:-1]
                kinds += [(site.line, site.text, kind)] if kind else []
    return Facts(kinds)


def offers(faulty, fixed):
    """For each edit of the changed lines: its set cost, its features, and whether it is the fix."""
    old, new = faulty.splitlines(), fixed.splitlines()
    changes = [
        each for each in difflib.SequenceMatcher(None, old, new, False).get_opcodes() if each[0] != "equal"
    ]
    lines = {
        line
        for _, start, end, _, _ in changes
        for line in range(start + (end > start), end + 1 + (end == start))
    }
    if not 0 < len(lines) <= MOST_CHANGED_LINES or len(old) > LONGEST_PROGRAM:
        return []
    source, best = Source(faulty, guessed_facts(faulty)), {}
    for line in lines & layout.statements(ast.parse(faulty)).keys():
        for tier in range(len(TIER_COSTS)):
            for site, mutator in applicable(source, line, tier):
                for each in mutator.function(site, site.node):
                    text = faulty[: each.start] + each.text + faulty[each.end :]
                    if each.cost < best.get(text, (math.inf,))[0] and text != faulty:
                        best[text] = (
                            each.cost,
                            ranker.features(mutator.name, each.tag, site.context),
                            text == fixed,
                        )
    return list(best.values()) if fixed in best else []


def fit(bugs):
    rows = [offer for bug in bugs for offer in bug]
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform(
        {"cost": cost * COST_SCALE, **dict.fromkeys(names, 1)} for cost, names, _ in rows
    )
    model = LogisticRegression(C=REGULARISATION, max_iter=2000, solver="newton-cg").fit(
        table, [fix for *_, fix in rows]
    )
    weights = dict(zip(vectorizer.feature_names_, model.coef_[0], strict=True))
    unit = weights.pop("cost") * COST_SCALE
    return {
        name: round(float(weight / unit), 2)
        for name, weight in weights.items()
        if abs(weight / unit) >= SMALLEST_WEIGHT
    }


def rank_of_fix(bug, weights):
    costs = np.array([cost + sum(weights.get(name, 0) for name in names) for cost, names, _ in bug])
    return int((costs <= costs[[fix for *_, fix in bug]].min()).sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--exclude", type=Path)
    parser.add_argument("--write", action="store_true", help="ship the weights, if they beat the set costs")
    options = parser.parse_args()
    warnings.simplefilter("ignore", SyntaxWarning)
    excluded = (
        {json.loads(line)["id"] for line in options.exclude.read_text().splitlines()}
        if options.exclude
        else set()
    )
    contests, bugs, pairs = [], [], 0
    for contest, faulty, fixed in read_pairs(options.checkout, excluded):
        pairs += 1
        try:
            bug = offers(faulty, fixed)
        except Unparsable:
            continue
        if bug:
            contests.append(contest)
            bugs.append(bug)
    learnt = []
    for train, test in GroupKFold(4).split(bugs, groups=contests):
        weights = fit([bugs[index] for index in train])
        learnt += [rank_of_fix(bugs[index], weights) for index in test]
    by_hand = [rank_of_fix(bug, {}) for bug in bugs]
    print(
        f"{pairs} pairs; the fix is one of the edits for {len(bugs)}. "
        "Its rank among those of the changed lines:"
    )
    for label, ranks in (("set costs", by_hand), ("ranker, on held-out contests", learnt)):
        print(
            f"  {label}: median {statistics.median(ranks):g}, "
            f"geometric mean {statistics.geometric_mean(ranks):.1f}"
        )
    if options.write:
        better = statistics.geometric_mean(learnt) < statistics.geometric_mean(by_hand)
        credit = (
            "Fitted on the even-numbered contests of ConDefects (Wu et al., MIT) by benchmarks/ranker.py."
        )
        ranker.WEIGHTS.write_text(
            json.dumps({"source": credit, "weights": fit(bugs) if better else {}}, indent=1) + "\n"
        )


if __name__ == "__main__":
    main()
