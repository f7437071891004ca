"""What a proposal costs: the set costs of its tags, and corrections that are fitted on real fixes.

Both files map a mutator's name to costs by feature, where "" is the mutator itself. weights.json has one
such table for each style of program. benchmarks/costs.py fits them, with costs.json as its prior.
"""

import functools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.json")
SET_COSTS: dict[str, dict[str, float]] = json.loads(WEIGHTS.with_name("costs.json").read_bytes())
RATES = SET_COSTS["rates"]  # the cost of one unit of what mutators measure, such as a line moved
EXERCISES, PROJECTS = "exercises", "projects"
SLOPE = "per cost"  # the feature whose value is the cost that the mutator passed
# A red test in a project may be a fault like those in its history, or a fresh slip that no commit would show.
HISTORY_SHARE = 0.6

Weights = Mapping[str, float]


def tags(*names: str, **flags: object) -> str:
    """A proposal's tag: these names, and those of the flags that are true."""
    return ",".join([*names, *(name for name, flag in flags.items() if flag)])


def traits(tag: str) -> list[str]:
    return ["", *filter(None, tag.split(","))]


@functools.cache
def set_cost(rule: str, tag: str) -> float:
    return _total(SET_COSTS.get(rule, {}), traits(tag))


@functools.cache
def weights() -> dict[str, dict[str, Weights]]:
    table: dict[str, dict[str, Weights]] = json.loads(WEIGHTS.read_bytes())["weights"]
    return table


@functools.cache
def price(rule: str, tag: str, setting: tuple[str, ...], style: str) -> tuple[float, float]:
    """A cost, and a factor for the cost that the mutator passes."""
    own = traits(tag)
    slip, fixed = (weights()[each].get(rule, {}) for each in (EXERCISES, PROJECTS))
    # History shows no run, so the kinds of edit that a run's facts call for were never fitted there.
    unfitted = any(x not in fixed and x in SET_COSTS.get(rule, ()) for x in own)
    share = HISTORY_SHARE if style == PROJECTS and not unfitted else 0.0
    shares = ((slip, 1 - share), (fixed, share))
    correction = sum(part * _total(each, (*own, *setting)) for each, part in shares)
    return set_cost(rule, tag) + correction, 1 + sum(part * each.get(SLOPE, 0) for each, part in shares)


def _total(costs: Weights, features: Iterable[str]) -> float:
    return sum(costs.get(each, 0.0) for each in features)
