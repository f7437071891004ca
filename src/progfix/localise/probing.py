"""Disturb one line, rerun the cases, and see whether that reaches what is wrong in the result."""

import ast
import difflib
import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import mul
from typing import Any

from progfix.core.observation import Observation, Outcome
from progfix.core.results import RankedLine
from progfix.core.signal import Clue, Evidence
from progfix.core.suite import Calls, Suite
from progfix.core.variant import Candidate, Place
from progfix.localise import linear, spectrum
from progfix.localise.spectrum import Step
from progfix.worker.values import TEXT_KEPT
from progfix.worker.wire import WRONG
from progfix_mutators import Edit
from progfix_mutators.code.editing import Editor, applied, editor

LINES_PROBED = 30  # of each kind; with the next two, a bound on the time spent
LONGEST_RUN, STEP_FACTOR = 2000, 4
CASES_NUDGED, FEWEST_NUDGED = 30, 6
FLOAT_NUDGE = 1e-4
TERMS, TERM_COST = 2, 1.5  # each term of a corrected formula must explain e ** 1.5 times more
TIER_COST = 0.7  # and each less likely kind of term a little more again
OPERANDS_TRIED, OTHERS_TRIED = 4, 10  # variables that the line reads, and that it does not
DONORS = 3  # other cases' strings put in a line's place
CASES_FLIPPED, TURNS_FLIPPED = 4, 3  # a condition is flipped on its first turns, and on its last
SETTING = "_progfix_probe"


def probe(observation: Observation, calls: Calls) -> Evidence:
    """From 0 to 1, for a program of one file."""
    ((file, text),) = observation.variant.texts.items()
    ed = editor(file, text)
    return {**_forced_values(observation, ed, calls), **_flipped_branches(observation, ed, calls)}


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


def _forced_values(observation: Observation, ed: Editor, calls: Calls) -> Evidence:
    """For assignments that run once: nudge a number, or put in another case's string."""
    failing = [each for each in observation.failing if each.status == WRONG and _is_short(each)]
    outcomes = [*failing, *filter(_is_short, observation.passing)][: CASES_NUDGED if failing else 0]
    steps: dict[int, list[tuple[Outcome, Step]]] = {}
    for outcome in outcomes:
        for _, step in spectrum.steps(observation, outcome):
            if outcome.traces[ed.file].visits[step.statement.line] == 1:
                steps.setdefault(step.statement.line, []).append((outcome, step))
    evidence = {}
    nodes = [each for each in ast.walk(ed.tree) if isinstance(each, ast.Assign) and each.lineno in steps]
    for node in nodes[:LINES_PROBED]:
        rows, target = steps[node.lineno], node.targets[0]
        if not isinstance(target, ast.Name) or all(outcome.passed for outcome, _ in rows):
            continue
        kinds = {type(step.after.get(target.id)) for _, step in rows}
        if kinds <= {int, float} and len(rows) >= FEWEST_NUDGED:
            site, size = _site(ed, node.value, "({0}) + {1}"), FLOAT_NUDGE if float in kinds else 1
            evidence[ed.file, node.lineno] = _nudge(site, target.id, rows, calls, size)
        elif kinds == {str}:
            site = _site(ed, node.value, "({0}, {1})[1]")
            evidence[ed.file, node.lineno] = _swap(site, target.id, rows, calls)
    return evidence


def _flipped_branches(observation: Observation, ed: Editor, calls: Calls) -> Evidence:
    """The share of failing cases that pass if a condition goes the other way just once."""
    failing = sorted(filter(_is_short, observation.failing), key=lambda each: each.steps)[:CASES_FLIPPED]
    started = []
    # The count of turns lives in the program's namespace, which every case gets afresh.
    turn = "next(globals().setdefault('_progfix_turns', __import__('itertools').count()))"
    for node in [each for each in ast.walk(ed.tree) if isinstance(each, ast.If | ast.While)][:LINES_PROBED]:
        turns: dict[int, list[Outcome]] = {}
        for outcome in failing:
            visits = range(outcome.traces[ed.file].visits.get(node.lineno, 0))
            for each in sorted({*visits[:TURNS_FLIPPED], *visits[-TURNS_FLIPPED:]}):
                turns.setdefault(each, []).append(outcome)
        site = _site(ed, node.test, "(not ({0})) == ({1} == " + turn + ")")
        for each, cases in turns.items():
            started.append((node.lineno, zip(cases, _start(calls, site, each, cases), strict=True)))
    mended = {(line, old.case) for line, results in started for old, new in results if new.passed}
    counts, tried = Counter(line for line, _ in mended), len(failing)
    return {
        (ed.file, line): Clue(count / tried, f"flipping it once mends {count} of {tried} failing cases tried")
        for line, count in counts.items()
    }


