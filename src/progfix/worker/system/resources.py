"""Limits on memory, file size and CPU time, where the system offers them."""

from __future__ import annotations

import functools
import os
import signal
from collections.abc import Callable

from . import portable

FILE_BYTES = 64 << 20  # ends a flood of output long before the disk is full


def cap(memory_bytes: int) -> None:
    """Let this process grow by memory_bytes. A lower cap can be raised again later."""
    if portable():
        return
    import resource

    with open("/proc/self/statm") as statm:
        used = int(statm.read().split()[0]) * resource.getpagesize()
    for limit, value in (
        (resource.RLIMIT_AS, used + memory_bytes),
        (resource.RLIMIT_FSIZE, FILE_BYTES),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def cpu_alarm() -> Callable[[float], object] | None:
    """A function that has the kernel kill us after so many CPU seconds, in native code too."""
    return None if portable() else functools.partial(signal.setitimer, signal.ITIMER_PROF)


def scratch_file(folder: str, name: str) -> int:
    """A descriptor of an empty file, in memory if possible."""
    if not portable():
        return os.memfd_create(name)
    flags = os.O_RDWR | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
    return os.open(os.path.join(folder, name), flags)
