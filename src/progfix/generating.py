"""Write cases from a program that is known to be right."""

import ast
import collections
import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from progfix.core.case import Case, spread
from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.observation import Outcome
from progfix.core.options import CASE_FILE_BUDGET, Options
from progfix.inputs import guessing
from progfix.inputs.answers import Answers, check_passed, writable
from progfix.inputs.domain import Domain
from progfix.inputs.entry import Program
from progfix.inputs.exploring import Explorer
from progfix.inputs.forms import identity
from progfix.inputs.random import LARGER
from progfix.inputs.read import read_cases
from progfix.program.source import parse, read_source
from progfix.suites.casefile.allowances import NO_STEP_LIMIT
from progfix.suites.casefile.suite import CaseSuite
from progfix.suites.grammar import grammar_texts
from progfix.worker.wire import LIMIT, RAISED, WRONG

LEAST_STEPS, MOST_STEPS = 20_000, 300_000  # a slower case would slow every repair that uses the file
TRIAL_STEPS = 3000  # guessed inputs are small, so a longer run means a wrong guess
LIKE_CHECKED = 200  # enough to show that the cases belong to this reference
ROUNDS = 12  # of the search for branches; each can get past one more nested condition
FIRST_ROUND, LARGEST_ROUND = 50, 4000  # a round that the budget cuts short is lost
SPARE_ONE_IN, FEWEST = 4, 10  # some inputs are left out, so more are asked for than are needed
BARREN_INPUTS = 300  # so many in a row that give no case end the search
WRONG_TYPE = ("TypeError", "AttributeError", "EOFError")
LEFT_OUT = {
    RAISED: "made it crash",
    LIMIT: "ran too long",
    WRONG: "gave a result that is too large, is not plain data or is only rounding error",
}
UNSTEADY = "gave another result in a second run"


def generate(
    reference: Path, count: int, like: Path | None, grammar: Path | None, options: Options
) -> tuple[list[str], list[str]]:
    """The lines of a case file, and notes for the user."""
    if count < 1:
        raise InputError(f"-n must be at least 1, not {count}")
    file = read_source(reference)
    clock = Clock(options.budget or CASE_FILE_BUDGET)
    program = Program(file, parse(file), options)
    given = program.resolve(read_cases(like, program=program), like) if like else []
    with contextlib.closing(_Writer(program, given, options, clock)) as writer:
        try:
            inputs = writer.from_grammar(grammar, count) if grammar else writer.like(given or writer.guess())
            writer.take(inputs, count)
            stop = "no more distinct inputs were found"
        except OutOfTime:
            stop = "the time ran out; raise --budget for more"
    notes = writer.notes + [f"Left out: {n:,} of the inputs {why}." for why, n in writer.dropped.items()]
    if not writer.cases:
        raise InputError(" ".join([f"no case could be made for {file.name}: {stop}.", *notes]))
    if len(writer.cases) < count:
        notes.append(f"Only {len(writer.cases):,} of the {count:,} cases were written: {stop}.")
    return [writable(case).as_line() for case in writer.cases], notes


