"""Generate inputs that reach every branch of a program, and both sides and the edge of every comparison."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from progfix.core.case import Case, spread
from progfix.core.suite import Calls
from progfix.inputs.domain import Domain, Signature
from progfix.inputs.forms import identity
from progfix.inputs.instrumenting import Instrumented, Report
from progfix.inputs.random import BEYOND, LARGER, LARGEST_CONSTANT, WITHIN
from progfix.worker.comparisons import ABOVE, BELOW, EQUAL, FALSE, TRUE
from progfix_mutators.code import syntax

STEPS = 4000  # an input that needs more is too slow to be worth keeping
STEPS_IN_ALL = 250_000  # of one search: it ends after the same work on any machine
GIVEN_RUN, DRAWN_FIRST, VARIED_EACH_ROUND, AIMED_EACH_ROUND = 30, 60, 24, 150
PLACES_CHANGED = 10  # values of one input that are tried as the cause of a comparison's outcome
ATTEMPTS = 3  # at one site without coming nearer; most such outcomes are impossible
PARENTS = 8  # the latest useful inputs, and those nearest to open sites, that a round varies
LONGEST = 300  # that a collection is made, to meet a comparison of its length
PRINTABLE = range(ord(" "), ord("~") + 1)

Put = Callable[[Any], Any]  # gives a row with another value in one place


def explore(calls: Calls, text: str, count: int, seed: int, rounds: int) -> list[Case]:
    """At most so many new inputs, each of which reaches a further branch or edge of the text."""
    explorer = Explorer(calls, text, Domain(calls.cases, syntax.parse(text), seed))
    return (explorer.search(calls.cases, rounds) + explorer.raisers)[-count:]


class Explorer:
    def __init__(self, calls: Calls, text: str, domain: Domain, steps: int = STEPS) -> None:
        self._instrumented, self._domain = Instrumented(calls, text, steps), domain
        self._steps_left, self._mean_steps = STEPS_IN_ALL, steps
        self._outcomes = Counter[int]()  # by site, as bits, of the runs that did not raise
        self._raising = Counter[int]()
        self._nearest: dict[int, tuple[Any, Case]] = {}
        self._attempts = Counter[int]()
        self._useful: list[tuple[Case, Report]] = []
        self.drawn: list[Case] = []  # the ordinary inputs that were tried
        self.raisers: list[Case] = []  # inputs that took a new branch and then raised

    def search(self, known: Sequence[Case], rounds: int) -> list[Case]:
        """New inputs that keep the evident constraints, each with an outcome that no earlier one had."""
        self._run(spread(known, GIVEN_RUN), WITHIN)
        drawn = itertools.islice(self._domain.inputs(), DRAWN_FIRST)
        self.drawn = sorted(drawn, key=lambda case: len(identity(case)))
        return self._run(self.drawn, WITHIN) + self._rounds(rounds, LARGER)

    def search_beyond(self, rounds: int) -> list[Case]:
        """After `search`: zero, negative and empty inputs, where the program has a branch for them."""
        drawn = list(itertools.islice(self._domain.inputs(BEYOND), DRAWN_FIRST))
        return self._run(drawn, BEYOND) + self._rounds(rounds, BEYOND)

    def covering(self) -> list[Case]:
        """The inputs so far that added coverage, ordered so that the first few take every branch."""
        left, ordered = [(case, report.branches) for case, report in self._useful], []
        while left:
            case, taken = max(left, key=lambda each: len(each[1]))
            ordered.append(case)
            left = [(other, branches - taken) for other, branches in left if other is not case]
        return ordered

    def _rounds(self, rounds: int, reach: int) -> list[Case]:
        found: list[Case] = []
        self._attempts.clear()
        for _ in range(rounds):
            sites = sorted(self._open_sites(), key=lambda site: self._attempts[site])
            untaken = any(seen & (TRUE | FALSE) in (TRUE, FALSE) for seen in self._outcomes.values())
            if self._steps_left < 0 or not (sites or untaken):
                break
            self._domain.rng.start(1.0, reach)
            turns = itertools.zip_longest(*(self._aimed(site) for site in sites))
            aimed = itertools.islice(filter(None, itertools.chain.from_iterable(turns)), AIMED_EACH_ROUND)
            parents = [case for case, report in self._useful if not report.raised][-PARENTS:]
            parents += [self._nearest[site][1] for site in sites[:PARENTS]]
            varied = itertools.islice(self._domain.inputs(reach, parents), VARIED_EACH_ROUND)
            found += self._run([*aimed, *varied], reach)
        return found

    def _open_sites(self) -> Iterator[int]:
        for site, ((_, left, _), _) in self._nearest.items():
            wanted = EQUAL | BELOW | (ABOVE if type(left) in (int, float) else 0)
            if wanted & ~self._outcomes[site] and self._attempts[site] < ATTEMPTS:
                yield site

    def _run(self, cases: list[Case], reach: int) -> list[Case]:
        """The inputs that add coverage."""
        found: list[Case] = []
        self._domain.rng.start(1.0, reach)
        for case, report in zip(cases, self._reports(cases), strict=False):
            if self._learn(case, report, reach):
                (self.raisers if report.raised else found).append(case)
                self._useful.append((case, report))
        return found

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
            new |= bool(seen & telling & ~table[site] & ~self._outcomes[site])
            table[site] |= seen
            if nearest and (site not in self._nearest or nearest[0] < self._nearest[site][0][0]):
                self._nearest[site] = nearest, case
                self._attempts.pop(site, None)
        return new

    def _fitted(self, signature: Signature, row: Any) -> Case | None:
        case = signature.fitted(row, self._domain.rng)
        return case if case and self._domain.is_new(case) else None

    def _aimed(self, site: int) -> Iterator[Case | None]:
        """Changes to the input that came nearest to a missing outcome at a site."""
        self._attempts[site] += 1
        (_, left, right), parent = self._nearest[site]
        if not (place := self._domain.place(parent)):
            return
        signature, row = place
        rng = self._domain.rng
        places = rng.shuffled(list(itertools.islice(_places(row, lambda whole: whole), LONGEST)))
        places.sort(key=lambda each: each[0] not in (left, right))
        for old, put in places[:PLACES_CHANGED]:
            yield from (self._fitted(signature, put(new)) for new in _changes(old, left, right))
        for at, part in enumerate(row):
            if type(left) is type(right) is int and isinstance(part, str | list | tuple):
                for length in (len(part) + sign * (right - left) + n for sign in (1, -1) for n in (0, 1)):
                    if 0 <= length <= LONGEST and length != len(part):
                        resized = signature.shape.parts[at].resized(part, length, rng)
                        yield self._fitted(signature, [*row[:at], resized, *row[at + 1 :]])


def _changes(old: Any, left: Any, right: Any) -> list[Any]:
    """What to put in place of a value, in case it is the source of one of the operands."""
    if type(left) in (int, float):
        gap = right - left
        if type(old) in (int, float) and abs(old) < LARGEST_CONSTANT:
            ratios = [a / b for a, b in ((left, right), (right, left)) if abs(a) < LARGEST_CONSTANT * abs(b)]
            steps = [gap, -gap, gap + 1, gap - 1, 1 - gap, -1 - gap, 1, -1, *(old * x - old for x in ratios)]
            return [old + (round(step) if type(old) is int else step) for step in steps]
        if type(old) is str and type(gap) is int:  # a number within a text, or a character's code
            pairs = [(str(a), str(b)) for a, b in ((left, right), (right, left))]
            pairs += [(chr(left), chr(right))] if left in PRINTABLE and right in PRINTABLE else []
            return [old.replace(a, b, 1) for a, b in pairs if a in old]
        return []
    if type(left) is str:
        if type(old) is not str:
            return []
        pairs = [(left, new) for new in (right, right[:1])]
        pairs += [(right, new) for new in (left, left + right, right + left)]
        found = [old.lower().find(a.lower()) for a, _ in pairs]
        return [old[:at] + b + old[at + len(a) :] for at, (a, b) in zip(found, pairs, strict=True) if at >= 0]
    if isinstance(old, list | tuple):
        return [type(old)(b) for a, b in ((left, right), (right, left)) if list(old) == a]
    return [b for a, b in zip(left, right, strict=False) if a == old != b]


def _places(value: Any, put: Put) -> Iterator[tuple[Any, Put]]:
    """The items of a value, at any depth."""
    if isinstance(value, list | tuple | dict):
        for key in value if isinstance(value, dict) else range(len(value)):

            def put_item(new: Any, key: Any = key) -> Any:
                if isinstance(value, dict):
                    return put({**value, key: new})
                return put(type(value)([*value[:key], new, *value[key + 1 :]]))

            yield value[key], put_item
            yield from _places(value[key], put_item)
