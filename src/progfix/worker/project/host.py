"""Start the worker for a pytest project."""

from __future__ import annotations

import importlib.util
import os

from .. import wire
from ..server import Server
from .messages import COLLECT, Inventory, Settings
from .sources import Sources

OLDEST_PYTEST = 7


def main(server: Server, settings: Settings) -> None:
    """A warm host collects the tests, and its runners are forks of that session."""
    sources = Sources(server, settings)
    sources.prefer_copy()
    if lack := _lack():
        server.serve(lambda: [COLLECT.by(lambda _, items: iter([(items[0][0], Inventory(lack))]))])
        return
    from .session import Session
    from .tasks import Cold, Warm

    if not settings.warm:
        server.serve(Cold(server, sources).tasks)
        return
    session = Session(server, sources)

    def serve() -> None:
        server.disarm()
        server.cell[wire.LITTERED] = False  # what collection wrote is part of the session
        try:
            server.serve(Warm(session).tasks)
        except BaseException:
            server.report_failure()
        finally:
            os._exit(0)  # pytest must not go on to write its reports

    session.start(serve)


def _lack() -> str:
    if importlib.util.find_spec("pytest") is None:
        return "has no pytest"
    import pytest

    old = int(pytest.__version__.partition(".")[0]) < OLDEST_PYTEST
    return f"has pytest {pytest.__version__}, and progfix needs {OLDEST_PYTEST} or later" if old else ""
