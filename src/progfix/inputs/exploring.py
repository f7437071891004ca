"""Generate inputs that reach every branch of a program, and both sides and the edge of every comparison."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from progfix.core.case import Case
from progfix.core.sampling import spread
from progfix.core.suite import Calls
from progfix.inputs.domain import Domain, Signature
from progfix.inputs.forms import identity
from progfix.inputs.instrumenting import Instrumented, Report
from progfix.inputs.random import BEYOND, LARGER, WITHIN
from progfix.worker.comparisons import ABOVE, BELOW, EQUAL, FALSE, TRUE
from progfix_mutators.code import syntax

STEPS = 4000  # an input that needs more is too slow to be worth keeping
STEPS_IN_ALL = 250_000  # of one search: it ends after the same work on any machine
GIVEN_RUN, DRAWN_FIRST, VARIED_EACH_ROUND, AIMED_EACH_ROUND = 30, 60, 24, 150
PLACES_CHANGED = 10  # values of one input that are tried as the cause of a comparison's outcome
ATTEMPTS = 3  # at one site without coming nearer; most such outcomes are impossible
PARENTS = 8  # the latest useful inputs, and those nearest to open sites, that a round varies
LARGEST = 1e18  # a guess beyond this has diverged
LONGEST = 300  # that a collection is made, to meet a comparison of its length
PRINTABLE = range(ord(" "), ord("~") + 1)

Path = tuple[int, ...]


class Aim(NamedTuple):
    """A change to one number, made to bring the operands at a site together."""

    site: int
    signature: Signature
    row: Any
    path: Path
    before: float
    gap: float  # between the operands before the change


def explore(calls: Calls, text: str, count: int, seed: int, rounds: int) -> list[Case]:
    """At most so many new inputs, each of which reaches a further branch or edge of the text."""
    explorer = Explorer(calls, text, Domain(calls.cases, syntax.parse(text), seed))
    return (explorer.search(calls.cases, rounds) + explorer.raisers)[-count:]


class Explorer:
    def __init__(self, calls: Calls, text: str, domain: Domain, steps: int = STEPS) -> None:
        self._instrumented, self._domain = Instrumented(calls, text, steps), domain
        self._steps_left, self._mean_steps = STEPS_IN_ALL, steps
        self._outcomes: dict[int, int] = {}  # by site, of the runs that did not raise
        self._raising: dict[int, int] = {}
        self._nearest: dict[int, tuple[Any, Case]] = {}
        self._attempts: dict[int, int] = {}
        self._parents: list[Case] = []
        self._useful: list[Case] = []
        self._branches: dict[int, set[tuple[int, int]]] = {}  # of each useful input, counted from 1
        self.drawn: list[Case] = []  # the ordinary inputs that were tried
        self.raisers: list[Case] = []  # inputs that took a new branch and then raised

    def search(self, known: Sequence[Case], rounds: int) -> list[Case]:
        """New inputs that keep the evident constraints, each with an outcome that no earlier one had."""
        self._run([(case, None) for case in spread(known, GIVEN_RUN)], WITHIN)
        self.drawn = sorted(
            itertools.islice(self._domain.inputs(), DRAWN_FIRST), key=lambda c: len(identity(c))
        )
        return self._run([(case, None) for case in self.drawn], WITHIN)[0] + self._rounds(rounds, LARGER)

    def search_beyond(self, rounds: int) -> list[Case]:
        """After `search`: zero, negative and empty inputs, where the program has a branch for them."""
        drawn = itertools.islice(self._domain.inputs(BEYOND), DRAWN_FIRST)
        return self._run([(case, None) for case in drawn], BEYOND)[0] + self._rounds(rounds, BEYOND)

    def covering(self) -> list[Case]:
        """The inputs so far that added coverage, ordered so that the first few take every branch."""
        left, ordered = self._branches.copy(), []
        while best := max(left, key=lambda at: len(left[at]), default=0):
            if not (taken := left.pop(best)):
                break
            ordered.append(best)
            left = {at: branches - taken for at, branches in left.items()}
        return [self._useful[at - 1] for at in dict.fromkeys((*ordered, *self._branches))]

    def _rounds(self, rounds: int, reach: int) -> list[Case]:
        found: list[Case] = []
        follow: list[tuple[Case, Aim | None]] = []
        self._attempts.clear()
        for _ in range(rounds):
            sites = sorted(self._open_sites(), key=lambda site: self._attempts.get(site, 0))
            if self._steps_left < 0 or not (sites or follow or self._untaken()):
                break
            self._domain.rng.start(1.0, reach)
            turns = itertools.zip_longest(*(self._aimed(site) for site in sites))
            aimed = itertools.islice(filter(None, itertools.chain.from_iterable(turns)), AIMED_EACH_ROUND)
            batch = follow[:AIMED_EACH_ROUND] + list(aimed)
            parents = self._parents[-PARENTS:] + [self._nearest[site][1] for site in sites[:PARENTS]]
            varied = itertools.islice(self._domain.inputs(reach, parents), VARIED_EACH_ROUND)
            new, follow = self._run(batch + [(case, None) for case in varied], reach)
            found += new
        return found

    def _untaken(self) -> bool:
        return any(seen & (TRUE | FALSE) in (TRUE, FALSE) for seen in self._outcomes.values())

    def _open_sites(self) -> Iterator[int]:
        for site, ((_, left, _), _) in self._nearest.items():
            wanted = EQUAL | BELOW | (ABOVE if type(left) in (int, float) else 0)
            if wanted & ~self._outcomes.get(site, 0) and self._attempts.get(site, 0) < ATTEMPTS:
                yield site

    def _run(
        self, batch: Sequence[tuple[Case, Aim | None]], reach: int
    ) -> tuple[list[Case], list[tuple[Case, Aim | None]]]:
        """The inputs that add coverage, and better guesses for the aims that missed."""
        found: list[Case] = []
        follow: list[tuple[float, Case, Aim]] = []
        self._domain.rng.start(1.0, reach)
        for (case, aim), report in zip(batch, self._reports([case for case, _ in batch]), strict=False):
            if self._learn(case, report, reach):
                (self.raisers if report.raised else found).append(case)
                self._parents += [case] * (not report.raised)
                self._useful.append(case)
                self._branches[len(self._useful)] = {
                    (site, side) for site, seen, _ in report.sites for side in (TRUE, FALSE) if seen & side
                }
            if aim and not self._outcomes.get(aim.site, 0) & EQUAL:
                follow += self._corrected(aim, report)
        return found, [(case, aim) for _, case, aim in sorted(follow, key=lambda each: each[0])]

    def _reports(self, cases: Sequence[Case]) -> Iterator[Report]:
        """For as many of the cases as the steps that are left pay for."""
        while cases and self._steps_left > 0:
            size = max(self._steps_left // (2 * self._mean_steps + 1), 2)
            reports, cases = self._instrumented.reports(cases[:size]), cases[size:]
            spent = sum(report.steps for report in reports)
            self._steps_left, self._mean_steps = self._steps_left - spent, spent // len(reports)
            yield from reports

    def _learn(self, case: Case, report: Report, reach: int) -> bool:
        # Outside the constraints, only a branch of its own shows that the program means to take an input.
        telling = TRUE | FALSE if reach == BEYOND or report.raised else ~0
        table, new = self._raising if report.raised else self._outcomes, False
        for site, seen, nearest in report.sites:
            new |= bool(seen & telling & ~table.get(site, 0) & ~self._outcomes.get(site, 0))
            table[site] = table.get(site, 0) | seen
            if nearest and (site not in self._nearest or nearest[0] < self._nearest[site][0][0]):
                self._nearest[site] = nearest, case
                self._attempts.pop(site, None)
        return new

    def _corrected(self, aim: Aim, report: Report) -> Iterator[tuple[float, Case, Aim]]:
        """The secant method: where the gap would close if it went on changing as it just did."""
        nearest = next((nearest for site, _, nearest in report.sites if site == aim.site), None)
        if nearest and type(nearest[1]) in (int, float) and (gap := nearest[2] - nearest[1]) != aim.gap:
            now = _at(aim.row, aim.path)
            guess = now + gap * (now - aim.before) / (aim.gap - gap)
            if abs(guess) < LARGEST:
                row = _put(aim.row, aim.path, round(guess) if type(now) is int else guess)
                if case := self._fitted(aim.signature, row):
                    yield abs(gap), case, aim._replace(row=row, before=now, gap=gap)

    def _fitted(self, signature: Signature, row: Any) -> Case | None:
        case = signature.fitted(row, self._domain.rng)
        return case if case and self._domain.is_new(case) else None

    def _aimed(self, site: int) -> Iterator[tuple[Case, Aim | None]]:
        """Changes to the input that came nearest to a missing outcome at a site."""
        self._attempts[site] = self._attempts.get(site, 0) + 1
        (_, left, right), parent = self._nearest[site]
        if not (place := self._domain.place(parent)):
            return
        signature, row = place
        rng = self._domain.rng
        if not signature.shape.allows(row, BEYOND):
            return
        places = rng.shuffled(list(itertools.islice(_places(row), LONGEST)))
        places.sort(key=lambda path: _at(row, path) not in (left, right))
        for path in places[:PLACES_CHANGED]:
            old = _at(row, path)
            for new in _changes(old, left, right):
                changed = _put(row, path, new)
                numeric = type(old) in (int, float) and type(left) in (int, float)
                if case := self._fitted(signature, changed):
                    yield case, Aim(site, signature, changed, path, old, right - left) if numeric else None
        for at, part in enumerate(row):
            if type(left) is type(right) is int and isinstance(part, str | list | tuple):
                for length in (len(part) + sign * (right - left) + n for sign in (1, -1) for n in (0, 1)):
                    if 0 <= length <= LONGEST and length != len(part):
                        resized = signature.shape.parts[at].resized(part, length, rng)
                        if case := self._fitted(signature, _put(row, (at,), resized)):
                            yield case, None


def _changes(old: Any, left: Any, right: Any) -> list[Any]:
    """What to put in place of a value, in case it is the source of one of the operands."""
    if type(left) in (int, float):
        gap = right - left
        if type(old) in (int, float) and abs(old) < LARGEST:
            steps = (gap, -gap, gap + 1, gap - 1, 1 - gap, -1 - gap, 1, -1)
            return [old + (round(step) if type(old) is int else step) for step in steps]
        if type(old) is str and type(gap) is int:  # a number within a text, or a character's code
            pairs = [(str(a), str(b)) for a, b in ((left, right), (right, left))]
            pairs += [(chr(left), chr(right))] if left in PRINTABLE and right in PRINTABLE else []
            return [old.replace(a, b, 1) for a, b in pairs if a in old]
        return []
    if type(left) is str:
        if type(old) is not str:
            return []
        pairs = [
            (left, right),
            (right, left),
            (left, right[:1]),
            (right, left + right),
            (right, right + left),
        ]
        found = [old.lower().find(a.lower()) for a, _ in pairs]
        return [old[:at] + b + old[at + len(a) :] for at, (a, b) in zip(found, pairs, strict=True) if at >= 0]
    if isinstance(old, list | tuple):
        return [type(old)(b) for a, b in ((left, right), (right, left)) if list(old) == a]
    return [b for a, b in zip(left, right, strict=False) if a == old != b]


def _places(value: Any, path: Path = ()) -> Iterator[Path]:
    if isinstance(value, list | tuple | dict):
        for at, item in enumerate(value.values() if isinstance(value, dict) else value):
            yield (*path, at)
            yield from _places(item, (*path, at))


def _at(value: Any, path: Path) -> Any:
    for at in path:
        value = list(value.values())[at] if isinstance(value, dict) else value[at]
    return value


def _put(value: Any, path: Path, new: Any) -> Any:
    if not path:
        return new
    items = list(value.values() if isinstance(value, dict) else value)
    items[path[0]] = _put(items[path[0]], path[1:], new)
    return dict(zip(value, items, strict=True)) if isinstance(value, dict) else type(value)(items)
