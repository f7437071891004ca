"""What is shown only on a terminal: the live status line and the diff's colours."""

from __future__ import annotations

import os
import shutil
import sys
import threading
import time

from progfix.core.events import Event
from progfix.report.text import printable

REDRAW_SECONDS = 0.1
_COLOURS = {"+++": "1", "---": "1", "@@": "36", "+": "32", "-": "31"}


class StatusLine:
    """One line of standard error, redrawn with the time while it has a text."""

    def __init__(self) -> None:
        self._text, self._started = "", time.monotonic()
        self._lock = threading.Lock()
        self._live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        if self._live:
            threading.Thread(target=self._tick, daemon=True).start()

    def follow(self, event: Event) -> None:
        tried = f"{event.effort.run + event.effort.merged:,} candidates tried, {event.passing} passing"
        self._text = {"running": "running the cases", "confirming": "confirming a patch"}.get(
            event.stage, tried
        )

    def clear(self) -> None:
        with self._lock:
            if self._text and self._live:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._text = ""

    def _tick(self) -> None:
        while True:
            with self._lock:
                if self._text:
                    line = f"{time.monotonic() - self._started:5.1f} s  {self._text}"
                    width = shutil.get_terminal_size().columns - 1
                    print(f"\r\x1b[K{line[:width]}", end="", file=sys.stderr, flush=True)
            time.sleep(REDRAW_SECONDS)


def print_diff(diff: bytes) -> None:
    """Exact bytes for a pipe; for a terminal, coloured text that cannot control it."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(diff)
    else:
        for line in printable(diff.decode(errors="replace")).splitlines():
            colour = next((code for mark, code in _COLOURS.items() if line.startswith(mark)), "")
            print(f"\x1b[{colour}m{line}\x1b[0m" if colour and not os.environ.get("NO_COLOR") else line)
    sys.stdout.flush()
