"""Repair a program that does not parse: mend its syntax, and repair the rest as for any other."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.files import SourceFile, read_text
from progfix.core.limits import PROGRAM_BYTES
from progfix.core.options import Options
from progfix.core.results import Failure, LocateResult, Patch, Progress, RankedLine, RepairResult, Stage
from progfix.core.suite import Baseline, Suite
from progfix.core.variant import Candidate, Variant
from progfix.program import diff
from progfix.program.mending import Mend, Reading, readings
from progfix.program.mending.mend import PLAUSIBLE, POSSIBLE
from progfix.program.narrowing import allowed_lines
from progfix.program.source import DoesNotParse, parse
from progfix.propose.readings import FAMILY, difference
from progfix.worker.wire import PASSED
from progfix_mutators import Edit

OPENINGS = 3  # readings of a file that are tried when the cases do not even fit the likeliest
MENDS_NAMED = 5
RIVALS = 2  # each costs a fresh run of every case
RIVAL_WITHIN = 1.0  # of the chosen reading's cost; one that is dearer casts no doubt on it

Start = Callable[[Mapping[str, SourceFile]], contextlib.AbstractContextManager[tuple[Suite, Baseline]]]


@dataclass
class _Broken:
    """A file that does not parse, with the reading in use first."""

    error: DoesNotParse
    readings: list[Reading]
    weighed: bool = False  # whether the cases have had their say on the order

    @property
    def file(self) -> SourceFile:
        return self.error.file

    def toward(self, other: Reading) -> Candidate:
        return Candidate(self.file.name, difference(self.readings[0], other))


def _read(error: DoesNotParse, clock: Clock) -> _Broken:
    return _Broken(error, [x for x in readings(error.file.text, clock.check) if error.file.can_hold(x.text)])


def _suggested(file: SourceFile, options: Options) -> Iterator[Reading]:
    """What `--suggest` makes of a file that has no reading of its own."""
    from progfix.propose.suggestions import answers, parts

    for path in options.suggest:
        answer = answers.understand(read_text(options.at(path), PROGRAM_BYTES), {file.name: file})
        for version in answer.versions:
            found = parts.split({file.name: file.text}, version, f"from {path}")
            edits = (each.edit for each in reversed(found))
            mends = tuple(Mend(each.start, each.end, each.text, POSSIBLE, each.why) for each in edits)
            if file.can_hold(text := parts.applied(file.text, found)):
                yield Reading(text, mends, POSSIBLE)


def _compiles(file: SourceFile, reading: Reading) -> bool:
    try:
        parse(replace(file, text=reading.text))
    except InputError:
        return False
    return True


def _patch(files: Sequence[_Broken], instead: Mapping[str, Reading] = {}) -> Patch:
    """The syntax mends alone."""
    chosen = {each.file.name: instead.get(each.file.name, each.readings[0]) for each in files}
    steps = tuple(
        Candidate(name, Edit(each.start, each.end, each.text, 0, each.cost, each.why, FAMILY))
        for name, reading in chosen.items()
        for each in reading.mends
    )
    texts = {name: reading.text for name, reading in chosen.items()}
    return diff.patch({each.file.name: each.file for each in files}, Variant(texts, steps))


def _ranking(patch: Patch) -> tuple[RankedLine, ...]:
    lines = {(each.file, each.line): each.description for each in reversed(patch.changes)}
    return tuple(RankedLine(*place, 1.0, f"syntax error: {why}") for place, why in sorted(lines.items()))


def _opened(suite: Suite) -> Variant:
    return Variant({name: file.text for name, file in suite.files.items()})


def is_slip(file: SourceFile, clock: Clock) -> bool:
    """Whether a file is mistyped rather than unfinished: little has to be supposed to make it compile."""
    found = readings(file.text, clock.check)
    return bool(found) and all(each.cost <= PLAUSIBLE for each in found[0].mends)


def locate(error: DoesNotParse, clock: Clock) -> LocateResult:
    """The lines to mend, or else the one that Python names. No case is run."""
    broken = _read(error, clock)
    named = (RankedLine(error.file.name, error.line, 1.0, "syntax error"),)
    ranking = _ranking(_patch([broken])) if broken.readings else named
    return LocateResult(
        status="located",
        ranking=ranking,
        notes=(f"{error}. No case can run until that is mended.",),
        sources={error.file.name: error.file.text},
    )


class Mending:
    """`start` opens the suite on mended files, and `repair` is the ordinary repair of an open suite."""

    def __init__(
        self, start: Start, repair: Callable[[Suite, Baseline], RepairResult], options: Options, clock: Clock
    ) -> None:
        self._start, self._repair, self._options, self._clock = start, repair, options, clock
        self._broken: list[_Broken] = []

    def run(self, error: DoesNotParse) -> RepairResult:
        self._add(error)
        try:
            return self._open_and_repair()
        except OutOfTime:
            return self._with_mends(RepairResult(status="not_repaired", stopped="budget"))
        except KeyboardInterrupt:
            return self._with_mends(RepairResult(status="not_repaired", stopped="interrupted"))

    def _add(self, error: DoesNotParse) -> None:
        if FAMILY in self._options.without:
            raise error
        broken = next((each for each in self._broken if each.file.name == error.file.name), None)
        if broken:  # the reading kept syntax that is too new for the user's Python
            broken.readings = [each for each in broken.readings[1:] if _compiles(broken.file, each)]
        else:
            self._broken.append(broken := _read(error, self._clock))
            broken.readings = broken.readings or list(_suggested(error.file, self._options))
        if not broken.readings:
            raise broken.error

    def _open_and_repair(self) -> RepairResult:
        refusals: list[InputError] = []
        while True:
            mended = {each.file.name: replace(each.file, text=each.readings[0].text) for each in self._broken}
            try:
                with self._start(mended) as (suite, baseline):
                    self._check_allowed(suite)
                    if not (baseline.failing and self._prefer_another(suite)):
                        return self._finish(suite, baseline)
            except DoesNotParse as error:  # the tests reach one broken file at a time
                self._add(error)
            except InputError as refusal:
                last = self._broken[-1]
                refusals.append(InputError(f"{last.error}. {self._advice()} With that mended: {refusal}"))
                if len(refusals) == OPENINGS or len(last.readings) == 1:
                    raise refusals[0] from None
                del last.readings[0]

    def _check_allowed(self, suite: Suite) -> None:
        allowed = allowed_lines(suite.files, self._options)
        for each in _patch(self._broken).changes:
            if allowed is not None and each.line not in allowed.get(each.file, ()):
                raise InputError(f"--lines or --since keeps {each.file}:{each.line} from being edited")

    def _prefer_another(self, suite: Suite) -> bool:
        """Put first a reading that passes every case. Those that only pass more are left to the search."""
        others = [(each, other) for each in self._broken if not each.weighed for other in each.readings[1:]]
        for each in self._broken:
            each.weighed = True
        if not others or not (root := suite.observe(_opened(suite))).failing:
            return False
        candidates = [each.toward(other) for each, other in others]
        verdicts = list(suite.validate(root, candidates, survey=False, chance=1))
        for (broken, reading), verdict in zip(others, verdicts, strict=True):
            if verdict.status == PASSED:
                broken.readings.remove(reading)
                broken.readings.insert(0, reading)
                return True
        return False

    def _rivals(self, suite: Suite) -> list[dict[str, Reading]]:
        """Readings that are nearly as likely, and that the cases do not rule out."""
        close = [
            (each, other)
            for each in self._broken
            for other in each.readings[1 : RIVALS + 1]
            if other.cost < each.readings[0].cost + RIVAL_WITHIN and not self._options.first
        ]
        found = []
        with contextlib.suppress(OutOfTime):
            for broken, other in close[:RIVALS]:
                if suite.confirm(_opened(suite).after(broken.toward(other))):
                    found.append({broken.file.name: other})
        return found

    def _finish(self, suite: Suite, baseline: Baseline) -> RepairResult:
        result = self._repair(suite, baseline)
        if result.status != "already_passing":
            return self._with_mends(result)
        if not suite.confirm(_opened(suite)):
            return self._with_mends(replace(result, status="not_repaired", stopped="exhausted"))
        rivals = self._rivals(suite)
        evidence = ["Its final text passed every case in a fresh process.", "Only the syntax needed mending."]
        if rivals:
            evidence.append("The text can be read in another way that passes too; --top 2 shows it.")
        guessed = any(each.readings[0].guessed for each in self._broken)
        if guessed:
            evidence.append("It supplies or drops something on a guess, so read the line.")
        return replace(
            self._with_failure(result),
            status="repaired",
            stopped="found",
            patch=_patch(self._broken),
            confidence="low" if rivals and guessed else "medium" if rivals or guessed else "high",
            evidence=tuple(evidence),
            alternatives=tuple(_patch(self._broken, each) for each in rivals),
        )

    def _with_failure(self, result: RepairResult) -> RepairResult:
        """The user's own program fails at its syntax error, before any case can pass."""
        mends = _ranking(_patch(self._broken))
        places = {(each.file, each.line) for each in mends}
        # Lines are numbered as in the user's file, unless a mend added or removed some.
        moved = any(each.file.text.count("\n") != each.readings[0].text.count("\n") for each in self._broken)
        rest = [each for each in result.ranking if (each.file, each.line) not in places and not moved]
        return replace(
            result,
            failing=result.cases,
            first_failure=Failure(self._broken[0].file.name, "", "", str(self._broken[0].error)),
            ranking=(*mends, *rest),
            progress=replace(result.progress, points=()) if moved else result.progress,
            sources={**result.sources, **{each.file.name: each.file.text for each in self._broken}},
        )

    def _with_mends(self, result: RepairResult) -> RepairResult:
        """Turn the repair of the mended program into one of the user's own."""
        mends = _patch(self._broken)
        join = functools.partial(diff.joined, mends._rewrites, mends.changes)
        result = replace(result, alternatives=tuple(map(join, result.alternatives)))
        if patch := result.patch:
            texts = {file.name: text for file, text in mends._rewrites}
            broken = (Stage(Progress(), {}) for _ in mends.changes[1:])  # nothing runs before the last mend
            edited = (replace(each, sources={**texts, **each.sources}) for each in patch.stages)
            patch = replace(join(patch), stages=(*broken, Stage(result.progress, texts), *edited))
            return self._with_failure(replace(result, patch=patch))
        helps = result.failing < result.cases
        errors = " ".join(f"{each.error}." for each in self._broken)
        rest = " The failure above is what remains after that." * bool(result.first_failure)
        return replace(
            self._with_failure(result),
            failing=result.failing,
            first_failure=result.first_failure,
            partial=join(result.partial) if result.partial or helps else None,
            notes=(f"{errors} {self._advice()}{rest}", *result.notes),
        )

    def _advice(self) -> str:
        changes = [str(each) for each in _patch(self._broken).changes]
        more = f"; and {len(changes) - MENDS_NAMED} more" * (len(changes) > MENDS_NAMED)
        return f"The likely mend: {'; '.join(changes[:MENDS_NAMED])}{more}."
