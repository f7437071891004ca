"""Interpreter settings for a process that does nothing but run progfix."""

import gc
import sys


def tune() -> None:
    """A process that goes on to another bug should call gc.collect() first."""
    # libcst's import and the edit lists make many objects and few cycles. A full collection in a
    # long search would take seconds, and overrun the budget.
    gc.set_threshold(600_000, 0, 1_000_000)
    sys.setswitchinterval(0.0005)  # a worker idles until the thread that feeds it gets its turn
