"""Limits on memory and file size, where the system offers them."""

import _thread
import contextlib
import math
import mmap
import os
import sys
import time
from collections.abc import Callable

from . import LINUX, WINDOWS, portable, processes

if sys.platform != "win32":
    import resource

FILE_BYTES = 64 << 20  # ends a flood of output long before the disk is full
USUAL_STACK_BYTES = 8 << 20
ALL_STACKS_BYTES = 16 << 30  # 2,048 usual stacks; this ends code that starts threads without end


_allowed = 0  # bytes of data, besides the stacks of threads

# Measuring takes about 10 ms for each gigabyte, so it waits until the machine's own use has risen.
LONGEST_WAIT_SECONDS = 1.0 if LINUX else 0.2  # other systems do not say, and other programs may free as much
LEAST_REST, USUAL_REST = 3, 100  # times as long as the last measurement took

Fields = dict[bytes, int]


def cap(memory_bytes: int) -> None:
    """Let this process grow by memory_bytes. A lower cap can be raised again later.

    Only writable memory counts, since allocators and other languages' runtimes reserve far more.
    This stops one large request at once. The sum over processes, stacks and mappings is `MemoryWatch`'s job.
    """
    global _allowed
    if portable():
        return
    with open("/proc/self/statm") as statm:
        _allowed = int(statm.read().split()[5]) * resource.getpagesize() + memory_bytes
    _limit(resource.RLIMIT_DATA, _allowed)
    _limit(resource.RLIMIT_FSIZE, FILE_BYTES)
    _limit(resource.RLIMIT_CORE, 0)


def make_room(threads: int) -> None:
    """A thread's stack counts in full though little of it is touched, so the cap makes room for it."""
    if not _allowed:
        return
    _thread.stack_size(chosen := _thread.stack_size())  # asking resets it
    each = chosen or max(resource.getrlimit(resource.RLIMIT_STACK)[0], USUAL_STACK_BYTES)
    _limit(resource.RLIMIT_DATA, _allowed + min(threads * each, ALL_STACKS_BYTES))


def _limit(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


class MemoryWatch:
    """Watches what a process and all its descendants take together. Pages that forks share count once.

    It looks from outside, so starting a process costs nothing more.
    """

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
