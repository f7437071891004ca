"""Find the environment that a project's tests run in.

No package manager is asked, since each would run the plugins that the repository's settings name.
"""

from __future__ import annotations

import base64
import contextlib
import hashlib
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from progfix.core.options import Options
from progfix.suites import pool
from progfix.suites.project import layout, workspace

LOCAL = (".venv", "venv", "env")
MARKS = ("pyvenv.cfg", "conda-meta")
HASH_CHARACTERS = 8  # by which Poetry and Hatch tell projects of one name apart

Choice = tuple[Path, str]  # a folder, and whose it is


def interpreter(options: Options, folder: Path, root: Path) -> tuple[str, str]:
    """With a sentence that says which was taken, unless it was given or is progfix's own."""
    if options.python is not None:
        return pool.interpreter(options.python, options.folder), ""
    for path, origin in _choices(folder, root):
        if any((path / each).exists() for each in MARKS):
            shown = path.relative_to(options.folder) if path.is_relative_to(options.folder) else path
            said = "" if path == Path(sys.prefix) else f"It used {origin}, {shown}."
            return pool.interpreter(path), said
    return sys.executable, ""


def _choices(folder: Path, root: Path) -> Iterator[Choice]:
    if active := os.environ.get("VIRTUAL_ENV"):
        yield Path(active), "the active environment"
    top = workspace.extent(root)  # a workspace keeps one environment for all its members
    places = list(dict.fromkeys([folder, *(x for x in layout.upwards(root) if x.is_relative_to(top))]))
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
        if any(any(each.glob(f"{site}/pytest")) for site in workspace.SITE_PACKAGES):
            yield each, "Hatch's environment"


def _of_conda(project: Path) -> Iterator[Choice]:
    for path in sorted(project.glob("environment.y*ml")):
        if named := re.search(r"^name:\s*['\"]?([\w.-]+)", path.read_text("utf-8-sig"), re.MULTILINE):
            known = (Path.home() / ".conda" / "environments.txt").read_text("utf-8").splitlines()
            yield from ((Path(each), "conda's environment") for each in known if Path(each).name == named[1])


def _hash(path: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:HASH_CHARACTERS]
