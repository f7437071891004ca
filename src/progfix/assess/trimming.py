"""Run passing patches again: without the edits that they do not need, and on cases that are new."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from progfix.core.observation import Observation
from progfix.core.suite import Suite
from progfix.core.variant import Candidate, Variant
from progfix.localise.changed import just_written
from progfix.propose.proposer import proposer_of
from progfix.search.loop import Finding
from progfix.worker.wire import PASSED, WRONG
from progfix_mutators.code import trees
from progfix_mutators.code.editing import difference
from progfix_mutators.code.spelling import nearest

DISPLAYS = (ast.Tuple, ast.List, ast.Set)
LACKING = "an item that was left out"


def trimmed(suite: Suite, root: Observation, finding: Finding) -> Finding:
    while len(steps := finding.variant.steps) > 1:
        dearest_first = sorted(
            (i for i, step in enumerate(steps) if not step.tied), key=lambda i: -steps[i].edit.cost
        )
        shorter = [each for index in dearest_first if (each := _without(root.variant, steps, index)).steps]
        candidates = [_as_one(root.variant, each) for each in shorter]
        verdicts = list(suite.validate(root, candidates, survey=False, chance=1)) if candidates else []
        passing = [each for each, verdict in zip(shorter, verdicts, strict=True) if verdict.status == PASSED]
        if not passing:
            break
        finding = Finding(passing[0], finding.cost - _cost(finding.variant) + _cost(passing[0]))
    if root.of_tests and len(steps) == 1 and (addition := _as_addition(root, steps[0])):
        if next(suite.validate(root, [addition], survey=False, chance=1)).status == PASSED:
            return Finding(root.variant.after(addition), finding.cost)
    return finding


def _as_addition(root: Observation, step: Candidate) -> Candidate | None:
    """An edit that gives up an old item for another may need only the new one, unless it mends a spelling."""
    edit, ed = step.edit, proposer_of(root).project.editor(step.file)
    if not ed or step.others or edit.line not in ed.by_line or (step.file, edit.line) in just_written(root):
        return None
    displays = (each for each in trees.parts(ed.by_line[edit.line]) if isinstance(each, DISPLAYS))
    holder = next((each for each in displays if (edit.start, edit.end) in map(ed.span, each.elts)), None)
    if holder is None or nearest(ed.text[edit.start : edit.end], [edit.text]):
        return None
    _, start, end, text, _ = ed.add(holder, edit.text)
    return replace(step, edit=replace(edit, start=start, end=end, text=text, why=LACKING, slot=None))


def _cost(variant: Variant) -> float:
    """Each place of one offer bears its whole cost, which was paid once."""
    return sum(cost for _, cost in dict.fromkeys((x.edit.why, x.edit.cost) for x in variant.steps))


def surviving(suite: Suite, root: Observation, findings: Sequence[Finding]) -> list[Finding]:
    """Those that still pass, now that the suite knows more cases. Slow ones are left to the confirmation."""
    candidates = [_as_one(root.variant, each.variant) for each in findings]
    verdicts = suite.validate(root, candidates, survey=False) if candidates else ()
    return [each for each, verdict in zip(findings, verdicts, strict=True) if verdict.status != WRONG]


def _without(original: Variant, steps: tuple[Candidate, ...], index: int) -> Variant:
    """The later edits that build on the dropped one go too."""
    variant, dropped = original, steps[index].edit
    low, high = dropped.start, dropped.start + len(dropped.text)
    growth = len(dropped.text) - (dropped.end - dropped.start)
    for position, step in enumerate(steps):
        edit = step.edit
        if position > index and step.file == steps[index].file:
            shift = len(edit.text) - (edit.end - edit.start)
            if edit.start >= high:
                edit = replace(edit, start=edit.start - growth, end=edit.end - growth, slot=None)
            elif edit.end <= low:
                low, high = low + shift, high + shift
            else:
                low, high, growth = min(low, edit.start), max(high, edit.end) + shift, growth + shift
                continue
        if position != index:
            variant = variant.after(replace(step, edit=edit))
    return variant


def _as_one(original: Variant, variant: Variant) -> Candidate:
    """The edits of a variant as one candidate, with one span of whole lines in each file."""
    spans = []
    for file, step in {step.file: step for step in variant.steps}.items():
        start, end, text = difference(original.texts[file], variant.texts[file], whole_lines=True)
        edit = replace(step.edit, start=start, end=end, text=text, slot=None)
        spans.append(Candidate(file, edit))
    return replace(spans[0], others=tuple(spans[1:]))
