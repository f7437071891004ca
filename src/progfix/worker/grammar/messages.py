"""What the controller and a grammar's worker say to each other."""

from __future__ import annotations

from typing import NamedTuple

from ..wire import Task


class Grammar(NamedTuple):
    text: str
    path: str
    seed: int
    seconds: float


class Produced(NamedTuple):
    texts: list[str]
    problem: str


PRODUCE: Task[Grammar, int, Produced] = Task("produce")  # an item is a count
