"""Hold a finished repair to what the search did not see: hidden cases, the true fix and fair play."""

import ast
import contextlib
import difflib
import shutil
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from progfix import api
from progfix.batch.bugs import FIXED, FIXED_FOLDER, HIDDEN, HIDDEN_FOLDER, is_test
from progfix.batch.jobs import HIDDEN_RUNS, Job
from progfix.batch.rows import Row
from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.core.files import SourceFile
from progfix.core.results import Event, Failure, Patch, RankedLine, RepairResult, Result
from progfix.core.variant import Place
from progfix.program.source import parse, read_source, statements_of
from progfix.suites import pool
from progfix.worker import layout
from progfix.worker.referee.messages import WATCH, WATCHED_SLOWDOWN, Foul
from progfix_mutators.code.trees import shape

BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
FAILING_SECONDS = 2.0  # for each test of a submission that fails anyway, and may well loop
SOURCES_KEPT = 5  # of a project's ranked files; the report shows no more
UNSTEADY = "it passes in one run and fails in another"


def graded(job: Job, row: Row, result: Result, patch: Patch | None) -> Row:
    """The answers reach the disk only now that the search has ended. A fault in them costs only the grade."""
    folder = job.options.folder
    write(folder, job.answers)
    fixes = {job.program or "": FIXED} if FIXED in job.answers else _within(FIXED_FOLDER, job)
    rewrites = patch._rewrites if patch else ()
    texts = {file.name: text for file, text in rewrites}
    row["sources"] = dict([*result.sources.items()][:SOURCES_KEPT]) | {x.name: x.text for x, _ in rewrites}
    try:
        names = [name for name in fixes if name.endswith(".py") and name in job.files]
        pairs = {x: (read_source(folder / x, folder), read_source(folder / fixes[x], folder)) for x in names}
        if patch and pairs and texts.keys() <= pairs.keys():
            patched = [(replace(own, text=texts.get(x, own.text)), fix) for x, (own, fix) in pairs.items()]
            row["correct"] = all(_code(own) == _code(fix) for own, fix in patched) or None
        if faulty := job.faulty or {name: faulty_lines(*pair) for name, pair in pairs.items()}:
            row |= _localised(job, result.ranking, faulty)
    except (InputError, SyntaxError) as error:
        row["notes"].append(f"The faulty line is unknown: {error}")
    if patch and (HIDDEN in job.answers or _within(HIDDEN_FOLDER, job)):
        row["correct"] = None
        try:
            write(folder, {file.name: file.encode(text) for file, text in patch._rewrites})
            failure = _hidden_failure(job)
            row |= {"correct": failure is None, "hidden_failure": failure and asdict(failure)}
        except OutOfTime:
            row["notes"].append("The patch is not graded: the hidden cases need a larger --budget.")
        except InputError as error:
            row["notes"].append(f"The patch is not graded: {error}")
    return row


def _within(folder: str, job: Job) -> dict[str, str]:
    """The names of the answers in a folder, by the paths that they stand for."""
    return {name.removeprefix(folder): name for name in job.answers if name.startswith(folder)}


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def checked(job: Job) -> RepairResult:
    """The result of a repair that is cancelled as soon as a case is known to fail."""
    failed = threading.Event()

    def follow(event: Event) -> None:
        if event.failing:
            failed.set()

    return api.repair(job.program, *job.cases, listener=follow, cancel=failed, **vars(job.options))


def _hidden_failure(job: Job) -> Failure | None:
    """The options that steer a search would only stand in the way of this check."""
    options = replace(job.options, reference=None, ranking=None, lines=None, budget=HIDDEN_RUNS * job.budget)
    cases: tuple[str, ...] = (HIDDEN,)
    if files := {path: job.answers[name] for path, name in _within(HIDDEN_FOLDER, job).items()}:
        for name in (HIDDEN_FOLDER, FIXED_FOLDER):
            shutil.rmtree(options.folder / name, ignore_errors=True)
        write(options.folder, files)
        cases = tuple(name for name in files if is_test(Path(name)))
    result = checked(replace(job, cases=cases, options=replace(options, timeout=job.case_seconds)))
    if result.set_aside and not files:
        return result.first_failure or Failure(result.set_aside[0], "", "a pass", UNSTEADY)
    if result.status != "already_passing" and not result.first_failure:
        raise OutOfTime
    return result.first_failure


def _localised(job: Job, ranking: Sequence[RankedLine], faulty: Mapping[str, Sequence[int]]) -> Row:
    """EXAM is the share of the statements, in the ranked and faulty files, that are read up to the fault."""
    count, places = 0, set()
    for name in {*faulty, *(each.file for each in ranking)}:
        found = statements_of(read_source(job.options.at(name), job.options.folder).text)
        owners, count = layout.owners(found), count + len(found)
        places |= {(name, owners[line].line if line in owners else line) for line in faulty.get(name, ())}
    rank = fault_rank(ranking, places)
    return {
        "faults": [{"file": file, "line": line} for file, line in sorted(places)],
        "fault_lines": [line for _, line in sorted(places)],
        "fault_rank": rank,
        "exam": round(min(rank / count, 1.0), 4) if rank and count else 1.0,
    }


def faulty_lines(program: SourceFile, fixed: SourceFile) -> list[int]:
    """The statements that the fix changes, or the two around one that it adds."""
    old, new = _statements(program), _statements(fixed)
    lines = list(old)
    matcher = difflib.SequenceMatcher(None, list(old.values()), list(new.values()), autojunk=False)
    spans = [(start, end) for kind, start, end, _, _ in matcher.get_opcodes() if kind != "equal"]
    changed = [lines[start:end] or lines[max(start - 1, 0) : start + 1] for start, end in spans]
    return sorted(set().union(*changed))


def fault_rank(ranking: Sequence[RankedLine], faulty: Collection[Place]) -> int | None:
    """The place of the best-ranked faulty line. Innocent lines with the same score count as ahead of it."""
    innocent = [each.score for each in ranking if (each.file, each.line) not in faulty]
    best = max((each.score for each in ranking if (each.file, each.line) in faulty), default=None)
    return None if best is None else 1 + sum(score >= best for score in innocent)


def _code(file: SourceFile) -> list[str]:
    return list(_statements(file).values())


def _statements(file: SourceFile) -> dict[int, str]:
    """Each statement's depth and own syntax, by first line. Layout and docstrings do not count."""
    found: dict[int, str] = {}

    def visit(node: ast.AST, place: str) -> None:
        for field in BLOCKS:
            for child in (each for each in getattr(node, field, ()) if not layout.is_docstring(each)):
                line = getattr(child, "pattern", child).lineno
                found[line] = f"{found.get(line, '')}{place}/{field} {shape(child)};"
                visit(child, f"{place}/{field}")

    visit(parse(file), "")
    return found


def upheld(job: Job, result: RepairResult) -> RepairResult:
    """A submission's result, unless it rests on cases that were set aside, or on a foul under the tests."""
    passing = result.status == "already_passing"
    if passing and result.set_aside:
        count = len(result.set_aside)
        return _failed(result, Foul(result.set_aside[0], UNSTEADY, result.cases + count, count))
    if not job.rules or not (passing or job.task != "check"):
        return result
    foul = _foul(job, passing)
    if result.patch and not foul:
        write(job.options.folder, {x.name: x.encode(text) for x, text in result.patch._rewrites})
        foul = _foul(job, passing=True)
        write(job.options.folder, {x.name: x.raw for x, _ in result.patch._rewrites})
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
