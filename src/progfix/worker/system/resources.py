"""Limits on memory, file size and CPU time, where the system offers them."""

from __future__ import annotations

import _thread
import functools
import os
import signal
from collections.abc import Callable

from . import portable
from .processes import put_aside

FILE_BYTES = 64 << 20  # ends a flood of output long before the disk is full
USUAL_STACK_BYTES = 8 << 20
ALL_STACKS_BYTES = 16 << 30  # 2,048 usual stacks; this ends code that starts threads without end


_allowed = 0  # bytes of data, besides the stacks of threads


def cap(memory_bytes: int) -> None:
    """Let this process grow by memory_bytes. A lower cap can be raised again later.

    Only writable memory counts, since allocators and other languages' runtimes reserve far more.
    This stops one large request at once. The sum over processes, stacks and mappings is `memory`'s to watch.
    """
    global _allowed
    if portable():
        return
    import resource

    with open("/proc/self/statm") as statm:
        _allowed = int(statm.read().split()[5]) * resource.getpagesize() + memory_bytes
    _limit(resource.RLIMIT_DATA, _allowed)
    _limit(resource.RLIMIT_FSIZE, FILE_BYTES)
    _limit(resource.RLIMIT_CORE, 0)


def make_room(threads: int) -> None:
    """A thread's stack counts in full though little of it is touched, so the cap makes room for it."""
    if not _allowed:
        return
    import resource

    _thread.stack_size(chosen := _thread.stack_size())  # asking resets it
    each = chosen or max(resource.getrlimit(resource.RLIMIT_STACK)[0], USUAL_STACK_BYTES)
    _limit(resource.RLIMIT_DATA, _allowed + min(threads * each, ALL_STACKS_BYTES))


def _limit(limit: int, value: int) -> None:
    import resource

    hard = resource.getrlimit(limit)[1]
    resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def cpu_alarm() -> Callable[[float], object] | None:
    """A function that has the kernel kill us after so many CPU seconds, in native code too."""
    return None if portable() else functools.partial(signal.setitimer, signal.ITIMER_PROF)


def scratch_file(folder: str, name: str) -> int:
    """A descriptor of an empty file, in memory if possible."""
    if not portable() and hasattr(os, "memfd_create"):  # builds for an old C library lack it
        return put_aside(os.memfd_create(name))
    flags = os.O_RDWR | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
    return put_aside(os.open(os.path.join(folder, name), flags))


def _seek_and_read(fd: int, count: int, offset: int) -> bytes:
    os.lseek(fd, offset, os.SEEK_SET)
    return os.read(fd, count)


def _write_and_seek(fd: int, data: bytes, offset: int) -> int:
    """Like pwrite on a descriptor that stands at the offset."""
    written = os.write(fd, data)
    os.lseek(fd, offset, os.SEEK_SET)
    return written


read_at: Callable[[int, int, int], bytes] = _seek_and_read if portable() else os.pread
write_at: Callable[[int, bytes, int], int] = _write_and_seek if portable() else os.pwrite
