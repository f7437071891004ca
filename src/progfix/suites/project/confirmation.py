"""Hold a patch to an ordinary run of the whole suite, of which the search may have seen only a part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from progfix.core.errors import InputError
from progfix.suites.pool import Died
from progfix.suites.project.baseline import BaselineRun
from progfix.suites.project.workers import Workers
from progfix.worker.project.messages import Confirming


class Confirmation:
    def __init__(self, baseline: BaselineRun, workers: Workers) -> None:
        self._baseline, self._workers = baseline, workers

    def objection(self, texts: Mapping[str, str], excused: set[str]) -> str:
        """What keeps the run from counting as a pass. A test that turns out flaky is set aside."""
        baseline = self._baseline
        while True:
            left_out = baseline.set_aside | excused
            with self._workers.clock.running(len(baseline.tests)):
                run = self._workers.confirm(Confirming(texts, self._workers.timeout, left_out))
            if isinstance(run, Died):
                return f"pytest {run.cause}"
            if run.denial and (run.failed == "" or (run.failed is None and run.status)):
                raise InputError(f"pytest cannot finish an ordinary run, because {run.denial}")
            if run.failed is None:
                break
            baseline.recheck(run.failed)
            if run.failed in left_out or run.failed not in baseline.set_aside:
                return f"{run.failed or 'conftest.py'} fails"
        if (lost := self._lost(run.passed, excused)) is not None:
            return f"{lost or 'conftest.py'} does not run"
        return f"pytest ends with status {run.status}" if run.status else ""

    def _lost(self, passed: set[str], excused: set[str]) -> str | None:
        """A test that the patch keeps from running. The ids of parameters may vary from run to run."""
        baseline = self._baseline
        missing = _functions(case for case in baseline.tests if case not in baseline.set_aside) - _functions(
            passed
        )
        # Whether these run without the patch is not yet known. Most skip themselves, which takes no time.
        baseline.learn(
            [case for case in baseline.unknown if case not in passed and _function(case) in missing]
        )
        cases = (*baseline.failing, *baseline.passing, *baseline.slow, *baseline.unknown)
        required = {case: case in baseline.uncollected for case in cases if case not in excused}
        for case, is_collector in required.items():
            if is_collector and not any(each.startswith(case) for each in passed):
                return case
        needed = _functions(case for case, is_collector in required.items() if not is_collector)
        return next(iter(needed - _functions(passed)), None)


def _function(case: str) -> str:
    return case.partition("[")[0]


def _functions(cases: Iterable[str]) -> Counter[str]:
    return Counter(map(_function, cases))
