"""A Jupyter notebook as one program, and a change to that program as a change to the notebook."""

from __future__ import annotations

import copy
import difflib
import json
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import read_text
from progfix.worker.layout import split_lines


def is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


@dataclass(frozen=True)
class Notebook:
    document: Any
    lines: list[str]  # of the code cells, one after another
    owners: list[int]  # for each line, its cell's index
    code: str  # the same lines as Python can run them

    @property
    def cells(self) -> list[tuple[int, int]]:
        """Each code cell's number, counting all cells from 1, and its first line in the program."""
        return [(cell + 1, self.owners.index(cell) + 1) for cell in dict.fromkeys(self.owners)]

    def rewritten(self, patched: str) -> str:
        """The notebook's text, as Jupyter would save it, with the program changed."""
        import nbformat

        document, sources = copy.deepcopy(self.document), dict.fromkeys(self.owners, "")
        for at, line in carried(self.lines, self.lines, split_lines(patched)):
            sources[self.owners[at]] += line
        for cell, source in sources.items():
            if source != "".join(x for x, at in zip(self.lines, self.owners, strict=True) if at == cell):
                ended = document.cells[cell].source.endswith("\n")
                document.cells[cell].source = source if ended else source.removesuffix("\n")
        return str(nbformat.v4.writes(document)) + "\n"  # type: ignore[no-untyped-call]


def read(path: Path) -> Notebook:
    import nbformat

    from progfix.batch.cells import cleaned, runnable

    text = read_text(path, limits.CASE_FILE_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):
            document = nbformat.convert(nbformat.reader.reads(text), 4)  # type: ignore[no-untyped-call]
        cells = {
            at: cleaned(cell.source) for at, cell in enumerate(document.cells) if cell.cell_type == "code"
        }
        owned = [(line, at) for at, lines in cells.items() for line in lines]
    except (ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError) as error:
        cause = (
            "it is not JSON" if isinstance(error.__cause__, json.JSONDecodeError) else "its layout is unknown"
        )
        raise InputError(f"{path} cannot be read as a notebook: {cause}; save it again in Jupyter") from None
    if not any(line.strip() for line, _ in owned):
        raise InputError(f"{path} has no code in its cells")
    code = "".join(line for lines in cells.values() for line in runnable(lines))
    return Notebook(document, [line for line, _ in owned], [at for _, at in owned], code)


def carried(own: Sequence[str], run: Sequence[str], patched: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Carry a patch of the lines that were run over to the user's own, which differ only where hidden.

    Each line of the result comes with the index of the line that it is, or that it stands by.
    """
    for kind, start, end, low, high in difflib.SequenceMatcher(None, run, patched, False).get_opcodes():
        if kind == "equal":
            yield from zip(range(start, end), own[start:end], strict=True)
            continue
        for step, line in enumerate(patched[low:high]):
            yield max(min(start + step, end - 1), 0), line
        yield from ((end - 1, own[at]) for at in range(start, end) if run[at] != own[at])
