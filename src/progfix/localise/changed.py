"""What the user has just been editing is suspect, and so are the functions around it."""

import math
from typing import NamedTuple

from progfix.core.limits import MOST_CHANGED_FILES
from progfix.core.observation import Observation, per_observation
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise.coverage import suspects
from progfix_mutators.code import syntax

# Log odds. Most of what a change gets wrong is in it or beside it.
CHANGED, BESIDE, SAME_FUNCTION = 2.0, 1.5, 1.0


class Change(NamedTuple):
    written: set[Place]  # statements that are new or edited
    beside: set[Place]  # those next to a deletion


@per_observation
def change(observation: Observation) -> Change:
    found = Change(set(), set())
    files = [file for file in observation.old_texts if file in observation.statements]
    if not files or len(files) > MOST_CHANGED_FILES:
        return found
    from progfix_mutators.code.revision import compare  # a clean work tree does without it

    for file in files:
        old, new = observation.old_texts[file], observation.variant.texts[file]
        try:
            hunks = compare(old, syntax.parse(old), new, syntax.parse(new)).hunks
        except (SyntaxError, ValueError):
            continue
        written = {each.lineno for hunk in hunks for each in hunk.new}
        beside = {each.lineno for hunk in hunks for each in (hunk.above, hunk.below) if each and not hunk.new}
        for places, lines in zip(found, (written, beside), strict=True):
            places.update((file, line) for line in lines & observation.statements[file].keys())
    return found


@per_observation
def just_written(observation: Observation) -> set[Place]:
    """The statements of the change that a failing case ran."""
    written = change(observation).written
    return written.intersection(suspects(observation)) if written else set()


def rarity(observation: Observation) -> Evidence:
    """A change is as likely to be at fault however small it is, so a line of a small one is likelier."""
    lines = just_written(observation)
    weight = math.log(len(suspects(observation)) / len(lines)) if lines else 0.0
    return dict.fromkeys(lines, Clue(weight, "it is a part of your change"))


def changed_lines(observation: Observation) -> Evidence:
    written, beside = change(observation)
    statements = observation.statements
    functions = written | {(file, statements[file][line].function) for file, line in written | beside}
    clues = {
        (file, line): Clue(SAME_FUNCTION, "your change is in its function")
        for file in {file for file, _ in functions}
        for line, statement in statements[file].items()
        if statement.function and (file, statement.function) in functions
    }
    clues |= dict.fromkeys(beside, Clue(BESIDE, "your change deletes code next to it"))
    return clues | dict.fromkeys(written, Clue(CHANGED, "it is a part of your change"))
