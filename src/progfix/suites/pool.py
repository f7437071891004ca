"""Long-lived workers, and the recovery of work from those that die."""

import contextlib
import functools
import itertools
import math
import os
import queue
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.options import Options
from progfix.worker import mirror, wire
from progfix.worker.system import kernel, processes
from progfix.worker.verdicts import ENDLESS, Measure, Verdict
from progfix.worker.wire import LIMIT, RAISED, RUN, WRONG, Item, Parameters, Result

BOOT = Path(wire.__file__).with_name("boot.py")
INTERPRETERS = ("bin/python", "Scripts/python.exe", "python.exe")  # the last is conda's, on Windows
STARTED_AT_ONCE = 2  # more start as work queues up, so that an easy repair is cheap on a large machine
STOP_SECONDS, END_POLL_SECONDS = 1.5, 0.001
LAST_WORDS_BYTES = 4000
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
UNENFORCED = (
    "The kernel cannot confine the code under test here, so audit hooks do: they stop accidents, not attacks."
)


@dataclass(frozen=True)
class Died:
    """Stands for the result of an item that took its runner down."""

    cause: str

    @property
    def timed_out(self) -> bool:
        """It met a limit, on time or on memory."""
        return self.cause in (wire.OUT_OF_TIME, wire.OUT_OF_ROOM)

    @property
    def measure(self) -> Measure:
        return ENDLESS if self.timed_out else ENDLESS._replace(status=RAISED)


class WorkerLost(InputError):
    """A whole worker ended, which no candidate can cause."""


class WorkerVanished(WorkerLost):
    """It ended without a word, as when something that it imports calls `os._exit`."""


class InternalError(RuntimeError):
    """A fault of progfix's own in a worker. The message ends with the worker's traceback."""

    def __init__(self, traceback: str) -> None:
        cause = traceback.strip().splitlines()[-1]
        super().__init__(f"internal error in a worker of progfix, not in your code: {cause}\n{traceback}")


def confinement_notes() -> tuple[str, ...]:
    return () if kernel.landlock_abi() else (UNENFORCED,)


def common_context(kind: str, root: Path, copy: bool, options: Options, settings: object) -> wire.Context:
    writable = [os.path.realpath(options.at(path)) for path in options.allow_write]
    concealed = tuple(os.path.realpath(options.at(path)) for path in options.concealed)
    readable = (*map(str, options.allow_read), *os.environ.get("PYTHONPATH", "").split(os.pathsep))
    memory, network = options.memory << 20, options.allow_network
    return wire.Context(kind, str(root), copy, memory, network, writable, settings, concealed, readable)


def interpreter(python: str | Path | None, folder: Path = Path()) -> str:
    """The interpreter that --python names: an environment's folder, or else a file or a command."""
    if python is None:
        return sys.executable
    given = os.path.join(folder.absolute(), python)
    inside = [os.path.join(given, name) for name in INTERPRETERS]
    for choice in (*inside, given if os.path.dirname(python) else os.fspath(python)):
        if found := shutil.which(choice):
            return os.path.abspath(found)  # not resolved: a venv's python is a link to the base one
    raise InputError(f"--python: {python} is not an interpreter or a virtual environment")


