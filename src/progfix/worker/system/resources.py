"""Limits on memory, file size and CPU time, where the system offers them."""

from __future__ import annotations

import contextlib
import functools
import mmap
import os
import signal
import time
from collections.abc import Callable

from . import LINUX, WINDOWS, portable
from .processes import put_aside

FILE_BYTES = 64 << 20  # ends a flood of output long before the disk is full
PS_SECONDS = 0.2  # between two runs of ps, each of which costs some milliseconds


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


class Watch:
    """Stands in for `cap` in a portable worker, by looking at the runner from outside."""

    def __init__(self, memory_bytes: int, output: str) -> None:
        self._memory_bytes, self._output = memory_bytes, output
        self._next_ps = 0.0

    def exceeded(self, pid: int) -> bool:
        with contextlib.suppress(OSError, ValueError):
            return self._resident(pid) > self._memory_bytes or os.path.getsize(self._output) > FILE_BYTES
        return False

    def _resident(self, pid: int) -> int:
        if LINUX:
            with open(f"/proc/{pid}/statm") as statm:
                return int(statm.read().split()[1]) * mmap.PAGESIZE
        if WINDOWS or time.monotonic() < self._next_ps:
            return 0
        import subprocess

        self._next_ps = time.monotonic() + PS_SECONDS
        return int(subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True).stdout) << 10
