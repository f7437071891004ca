"""Start the worker for a pytest project."""

from __future__ import annotations

import importlib.util
import os
import sys

from .. import wire
from ..server import Server
from .messages import COLD, COLLECT, RESIDENT, Inventory, Settings
from .sources import Sources

OLDEST_PYTEST = 7


def main(server: Server, settings: Settings) -> None:
    sources = Sources(server, settings)
    sources.prefer_copy()
    sys.path += settings.spare_libraries
    if lack := _lack():
        server.serve(lambda: [COLLECT.by(lambda _, items: iter([(items[0][0], Inventory(lack))]))])
        return
    from .preload import Bytecode
    from .session import Session
    from .tasks import Cold, Warm

    bytecode = Bytecode(sources, settings.bytecode)

    def serve(session: Session) -> None:
        server.disarm()
        server.cell[wire.LITTERED] = False  # what collection wrote is part of the session
        try:
            server.serve(Warm(session, bytecode).tasks)
        except BaseException:
            server.report_failure()
        finally:
            os._exit(0)  # pytest must not go on to write its reports

    def collect() -> None:
        sources.enter()
        session = Session(server, sources)
        session.start(lambda: serve(session))

    if settings.mode == COLD:
        bytecode.load(settings.libraries)
        server.serve(Cold(server, sources).tasks)
    elif settings.mode == RESIDENT:
        server.load_in_runners(collect)
    else:
        collect()


def _lack() -> str:
    if importlib.util.find_spec("pytest") is None:
        return "has no pytest"
    import pytest

    old = int(pytest.__version__.partition(".")[0]) < OLDEST_PYTEST
    return f"has pytest {pytest.__version__}, and progfix needs {OLDEST_PYTEST} or later" if old else ""
