"""Give each candidate of a batch its verdict, with as few runs as possible."""

from __future__ import annotations

import zlib
from types import CodeType
from typing import Any

from .. import compare, values
from ..server import Items, Results
from ..wire import INVALID, LIMIT, MERGED, PASSED, RAISED, RULED_OUT, RUN, WRONG
from . import holes
from .builder import Builder
from .runner import Case, Runner

FILLINGS_WORTH_A_HOLE = 2
SECONDS_PER_FOLLOWER = 2e-4
# A survey gives a candidate up after so many failing cases that it made no better.
PATIENCE = 4

# What one run showed: its status, its fitness and a checksum of its result.
Run = tuple[str, float, int]


class Record:
    """What is known of one candidate so far."""

    __slots__ = ("behaviour", "changed", "cleared", "fixed", "gain", "how", "improved", "status")

    def __init__(self) -> None:
        self.status, self.how = PASSED, MERGED
        self.cleared, self.gain, self.fixed, self.behaviour = 0, 0.0, 0, 0
        self.improved = self.changed = False

    def verdict(self) -> tuple[Any, ...]:
        return (
            self.status,
            self.how,
            self.cleared,
            self.gain,
            self.fixed,
            self.behaviour if self.changed else 0,
        )


class Validation:
    """One batch. `panel` lists (case, steps, seconds) for the failing cases, then passing ones.

    A quick validation stops at a candidate's first failure. A survey goes on through the panel
    while the candidate may be a partial mend, and measures its gain in fitness.
    """

    def __init__(self, runner: Runner, builder: Builder, cases: list[Case], parameters: Any) -> None:
        self._runner, self._builder, self._cases = runner, builder, cases
        self._panel: list[tuple[int, int, float]] = list(parameters["panel"])
        self._failing: int = parameters["failing"]
        self._survey: bool = parameters["survey"]
        self._base: dict[int, Run] = parameters["base"]
        self._limits: dict[int, tuple[int, float]] = parameters["limits"]
        self._rest: tuple[int, float] = parameters["rest"]
        self._set_aside = set(parameters["set_aside"])
        self._use_holes: bool = parameters["holes"]

    def verdicts(self, items: Items) -> Results:
        sites: dict[Any, dict[int, holes.Filling]] = {}
        edits = dict(items)
        alone = []
        for item, (_, _, _, slot, text) in items:
            filling = holes.filling(text) if slot and self._use_holes else None
            if filling:
                sites.setdefault(slot, {})[item] = filling
            else:
                alone.append(item)
        for slot, fillings in sites.items():
            site = None
            if len(fillings) >= FILLINGS_WORTH_A_HOLE:
                site = holes.Site(self._runner, self._builder, slot, fillings)
            if site is None or site.codes is None:
                alone += fillings
                continue
            for item, record in self._together(site, site.codes, list(fillings)).items():
                if record.status == PASSED:
                    alone.append(item)  # only its real text can pass
                else:
                    yield item, record.verdict()
        for item in alone:
            yield item, self._alone(item, self._builder.build(*edits[item][:3])).verdict()

    def _together(self, site: holes.Site, codes: list[CodeType], items: list[int]) -> dict[int, Record]:
        records = {item: Record() for item in items}
        for position, (index, steps, seconds) in enumerate(self._panel):
            groups = [(group, 0) for group in site.party(items)]
            items = []
            while groups:
                group, agreed = groups.pop()
                site.lead(group, agreed)
                run = self._run(codes, index, group[0], steps, seconds + SECONDS_PER_FOLLOWER * len(group))
                if run[0] == RAISED and type(self._runner.value) is RecursionError:
                    run = LIMIT, 0.0, 2  # the hole's own frames may be what overflowed the stack
                records[group[0]].how = RUN
                groups += site.split_off
                for item in (group[0], *site.followers):
                    if self._goes_on(records[item], position, index, run):
                        items.append(item)
            if not items:
                self._promote(position)
                break
        return records

    def _alone(self, item: int, codes: list[CodeType] | None) -> Record:
        record = Record()
        if codes is None:
            record.status, record.how = INVALID, RULED_OUT
            return record
        record.how = RUN
        for position, (index, steps, seconds) in enumerate(self._panel):
            if not self._goes_on(record, position, index, self._run(codes, index, item, steps, seconds)):
                self._promote(position)
                return record
        if record.status == PASSED:
            done = self._set_aside.union(index for index, _, _ in self._panel)
            for index, case in enumerate(self._cases):
                limits = self._limits.get(index, self._rest)
                if index not in done and (status := self._runner.run(codes, case, item, *limits)) != PASSED:
                    record.status = LIMIT if status == LIMIT else WRONG
                    if not self._survey and limits[0] <= 2 * self._panel[0][1]:
                        self._panel.insert(0, (index, *limits))
                    break
        return record

    def _promote(self, position: int) -> None:
        """The case that killed the last candidate goes first. A survey needs its order kept."""
        if not self._survey:
            self._panel.insert(0, self._panel.pop(position))

    def _run(self, codes: list[CodeType], index: int, item: int, steps: int, seconds: float) -> Run:
        case = self._cases[index]
        status = self._runner.run(codes, case, item, steps, seconds)
        return measure(self._runner, case, status) if self._survey else (status, 0.0, 0)

    def _goes_on(self, record: Record, position: int, index: int, run: Run) -> bool:
        status, fitness, checksum = run
        if status != PASSED and record.status == PASSED:
            record.status = LIMIT if status == LIMIT else WRONG
        record.cleared += record.status == PASSED
        if not self._survey:
            return status == PASSED
        old_status, old_fitness, old_checksum = self._base[index]
        if checksum != old_checksum:
            if status == RAISED and checksum != 2:
                fitness = compare.RAISED_ELSEWHERE if old_status in (RAISED, LIMIT) else 0.0
            record.changed |= status != LIMIT and (status != RAISED or fitness > 0)
            record.improved |= fitness > old_fitness
            record.gain += fitness - old_fitness
            record.fixed += (status == PASSED) - (old_status == PASSED)
        record.behaviour = hash((record.behaviour, checksum))
        if record.status == PASSED:
            return True
        if status == LIMIT and not record.improved:
            return False
        if status == RAISED and old_status == WRONG and not record.improved:
            record.changed = False
            return False
        return record.improved or position + 1 < min(self._failing, PATIENCE * (1 + (not record.changed)))


def measure(runner: Runner, case: Case, status: str) -> Run:
    """The fitness of the run just made."""
    if status == PASSED:
        return status, 1.0, 1
    value = runner.value
    if status == LIMIT or type(value) is RecursionError:
        return status, 0.0, 2
    if status == RAISED:
        name = getattr(value, "name", None) if isinstance(value, NameError | AttributeError) else None
        return status, 0.0, zlib.crc32(ascii((type(value).__name__, name, runner.raised_at())).encode())
    summary = values.summary(value)
    return status, compare.fitness(value, case.want), zlib.crc32(ascii(summary).encode())
