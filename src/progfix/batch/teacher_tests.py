"""One pytest, unittest or doctest file for a whole class, with a submission as the module that it imports."""

import ast
import doctest
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from progfix.batch import bugs
from progfix.batch.submissions import defined, imported, tree_of
from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import read_bytes, read_text
from progfix.program.source import parse, read_source
from progfix.worker.referee.messages import Rules
from progfix_mutators.code import syntax
from progfix_mutators.code.trees import last_word

DOCUMENTED = (ast.Module, ast.FunctionDef, ast.ClassDef)
DOCTEST_MODULE = "submission"  # where the examples import nothing, and call the functions by name
MISSING = "import importlib.util as u, sys; print(*(n for n in sys.argv[1:] if not u.find_spec(n)))"
INSTALLED = "import pkgutil; print(*(each.name for each in pkgutil.iter_modules()))"
NAMESPACE = """
import pytest as _pytest


@_pytest.fixture(autouse=True)
def _submission(doctest_namespace):
    names = vars(__import__({module!r}, fromlist=["*"]))
    doctest_namespace.update({{name: names[name] for name in names if not name.startswith("__")}})
"""


@dataclass(frozen=True)
class TeacherTests:
    files: dict[str, bytes]  # by their names beside a submission
    target: str  # what pytest is given
    module: str
    wanted: set[str]  # names that they take from the module
    as_written: tuple[str, ...]  # unittest's tests in the file's order, which is not the one they run in
    rules: Rules
    modules: set[str]  # those that the tests or pytest could import, and no submission may replace


def read_tests(path: Path, module: str | None, python: str, reference: bytes | None) -> TeacherTests:
    if not path.exists():
        raise InputError(f"--tests: {path} does not exist")
    # pytest takes an .rst file for doctests without being asked.
    target = path.resolve().name if path.is_dir() or path.suffix == ".py" else f"{path.stem}.rst"
    given = bugs.walk(path) if path.is_dir() else [path]
    paths = {Path(target, each.relative_to(path)).as_posix(): each for each in given}
    sources = [_sources(each) for name, each in paths.items() if name.endswith((".py", ".rst"))]
    code = [text for own, examples in sources for text in (own, *examples)]
    doctests = any(examples for _, examples in sources)
    names = {name for text in code for name in imported(text)} - {"", *sys.stdlib_module_names}
    names -= {Path(name).stem for name in paths} | {target}
    beside = {name for name in names if path.with_name(f"{name}.py").is_file()}
    module = module or _module(path, _ask(python, MISSING, *names - beside - {"pytest"}) or beside, doctests)

    # Helpers that the tests import, their conftest.py, and data files that they name go with them.
    nodes = [node for text in code for node in ast.walk(tree_of(text))]
    named = {f"{name}.py" for name in (*beside, "conftest")}
    named |= {x.value for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)}
    paths |= {x.name: x for x in path.resolve().parent.iterdir() if x.name in named and x.is_file()}
    paths.pop(f"{module}.py", None)
    files = {name: read_bytes(each, limits.CASE_FILE_BYTES) for name, each in paths.items()}
    files["pytest.ini"] = b"[pytest]\npythonpath = .\n" + b"addopts = --doctest-modules\n" * doctests
    if doctests and module.partition(".")[0] not in names:
        files["conftest.py"] = files.get("conftest.py", b"") + NAMESPACE.format(module=module).encode()

    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module == module]
    wanted = {alias.name for node in imports for alias in node.names}
    attributes = {x.attr for x in nodes if isinstance(x, ast.Attribute) and last_word(x.value) == module}
    rules = _rules(files, target, wanted - {"*"} | attributes, reference)
    as_written = tuple(_methods(target, sources[0][0])) if path.is_file() else ()
    modules = {Path(name).parts[0].removesuffix(".py") for name in files}
    modules |= sys.stdlib_module_names | _ask(python, INSTALLED)
    return TeacherTests(files, target, module, wanted, as_written, rules, modules)


def _rules(files: dict[str, bytes], target: str, used: set[str], reference: bytes | None) -> Rules:
    """Tests may compare a submission with a solution that they import, whether or not it is the reference."""
    code = {name: content for name, content in files.items() if name.endswith((".py", ".rst"))}
    tests = [x for x in code if x == target or x.endswith(("conftest.py", ".rst")) or bugs.is_test(Path(x))]
    solutions = [
        name
        for name, content in code.items()
        if content == reference or (used and used <= defined(content.decode("utf-8-sig", "replace")))
    ]
    return Rules([], list(files), tests, solutions, sorted(used), 0.0)


def _sources(path: Path) -> tuple[str, list[str]]:
    """A file's own code, and that of its doctests."""
    if path.suffix == ".py":
        file = read_source(path)
        owners = [node for node in ast.walk(parse(file)) if isinstance(node, DOCUMENTED)]
        own, texts = file.text, [ast.get_docstring(each) or "" for each in owners]
    else:
        own, texts = "", [read_text(path, limits.PROGRAM_BYTES)]
    try:
        examples = [each.source for text in texts for each in doctest.DocTestParser().get_examples(text)]
    except ValueError as error:
        raise InputError(f"--tests: {path}: {error}") from None
    if not own and not examples:
        raise InputError(f"--tests: {path} holds no tests and no doctests; for a case file, use --cases")
    return own, [each for each in examples if tree_of(each).body]


def _methods(target: str, text: str) -> Iterator[str]:
    for node in syntax.parse(text).body:
        if isinstance(node, ast.ClassDef) and any(last_word(x).endswith("TestCase") for x in node.bases):
            names = (getattr(each, "name", "") for each in node.body)
            yield from (f"{target}::{node.name}::{name}" for name in names if name.startswith("test"))


def _ask(python: str, script: str, *arguments: str) -> set[str]:
    done = subprocess.run([python, "-Ic", script, *arguments], capture_output=True, text=True)
    return set(done.stdout.split())


def _module(path: Path, choices: set[str], doctests: bool) -> str:
    if len(choices) == 1 or (doctests and not choices):
        return next(iter(choices), DOCTEST_MODULE)
    which = f"it may be {' or '.join(sorted(choices))}" if choices else "they import no missing module"
    raise InputError(f"--tests: it is unclear what {path} calls a submission: {which}; name it with --module")
