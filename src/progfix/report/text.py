"""The summary of a repair, in plain words."""

import re
from collections.abc import Iterator, Mapping, Sequence

from progfix.core.results import Cause, Change, Failure, Patch, RankedLine, RepairResult, Result
from progfix.worker.layout import split_lines

TOP_LINES, TESTS_NAMED, CASES_NAMED, CODE_CHARACTERS = 5, 2, 20, 70
VALUE_CHARACTERS = 200  # of an input or a result; --json has more
NOTHING_IN_PARTICULAR = ("", "a pass", "no crash")  # as what a case expects
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STOPS = {
    "budget": "the time ran out, so a larger --budget may help",
    "exhausted": "no edit is left to try on the lines that the failing cases were seen to run",
    "undecided": "several edits pass, and the cases are too weak to choose between them",
    "unlikely": "no likely edit is left to try",
    "outdated": "a file that is no source is out of date, and only --edit-tests may edit it",
    "interrupted": "the search was interrupted",
}


def printable(text: str) -> str:
    """Users' text cannot move the cursor or recolour the terminal."""
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").expandtabs(4)


def shortened(text: str, length: int = VALUE_CHARACTERS) -> str:
    return text if len(text) <= length else f"{text[:length]}..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def summary(result: RepairResult, top: int = 1, diagnosed: bool = False, applying: bool = False) -> str:
    """Under a patch it has at most eight lines. With `applying`, the caller says what comes next."""
    if result.status == "already_passing":
        none = f"none but perhaps the {len(result.set_aside)} set aside" if result.set_aside else "none"
        lines = [f"Nothing to repair: {counted(result.cases, 'case')} ran, and {none} fails.", *result.notes]
    elif result.patch:
        lines = [" ".join(each.splitlines()) for each in _repaired(result, result.patch)]
        lines += [] if applying else [f"Next:    {_next(result, result.patch)}"]
    else:
        lines = [*_not_repaired(result, diagnosed), *result.notes]
    room = top - 1 if result.patch or top == 1 else top
    for number, other in enumerate(result.alternatives[:room], 1):
        diff = other.diff.decode(errors="replace").rstrip("\n")
        lines += ["", f"Alternative {number}, which also passes:", *_described(other), diff]
    return printable("\n".join(lines))


def _repaired(result: RepairResult, patch: Patch) -> Iterator[str]:
    first, *others = sorted(patch.changes, key=lambda each: (each.file, each.line))
    yield f"Repaired {first}."
    if others:
        yield f"And      {others[0]}" + (f", and {len(others) - 1} more." if others[1:] else ".")
    if failed := result.first_failure:
        yield f"Before:  {result.failing:,} of {counted(result.cases, 'case')} failed. {_went_wrong(failed)}"
    if values := _values(result, first):
        yield f"Values:  {values}"
    if result.evidence[1:]:
        yield f"Checked: {' '.join(result.evidence[1:3])} It all took {result.seconds:.1f} s."
    reason = "".join(result.evidence[:1])
    doubts = [each for each in patch.doubts if each[1:-1] not in reason]
    yield " ".join([f"Confidence: {result.confidence}.", reason, *doubts[:1]])
    if result.notes:
        yield f"Note:    {' '.join(result.notes)}"


def _went_wrong(failed: Failure) -> str:
    asked, actual, expected = map(shortened, (failed.input, failed.actual, failed.expected))
    if not asked:
        return f"In {failed.case}: {actual}."
    wanted = "" if expected in NOTHING_IN_PARTICULAR else f", not {expected}"
    return f"In {failed.case}, `{asked}` gave {actual}{wanted}."


def _values(result: RepairResult, change: Change) -> str:
    """Those of the mended line in the first failing case, and of the line at which progress first fell."""
    values = {(each.file, each.line): each.values for each in result.values}
    mended, sentences = (change.file, change.line), []
    fell = next(((each.file, each.line) for each in result.progress.points if each.dip), None)
    if fell:
        place = f"line {fell[1]}" if fell[0] == change.file else "{}:{}".format(*fell)
        where = f", where {values[fell]}" if values.get(fell) else ""
        sentences.append(f"The failing runs first stray from the expected result at {place}{where}.")
    if values.get(mended) and values[mended] != values.get(fell or ("", 0)):
        sentences.append(f"At line {change.line}, {values[mended]}.")
    return " ".join(sentences)


def _next(result: RepairResult, patch: Patch) -> str:
    if asked := result.question:
        ours, theirs, *_ = asked.answers
        lines = [each.case_line for each in (ours, theirs) if each.case_line and "\n" not in each.case_line]
        add = f"Add the right one to the cases: {' or '.join(lines)}" if lines else "--ask settles that."
        return f"{asked.input} gives {ours.result} with this patch, and {theirs.result} with another. {add}"
    if patch.objection:
        return f"Read the diff with care. --apply will not write it, since {patch.objection}."
    return "Read the diff, then run again with --apply, or pipe it to `git apply`."


def _not_repaired(result: RepairResult, diagnosed: bool) -> Iterator[str]:
    why = _STOPS[result.stopped or "exhausted"]
    if result.alternatives and result.stopped in ("exhausted", "unlikely"):
        why = "an edit passes, but it is probably not the right one"
    tried = counted(result.effort.tried, "edit")
    yield f"No patch: {why}. It tried {tried} in {result.seconds:.1f} s."
    yield from failure(result)
    if not diagnosed:
        yield from diagnosis(result.causes if result.failing > 1 else (), result.ranking, result.sources)
    if result.partial and result.still_failing:
        yield "The diff mends some cases and breaks none:"
        yield from _described(result.partial)
        yield f"Still failing: {_some(result.still_failing, CASES_NAMED)}."
    elif result.partial and not result.alternatives:
        yield "The best partial edit, which mends some cases but not all (--partial prints it):"
        yield from _described(result.partial)
    if result.alternatives:
        yield "A patch that passes every case was withheld (--doubtful proposes it, --top 2 shows it):"
        yield from _described(result.alternatives[0])
    if asked := result.question:
        undecided = f"The cases cannot decide between patches that differ on {asked.input}."
        yield f"{undecided} Add the one that is right:"
        for index, answer in enumerate(asked.answers):
            yield f"  {'another patch' if index else 'this patch':<14}gives {answer.result}"
            yield from (f"    {line}" for line in answer.case_line.splitlines())


def diagnosis(
    causes: Sequence[Cause], ranking: Sequence[RankedLine], sources: Mapping[str, str]
) -> Iterator[str]:
    if causes:
        yield "The failing tests, by cause:"
    for cause in causes[:TOP_LINES]:
        yield f"  {shortened(cause.summary)}"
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


def failure(result: Result) -> Iterator[str]:
    if not (first := result.first_failure):
        return
    verb = "fails" if result.failing == 1 else "fail"
    yield f"{result.failing:,} of {counted(result.cases, 'case')} {verb}. The first is {first.case}:"
    for label, text in (
        ("input", shortened(first.input)),
        ("expected", shortened(first.expected)),
        ("actual", first.actual if first.advice else shortened(first.actual)),  # it may name what was denied
        ("cause", first.advice),
    ):
        if text:
            yield f"  {label + ':':<10}{text}"


def _described(patch: Patch) -> Iterator[str]:
    yield from (f"  {each}" for each in patch.changes)
    yield from (f"  Doubt: {doubt}" for doubt in patch.doubts)
