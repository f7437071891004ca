"""The files of a submission that would have a say in how it is tested."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import PurePosixPath

from progfix.suites.project.layout import SETTINGS

IMPORTABLE = (".py", ".pyw", ".pyc", ".so", ".pyd")
LOADED_UNASKED = ("conftest", "sitecustomize", "usercustomize")
METADATA = (".dist-info", ".egg-info", ".pth")  # these can name plugins, and code to run at start-up


def intruders(names: Collection[str], program: str, modules: Collection[str], tests: str = "") -> list[str]:
    """`modules` are those that no file may stand in for, and `tests` is the teacher's file or folder."""

    def intrudes(path: PurePosixPath) -> bool:
        stem = path.name.partition(".")[0]
        module = path.parent if stem == "__init__" else path.with_name(stem)
        top_level = (module.parent / "__init__.py").as_posix() not in names or not module.parent.name
        if path.suffix in IMPORTABLE and (stem in LOADED_UNASKED or (top_level and module.name in modules)):
            return True
        return bool(tests) and (
            path.name in SETTINGS
            or path.as_posix() == "__init__.py"
            or path.is_relative_to(tests)
            or any(part.endswith(METADATA) for part in path.parts)
        )

    return [name for name in names if name != program and intrudes(PurePosixPath(name))]
