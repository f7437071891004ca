"""A notebook's cell as Python, line for line. IPython says which lines are its own."""

from __future__ import annotations

import ast
import contextlib
import difflib
import re
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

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


def cleaned(source: str) -> list[str]:
    """The cell less what IPython strips from pasted code: prompts, and a common indentation."""
    lines = split_lines(source.removesuffix("\n") + "\n")
    start = next((at for at, line in enumerate(lines) if line.strip()), 0)
    rest = lines[start:]
    transforms: list[Any] = TransformerManager().cleanup_transforms
    for transform in transforms:
        rest = transform(rest)
    return (
        lines[:start] + [TIMED.sub("", line) for line in rest] if start + len(rest) == len(lines) else lines
    )


def runnable(lines: list[str]) -> list[str]:
    """What only IPython can run is made a comment."""
    start, first = next(((at, line) for at, line in enumerate(lines) if line.strip()), (0, ""))
    if first.strip().partition(" ")[0] in WRAPPING:
        return [*lines[:start], f"# {first}", *runnable(lines[start + 1 :])]
    if first.startswith("%%") or _is_command([line for line in lines if line.strip()]):
        return [f"# {line}" for line in lines]
    result = list(lines)
    with contextlib.suppress(SyntaxError, RuntimeError):
        theirs = TransformerManager().do_token_transforms(lines)
        for kind, low, high, at, _ in difflib.SequenceMatcher(None, lines, theirs, False).get_opcodes():
            for index in range(low, high) if kind == "replace" else ():
                continued = index > low and lines[index - 1].endswith("\\\n")
                if continued:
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
