"""Spare a new session the work that an earlier one did: compiling, and importing libraries."""

import _imp
import contextlib
import importlib.machinery
import importlib.util
import marshal
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import CodeType
from typing import Any

from _pytest.assertion import rewrite

from .sources import Sources

REWRITTEN = b"\0"  # no source starts so; it tells pytest's code for a text from Python's own


class _ProjectImported(BaseException):
    """A library imports the project, which a candidate may yet change."""


class Bytecode:
    """Code by the hash of its source, which unlike a .pyc file cannot be stale. Making one installs it."""

    def __init__(self, sources: Sources, known: Mapping[bytes, bytes]) -> None:
        self._sources, self.known = sources, dict(known)
        self._libraries_only = False
        loader: Any = importlib.machinery.SourceFileLoader
        plain, rewritten, cached = loader.source_to_code, rewrite._rewrite_test, rewrite._read_pyc

        def source_to_code(own: Any, data: Any, path: Any, *args: Any, **options: Any) -> Any:
            if type(data) is not bytes or type(own) is not loader or options:  # a loader that instruments
                return plain(own, data, path, *args, **options)
            return self._find(data, path) or self._keep(data, plain(own, data, path, *args))

        def rewrite_test(path: Any, config: Any) -> Any:
            stamp, code = rewritten(path, config)
            return stamp, self._keep(REWRITTEN + path.read_bytes(), code)

        def read_pyc(path: Any, pyc: Any, *_: Any) -> Any:
            if not sources.is_local(name := os.fspath(path)):  # rewriting a large plugin takes seconds
                return loader(name, name).get_code(name)
            source = REWRITTEN + path.read_bytes()
            if not (code := self._find(source, path)) and not sources.name(name):
                # The user's own pytest has rewritten their tests, and would trust this cache again.
                code = cached(Path(sources.original(name)), Path(sources.original(str(pyc))))
                if code:
                    vars(_imp)["_fix_co_filename"](self._keep(source, code), name)
            return code

        loader.source_to_code = source_to_code
        vars(rewrite).update(_rewrite_test=rewrite_test, _read_pyc=read_pyc)

    def _find(self, source: bytes, path: Any) -> Any:
        if self._libraries_only and self._sources.is_local(os.fspath(path)):
            raise _ProjectImported
        if found := self.known.get(importlib.util.source_hash(source)):
            vars(_imp)["_fix_co_filename"](code := marshal.loads(found), os.fspath(path))
            return code
        return None

    def _keep(self, source: bytes, code: CodeType) -> CodeType:
        self.known[importlib.util.source_hash(source)] = marshal.dumps(code)
        return code

    def load(self, libraries: Iterable[str]) -> None:
        """One that will not load here is left for the session to import."""
        self._libraries_only = True
        for name in libraries:
            with contextlib.suppress(BaseException):
                importlib.import_module(name)
        self._libraries_only = False
