"""A suite and a source that live in memory, for tests of the search and of acceptance.

The program sets three digits, and each case wants one of them to have some value.
"""

import ast

from progfix.core.clock import Clock
from progfix.core.files import SourceFile
from progfix.core.observation import Observation, Outcome, Trace
from progfix.core.options import Options
from progfix.core.results import RankedLine
from progfix.core.source import Entry, Stream
from progfix.core.suite import Baseline, Verdict
from progfix.core.variant import Candidate
from progfix.program.source import statements_of
from progfix.search.setting import Setting
from progfix.worker.wire import LIMIT, PASSED, RUN, WRONG
from progfix_mutators import Edit

FILE, TEXT, WIDTH = "digits.py", "a = 0\nb = 0\nc = 0\nprint(a, b, c)\n", len("a = 0\n")


def digits(text):
    return tuple(node.value.value for node in ast.parse(text).body[:3])


class MemorySuite:
    """`cases` are tests of the three digits. Texts that `slow` picks pass only at a later chance."""

    calls = None

    def __init__(self, cases, slow=lambda *_: False, unconfirmed=()):
        self.files = {FILE: SourceFile(FILE, None, TEXT, "utf-8", TEXT.encode())}
        self.cases, self.slow, self.unconfirmed = cases, slow, unconfirmed
        self.tried, self.confirmed = [], []

    def replays(self):
        return None

    def results(self, text):
        return tuple(bool(case(*digits(text))) for case in self.cases)

    def baseline(self):
        return Baseline(len(self.cases), self.results(TEXT).count(False), None)

    def widen(self):
        return None

    def observe(self, variant, sample=200):
        text, lines = variant.texts[FILE], {line: line for line in (1, 2, 3, 4)}
        traces = {FILE: Trace(dict.fromkeys(lines, 1), lines, {}, set())}
        outcomes = [
            Outcome(index, PASSED if passed else WRONG, float(passed), index, traces=traces)
            for index, passed in enumerate(self.results(text))
        ]
        return Observation(variant, outcomes, {FILE: statements_of(text)}, {}, {})

    def observe_each(self, variants, sample):
        return map(self.observe, variants)

    def effort(self, observation):
        return 1

    def validate(self, observation, candidates, survey, chance=0):
        before = self.results(observation.variant.texts[FILE])
        for candidate in candidates:
            text = observation.variant.after(candidate).texts[FILE]
            self.tried.append(digits(text))
            after = self.results(text)
            fixed = sum(after) - sum(before) if survey else 0
            stopped = chance == 0 and self.slow(*digits(text))
            status = LIMIT if stopped else PASSED if all(after) else WRONG
            yield Verdict(status, RUN, 0, fixed, fixed, hash(after) if fixed > 0 else 0)

    def confirm(self, variant, excused=()):
        self.confirmed.append(digits(variant.texts[FILE]))
        return self.confirmed[-1] not in self.unconfirmed

    def abandon(self):
        pass


def setting_digits(costs, start=0.0):
    """A source that offers to set the digit of each (line, value), at its cost."""

    def source(_):
        queue = Stream()
        for (line, value), cost in costs.items():
            at = (line - 1) * WIDTH + len("a = ")
            edit = Edit(at, at + 1, str(value), line, cost, "another digit")
            queue.put(Entry(cost, Candidate(FILE, edit)), max(cost, start))
        return queue

    return source


def setting(suite, *sources, **options):
    def rank(observation):
        return [RankedLine(FILE, line, 1.0) for line in (1, 2, 3)]

    return Setting(suite, sources, rank, Options(**options), Clock(3600))
