"""Choose the kind of suite that the user's paths describe, and start its workers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from progfix.core import limits
from progfix.core.clock import Clock
from progfix.core.errors import InputError
from progfix.core.files import SourceFile, read_bytes
from progfix.core.options import CASE_FILE_BUDGET, PYTEST_BUDGET, Options
from progfix.core.suite import Suite
from progfix.inputs.entry import Program
from progfix.inputs.formats.folders import is_case_folder
from progfix.inputs.read import CASE_SUFFIXES, check_consistent, other_readings, read_cases
from progfix.program.source import parse, read_source
from progfix.suites.casefile.suite import CaseSuite
from progfix.suites.pool import interpreter

TEST_SUFFIXES = (".py", ".rst", ".rest", ".md", ".markdown", ".doctest")


def is_case_file(cases: Sequence[str | Path], folder: Path = Path()) -> bool:
    """Anything that pytest would not collect is taken for a case file."""
    if len(cases) != 1 or "::" in str(cases[0]):
        return False
    path = folder / cases[0]
    if path.is_dir():
        return is_case_folder(path)
    if path.suffix in (".txt", ".text") and path.is_file():  # JSON lines have been kept in these too
        lines = read_bytes(path, limits.CASE_FILE_BYTES).splitlines()
        return not any(line.lstrip().startswith(b">>> ") for line in lines)
    return path.suffix not in TEST_SUFFIXES and (path.exists() or bool(path.suffix))


def is_script(program: str | Path | None, cases: Sequence[str | Path], options: Options) -> bool:
    """Whether a crash of the program is to be the failing case."""
    if program is None or cases or not options.at(program).is_file():
        return False
    from progfix.suites.project import crashes, discovery

    path = options.at(program).resolve()
    return crashes.is_script(path, discovery.root_of(options.folder, [path]), options.pytest_args)


def default_budget(cases: Sequence[str | Path], folder: Path = Path()) -> float:
    return CASE_FILE_BUDGET if is_case_file(cases, folder) else PYTEST_BUDGET


def open_suite(
    program: str | Path | None,
    cases: Sequence[str | Path],
    options: Options,
    clock: Clock,
    mended: Mapping[str, SourceFile] = {},
) -> Suite:
    """`mended` holds what to run in place of files that do not parse, by name."""
    if program is not None and Path(program).suffix in CASE_SUFFIXES:
        raise InputError(f"{program} looks like a case file; name the program first, then its cases")
    if program is not None and is_case_file(cases, options.folder):
        file = read_source(options.at(program), options.folder)
        return open_case_suite(mended.get(file.name, file), Path(cases[0]), options, clock)
    if any(Path(each).suffix in CASE_SUFFIXES for each in cases):
        raise InputError("give one case file, or any number of pytest files, but not both")
    from progfix.suites.project.suite import open_project

    return open_project(program, cases, options, clock, mended)


def open_case_suite(file: SourceFile, path: Path, options: Options, clock: Clock) -> CaseSuite:
    if options.pytest_args:
        raise InputError(f"arguments after -- go to pytest, but {path} is a case file")
    program = Program(file, parse(file, interpreter(options.python)), options)
    cases = program.resolve(read_cases(options.at(path), program), path)
    check_consistent(cases, path, options.tolerance)
    return CaseSuite(
        file, cases, str(path), options, clock, readings=other_readings(options.at(path), program)
    )
