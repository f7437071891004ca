"""Start the worker for a pytest project."""

from __future__ import annotations

import importlib.util
import os

from .. import wire
from ..station import Items, Results, Station
from .sources import Sources, prefer_copy

OLDEST_PYTEST = 7


def main(station: Station) -> None:
    """A warm host collects the tests, and its runners are forks of that session."""
    context = station.context
    prefer_copy(station)
    if problem := _lack():
        station.serve(lambda: {"collect": lambda _, items: _refuse(problem, items)})
        return
    from .session import Session
    from .tasks import Cold, Warm

    sources = Sources(station)
    context["args"] = [arg.replace(context["placeholder"], station.mirror.path) for arg in context["args"]]
    if not context["warm"]:
        station.serve(Cold(station, sources).tasks)
        return
    session = Session(station, sources)

    def serve() -> None:
        station.disarm()
        station.cell[wire.LITTERED] = False  # what collection wrote is part of the session
        try:
            station.serve(Warm(session).tasks)
        except BaseException:
            station.report_failure()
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
