"""The scale on which proposals are priced. A cost is roughly minus the log of a chance."""

# A mechanism starts from one of these: a broken reference with one mend, or a guess with ever less behind it.
CERTAIN, LIKELY, PLAUSIBLE, DOUBTFUL = 0.5, 2.0, 3.5, 5.0
STEP = 0.7  # for each doubt: it halves the chance
TIE_BREAK = 0.1  # orders forms that the tests cannot tell apart
UNLIKE_COST = 3.0  # for a name or a statement that has nothing of the one that it stands in for
UNDO_COST = 9.0  # dearer than every way to finish the change, and than the mutators' likely edits
