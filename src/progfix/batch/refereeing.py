"""A submission is data: it chooses neither how it is tested nor its own verdict."""

from __future__ import annotations

import contextlib

from progfix.batch import grading
from progfix.batch.jobs import Job
from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.results import Failure, RepairResult
from progfix.suites import pool
from progfix.worker.referee.messages import WATCH, WATCHED_SLOWDOWN, Foul

FAILING_SECONDS = 2.0  # for each test of a submission that fails anyway, and may well loop
UNSTEADY = "it passes in one run and fails in another"


def upheld(job: Job, result: RepairResult) -> RepairResult:
    """The result, unless it rests on cases that were set aside, or on a foul under the teacher's tests."""
    passing = result.status == "already_passing"
    if passing and result.set_aside:
        count = len(result.set_aside)
        return _failed(result, Foul(result.set_aside[0], UNSTEADY, result.cases + count, count))
    if not job.rules or not (passing or job.task != "check"):
        return result
    foul = _foul(job, passing)
    if result.patch and not foul:
        grading.write(job.options.folder, {x.name: x.encode(text) for x, text in result.patch._rewrites})
        foul = _foul(job, passing=True)
        grading.write(job.options.folder, {x.name: x.raw for x, _ in result.patch._rewrites})
    return _failed(result, foul) if foul else result


def cause(job: Job, error: InputError) -> str:
    """Why the tests could not be run. The submission may have skipped them all."""
    with contextlib.suppress(InputError):
        if job.rules and not isinstance(error, pool.WorkerLost) and (foul := _foul(job, passing=False)):
            return f"{foul.test} cannot pass: {foul.what}"
    return str(error)


def _foul(job: Job, passing: bool) -> Foul | None:
    assert job.rules is not None
    seconds = WATCHED_SLOWDOWN * job.case_seconds if passing else FAILING_SECONDS
    rules = job.rules._replace(args=[*job.options.pytest_args, *job.cases], seconds=seconds)
    context = pool.common_context("referee", job.options.folder, True, job.options, None)
    python, clock = pool.interpreter(job.options.python), Clock(job.watching_seconds)
    with (
        contextlib.closing(pool.Pool(python, context, {"PYTHONHASHSEED": "0"}, 1, clock)) as workers,
        contextlib.suppress(OutOfTime),
    ):
        (reply,) = workers.run(WATCH, rules, [[None]])
        if not isinstance(reply, pool.Died):
            return reply
        if not reply.timed_out:
            return Foul(job.cases[0], f"it {reply.cause}", 1, 1) if passing else None
    if passing:
        raise InputError("its tests pass, but were too slow to be checked for fair play; raise --budget")
    return None


def _failed(result: RepairResult, foul: Foul) -> RepairResult:
    return RepairResult(
        status="not_repaired",
        cases=foul.tests,
        failing=min(max(foul.fouled, result.failing), foul.tests),
        first_failure=Failure(foul.test, "", "a pass", foul.what),
        seconds=result.seconds,
    )
