"""Constraints between the parts of one input, such as a count and the items that it counts."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from progfix.inputs.numbers import LARGEST
from progfix.inputs.random import WITHIN, Random, Shape

Row = Sequence[Any]
Size = tuple[int, Callable[[Any], int], list[int]]  # a part, a measure of it, and that in each row
SIZED = (list, tuple, str)

PARTS_RELATED = 8  # the work grows with the square
# How many different inputs must agree before each kind of constraint is believed.
SAME_LENGTH_AFTER, BOUND_AFTER, ORDER_AFTER = 3, 3, 7
INSIDE_SHARE = 0.7  # of values that are brought under a bound; the rest lie on it, where faults are


@dataclass
class Relation:
    """A constraint on the part at `at`, given the one at `on` or a measure of it."""

    at: int
    on: int
    offset: int
    measure: Callable[[Any], int] = int

    def limit(self, row: Row) -> int:
        return self.measure(row[self.on]) + self.offset

    def holds(self, row: Row) -> bool:
        raise NotImplementedError

    def mended(self, row: Row, shape: Shape, rng: Random) -> Any:
        """A value for the part that keeps the constraint."""
        raise NotImplementedError


class Counts(Relation):
    def holds(self, row: Row) -> bool:
        return bool(row[self.at] == self.limit(row))

    def mended(self, row: Row, shape: Shape, rng: Random) -> Any:
        return self.limit(row)


class HasLength(Relation):
    def holds(self, row: Row) -> bool:
        return len(row[self.at]) == self.limit(row)

    def mended(self, row: Row, shape: Shape, rng: Random) -> Any:
        return shape.resized(row[self.at], max(self.limit(row), 0), rng)


class AtMost(Relation):
    def holds(self, row: Row) -> bool:
        return bool(row[self.at] <= self.limit(row))

    def mended(self, row: Row, shape: Shape, rng: Random) -> Any:
        limit = self.limit(row)
        value = rng.between(0, limit) if abs(limit) < LARGEST and rng.chance(INSIDE_SHARE) else limit
        return value if shape.allows(value, WITHIN) else limit


@dataclass
class ItemsAtMost(Relation):
    """The numbers in a collection, or in some columns of a table, as when they name the nodes of a graph."""

    columns: Sequence[int] = ()
    least: int = 0

    def holds(self, row: Row) -> bool:
        limit = self.limit(row)
        return all(n <= limit for n in _numbers(row[self.at], self.columns) if type(n) is int)

    def mended(self, row: Row, shape: Shape, rng: Random) -> Any:
        limit, whole = self.limit(row), row[self.at]

        def fitted(value: Any) -> Any:
            return rng.between(self.least, limit) if type(value) is int and value > limit else value

        if self.columns:
            items = [type(x)(fitted(n) if i in self.columns else n for i, n in enumerate(x)) for x in whole]
        else:
            items = [fitted(number) for number in whole]
        return shape.resized(type(whole)(items), len(items), rng)


def find_relations(rows: Sequence[Row], counted: bool) -> list[Relation]:
    """The constraints that all these distinct rows keep, in the order in which to mend them.

    `counted` says that counts are the custom, as on standard input, so that one row is evidence enough.
    """
    columns = list(itertools.islice(zip(*rows, strict=True), PARTS_RELATED))
    kinds = [set(map(type, column)) for column in columns]
    sized = [i for i, kind in enumerate(kinds) if kind.issubset(SIZED)]
    whole = [i for i, kind in enumerate(kinds) if kind == {int}]
    sizes: list[Size] = [(i, len, [*map(len, columns[i])]) for i in sized]
    sizes += [(i, _width, [*map(_width, columns[i])]) for i in sized if all(map(_is_table, columns[i]))]
    found: list[Relation] = []
    for at, measure, lengths in sizes:
        if measure is len and (counted or len(rows) >= SAME_LENGTH_AFTER):
            earlier = [size for size in sizes if size[0] < at]
            found += itertools.islice(_ties(HasLength, at, lengths, earlier, counted), 1)
    for at in whole:
        if counted or len(rows) > 1:
            found += itertools.islice(_ties(Counts, at, columns[at], sizes, counted), 1)
    counts = {each.at for each in found if type(each) is Counts}
    free = [at for at in whole if at not in counts]
    if len(rows) >= BOUND_AFTER:
        found += _length_bounds(columns, free, sizes)
    if len(rows) >= ORDER_AFTER:
        found += _orders(columns, free)
    if len(rows) >= BOUND_AFTER or counted:
        found += _item_bounds(columns, [i for i in sized if str not in kinds[i]], whole)
    return found


def _ties(
    kind: type[Relation], at: int, ours: Sequence[int], sizes: list[Size], counted: bool
) -> Iterator[Relation]:
    varied = len(set(ours))
    for offset in (0, 1, -1):
        # A count stands before what it counts, so a later part is the likelier match.
        for on, measure, theirs in sorted(sizes, key=lambda size: size[0] < at):
            evident = varied > 1 or (counted and kind is Counts and ours[0] > 1 and not offset)
            if evident and all(a == b + offset for a, b in zip(ours, theirs, strict=True)):
                yield kind(at, on, offset, measure)


def _length_bounds(columns: Sequence[Row], free: list[int], sizes: list[Size]) -> Iterator[Relation]:
    for at, (on, measure, lengths) in itertools.product(free, sizes):
        gap = min(length - value for value, length in zip(columns[at], lengths, strict=True))
        if gap >= 0 and min(columns[at]) >= 0:
            yield AtMost(at, on, -min(gap, 1), measure)


def _orders(columns: Sequence[Row], free: list[int]) -> Iterator[Relation]:
    for at, on in itertools.permutations(free, 2):
        ours, theirs = columns[at], columns[on]
        gaps = [b - a for a, b in zip(ours, theirs, strict=True)]
        # Ranges that never meet say nothing about each other.
        if min(gaps) >= 0 < max(gaps) and max(ours) >= min(theirs):
            yield AtMost(at, on, -min(*gaps, 1))


def _item_bounds(columns: Sequence[Row], collections: list[int], whole: list[int]) -> Iterator[Relation]:
    for at, on in itertools.product(collections, whole):
        items = [item for value in columns[at] for item in value]
        choices: list[tuple[int, ...]] = [()]
        if _is_table(items):
            choices = [(index,) for index in range(min(_width(items), PARTS_RELATED))]
        kept, gaps, least = [], [], 1
        for choice in choices:
            numbers = _numbers(items, choice)
            if len(numbers) < BOUND_AFTER or set(map(type, numbers)) != {int} or min(numbers) < 0:
                continue
            pairs = zip(columns[at], columns[on], strict=True)
            gap = min(bound - max(_numbers(value, choice)) for value, bound in pairs if value)
            # A bound that nothing comes near is more likely a larger number of another kind.
            if 0 <= gap <= 1:
                kept.append(choice)
                gaps.append(gap)
                least = min(least, *numbers)
        if kept:
            yield ItemsAtMost(at, on, -min(gaps), columns=[*itertools.chain(*kept)], least=least)


def _numbers(items: Row, columns: Sequence[int]) -> Row:
    return [item[index] for item in items for index in columns if index < len(item)] if columns else items


def _is_table(value: Row) -> bool:
    return type(value) is not str and all(type(x) in SIZED and len(x) == len(value[0]) for x in value)


def _width(table: Row) -> int:
    return len(table[0]) if table else 0
