"""What a proposal costs: the set costs of its tags, and corrections that are fitted on real fixes.

Both files map a mutator's name to costs by feature, where "" is the mutator itself.
benchmarks/ranker.py writes weights.json, and takes costs.json as its prior.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable
from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.json")
SET_COSTS: dict[str, dict[str, float]] = json.loads(WEIGHTS.with_name("costs.json").read_bytes())


def tags(*names: str, **flags: object) -> str:
    """A proposal's tag: these names, and those of the flags that are true."""
    return ",".join([*names, *(name for name, flag in flags.items() if flag)])


def traits(tag: str) -> list[str]:
    return ["", *filter(None, tag.split(","))]


@functools.cache
def set_cost(rule: str, tag: str) -> float:
    return _total(SET_COSTS.get(rule, {}), traits(tag))


@functools.cache
def weights() -> dict[str, dict[str, dict[str, float]]]:
    table: dict[str, dict[str, dict[str, float]]] = json.loads(WEIGHTS.read_bytes())["weights"]
    return table


@functools.cache
def price(rule: str, tag: str, context: str) -> float:
    return set_cost(rule, tag) + _total(weights()["exercises"].get(rule, {}), [*traits(tag), f"in {context}"])


def _total(costs: dict[str, float], features: Iterable[str]) -> float:
    return sum(costs.get(each, 0.0) for each in features)
