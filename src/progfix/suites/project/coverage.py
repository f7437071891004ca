"""Which tests call which functions, from the unpatched run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from progfix.core.files import SourceFile
from progfix.suites.project.baseline import BaselineRun
from progfix.suites.project.outline import outline

WHOLE_SCORE = 1_000_000  # shared among a function's callers; integers add up alike in any order

Function = tuple[str, str]  # a file and a qualified name, which edits leave as they are


class Coverage:
    def __init__(self, baseline: BaselineRun, files: Mapping[str, SourceFile]) -> None:
        self._baseline, self._files = baseline, files
        self._by_file: dict[str, dict[str, set[int]]] = {}
        for case, called in baseline.calls.items():
            for name, line in called.functions:
                self._by_file.setdefault(name, {}).setdefault(case, set()).add(line)
        self._callers: dict[str, dict[str, set[str]]] = {}
        # What these run cannot be seen, so any edit may matter to them.
        self._opaque = {
            case for case, each in baseline.known.items() if each.child or case not in baseline.calls
        }

    def cost(self, case: str) -> int:
        """The calls that a test makes, pytest's own included. Unlike a time, it is the same in every run."""
        return self._baseline.calls.get(case, ((), 0))[1]

    def reads_the_disk(self, case: str) -> bool:
        """Whether a test starts a process or loads a module itself, and so may pass by the live functions."""
        return case in self._opaque or any(not line for _, line in self._baseline.calls[case].functions)

    def files(self, cases: Iterable[str]) -> list[str]:
        """The files that these tests run."""
        wanted = set(cases)
        return [
            name
            for name, ran in self._by_file.items()
            if not wanted.isdisjoint(ran) and self._baseline.parses(name)
        ]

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

    def _in_file(self, name: str) -> dict[str, set[str]]:
        if name not in self._callers:
            shape = outline(self._files[name].text)
            callers = self._callers[name] = {}
            for case, lines in self._by_file.get(name, {}).items():
                for line in lines:
                    if unit := shape.at(line):
                        callers.setdefault(unit.name, set()).add(case)
        return self._callers[name]
