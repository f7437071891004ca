"""What the controller and a worker say to each other: frames of plain data, and a shared cell."""

from __future__ import annotations

import marshal
import mmap
import os
from typing import Any

MARSHAL_VERSION = 4  # the newest format that every supported interpreter reads
MARK = b"\xf7progfix"  # starts each frame, so that what else reaches a pipe can be skipped
CELL_BYTES = 48
REQUEST, ITEM, DEADLINE, LITTERED, FORKS, MEMORY = range(6)  # the cell's fields
IDLE = -1

# How a case ended.
PASSED, WRONG, RAISED, LIMIT = "passed", "wrong", "raised", "limit"
# A verdict may also say that the candidate does not compile.
INVALID = "invalid"
# How a verdict was reached.
RUN, MERGED, RULED_OUT = "run", "merged", "ruled out"
# Why a runner died, when it was not a crash.
OUT_OF_TIME, OUT_OF_ROOM = "ran out of time", "took too much memory or printed too much"
# Our own code failed after user code had run, which need not have been the last item's.
BROKE = "broke the process that ran it"


def dumps(value: Any) -> bytes:
    return marshal.dumps(value, MARSHAL_VERSION)


def send(fd: int, message: Any) -> None:
    body = dumps(message)
    pending = memoryview(MARK + len(body).to_bytes(8, "little") + body)
    while pending:
        pending = pending[os.write(fd, pending) :]


def receive(fd: int) -> Any:
    """Read one frame and not a byte more, so that the next runner can go on from here."""
    head = _read(fd, len(MARK) + 8)
    while not head.startswith(MARK):
        skipped = head.find(MARK[:1], 1) % (len(head) + 1)
        head = head[skipped:] + _read(fd, skipped)
    return marshal.loads(_read(fd, int.from_bytes(head[len(MARK) :], "little")))


def _read(fd: int, count: int) -> bytes:
    parts = []
    while count:
        part = os.read(fd, min(count, 1 << 20))
        if not part:
            raise EOFError
        parts.append(part)
        count -= len(part)
    return b"".join(parts)


def open_cell(folder: str) -> memoryview[float]:
    """Where a runner notes what it is doing, so that its death can be blamed on one item."""
    with open(os.path.join(folder, "cell"), "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), CELL_BYTES)).cast("d")
