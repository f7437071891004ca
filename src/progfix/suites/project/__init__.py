"""A project and its own pytest suite, as a suite."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from progfix.core.clock import Clock
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.core.suite import Suite
from progfix.suites.project.discovery import discover
from progfix.suites.project.suite import ProjectSuite

__all__ = ["open_project"]


def open_project(
    program: str | Path | None,
    cases: Sequence[str | Path],
    options: Options,
    clock: Clock,
    mended: Mapping[str, SourceFile] = {},
) -> Suite:
    """With no program, all source may be edited. With no cases, the project's settings choose the tests.

    The mended files stand in for those of the same names, from the first run on.
    """
    project = discover(program, cases, options, clock.check)
    files, overlay = dict(project.files), dict(project.overlay)
    for name, file in mended.items():
        if name in files:
            files[name] = file
        else:
            overlay[os.path.relpath(file.path, project.root)] = file.encode(file.text)
    return ProjectSuite(replace(project, files=files, overlay=overlay), options, clock)
