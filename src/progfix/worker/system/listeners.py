"""Find out from Linux's /proc who is listening at a local address."""

import contextlib
import os
from collections.abc import Iterator

from . import processes

LISTENING = "0A"  # a TCP socket's state
ROW_BYTES = 150  # to fill a larger buffer the kernel would search all its connections, for some 10 ms


def _rows(table: str, process: int | str) -> Iterator[list[str]]:
    with (
        contextlib.suppress(OSError),
        open(f"/proc/{process}/net/{table}", "rb", buffering=ROW_BYTES) as rows,
    ):
        rows.readline()
        yield from (os.fsdecode(row).split() for row in rows)


def waiting(process: int | str = "self") -> Iterator[tuple[int, str]]:
    """The port and inode of each socket that waits, in the network that a process sees."""
    for table in ("tcp", "tcp6", "udp", "udp6"):
        for row in _rows(table, process):
            if row[3] == LISTENING or table.startswith("udp"):
                yield int(row[1].rpartition(":")[2], 16), row[9]
            else:
                break  # connections follow the listeners


def at_port(port: int) -> set[str]:
    return next(({inode} for each, inode in waiting() if each == port), set())


def at_name(name: bytes, process: int | str = "self") -> set[str]:
    """The inodes of an abstract Unix socket, whose name starts with a zero byte."""
    shown = os.fsdecode(name.replace(b"\0", b"@")).split()
    return {row[6] for row in _rows("unix", process) if row[7:] == shown}


def held_beneath(inodes: set[str], ancestor: int) -> bool:
    """Whether the process, or one that descends from it, has any of the sockets open."""
    wanted = {f"socket:[{inode}]" for inode in inodes}
    newest_first = sorted(map(int, filter(str.isdigit, os.listdir("/proc"))), reverse=True)
    family = (pid for pid in newest_first if pid == ancestor or processes.descends(pid, ancestor))
    return any(not wanted.isdisjoint(_open_files(pid)) for pid in family)


def _open_files(pid: int) -> Iterator[str]:
    with contextlib.suppress(OSError):
        for fd in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                yield os.readlink(f"/proc/{pid}/fd/{fd}")
