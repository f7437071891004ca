"""The one model of a right patch. benchmarks/confidence.py fits it, for case files and for tests.

Signs add to the cost at which the search found a patch, and that score orders the rivals. The score and
the patch's standing among them then give its chance of being right.
"""

import functools
import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from progfix.core.observation import Observation

PATH = Path(__file__).with_name("confidence.json")
LEAST_LOGIT = -50


class Sign(NamedTuple):
    """Something about a patch that speaks against it, or for it."""

    kind: str
    sentence: str = ""  # a doubt, for the user; empty for a sign too slight to mention
    amount: float = 1.0


class Model(NamedTuple):
    costs: Mapping[str, float]  # by the kind of sign
    weights: Mapping[str, float]  # by merit, in log odds

    def cost(self, signs: Iterable[Sign]) -> float:
        return sum(self.costs.get(each.kind, 0.0) * each.amount for each in signs)

    def chance(self, merits: Mapping[str, float]) -> float:
        logit = sum(self.weights[name] * value for name, value in merits.items())
        return 1 / (1 + math.exp(-max(logit, LEAST_LOGIT)))


def kind_of(root: Observation) -> str:
    return "tests" if root.of_tests else "cases"


@functools.cache
def shipped(kind: str) -> Model:
    return Model(**json.loads(PATH.read_bytes())[kind])
