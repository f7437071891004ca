"""Disturb one line, rerun the cases, and see whether that reaches what is wrong in the result."""

from __future__ import annotations

import ast
import copy
import difflib
import itertools
import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from operator import mul
from typing import Any, NamedTuple

from progfix.core.observation import Observation, Outcome
from progfix.core.signal import Clue, Evidence
from progfix.localise import linear, spectrum
from progfix.localise.spectrum import Step
from progfix.worker import values
from progfix.worker.wire import WRONG
from progfix_mutators.code.syntax import parse

# Starts a text on the cases of some outcomes, with a limit on steps, and yields the new outcomes.
Run = Callable[[str, Sequence[Outcome], int], Iterator[Outcome]]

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


class Probe(NamedTuple):
    line: int
    text: str  # the program with a probe on this line, which reads SETTING

    def set_to(self, value: object) -> str:
        return self.text.replace(SETTING, f"({value!r})")


def probe(observation: Observation, run: Run) -> Evidence:
    """From 0 to 1, for a program of one file."""
    return {**forced_values(observation, run), **flipped_branches(observation, run)}


def forced_values(observation: Observation, run: Run) -> Evidence:
    """For assignments that run once: nudge a number, or put in another case's string."""
    ((file, text),) = observation.variant.texts.items()
    failing = [each for each in observation.failing if each.status == WRONG and _is_short(each)][
        :CASES_NUDGED
    ]
    outcomes = [*failing, *filter(_is_short, observation.passing)][: CASES_NUDGED if failing else 0]
    steps: dict[int, list[tuple[Outcome, Step]]] = {}
    for outcome in outcomes:
        for step in spectrum.replay(outcome.traces[file], observation.statements[file]):
            if outcome.traces[file].visits[step.statement.line] == 1:
                steps.setdefault(step.statement.line, []).append((outcome, step))
    tree, evidence = copy.deepcopy(parse(text)), {}
    nodes = [each for each in ast.walk(tree) if isinstance(each, ast.Assign) and each.lineno in steps]
    for node in nodes[:LINES_PROBED]:
        rows, target = steps[node.lineno], node.targets[0]
        if not isinstance(target, ast.Name) or all(outcome.passed for outcome, _ in rows):
            continue
        kinds = {type(step.after.get(target.id)) for _, step in rows}
        if kinds <= {int, float} and len(rows) >= FEWEST_NUDGED:
            site = _site(tree, node, "value", f"({{}}) + {SETTING}")
            evidence[file, node.lineno] = _nudge(
                site, target.id, rows, run, FLOAT_NUDGE if float in kinds else 1
            )
        elif kinds == {str}:
            evidence[file, node.lineno] = _swap(
                _site(tree, node, "value", f"({{}}, {SETTING})[1]"), target.id, rows, run
            )
    return evidence


def flipped_branches(observation: Observation, run: Run) -> Evidence:
    """The share of failing cases that pass if a condition goes the other way just once."""
    ((file, text),) = observation.variant.texts.items()
    failing = sorted(filter(_is_short, observation.failing), key=lambda each: each.steps)[:CASES_FLIPPED]
    tree, started = copy.deepcopy(parse(text)), []
    # The count of turns lives in the program's namespace, which every case gets afresh.
    turn = "next(globals().setdefault('_progfix_turns', __import__('itertools').count()))"
    for node in [each for each in ast.walk(tree) if isinstance(each, ast.If | ast.While)][:LINES_PROBED]:
        turns: dict[int, list[Outcome]] = {}
        for outcome in failing:
            visits = range(outcome.traces[file].visits.get(node.lineno, 0))
            for each in sorted({*visits[:TURNS_FLIPPED], *visits[-TURNS_FLIPPED:]}):
                turns.setdefault(each, []).append(outcome)
        site = _site(tree, node, "test", f"(not ({{}})) == ({turn} == {SETTING})")
        started += [
            (site.line, cases, _start(run, site.set_to(each), cases)) for each, cases in turns.items()
        ]
    mended: dict[int, set[int]] = {}
    for line, cases, results in started:
        mended.setdefault(line, set()).update(
            old.case for old, new in zip(cases, results, strict=True) if new.passed
        )
    return {
        (file, line): Clue(
            len(cases) / len(failing),
            f"flipping it once mends {len(cases)} of {len(failing)} failing cases tried",
        )
        for line, cases in mended.items()
        if cases
    }


def _nudge(site: Probe, name: str, rows: Sequence[tuple[Outcome, Step]], run: Run, size: float) -> Clue:
    """Fit the error as the result's slope in this value, times a small change of its formula."""
    errors, slopes, states = [], [], []
    outcomes = [outcome for outcome, _ in rows]
    if any(_number(each.expected) is None for each in outcomes):
        return Clue(0.0)
    for (old, step), new in zip(rows, _start(run, site.set_to(size), outcomes), strict=True):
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
    yield [
        *(list(map(mul, *pair)) for pair in itertools.combinations_with_replacement(operands, 2)),
        *(
            [a / b if b else 0.0 for a, b in zip(*pair, strict=True)]
            for pair in itertools.permutations(operands, 2)
        ),
    ]
    yield [*others, *(list(map(mul, *pair)) for pair in itertools.product(operands, others))]


def _swap(site: Probe, name: str, rows: Sequence[tuple[Outcome, Step]], run: Run) -> Clue:
    """How well the part of the result that this string governs matches the part that is wrong."""
    failing = [
        each for each, _ in rows if not each.passed and type(each.actual) is type(each.expected) is str
    ]
    failing = failing[: 2 * CASES_FLIPPED]
    if not failing:
        return Clue(0.0)
    donors = list(dict.fromkeys(step.after[name] for _, step in reversed(rows)))[:DONORS]
    runs = [_start(run, site.set_to(donor), failing) for donor in donors]
    overlaps = []
    for old, *news in zip(failing, *runs, strict=True):
        wrong = _changed(old.actual, old.expected)
        governed = set().union(*(_changed(old.actual, new.actual) for new in news if type(new.actual) is str))
        overlaps.append(len(wrong & governed) / (len(wrong | governed) or 1))
    overlap = statistics.fmean(overlaps)
    return Clue(overlap, f"`{name}` governs the wrong part of the result" if overlap > 0.5 else "")


def _changed(text: str, other: str) -> set[int]:
    matcher = difflib.SequenceMatcher(
        None, text[: values.TEXT_KEPT], other[: values.TEXT_KEPT], autojunk=False
    )
    spans = [(start, end) for tag, start, end, _, _ in matcher.get_opcodes() if tag != "equal"]
    return {position for start, end in spans for position in range(start, max(end, start + 1))}


def _number(value: Any) -> float | None:
    summary = spectrum.result(value)
    return float(summary) if type(summary) in (int, float) and abs(summary) < spectrum.LARGEST else None


def _is_short(outcome: Outcome) -> bool:
    return bool(outcome.traces) and outcome.steps < LONGEST_RUN


def _start(run: Run, text: str, outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    return run(text, outcomes, STEP_FACTOR * max(each.steps for each in outcomes) + 100)


def _site(tree: ast.Module, node: ast.stmt, field: str, template: str) -> Probe:
    original = getattr(node, field)
    setattr(node, field, ast.Name(template.replace("{}", ast.unparse(original))))  # unparse prints any name
    site = Probe(node.lineno, ast.unparse(tree))
    setattr(node, field, original)
    return site