class Worker:
    def __init__(self, python: str, context: bytes, environment: Mapping[str, str]) -> None:
        self._python = python
        self._folder = folder = Path(tempfile.mkdtemp(prefix="progfix-")).resolve()
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder / "tmp"))
        try:
            for name in ("work", "tmp", "private"):
                (folder / name).mkdir()
            (folder / "context").write_bytes(context)
            (folder / "cell").write_bytes(struct.pack("7d", wire.IDLE, wire.IDLE, 0, 0, 0, math.inf, 0))
            self._process: Any = subprocess.Popen(
                [python, BOOT, folder, str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                env={**ONE_THREAD, **os.environ, **temporary, **environment},
                **processes.own_group(),
            )
        except BaseException as error:
            mirror.remove(str(folder))
            if isinstance(error, OSError):
                raise WorkerLost(f"a worker under {python} could not start: {error.strerror}") from None
            raise
        self._requests = itertools.count(1)
        self.done = 0  # items of the batch in hand
        self.dismissed = False
        self._unused = True  # whether the runner has yet to run anything

    def run(self, task: str, parameters: Any, items: Sequence[Any]) -> list[Any]:
        """One result for each item: the task's own, or Died."""
        results: dict[int, Any] = {}
        size, self.done = len(items), 0
        try:
            while pending := [(index, item) for index, item in enumerate(items) if index not in results]:
                sent = pending[:size]
                if self._exchange(wire.Request(next(self._requests), task, parameters, sent), results):
                    size *= 2
                else:
                    size = max(len(sent) // 2, 1)
        except EOFError:
            raise self._loss() from None
        return [results[index] for index in range(len(items))]

    def _exchange(self, request: wire.Request, results: dict[int, Any]) -> bool:
        """False if the runner broke, and only a smaller request to a new one can tell which item did it."""
        known, sent = len(results), request.items
        alone, self._unused = self._unused and len(sent) == 1, False
        with contextlib.suppress(OSError):  # it may have left a reason before it ended
            wire.send(self._process.stdin.fileno(), request)
        while len(results) < known + len(sent):
            match wire.receive(self._process.stdout.fileno()):
                case wire.Answer(request.number, answers):
                    results.update(answers)
                    self.done = len(results)
                case wire.Progress(done):
                    self.done = done
                case wire.Failure(traceback, ours=True, fatal=fatal) if fatal or alone:
                    raise InternalError(traceback)
                case wire.Failure(traceback, fatal=True):
                    cause = traceback.strip().splitlines()[-1]
                    raise WorkerLost(f"a worker under {self._python} failed: {cause}")
                case wire.Death(request.number, item, cause):
                    self._unused = True
                    if cause == wire.BROKE and not alone:
                        return False
                    if item != wire.IDLE and item not in results:
                        results[item] = Died(cause)
                    elif len(results) == known:  # someone must take the blame, or this would never end
                        results[sent[0][0]] = Died(cause)
                    break
        return True

    def _loss(self) -> WorkerLost:
        said = self._process.stderr.read(LAST_WORDS_BYTES).decode(errors="replace").strip().splitlines()
        error, why = (WorkerLost, f": {said[-1]}") if said else (WorkerVanished, "")
        return error(f"a worker under {self._python} ended{why}; it needs Python 3.10 or later")

    def dismiss(self) -> None:
        self.dismissed = True
        with contextlib.suppress(OSError):
            (self._folder / "stop").touch()

    def hang_up(self) -> None:
        """An idle worker ends at once on this. It is not for one that another thread may write to."""
        self.dismiss()
        self._process.stdin.close()

    def await_end(self, deadline: float) -> None:
        """A supervisor that is slow goes on cleaning up alone. A process that never became one is killed."""
        while self._process.poll() is None:
            if time.monotonic() < deadline:
                time.sleep(END_POLL_SECONDS)
            elif (self._folder / "guarded").exists() or not (self._folder / "context").exists():
                return
            else:
                processes.kill_group(self._process.pid)
                self._process.wait()
        mirror.remove(str(self._folder))  # in case it never got as far as to clean up

    def end(self, deadline: float) -> None:
        self.hang_up()
        self.await_end(deadline)
        self._process.stdout.close()
        self._process.stderr.close()


class Pool:
    def __init__(
        self, python: str, context: wire.Context, environment: Mapping[str, str], size: int, clock: Clock
    ) -> None:
        self._settings = (python, wire.dumps(context), environment)
        self.size, self._clock = size, clock
        self._lock = threading.Lock()
        self._closed = False
        self._idle = [Worker(*self._settings) for _ in range(min(size, STARTED_AT_ONCE))]
        self._busy: set[Worker] = set()  # a thread waits on each, dismissed or not
        self._waiting: queue.PriorityQueue[Any] = queue.PriorityQueue()
        self._order = itertools.count()
        self._threads = ThreadPoolExecutor(size)

    def run(
        self,
        task: wire.Task[Parameters, Item, Result],
        parameters: Parameters,
        batches: Iterable[Sequence[Item]],
    ) -> Iterator[Result | Died]:
        """Start on every batch now, and yield the results of their items in order."""
        futures: list[Future[list[Any]]] = []
        for batch in batches:
            futures.append(Future())
            work = functools.partial(self._run, task.name, parameters, batch)
            self._waiting.put((task.waits, next(self._order), futures[-1], work))
            self._threads.submit(self._take_next)
        return self._collect(futures)

    def _take_next(self) -> None:
        *_, future, work = self._waiting.get_nowait()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    def _collect(self, futures: list[Future[list[Any]]]) -> Iterator[Any]:
        try:
            for future in futures:
                while not (future.done() or wait([future], self._clock.wait).done):
                    self._clock.tick(sum(worker.done for worker in list(self._busy) if not worker.dismissed))
                    self._clock.check()
                yield from future.result()
        except CancelledError:
            raise OutOfTime from None
        finally:
            for future in futures:
                future.cancel()

    def _run(self, task: str, parameters: Any, batch: Sequence[Any]) -> list[Any]:
        with self._lock:
            if self._closed:
                raise OutOfTime
            worker = self._idle.pop() if self._idle else Worker(*self._settings)
            self._busy.add(worker)
        results = None
        try:
            results = worker.run(task, parameters, batch)
            return results
        finally:
            with self._lock:
                wanted = results is not None and not worker.dismissed
                self._busy.discard(worker)
                if wanted:
                    self._idle.append(worker)
            if not wanted:
                worker.end(time.monotonic() + STOP_SECONDS)

    def abandon(self) -> None:
        """End the workers that are busy with results that nobody waits for any more."""
        for *_, future, _ in list(self._waiting.queue):
            future.cancel()
        with self._lock:
            for worker in self._busy:
                worker.dismiss()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self.abandon()
        with self._lock:
            idle, self._idle = self._idle, []
            busy = list(self._busy)
        deadline = time.monotonic() + STOP_SECONDS
        for worker in idle:
            worker.hang_up()  # so that they all clean up at once
        for worker in idle:
            worker.end(deadline)
        for worker in busy:
            worker.await_end(deadline)
        self._threads.shutdown(cancel_futures=True)


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def verdict(reply: Verdict | Died) -> Verdict:
    return Verdict(LIMIT if reply.timed_out else WRONG, RUN) if isinstance(reply, Died) else reply
