"""Corrections to the mutators' set costs, fitted on real fixes by benchmarks/ranker.py."""

from __future__ import annotations

import functools
import json
from pathlib import Path

from progfix_mutators.site import Site

WEIGHTS = Path(__file__).with_name("weights.json")


def context(site: Site) -> str:
    """Where a site stands, such as "Arg.value"."""
    return f"{type(site.parent.node).__name__}.{site.field}" if site.parent else ""


def features(rule: str, tag: str, place: str) -> tuple[str, ...]:
    return rule, f"{rule} as {tag}", f"{rule} in {place}"


@functools.cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_bytes())["weights"]
    return weights


@functools.cache
def correction(rule: str, tag: str, place: str) -> float:
    return sum(_weights().get(feature, 0.0) for feature in features(rule, tag, place))
