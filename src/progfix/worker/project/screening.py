"""Try only the import that stopped collection, which rules out most candidates without a pytest session."""

from __future__ import annotations

import os

from .. import values
from ..server import Server
from ..system import processes
from .failures import Inspection, Result
from .messages import FailedImport
from .sources import Sources

STILL_FAILS = 3  # an exit status that a program is unlikely to choose


def still_fails(server: Server, sources: Sources, failed: FailedImport, survey: bool) -> bool:
    """The import runs in a fork. A survey needs a session to tell whether a new error is progress."""
    server.guard.active = False
    pid = os.fork()
    server.guard.active = True
    if pid:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == STILL_FAILS
    status = 0
    try:
        exec(failed.statement, {})
    except Exception as error:
        result = Result()
        result.fail(error)
        same = sources.relative(values.raised(error)) == failed.shown
        if same or (not survey and Inspection(result, sources).through_source()[0]):
            status = STILL_FAILS
    finally:
        processes.exit_now(status)
