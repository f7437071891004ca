"""Add a case to the user's own file, in that file's format."""

import codecs
import contextlib
import itertools
import re
from pathlib import Path

from progfix.core import limits
from progfix.core.case import Case, literal
from progfix.core.errors import InputError
from progfix.core.files import SourceFile, read_bytes, read_text
from progfix.inputs.formats import folders
from progfix.inputs.read import TABLE_SUFFIXES, YAML_SUFFIXES, cases_in


def can_append(path: Path, case: Case) -> bool:
    return case.expects == "stdout" if path.is_dir() else _appended(path, case) is not None


def append(path: Path, case: Case) -> None:
    """Call it only if `can_append`."""
    if path.is_dir():
        taken = {each.stem for each in folders.case_files(path)}
        stem = next(name for number in itertools.count(1) if (name := f"answer{number}") not in taken)
        (path / f"{stem}.out").write_text(case.want + "\n", encoding="utf-8")
        (path / f"{stem}.in").write_text(case.payload, encoding="utf-8")
    elif text := _appended(path, case):
        raw = read_bytes(path, limits.CASE_FILE_BYTES)
        encoding = "utf-8-sig" if raw.startswith(codecs.BOM_UTF8) else "utf-8"
        file = SourceFile(str(path), path.resolve(), "", encoding, raw)
        file.replace(text.replace("\n", "\r\n") if b"\r\n" in raw else text, "the case")


def _appended(path: Path, case: Case) -> str | None:
    """The file's new text, if that reads back as the old cases and then the new one."""
    suffix, line = path.suffix.lower(), case.as_line()
    if suffix in TABLE_SUFFIXES:
        return None
    try:
        text = read_text(path, limits.CASE_FILE_BYTES)
        cases = cases_in(text, path)
    except InputError:
        return None
    wanted = [*map(_content, [*cases, *cases_in(line, path.with_suffix(".jsonl"))])]
    last, ended = text.split("\n")[cases[-1].line - 1], text.removesuffix("\n") + "\n"
    indent = last[: len(last) - len(last.lstrip())]
    if suffix in YAML_SUFFIXES:
        tries = [f"{ended}{indent}- {line}\n", f"{ended}---\n{line}\n"]
    else:
        # Into the last array of objects or pairs, or else on a line of its own.
        ends = [each.start() for each in re.finditer(r"(?<=[]}])\s*]", text)][-1:]
        tries = [*(f"{text[:at]},\n{indent}{line}{text[at:]}" for at in ends), f"{ended}{line}\n"]
    for new in tries:
        with contextlib.suppress(InputError):
            if [*map(_content, cases_in(new, path))] == wanted:
                return new
    return None


def _content(case: Case) -> str:
    """It leaves out the function, which a file may name once for all its cases."""
    return literal(
        [case.form, case.target if case.form == "call" else "", case.payload, case.expects, case.want]
    )
