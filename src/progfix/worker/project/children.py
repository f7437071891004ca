"""See which lines of the source a test runs in Python processes that it starts, or forks."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from ..system import processes
from . import child_tracer
from .messages import Place
from .sources import Sources

_tracing: list[tuple[str, str]] = []  # the log and the prefix, while a test is traced
processes.after_fork(lambda: child_tracer.trace(*_tracing[0]) if _tracing else None)


@contextlib.contextmanager
def traced_children(folder: str, copy: str, sources: Sources) -> Iterator[list[Place]]:
    """The list is filled on the way out. Meanwhile our `sitecustomize` stands in for any of the user's."""
    log = os.path.join(folder, "lines")
    os.makedirs(folder, exist_ok=True)
    _tracing.append((log, copy + os.sep))
    with (
        open(child_tracer.__file__, "rb") as ours,
        open(os.path.join(folder, "sitecustomize.py"), "wb") as file,
    ):
        file.write(ours.read() + f"trace{_tracing[0]!a}\n".encode())
    visits: list[Place] = []
    path = os.environ.get("PYTHONPATH", "")
    os.environ["PYTHONPATH"] = folder + os.pathsep + path
    try:
        yield visits
    finally:
        _tracing.clear()
        os.environ["PYTHONPATH"] = path
        with open(log, "a+b") as file:
            file.seek(0)
            rows = [os.fsdecode(row).partition(" ") for row in file.read().splitlines()]
            file.truncate(0)
        visits += [(name, int(line)) for line, _, where in rows if (name := sources.name(where))]
