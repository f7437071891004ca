"""Learn the shape of some values: their types, their nesting and the order of their items."""

import math
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Any

from progfix.core.case import literal
from progfix.inputs.numbers import LARGEST, Number
from progfix.inputs.random import Choice, Constants, Lengths, Random, Shape, edited, styled
from progfix.inputs.relations import SIZED, Counts, find_relations
from progfix.inputs.texts import learn_text

ITEMS_READ = 150  # of all the collections in one place
DEPTH_READ = 6
RECORD_PARTS = 6  # a longer row of one type is a sequence that happens to have a fixed length
ROWS_ALIKE = 3  # so many tuples, or inner lists, of one length are records
ORDER_ODDS = 0.02  # below which it is no accident that lists are sorted
ORDERED_ITEMS = 5  # more items in order add no evidence, since people write runs
ITEMS_READ_EACH = 4  # of one collection, at the least
ITEMS_TIED = 8  # of one collection, which a new item may equal
# The shares of changes that keep a value's structure and move one part of it a little.
NEAR_PART_SHARE, NEAR_ITEM_SHARE = 0.8, 0.3
NOTHING_SEEN = (0, 1, 2, 5, 9)  # the items of collections that were always empty


class Parts(tuple[Any, ...]):
    """Known to be a record, however alike its parts are."""

    __slots__ = ()


def learn(values: Sequence[Any], constants: Constants, depth: int = 0) -> Shape:
    groups: dict[Any, list[Any]] = {}
    for value in values or NOTHING_SEEN:
        groups.setdefault(_kind(value), []).append(value)
    shapes = {kind: _learn_kind(kind, group, constants, depth) for kind, group in groups.items()}
    return Either(shapes, [*map(_kind, values)]) if len(shapes) > 1 else shapes.popitem()[1]


def _kind(value: Any) -> type:
    kind = type(value)
    return int if kind is float else list if kind is tuple else kind


def _learn_kind(kind: Any, values: list[Any], constants: Constants, depth: int) -> Shape:
    if kind is int:
        return Number(values, constants)
    if kind is str:
        return learn_text(values, constants, nested=depth > 0)
    if kind is bool:
        return Choice((False, True))
    if kind is not Parts and (depth > DEPTH_READ or kind not in (list, set, dict)):
        return Choice(values)
    if kind is dict:
        return Mapping(values, constants, depth)
    if kind is Parts or (kind is list and _are_records(values, depth)):
        return Record(values, constants, depth + 1)
    return Items(values, constants, depth)


def _are_records(values: list[Any], depth: int) -> bool:
    first = values[0]
    if not first or any(len(each) != len(first) for each in values):
        return False
    kinds = [*map(_kind, first)]
    if len(set(kinds)) > 1:
        return (len(values) > 1 or type(first) is tuple) and all([*map(_kind, x)] == kinds for x in values)
    if type(first) is tuple:
        enough = 1 if depth else ROWS_ALIKE
    else:
        enough = ROWS_ALIKE if depth else Lengths.FIXED_AFTER
    return len(first) <= RECORD_PARTS and len(values) >= enough and (depth > 0 or kinds[0] is not list)


def _distinct(values: Sequence[Any]) -> list[Any]:
    return list({literal(value): value for value in values}.values())


class Either(Shape):
    """Values of several types, each as often as it was seen."""

    def __init__(self, shapes: dict[Any, Shape], kinds: list[Any]) -> None:
        self.shapes, self._kinds = shapes, kinds

    def draw(self, rng: Random) -> Any:
        return self.shapes[rng.pick(self._kinds)].draw(rng)

    def vary(self, value: Any, rng: Random) -> Any:
        shape = self.shapes.get(_kind(value))
        return shape.vary(value, rng) if shape else self.draw(rng)

    def allows(self, value: Any, reach: int) -> bool:
        return _kind(value) in self.shapes and self.shapes[_kind(value)].allows(value, reach)


