"""Find the commit that turned some tests red, in few runs. Today's tests run on each commit's source."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from progfix.core.errors import OutOfTime
from progfix.program.history import Base, History
from progfix.suites.project.workers import Workers
from progfix.worker.project.messages import Report

TIME_SHARE = 1 / 2  # of the time left; most repairs take far less than the rest
MOST_STRETCHES = 6  # of commits that each fail in one way; beyond them the tests hardly fit the old code
GREEN, UNIMPORTABLE = "green", "unimportable"


class Turn(NamedTuple):
    """Places in a history that starts with the newest commit. Those between the two could not be run."""

    green: int
    red: int


def commits_with(red: Mapping[str, Report], history: History, revision: str) -> list[str]:
    """Those that hold the oldest of these tests, the newest first."""
    found = [
        history.commits(revision, Path(each.test.path), _function(case))
        for case, each in red.items()
        if each.test
    ]
    return max(found, key=len, default=[])


def _function(case: str) -> str:
    """The name of a test's function, if it has one."""
    name = case.partition("[")[0].rpartition("::")[2]
    return name if name.isidentifier() else ""


def turning_point(
    commits: Sequence[str],
    history: History,
    run: Callable[[Mapping[str, str]], list[Report]],
    workers: Workers,
) -> Base | None:
    """None if no commit is green. A base with no texts if that cannot be told."""
    reports = functools.cache(lambda place: run(history.texts(commits[place])))

    def state(place: int) -> Hashable:
        if any(each.passed for each in reports(place)):
            return GREEN
        if all(map(_is_uncollected, reports(place))) and not any(map(_is_uncollected, reports(0))):
            return UNIMPORTABLE
        return tuple(map(_way_of_failing, reports(place)))

    workers.clock.reserve = (1 - TIME_SHARE) * workers.clock.left
    try:
        if len(commits) > 1 and state(0) == GREEN:  # they fail only after other tests
            return Base()
        turn = last_green(len(commits), state)
    except OutOfTime:
        workers.abandon()
        return Base(note="The last green version was not found in time; --base names it.")
    finally:
        workers.clock.reserve = 0.0
    return history.before(commits[turn.green - 1], commits[turn.red], commits[turn.green]) if turn else None


def fail_alike(one: Report, other: Report) -> bool:
    return _way_of_failing(one) == _way_of_failing(other)


def _way_of_failing(report: Report) -> Hashable:
    """Without the lines of the source at which an import failed, since those move from commit to commit."""
    return report.status, report.measure.reach[:3]


def _is_uncollected(report: Report) -> bool:
    return report.failed and report.measure.reach[:1] == (0,)


def last_green(count: int, state: Callable[[int], Hashable]) -> Turn | None:
    """`state` is GREEN, UNIMPORTABLE, or equal for commits that fail in the same way. Commit 0 is red.

    Before a feature was written its test is red too. So this looks for each end of a way of failing, and
    not just for a green commit, which longer strides could step over.
    """
    start = red = 0
    for _ in range(MOST_STRETCHES):
        if (end := _end_of_stretch(start, count, state)) == count:
            return None
        red = red if state(start) == UNIMPORTABLE else end - 1
        if state(end) == GREEN:
            return Turn(end, red)
        start = end
    return None


def _end_of_stretch(start: int, count: int, state: Callable[[int], Hashable]) -> int:
    """The first place at which the state differs. Most faults are recent, so the strides begin short."""
    low, stride = start, 1
    while (high := min(low + stride, count - 1)) > low and state(high) == state(start):
        low, stride = high, 2 * stride
    if high == low:
        return count
    return bisect.bisect_left(range(count), True, low + 1, high, key=lambda at: state(at) != state(start))
