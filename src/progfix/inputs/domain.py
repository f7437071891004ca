"""The inputs that a program evidently takes, learnt from its cases and its type hints."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import Any

from progfix.core.case import Case
from progfix.core.sampling import spread
from progfix.inputs.forms import Forms, Key, identity
from progfix.inputs.hints import examples
from progfix.inputs.random import BEYOND, LARGER, WITHIN, Constants, Random
from progfix.inputs.shapes import Record
from progfix_mutators.code.trees import last_word

CASES_READ = 40  # for each function
CASES_AVOIDED = 400  # beyond so many, a new input may repeat a given one, which is harmless
FUNCTIONS_READ = 50  # more would each get too few of the new inputs
MISSES_IN_A_ROW = 60  # then the inputs within reach are taken to be used up
VARIED_SHARE = 0.35  # of new inputs are changes to a given one
AGAIN_SHARE = 0.4  # of changes are followed by another
WIDER, WIDEST = 10, 10**9  # the factor of each step in `widening`, and of all together
SIZES = (0.3, 0.5, 0.7, 1.0, 1.0, 1.0)  # half the inputs are small, since those are easy to read


class Signature:
    """The inputs that differ only in their values, such as the calls of one function."""

    def __init__(self, like: Case, key: Key, rows: list[list[Any]], shape: Record, forms: Forms) -> None:
        self.rows, self.shape = rows, shape
        self.like, self._key, self._forms = like, key, forms

    def case(self, row: Sequence[Any]) -> Case:
        return self._forms.join(self.like, self._key, row)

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
        self._forms = forms = Forms(sample)
        constants = Constants(tree)
        groups: dict[Key, tuple[Case, list[list[Any]]]] = {}
        for case in sample:
            key, row = forms.split(case)
            groups.setdefault(key, (case, []))[1].append(row)
        self._signatures: dict[Key, Signature] = {}
        for key, (like, rows) in groups.items():
            if rows[0]:
                shape = Record(rows, constants, 0, _hinted(like, rows, tree), counted=like.form == "stdin")
                self._signatures[key] = Signature(like, key, rows, shape, forms)

    @property
    def signatures(self) -> list[Signature]:
        return list(self._signatures.values())

    def place(self, case: Case) -> tuple[Signature, list[Any]] | None:
        """The signature that an input belongs to, and its row."""
        try:
            key, row = self._forms.split(case)
        except (ValueError, IndexError):
            return None
        signature = self._signatures.get(key)
        return (signature, row) if signature and len(row) == len(signature.shape.parts) else None

    def is_new(self, case: Case) -> bool:
        """True once for each input."""
        count = len(self.seen)
        self.seen.add(identity(case))
        return len(self.seen) > count

    def inputs(self, reach: int = WITHIN, parents: Sequence[Case] = ()) -> Iterator[Case]:
        """New inputs, of each signature in turn, until there are no more. With parents, changes to those."""
        rng = self.rng
        turns: list[tuple[Signature, Any]] = [(signature, None) for signature in self._signatures.values()]
        if parents:
            turns = [
                place
                for place in map(self.place, parents)
                if place and place[0].shape.allows(place[1], BEYOND)
            ]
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


def _sample(cases: Sequence[Case]) -> list[Case]:
    """Some cases of each function. A case that expects an exception shows what is not a valid input."""
    by_function: dict[str, list[Case]] = {}
    for case in cases:
        by_function.setdefault(
            case.target.partition("(")[0] if case.form == "call" else case.target, []
        ).append(case)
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
    bodies = [tree.body, *(node.body for node in tree.body if isinstance(node, ast.ClassDef))]
    functions = [n for body in bodies for n in body if isinstance(n, ast.FunctionDef) and n.name == name]
    if not functions:
        return []
    arguments = functions[0].args
    parameters = [
        each for each in (*arguments.posonlyargs, *arguments.args) if each.arg not in ("self", "cls")
    ]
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
