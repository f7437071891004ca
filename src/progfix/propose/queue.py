"""Make a source of candidates from a plain generator function."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable

from progfix.core.errors import InputError, OutOfTime
from progfix.core.queue import Queue
from progfix.core.source import CandidateSource, Context, Entry

Generator = Callable[[Context], Iterable[Entry]]


class Deferred(Queue):
    """All of a generator's entries, made when the search first reaches `start`."""

    def __init__(self, generate: Generator, context: Context, start: float) -> None:
        super().__init__()
        self._generate, self._context = generate, context
        self._start: float | None = start

    def peek(self) -> float:
        return super().peek() if self._start is None else self._start

    def take(self, count: int, ceiling: float = math.inf) -> list[Entry]:
        if self._start is not None:
            self._start = None
            try:
                for entry in self._generate(self._context):
                    self._context.clock.check()
                    self.put(entry, entry.cost)
            except (OutOfTime, InputError):
                raise
            except Exception as error:  # the other sources may still find the patch
                if os.environ.get("PROGFIX_DEBUG"):
                    raise
                self._context.notes.append(
                    f"Internal error in {self._generate.__module__}, so edits were left out: {error!r}"
                )
        return super().take(count, ceiling)


def source(start: float = 0.0) -> Callable[[Generator], CandidateSource]:
    """Make a source of a function that yields entries in any order. It runs once the search costs `start`."""
    return lambda generate: lambda context: Deferred(generate, context, start)
