"""What the engine is told about a fault, apart from the code, and what it offers in return."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

from progfix_mutators.code.editing import Splice
from progfix_mutators.edit import Slot

Features = Mapping[str, float]


@dataclass(frozen=True)
class Evidence:
    """Everything is optional. An origin, such as "test", is a part of the names of the ranker's features."""

    words: Mapping[str, Collection[str]] = field(default_factory=dict)  # by origin
    expressions: Mapping[str, Sequence[ast.expr]] = field(default_factory=dict)  # that may fill holes
    kinds: Mapping[str, Mapping[tuple[int, str], str]] = field(default_factory=dict)  # file, line and code
    members: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by kind; methods end in "("
    related: Sequence[str] = ()  # files whose habits count beside those of the one that is edited
    old_texts: Mapping[str, str] = field(default_factory=dict)


class Offer(NamedTuple):
    """An edit before the ranker has priced it. Its first splice is at the place that it is for."""

    rule: str
    why: str
    splices: Sequence[Splice]
    elsewhere: Sequence[Splice] = ()  # the same mend of the same mistake in other places, tested or not
    features: Features = MappingProxyType({})
    family: str = ""  # if it is not that of its source
    slot: Slot | None = None
    filling: str = ""

    def having(self, features: Features) -> Offer:
        return self._replace(features={**self.features, **features})


GUESS: Features = {"guess": 1.0}  # of an offer that its evidence allows, and does not point to


def in_each_place(rule: str, why: str, places: Sequence[Sequence[Splice]], features: Features) -> Offer:
    """One offer from the splices for each place. The first place is the one that failed."""
    first, *others = places or [()]
    return Offer(rule, why, first, [splice for each in others for splice in each], features)
