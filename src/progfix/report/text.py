"""The summary of a repair, in plain words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from progfix.core.results import Cause, Failure, Patch, Progress, Question, RankedLine, RepairResult
from progfix.worker.layout import split_lines

TOP_LINES, TESTS_NAMED, CASES_NAMED, CODE_CHARACTERS = 5, 2, 20, 70
POINTS_SHOWN = 20  # of a progress vector; they fit on one line
_MEASURES = {
    "fit": "how well the live variables explain the expected result",
    "nearness": "how near the cases that run it come to their results",
    "reach": "how far the tests that run it get",
    "agreement": "how much of the state is as it was when the test passed",
}
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STOPS = {
    "budget": "The budget ran out first; a larger --budget may help.",
    "exhausted": "No edit is left to try on the lines that the failing cases were seen to run.",
    "undecided": "Several patches pass, and the cases are too weak to choose between them.",
    "unlikely": "Little chance was left, so it stopped; with --budget SECONDS it goes on for that long.",
    "interrupted": "The search was interrupted.",
}


def printable(text: str) -> str:
    """Users' text cannot move the cursor or recolour the terminal."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text.replace("\r\n", "\n"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def summary(result: RepairResult, top: int = 1, diagnosed: bool = False) -> str:
    if result.status == "already_passing":
        lines = [f"Nothing to repair: {counted(result.cases, 'case')} ran, and {_none(result)} fails."]
    else:
        lines = list(_repaired(result, result.patch) if result.patch else _not_repaired(result, diagnosed))
        for number, other in enumerate(result.alternatives[: top - bool(result.patch) if top > 1 else 0], 1):
            lines += [
                "",
                f"Alternative {number}, which also passes:",
                *_changes(other),
                *_doubts(other),
                _diff(other),
            ]
    return printable("\n".join([*lines, *result.notes]))


def _none(result: RepairResult) -> str:
    return f"none but perhaps the {len(result.set_aside)} set aside" if result.set_aside else "none"


def _repaired(result: RepairResult, patch: Patch) -> Iterator[str]:
    failed = f"{result.failing:,} of {counted(result.cases, 'case')} failed"
    yield f"Repaired in {result.seconds:.1f} s: {failed}, and now {_none(result)} does."
    yield from _changes(patch)
    yield from _progress(result.progress, patch)
    yield " ".join([f"Confidence: {result.confidence}.", *result.evidence[:1]])
    yield from (f"  {sentence}" for sentence in result.evidence[1:])
    yield from _doubts(patch)
    if result.question:
        yield from question(result.question)


def _progress(before: Progress, patch: Patch) -> Iterator[str]:
    """A digit for each line near the first change."""
    first = patch.changes[0]
    later = [each.progress for each in patch.stages]
    labels = ["before", *(f"after edit {number}" for number in range(1, len(later) + 1)), "after"]
    rows = []
    for label, progress in zip(labels, [before, *later, patch.progress], strict=True):
        points = [each for each in progress.points if each.file == first.file]
        near = sorted(
            sorted(points, key=lambda each: abs(each.line - first.line))[:POINTS_SHOWN],
            key=lambda each: each.line,
        )
        dips = ", ".join(str(each.line) for each in near if each.dip)
        digits = " ".join(str(round(9 * each.value)) for each in near)
        rows += [f"  {label:<14}{digits}" + f"   dips at line {dips}" * bool(dips)] * bool(near)
    if rows:
        yield f"Progress, line by line from 0 to 9, is {_MEASURES[before.measure]}:"
        yield from rows


def _not_repaired(result: RepairResult, diagnosed: bool) -> Iterator[str]:
    tried = counted(result.effort.run + result.effort.merged, "candidate")
    why = _STOPS.get(result.stopped or "", "")
    yield f"No patch after {result.seconds:.1f} s and {tried}. {why}".rstrip()
    if result.first_failure:
        yield from failure(result.first_failure, result.failing, result.cases)
    if not diagnosed:
        yield from diagnosis(result.causes if result.failing > 1 else (), result.ranking, result.sources)
    if result.partial and result.still_failing:
        yield "The diff mends some cases and breaks none:"
        yield from _changes(result.partial)
        yield f"Still failing: {_some(result.still_failing, CASES_NAMED)}."
    elif result.partial and not result.alternatives:
        yield "The best partial edit, which mends some cases but not all (--partial prints it):"
        yield from _changes(result.partial)
    if result.alternatives:
        yield "A patch that passes every case was withheld (--doubtful proposes it, --top 2 shows it):"
        yield from _changes(result.alternatives[0])
        yield from _doubts(result.alternatives[0])
    if result.question:
        yield from question(result.question)


def diagnosis(
    causes: Sequence[Cause], ranking: Sequence[RankedLine], sources: Mapping[str, str]
) -> Iterator[str]:
    if causes:
        yield "The failing tests, by cause:"
    for cause in causes[:TOP_LINES]:
        yield f"  {cause.summary}"
        yield f"    {_some(cause.tests, TESTS_NAMED)}"
    if ranking:
        yield "Most suspicious lines:"
    for each in ranking[:TOP_LINES]:
        code = "".join(split_lines(sources[each.file])[each.line - 1 : each.line]).strip()
        yield f"  {each.file}:{each.line}  {code[:CODE_CHARACTERS]}"
        if each.reason or each.values:
            yield "    " + "; ".join(filter(None, (each.reason, each.values)))


def _some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def failure(first: Failure, failing: int, cases: int) -> Iterator[str]:
    verb = "fails" if failing == 1 else "fail"
    yield f"{failing:,} of {counted(cases, 'case')} {verb}. The first is {first.case}:"
    for label, text in (
        ("input", first.input),
        ("expected", first.expected),
        ("actual", first.actual),
        ("cause", first.advice),
    ):
        if text:
            yield f"  {label + ':':<10}{text}"


def question(asked: Question) -> Iterator[str]:
    yield f"The cases cannot decide between patches that differ on {asked.input}. Add the one that is right:"
    for index, answer in enumerate(asked.answers):
        yield f"  {'another patch' if index else 'this patch':<14}gives {answer.result}"
        yield from (f"    {line}" for line in answer.case_line.splitlines())


def _changes(patch: Patch) -> Iterator[str]:
    for change in patch.changes:
        yield f"  {change.file}:{change.line}: {change.description}"


def _doubts(patch: Patch) -> Iterator[str]:
    yield from (f"  Doubt: {doubt}" for doubt in patch.doubts)


def _diff(patch: Patch) -> str:
    return patch.diff.decode(errors="replace").rstrip("\n")
