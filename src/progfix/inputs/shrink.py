"""Make an input small enough to read, while it keeps its constraints and what made it of interest."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from progfix.core.case import Case, literal, spread
from progfix.inputs.domain import Domain, Signature
from progfix.inputs.forms import identity
from progfix.inputs.random import BEYOND, LARGER, WITHIN, Random

CHANGES_DRAWN, INPUTS_TRIED = 400, 100  # in each round
CHARACTERS_DRAWN = 400_000  # so a long input gets fewer changes
SIZES = (0.0, 0.3, 0.6)  # of the parts that are drawn anew


def shrink(domain: Domain, case: Case, holds: Callable[[list[Case]], list[bool]], rounds: int = 4) -> Case:
    """The smallest input found of which `holds` is true, or the case itself. It is called once a round."""
    tried: set[str] = set()
    for _ in range(rounds):
        smaller = _smaller(*place, domain.rng) if (place := domain.place(case)) else []
        if not (batch := spread([each for each in smaller if identity(each) not in tried], INPUTS_TRIED)):
            break
        tried.update(map(identity, batch))
        case = next(itertools.compress(batch, holds(batch)), case)
    return case


def _smaller(signature: Signature, row: list[Any], rng: Random) -> list[Case]:
    """The smallest first. Single changes find a minimum, and changes to those near it in few rounds."""
    shape, limit = signature.shape, _size(row)
    reach = next(each for each in (WITHIN, LARGER, BEYOND) if shape.allows(row, each))
    rows = [row]
    for _ in range(min(CHANGES_DRAWN, CHARACTERS_DRAWN // limit[0])):
        rng.start(rng.pick(SIZES), reach)
        changed = shape.vary(rng.pick([row, rng.pick(rows)]), rng)
        if _size(changed) < limit and shape.allows(changed, reach):
            rows.append(changed)
    distinct = {_size(each): each for each in rows[1:]}
    return [signature.case(distinct[size]) for size in sorted(distinct)]


def _size(row: Sequence[Any]) -> tuple[int, str]:
    """The room that it takes. Of two that take the same, the one with lower digits is the smaller."""
    text = literal(row)
    return len(text), text
