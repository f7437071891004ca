"""Let a test skip its sleeps, with the clocks moving on as if it had not."""

import _thread
import contextlib
import functools
import selectors
import sys
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from ..blame import TRUSTED
from ..guard import Guard
from .sources import Sources

CLOCKS = ("time", "monotonic", "perf_counter")
# These read a clock that cannot be moved.
TRUE_CLOCKS = frozenset({*CLOCKS, *(f"{name}_ns" for name in CLOCKS), "now", "utcnow", "today", "strftime"})


class VirtualTime:
    def __init__(self, sources: Sources, guard: Guard) -> None:
        self._sources, self._guard = sources, guard
        self.skipped = 0.0  # seconds, in all
        self.watching = False  # whether to look out for the next field, which is slow
        self.saw_true_clock = False

    @contextlib.contextmanager
    def skipping(self) -> Iterator[None]:
        own_select = selectors.DefaultSelector.select
        for namespace, name, true, virtual in self._places:
            if namespace.get(name) is true:
                namespace[name] = virtual
        selectors.DefaultSelector.select = self._selecting(own_select)  # type: ignore[method-assign,assignment]
        if self.watching:
            sys.setprofile(self._on_call)
        try:
            yield
        finally:
            sys.setprofile(None)
            selectors.DefaultSelector.select = own_select  # type: ignore[method-assign]
            for namespace, name, true, virtual in self._places:
                if namespace.get(name) is virtual:
                    namespace[name] = true

    @functools.cached_property
    def _places(self) -> list[tuple[dict[str, Any], str, Any, Any]]:
        """Where `time` and the project's modules hold the true functions."""
        virtual = {id(time.sleep): self._sleeping(time.sleep)}
        for name in CLOCKS:
            for clock, scale in ((getattr(time, name), 1), (getattr(time, f"{name}_ns"), 10**9)):
                virtual[id(clock)] = self._shifted(clock, scale)
        modules = [time, *self._sources.modules()]
        return [
            (vars(module), name, value, virtual[id(value)])
            for module in modules
            for name, value in vars(module).items()
            if id(value) in virtual
        ]

    def _is_alone(self) -> bool:
        """Otherwise the test may be giving another thread or process time to work."""
        return not (_thread._count() or self._guard.started_process)

    def _shifted(self, clock: Callable[[], Any], scale: int) -> Callable[..., Any]:
        return lambda: (now := clock()) + type(now)(self.skipped * scale)

    def _sleeping(self, true: Callable[[float], None]) -> Callable[[float], None]:
        def sleep(seconds: float) -> None:
            if type(seconds) in (int, float) and seconds > 0 and self._is_alone():
                self.skipped += seconds
            else:
                true(seconds)

        return sleep

    def _selecting(self, true: Callable[[Any, float | None], Any]) -> Callable[[Any, float | None], Any]:
        """This is where asyncio sleeps."""

        def select(selector: Any, timeout: float | None = None) -> Any:
            if not timeout or timeout < 0 or not self._is_alone():
                return true(selector, timeout)
            if not (ready := true(selector, 0)):
                self.skipped += timeout
            return ready

        return select

    def _on_call(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and getattr(function, "__name__", "") in TRUE_CLOCKS:
            self.saw_true_clock |= str(frame.f_globals.get("__name__")).partition(".")[0] not in TRUSTED
