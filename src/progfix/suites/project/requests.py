"""Turn a variant and its candidates into what a worker needs to run them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from progfix.core.files import SourceFile
from progfix.core.suite import LAST_CHANCE
from progfix.core.variant import Candidate, Variant
from progfix.suites.project.baseline import Census
from progfix.suites.project.coverage import Coverage, Function
from progfix.suites.project.outline import outline
from progfix.suites.project.reports import Report
from progfix.suites.project.workers import Limit, Workers
from progfix.worker.wire import LIMIT

# A candidate's first limits on a test follow what the program itself needed there.
SECONDS_SLACK, SECONDS_FACTOR = 0.006, 3
PASSING_SECONDS = 0.008  # more for passing tests, which share one limit: any may have to set up a fixture
GENEROUS_SECONDS = 1.0  # more for runs that are made only once
CHANCE_FACTOR = 6  # each further chance has so many times the seconds
KILL_SLACK_SECONDS = 0.3  # the kill only backs up the exception, against native code and sleep
IMPORT_SECONDS = 0.5
WITNESSES = 3


class Requests:
    def __init__(
        self, census: Census, coverage: Coverage, files: Mapping[str, SourceFile], workers: Workers
    ) -> None:
        self._census, self._coverage, self._files, self._workers = census, coverage, files, workers
        self.alike = coverage.most_alike(census.failing, census.passing)
        self._slowest = max(
            (each.seconds[0] for each in census.known.values() if each.status != LIMIT), default=0
        )
        self._longest = max(
            (each.seconds[1] for each in census.known.values() if each.status != LIMIT), default=0
        )

    def limit(self, case: str, chance: int, extra: float = 0.0) -> Limit:
        reports = [self._census.known.get(each) for each in (case, *self._census.preludes.get(case, ()))]
        ended = [each.seconds for each in reports if each and each.status != LIMIT] or [(0.0, 0.0)]
        cpu, wall = map(max, zip(*ended, strict=True))
        return self._limit(cpu, wall, chance, extra)

    def _limit(self, cpu: float, wall: float, chance: int, extra: float) -> Limit:
        timeout = self._workers.timeout
        soft = (SECONDS_SLACK + SECONDS_FACTOR * cpu + extra) * CHANCE_FACTOR**chance
        soft = timeout if chance >= LAST_CHANCE else min(soft, timeout)
        return soft, min(KILL_SLACK_SECONDS + 1.5 * soft + 2 * wall, 1.5 * timeout)

    def staging(self, variant: Variant, failing: Sequence[str], edited: Iterable[str] = ()) -> dict[str, Any]:
        """What a worker needs to run a variant, and edits to some of its files."""
        census = self._census
        changed = [
            name for name, file in self._files.items() if variant.texts.get(name, file.text) != file.text
        ]
        texts = {name: variant.texts[name] for name in (*changed, *edited)}
        witnesses = sorted(self.alike[: 4 * WITNESSES], key=self._coverage.cost)[:WITNESSES]
        return self._workers.parameters(
            texts=texts,
            originals={name: self._files[name].text for name in changed},
            cuts={name: outline(text).cuts for name, text in texts.items()},
            files=list(dict.fromkeys([*texts, *self._coverage.files(failing)])),
            failing=list(failing),
            witnesses=[(case, self.limit(case, 0, GENEROUS_SECONDS)) for case in witnesses],
            preludes=census.preludes,
            children=any(each.child for each in census.known.values()),
            import_limit=self._limit(0, 0, 0, IMPORT_SECONDS),
        )

    def validation(
        self,
        variant: Variant,
        reports: Mapping[str, Report],
        failing: Sequence[str],
        candidates: Sequence[Candidate],
        chance: int,
    ) -> tuple[dict[str, Any], list[Any]]:
        """The parameters and the items. `failing` are the tests to run first."""
        census = self._census
        earlier = self.edited_functions(variant)
        everything = [*census.failing, *self.alike, *census.passing]
        everything = [case for case in dict.fromkeys(everything) if case not in failing]
        covering: dict[Function | None, tuple[bool, list[str]]] = {None: (False, everything)}
        items = []
        for candidate in candidates:
            edit = candidate.edit
            unit = outline(variant.texts[candidate.file]).around(edit.start, edit.end)
            key = unit and (candidate.file, unit.name)
            if key not in covering:
                assert key
                callers = self._coverage.callers(key)
                hot = not callers.isdisjoint(failing)
                wanted = callers.union(census.failing, *map(self._coverage.callers, earlier or ()))
                others = everything if earlier is None else [case for case in everything if case in wanted]
                covering[key] = hot, others + self.slow_among(callers)
            items.append((candidate.file, (edit.start, edit.end, edit.text), unit and unit[:4], key))
        generous = self._limit(self._slowest, self._longest, chance, PASSING_SECONDS)
        limits = dict.fromkeys(
            census.slow, generous
        )  # among quick tests, one that did not end is likely endless
        parameters = self.staging(variant, failing, dict.fromkeys(each.file for each in candidates)) | {
            "covering": covering,
            "base": {case: each.measure for case, each in reports.items() if each.failed},
            "limits": limits | {case: self.limit(case, chance) for case in failing},
            "generous": generous,
        }
        return parameters, items

    def slow_among(self, callers: set[str]) -> list[str]:
        """Tests that ran out of time in the edited function may be failing for this very fault."""
        return [case for case in self._census.slow if case in callers]

    def edited_functions(self, variant: Variant) -> list[Function] | None:
        """None if a step of the variant lies outside any function."""
        texts = {step.file: self._files[step.file].text for step in variant.steps}
        functions = []
        for step in variant.steps:
            unit = outline(texts[step.file]).around(step.edit.start, step.edit.end)
            if unit is None:
                return None
            functions.append((step.file, unit.name))
            texts[step.file] = step.edit.apply(texts[step.file])
        return functions
