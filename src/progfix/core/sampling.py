"""Take a few of many cases, the same ones in every run."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most so many items, evenly spaced."""
    if len(items) <= count:
        return list(items)
    return [items[position * len(items) // count] for position in range(count)]