class _Writer:
    def __init__(self, program: Program, given: list[Case], options: Options, clock: Clock) -> None:
        self._program, self._given, self._options, self._clock = program, given, options, clock
        self._file = file = program.file
        self._answers, self._steps = Answers(given), LEAST_STEPS
        self._suite = CaseSuite(file, [], file.name, options, clock)
        # Its workers order sets as those do that confirm a patch.
        self._second = CaseSuite(file, [], file.name, replace(options, seed=options.seed + 1), clock, 1)
        self._deliberate = {
            line
            for node in ast.walk(program.tree)
            if isinstance(node, ast.Raise | ast.Assert)
            for line in range(node.lineno, (node.end_lineno or 0) + 1)
        }
        self.cases: list[Case] = []
        self.notes: list[str] = []
        self.dropped = collections.Counter[str]()

    def close(self) -> None:
        self._suite.close()
        self._second.close()

    def from_grammar(self, path: Path, count: int) -> Iterator[Case]:
        if self._given and (blank := self._given[0]).form != "call":
            entry = self._program.entry(blank.target.replace("()", "")) if blank.form == "args" else None
        else:
            blank, entry = guessing.template(self._program, self._options.function)
        inputs = []
        for text in grammar_texts(path, count + count // SPARE_ONE_IN + FEWEST, self._options, self._clock):
            try:
                inputs.append(guessing.from_text(blank, entry, text))
            except ValueError:
                raise InputError(
                    f"{path} produced {text[:60]!r}, but the program does not take one string; "
                    "make the grammar spell its arguments as Python literals, with commas between them"
                ) from None
        return iter({identity(case): case for case in inputs}.values())

    def guess(self) -> list[Case]:
        """Inputs on which the reference runs, of the types that suit it best."""
        blank, entry = guessing.template(self._program, self._options.function)
        problem = "no result"
        for group in guessing.guesses(blank, entry, self._program.tree):
            inputs = [case for guess in group for case in guess.inputs]
            outcomes = self._suite.probe(self._file.text, inputs, TRIAL_STEPS, trace=True)
            trials = [(guess, list(itertools.islice(outcomes, len(guess.inputs)))) for guess in group]
            errors = [each.shown for _, tried in trials for each in tried if each.status == RAISED]
            problem = min(errors, key=lambda error: error.startswith(WRONG_TYPE), default=problem)
            guess, best = max(trials, key=lambda trial: self._suitability(trial[1]))
            ran = [case for case, outcome in zip(guess.inputs, best, strict=True) if outcome.status == WRONG]
            if ran and (not guess.description or self._suitability(best)[0]):
                if guess.description:
                    self.notes.append(f"Guessed by trial that {guess.description}; if not, use --like.")
                return ran
        raise InputError(
            f"cannot guess what input {entry.name if entry else self._file.name} takes "
            f"(a trial gave {problem}); give a few cases with --like, or add type hints or a doctest"
        )

    def _suitability(self, outcomes: Sequence[Outcome]) -> tuple[bool, bool, int]:
        """Whether the types fit at all, whether the result depends on the input, and the lines reached."""
        ran = [each for each in outcomes if each.status == WRONG]
        fits = bool(ran) and not any(each.shown.startswith(WRONG_TYPE) for each in outcomes if each.stack)
        lines = {line for each in ran for trace in each.traces.values() for line in trace.visits}
        results = {each.checksum for each in ran}
        return fits and len(ran) > 1, len(results) > 1, len(lines)

    def like(self, seeds: list[Case]) -> Iterator[Case]:
        """First those that cover the reference, so that even a short file does."""
        checked = spread(seeds, LIKE_CHECKED)
        outcomes = self._suite.probe(self._file.text, checked, NO_STEP_LIMIT)
        steps = check_passed(f"--like: {self._file.name}", checked, outcomes)
        self._steps = min(max(LEAST_STEPS, 2 * steps), MOST_STEPS)
        domain = Domain(seeds, self._program.tree, self._options.seed)
        explorer = Explorer(self._suite, self._file.text, domain)
        explorer.search(seeds, ROUNDS)
        explorer.search_beyond(ROUNDS)
        first = {identity(case): case for case in (*explorer.covering(), *explorer.drawn)}
        domain.seen = {*first, *(identity(case) for case in seeds if case.expects != "nothing")}
        further = itertools.chain(domain.inputs(), domain.inputs(LARGER), domain.widening())
        return itertools.chain(first.values(), further)

    def take(self, inputs: Iterator[Case], count: int) -> None:
        size, barren = FIRST_ROUND, 0
        while len(self.cases) < count and barren < BARREN_INPUTS:
            if not (batch := list(itertools.islice(inputs, min(size, max(count - len(self.cases), FEWEST))))):
                break
            outcomes = self._suite.probe(self._file.text, batch, self._steps)
            cases = list(filter(None, map(self._answered, batch, outcomes)))
            again = self._second.probe(self._file.text, cases, self._steps)
            steady = [case for case, outcome in zip(cases, again, strict=True) if outcome.passed]
            self.dropped.update([UNSTEADY] * (len(cases) - len(steady)))
            self.cases += steady[: count - len(self.cases)]
            size, barren = min(2 * size, LARGEST_ROUND), 0 if steady else barren + len(batch)

    def _answered(self, case: Case, outcome: Outcome) -> Case | None:
        if case.line or self._options.function not in (None, case.function):
            case = replace(case, line=0, name="", function=self._options.function or case.function)
        # An accident, such as an IndexError, is no behaviour that a patch should be made to copy.
        if outcome.error and outcome.stack and outcome.stack[-1][1] in self._deliberate:
            return case.raising(outcome.error)
        if not (answered := self._answers.of(case, outcome)):
            self.dropped[LEFT_OUT.get(outcome.status, LEFT_OUT[WRONG])] += 1
        return answered
