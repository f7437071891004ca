"""A project and its own pytest suite, as a suite."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.core.suite import Suite
from progfix.suites.project.discovery import discover
from progfix.suites.project.suite import ProjectSuite

__all__ = ["open_project"]


def open_project(
    program: str | Path | None, cases: Sequence[str | Path], options: Options, clock: Clock
) -> Suite:
    """With no program, all source may be edited. With no cases, the project's settings choose the tests."""
    return ProjectSuite(discover(program, cases, options, clock.check), options, clock)
