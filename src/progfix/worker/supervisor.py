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
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any, cast

from . import mirror, survey, wire
from .server import Server, supervise
from .system import kernel, namespaces, portable, processes, resources
from .system.gate import Gate

if sys.platform != "win32":
    import fcntl

LOCK = "supervisor.lock"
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
    claim(folder)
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
                sweep(folder)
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
    sweep(folder)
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


def claim(folder: str) -> None:
    """Tell the controller that we will clean up, and other runs that the folder is in use."""
    with contextlib.suppress(OSError):
        os.mkdir(os.path.join(folder, "guarded"))
        if sys.platform != "win32":
            # It gets its name only once it is locked. The lock lasts as long as this process.
            draft = os.path.join(folder, "guarded", LOCK)
            fcntl.flock(processes.put_aside(os.open(draft, os.O_CREAT | os.O_RDWR)), fcntl.LOCK_EX)
            os.rename(draft, os.path.join(folder, LOCK))


def sweep(folder: str) -> None:
    """Remove the folders beside ours whose supervisors were themselves killed."""
    if sys.platform == "win32":
        return
    for entry in survey.listing(os.path.dirname(folder)):
        if entry.name.startswith(mirror.WORKER_PREFIX) and entry.path != folder:
            with contextlib.suppress(OSError):
                if entry.is_dir(follow_symlinks=False) and entry.stat().st_uid == os.geteuid():
                    with open(os.path.join(entry.path, LOCK), "r+b") as lock:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        mirror.remove(entry.path)


class Redirect:
    """A finder that moves into the copy what those behind it find, by an editable install or a path."""

    def __init__(self, copy: mirror.Mirror) -> None:
        self._mirror = copy

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] == __package__:  # the project may be progfix itself
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                return self._moved(spec)
        return None

    def _moved(self, spec: ModuleSpec) -> ModuleSpec | None:
        if type(spec.loader) is not SourceFileLoader or not mirror.beneath(
            spec.origin or "", self._mirror.origin
        ):
            return spec
        copy = self._mirror.stand_in(str(spec.origin))
        # An environment inside the project is only linked, and keeps its own path.
        if os.path.isfile(copy) and mirror.beneath(os.path.realpath(copy), self._mirror.top):
            return spec_from_file_location(spec.name, copy)
        return spec
