"""See which lines of the source a test runs in Python processes that it starts."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from .messages import Place
from .sources import Sources

# Python imports this as it starts. It stands in for any `sitecustomize` of the user's, while tracing only.
STARTUP = """\
def _trace(folder, prefix):
    import atexit, os, sys
    seen = {}
    def on_line(frame, event, arg):
        place = frame.f_code.co_filename, frame.f_lineno
        seen.pop(place, None)
        seen[place] = None
        return on_line
    wanted = {}
    def on_call(frame, event, arg):
        name = frame.f_code.co_filename
        if name not in wanted:
            wanted[name] = os.path.abspath(name)
        return on_line if wanted[name].startswith(prefix) else None
    def save():
        sys.settrace(None)
        with open(os.path.join(folder, "%%d.lines" %% os.getpid()), "w", encoding="utf-8") as file:
            file.writelines("%%d %%s\\n" %% (line or 0, wanted[name]) for name, line in seen)
    atexit.register(save)
    sys.settrace(on_call)
_trace(%r, %r)
"""


@contextlib.contextmanager
def traced_children(folder: str, copy: str, sources: Sources) -> Iterator[list[Place]]:
    """The list is filled on the way out, in the order of each line's last visit."""
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, "sitecustomize.py"), "w", encoding="utf-8") as file:
        file.write(STARTUP % (folder, copy + os.sep))
    visits: list[Place] = []
    path = os.environ.get("PYTHONPATH", "")
    os.environ["PYTHONPATH"] = folder + os.pathsep + path
    try:
        yield visits
    finally:
        os.environ["PYTHONPATH"] = path
        for entry in sorted(each for each in os.listdir(folder) if each.endswith(".lines")):
            with open(os.path.join(folder, entry), encoding="utf-8", errors="replace") as file:
                rows = [row.rstrip("\n").partition(" ") for row in file]
            os.unlink(os.path.join(folder, entry))
            visits += [(name, int(line)) for line, _, where in rows if (name := sources.name(where))]
