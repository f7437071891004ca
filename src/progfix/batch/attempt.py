"""Turn one job into one row."""

from __future__ import annotations

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from progfix import api
from progfix.batch import grading, rows
from progfix.batch.bugs import FIXED, HIDDEN, PROGRAM
from progfix.batch.jobs import Job
from progfix.batch.rows import Row
from progfix.core.errors import InputError, OutOfTime
from progfix.core.files import SourceFile
from progfix.core.results import RepairResult
from progfix.program.source import read_source
from progfix.report.data import repair_record
from progfix.suites.pool import WorkerLost


def attempt(job: Job, scratch: str) -> Row:
    started, sources = time.monotonic(), {}
    with tempfile.TemporaryDirectory(dir=scratch) as temporary:
        folder = Path(temporary).resolve()
        options = replace(job.options, root=folder)
        try:
            for name, content in job.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            program = read_source(folder / PROGRAM, folder)
            sources[PROGRAM] = program.text
            result = api.repair(PROGRAM, job.cases, **vars(options))
            return _graded(replace(job, options=options), program, result) | {"sources": sources}
        except InputError as error:
            row = rows.error_row(_told(error, folder), retry=isinstance(error, WorkerLost))
        except Exception as error:  # whatever one bug does to progfix, the others go on
            row = rows.error_row(
                f"progfix itself failed on {PROGRAM}: {type(error).__name__}: {error}", retry=True
            )
    return row | {"sources": sources, "seconds": round(time.monotonic() - started, 3)}


def _told(error: InputError, folder: Path) -> str:
    """The temporary folder means nothing to the user."""
    return str(error).replace(f"{folder}{os.sep}", "")


def _graded(job: Job, program: SourceFile, result: RepairResult) -> Row:
    """The answers reach the disk only now that the search has ended. A fault in them costs only the grade."""
    row = rows.new_row(repair_record(result))
    folder = job.options.folder
    text = result.patch._rewrites[0][1] if result.patch else None
    if job.fixed is not None:
        (folder / FIXED).write_bytes(job.fixed)
        try:
            fixed = read_source(folder / FIXED, folder)
            faulty = grading.faulty_lines(program, fixed)
            row |= {"fault_lines": faulty, "fault_rank": grading.fault_rank(result.ranking, faulty)}
            if (
                text is not None
                and job.hidden is None
                and grading.same_code(replace(program, text=text), fixed)
            ):
                row["correct"] = True
        except InputError as error:
            row["notes"].append(f"The faulty line is unknown: {_told(error, folder)}")
    if job.hidden is not None and text is not None:
        (folder / HIDDEN).write_bytes(job.hidden)
        try:
            options = replace(job.options, timeout=job.case_seconds)
            row["correct"] = grading.passes(program, text, Path(HIDDEN), options, job.grading_seconds)
        except OutOfTime:
            row["notes"].append("The patch is not graded: the hidden cases need a larger --budget.")
        except InputError as error:
            row["notes"].append(f"The patch is not graded: {_told(error, folder)}")
    return row
