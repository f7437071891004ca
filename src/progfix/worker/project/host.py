"""Start the worker for a pytest project."""

from __future__ import annotations

import importlib.util
import os

from .. import wire
from ..server import Items, Results, Server
from .sources import Sources, prefer_copy

OLDEST_PYTEST = 7


def main(server: Server) -> None:
    """A warm host collects the tests, and its runners are forks of that session."""
    context = server.context
    prefer_copy(server)
    if problem := _lack():
        server.serve(lambda: {"collect": lambda _, items: _refuse(problem, items)})
        return
    from .session import Session
    from .tasks import Cold, Warm

    sources = Sources(server)
    context["args"] = [arg.replace(context["placeholder"], server.mirror.path) for arg in context["args"]]
    if not context["warm"]:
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

    session.start(context["args"], serve)


def _lack() -> str:
    if importlib.util.find_spec("pytest") is None:
        return "has no pytest"
    import pytest

    old = int(pytest.__version__.partition(".")[0]) < OLDEST_PYTEST
    return f"has pytest {pytest.__version__}, and progfix needs {OLDEST_PYTEST} or later" if old else ""


def _refuse(problem: str, items: Items) -> Results:
    yield items[0][0], {"lack": problem}
