"""A worker's first process: it starts the host, and cleans up however the controller ends."""

from __future__ import annotations

import contextlib
import importlib
import os
import signal
import sys

from . import mirror, wire
from .server import Server, supervise
from .system import kernel, portable, processes, resources


def main(folder: str, role: str) -> None:
    """The role is "host", or the controller's process id."""
    if role == "host":
        _host(folder)
        os._exit(0)
    with contextlib.suppress(OSError):
        os.mkdir(os.path.join(folder, "guarded"))  # tells the controller that we will clean up
    stop_signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stop_signals.append(number))
    controller_gone = processes.parent_watch(int(role))

    def dismissed() -> bool:
        return bool(stop_signals) or controller_gone() or os.path.exists(os.path.join(folder, "stop"))

    def start() -> processes.Forked | processes.Spawned:
        if portable():
            return processes.Spawned([sys.executable, sys.argv[0], folder, "host"])
        return processes.Forked(lambda: _host(folder))

    processes.adopt_orphans()
    try:
        if portable():
            cell = wire.open_cell(folder)
            watch = resources.Watch(int(cell[wire.MEMORY]), os.path.join(folder, "private", "stdout"))
            supervise(start, 1, cell, dismissed, watch.exceeded)
        else:  # the host watches its own runners; if it dies, the controller sees the pipe close
            supervise(start, 1, None, dismissed)
    finally:
        processes.end_descendants()
        mirror.remove(folder)
        os._exit(0)


def _host(folder: str) -> None:
    with open(os.path.join(folder, "context"), "rb") as file:
        context: wire.Context = wire.loads(file.read())
    server = Server(folder, context)
    try:
        host = importlib.import_module(f"{__package__}.{context.kind}.host")
        sys.dont_write_bytecode = True
        server.mirror.lay_out()
        kernel.confine(server.guard.writable)
        if not context.network:
            kernel.deny_sockets()
        kernel.drop_privileges()
        resources.cap(context.memory)
        server.guard.install()
        host.main(server, context.settings)
    except BaseException:
        server.report_failure()
