"""Compare a submission's results here, so that its process holds no answer and has no say in the verdict."""

from __future__ import annotations

import marshal
from collections.abc import Sequence

from progfix.core.case import Case
from progfix.worker import compare
from progfix.worker.cases.messages import CaseData, Report
from progfix.worker.verdicts import PASS
from progfix.worker.wire import LIMIT, RAISED, WRONG

SPARE_ROOM = 25_000  # beyond the largest answer; more than that of any case that a reference adds


def room_for(cases: Sequence[Case]) -> int:
    """The size of a result that could match no case."""
    return SPARE_ROOM + max((len(marshal.dumps(case.want, 2)) for case in cases), default=0)


def unanswered(case: Case) -> CaseData:
    """It does not even show whether an exception is expected."""
    expects = "python" if case.expects == "python" else "json"
    return CaseData(case.form, case.target, case.payload, expects, None, None)


def judged(case: Case, report: Report, matcher: compare.Matcher) -> Report:
    measure, matcher.met_set = report.measure, False
    if measure.status == LIMIT:
        return report
    if measure.status == RAISED:
        named = case.expects == "raises" and type(report.whole) is list
        right = named and compare.is_among(case.want, report.whole)
    else:
        right = matcher.matches(report.whole, case.expects, case.want, case.places)
        measure = measure._replace(status=WRONG, fitness=compare.fitness(report.whole, case.want))
    errors = () if right else report.errors
    return report._replace(measure=PASS if right else measure, errors=errors, met_set=matcher.met_set)
