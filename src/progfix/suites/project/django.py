"""Run under pytest the tests of a project that is set up only for `manage.py test`."""

import ast
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from progfix.program.source import parse, read_source
from progfix.suites.project import environments

VARIABLE, FLAG = "DJANGO_SETTINGS_MODULE", "--ds"


def manage_script(folder: Path, root: Path) -> Path | None:
    found = [folder / "manage.py", root / "manage.py", *sorted(root.glob("*/manage.py"))]
    return next((each for each in found if each.is_file() and VARIABLE.encode() in each.read_bytes()), None)


def is_generated(path: Path) -> bool:
    """A migration records what databases have been through already, so an edit to one mends none."""
    return path.parent.name == "migrations" or path.name == "manage.py"


def pytest_args(manage: Path, root: Path, given: Sequence[str]) -> list[str]:
    """None if the project has seen to it already."""
    _, settings = environments.pytest_settings(root)
    conftests = (each.read_bytes() for each in (*root.glob("conftest.py"), *root.glob("*/conftest.py")))
    said = " ".join([*given, str(settings.get("addopts", ""))])
    if VARIABLE in settings or FLAG in said or any(b"django.setup" in each for each in conftests):
        return []
    if not (module := os.environ.get(VARIABLE) or _settings_module(manage)):
        return []
    args = [f"{FLAG}={module}"]
    if "pythonpath" not in settings and manage.parent != root:
        args += ["-o", f"pythonpath={shlex.quote(os.path.relpath(manage.parent, root))}"]
    return args


def _settings_module(manage: Path) -> str:
    for node in ast.walk(parse(read_source(manage))):
        match node:
            case ast.Call(_, [ast.Constant(name), ast.Constant(str(module))]) if name == VARIABLE:
                return module
    return ""
