"""Match a right version of a file, or of a folder, to the project's own files."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.program.source import parse, read_source


def reference_texts(reference: Path, files: Mapping[str, SourceFile]) -> dict[str, str]:
    """By the name of the file that each stands for."""
    if not reference.exists():
        raise InputError(f"--reference: there is no file or folder {reference}")
    if reference.is_file():
        pairs = {_namesake(reference, files): reference}
    else:
        pairs = {name: path for name, file in files.items() if (path := _counterpart(file.path, reference))}
    if not pairs:
        raise InputError(f"--reference: {reference} holds no file with the path of one that may be edited")
    found = {name: read_source(path) for name, path in pairs.items()}
    for each in found.values():
        try:
            parse(each)
        except InputError as error:  # it is not the user's file that needs mending
            raise InputError(f"--reference: {error}") from None
    return {name: each.text for name, each in found.items()}


def _namesake(reference: Path, files: Mapping[str, SourceFile]) -> str:
    names = [name for name, file in files.items() if file.path.name == reference.name or len(files) == 1]
    if len(names) != 1:
        raise InputError(
            f"--reference: it is not clear which file {reference} stands for; "
            "name that file as the program, or give a folder that is laid out as the project is"
        )
    return names[0]


def _counterpart(path: Path, folder: Path) -> Path | None:
    """The folder may stand for the project or for a package in it, so the longest end of the path counts."""
    ends = (folder.joinpath(*path.parts[start:]) for start in range(1, len(path.parts)))
    return next((each for each in ends if each.is_file()), None)
