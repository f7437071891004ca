"""Which tests call which functions, from the unpatched run."""

import functools
from collections import Counter
from collections.abc import Iterable

from progfix.suites.project.baseline import BaselineRun
from progfix.suites.project.outline import outline

WHOLE_SCORE = 1_000_000  # shared among a function's callers; integers add up alike in any order

Function = tuple[str, str]  # a file and a qualified name, which edits leave as they are


class Coverage:
    def __init__(self, baseline: BaselineRun) -> None:
        self._baseline = baseline
        self._by_file: dict[str, dict[str, set[int]]] = {}
        for case, called in baseline.calls.items():
            for name, line in called.functions:
                self._by_file.setdefault(name, {}).setdefault(case, set()).add(line)
        self._in_file = functools.cache(self._find_callers)
        # What these run cannot be seen, so any edit may matter to them.
        known = baseline.known
        self._opaque = {case for case in known if known[case].child or case not in baseline.calls}

    def cost(self, case: str) -> int:
        """The calls that a test makes, pytest's own included. Unlike a time, it is the same in every run."""
        return self._baseline.calls.get(case, ((), 0))[1]

    def loads_again(self, cases: Iterable[str]) -> bool:
        """Whether a test runs a module that was imported already, and so passes by its live functions."""
        calls, imported = self._baseline.calls, self._baseline.imported
        ran = (place for case in cases if case in calls for place in calls[case].functions)
        return any(not line and name in imported for name, line in ran)

    def files(self, cases: Iterable[str]) -> list[str]:
        """The files that these tests run."""
        wanted = set(cases)
        names = [name for name, ran in self._by_file.items() if not wanted.isdisjoint(ran)]
        return list(filter(self._baseline.parses, names))

    def callers(self, *functions: Function) -> set[str]:
        found = [self._in_file(name).get(function, ()) for name, function in functions]
        return self._opaque.union(*found) if found else set()

    def called_by(self, cases: Iterable[str]) -> list[Function]:
        wanted = set(cases)
        found = [(name, unit) for name in self.files(wanted) for unit in self._in_file(name)]
        return [(name, unit) for name, unit in found if not wanted.isdisjoint(self._in_file(name)[unit])]

    def most_alike(self, failing: Iterable[str], among: Iterable[str]) -> list[str]:
        """The tests that share functions with the failing ones. Rare functions count for most."""
        scores: Counter[str] = Counter()
        for name, unit in sorted(self.called_by(failing)):
            callers = self._in_file(name)[unit]
            for case in callers:
                scores[case] += WHOLE_SCORE // len(callers)
        return sorted((case for case in among if case in scores), key=lambda case: -scores[case])

    def _find_callers(self, name: str) -> dict[str, set[str]]:
        shape, callers = outline(self._baseline.files[name].text), dict[str, set[str]]()
        for case, lines in self._by_file.get(name, {}).items():
            for unit in filter(None, map(shape.at, lines)):
                callers.setdefault(unit.name, set()).add(case)
        return callers
