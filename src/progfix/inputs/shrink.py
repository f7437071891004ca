"""Make an input small enough to read, while it keeps its constraints and what made it of interest."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from progfix.core.case import Case
from progfix.inputs.domain import Domain, Signature
from progfix.inputs.forms import identity
from progfix.inputs.numbers import LARGEST
from progfix.inputs.random import BEYOND, LARGER, WITHIN, Random

# Each round tests single steps, which find a minimum, and walks of several, which near it in few rounds.
STEPS_TRIED, WALKS_TRIED, WALK_LENGTH = 90, 30, 5
SMALL_SIZE = 0.3  # of the parts that are drawn anew to mend a constraint
LIGHT_NUMBERS = 1000  # up to here a smaller number is lighter, even with as many digits
ITEMS_SHRUNK = 12  # of a longer collection, only the length shrinks


def shrink(domain: Domain, case: Case, holds: Callable[[list[Case]], list[bool]], rounds: int = 3) -> Case:
    """The smallest input found of which `holds` is true, or the case itself. It is called once a round."""
    tried = {identity(case)}
    for _ in range(rounds):
        if not (place := domain.place(case)):
            break
        signature, row = place
        reach = next(each for each in (WITHIN, LARGER, BEYOND) if signature.shape.allows(row, each))
        domain.rng.start(SMALL_SIZE, reach)
        limit = _weight(row)
        lighter = [each for each in _tries(signature, row, domain.rng) if _weight(each) < limit]
        inputs = {identity(each): each for each in map(signature.case, sorted(lighter, key=_weight))}
        batch = [each for key, each in inputs.items() if key not in tried]
        tried |= inputs.keys()
        kept = next(itertools.compress(batch, holds(batch)), None) if batch else None
        if kept is None:
            break
        case = kept
    return case


def _tries(signature: Signature, row: list[Any], rng: Random) -> Iterator[Any]:
    def valid(changed: Any) -> Any:
        mended = signature.shape.mended(changed, rng)
        return mended if signature.shape.allows(mended, rng.reach) else None

    changes = [*_renumbered(row), *itertools.islice(_parts_smaller(row), 4 * STEPS_TRIED)]
    steps = list(itertools.islice(filter(None, map(valid, changes)), STEPS_TRIED))
    yield from steps
    for _ in range(WALKS_TRIED if steps else 0):
        walked = rng.pick(steps)
        for _ in range(rng.between(1, WALK_LENGTH)):
            at = rng.between(0, len(walked) - 1)
            if options := list(itertools.islice(_smaller(walked[at]), STEPS_TRIED // 3)):
                walked = valid([*walked[:at], rng.pick(options), *walked[at + 1 :]]) or walked
        yield walked


def _parts_smaller(items: Sequence[Any]) -> Iterator[Any]:
    """One part smaller, the parts taking turns."""
    kind: Any = type(items)
    for options in itertools.zip_longest(*map(_smaller, items), fillvalue=...):
        for at, option in enumerate(options):
            if option is not ...:
                yield kind([*items[:at], option, *items[at + 1 :]])


def _smaller(value: Any) -> Iterator[Any]:
    """The boldest changes come first."""
    kind = type(value)
    if kind is int:
        sign = -1 if value < 0 else 1
        near = (0, 1, 2, 3, -1, -value, sign * (abs(value) // 10), sign * (abs(value) // 2), value - sign * 2)
        yield from (each for each in dict.fromkeys((*near, value - sign)) if _weight(each) < _weight(value))
    elif kind is float and abs(value) < LARGEST:
        rounded = (0.0, 1.0, 0.5, round(value, 0), round(value, 1), round(value / 2, 1), abs(value))
        yield from (each for each in dict.fromkeys(rounded) if _weight(each) < _weight(value))
    elif kind is dict:
        for pairs in _shorter(list(value.items())):
            yield dict(pairs)
        for changed in _parts_smaller(list(value.values())[:ITEMS_SHRUNK]):
            yield value | dict(zip(value, changed, strict=False))
    elif kind is set:
        yield from map(set, _shorter(sorted(value, key=repr)))
    elif kind is str:
        if " " in value:
            yield from map(" ".join, _shorter(value.split(" ")))
        yield from _shorter(value)
        yield from (value[:at] + value[at + 2 :] for at in range(min(len(value) - 2, ITEMS_SHRUNK)))
    elif isinstance(value, list | tuple):
        yield from map(kind, _shorter(value))
        if len(value) <= ITEMS_SHRUNK:
            yield from _parts_smaller(value)


def _shorter(items: Any) -> Iterator[Any]:
    count = len(items)
    if count:
        yield items[:0]
    for width in sorted({1, 2, 3, count // 4, count // 2}):
        if 0 < width < count - 1:
            stride = max(1, width // 2, (count - width) // 4)
            yield from (items[at : at + width] for at in {*range(0, count - width, stride), count - width})
    for width in sorted({count // 4, count // ITEMS_SHRUNK + 1} - {0}, reverse=True):
        yield from (items[:at] + items[at + width :] for at in range(0, count, width))


def _renumbered(row: list[Any]) -> Iterator[Any]:
    """All integers at once, in ways that keep their order and their ties."""
    numbers: set[int] = set()
    _mapped(row, lambda number: numbers.add(number))
    ranks = {n: rank for rank, n in enumerate(sorted(n for n in numbers if n > 0), 1)}
    ranks |= {n: -rank for rank, n in enumerate(sorted((n for n in numbers if n < 0), reverse=True), 1)}
    yield _mapped(row, lambda number: ranks.get(number, 0))
    yield _mapped(row, lambda number: number - min(numbers) + 1)
    yield _mapped(row, lambda number: (number + 1) // 2)


def _mapped(value: Any, change: Callable[[int], Any]) -> Any:
    if isinstance(value, list | tuple):
        return type(value)([_mapped(item, change) for item in value])
    return change(value) if type(value) is int else value


def _weight(value: Any) -> float:
    """About the room that a value takes, with small and positive numbers the lighter."""
    if type(value) is int:
        return 1 + value.bit_length() / 4 + (value < 0) / 2 + min(abs(value), LIGHT_NUMBERS) / LIGHT_NUMBERS
    if type(value) is dict:
        return _weight(list(value.items()))
    if isinstance(value, list | tuple | set):
        return 1 + sum([1 + _weight(item) for item in value])
    return len(repr(value)) + (min(abs(value), LIGHT_NUMBERS) / LIGHT_NUMBERS if type(value) is float else 0)
