"""Find inputs on which a patched program differs from one that is known to be right."""

import ast
import difflib
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from progfix.core.case import Case, spread
from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.core.suite import Calls
from progfix.inputs.answers import Answers, check_passed
from progfix.inputs.domain import Domain
from progfix.inputs.entry import Program
from progfix.inputs.exploring import Explorer
from progfix.inputs.forms import identity
from progfix.inputs.random import BEYOND, LARGER, WITHIN
from progfix.inputs.shrink import shrink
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
STEP_FACTOR = 8  # a patch may be so much slower before it is looked at
PATIENT_STEPS = 1_000_000  # and take so many in the end
CASES_CHECKED, CASES_RETURNED, SLOW_CASES_RETRIED = 2000, 3, 2
ROUNDS, NODES_COMPARED = 5, 600
RELATED = 0.75  # texts so alike are versions of one program, and should agree even on odd inputs


class Reference:
    def __init__(self, path: str | Path, calls: Calls, options: Options) -> None:
        file = read_source(Path(path))
        self.text, self._calls, self._seed = file.text, calls, options.seed
        tree, own = parse(file), parse(calls.file)
        self._given = list(calls.cases)
        self._tree, self._answers = tree, Answers(self._given)
        checked = spread(self._given, CASES_CHECKED)
        program = Program(file, tree, replace(options, function=None, result=None))
        self._adapted = _adapted(program, calls.file.text, self._given)
        outcomes = calls.probe(self._adapted, checked, NO_STEP_LIMIT)
        steps = check_passed(f"--reference: {file.name}", checked, outcomes)
        self._steps = min(LEAST_STEPS + 2 * steps, MOST_STEPS)  # for the reference on a new input
        self._domain = Domain(self._given, ast.Module([*own.body, *tree.body], []), options.seed)
        self._related = _likeness(own, tree) >= RELATED
        self._batches: list[list[Case]] = []  # answered once, and kept for every later patch
        self._source = self._corpus()
        self._returned: set[str] = set()

    def disagreements(self, text: str) -> list[Case]:
        """A few small cases, with the reference's results, that the text fails; none if none is found."""
        tree = syntax.parse(text)
        if ast.dump(tree) == ast.dump(self._tree):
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
        domain = Domain(self._given, self._tree, self._seed + 2)
        explorer = Explorer(self._calls, self._adapted, domain, self._steps)
        found = explorer.search(self._given, ROUNDS)
        near = list(itertools.islice(domain.inputs(LARGER, found), BATCH))
        found += explorer.search_beyond(ROUNDS // 2)
        yield from self._paid_for(found + explorer.raisers + near)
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
        before = self._run(self._calls.file.text, failed, self._steps)
        spoilt = [case for case, status in before if status == PASSED]
        return spoilt if 2 * len(spoilt) > len(failed) else [x for x in failed if x.expects == "raises"]

    def _drawn(self, reach: int) -> Iterator[list[Case]]:
        count, steps = EFFORT[reach]
        return self._paid_for(itertools.islice(self._domain.inputs(reach), count), steps)

    def _paid_for(self, inputs: Iterable[Case], steps: int = EXPLORED_STEPS) -> Iterator[list[Case]]:
        """The inputs that the reference takes, in batches with small ones first, for so many of its steps."""
        inputs, size = iter(inputs), min(steps // self._steps + 1, BATCH // 4)
        while steps > 0 and (batch := list(itertools.islice(inputs, size))):
            outcomes = list(self._calls.probe(self._adapted, batch, self._steps))
            spent = sum(self._steps if each.status == LIMIT else each.steps for each in outcomes)
            steps -= spent
            size = min(4 * size, BATCH, steps * len(batch) // (spent + 1) + 1)
            yield sorted(filter(None, map(self._answers.of, batch, outcomes)), key=lambda x: len(identity(x)))

    def _run(self, text: str, cases: list[Case], steps: int) -> list[tuple[Case, str]]:
        """Each case with its status."""
        outcomes = self._calls.probe(text, cases, steps)
        return [(case, outcome.status) for case, outcome in zip(cases, outcomes, strict=True)]

    def _failed(self, text: str, cases: list[Case]) -> list[Case]:
        cases = [case for case in cases if identity(case) not in self._returned]
        ran = self._run(text, cases, STEP_FACTOR * self._steps)
        failed = [case for case, status in ran if status in (WRONG, RAISED)]
        if not failed and (slow := [case for case, status in ran if status == LIMIT][:SLOW_CASES_RETRIED]):
            failed = [case for case, status in self._run(text, slow, PATIENT_STEPS) if status != PASSED]
        # A result that the reference itself does not repeat, such as the time, can be asked of no patch.
        return [case for case, status in self._run(self._adapted, failed, self._steps) if status == PASSED]

    def _shrunk(self, text: str, case: Case) -> Case:
        known = {identity(case): case}

        def holds(inputs: list[Case]) -> list[bool]:
            cases = [each for batch in self._paid_for(inputs) for each in batch]
            ran = self._run(text, cases, self._steps)
            known.update({identity(each): each for each, status in ran if status in (WRONG, RAISED)})
            return [identity(each) in known for each in inputs]

        return known[identity(shrink(self._domain, case, holds))]


def _adapted(program: Program, own: str, cases: Sequence[Case]) -> str:
    """The reference's text, made to answer to the names that the cases use for functions and variables."""
    head, tail, defined = "", "", _top_names(program.file.text)
    calls = [case for case in cases[:CASES_CHECKED] if case.form == "call"]
    called = {name for case in calls for name in module_scope(case.target.strip()).unbound}
    try:
        for name in sorted(called & _top_names(own) - defined):
            tail += f"\n{name} = {program.entry('').expression}"
        for case in {case.target: case for case in cases}.values():
            owner, _, name = case.target.replace("()", "").rpartition(".")
            missing = name not in defined or (owner and owner not in defined)
            if case.form == "args" and missing:
                entry = program.entry("", sum(map(len, case.payload))).expression
                if owner and owner not in defined:
                    tail += f"\nclass {owner}: pass"
                    defined.add(owner)
                tail += f"\n{owner}.{name} = staticmethod({entry})" if owner else f"\n{name} = {entry}"
            elif case.form == "bind":
                if missing and case.target != program.result:
                    tail += f"\n{case.target} = {program.result}"
                ours, theirs = list(case.payload), program.free_names
                if len(ours) == len(theirs) == 1 and ours != theirs:
                    head = f"{theirs[0]} = {ours[0]}\n"
    except InputError as error:
        problem = str(error).partition(";")[0]
        raise InputError(f"--reference: {problem}; use the names that the program has") from None
    lines = syntax.split_lines(program.file.text)
    futures = (each for each in program.tree.body if getattr(each, "module", "") == "__future__")
    lines.insert(max((each.end_lineno or 0 for each in futures), default=0), head)
    return "".join([*lines, tail, "\n"])


def _top_names(text: str) -> set[str]:
    """What a module and its classes define, outside any function."""
    module = module_scope(text)
    classes = (each for each in module.children if isinstance(each.node, ast.ClassDef))
    return module.bound.union(*(each.bound for each in classes))


def _likeness(one: ast.Module, other: ast.Module) -> float:
    first, second = (
        [getattr(node, "id", type(node).__name__) for node in ast.walk(tree)] for tree in (one, other)
    )
    return difflib.SequenceMatcher(None, first[:NODES_COMPARED], second[:NODES_COMPARED], False).ratio()
