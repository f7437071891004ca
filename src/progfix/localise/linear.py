"""Small least-squares fits by Gram-Schmidt. All of a program's fits cost far less than importing NumPy."""

from collections.abc import Sequence
from operator import mul

Column = Sequence[float]

CASES_PER_FEATURE = 2  # further features are left out
COLLINEAR = 1e-18  # of a column's squared length: what is left of it is rounding
EXACT = 1e-6  # an unexplained share below this is rounding too


def least_squares(features: Sequence[Column], targets: Sequence[Column]) -> float:
    """1 - adjusted R², averaged over the targets."""
    count = len(targets[0])
    basis: list[Column] = [[count**-0.5] * count]
    for column in features:
        if len(basis) <= count / CASES_PER_FEATURE and (unit := _unit(_orthogonal(column, basis), column)):
            basis.append(unit)
    shares = []
    for target in targets:
        centred, rest = _orthogonal(target, basis[:1]), _orthogonal(target, basis)
        shares.append(_dot(rest, rest) / (_dot(centred, centred) or 1) * (count - 1) / (count - len(basis)))
    return min(sum(shares) / len(shares), 1.0)


def _dot(left: Column, right: Column) -> float:
    return float(sum(map(mul, left, right)))


def _unit(rest: Column, original: Column) -> Column | None:
    size = _dot(rest, rest)
    if not size > COLLINEAR * _dot(original, original):
        return None
    scale = size**-0.5
    return [each * scale for each in rest]


def _orthogonal(column: Column, basis: Sequence[Column]) -> Column:
    for unit in basis:
        along = _dot(column, unit)
        column = [each - along * part for each, part in zip(column, unit, strict=True)]
    return column
