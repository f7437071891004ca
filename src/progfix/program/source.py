"""Read a source file, and check that it is a program that progfix can take."""

import ast
import functools
import io
import os
import subprocess
import tokenize
import warnings
from pathlib import Path

from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import SourceFile, read_bytes
from progfix.worker import layout
from progfix_mutators.code import syntax


class DoesNotParse(InputError):
    def __init__(self, file: SourceFile, line: int, cause: str) -> None:
        super().__init__(f"{file.name}:{line}: the program does not parse: {cause}")
        self.file, self.line, self.cause = file, line, cause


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
    name = os.path.relpath(real, folder) if real.anchor == folder.resolve().anchor else real  # another drive
    return SourceFile(Path(name).as_posix(), real, text, encoding, raw)


def parse(file: SourceFile, python: str | None = None) -> ast.Module:
    """The syntax tree of a file that compiles, under this interpreter or under the one that will run it."""
    try:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(file.text, file.name, "exec", dont_inherit=True)
        except SyntaxError:
            if not (python and _compiles_under(python, file)):
                raise
        return syntax.parse(file.text)
    except SyntaxError as error:
        line = error.lineno or 1
        if error.msg.startswith("too many"):  # of Python's own limits on nesting
            raise InputError(f"{file.name}:{line}: the program nests too deeply: {error.msg}") from None
        raise DoesNotParse(file, line, error.msg) from None
    except ValueError as error:
        raise InputError(f"{file.name}: the program does not parse: {error}; save it as UTF-8") from None
    except (RecursionError, MemoryError):
        raise InputError(
            f"{file.name}: the program nests too deeply; split the expression or block"
        ) from None


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT)
def statements_of(text: str) -> dict[int, layout.Statement]:
    return layout.statements(syntax.parse(text))


def _compiles_under(python: str, file: SourceFile) -> bool:
    command = [python, "-ISc", "import sys; compile(sys.stdin.buffer.read(), '', 'exec')"]
    return subprocess.run(command, input=file.encode(file.text), capture_output=True).returncode == 0
