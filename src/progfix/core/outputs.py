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


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Check that a command's reports can be written. Only an empty file or an earlier report is replaced."""
    paths = (Path(str(each).partition("::")[0]) for each in inputs if each)
    read = {_identity(path): path for path in paths}
    chosen = {option: path for option, path in outputs.items() if path}
    writers: dict[object, str] = {}
    for option, path in chosen.items():
        if path.is_dir() or not Path(os.path.realpath(path)).parent.is_dir():
            cause = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise InputError(f"{option}: {path} cannot be written: {cause}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{option}: {path} cannot be written: it or its folder is read-only")
        first = writers.setdefault(_identity(path), option)
        if first != option and (path.is_file() or not path.exists()):  # two may share a terminal or a device
            raise InputError(f"{first} and {option} would both write {path}; give each its own file")
        if clash := read.get(_identity(path)):
            subject = path if clash == path else f"{path} is {clash}, which"
            advice = "choose another name"
            raise InputError(f"{option}: {subject} is an input, and would be overwritten; {advice}")
        if path.is_file() and not _is_replaceable(path.resolve()):
            advice = "choose another name, or delete it"
            raise InputError(
                f"{option}: {path} is not a report of progfix's, and would be overwritten; {advice}"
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
