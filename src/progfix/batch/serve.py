"""The main program of a repairer: it turns pickled jobs into pickled rows, until its input closes."""

import contextlib
import gc
import importlib
import os
import pickle
import queue
import shutil
import sys
import tempfile
import threading
import time
from dataclasses import asdict, replace
from pathlib import Path

from progfix import api
from progfix.batch import classmates, grading, mistakes, notebooks, rows
from progfix.batch.jobs import REFERENCE, Job
from progfix.batch.rows import Row
from progfix.core import secrets
from progfix.core.errors import InputError
from progfix.core.results import LocateResult, Patch, RepairResult
from progfix.program import diff, script
from progfix.program.source import read_source
from progfix.report import data
from progfix.suites.pool import WorkerLost
from progfix.tuning import tune
from progfix.worker.layout import split_lines
from progfix.worker.supervisor import claim

CLEANING_SECONDS = 1.0
LOCATIONS = ("PATH", "HOME", "DIR")  # such a variable may hold a short secret by chance


def main(scratch: str) -> None:
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    listener = threading.Thread(target=_listen, args=(jobs, scratch))
    listener.start()
    try:
        claim(scratch)  # if we are killed outright, a later run removes it
        tune()
        for module in ("progfix.propose.sources", "progfix.repairing"):  # before any bug's budget starts
            importlib.import_module(module)
        gc.freeze()
        own = dict(os.environ)
        while True:
            job = jobs.get()
            os.environ.update(own)
            _set_environment(job)
            pickle.dump(_attempt(job, scratch), replies)
            replies.flush()
            gc.collect()
    except BaseException as error:
        print(f"{type(error).__name__}: {error}", flush=True)
        listener.join(CLEANING_SECONDS)  # if the cause is that the batch has ended, it is cleaning up
        os._exit(1)


def _set_environment(job: Job) -> None:
    os.environ.pop("PYTHONHASHSEED", None)  # Dask's nanny sets one of its own
    if job.hash_seed is not None:
        os.environ["PYTHONHASHSEED"] = job.hash_seed
    # A submission could scramble a secret past the masking. Only tests that reach a server need one.
    if job.options.concealed and not job.options.allow_network:
        known = secrets.in_environment() - {job.hash_seed}
        for name, value in list(os.environ.items()):
            if not name.endswith(LOCATIONS) and any(each in value for each in known):
                del os.environ[name]


def _listen(jobs: queue.SimpleQueue[Job], scratch: str) -> None:
    """However the batch ends, this input closes. Our workers then see us gone, and end too."""
    with contextlib.suppress(Exception):
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _attempt(job: Job, scratch: str) -> Row:
    started, name = time.monotonic(), "" if job.kind == "project" else job.program or ""
    sources: dict[str, str] = {}
    with tempfile.TemporaryDirectory(dir=scratch) as temporary:
        folder = Path(temporary).resolve()
        job = replace(job, options=replace(job.options, root=folder))
        try:
            grading.write(folder, job.files)
            own = _Submission(job, name) if name else None
            sources = {name: own.text} if own else {}
            row = _located(job) if job.task == "locate" else _repaired(job, own)
            row["notes"] += own.notes if own else ()
            row |= {"cells": own.notebook.cells} if own and own.notebook else {}
        except InputError as error:
            row = rows.error_row(grading.cause(job, error), retry=isinstance(error, WorkerLost))
        except Exception as error:  # whatever one bug does to progfix, the others go on
            row = rows.error_row(f"progfix itself failed: {type(error).__name__}: {error}", retry=True)
    row["seconds"] = row["seconds"] or round(time.monotonic() - started, 3)
    # The temporary folder means nothing to the user.
    row = data.rewritten(row, lambda text: text.replace(f"{folder}{os.sep}", ""), rows.NAMING)
    return {**row, "program": name, "sources": sources or row["sources"]}


class _Submission:
    """A lone program as its author has it. Its place on disk is taken by the text that can be run."""

    def __init__(self, job: Job, name: str) -> None:
        path = job.options.folder / name
        self._raw, self.notebook = job.files[name], notebooks.read(path) if job.notebook else None
        if self.notebook:
            path.write_bytes(self.notebook.code.encode(errors="replace"))
        self._file = file = read_source(path, job.options.folder)
        self.text = "".join(self.notebook.lines) if self.notebook else file.text
        self.code, self._run = file.text, file.text
        self.notes: tuple[str, ...] = ()
        if job.kind == "tests":  # they import it, and a case suite does the same by itself
            self._run, self.notes = script.without_script(file.text), script.script_note(name, file.text)
            path.write_bytes(file.encode(self._run))

    def patched(self, patch: Patch, own: str) -> str:
        """The patch, made to a text that differs from the one that was run only where that was hidden."""
        texts = (own, self._run, patch._rewrites[0][1])
        return "".join(line for _, line in notebooks.carried(*map(split_lines, texts)))

    def diffs(self, patch: Patch) -> dict[str, str]:
        """The diff of the author's file, and for a notebook one that people can read."""
        file, text = self._file, self.patched(patch, self.text)
        found = {"diff": diff.unified(file.name, file.encode(self.text), file.encode(text))}
        if self.notebook:
            new = self.notebook.rewritten(text).encode()
            found = {"diff": diff.unified(file.name, self._raw, new), "code_diff": found["diff"]}
        return {key: value.decode(errors="surrogateescape") for key, value in found.items()}


def _repaired(job: Job, own: _Submission | None) -> Row:
    found = grading.checked(job) if job.task == "check" else _search(job)
    result = grading.upheld(job, found) if job.options.concealed else found
    row = rows.new_row(data.repair_record(result))
    patch = result.patch
    if own:
        records = (row["patch"], row["partial"], *row["alternatives"])
        for each, record in zip((patch, result.partial, *result.alternatives), records, strict=True):
            if each and each._rewrites:
                record |= own.diffs(each)
        if patch:
            row["patched"] = own.patched(patch, own.code)
            row["mistakes"] = [*map(asdict, mistakes.between(own.code, row["patched"]))]
    if job.task == "check":
        return row | {"behaviour": classmates.behaviour(job) if result.status == "already_passing" else None}
    if job.examples and result.failing > 1 and result is found:  # teachers write the simplest test first
        with contextlib.suppress(InputError):
            if first := grading.checked(replace(job, cases=job.examples)).first_failure:
                row["first_failure"] = asdict(first)
    return grading.graded(job, row, result, patch)


def _search(job: Job) -> RepairResult:
    if job.classmate:
        (job.options.folder / REFERENCE).write_text(job.classmate, encoding="utf-8", newline="")
        try:
            result = api.repair(job.program, *job.cases, **vars(replace(job.options, reference=REFERENCE)))
            return result.noted(classmates.AS_REFERENCE)
        except InputError:  # it may not fit this program's names; if the fault is elsewhere, it comes again
            pass
    return api.repair(job.program, *job.cases, **vars(job.options))


def _located(job: Job) -> Row:
    found = api.locate(job.program, *job.cases, method=job.method, tree=False, **vars(job.options))
    if job.options.concealed:
        failing = RepairResult(status="not_repaired", failing=found.failing)
        checked = grading.checked(job) if found.status == "already_passing" else failing
        if (result := grading.upheld(job, checked)) is not checked:
            found = LocateResult(status="located", cases=result.cases, failing=result.failing)
            found = replace(found, first_failure=result.first_failure)
    record = data.result_record(replace(found, ranking=found.ranking[: data.RANKED_LINES]))
    return grading.graded(job, rows.new_row(record), found, None)


if __name__ == "__main__":
    main(sys.argv[1])
