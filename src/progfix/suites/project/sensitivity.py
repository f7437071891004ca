"""Show, before the search, that the tests notice an edit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.variant import Variant
from progfix.suites.project.baseline import BaselineRun
from progfix.suites.project.coverage import Coverage
from progfix.suites.project.outline import outline
from progfix.suites.project.requests import GENEROUS_SECONDS, Requests
from progfix.suites.project.workers import Workers
from progfix.worker.project.messages import Running, Trial

BREAK = "raise GeneratorExit('progfix broke this on purpose')\n"  # few programs catch it, or raise it
TESTS_TRIED, FUNCTIONS_TRIED = 3, 2


def check_sensitivity(
    baseline: BaselineRun,
    coverage: Coverage,
    requests: Requests,
    files: Mapping[str, SourceFile],
    workers: Workers,
) -> None:
    """Falls back to cold workers if only they notice, and raises InputError if nothing does."""
    cases = sorted(baseline.failing, key=coverage.cost)[:TESTS_TRIED]
    cases += [case for case in baseline.passing if baseline.known[case].child][:1]
    if coverage.called_by(cases) and not any(coverage.reads_the_disk(case) for case in cases):
        return  # they were seen to call the very functions that take the edits
    for variant, cold in _broken(cases, coverage, files):
        items = [Trial(case, requests.limit(case, 0, GENEROUS_SECONDS)) for case in cases]
        everywhere = workers.unpatched._replace(texts=dict(variant.texts), originals=dict.fromkeys(files, ""))
        request = Running(everywhere if cold else requests.staging(variant, cases))
        for case, report in zip(cases, workers.run(request, [items], cold), strict=True):
            if report.measure.checksum != baseline.known[case].measure.checksum:
                workers.stay_cold |= cold and bool(coverage.called_by(cases))
                return
    if any(baseline.known[case].child for case in cases) or coverage.called_by(cases):
        # They may run the copy all the same: a test can fail in one way whatever the source does.
        baseline.notes.append(f"{cases[0]} failed in the same way when progfix broke the source on purpose.")
        return
    where = f"; they import {baseline.originals[0]} by a path of their own" if baseline.originals else ""
    raise InputError(
        f"the failing tests, such as {cases[0] or 'conftest.py'}, did not notice when progfix broke its "
        f"copy of {min(files) if len(files) == 1 else 'the source'} on purpose{where}; "
        "name the source that they run, and let them import it by its name"
    )


def _broken(
    cases: list[str], coverage: Coverage, files: Mapping[str, SourceFile]
) -> Iterator[tuple[Variant, bool]]:
    """First the one function that the fewest tests call, then every file at import."""
    texts = {name: file.text for name, file in files.items()}
    for name, function in sorted(coverage.called_by(cases), key=lambda each: len(coverage.callers(each)))[
        :FUNCTIONS_TRIED
    ]:
        text = texts[name]
        for unit in reversed(outline(text).units):
            offset, indentation = unit.body
            if unit.name == function and offset:
                text = text[:offset] + indentation + BREAK + text[offset:]
        yield Variant({**texts, name: text}), False
    yield Variant(dict.fromkeys(texts, BREAK.replace("GeneratorExit", "OverflowError"))), True
