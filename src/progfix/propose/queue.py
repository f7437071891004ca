"""Make a source of candidates from a plain generator function."""

import contextlib
import math
import os
from collections.abc import Callable, Iterable, Iterator

from progfix.core.errors import InputError, OutOfTime
from progfix.core.queue import Queue
from progfix.core.source import CandidateSource, Context, Entry

FAULT = "A fault in progfix itself left some edits out; PROGFIX_DEBUG=1 shows it."
Generator = Callable[[Context], Iterable[Entry]]


@contextlib.contextmanager
def noting_faults(context: Context) -> Iterator[None]:
    """A fault of progfix's own in one source is noted, since the others may still find the patch."""
    try:
        yield
    except (OutOfTime, InputError):
        raise
    except Exception:
        if os.environ.get("PROGFIX_DEBUG"):
            raise
        context.notes.append(FAULT)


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
            with noting_faults(self._context):
                for entry in self._generate(self._context):
                    self._context.clock.check()
                    self.put(entry, entry.cost)
        return super().take(count, ceiling)


def source(start: float = 0.0) -> Callable[[Generator], CandidateSource]:
    """Make a source of a function that yields entries in any order. It runs once the search costs `start`."""
    return lambda generate: lambda context: Deferred(generate, context, start)
