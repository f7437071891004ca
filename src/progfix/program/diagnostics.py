"""Ask ruff and the type checker ty about texts. Neither sees the project's settings or its environment."""

import functools
import json
import os
import subprocess
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from progfix_mutators.code.editing import Editor, Splice

Position = tuple[int, int]  # line and character, from 1
LONGEST_WAIT = 10.0  # seconds for ty, which mostly takes a tenth of one
TY_SETTINGS = """
analysis.respect-type-ignore-comments = false
rules.possibly-unresolved-reference = "warn"
"""


class Diagnostic(NamedTuple):
    file: str
    rule: str
    message: str
    start: Position
    end: Position
    fix: tuple[tuple[Position, Position, str], ...] = ()

    def splices(self, ed: Editor, line: int) -> list[Splice]:
        """Its fix, as edits of the statement that starts at a line."""
        return [Splice(ed.file, _offset(ed, a), _offset(ed, b), text, line) for a, b, text in self.fix]


@functools.lru_cache(maxsize=32)
def lint(text: str, rules: tuple[str, ...]) -> list[Diagnostic]:
    """`rules` are ruff's codes, or their beginnings. `noqa` says what authors like, not what fails."""
    families = ",".join(sorted({each.rstrip("0123456789") for each in rules}))  # ruff refuses unknown codes
    options = "check --preview --ignore-noqa --exit-zero --output-format json --select".split()
    found = []
    for each in json.loads(_ruff(text, *options, families)):
        if (each["code"] or "").startswith(rules):
            edits = each["fix"]["edits"] if each["fix"] else ()
            fix = tuple((*_span(edit), edit["content"] or "") for edit in edits)
            found.append(Diagnostic("", each["code"], each["message"], *_span(each), fix))
    return found


def wrapped(text: str, line: int, width: int) -> str:
    """The text, with the statement that holds a line laid out to fit a width."""
    options = "format", "--config", "format.quote-style='preserve'", "--line-length", str(width)
    return _ruff(text, *options, "--range", f"{line}-{line + 1}")


def type_check(texts: Mapping[str, str], files: Collection[str], seconds: float) -> list[Diagnostic]:
    """Check some of the files. Raises subprocess.TimeoutExpired."""
    from ty import find_ty_bin

    with tempfile.TemporaryDirectory(prefix="progfix-") as name:
        folder = Path(name).resolve()
        inside = [file for file in texts if (folder / file).resolve().is_relative_to(folder)]
        if not (checked := [file for file in inside if file in files]):
            return []
        for file in inside:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(texts[file], encoding="utf-8", errors="replace", newline="")
        (folder / "ty.toml").write_text(TY_SETTINGS)
        options = "check --config-file ty.toml --output-format gitlab --exit-zero --python-version 3.13 --"
        command, seconds = [find_ty_bin(), *options.split(), *checked], min(seconds, LONGEST_WAIT)
        run = subprocess.run(
            command, cwd=folder, env=_bare(), capture_output=True, check=True, timeout=seconds
        )
    found = []
    for each in json.loads(run.stdout):
        place, rule = each["location"], each["check_name"]
        start, end = ((at["line"], at["column"]) for at in map(place["positions"].get, ("begin", "end")))
        message = each["description"].removeprefix(f"{rule}: ")
        found.append(Diagnostic(Path(place["path"]).as_posix(), rule, message, start, end))
    return found


def _ruff(text: str, *arguments: str) -> str:
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]  # older ones have it only there

    command = [find_ruff_bin(), *arguments, "--isolated", "--no-cache", "-"]
    run = subprocess.run(
        command, input=text.encode(errors="replace"), env=_bare(), capture_output=True, check=True
    )
    return run.stdout.decode()


def _bare() -> dict[str, str]:
    """These tools' variables outrank their flags, and one of ruff's names a file to overwrite."""
    return {name: value for name, value in os.environ.items() if name == "SYSTEMROOT"}


def _span(found: Any) -> tuple[Position, Position]:
    start, end = found["location"], found["end_location"]
    return (start["row"], start["column"]), (end["row"], end["column"])


def _offset(ed: Editor, position: Position) -> int:
    line, column = position
    return ed.offset(line, 0) + column - 1 if line <= len(ed.lines) else len(ed.text)
