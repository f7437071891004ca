"""A project and its own pytest suite, as a suite."""

from progfix.suites.project.suite import open_project

__all__ = ["open_project"]