def _nudge(site: str, name: str, rows: Sequence[tuple[Outcome, Step]], calls: Calls, size: float) -> Clue:
    """Fit the error as the result's slope in this value, times a small change of its formula."""
    errors, slopes, states = [], [], []
    outcomes = [outcome for outcome, _ in rows]
    if any(_number(each.expected) is None for each in outcomes):
        return Clue(0.0)
    for (old, step), new in zip(rows, _start(calls, site, size, outcomes), strict=True):
        expected, actual, moved = _number(old.expected), _number(old.actual), _number(new.actual)
        if expected is not None and actual is not None:
            errors.append(expected - actual)
            slopes.append(0.0 if moved is None else (moved - actual) / size)
            states.append(step)
    if len(errors) < FEWEST_NUDGED or not any(errors):
        return Clue(0.0)
    # Weights stop the largest errors from drowning the rest.
    typical = statistics.median(abs(each) for each in errors if each)
    weights = [1 / (abs(each) + typical) for each in errors]

    def scaled(column: Sequence[float]) -> list[float]:
        return [value * slope * weight for value, slope, weight in zip(column, slopes, weights, strict=True)]

    own = scaled([spectrum.features(step.after[name])[0] for step in states])
    target = [error * weight for error, weight in zip(errors, weights, strict=True)]
    gain = 0.0
    choices: list[linear.Column] = []
    for tier, more in enumerate(_terms(states)):
        choices += map(scaled, more)
        shares = linear.forward_selection(own, choices, target, TERMS)
        for terms, share in enumerate(shares):
            gain = max(gain, -math.log(share + linear.EXACT) - TERM_COST * terms - TIER_COST * tier)
    reason = f"a small change in `{name}` explains {1 - shares[-1]:.0%} of the error"
    return Clue(min(gain / -math.log(linear.EXACT), 1.0), reason if shares[-1] < 0.1 else "")


def _terms(steps: Sequence[Step]) -> Iterator[list[linear.Column]]:
    """In tiers: 1; the operands; their products and ratios; other variables, and products with those."""
    names = [name for name in steps[0].before if all(type(s.before.get(name)) in (int, float) for s in steps)]
    columns = {name: [spectrum.features(step.before[name])[0] for step in steps] for name in names}
    operands = [columns[name] for name in names if name in steps[0].statement.reads][:OPERANDS_TRIED]
    others = [columns[name] for name in names if name not in steps[0].statement.reads][-OTHERS_TRIED:]
    yield [[1.0] * len(steps)]
    yield [*operands]
    products = [list(map(mul, *pair)) for pair in itertools.combinations_with_replacement(operands, 2)]
    pairs = itertools.permutations(operands, 2)
    yield [*products, *([a / b if b else 0.0 for a, b in zip(*pair, strict=True)] for pair in pairs)]
    yield [*others, *(list(map(mul, *pair)) for pair in itertools.product(operands, others))]


def _swap(site: str, name: str, rows: Sequence[tuple[Outcome, Step]], calls: Calls) -> Clue:
    """How well the part of the result that this string governs matches the part that is wrong."""
    textual = [each for each, _ in rows if type(each.actual) is type(each.expected) is str]
    failing = [each for each in textual if not each.passed][: 2 * CASES_FLIPPED]
    if not failing:
        return Clue(0.0)
    donors = list(dict.fromkeys(step.after[name] for _, step in reversed(rows)))[:DONORS]
    runs = [_start(calls, site, donor, failing) for donor in donors]
    overlaps = []
    for old, *news in zip(failing, *runs, strict=True):
        wrong = _changed(old.actual, old.expected)
        governed = set().union(*(_changed(old.actual, new.actual) for new in news if type(new.actual) is str))
        overlaps.append(len(wrong & governed) / (len(wrong | governed) or 1))
    overlap = statistics.fmean(overlaps)
    return Clue(overlap, f"`{name}` governs the wrong part of the result" if overlap > 0.5 else "")


def _changed(text: str, other: str) -> set[int]:
    matcher = difflib.SequenceMatcher(None, text[:TEXT_KEPT], other[:TEXT_KEPT], autojunk=False)
    spans = [(start, end) for tag, start, end, _, _ in matcher.get_opcodes() if tag != "equal"]
    return {position for start, end in spans for position in range(start, max(end, start + 1))}


def _number(value: Any) -> float | None:
    summary = spectrum.result(value)
    return float(summary) if type(summary) in (int, float) and abs(summary) < spectrum.LARGEST else None


def _is_short(outcome: Outcome) -> bool:
    return bool(outcome.traces) and outcome.steps < LONGEST_RUN


def _start(calls: Calls, site: str, setting: object, outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    steps = STEP_FACTOR * max(each.steps for each in outcomes) + 100
    cases = [calls.cases[each.case] for each in outcomes]
    return calls.probe(site.replace(SETTING, f"({setting!r})"), cases, steps)


def _site(ed: Editor, node: ast.expr, template: str) -> str:
    """The program with a probe in it. The template takes the old expression, and SETTING."""
    return applied(ed.text, [ed.replace(node, template.format(ast.unparse(node), SETTING))])
