"""The inputs that a program evidently takes, learnt from its cases and its type hints."""

import ast
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from progfix.core.case import Case, spread
from progfix.inputs.forms import Split, identity, split
from progfix.inputs.hints import examples
from progfix.inputs.random import BEYOND, LARGER, WITHIN, Constants, Random
from progfix.inputs.shapes import Record
from progfix.inputs.stdin import Layout
from progfix_mutators.code.trees import RECEIVERS, last_word, statements

CASES_READ = 40  # for each function
CASES_AVOIDED = 400  # beyond so many, a new input may repeat a given one, which is harmless
FUNCTIONS_READ = 50  # more would each get too few of the new inputs
MISSES_IN_A_ROW = 60  # then the inputs within reach are taken to be used up
VARIED_SHARE = 0.35  # of new inputs are changes to a given one
AGAIN_SHARE = 0.4  # of changes are followed by another
WIDER, WIDEST = 10, 10**9  # the factor of each step in `widening`, and of all together
STRAYING_ONE_IN = 3
SIZES = (0.3, 0.5, 0.7, 1.0, 1.0, 1.0)  # half the inputs are small, since those are easy to read


class Signature(NamedTuple):
    """The inputs that differ only in their values, such as the calls of one function."""

    like: Case
    rows: list[list[Any]]
    shape: Record
    case: Callable[[Sequence[Any]], Case]

    def fitted(self, row: Sequence[Any], rng: Random) -> Case | None:
        """The input for a row that was changed by hand, if its constraints can be mended."""
        mended = self.shape.mended(row, rng)
        return self.case(mended) if self.shape.allows(mended, rng.reach) else None

    def varied(self, row: Sequence[Any], rng: Random) -> Any:
        row = self.shape.vary(row, rng)
        while rng.chance(AGAIN_SHARE):
            row = self.shape.vary(row, rng)
        return row


class Domain:
    def __init__(self, cases: Sequence[Case], tree: ast.Module | None, seed: int) -> None:
        self.rng = Random(seed)
        self.seen = {identity(case) for case in spread(cases, CASES_AVOIDED)}
        sample = _sample(cases)
        texts = [case.payload for case in sample if case.form == "stdin"]
        self._layout = Layout(texts) if texts else None
        constants = Constants(tree)
        groups: dict[object, list[tuple[Case, Split]]] = {}
        for case in sample:
            parts = split(case, self._layout)
            groups.setdefault(parts.key, []).append((case, parts))
        self.signatures: dict[object, Signature] = {}
        for key, group in groups.items():
            (like, first), rows = group[0], [parts.row for _, parts in group]
            if first.row:
                shape = Record(rows, constants, 0, _hinted(like, rows, tree), counted=like.form == "stdin")
                self.signatures[key] = Signature(like, rows, shape, first.join)

    def place(self, case: Case) -> tuple[Signature, list[Any]] | None:
        """The signature that an input belongs to, and its row, if that is one that could be drawn."""
        try:
            key, row, _ = split(case, self._layout)
        except (ValueError, IndexError):
            return None
        signature = self.signatures.get(key)
        return (signature, row) if signature and signature.shape.allows(row, BEYOND) else None

    def is_new(self, case: Case) -> bool:
        """True once for each input."""
        count = len(self.seen)
        self.seen.add(identity(case))
        return len(self.seen) > count

    def inputs(self, reach: int = WITHIN, parents: Sequence[Case] = ()) -> Iterator[Case]:
        """New inputs, of each signature in turn, until there are no more. With parents, changes to those."""
        rng = self.rng
        turns: list[tuple[Signature, Any]] = [(signature, None) for signature in self.signatures.values()]
        if parents:
            turns = list(filter(None, map(self.place, parents)))
        misses = 0
        while turns and misses < MISSES_IN_A_ROW + len(turns):
            for signature, parent in turns:
                rng.start(rng.pick(SIZES), reach)
                if parent or rng.chance(VARIED_SHARE):
                    row = signature.varied(parent or rng.pick(signature.rows), rng)
                else:
                    row = signature.shape.draw(rng)
                misses += 1
                if signature.shape.allows(row, reach) and self.is_new(case := signature.case(row)):
                    misses = 0
                    yield case

    def widening(self) -> Iterator[Case]:
        """Inputs with ever larger numbers, for when those in reach are used up."""
        while self.rng.stretch < WIDEST:
            self.rng.stretch *= WIDER
            yield from self.inputs(LARGER)


def trial_inputs(cases: Sequence[Case], tree: ast.Module, count: int, seed: int) -> tuple[list[Case], int]:
    """Mostly inputs that keep the evident constraints, and how many those are; then some that stray.

    A few cases make many constraints look evident, and rivals often differ just past one.
    """
    domain = Domain(cases, tree, seed)
    within = list(itertools.islice(domain.inputs(), count - count // STRAYING_ONE_IN))
    return within + list(itertools.islice(domain.inputs(BEYOND), count // STRAYING_ONE_IN)), len(within)


def _sample(cases: Sequence[Case]) -> list[Case]:
    """Some cases of each function. A case that expects an exception shows what is not a valid input."""
    by_function: dict[str, list[Case]] = {}
    for case in cases:
        by_function.setdefault(case.callee, []).append(case)
    sample: list[Case] = []
    for group in list(by_function.values())[:FUNCTIONS_READ]:
        some = spread(group, CASES_READ)
        sample += [case for case in some if case.expects != "raises"] or some
    return sample


def _hinted(like: Case, rows: list[list[Any]], tree: ast.Module | None) -> list[list[Any]]:
    """For each argument, values that its type hint allows and of a kind that no case shows."""
    if tree is None or like.form != "args":
        return []
    name, count = like.target.rpartition(".")[2], len(like.payload[0])
    function = next((x for x in statements(tree) if isinstance(x, ast.FunctionDef) and x.name == name), None)
    if not function:
        return []
    parameters = [x for x in (*function.args.posonlyargs, *function.args.args) if x.arg not in RECEIVERS]
    extra = []
    for parameter, column in zip(parameters[:count], zip(*rows, strict=True), strict=False):
        shown = {type(value) for value in column if value or type(value) not in (list, dict, str)}
        shown |= {tuple, set} if list in shown else {int} if float in shown else set()
        hinted = examples(parameter.annotation)
        if "Literal" in map(last_word, ast.walk(parameter)):
            extra.append(hinted)
            continue
        # A hint that the cases belie, such as `list` for pairs or `int` for texts, adds nothing.
        agrees = not shown or not shown.isdisjoint(map(type, hinted))
        extra.append([value for value in hinted if agrees and type(value) not in shown])
    return extra
