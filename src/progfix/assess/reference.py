"""Find inputs on which a patched program differs from one that is known to be right."""

from __future__ import annotations

import ast
import difflib
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from progfix.core.case import Case
from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.core.suite import Calls
from progfix.inputs.answers import Answers
from progfix.inputs.domain import Domain
from progfix.inputs.entry import Program
from progfix.inputs.exploring import Explorer
from progfix.inputs.forms import identity
from progfix.inputs.random import BEYOND, LARGER, WITHIN
from progfix.inputs.shrink import shrink_in
from progfix.program.source import parse, read_source
from progfix.suites.casefile.allowances import NO_STEP_LIMIT
from progfix.worker.wire import LIMIT, PASSED, RAISED, WRONG
from progfix_mutators.code import syntax
from progfix_mutators.code.scopes import module_scope

# Work is counted in steps and inputs, not seconds, so that a seed gives the same cases on any machine.
# For each reach: the most inputs, and the most steps of the reference's on them.
EFFORT = {WITHIN: (1400, 400_000), LARGER: (600, 300_000), BEYOND: (250, 80_000)}
EXPLORED_STEPS = 150_000
BATCH = 200
LEAST_STEPS, MOST_STEPS = 3000, 60_000  # for the reference on one input
STEP_FACTOR, PATIENT_STEPS = (
    8,
    1_000_000,
)  # a patch may be so much slower before it is looked at, and in the end
CASES_CHECKED, CASES_RETURNED, SLOW_CASES_RETRIED = 2000, 3, 2
ROUNDS, NODES_COMPARED = 5, 600
RELATED = 0.75  # texts so alike are versions of one program, and should agree even on odd inputs