class Record(Shape):
    """A fixed number of parts, each with its own shape. The arguments of a call are one."""

    def __init__(
        self,
        rows: Sequence[Any],
        constants: Constants,
        depth: int,
        extra: Sequence[Sequence[Any]] = (),
        counted: bool = False,
    ) -> None:
        """`extra` holds further values for each part, which belong to no row."""
        self._type, rows = type(rows[0]), _distinct(rows)
        columns = zip_longest(zip(*rows, strict=True), extra, fillvalue=())
        self.parts = [learn([*column, *more], constants, depth) for column, more in columns]
        self._relations = find_relations(rows, counted) if len(self.parts) > 1 and not any(extra) else []
        counts = {each.at for each in self._relations if type(each) is Counts}
        self._free = [at for at in range(len(self.parts)) if at not in counts]

    def draw(self, rng: Random) -> Any:
        return self.mended([part.draw(rng) for part in self.parts], rng)

    def vary(self, value: Any, rng: Random) -> Any:
        row = list(value)
        if self._free:
            at = rng.pick(self._free)
            rng.numbers += [each for each in row if type(each) is int and abs(each) < LARGEST]
            rng.texts += [each for each in row if type(each) is str]
            part = self.parts[at]
            row[at] = part.vary(row[at], rng) if rng.chance(NEAR_PART_SHARE) else part.draw(rng)
        return self.mended(row, rng)

    def mended(self, parts: Sequence[Any], rng: Random) -> Any:
        """These parts, changed where they break a constraint between them."""
        row = list(parts)
        for relation in self._relations:
            if not relation.holds(row):
                row[relation.at] = relation.mended(row, self.parts[relation.at], rng)
        return self._type(row)

    def allows(self, value: Any, reach: int) -> bool:
        if not isinstance(value, list | tuple) or len(value) != len(self.parts):
            return False
        if not all(self.parts[at].allows(value[at], reach) for at in self._free):
            return False
        return all(relation.holds(value) for relation in self._relations)


