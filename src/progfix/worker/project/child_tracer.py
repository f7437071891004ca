"""Log the project's lines as a child process first reaches them, since it may end with no clean-up.

A new interpreter runs this text as its `sitecustomize`, so it imports nothing of ours.
"""

import os
import sys
import threading


def trace(log: str, prefix: str) -> None:
    paths: dict[str, str] = {}
    seen: set[tuple[str, int]] = set()

    def on_event(frame, event, arg):  # type: ignore[no-untyped-def]
        name = frame.f_code.co_filename
        if name not in paths:
            paths[name] = "" if name.startswith("<") else os.path.abspath(name)
        if not paths[name].startswith(prefix):
            return None
        if (name, frame.f_lineno) not in seen:
            seen.add((name, frame.f_lineno))
            descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            os.write(descriptor, os.fsencode(f"{frame.f_lineno or 0} {paths[name]}\n"))
            os.close(descriptor)
        return on_event

    threading.settrace(on_event)
    sys.settrace(on_event)
    frame = sys._getframe().f_back
    while frame:  # a fork goes on in its parent's frames
        frame.f_trace, frame = on_event, frame.f_back