class Reference:
    def __init__(self, path: str | Path, calls: Calls, options: Options) -> None:
        self._file = file = read_source(Path(path))
        self.text, self._calls, self._seed = file.text, calls, options.seed
        tree, own = parse(file), parse(calls.file)
        self._given, self._dump = list(calls.cases), ast.dump(tree)
        self._names = _Names(file, tree, calls.file.text, self._given, options)
        self._answers = Answers(self._given)
        self._steps = self._check()
        self._domain = Domain(self._given, ast.Module([*own.body, *tree.body], []), options.seed)
        self._related = _likeness(own, tree) >= RELATED
        self._batches: list[list[Case]] = []  # answered once, and kept for every later patch
        self._source = self._corpus()
        self._returned: set[str] = set()

    def disagreements(self, text: str) -> list[Case]:
        """A few small cases, with the reference's results, that the text fails; none if none is found."""
        tree = syntax.parse(text)
        if ast.dump(tree) == self._dump:
            return []
        failures = (self._failed(text, batch) for batch in self._cases_for(text, tree))
        failed = next(filter(None, failures), None) or self._telling(self._failed(text, self._odd_cases))
        if not failed:
            return []
        # A smallest case is the easiest to read, but also the easiest to pass by accident.
        chosen = [self._shrunk(text, failed[0]), *failed[:: len(failed) // CASES_RETURNED + 1]]
        found = {identity(case): case for case in chosen if identity(case) not in self._returned}
        self._returned |= found.keys()
        return list(found.values())

    def _check(self) -> int:
        """Hold the reference to the given cases, and return the steps that it may take on a new one."""
        cases = self._given[:: len(self._given) // CASES_CHECKED + 1]
        outcomes = self._calls.probe(self._names.text, [*map(self._names.translated, cases)], NO_STEP_LIMIT)
        steps = []
        for case, outcome in zip(cases, outcomes, strict=True):
            if not outcome.passed:
                got = "no result in time" if outcome.status == LIMIT else outcome.shown
                raise InputError(
                    f"--reference: {self._file.name} fails the case on line {case.line}: "
                    f"{case.shown_input()} gives {got}, not {case.shown_want()}; correct one of the two"
                )
            steps.append(outcome.steps)
        return min(LEAST_STEPS + 2 * max(steps), MOST_STEPS)

    def _cases_for(self, text: str, tree: ast.Module) -> Iterator[list[Case]]:
        yield from self._batches
        for batch in self._source:
            self._batches.append(batch)
            yield batch
        # A patch's own comparisons have edges that nothing in the reference points to.
        domain = Domain(self._given, tree, self._seed + 1)
        explorer = Explorer(self._calls, text, domain, self._steps)
        found = explorer.search(self._given, ROUNDS) + explorer.raisers + explorer.drawn
        yield from self._paid_for(found + list(itertools.islice(domain.inputs(LARGER, found), BATCH // 2)))

    def _corpus(self) -> Iterator[list[Case]]:
        """Answered cases, those most like the user's first."""
        yield from self._drawn(WITHIN)
        theirs = [*map(self._names.translated, self._given)]
        domain = Domain(theirs, parse(self._file), self._seed + 2)
        explorer = Explorer(self._calls, self._names.text, domain, self._steps)
        found = explorer.search(theirs, ROUNDS)
        near = list(itertools.islice(domain.inputs(LARGER, found), BATCH))
        found += explorer.search_beyond(ROUNDS // 2)
        yield from self._paid_for(map(self._names.restored, found + explorer.raisers + near))
        yield from self._drawn(LARGER)

    @functools.cached_property
    def _odd_cases(self) -> list[Case]:
        return [case for batch in self._drawn(BEYOND) for case in batch]

    def _telling(self, failed: list[Case]) -> list[Case]:
        """Odd inputs may be outside what either program is meant for.

        They count if the two are of one family, if the cases ask for that exception, or if the
        patch spoils what the user's program got right, and more often than chance would have it.
        """
        if self._related or not failed:
            return failed
        before = self._calls.probe(self._calls.file.text, failed, self._steps)
        spoilt = [case for case, outcome in zip(failed, before, strict=True) if outcome.passed]
        return spoilt if 2 * len(spoilt) > len(failed) else [x for x in failed if x.expects == "raises"]

    def _drawn(self, reach: int) -> Iterator[list[Case]]:
        count, steps = EFFORT[reach]
        return self._paid_for(itertools.islice(self._domain.inputs(reach), count), steps)

    def _paid_for(self, inputs: Iterable[Case], steps: int = EXPLORED_STEPS) -> Iterator[list[Case]]:
        """Answer the inputs in batches, until the reference has taken so many steps."""
        inputs, size = iter(inputs), min(steps // self._steps + 1, BATCH // 4)
        while steps > 0 and (batch := list(itertools.islice(inputs, size))):
            answered, spent = self._answered(batch)
            steps -= spent
            size = min(4 * size, BATCH, steps * len(batch) // (spent + 1) + 1)
            yield answered

    def _answered(self, inputs: Sequence[Case]) -> tuple[list[Case], int]:
        """The inputs that the reference takes, small ones first, and the steps that it spent."""
        outcomes = self._calls.probe(self._names.text, [*map(self._names.translated, inputs)], self._steps)
        cases, spent = [], 0
        for case, outcome in zip(inputs, outcomes, strict=True):
            spent += self._steps if outcome.status == LIMIT else outcome.steps
            exception = outcome.shown.partition(":")[0]
            if outcome.status == RAISED and exception in self._answers.exceptions:
                cases.append(case.raising(exception))
            elif outcome.status == WRONG and (answered := self._answers.answered(case, outcome.actual)):
                cases.append(answered)
        return sorted(cases, key=lambda case: len(identity(case))), spent

    def _failed(self, text: str, cases: list[Case]) -> list[Case]:
        failed, slow = [], []
        cases = [case for case in cases if identity(case) not in self._returned]
        for case, outcome in zip(
            cases, self._calls.probe(text, cases, STEP_FACTOR * self._steps), strict=True
        ):
            if outcome.status == LIMIT:
                slow.append(case)
            elif outcome.status != PASSED:
                failed.append(case)
        if slow and not failed:
            slow = slow[:SLOW_CASES_RETRIED]
            outcomes = self._calls.probe(text, slow, PATIENT_STEPS)
            failed = [case for case, outcome in zip(slow, outcomes, strict=True) if not outcome.passed]
        # A result that the reference itself does not repeat, such as the time, can be asked of no patch.
        again = self._calls.probe(self._names.text, [*map(self._names.translated, failed)], self._steps)
        return [case for case, outcome in zip(failed, again, strict=True) if outcome.passed]

    def _shrunk(self, text: str, case: Case) -> Case:
        known = {identity(case): case}

        def holds(inputs: list[Case]) -> list[bool]:
            cases = [each for batch in self._paid_for(inputs) for each in batch]
            for each, outcome in zip(cases, self._calls.probe(text, cases, self._steps), strict=True):
                if outcome.status in (WRONG, RAISED):
                    known[identity(each)] = each
            return [identity(each) in known for each in inputs]

        return known[identity(shrink_in(self._domain, case, holds, rounds=3))]


class _Names:
    """Puts a case to a reference that names its entry function, or a script's variables, otherwise."""

    def __init__(
        self, file: SourceFile, tree: ast.Module, own: str, cases: Sequence[Case], options: Options
    ) -> None:
        program = Program(file, tree, replace(options, function=None, result=None))
        defined, self.text = _top_names(file.text), file.text
        self._targets: dict[str, str] = {}
        self._variables: dict[str, str] = {}
        calls = [case for case in cases[:CASES_CHECKED] if case.form == "call"]
        called = {name for case in calls for name in module_scope(case.target.strip()).unbound}
        try:
            for name in sorted(called & _top_names(own) - defined):
                self.text += f"\n{name} = {program.entry('', None).expression}\n"
            for case in {case.target: case for case in cases}.values():
                missing = not defined.issuperset(case.target.replace("()", "").split("."))
                if case.form == "args" and missing:
                    entry = program.entry("", sum(map(len, case.payload))).expression
                    if case.target.isidentifier():
                        self.text += f"\n{case.target} = {entry}\n"
                    else:
                        self._targets[case.target] = entry
                elif case.form == "bind":
                    if missing and case.target != program.result:
                        self._targets[case.target] = program.result
                    if (
                        len(case.payload) == len(program.free_names) == 1
                        and [*case.payload] != program.free_names
                    ):
                        self._variables = dict(zip(case.payload, program.free_names, strict=True))
        except InputError as error:
            problem = str(error).partition(";")[0]
            raise InputError(f"--reference: {problem}; use the names that the program has") from None

    def translated(self, case: Case) -> Case:
        return _renamed(case, self._targets, self._variables)

    def restored(self, case: Case) -> Case:
        return _renamed(
            case, *({b: a for a, b in table.items()} for table in (self._targets, self._variables))
        )


def _renamed(case: Case, targets: dict[str, str], variables: dict[str, str]) -> Case:
    if not targets and not variables:
        return case
    payload = case.payload
    if case.form == "bind":
        payload = {variables.get(name, name): value for name, value in payload.items()}
    return replace(case, target=targets.get(case.target, case.target), payload=payload)


def _top_names(text: str) -> set[str]:
    """What a module and its classes define, outside any function."""
    module = module_scope(text)
    return module.bound.union(
        *(each.bound for each in module.children if isinstance(each.node, ast.ClassDef))
    )


def _likeness(one: ast.Module, other: ast.Module) -> float:
    first, second = (
        [getattr(node, "id", type(node).__name__) for node in ast.walk(tree)] for tree in (one, other)
    )
    return difflib.SequenceMatcher(None, first[:NODES_COMPARED], second[:NODES_COMPARED], False).ratio()
