"""Keep what progfix writes off what it reads and off others' files, whatever path leads there."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from progfix.core.errors import InputError

CODE_SUFFIXES = frozenset({".py", ".pyi"})  # even an empty one matters
REPORT_BYTES = 64 << 20  # of a file that is read to see who wrote it
# How each kind of report starts and ends. One that was quoted, added to or merged with others does not match.
REPORTS = (
    rb"### progfix (proposes a patch, with \w+ confidence|found nothing to repair|has no patch to propose)"
    rb"\s.*(```|more characters are left out\.)\s*",
    rb"<!doctype html>.{0,1000}<title>[^<]* \xc2\xb7 progfix</title>.*</body>\s*</html>\s*",
    rb'\{\s*"\$schema": "[^"]*",\s*"version": "2\.1\.0",\s*"runs": \[\s*\{\s*"tool": \{\s*"driver": \{\s*'
    rb'"name": "progfix",(?!.*"driver": \{).*',
    rb"<\?xml .{0,1500}<dc:creator>\s*<cc:Agent>\s*<dc:title>progfix</dc:title>.*",
    rb"\x89PNG.{0,200}tEXt(Creator|Software)\x00progfix.*",
)


def check_apart(outputs: Iterable[tuple[str, Path]], inputs: Iterable[Path]) -> None:
    """Refuse an output, given with its option, that is one of these files or is another output."""
    written: dict[object, tuple[str, Path]] = {}
    for option, path in outputs:
        if (other := written.setdefault(_identity(path), (option, path))) != (option, path):
            if path.is_file() or not path.exists():  # two may share a terminal or the null device
                raise InputError(f"{other[0]} and {option} would both write {path}; give each its own file")
    for path in inputs:
        if clash := written.get(_identity(path)):
            option, output = clash
            same = "" if output == path else f" is {path}, which"
            raise InputError(
                f"{option}: {output}{same} is an input, and would be overwritten; choose another name"
            )


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Check that a command's reports can be written. Only an empty file or an earlier report is replaced."""
    chosen = [(option, path) for option, path in outputs.items() if path]
    paths = [Path(str(each).partition("::")[0]) for each in inputs if each]
    for option, path in chosen:
        if path.is_dir() or not Path(os.path.realpath(path)).parent.is_dir():
            cause = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise InputError(f"{option}: {path} cannot be written: {cause}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{option}: {path} cannot be written: it or its folder is read-only")
    check_apart(chosen, paths)
    for option, path in chosen:
        if path.is_file() and not _is_replaceable(path.resolve()):
            raise InputError(
                f"{option}: {path} is not a report of progfix's, and would be overwritten; "
                "choose another name, or delete it"
            )


def check_not_redirected(inputs: Iterable[Path | None]) -> None:
    """Standard output may have been sent to an input. With `>>`, no harm is done yet."""
    with contextlib.suppress(OSError, ValueError):  # it may be closed, or no file
        status = os.fstat(sys.stdout.fileno())
        for path in filter(None, inputs):
            if _identity(path) == (status.st_dev, status.st_ino):
                raise InputError(
                    f"standard output goes to {path}, which is an input; send it to another file"
                )


def _is_replaceable(path: Path) -> bool:
    status = path.stat()
    if path.suffix.lower() in CODE_SUFFIXES or status.st_nlink > 1 or status.st_size > REPORT_BYTES:
        return False
    content = path.read_bytes()
    return not content or any(re.fullmatch(report, content, re.DOTALL) for report in REPORTS)


def _identity(path: Path) -> object:
    """Equal for all paths to one file, hard links included, whether or not it exists yet."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino
