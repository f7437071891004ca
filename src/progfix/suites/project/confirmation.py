"""Check against new sessions what the short cuts say: of a patch, of a green suite, and of what tests run."""

from collections import Counter
from collections.abc import Iterable, Mapping

from progfix.core.errors import InputError
from progfix.suites.pool import Died
from progfix.suites.project.baseline import BaselineRun
from progfix.suites.project.requests import GENEROUS_SECONDS, Requests
from progfix.worker.project.messages import Confirming

BROKEN = "raise OverflowError('progfix broke this on purpose')\n"  # few programs catch it, or raise it
TESTS_TRIED = 3


def objection(baseline: BaselineRun, texts: Mapping[str, str], excused: Iterable[str] = ()) -> str:
    """What keeps an ordinary run of the whole suite from being a pass. A flaky test is set aside."""
    workers = baseline.workers
    while True:
        left_out = baseline.set_aside.union(excused)
        with workers.clock.running(len(baseline.tests)):
            run = workers.confirm(Confirming(texts, workers.timeout, left_out))
        if isinstance(run, Died):
            return f"pytest {run.cause}"
        if run.denial and (run.failed == "" or (run.failed is None and run.status)):
            raise InputError(f"pytest cannot finish an ordinary run, because {run.denial}")
        if run.failed is None:
            break
        baseline.recheck(run.failed)
        if run.failed in left_out or run.failed not in baseline.set_aside:
            return f"{run.failed or 'conftest.py'} fails"
    if (lost := _lost(baseline, run.passed, left_out)) is not None:
        return f"{lost or 'conftest.py'} does not run"
    return f"pytest ends with status {run.status}" if run.status else ""


def _lost(baseline: BaselineRun, passed: set[str], left_out: set[str]) -> str | None:
    """A test that the patch keeps from running. The ids of parameters may vary from run to run."""
    if not passed.isdisjoint(baseline.failing):  # then one whose fixture failed may turn out to skip itself
        passed = passed | baseline.unstarted
    counts = _functions(passed)
    missing = _functions(case for case in baseline.tests if case not in baseline.set_aside) - counts
    # Whether these run without the patch is not yet known. Most skip themselves, which takes no time.
    baseline.learn([case for case in baseline.unknown if case not in passed and _function(case) in missing])
    cases = (*baseline.failing, *baseline.passing, *baseline.slow, *baseline.unknown)
    uncollected = baseline.uncollected
    required = [case for case in dict.fromkeys(cases) if case not in left_out]
    for case in required:
        if case in uncollected and not any(each.startswith(case) for each in passed):
            return case
    return next(iter(_functions(case for case in required if case not in uncollected) - counts), None)


def _function(case: str) -> str:
    return case.partition("[")[0]


def _functions(cases: Iterable[str]) -> Counter[str]:
    return Counter(map(_function, cases))


def check_green(baseline: BaselineRun) -> None:
    """The user's own pytest must agree, with no folder of ours on its import path."""
    python, workers = baseline.project.python, baseline.workers
    workers.prepare_to_confirm(finds_source=False)
    if not (said := objection(baseline, {})):
        return
    if any(folders := baseline.project.import_roots()) and not objection(baseline, {}):
        workers.prepare_to_confirm(finds_source=False)
        if not objection(baseline, {}):
            baseline.notes.append(f"In one ordinary run of three {said}, so it is flaky.")
            return
        raise InputError(
            f"under `{python} -m pytest` {said}, since it cannot import the project from "
            f"{[*folders[0], *folders[1]][0]}; install the project there, or set pytest's pythonpath"
        )
    raise InputError(
        f"no test failed in progfix's own runs, but in an ordinary one {said}; "
        f"see why with `{python} -m pytest`, under several values of PYTHONHASHSEED"
    )


def check_sensitivity(requests: Requests) -> None:
    """Raises InputError if the failing tests would notice no edit."""
    baseline, files, known = requests.baseline, requests.baseline.files, requests.baseline.known
    cases = sorted(baseline.failing, key=requests.coverage.cost)[:TESTS_TRIED]
    cases += [case for case in baseline.passing if known[case].child][:1]
    if requests.coverage.called_by(cases):
        return  # they were seen to call the very functions that take the edits
    limits = {case: requests.limit(case, 0, GENEROUS_SECONDS) for case in cases}
    reports = baseline.workers.run_afresh(dict.fromkeys(files, BROKEN), limits)
    if any(each.measure.checksum != known[case].measure.checksum for case, each in reports.items()):
        return
    if any(known[case].child for case in cases):
        # They may run the copy all the same: a test can fail in one way whatever the source does.
        baseline.notes.append(f"{cases[0]} failed in the same way when progfix broke the source on purpose.")
        return
    originals = baseline.inventory.originals
    where = f"; they import {originals[0]} by a path of their own" if originals else ""
    raise InputError(
        f"the failing tests, such as {cases[0] or 'conftest.py'}, did not notice when progfix broke its "
        f"copy of {min(files) if len(files) == 1 else 'the source'} on purpose{where}; "
        "name the source that they run, and let them import it by its name"
    )
