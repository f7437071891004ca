"""What the user has just been editing is suspect, and so are the functions around it."""

from __future__ import annotations

from progfix.core.observation import Observation
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.program import syntax

# Log odds. Most of what a change gets wrong is in it or beside it.
CHANGED, BESIDE, SAME_FUNCTION = 2.0, 1.5, 1.0
MOST_FILES = 24  # a wider change says little of any one line, and takes long to compare


def changed_lines(observation: Observation) -> Evidence:
    files = [file for file in observation.committed if file in observation.statements]
    if not files or len(files) > MOST_FILES:
        return {}
    from progfix.program.revision import compare  # a clean work tree does without it

    clues: dict[Place, Clue] = {}
    for file in files:
        old, new = observation.committed[file], observation.variant.texts[file]
        try:
            hunks = compare(old, syntax.parse(old), new, syntax.parse(new)).hunks
        except (SyntaxError, ValueError):
            continue
        statements = observation.statements[file]
        changed = {each.lineno for hunk in hunks for each in hunk.new} & statements.keys()
        beside = {each.lineno for hunk in hunks for each in (hunk.above, hunk.below) if each and not hunk.new}
        functions = changed | {statements[line].function for line in (changed | beside) & statements.keys()}
        for line, statement in statements.items():
            if line in changed:
                clues[file, line] = Clue(CHANGED, "it is a part of your uncommitted change")
            elif line in beside:
                clues[file, line] = Clue(BESIDE, "your uncommitted change deletes code next to it")
            elif statement.function and statement.function in functions:
                clues[file, line] = Clue(SAME_FUNCTION, "your uncommitted change is in its function")
    return clues
