"""A worker's first process: it starts the host, and cleans up however the controller ends."""

import contextlib
import functools
import gc
import importlib
import math
import os
import signal
import site
import sys
from collections.abc import Iterator, Sequence
from typing import Any, cast

from . import mirror, scratch, survey, wire
from .redirect import Redirect
from .server import Server, supervise
from .system import kernel, namespaces, portable, processes, resources
from .system.gate import Gate

REMOVALS = 3  # the controller may add its "stop" file while the folder is being removed


SYSTEM = "/bin /sbin /usr /lib /lib32 /lib64 /etc /opt /nix /gnu /dev /proc /sys /System /Library".split()


def main(folder: str, role: str) -> None:
    """The role is "host", or the controller's process id."""
    if role == "host":
        _host(folder, _context(folder), namespaces.Private(), 0)
        os._exit(0)
    stop_signals: list[int] = []
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: stop_signals.append(number))
    scratch.claim(folder)
    try:
        controller_gone = processes.parent_watch(int(role))

        def dismissed() -> bool:
            return bool(stop_signals) or controller_gone() or os.path.exists(os.path.join(folder, "stop"))

        processes.adopt_orphans()
        cell = wire.open_cell(folder)
        shared: Any = cell.obj
        watch = resources.MemoryWatch(
            lambda: math.inf if cell[wire.WATCHED] else cell[wire.MEMORY], own=False
        )
        with contextlib.closing(shared), cell:  # Windows cannot delete a file that is mapped
            if portable():
                scratch.sweep(folder)
                start = functools.partial(processes.Spawned, [sys.executable, sys.argv[0], folder, "host"])
                supervise(start, 1, cell, watch, dismissed, lambda: _is_flooded(folder))
            else:  # the host watches its own runners; if it dies, the controller sees the pipe close
                supervise(lambda: _fork_host(folder, int(role)), 1, None, watch, dismissed)
    except Exception:
        sys.excepthook(*sys.exc_info())  # the controller quotes the last line
    finally:
        processes.end_descendants()
        for _ in range(REMOVALS):
            mirror.remove(folder)
        os._exit(0)


def _is_flooded(folder: str) -> bool:
    """A portable worker has no limit on the size of files."""
    with contextlib.suppress(OSError):
        return os.path.getsize(os.path.join(folder, "private", "stdout")) > resources.FILE_BYTES
    return False


def _context(folder: str) -> wire.Context:
    with open(os.path.join(folder, "context"), "rb") as file:
        return cast(wire.Context, wire.loads(file.read()))


def _fork_host(folder: str, controller: int) -> processes.Forked:
    context = _context(folder)
    shared_memory = os.path.realpath(namespaces.SHARED_MEMORY)
    needed = (folder, context.root, sys.prefix, *context.writable)
    in_use = any(mirror.beneath(path, shared_memory) for path in needed)
    private = namespaces.enter(not context.network, None if in_use else context.memory)
    ours = (folder, *context.writable, *private.devices)
    gate = Gate(context.network, private.network, lambda path: any(mirror.beneath(path, at) for at in ours))

    def work() -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        gate.leave()
        _host(folder, context, private, controller)

    host = processes.Forked(work)
    gate.keep()
    scratch.sweep(folder)
    return host


def _host(folder: str, context: wire.Context, private: namespaces.Private, controller: int) -> None:
    server = Server(folder, context, private)
    try:
        host = importlib.import_module(f"{__package__}.{context.kind}.host")
        sys.dont_write_bytecode = True
        server.mirror.lay_out()
        namespaces.shorten_temporary(server.tmp, private)
        if context.concealed:
            server.guard.readable = _readable(folder, context)
            kernel.confine_reading(server.guard.readable)
        kernel.confine(server.guard.writable, sockets=not context.network)
        kernel.drop_privileges()
        kernel.mend_renames()
        if context.copy:
            sys.meta_path.insert(0, Redirect(server.mirror))
        server.cap(context.memory)
        server.guard.install(controller)
        gc.enable()
        host.main(server, context.settings)
    except BaseException:
        server.report_failure()


def _readable(folder: str, context: wire.Context) -> list[str]:
    """What a submission may read, as real paths with all that is beneath them. `folder` is the worker's."""
    interpreter = (sys.prefix, sys.base_prefix, sys.exec_prefix, site.getusersitepackages(), *sys.path)
    own = (os.path.dirname(__file__), folder, context.root, *context.writable, *context.readable)
    roots = {os.path.realpath(path) for path in (*SYSTEM, *interpreter, *own) if os.path.exists(path)}
    concealed = [*context.concealed, os.path.dirname(folder)]  # other workers hold the answers
    return [path for root in sorted(roots) for path in _around(root, concealed)]


def _around(path: str, concealed: Sequence[str]) -> Iterator[str]:
    within = [each for each in concealed if mirror.beneath(each, path)]
    if not within:
        yield path
    elif path not in within:
        for entry in survey.listing(path):
            # Caches, version control and editors keep copies of a file beside it.
            if not (entry.is_symlink() or entry.name.startswith(".") or entry.name in survey.CACHES):
                yield from _around(entry.path, within)
