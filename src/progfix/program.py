"""The user's source files: read without loss, and written only on request."""

from __future__ import annotations

import ast
import contextlib
import io
import os
import shutil
import tempfile
import tokenize
import warnings
from dataclasses import dataclass
from pathlib import Path

from progfix import limits
from progfix.errors import InputError


@dataclass(frozen=True)
class SourceFile:
    name: str  # relative to the current folder, with links resolved, as a diff must name it
    path: Path
    text: str  # with its own line ends
    encoding: str
    raw: bytes

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding)

    def can_hold(self, text: str) -> bool:
        try:
            self.encode(text)
        except UnicodeEncodeError:
            return False
        return True

    def check_unchanged(self) -> None:
        if read_bytes(self.path, limits.PROGRAM_BYTES) != self.raw:
            raise InputError(
                f"{self.name} changed during the search, so the patch was not applied; run again"
            )

    def replace(self, text: str) -> None:
        """Write atomically, keeping the mode and, where that is allowed, the owner."""
        if not os.access(self.path, os.W_OK):
            raise InputError(f"{self.name} is read-only, so the patch was not applied")
        try:
            with tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".progfix-") as folder:
                draft = Path(folder, self.path.name)
                draft.write_bytes(self.encode(text))
                _take_over(self.path, draft)
                draft.replace(self.path)
        except OSError as error:
            raise InputError(f"{self.name}: the patch could not be written: {error.strerror}") from None


def _take_over(original: Path, draft: Path) -> None:
    if hasattr(os, "chown"):
        with contextlib.suppress(PermissionError):
            os.chown(draft, original.stat().st_uid, original.stat().st_gid)
    shutil.copymode(original, draft)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            too_big = os.fstat(file.fileno()).st_size > limit
            raw = b"" if too_big else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if too_big or len(raw) > limit:
        raise InputError(f"{path} is larger than the limit of {limit >> 20} MB")
    return raw


def read_source(path: Path) -> SourceFile:
    """Read a file, which need not parse."""
    raw = read_bytes(path, limits.PROGRAM_BYTES)
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(raw).readline)
        text = raw.decode(encoding)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise InputError(f"{path}: Python cannot decode it ({error}); save it as UTF-8") from None
    if max(raw.count(b"\n"), raw.count(b"\r")) > limits.PROGRAM_LINES:
        raise InputError(f"{path} is longer than the limit of {limits.PROGRAM_LINES:,} lines")
    real = path.resolve()
    return SourceFile(Path(os.path.relpath(real)).as_posix(), real, text, encoding, raw)


def parse(file: SourceFile) -> ast.Module:
    """The syntax tree of a file that compiles and is within the limits."""
    too_deep = f"nests deeper than the limit of {limits.PROGRAM_DEPTH} levels; split the expression or block"
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.text, file.name)
            compile(file.text, file.name, "exec", dont_inherit=True)
    except SyntaxError as error:
        if error.msg.startswith("too many"):  # of Python's own limits on nesting
            raise InputError(
                f"{file.name}:{error.lineno or 1}: the program nests too deeply: {error.msg}"
            ) from None
        raise InputError(
            f"{file.name}:{error.lineno or 1}: the program does not parse: {error.msg}"
        ) from None
    except ValueError as error:
        raise InputError(f"{file.name}: the program does not parse: {error}; save it as UTF-8") from None
    except (RecursionError, MemoryError):
        raise InputError(f"{file.name}: the program {too_deep}") from None
    level: list[ast.AST] = [tree]
    for _ in range(limits.PROGRAM_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        line = max(getattr(node, "lineno", 1) for node in level)
        raise InputError(f"{file.name}:{line}: the program {too_deep}")
    return tree
