"""Send one condition the other way, and see how many failing cases then pass."""

import ast
from collections import Counter
from collections.abc import Sequence

from progfix.core.observation import Observation, Outcome
from progfix.core.results import RankedLine
from progfix.core.signal import Clue, Evidence
from progfix.core.suite import Calls, Suite
from progfix.core.variant import Candidate, Place
from progfix_mutators import Edit
from progfix_mutators.code.editing import applied, editor

LINES_PROBED, LONGEST_RUN, STEP_FACTOR = 30, 2000, 4  # bounds on the time spent
CASES_FLIPPED, TURNS_FLIPPED = 4, 3  # a condition is flipped on its first turns, and on its last


def forced_branches(observation: Observation, ranking: Sequence[RankedLine], suite: Suite) -> Evidence:
    """Under pytest: the share of the failing tests that pass if a condition always goes one way."""
    forced, variant = list[Candidate](), observation.variant
    for ed, line in ((editor(x.file, variant.texts[x.file]), x.line) for x in ranking[:LINES_PROBED]):
        if isinstance(node := ed.by_line.get(line), ast.If):
            _, start, end, *_ = ed.replace(node.test, "")
            forced += (Candidate(ed.file, Edit(start, end, x, line, 0, "")) for x in ("True", "False"))
    failing, evidence = {each.case for each in observation.failing}, dict[Place, Clue]()
    for each, run in zip(forced, suite.observe_each([*map(variant.after, forced)], 0), strict=True):
        mended, place = len(failing & {x.case for x in run.passing}), (each.file, each.edit.line)
        clue = Clue(mended / len(failing), f"taking it as {each.edit.text} mends {mended} failing tests")
        if clue > evidence.get(place, Clue(0.0)) and mended:
            evidence[place] = clue
    return evidence


def flipped_branches(observation: Observation, calls: Calls) -> Evidence:
    """The share of failing cases that pass if a condition goes the other way just once."""
    ((file, text),) = observation.variant.texts.items()
    short = (each for each in observation.failing if each.traces and each.steps < LONGEST_RUN)
    ed, failing = editor(file, text), sorted(short, key=lambda each: each.steps)[:CASES_FLIPPED]
    started = []
    # The count of turns lives in the program's namespace, which every case gets afresh.
    turn = "next(globals().setdefault('_progfix_turns', __import__('itertools').count()))"
    for node in [each for each in ast.walk(ed.tree) if isinstance(each, ast.If | ast.While)][:LINES_PROBED]:
        turns: dict[int, list[Outcome]] = {}
        for outcome in failing:
            visits = range(outcome.traces[ed.file].visits.get(node.lineno, 0))
            for each in sorted({*visits[:TURNS_FLIPPED], *visits[-TURNS_FLIPPED:]}):
                turns.setdefault(each, []).append(outcome)
        for each, outcomes in turns.items():
            flipped = ed.replace(node.test, f"(not ({ast.unparse(node.test)})) == ({each} == {turn})")
            steps = STEP_FACTOR * max(x.steps for x in outcomes) + 100
            results = calls.probe(applied(text, [flipped]), [calls.cases[x.case] for x in outcomes], steps)
            started.append((node.lineno, zip(outcomes, results, strict=True)))
    mended = {(line, old.case) for line, results in started for old, new in results if new.passed}
    counts, tried = Counter(line for line, _ in mended), len(failing)
    return {
        (ed.file, line): Clue(count / tried, f"flipping it once mends {count} of {tried} failing cases tried")
        for line, count in counts.items()
    }
