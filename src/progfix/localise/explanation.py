"""One sentence that tells failing runs from passing ones, where a shallow decision tree can."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from progfix.core.observation import Observation
from progfix.core.results import RankedLine
from progfix.localise.predicates import RUNS, Predicate, tabulate

DEPTH = 2
FEWEST_OF_A_KIND = 2  # failing cases, and passing ones


def explain(observation: Observation, ranking: Sequence[RankedLine], use_tree: bool = True) -> str:
    """Such as "fails when `lo == hi` at line 7", which then holds for every case read; or nothing.

    A single test needs no tree. Two levels need scikit-learn, which takes a second to load.
    """
    if min(len(observation.failing), len(observation.passing)) < FEWEST_OF_A_KIND:
        return ""
    table = tabulate(observation)
    places = {(each.file, each.line): place for place, each in enumerate(ranking)}

    def preference(each: Predicate) -> tuple[float, bool, bool]:
        """Of predicates that hold on the same cases, the plainest one on the most suspicious line is kept."""
        return places.get((each.file, each.line), math.inf), each.text != RUNS, not each.text.startswith("`")

    distinct: dict[frozenset[int], Predicate] = {}
    for each in sorted(table.predicates, key=preference):
        distinct.setdefault(each.holds, each)
    count, failing = len(table.outcomes), frozenset(range(table.failing))
    with_file = len({each.file for each in table.predicates}) > 1
    # A separation means something only if there are more ways to label the cases than trees to try.
    labellings = math.comb(count, table.failing)
    if failing in distinct and labellings > len(distinct):
        return f"fails when {distinct[failing].sentence(with_file)}"
    if not use_tree or not distinct or labellings < len(distinct) ** (2**DEPTH - 1):
        return ""
    from sklearn.tree import DecisionTreeClassifier

    tests = list(distinct.values())
    rows = [[case in each.holds for each in tests] for case in range(count)]
    labels = [case in failing for case in range(count)]
    tree = DecisionTreeClassifier(max_depth=DEPTH, random_state=0).fit(rows, labels)
    if tree.score(rows, labels) < 1:
        return ""
    words = [each.sentence(with_file) for each in tests]
    return "fails when " + ", or when ".join(
        " and ".join(path) for path in _failing_paths(tree.tree_, 0, words)
    )


def _failing_paths(tree: Any, node: int, words: Sequence[str]) -> Iterator[list[str]]:
    if tree.children_left[node] < 0:
        if tree.value[node][0].argmax():
            yield []
        return
    test = words[tree.feature[node]]
    holds = list(_failing_paths(tree, tree.children_right[node], words))
    yield from ([test, *path] for path in holds)
    for path in _failing_paths(tree, tree.children_left[node], words):
        yield path if holds == [[]] else [f"not ({test})", *path]  # A or (not A and B) is A or B
