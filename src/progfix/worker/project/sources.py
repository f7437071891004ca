"""The files that may be edited, as the worker's copy of the project holds them."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping

from .. import mirror
from ..server import Server


class Sources:
    def __init__(self, server: Server) -> None:
        self._mirror = server.mirror
        self._prefix = server.mirror.path + os.sep
        self.paths: dict[str, str] = {}  # by the name that the controller uses
        self._encodings: dict[str, str] = {}
        for name, (relative, encoding) in server.context["sources"].items():
            self.paths[name] = os.path.join(server.mirror.path, relative)
            self._encodings[name] = encoding
        self._names: dict[str, str | None] = {path: name for name, path in self.paths.items()}
        self._written: set[str] = set()

    def name(self, filename: str) -> str | None:
        """The source file that a code object's filename stands for, if any."""
        if filename not in self._names:
            self._names[filename] = self._names.get(os.path.realpath(filename))
        return self._names[filename]

    def is_local(self, filename: str) -> bool:
        """Whether a file is the project's, as source or as a test."""
        return filename.startswith(self._prefix) and "site-packages" not in filename

    def write(self, texts: Mapping[str, str]) -> None:
        for name, text in texts.items():
            self._written.add(name)
            self._mirror.own(self.paths[name], contents=True)
            with open(self.paths[name], "wb") as file:
                file.write(text.encode(self._encodings[name]))

    def restore(self) -> None:
        while self._written:
            self._mirror.restore(self.paths[self._written.pop()])


def prefer_copy(server: Server) -> None:
    """Make imports find the copy before the original or an installed release, in child processes too."""
    origin, copy = server.mirror.origin, server.mirror.path

    def moved(entry: str) -> str:
        real = os.path.realpath(entry)
        installed = "site-packages" in real or (
            mirror.beneath(real, os.path.realpath(sys.base_prefix))
            and not mirror.beneath(origin, sys.base_prefix)
        )
        if installed or not mirror.beneath(real, origin):
            return entry
        return os.path.normpath(os.path.join(copy, os.path.relpath(real, origin)))

    def in_copy(relative: str) -> str:
        return os.path.normpath(os.path.join(copy, relative))

    context = server.context
    given = [moved(entry) for entry in context["pythonpath"]]
    ours = [in_copy(context["folder"]), *given, *map(in_copy, context["import_roots"])]
    rest = [moved(entry) for entry in sys.path]
    ours += [entry for entry in rest if mirror.beneath(entry, copy) and "site-packages" not in entry]
    sys.path[:] = dict.fromkeys([*ours, *rest, *map(in_copy, context["loose_folders"])])
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(ours))
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # an edit of equal size would run a stale .pyc
    enter(server)


def enter(server: Server) -> None:
    """Go to the folder of the copy that stands for the user's current one."""
    os.chdir(os.path.join(server.mirror.path, server.context["folder"]))
    os.environ["PWD"] = os.getcwd()
