"""Serve the controller's requests, and replace the runner when a candidate takes it down."""

from __future__ import annotations

import contextlib
import functools
import gc
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

from . import mirror, wire
from .blame import Blame
from .guard import Guard
from .mirror import Mirror
from .system import kernel, namespaces, portable, processes, resources
from .wire import Handler, Item, Items, Parameters, Result, Results, Task

POLL_SECONDS = 0.02
FLUSH_SECONDS = 0.008  # results not yet sent when a runner dies are computed again
# Wall time only backs up the CPU timer, against sleeping, so it leaves room for a busy machine.
WALL_FACTOR, WALL_SLACK_SECONDS = 2.0, 0.25
REPORT_SECONDS = 2.0  # to find out who broke the runner
BROKEN = math.inf  # the deadline that a runner leaves behind when it cannot go on
OVERGROWN = "what the code imports, or starts as it is imported, took more memory than --memory allows"


def supervise(
    start: Callable[[], processes.Forked | processes.Spawned],
    replies: int,
    cell: memoryview[float] | None,
    watch: resources.MemoryWatch,
    dismissed: Callable[[], bool] = lambda: False,
    flooded: Callable[[], bool] = lambda: False,
) -> None:
    """Keep one child running and report each death. Without a cell, stop at the first."""
    spare = frozenset(processes.children())
    while True:
        child, overgrown = start(), False
        while (cause := child.wait(POLL_SECONDS)) is None:
            if dismissed():
                child.kill()
                return
            deadline = cell[wire.DEADLINE] if cell is not None else 0
            late, overgrown = 0 < deadline < time.monotonic(), watch.exceeded()
            if late or overgrown or (deadline and flooded()):
                child.kill()
                cause = wire.OUT_OF_TIME if late else wire.OUT_OF_ROOM
                break
        processes.end_descendants(spare)
        loading = cell is None or cell[wire.REQUEST] == wire.IDLE
        if overgrown and (loading or watch.exceeded(afresh=True)):  # no candidate is to blame
            wire.send(replies, wire.Failure(OVERGROWN, ours=False, fatal=True))
            return
        if cell is None or loading or dismissed():
            return
        if cell[wire.DEADLINE] == BROKEN:
            cause = wire.BROKE
        processes.make_blocking(replies)
        wire.send(replies, wire.Death(int(cell[wire.REQUEST]), int(cell[wire.ITEM]), cause))
        cell[wire.REQUEST], cell[wire.DEADLINE] = wire.IDLE, 0


