"""Import only the test file that could not be collected, which rules out most candidates without pytest."""

from __future__ import annotations

import importlib
import os
import sys

from .. import values
from ..server import Server
from ..system import processes
from .failures import Inspection, Result
from .messages import FailedImport
from .sources import Sources

# Exit statuses that a program is unlikely to choose.
AS_BEFORE, NO_FURTHER = 93, 94


def try_import(server: Server, sources: Sources, failed: FailedImport) -> int:
    """AS_BEFORE, NO_FURTHER, or anything else if only a session can tell. The import runs in a fork."""
    server.guard.active = False
    pid = os.fork()
    server.guard.active = True
    if pid:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    status = 0
    try:
        _import(sources.in_copy(os.path.relpath(failed.path, server.mirror.origin)))
    except Exception as error:
        result = Result()
        result.fail(error, phase="collect")
        reach = Inspection(result, sources).reach
        if reach == failed.reach and sources.relative(values.raised(error)) == failed.shown:
            status = AS_BEFORE
        elif reach <= failed.reach:
            status = NO_FURTHER
    finally:
        processes.exit_now(status)


def _import(path: str) -> None:
    """Under the name that pytest gives it by default."""
    folder, name = os.path.split(path.removesuffix(".py"))
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    sys.path.insert(0, folder)
    importlib.import_module(name)
