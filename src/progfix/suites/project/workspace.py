"""Find the other members of a workspace or monorepo that one member's tests can import."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from progfix.suites.project.layout import PYTEST_SETTINGS, SETTINGS, upwards
from progfix.worker import survey

SITE_PACKAGES = ("lib/python*/site-packages", "Lib/site-packages")
INI_SECTIONS = {"setup.cfg": "tool:pytest"}  # the others call it "pytest"


def extent(member: Path) -> Path:
    """The top of the repository, or failing that the outermost folder with a project's settings."""
    marked = (each for each in upwards(member) if any((each / name).exists() for name in (*SETTINGS, ".git")))
    return [member, *marked][-1]


def siblings(member: Path, python: str) -> list[Path]:
    """Folders outside the member, but within its repository, that are on the tests' import path."""
    top = extent(member)
    if top == member:
        return []
    given = map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    found = dict.fromkeys(each.resolve() for each in (*_pythonpath(member), *given, *_editable(python)))
    return [
        folder
        for folder in found
        if folder.is_dir()
        and folder.is_relative_to(top)
        and not folder.is_relative_to(member)
        and not any(survey.is_foreign(str(each)) for each in upwards(folder) if each.is_relative_to(top))
    ]


def _pythonpath(member: Path) -> list[Path]:
    import shlex

    folder, settings = pytest_settings(member)
    given = settings.get("pythonpath", [])
    with contextlib.suppress(ValueError):
        return [
            folder / str(entry) for entry in (given if isinstance(given, list) else shlex.split(str(given)))
        ]
    return []


def pytest_settings(member: Path) -> tuple[Path, Any]:
    """Those that pytest will choose, with their folder. It reports a faulty file itself."""
    import configparser

    for folder in upwards(member):
        for name in SETTINGS:
            if (folder / name).is_file() and name != "setup.py":
                with contextlib.suppress(OSError, ValueError, configparser.Error):
                    if (settings := _read_settings(folder / name)) is not None:
                        return folder, settings
    return member, {}


def _read_settings(path: Path) -> Any:
    import configparser
    import tomllib

    text = path.read_text("utf-8")
    if path.name == "pyproject.toml":
        table = tomllib.loads(text).get("tool", {}).get("pytest")
        return table and table.get("ini_options", table)
    if path.suffix == ".toml":
        return tomllib.loads(text).get("pytest", {})
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    section = INI_SECTIONS.get(path.name, "pytest")
    if parser.has_section(section):
        return parser[section]
    return {} if path.name in PYTEST_SETTINGS else None


def _editable(python: str) -> Iterator[Path]:
    """What the interpreter's environment imports from outside itself, read without running it."""
    for prefix in Path(python).parents[:2]:
        for site in (site for pattern in SITE_PACKAGES for site in prefix.glob(pattern)):
            for listing in sorted(site.glob("*.pth")):
                with contextlib.suppress(OSError):
                    lines = map(os.fsdecode, listing.read_bytes().splitlines())
                    yield from (site / line for line in lines if line and os.path.isdir(site / line))
            for record in sorted(site.glob("*.dist-info/direct_url.json")):
                with contextlib.suppress(OSError, ValueError, KeyError):
                    if (origin := json.loads(record.read_bytes()))["dir_info"]["editable"]:
                        yield _path(origin["url"])


def _path(url: str) -> Path:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return Path(url2pathname(urlsplit(url).path))
