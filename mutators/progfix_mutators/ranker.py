"""Corrections to the mutators' set costs, fitted on real fixes by benchmarks/ranker.py."""

from __future__ import annotations

import functools
import json
from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.json")


def features(rule: str, tag: str, context: str) -> tuple[str, ...]:
    return rule, f"{rule} as {tag}", f"{rule} in {context}"


@functools.cache
def weights() -> dict[str, float]:
    table: dict[str, float] = json.loads(WEIGHTS.read_bytes())["weights"]
    return table


class _ByTag(dict[str, float]):
    def __init__(self, rule: str, context: str) -> None:
        self._rule, self._context = rule, context

    def __missing__(self, tag: str) -> float:
        self[tag] = sum(weights().get(feature, 0.0) for feature in features(self._rule, tag, self._context))
        return self[tag]


@functools.cache
def corrections(rule: str, context: str) -> dict[str, float]:
    """What to add to the cost of a mutator's proposals in one context, by their tag."""
    return _ByTag(rule, context)
