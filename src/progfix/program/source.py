"""Read a source file, and check that it is a program that progfix can take."""

from __future__ import annotations

import ast
import io
import os
import tokenize
import warnings
from pathlib import Path

from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import SourceFile, read_bytes
from progfix.program import syntax


def read_source(path: Path, folder: Path = Path()) -> SourceFile:
    """Read a file, which need not parse, and name it from the folder."""
    raw = read_bytes(path, limits.PROGRAM_BYTES)
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(raw).readline)
        text = raw.decode(encoding)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise InputError(f"{path}: Python cannot decode it ({error}); save it as UTF-8") from None
    if max(raw.count(b"\n"), raw.count(b"\r")) > limits.PROGRAM_LINES:
        raise InputError(f"{path} is longer than the limit of {limits.PROGRAM_LINES:,} lines")
    real = path.resolve()
    return SourceFile(Path(os.path.relpath(real, folder)).as_posix(), real, text, encoding, raw)


def parse(file: SourceFile) -> ast.Module:
    """The syntax tree of a file that compiles and is within the limits."""
    too_deep = f"nests deeper than the limit of {limits.PROGRAM_DEPTH} levels; split the expression or block"
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = syntax.parse(file.text)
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
