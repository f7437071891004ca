"""What is shown while a repair or a batch runs, and the diff's colours."""

import os
import shutil
import sys
import threading
import time

from progfix.cli.common import say
from progfix.core.results import Event
from progfix.report.text import diagnosis, printable

REDRAW_SECONDS, LOG_SECONDS = 0.1, 15.0
WAIT_SECONDS = 3.0  # a repair that ends sooner needs nothing but its summary
_COLOURS = {"+++": "1", "---": "1", "@@": "36", "+": "32", "-": "31"}


class StatusLine:
    """Of standard error. A terminal has it redrawn; a log gets the diagnosis, and a line now and then."""

    def __init__(self) -> None:
        self.logged = False  # whether the diagnosis was, so that the summary need not repeat it
        self._doing, self._event = "", Event(stage="running")
        self._drawn, self._due, self._started = 0, LOG_SECONDS, time.monotonic()
        self._lock = threading.Lock()
        self._live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        threading.Thread(target=self._tick, daemon=True).start()

    def show(self, doing: str) -> None:
        self._doing = doing

    def follow(self, event: Event) -> None:
        tried = f"{event.effort.tried:,} edits tried, {event.passing} passing"
        doing = {"running": "running the cases", "confirming": "confirming a patch"}.get(event.stage, tried)
        if event.total:
            doing += f", at test {event.done + 1:,} of {event.total:,}"
        self._event, self._doing = event, doing

    def clear(self) -> None:
        with self._lock:
            self._doing = ""
            self._draw([])

    def _tick(self) -> None:
        while True:
            with self._lock:
                if self._doing:
                    self._update(self._event, time.monotonic() - self._started)
            time.sleep(REDRAW_SECONDS)

    def _update(self, event: Event, seconds: float) -> None:
        found = diagnosis(event.causes, event.ranking, event.sources)  # worked out only if it is read
        if self._live:
            self._draw([*found, f"{seconds:5.1f} s  {self._doing}"])
        elif event.causes and not self.logged and seconds > WAIT_SECONDS:
            self.logged = True
            say("\n".join([*found, "Searching for a patch.", ""]))
        elif seconds > self._due:
            self._due = seconds + LOG_SECONDS
            say(f"{seconds:.0f} s: {self._doing}")

    def _draw(self, lines: list[str]) -> None:
        """Wrapping is off meanwhile, so that each line takes one row however wide its characters are."""
        if lines or self._drawn:
            room = shutil.get_terminal_size().lines - 1
            rows = [printable(line).replace("\n", " ") for line in lines[-room:]]
            back = "\r\x1b[K" + "\x1b[A\x1b[K" * (self._drawn - 1)
            print(back + "\x1b[?7l" + "\n".join(rows) + "\x1b[?7h", end="", file=sys.stderr, flush=True)
            self._drawn = len(rows)


def print_diff(diff: bytes) -> None:
    """Exact bytes for a pipe; for a terminal, coloured text that cannot control it."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(diff)
    else:
        for line in printable(diff.decode(errors="replace")).splitlines():
            colour = next((code for mark, code in _COLOURS.items() if line.startswith(mark)), "")
            print(f"\x1b[{colour}m{line}\x1b[0m" if colour and not os.environ.get("NO_COLOR") else line)
    sys.stdout.flush()
