"""Give each candidate of a batch its verdict, with as few runs as possible."""

import functools
import marshal
import sys
from types import CodeType
from typing import Any

from .. import compare, holes, values, verdicts
from ..verdicts import ENDLESS, ENDLESS_CHECKSUM, PASS, UNMEASURED, Judge, Measure, Patience, Tally, Verdict
from ..wire import LIMIT, MERGED, PASSED, RAISED, RUN, WRONG, Items, Results
from .builder import Builder
from .messages import Candidate, Slot, Validating
from .runner import Case, Runner

FILLINGS_WORTH_A_HOLE = 2
SECONDS_PER_FOLLOWER = 2e-4
PATIENCE = Patience(changed=4, unchanged=8)
# Candidates give the same few wrong results again and again, so what was measured of those is kept.
KEPT_TYPES = frozenset({int, float, bool, str, type(None), list, tuple, dict})
RESULTS_KEPT, KEPT_BYTES = 20_000, 600


class Validation:
    def __init__(self, runner: Runner, builder: Builder, cases: list[Case], request: Validating) -> None:
        self.runner, self.builder, self.cases, self.request = runner, builder, cases, request
        self._judge = Judge(request.panel, request.panel, request.survey, PATIENCE)
        self._judge.left_out = request.set_aside

    def verdicts(self, items: Items[Candidate]) -> Results[Verdict]:
        sites: dict[Slot, dict[int, holes.Filling]] = {}
        edits = dict(items)
        alone = []
        for item, edit in items:
            filling = holes.filling(edit.filling) if edit.slot and self.request.holes else None
            if edit.slot and filling and not filling.nested:
                sites.setdefault(edit.slot, {})[item] = filling
            else:
                alone.append(item)
        for slot, fillings in sites.items():
            site, codes = holes.Hole(fillings, slot.truth, self.runner.server.cell), None
            if len(fillings) >= FILLINGS_WORTH_A_HOLE:
                hole = slot.before + holes.hole(site.names) + slot.after
                codes = self.builder.build(slot.start, slot.end, hole)
            if codes is None:
                alone += fillings
                continue
            for item, tally in self._together(site, codes, list(fillings)).items():
                if tally.status == PASSED:
                    alone.append(item)  # only its real text can pass
                else:
                    yield item, tally.verdict()
        for item in alone:
            self.runner.server.turn_to(item)
            yield item, self._alone(edits[item])

    def _together(self, site: holes.Hole, codes: list[CodeType], items: list[int]) -> dict[int, Tally[int]]:
        judge = self._judge
        tallies: dict[int, Tally[int]] = {item: Tally(MERGED) for item in items}
        for position, case in enumerate(judge.panel):
            groups = [(group, 0) for group in site.party(items)]
            items = []
            while groups:
                group, agreed = groups.pop()
                site.lead(group, agreed)
                self.runner.helper.fill = site.fill
                self.runner.server.turn_to(group[0])
                now = self._run(codes, case, SECONDS_PER_FOLLOWER * len(group))
                if now.status == RAISED and type(self.runner.value) is RecursionError:
                    now = ENDLESS  # the hole's own frames may be what overflowed the stack
                tallies[group[0]].how = RUN
                groups += site.split_off
                items += [i for i in (group[0], *site.followers) if judge.goes_on(tallies[i], position, now)]
            if not items:
                judge.promote(position)
                break
        return tallies

    def _alone(self, edit: Candidate) -> Verdict:
        codes = self.builder.build(edit.start, edit.end, edit.text)
        if codes is None:
            return verdicts.DOES_NOT_COMPILE
        return self._judge.judge(lambda case, _: self._run(codes, case), range(len(self.cases))).verdict()

    def _run(self, codes: list[CodeType], index: int, extra_seconds: float = 0.0) -> Measure:
        request, case = self.request, self.cases[index]
        steps, seconds = request.limits.get(index, request.usual)
        status = self.runner.run(codes, case, steps, seconds + extra_seconds)
        return measure(self.runner, case, status) if request.survey else UNMEASURED[status]


def measure(runner: Runner, case: Case, status: str) -> Measure:
    """The run just made."""
    if status == PASSED:
        return PASS
    value = runner.value
    if status == LIMIT or type(value) is RecursionError:
        return Measure(status, 0.0, ENDLESS_CHECKSUM)
    if status == RAISED:
        name = getattr(value, "name", None) if isinstance(value, NameError | AttributeError) else None
        return Measure(status, 0.0, values.checksum((type(value).__name__, name, runner.raised_at())))
    try:
        small = type(value) in KEPT_TYPES and sys.getsizeof(value) < KEPT_BYTES
        if small and len(dumped := marshal.dumps(value)) < KEPT_BYTES:
            return _remembered(case, dumped)
    except ValueError:  # it holds more than built-in data
        pass
    return _wrong(case, value)


@functools.lru_cache(maxsize=RESULTS_KEPT)
def _remembered(case: Case, dumped: bytes) -> Measure:
    return _wrong(case, marshal.loads(dumped))


def _wrong(case: Case, value: Any) -> Measure:
    return Measure(WRONG, compare.fitness(value, case.want), values.checksum(values.summary(value)))
