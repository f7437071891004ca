"""Watch the memory that a process and all its descendants take together.

It looks from outside, so starting a process costs nothing more. Pages that forks share count once.
"""

from __future__ import annotations

import contextlib
import math
import mmap
import os
import time
from collections.abc import Callable

from . import LINUX, WINDOWS, processes

# Measuring takes about 10 ms for each gigabyte, so it waits until the machine's own use has risen.
LONGEST_WAIT_SECONDS = 1.0 if LINUX else 0.2  # other systems do not say, and other programs may free as much
LEAST_REST, USUAL_REST = 3, 100  # times as long as the last measurement took

Fields = dict[bytes, int]


class Watch:
    def __init__(self, limit: Callable[[], float], own: bool) -> None:
        """With `own`, this process counts too."""
        self._limit, self._own = limit, own
        self._taken, self._lowest = 0, _machine()
        self._earliest, self._latest = 0.0, time.monotonic() + LONGEST_WAIT_SECONDS

    def exceeded(self, afresh: bool = False) -> bool:
        if self._limit() == math.inf:
            return False
        now, machine = time.monotonic(), _machine()
        self._lowest = min(self._lowest, machine)
        risen = 2 * (machine - self._lowest) > self._limit() - self._taken
        if not (afresh or now > self._latest or (risen and now > self._earliest)):
            return False
        spent = time.thread_time()
        self._taken, self._lowest = taken(self._own), machine
        spent = time.thread_time() - spent
        self._earliest = now + LEAST_REST * spent
        self._latest = now + max(USUAL_REST * spent, LONGEST_WAIT_SECONDS)
        return self._taken > self._limit()


def taken(own: bool = True) -> int:
    """In bytes, by this process's descendants. Windows does not say."""
    if not LINUX:
        return 0 if WINDOWS else _from_ps(own)
    parents = {os.getpid(): 0}
    family = [*parents]
    for pid in family:
        children = processes.children_of(pid)
        parents |= dict.fromkeys(children, pid)
        family += children
    read = {pid: _fields(f"/proc/{pid}/smaps_rollup") for pid in family[not own :]}
    total = 0
    for pid, fields in read.items():
        resident = _resident(pid)
        if not fields:  # it may not be inspected
            total += resident
        # One that has ended meanwhile left its share to those that were read after it.
        # Between vfork and exec, a child shows its parent's memory as its own.
        elif resident and fields != read.get(parents[pid]):
            total += _share(fields)
    return total


def _machine() -> int:
    fields = _fields("/proc/meminfo") if LINUX else {}
    return fields.get(b"AnonPages:", 0) + fields.get(b"Shmem:", 0)


def _share(fields: Fields) -> int:
    """Heap, stacks and shared mappings. Mapped files are left out, since the system can drop their pages."""
    return fields.get(b"Pss:", 0) - fields.get(b"Pss_File:", 0) + fields.get(b"SwapPss:", 0)


def _resident(pid: int) -> int:
    sizes = processes.read_proc(f"/proc/{pid}/statm").split()
    return int(sizes[1]) * mmap.PAGESIZE if sizes else 0


def _fields(path: str) -> Fields:
    rows = map(bytes.split, processes.read_proc(path).splitlines())
    return {row[0]: int(row[1]) << 10 for row in rows if row[2:] == [b"kB"]}


def _from_ps(own: bool) -> int:
    """These systems have only resident sizes, in which shared pages count for each process."""
    import subprocess

    rows = []
    with contextlib.suppress(OSError, ValueError):
        listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,rss="], capture_output=True).stdout
        rows = [tuple(map(int, row.split())) for row in listing.splitlines()]
    family = [os.getpid()]
    for parent in family:
        family += [pid for pid, above, _ in rows if above == parent]
    return sum(size << 10 for pid, _, size in rows if pid in family[not own :])
