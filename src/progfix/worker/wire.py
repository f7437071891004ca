"""What the controller and a worker say to each other: frames of plain data, and a shared cell."""

from __future__ import annotations

import marshal
import mmap
import os
from typing import Any

MARSHAL_VERSION = 4  # the newest format that every supported interpreter reads
CELL_BYTES = 32
REQUEST, ITEM, DEADLINE, LITTERED = range(4)  # the cell's fields
IDLE = -1

# How a case ended.
PASSED, WRONG, RAISED, LIMIT = "passed", "wrong", "raised", "limit"
# A verdict may also say that the candidate does not compile.
INVALID = "invalid"
# How a verdict was reached.
RUN, MERGED, RULED_OUT = "run", "merged", "ruled out"
# Why a runner died, when it was not a crash.
OUT_OF_TIME = "ran out of time"


def dumps(value: Any) -> bytes:
    return marshal.dumps(value, MARSHAL_VERSION)


def send(fd: int, message: Any) -> None:
    body = dumps(message)
    pending = memoryview(len(body).to_bytes(8, "little") + body)
    while pending:
        pending = pending[os.write(fd, pending) :]


def receive(fd: int) -> Any:
    """Read one frame and not a byte more, so that the next runner can go on from here."""
    return marshal.loads(_read(fd, int.from_bytes(_read(fd, 8), "little")))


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
