"""One bug as a parcel of bytes and options, which needs no shared file system."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from progfix.batch.bugs import CASES, FIXED, HIDDEN, PROGRAM, Bug
from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import read_bytes
from progfix.core.options import CASE_FILE_BUDGET, TIMEOUT_SHARE, Options
from progfix.inputs.read import read_cases
from progfix.program.source import parse, read_source
from progfix.suites.opening import is_case_file
from progfix.suites.pool import interpreter

REFERENCE = "reference.py"
HIDDEN_AT_ONCE = 4  # a wrong patch may run to the time limit on every hidden case of one request
FINGERPRINT_DIGITS = 32


@dataclass(frozen=True)
class Job:
    files: Mapping[str, bytes]  # all that the search may see, by path; the program is PROGRAM
    cases: str
    options: Options
    hidden: bytes | None = None
    fixed: bytes | None = None

    @property
    def budget(self) -> float:
        return self.options.budget or CASE_FILE_BUDGET

    @property
    def case_seconds(self) -> float:
        return self.options.timeout or self.budget * TIMEOUT_SHARE

    @property
    def grading_seconds(self) -> float:
        return 0 if self.hidden is None else self.budget + HIDDEN_AT_ONCE * self.case_seconds


class Packer:
    """Makes jobs. What all bugs share is checked, read and hashed once."""

    def __init__(self, cases: Path | None, options: Options, local: bool) -> None:
        self._cases = cases.name if cases else CASES
        self._shared: dict[str, bytes] = {}
        if options.pytest_args:
            raise InputError("arguments after -- go to pytest, but batch takes case files only")
        if cases:
            if cases.exists() and not is_case_file([cases]):
                raise InputError(f"--cases: {cases} is not a case file; batch does not run pytest")
            read_cases(cases)
            self._shared[cases.name] = read_bytes(cases, limits.CASE_FILE_BYTES)
        if options.reference:
            reference = read_source(Path(options.reference))
            parse(reference)
            self._shared[REFERENCE] = reference.raw
        self._digests = {name: _digest(content) for name, content in self._shared.items()}
        # Each bug is repaired in a folder of its own, where the user's relative paths mean nothing.
        self._options = replace(
            options,
            jobs=None,
            budget=None if options.budget == CASE_FILE_BUDGET else options.budget,
            reference=options.reference and REFERENCE,
            python=interpreter(options.python) if local and options.python else options.python,
            allow_write=tuple(os.path.abspath(path) for path in options.allow_write),
        )

    def pack(self, bug: Bug) -> Job:
        files = self._read(bug)
        hidden, fixed = files.pop(HIDDEN, None), files.pop(FIXED, None)
        return Job(files | self._shared, self._cases, replace(self._options, jobs=1), hidden, fixed)

    def fingerprint(self, bug: Bug) -> str:
        """Equal for equal files and options. Stored in rows, so the recipe must not change.

        Options at their defaults are left out, so that a release may add one.
        """
        files = {name: _digest(content) for name, content in self._read(bug).items()} | self._digests
        options = {
            field.name: getattr(self._options, field.name)
            for field in dataclasses.fields(Options)
            if getattr(self._options, field.name) != field.default
        }
        return _digest(json.dumps([files, options], sort_keys=True, default=str).encode())[
            :FINGERPRINT_DIGITS
        ]

    def _read(self, bug: Bug) -> dict[str, bytes]:
        files, size = {}, 0
        for name, path in bug.files().items():
            files[name] = read_bytes(
                path, limits.PROGRAM_BYTES if name == PROGRAM else limits.CASE_FILE_BYTES
            )
            if (size := size + len(files[name])) > limits.CASE_FILE_BYTES:
                raise InputError(
                    f"{bug.id}: its files take more than the limit of {limits.CASE_FILE_BYTES >> 20} MB"
                )
        if self._cases not in files and self._cases not in self._shared:
            raise InputError(f"{bug.id} has no {CASES}; add one, or give all bugs the same with --cases")
        return files


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
