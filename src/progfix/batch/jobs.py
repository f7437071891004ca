"""What a batch is asked to do, and each bug as a parcel that needs no shared file system."""

import hashlib
import json
import os
import sys
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from progfix.batch import bugs, notebooks
from progfix.batch.bugs import CASES, FIXED, FIXED_FOLDER, HIDDEN, HIDDEN_FOLDER, PROGRAM, SETTINGS, Bug
from progfix.batch.feedback import FEEDBACK_LEVELS
from progfix.batch.submissions import entry_name, imported, intruders
from progfix.batch.teacher_tests import TeacherTests, read_tests
from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import read_bytes
from progfix.core.options import CASE_FILE_BUDGET, TIMEOUT_SHARE, Options
from progfix.inputs.entry import Program
from progfix.inputs.formats.folders import case_files
from progfix.inputs.read import read_cases
from progfix.localise import methods
from progfix.program.source import parse, read_source
from progfix.suites.opening import is_case_file
from progfix.suites.pool import interpreter
from progfix.worker.referee.messages import LOADING_SECONDS, WATCHED_SLOWDOWN, Rules
from progfix_mutators.code.scopes import module_scope

REFERENCE = "reference.py"
HIDDEN_RUNS = 2  # the budgets that hidden cases get, since a check runs them again to find flaky ones
FINGERPRINT_DIGITS = 32
SETTING_TYPES = {"python": str, "program": str, "tests": list, "args": list, "faulty": dict}


@dataclass(frozen=True)
class Plan:
    """Each is a flag of `progfix batch`."""

    folder: Path
    out: Path
    options: Options
    cases: Path | None = None
    tests: Path | None = None
    module: str | None = None
    feedback: str | None = None
    method: str | None = None  # of localisation, if lines are to be ranked and not repaired
    scheduler: str | None = None

    def __post_init__(self) -> None:
        methods.check(self.method or "fused", None)
        if self.cases and self.tests:
            raise InputError("give --cases or --tests, but not both")
        if self.module and not (self.tests and all(map(str.isidentifier, self.module.split(".")))):
            raise InputError("--module takes the name by which the file of --tests imports a submission")
        for path in self.options.allow_read:
            if not Path(path).exists():
                raise InputError(f"--allow-read: {path} does not exist")
        if self.feedback not in (None, *FEEDBACK_LEVELS):
            raise InputError(f"--feedback must be where, why or fix, not {self.feedback}")
        if self.method and self.feedback in FEEDBACK_LEVELS[1:]:
            raise InputError(f"--feedback {self.feedback} needs a repair, so it does not go with --locate")

    @property
    def is_class(self) -> bool:
        """Whether every program answers one exercise."""
        return bool(self.cases or self.tests)

    @property
    def given(self) -> list[Path]:
        """The inputs that are no bug's own."""
        return [Path(path) for path in (self.cases, self.tests, self.options.reference) if path]


@dataclass(frozen=True)
class Job:
    files: Mapping[str, bytes]  # all that the search may see, by path
    cases: tuple[str, ...]
    options: Options
    answers: Mapping[str, bytes] = field(default_factory=dict)  # hidden cases and the true fix, by path
    program: str | None = PROGRAM
    kind: Literal["cases", "tests", "project"] = "cases"  # "tests" are a teacher's, for a lone program
    task: Literal["repair", "check", "locate"] = "repair"  # a check only asks whether the program passes
    method: str = ""
    notebook: bool = False  # whether the program's bytes are one
    faulty: Mapping[str, list[int]] = field(default_factory=dict)  # lines by file, if they are given
    examples: tuple[str, ...] = ()  # tests in the order in which to choose one to show to a student
    classmate: str = ""  # the text of one that may serve as the reference
    rules: Rules | None = None  # of fair play, under a teacher's tests
    hash_seed: str | None = None  # PYTHONHASHSEED where the batch was started

    @property
    def budget(self) -> float:
        return self.options.budget or CASE_FILE_BUDGET

    @property
    def case_seconds(self) -> float:
        return self.options.timeout or self.budget * TIMEOUT_SHARE

    @property
    def watching_seconds(self) -> float:
        return WATCHED_SLOWDOWN * self.budget + LOADING_SECONDS

    @property
    def grading_seconds(self) -> float:
        graded = self.answers or self.examples or self.task == "check"
        refereed = 2 * self.watching_seconds if self.rules else 0  # as it was handed in, and with its patch
        return refereed + (HIDDEN_RUNS * self.budget if graded else 0)


