"""Interpreter settings for a process that does nothing but run progfix."""

import gc
import sys


def tune() -> None:
    gc.set_threshold(
        1_000_000, 20, 100
    )  # libcst's import and the edit lists make many objects and few cycles
    sys.setswitchinterval(0.0005)  # a worker idles until the thread that feeds it gets its turn