class Items(Shape):
    """A list, a tuple or a set of any length."""

    def __init__(self, values: list[Any], constants: Constants, depth: int) -> None:
        self._types = [type(value) for value in values]
        seen = _distinct([sorted(x, key=repr) if type(x) is set else list(x) for x in values])
        self._lengths = Lengths([len(each) for each in seen])
        share = max(ITEMS_READ // len(seen), ITEMS_READ_EACH)
        items = [x for each in seen for x in (each if len(each) <= share else [*each[: share - 1], each[-1]])]
        self._item = learn(items, constants, depth + 1)
        kinds = set(map(_kind, items))
        plain = kinds in ({int}, {str}) and all(len(set(map(_kind, each))) < 2 for each in seen)
        self._descending = _order(seen) if plain and set not in self._types else None
        self._first = _permuted_from(seen) if plain and kinds == {int} else None
        tables = [each for each in seen if len(each) > 1]
        sized = bool(tables) and all(type(item) in SIZED for each in seen for item in each)
        self._even = sized and all(len(set(map(len, each))) == 1 for each in tables)
        self._even &= not isinstance(self._item, Choice) and sum(map(len, tables)) > 2
        self._square = self._even and len(seen) > 1 and all(len(x) == len(x[0]) for x in seen if x)
        self._square &= not isinstance(self._item, Record)

    def draw(self, rng: Random) -> Any:
        draw = self._item.draw
        return self._arranged(styled([draw(rng) for _ in range(self._lengths.draw(rng))], rng), rng)

    def vary(self, value: Any, rng: Random) -> Any:
        items = sorted(value, key=repr) if type(value) is set else list(value)
        if items and rng.chance(NEAR_ITEM_SHARE):
            at = rng.index(items)
            items[at] = self._item.vary(items[at], rng)
        else:
            rng.numbers += [item for item in items[:ITEMS_TIED] if type(item) is int and abs(item) < LARGEST]
            items = edited(items, self._item.draw(rng), rng)
        return self._arranged(items, rng)

    def resized(self, value: Any, length: int, rng: Random) -> Any:
        items = [*value[:length], *(self._item.draw(rng) for _ in range(length - len(value)))]
        return self._arranged(items, rng)

    def _arranged(self, items: list[Any], rng: Random) -> Any:
        if self._first is not None:
            ranks = sorted(range(len(items)), key=items.__getitem__)
            items = [rank + self._first for rank in sorted(range(len(items)), key=ranks.__getitem__)]
        if self._descending is not None:
            items.sort(reverse=self._descending)
        if self._even and items:
            width = len(items if self._square else items[0])
            items = [each if len(each) == width else self._item.resized(each, width, rng) for each in items]
        return rng.pick(self._types)(items)

    def allows(self, value: Any, reach: int) -> bool:
        if type(value) not in self._types or not self._lengths.allows(len(value), reach):
            return False
        items, allows = list(value), self._item.allows
        if not all(allows(item, reach) for item in items):
            return False
        if self._even and any(len(each) != len(items if self._square else items[0]) for each in items):
            return False
        if self._first is not None and sorted(items) != [*range(self._first, self._first + len(items))]:
            return False
        return self._descending is None or items == sorted(items, reverse=self._descending)


def _order(seen: list[list[Any]]) -> bool | None:
    """Whether the lists all descend or all ascend; None if neither, or if it may be chance."""
    # A run such as 1, 2, 3 is what people write for any list, so it is weak evidence.
    odds = math.prod(
        0.5 if _is_run(each) else 1 / math.factorial(min(len(set(each)), ORDERED_ITEMS)) for each in seen
    )
    if odds < ORDER_ODDS and sum(len(each) > 1 for each in seen) > 1:
        for descending in (False, True):
            if all(each == sorted(each, reverse=descending) for each in seen):
                return descending
    return None


def _is_run(items: list[Any]) -> bool:
    return len(items) > 1 and all(type(a) is type(b) is int and b - a == 1 for a, b in pairwise(items))


def _permuted_from(seen: list[list[Any]]) -> int | None:
    if sum(len(each) > 2 and not _is_run(each) for each in seen) > 1:
        for first in (0, 1):
            if all(sorted(each) == [*range(first, first + len(each))] for each in seen):
                return first
    return None


class Mapping(Shape):
    """A dictionary: with fixed keys it is a record, and otherwise a collection of pairs."""

    def __init__(self, values: list[dict[Any, Any]], constants: Constants, depth: int) -> None:
        first = values[0]
        alike = all(each.keys() == first.keys() for each in values)
        mixed = len(set(map(_kind, first.values()))) > 1
        self._keys = list(first) if first and alike and (len(values) > 1 or mixed) else None
        rows = [self._parts(each) for each in values]
        rows = rows if any(rows) else [[], [Parts(("a", 1)), Parts(("b", 2))]]
        self._shape = Record(rows, constants, depth + 1) if self._keys else Items(rows, constants, depth)

    def _parts(self, value: dict[Any, Any]) -> list[Any]:
        return [value[key] for key in self._keys] if self._keys else [*map(Parts, value.items())]

    def _whole(self, parts: Any) -> dict[Any, Any]:
        return dict(zip(self._keys, parts, strict=True) if self._keys else parts)

    def draw(self, rng: Random) -> Any:
        return self._whole(self._shape.draw(rng))

    def vary(self, value: Any, rng: Random) -> Any:
        if self._keys and value.keys() != set(self._keys):
            return self.draw(rng)
        return self._whole(self._shape.vary(self._parts(value), rng))

    def allows(self, value: Any, reach: int) -> bool:
        if type(value) is not dict or (self._keys and value.keys() != set(self._keys)):
            return False
        return self._shape.allows(self._parts(value), reach)