class Server:
    """A host's surroundings: its context, its scratch area, its clock and the controller's pipes."""

    def __init__(self, folder: str, context: wire.Context, private: namespaces.Private) -> None:
        self.context = context
        self.tmp = os.path.join(folder, "tmp")
        self.private = os.path.join(folder, "private")
        self.mirror = Mirror(context.root, os.path.join(folder, "work"), context.copy)
        self.cell = wire.open_cell(folder)
        writable = [self.tmp, self.private, *context.writable]
        self.guard = Guard(self.mirror, self.cell, writable, context.network, private)
        self.forks = not portable()  # whether `serve` forks its runners
        self.spent = False  # set when only a new runner can restore a clean state
        # The kernel then kills us after so many CPU seconds, in native code too.
        self._alarm = functools.partial(signal.setitimer, signal.ITIMER_PROF) if self.forks else None
        self._requests, self._replies = processes.put_aside(os.dup(0)), processes.put_aside(os.dup(1))
        self._pipes = self._identify_pipes()
        self.null = processes.put_aside(os.open(os.devnull, os.O_RDWR))
        for fd in (0, 1, 2):
            os.dup2(self.null, fd)

    def turn_to(self, item: int) -> None:
        """From now on, this item takes the blame if the runner dies."""
        self.cell[wire.ITEM] = item

    def each(
        self, task: Task[Parameters, Item, Result], work: Callable[[Parameters, Item], Result]
    ) -> Handler:
        """For a task whose items have nothing to do with each other."""

        def handle(parameters: Parameters, items: Items[Item]) -> Results[Result]:
            for number, item in items:
                self.turn_to(number)
                result = work(parameters, item)
                self.disarm()
                yield number, result

        return task.by(handle)

    def arm(self, seconds: float) -> None:
        """User code is about to run, and may take so long."""
        self.cell[wire.DEADLINE] = time.monotonic() + WALL_FACTOR * seconds + WALL_SLACK_SECONDS
        if self._alarm:
            self._alarm(seconds)

    def disarm(self) -> None:
        self.cell[wire.DEADLINE] = 0
        if self._alarm:
            self._alarm(0)

    def cap(self, more: int) -> None:
        """Let this process and its descendants grow by so many bytes, all together."""
        resources.cap(more)
        active, self.guard.active = self.guard.active, False  # measuring may start a program
        # A fork comes to copy the objects that it reads.
        self.cell[wire.MEMORY] = 2 * resources.taken() + more
        self.guard.active = active

    def report_progress(self, done: int) -> None:
        with contextlib.suppress(OSError):  # a fork of the program's has no pipe
            wire.send(self._replies, wire.Progress(done))

    def report_failure(self, ours: bool | None = None, fatal: bool = True) -> None:
        """Report the exception in hand. Until candidates have run, all but the system's are ours."""
        import traceback

        if ours is None:
            ours = not isinstance(sys.exc_info()[1], OSError | MemoryError)
        wire.send(self._replies, wire.Failure(traceback.format_exc(), ours, fatal))

    def serve(self, open_tasks: Callable[[], Iterable[Handler]]) -> None:
        """Answer requests for ever. Each new runner calls open_tasks once."""
        self.guard.settle()
        self.cap(self.context.memory)  # what the host has loaded is not charged to candidates
        self._folder = os.getcwd()
        self._blame = Blame()
        if self.forks:
            self._fork_runners(lambda: self._answer(open_tasks))
        else:
            self._answer(open_tasks)

    def load_in_runners(self, load: Callable[[], None]) -> None:
        """For what would not survive a fork. `load` ends by calling `serve`."""

        def runner() -> None:
            self.forks = False
            self.cap(self.context.memory)
            self._clear_up()
            self.guard.start_afresh()
            load()

        self._folder = os.getcwd()
        self._fork_runners(runner) if self.forks else runner()

    def _fork_runners(self, work: Callable[[], None]) -> None:
        def runner() -> None:
            kernel.confine(self.guard.writable)  # a domain of its own, so it cannot signal the host
            work()

        gc.collect()  # frozen garbage would outlive the program's own `gc.collect()`
        gc.freeze()
        processes.adopt_orphans()
        self.guard.active = False  # the host runs no more user code, and must signal its runners
        self.cell[wire.WATCHED] = True
        watch = resources.MemoryWatch(lambda: self.cell[wire.MEMORY], own=True)
        supervise(lambda: processes.Forked(runner), self._replies, self.cell, watch)

    def _answer(self, open_tasks: Callable[[], Iterable[Handler]]) -> None:
        processes.after_fork(self._let_go)
        try:
            processes.make_blocking(self._requests)
            self.cell[wire.ITEM] = wire.IDLE
            self._clear_up()
            self.guard.start_afresh()
            tasks = dict(open_tasks())
            while not self.spent:
                request, name, parameters, items = wire.receive(self._requests)
                self.cell[wire.REQUEST], self.cell[wire.ITEM] = request, wire.IDLE
                self._stream(request, tasks[name](parameters, items))
            self.cell[wire.ITEM] = wire.IDLE
        except BaseException as error:
            if self.cell[wire.ITEM] != wire.IDLE:
                try:
                    self.arm(REPORT_SECONDS)
                    if self._blame.is_ours(error):
                        self.report_failure(ours=True, fatal=False)
                finally:
                    self.cell[wire.DEADLINE] = BROKEN
                return
            self.cell[wire.REQUEST] = wire.IDLE
            if not isinstance(error, EOFError | BrokenPipeError):
                self.report_failure()

    def _let_go(self) -> None:
        """A fork of the program's must not speak for the runner, nor stop its clock."""
        self.cell = memoryview(bytearray(wire.CELL_BYTES)).cast("d")
        self._requests = self._replies = -1
        self.guard.forked = True

    def _identify_pipes(self) -> list[tuple[int, int]]:
        return [(info.st_dev, info.st_ino) for info in map(os.fstat, (self._requests, self._replies))]

    def _send(self, request: int, ready: Items[Any]) -> None:
        if self._identify_pipes() != self._pipes:
            raise OSError("the program replaced a pipe")
        wire.send(self._replies, wire.Answer(request, ready))

    def _clear_up(self) -> None:
        """Remove the files that an earlier runner wrote before it died."""
        if self.cell[wire.LITTERED]:
            self.guard.active = False
            self.mirror.lay_out()
            mirror.empty(self.tmp)
            self.cell[wire.LITTERED] = False
        with contextlib.suppress(OSError):
            os.chdir(self._folder)  # an earlier runner may have replaced the folder that this one inherited

    def _stream(self, request: int, results: Results[Any]) -> None:
        ready = []
        due = time.monotonic() + FLUSH_SECONDS
        for result in results:
            ready.append(result)
            if self.spent:
                break
            if time.monotonic() > due:
                self._send(request, ready)
                ready = []
                due = time.monotonic() + FLUSH_SECONDS
        if ready:
            self._send(request, ready)
