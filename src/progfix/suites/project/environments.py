"""Find the environment that a project's tests run in, and the members of its workspace that they import.

No package manager is asked, since each would run the plugins that the repository's settings name.
"""

import base64
import configparser
import contextlib
import hashlib
import json
import os
import re
import shlex
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from progfix.core.options import Options
from progfix.suites import pool
from progfix.suites.project.layout import PYTEST_SETTINGS, SETTINGS, upwards
from progfix.worker import survey

LOCAL = (".venv", "venv", "env")
HASH_CHARACTERS = 8  # by which Poetry and Hatch tell projects of one name apart

Choice = tuple[Path, str]  # a folder, and whose it is
SITE_PACKAGES = ("lib/python*/site-packages", "Lib/site-packages")
INI_SECTIONS = {"setup.cfg": "tool:pytest"}  # the others call it "pytest"


def interpreter(options: Options, folder: Path, root: Path) -> tuple[str, str]:
    """With a sentence that says which was taken, unless it was given or is progfix's own."""
    if options.python is not None:
        return pool.interpreter(options.python, options.folder), ""
    for path, origin in _choices(folder, root):
        if any((path / each).exists() for each in survey.ENVIRONMENT_MARKS):
            shown = path.relative_to(options.folder) if path.is_relative_to(options.folder) else path
            said = "" if path == Path(sys.prefix) else f"It used {origin}, {shown}."
            return pool.interpreter(path), said
    return sys.executable, ""


def _choices(folder: Path, root: Path) -> Iterator[Choice]:
    if active := os.environ.get("VIRTUAL_ENV"):
        yield Path(active), "the active environment"
    top = extent(root)  # a workspace keeps one environment for all its members
    places = list(dict.fromkeys([folder, *(x for x in upwards(root) if x.is_relative_to(top))]))
    if given := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield from ((place / given, "uv's environment") for place in places)
    yield from ((place / name, "the project's environment") for place in places for name in LOCAL)
    for place in places:
        for find in (_of_pdm, _of_poetry, _of_hatch):
            with contextlib.suppress(OSError, ValueError):  # the project does not use that tool
                yield from find(place)
    if os.environ.get("CONDA_DEFAULT_ENV") != "base" and (active := os.environ.get("CONDA_PREFIX")):
        yield Path(active), "the active conda environment"
    for place in places:
        with contextlib.suppress(OSError, ValueError):
            yield from _of_conda(place)


def _of_pdm(project: Path) -> Iterator[Choice]:
    python = project / (project / ".pdm-python").read_text("utf-8").strip()
    yield python.parent.parent, "PDM's environment"


def _of_poetry(project: Path) -> Iterator[Choice]:
    from platformdirs import user_cache_dir

    cache = os.environ.get("POETRY_CACHE_DIR") or user_cache_dir("pypoetry", appauthor=False)
    home = Path(os.environ.get("POETRY_VIRTUALENVS_PATH") or Path(cache, "virtualenvs"))
    found = sorted(home.glob(f"*-{_hash(os.path.normcase(project))}-py*"), key=os.path.getmtime, reverse=True)
    if found and (home / "envs.toml").exists():  # it records `poetry env use`
        chosen = tomllib.loads((home / "envs.toml").read_text("utf-8"))
        used = {f"{name}-py{each.get('minor')}" for name, each in chosen.items()}
        found.sort(key=lambda each: each.name not in used)
    yield from ((each, "Poetry's environment") for each in found)


def _of_hatch(project: Path) -> Iterator[Choice]:
    """It keeps several for a project, and not all of them can run the tests."""
    from platformdirs import user_data_dir

    data = Path(os.environ.get("HATCH_DATA_DIR") or user_data_dir("hatch", appauthor=False))
    for each in sorted(data.glob(f"env/virtual/*/{_hash(str(project))}/*")):
        if any(any(each.glob(f"{site}/pytest")) for site in SITE_PACKAGES):
            yield each, "Hatch's environment"


def _of_conda(project: Path) -> Iterator[Choice]:
    for path in sorted(project.glob("environment.y*ml")):
        if named := re.search(r"^name:\s*['\"]?([\w.-]+)", path.read_text("utf-8-sig"), re.MULTILINE):
            known = (Path.home() / ".conda" / "environments.txt").read_text("utf-8").splitlines()
            yield from ((Path(each), "conda's environment") for each in known if Path(each).name == named[1])


def _hash(path: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:HASH_CHARACTERS]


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

    folder, settings = pytest_settings(member)
    given = settings.get("pythonpath", [])
    with contextlib.suppress(ValueError):
        entries = given if isinstance(given, list) else shlex.split(str(given))
        return [folder / str(entry) for entry in entries]
    return []


def pytest_settings(member: Path) -> tuple[Path, Any]:
    """Those that pytest will choose, with their folder. It reports a faulty file itself."""

    for folder in upwards(member):
        for name in SETTINGS:
            if (folder / name).is_file() and name != "setup.py":
                with contextlib.suppress(OSError, ValueError, configparser.Error):
                    if (settings := _read_settings(folder / name)) is not None:
                        return folder, settings
    return member, {}


def _read_settings(path: Path) -> Any:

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
                        from urllib.request import url2pathname  # it is slow to import

                        yield Path(url2pathname(urlsplit(origin["url"]).path))