class Packer:
    """Makes jobs. What all bugs share is checked, read and hashed once."""

    def __init__(self, plan: Plan) -> None:
        self._plan, options, local = plan, plan.options, plan.scheduler is None
        reference = read_source(Path(options.reference)) if options.reference else None
        offered = Program(reference, parse(reference), options) if reference else None
        python = interpreter(options.python) if local and options.python else options.python
        # Each bug is repaired in a folder of its own, where the user's relative paths mean nothing.
        self._options = replace(
            options,
            jobs=None,
            budget=None if options.budget == CASE_FILE_BUDGET else options.budget,
            reference=options.reference and REFERENCE,
            python=python,
            allow_write=tuple(os.path.abspath(path) for path in options.allow_write),
            allow_read=tuple(os.path.abspath(path) for path in options.allow_read),
        )
        self._shared: dict[str, bytes] = {}
        self._cases, self._program = "", PROGRAM
        self._modules = imported(reference.text) & sys.stdlib_module_names if reference else set()
        self._tests: TeacherTests | None = None
        self._model = (reference.text,) if reference and reference.text and options.borrow else ()
        self.module: str | None = None
        self.entry = entry_name(reference.text) if reference else ""
        self.wanted = {options.function} if options.function else set()  # what a submission should define
        self.unnamed = False  # whether the cases call a function without naming it
        if plan.cases:
            self._share_cases(plan.cases, offered)
        elif plan.tests:
            runner = str(python if local and python else sys.executable)
            tests = read_tests(plan.tests, plan.module, runner, reference.raw if reference else None)
            self._tests, self._shared, self._cases = tests, dict(tests.files), tests.target
            self.module, self.wanted, self._modules = tests.module, set(tests.wanted), tests.modules
            self._program = tests.module.replace(".", "/") + ".py"
        self.wanted |= {self.entry} - {""}
        self._shared |= {REFERENCE: reference.raw} if reference else {}
        self._digests = {name: _digest(content) for name, content in self._shared.items()}

    def _share_cases(self, path: Path, reference: Program | None) -> None:
        if path.exists() and not is_case_file([path]):
            raise InputError(f"--cases: {path} holds no cases; for pytest, unittest or doctest, use --tests")
        if self._plan.options.pytest_args:
            raise InputError(f"arguments after -- go to pytest, but {path} is a case file")
        cases = read_cases(path, program=reference)
        self._cases = path.resolve().name if path.is_dir() else path.name
        for file in case_files(path) if path.is_dir() else [path]:
            name = Path(self._cases, file.relative_to(path)).as_posix()
            self._shared[name] = read_bytes(file, limits.CASE_FILE_BYTES)
        first = cases[0]
        self.unnamed = first.form in ("args", "input") and not (first.function or self._plan.options.function)
        self.wanted |= {case.function for case in cases if case.function}
        if first.form == "call":
            self.wanted |= module_scope(first.target).unbound

    def pack(self, bug: Bug) -> Job:
        files, plan = self._read(bug), self._plan
        folders = (HIDDEN_FOLDER, FIXED_FOLDER) if bug.kind == "project" else ()
        withheld = [name for name in files if name in (HIDDEN, FIXED) or name.startswith(folders)]
        answers = {name: files.pop(name) for name in withheld}
        settings = _settings(bug, files.pop(SETTINGS, b""))
        options = replace(self._options, jobs=1, budget=self._options.budget or CASE_FILE_BUDGET)
        if plan.is_class:
            files = {name: files[name] for name in files.keys() - self._intruders(files)}
            outside = map(os.path.abspath, (plan.folder, plan.out, *plan.given))
            inside = (self._cases, REFERENCE) if plan.cases else ()
            options = replace(options, concealed=(*outside, *inside))
        else:
            options = replace(options, python=self._interpreter(bug, settings.get("python")))
        job = Job(files | self._shared, (), options, answers, self._program)
        job = replace(job, faulty=settings.get("faulty", {}), hash_seed=os.environ.get("PYTHONHASHSEED"))
        job = replace(job, task="locate", method=plan.method) if plan.method else job
        if bug.kind == "project":
            args = (*settings.get("args", ()), *options.pytest_args)
            options = replace(options, pytest_args=args, function=None, result=None)
            tests = tuple(settings.get("tests", ()))
            return replace(job, kind="project", program=settings.get("program"), cases=tests, options=options)
        job = replace(job, notebook=notebooks.is_notebook(bug.program))
        if own := self._tests:  # tests cannot put new inputs to a reference, but it can be borrowed from
            job = replace(job, kind="tests", files=files | own.files, cases=(own.target,), rules=own.rules)
            options = replace(options, reference=None, peers=self._model)
            return replace(job, options=options, examples=own.as_written if plan.feedback else ())
        return replace(job, cases=(self._cases or _own_cases(bug),), options=replace(options, pytest_args=()))

    def unused(self, bug: Bug) -> dict[str, str]:
        """Why some of a submission's files do not go with it, by path in the batch folder."""
        files = bug.files(self._program) if self._plan.is_class and not bug.problem else {}
        reasons = dict.fromkeys(self._intruders(files), "it could change how the submission is tested")
        if SETTINGS in files:
            reasons[SETTINGS] = 'in a class only its "faulty" counts, and --python names the interpreter'
        return {files[name].relative_to(bug.root).as_posix(): why for name, why in reasons.items()}

    def _intruders(self, names: Collection[str]) -> list[str]:
        return intruders(names, self._program, self._modules, self._cases if self._plan.tests else "")

    def _interpreter(self, bug: Bug, named: str | None) -> str | Path | None:
        """A project's own comes before --python. On a cluster, only an absolute path or a command can do."""
        folder = (bug.root / bug.id).absolute()
        if self._plan.scheduler is None and (named or bug.kind == "project"):
            for choice in (named,) if named else (".venv", "venv", "env"):
                if (folder / choice / "pyvenv.cfg").exists() or (named and (folder / choice).exists()):
                    return interpreter(folder / choice)
        return named or self._options.python

    def fingerprint(self, bug: Bug) -> str | None:
        """Equal for equal files and options. Stored in rows, so the recipe must not change.

        Options at their defaults are left out, so that a release may add one.
        """
        try:
            files = {name: _digest(content) for name, content in self._read(bug).items()} | self._digests
        except InputError:
            return None  # packing it will raise the same, and that becomes its row
        defaults = vars(Options())
        options = {name: value for name, value in vars(self._options).items() if value != defaults[name]}
        options |= {"method": self._plan.method} if self._plan.method else {}
        recipe = json.dumps([files, options], sort_keys=True, default=str)
        return _digest(recipe.encode())[:FINGERPRINT_DIGITS]

    def _read(self, bug: Bug) -> dict[str, bytes]:
        if bug.problem:
            raise InputError(bug.problem)
        files, size = {}, 0
        for name, path in bug.files(self._program).items():
            is_code = name == self._program and not notebooks.is_notebook(path.name)
            files[name] = read_bytes(path, limits.PROGRAM_BYTES if is_code else limits.CASE_FILE_BYTES)
            if (size := size + len(files[name])) > limits.CASE_FILE_BYTES:
                limit = limits.CASE_FILE_BYTES >> 20
                raise InputError(f"{bug.id}: its files take more than the limit of {limit} MB")
        return files


def _own_cases(bug: Bug) -> str:
    for name in bugs.CASE_NAMES:
        if (bug.root / bug.id / name).exists():
            return name
    raise InputError(f"{bug.id} has no {CASES}; add one, or give all bugs the same with --cases")


def _settings(bug: Bug, content: bytes) -> dict[str, Any]:
    place = f"{bug.id}/{SETTINGS}"
    try:
        settings = tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    for key, value in settings.items():
        if key not in SETTING_TYPES:
            raise InputError(f'{place}: unknown key "{key}"; the keys are {", ".join(SETTING_TYPES)}')
        lines = value.values() if type(value) is dict else []
        if (
            type(value) is not SETTING_TYPES[key]
            or (type(value) is list and {*map(type, value)} - {str})
            or any(type(each) is not list or {*map(type, each)} - {int} for each in lines)
        ):
            form = {str: '"text"', list: '["text", ...]', dict: '{"file.py" = [12]}'}[SETTING_TYPES[key]]
            raise InputError(f'{place}: "{key}" must be like {form}')
    return settings


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
