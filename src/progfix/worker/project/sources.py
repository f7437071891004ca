"""The files that may be edited, as the worker's copy of the project holds them."""

import os
import sys
import zlib
from collections.abc import Mapping
from types import ModuleType

from .. import mirror, wire
from ..server import Server
from .messages import COPY, Settings

EARLIEST = 1 << 29  # seconds from 1970; twice this is still in the past, and archives can hold both


class Sources:
    def __init__(self, server: Server, settings: Settings) -> None:
        self._server, self._mirror, self.settings = server, server.mirror, settings
        self._prefix = server.mirror.path + os.sep
        self.args = [arg.replace(COPY, server.mirror.path) for arg in settings.args]
        self.paths = {name: self.in_copy(each.path) for name, each in settings.sources.items()}
        self._names: dict[str, str | None] = {path: name for name, path in self.paths.items()}
        self._written: set[str] = set()
        for path in self.paths.values():
            if os.path.realpath(path) != path:  # the user named it, in a folder that is taken for data
                server.mirror.copied.append(path)
                server.mirror.own(path, contents=True)

    def name(self, filename: str) -> str | None:
        """The source file that a code object's filename stands for, if any."""
        if filename not in self._names:
            self._names[filename] = self._names.get(os.path.realpath(filename))
        return self._names[filename]

    def is_local(self, filename: str) -> bool:
        """Whether a file is the project's, as source or as a test."""
        return filename.startswith(self._prefix) and "site-packages" not in filename

    def holds(self, module: object) -> bool:
        return isinstance(module, ModuleType) and self.is_local(vars(module).get("__file__") or "")

    def modules(self) -> list[ModuleType]:
        return [each for each in list(sys.modules.values()) if self.holds(each)]

    def original(self, text: str) -> str:
        """A path or a message, with the user's folder in place of the copy."""
        return text.replace(self._mirror.path, self._mirror.origin)

    def relative(self, text: str) -> str:
        """A message whose paths start at the root."""
        return text.replace(self._prefix, "")

    def write(self, texts: Mapping[str, str]) -> None:
        """The guard does not watch this, since `restore` undoes it."""
        for name, text in texts.items():
            self._written.add(name)
            self._server.cell[wire.LITTERED] = True
            self._store(self.paths[name], text.encode(self.settings.sources[name].encoding))

    def _store(self, path: str, data: bytes) -> None:
        guard = self._server.guard
        active, guard.active = guard.active, False
        self._mirror.own(path, contents=True)
        with open(path, "wb") as file:
            file.write(data)
        # A child process trusts a .pyc file by its source's size and second, so each text gets its own.
        second = EARLIEST + zlib.crc32(data) % EARLIEST
        os.utime(path, (second, second))
        guard.active = active

    def restore(self) -> None:
        while self._written:
            path = self.settings.sources[self._written.pop()].path
            if path in self.settings.overlay:
                self._store(self.in_copy(path), self.settings.overlay[path])
            else:
                self._mirror.restore(self.in_copy(path))

    def prefer_copy(self) -> None:
        """Make imports find the copy before the original or an installed release, in child processes too."""
        settings, in_copy = self.settings, self.in_copy
        given = map(self._moved, settings.pythonpath)
        ours = [in_copy(settings.folder), *given, *map(in_copy, settings.import_roots)]
        rest = [*map(self._moved, sys.path)]
        ours += [entry for entry in rest if self.is_local(entry + os.sep)]
        sys.path[:] = dict.fromkeys([*ours, *rest, *map(in_copy, settings.loose_folders)])
        os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(ours))
        self.enter()

    def enter(self) -> None:
        """Go to the folder of the copy that stands for the user's current one, once it is laid out."""
        for path, data in self.settings.overlay.items():
            self._store(self.in_copy(path), data)
        os.chdir(self.in_copy(self.settings.folder))
        os.environ["PWD"] = os.getcwd()

    def _moved(self, entry: str) -> str:
        real, origin = os.path.realpath(entry), self._mirror.origin
        if "site-packages" in real or not mirror.beneath(real, origin):
            return entry
        in_python = mirror.beneath(real, os.path.realpath(sys.base_prefix))
        if in_python and not mirror.beneath(origin, sys.base_prefix):
            return entry
        return self.in_copy(os.path.relpath(real, origin))

    def in_copy(self, relative: str) -> str:
        return os.path.normpath(os.path.join(self._mirror.path, relative))
