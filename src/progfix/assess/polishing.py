"""Write a patch as a person would: no more roundabout, and no wider, than the rest of its file."""

import contextlib
import subprocess
from collections import Counter

from progfix.core.variant import Variant
from progfix.program.diagnostics import lint, wrapped
from progfix_mutators.code.editing import applied, editor
from progfix_mutators.code.syntax import split_lines

# ruff's rules whose fix says the same more plainly, such as `a not in b` for `not a in b`.
PLAINER = ("E713", "E714", "SIM201", "SIM202", "SIM208", "UP034", "RUF010", "F541", "C400", "C401", "C402")
# A file's limit is the least of the customary ones that it keeps. Only a long file shows the narrowest.
WIDTHS, TELLING_LINES = (79, 88, 100, 110, 120), 200
MOST_FIXES = 3


def polished(original: Variant, variant: Variant) -> Variant:
    """Its steps stay as they were, since they only describe it from here on."""
    texts = dict(variant.texts)
    with contextlib.suppress(subprocess.CalledProcessError, SyntaxError):
        for file in variant.files:
            old = original.texts[file]
            texts[file] = _narrowed(old, _simplified(file, old, texts[file]))
    return Variant(texts, variant.steps)


def _new_lines(old: str, new: str) -> dict[int, str]:
    known = set(split_lines(old))
    return {number: line for number, line in enumerate(split_lines(new), 1) if line not in known}


def _simplified(file: str, old: str, new: str) -> str:
    for _ in range(MOST_FIXES):
        written = _new_lines(old, new)
        found = [each for each in lint(new, PLAINER) if each.fix and each.start[0] in written]
        own = Counter(x.rule for x in lint(new, PLAINER)) - Counter(x.rule for x in lint(old, PLAINER))
        if not (fix := next((each for each in found if each.rule in own), None)):
            break
        new = applied(new, fix.splices(editor(file, new), fix.start[0]))
    return new


def _narrowed(old: str, new: str) -> str:
    lines = split_lines(old)
    longest = max((len(each.rstrip()) for each in lines), default=0)
    widths = WIDTHS if len(lines) > TELLING_LINES else WIDTHS[1:]
    if not (width := next((each for each in widths if each >= longest), None)):
        return new
    for number, line in reversed(_new_lines(old, new).items()):
        if len(line.rstrip()) > width:
            text = wrapped(new, number, width)
            if len(_new_lines(text, new)) == 1:  # under other indentation, ruff lays out the whole function
                new = text
    return new
