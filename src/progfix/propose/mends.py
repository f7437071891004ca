"""An edit that answers an error or a trap, and the scale on which it is priced."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from progfix_mutators.code.editing import Splice

# What a mend costs, by how directly it answers the error.
SURE, LIKELY, FAIR, PLAUSIBLE, POSSIBLE = 0.6, 1.4, 2.4, 3.6, 5.0
LESS = 1.0  # more for a mend that lacks one piece of the evidence for its kind
TIE = 0.01  # only orders mends that are otherwise level
NEXT = 0.3  # more for each later choice of a list that is in order of likelihood


class Mend(NamedTuple):
    cost: float
    why: str
    splices: Sequence[Splice]
    elsewhere: Sequence[Splice] = ()  # the same mend of the same mistake in other places, tested or not


def in_each_place(cost: float, why: str, places: Sequence[Sequence[Splice]]) -> Mend:
    """One mend from the splices for each place. The first place is the one that failed."""
    return Mend(cost, why, places[0], [splice for each in places[1:] for splice in each])
