"""A Jupyter notebook as one program, line for line, and a change to that as a change to the notebook.

IPython says which lines are its own.
"""

import ast
import contextlib
import copy
import difflib
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import read_text
from progfix.worker.layout import split_lines
from progfix_mutators.code import syntax

SHELL_CALL = "get_ipython()"  # what IPython turns each line of its own into
WRAPPING = ("%%time", "%%capture", "%%prun")  # the rest of such a cell is Python, unlike that of `%%bash`
TIMED = re.compile(r"%time +(?=[\w, ]+=)|(?<== )%time +")  # an assignment still happens
# Magics that people write with no "%", which IPython takes for one where a cell has no other line.
COMMANDS = frozenset(
    "pip conda mamba uv matplotlib load_ext run cd pwd ls cat mkdir cp mv rm who whos".split()
)
SHOWING = ("display", "get_ipython")  # built in there, and undefined here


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

    text = read_text(path, limits.CASE_FILE_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"):
            document = nbformat.convert(nbformat.reader.reads(text), 4)  # type: ignore[no-untyped-call]
        cells = {at: _cleaned(x.source) for at, x in enumerate(document.cells) if x.cell_type == "code"}
        owned = [(line, at) for at, lines in cells.items() for line in lines]
    except (ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError) as error:
        is_json = not isinstance(error.__cause__, json.JSONDecodeError)
        cause = "its layout is unknown" if is_json else "it is not JSON"
        raise InputError(f"{path} cannot be read as a notebook: {cause}; save it again in Jupyter") from None
    if not any(line.strip() for line, _ in owned):
        raise InputError(f"{path} has no code in its cells")
    code = "".join(line for lines in cells.values() for line in _runnable(lines))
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


def _ipython() -> Any:
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager()


def _cleaned(source: str) -> list[str]:
    """The cell less what IPython strips from pasted code: prompts, and a common indentation."""
    lines = split_lines(source.removesuffix("\n") + "\n")
    start = next((at for at, line in enumerate(lines) if line.strip()), 0)
    rest = lines[start:]
    for transform in _ipython().cleanup_transforms:
        rest = transform(rest)
    cleaned = lines[:start] + [TIMED.sub("", line) for line in rest]
    return cleaned if len(cleaned) == len(lines) else lines


def _runnable(lines: list[str]) -> list[str]:
    """What only IPython can run is made a comment."""
    start, first = next(((at, line) for at, line in enumerate(lines) if line.strip()), (0, ""))
    if first.strip().partition(" ")[0] in WRAPPING:
        return [*lines[:start], f"# {first}", *_runnable(lines[start + 1 :])]
    if first.startswith("%%") or _is_command([line for line in lines if line.strip()]):
        return [f"# {line}" for line in lines]
    result = list(lines)
    with contextlib.suppress(SyntaxError, RuntimeError):
        theirs = _ipython().do_token_transforms(lines)
        for kind, low, high, at, _ in difflib.SequenceMatcher(None, lines, theirs, False).get_opcodes():
            for index in range(low, high) if kind == "replace" else ():
                if index > low and lines[index - 1].endswith("\\\n"):  # it continues the line before
                    result[index] = f"# {lines[index]}"
                else:
                    result[index], at = _stand_in(lines[index], theirs[min(at, len(theirs) - 1)]), at + 1
    return _without_showing(result)


def _is_command(lines: list[str]) -> bool:
    """Such as `pip install numpy`, alone in its cell."""
    words = lines[0].split() if len(lines) == 1 else []
    if not words or words[0] not in COMMANDS:
        return False
    with contextlib.suppress(SyntaxError, ValueError):
        return isinstance(syntax.parse(lines[0]).body[0], ast.Expr)  # as `ls -l` is
    return words[1:2] != ["="]


def _stand_in(line: str, theirs: str) -> str:
    """A block keeps a statement, and the name in `files = !ls` a value."""
    before, own, _ = theirs.partition(SHELL_CALL)
    if not own:
        return line
    code = f"{before}[]  " if before.strip() else f"{before}pass  " if before else ""
    return f"{code}# {line.lstrip()}"


def _without_showing(lines: list[str]) -> list[str]:
    with contextlib.suppress(SyntaxError, ValueError):
        tree = syntax.parse("".join(lines))
        defined = {getattr(node, "name", "") for node in ast.walk(tree)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and not lines[node.lineno - 1][: node.col_offset].strip():
                called = lines[node.lineno - 1].lstrip().partition("(")[0]
                awaited = isinstance(node.value, ast.Await) and node in tree.body
                if awaited or (called in SHOWING and called not in defined):
                    first, margin = node.lineno - 1, lines[node.lineno - 1][: node.col_offset]
                    lines[first] = _stand_in(lines[first], margin + SHELL_CALL)
                    for index in range(first + 1, node.end_lineno or 0):
                        lines[index] = f"# {lines[index]}"
    return lines
