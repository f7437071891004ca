"""Import the project's copy even where an editable install or an absolute path names the original."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import ModuleType

from .mirror import Mirror, beneath


class Redirect:
    """A finder that asks those behind it, and moves what they find into the mirror."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] == __package__:  # the project may be progfix itself
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                return self._moved(spec)
        return None

    def _moved(self, spec: ModuleSpec) -> ModuleSpec | None:
        if type(spec.loader) is not SourceFileLoader or not beneath(spec.origin or "", self._mirror.origin):
            return spec
        copy = self._mirror.stand_in(str(spec.origin))
        # An environment inside the project is only linked, and keeps its own path.
        if os.path.isfile(copy) and beneath(os.path.realpath(copy), self._mirror.top):
            return spec_from_file_location(spec.name, copy)
        return spec
