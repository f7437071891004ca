"""Find a class's submissions as they come: a file or a folder for each student."""

import ast
import contextlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from progfix.batch import bugs, notebooks
from progfix.batch.bugs import PROGRAM, Bug, Found
from progfix.core.errors import InputError
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.inputs.entry import Program
from progfix.program import script
from progfix.program.script import reads_stdin
from progfix.program.source import read_source
from progfix.suites.project.layout import SETTINGS
from progfix_mutators.code import syntax
from progfix_mutators.code.scopes import scopes_of

ENDINGS = (".py.txt", ".py", ".pyw", ".ipynb")
UNNAMED = (".txt", "")  # such a file counts if it reads as a program
# Whoever handed in one of these is a student, and gets a row.
UNREADABLE = frozenset(".zip .rar .7z .gz .pdf .doc .docx .odt .rtf .pages .png .jpg .jpeg .pyc".split())
LINKED = "it is a link to something outside the submission"
UNUSABLE = (InputError, SyntaxError, ValueError, RecursionError, MemoryError)
IMPORTABLE = (".py", ".pyw", ".pyc", ".so", ".pyd")
LOADED_UNASKED = ("conftest", "sitecustomize", "usercustomize")
METADATA = (".dist-info", ".egg-info", ".pth")  # these can name plugins, and code to run at start-up


def find_submissions(folder: Path, ignored: list[Path], module: str | None, wanted: Collection[str]) -> Found:
    """`wanted` holds the names that a submission should define, as far as they are known."""
    found, entries = Found([], {}), bugs.entries(folder, ignored)
    chooser = _Chooser(folder, module, wanted, found.left_out)
    given = [file for path in ignored for file in (path, *bugs.walk(path)) if file.is_file()]

    def is_own(path: Path, home: Path) -> bool:
        """A link could bring in the answers, a classmate's work or any file of the teacher's."""
        hard = path.is_file() and path.stat().st_nlink > 1 and not bugs.among(path, ignored)
        soft = path.is_symlink() and (path == home or not path.resolve().is_relative_to(home.resolve()))
        if foreign := soft or (hard and any(map(path.samefile, given))):
            found.left_out[path.relative_to(folder).as_posix()] = LINKED
        return not foreign

    for path in [path for path in entries if not is_own(path, path)]:
        entries.remove(path)
        if path.is_dir() or path.name.lower().endswith(ENDINGS):
            name = path.name if path.is_dir() else _stem(path)
            problem = f"{path.name} was not read, since {LINKED}; put a copy of the work itself there"
            found.bugs.append(Bug(name, path.name, folder, "file", problem=problem))
    loose = [path for path in entries if path.is_file()]
    found.bugs.extend(chooser.among(loose))
    for path in loose:
        if path.suffix.lower() in UNREADABLE:
            del found.left_out[path.name]
            problem = f"{path.name} is not a Python file or a notebook; unpack it, or ask for the code itself"
            found.bugs.append(Bug(path.name, path.name, folder, "file", problem=problem))
    for path in filter(Path.is_dir, entries):
        files = [each for each in bugs.walk(path) if is_own(each, path)]
        if path / PROGRAM in files:
            helpers = tuple(each.relative_to(path).as_posix() for each in files)
            found.bugs.append(Bug(path.name, f"{path.name}/{PROGRAM}", folder, "folder", helpers))
            continue
        files = [each for each in files if not bugs.among(each, ignored)]
        parents = dict.fromkeys(each.parent for each in files)
        own = [bug for parent in parents for bug in chooser.among([x for x in files if x.parent == parent])]
        problem = f"{path.name} holds no Python file or notebook to run"
        if own or not any(each.is_relative_to(path.resolve()) for each in ignored):
            found.bugs.extend(own or [Bug(path.name, path.name, folder, "file", problem=problem)])
    if all(bug.problem for bug in found.bugs) and LINKED not in found.left_out.values():
        raise InputError(f"{folder} holds no Python files")
    return Found(_named_apart(found.bugs), found.left_out)


class _Chooser:
    def __init__(self, root: Path, module: str | None, wanted: Collection[str], left_out: dict[str, str]):
        self._root, self._module, self._wanted, self._left_out = root, module, wanted, left_out

    def among(self, files: Sequence[Path]) -> Iterator[Bug]:
        """The submissions among the files of one folder. The rest serve them, or are left out."""
        programs = {path: stem for path in files if (stem := _stem(path))}
        modules = {stem: path for path, stem in programs.items() if path.suffix == ".py"}
        texts = {path: text_of(path) for path in programs}
        imports = {x: {modules[name] for name in imported(texts[x]) & modules.keys()} - {x} for x in programs}
        served = set().union(*imports.values())
        own_folder = bool(files) and files[0].parent != self._root

        # If the cases name no function, it is one that several programs here are built around.
        entries = Counter(entry_name(text) for text in texts.values() if served and not self._wanted)
        del entries[""]
        wanted = self._wanted or {name for name, count in entries.most_common(1) if count > 1}

        def answers(path: Path) -> bool:
            """Such a file is someone's own work, and never goes with another's."""
            is_script = not (own_folder or wanted) and _is_script(texts[path])
            return is_script or not defined(texts[path]).isdisjoint(wanted)

        def is_submission(path: Path) -> bool:
            if own_folder and self._module in modules:
                return programs[path] == self._module
            if (bugs.is_test(path) and imports[path]) or programs[path] in ("conftest", "__init__"):
                return False
            serves = any(path in imports[each] for each in programs if not bugs.is_test(each))
            return not (serves or any(map(answers, imports[path]))) or answers(path)

        chosen = [path for path in programs if is_submission(path)]
        others = [path for path in files if path not in chosen]
        for path in chosen:
            helpers = others if own_folder else [x for x in _reached(path, imports) if x not in chosen]
            name = path.relative_to(self._root).as_posix()
            bug_id = name.removesuffix(path.name) + programs[path]
            yield Bug(bug_id, name, self._root, "file", tuple(each.name for each in helpers))
        for path in others:
            why = "a submission imports it" if path in served else "it is not the submission"
            name = path.relative_to(self._root).as_posix()
            self._left_out[name] = why if path in programs else "it is not Python"


def _is_script(text: str) -> bool:
    """Whether it reads standard input when it is run, and does not merely offer functions that do."""
    tree = tree_of(text)
    return reads_stdin(tree) and bool(script.script_part(text) or any(map(script.is_main_guard, tree.body)))


def _reached(path: Path, imports: dict[Path, set[Path]]) -> list[Path]:
    reached = [path]
    for each in reached:
        reached += sorted(imports[each] - {*reached})
    return reached[1:]


def _stem(path: Path) -> str:
    """A program's name without its ending; empty for any other file."""
    if ending := next(filter(path.name.lower().endswith, ENDINGS), None):
        return path.name[: -len(ending)]
    nodes = ast.walk(tree_of(text_of(path))) if path.suffix.lower() in UNNAMED else ()
    return path.stem if any(isinstance(node, ast.FunctionDef | ast.Call) for node in nodes) else ""


def _named_apart(found: list[Bug]) -> list[Bug]:
    """Of `ann.py` and `ann.ipynb`, the second keeps its ending."""
    counts, named = Counter(bug.id for bug in found), dict[str, Bug]()
    for bug in found:
        if counts[bug.id] > 1 and not bug.program.endswith(".py"):
            bug = replace(bug, id=bug.program)
        if (other := named.setdefault(bug.id, bug)) is not bug:
            first, second = sorted((other.program, bug.program))
            raise InputError(f"{bug.root}: {first} and {second} would both be called {bug.id}; rename one")
    return sorted(named.values(), key=lambda bug: bug.id)


def text_of(path: Path) -> str:
    """A program's code; empty if it cannot be read, which its row will say."""
    try:
        return notebooks.read(path).code if notebooks.is_notebook(path.name) else read_source(path).text
    except InputError:
        return ""


def tree_of(text: str) -> ast.Module:
    """Empty if the text does not parse."""
    with contextlib.suppress(*UNUSABLE):
        return syntax.parse(text)
    return syntax.parse("")


def imported(text: str) -> set[str]:
    """The first part of the name of each module that a text imports."""
    nodes = list(ast.walk(tree_of(text)))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names}


def defined(text: str) -> set[str]:
    tree = tree_of(text)
    return {getattr(scope.node, "name", "") for scope in scopes_of(tree)[tree].children}


def entry_name(text: str) -> str:
    """The function that cases call if they name none; empty if there is no telling."""
    with contextlib.suppress(*UNUSABLE):
        file = SourceFile(PROGRAM, Path(PROGRAM), text, "utf-8", b"")
        return Program(file, syntax.parse(text), Options()).called("").name
    return ""


def misnamed(found: Sequence[Bug], reference: str) -> dict[str, str]:
    """By id, a sentence on each submission whose function is not named as the reference's, or as most are."""
    readable = (bug for bug in found if not bug.problem)
    names = {bug.id: name for bug in readable if (name := entry_name(text_of(bug.root / bug.program)))}
    usual, count = next(iter(Counter(names.values()).most_common(1)), ("", 0))
    right, whose = (reference, "the reference") if reference else (usual, "most of the class")
    if not reference and 2 * count <= len(names):
        return {}
    return {
        bug: f"Its function is named {name}, not {right} as in {whose}; the cases called it all the same."
        for bug, name in names.items()
        if name != right
    }


def intruders(names: Collection[str], program: str, modules: Collection[str], tests: str = "") -> list[str]:
    """The files of a submission that would have a say in how it is tested.

    `modules` are those that no file may stand in for, and `tests` is the teacher's file or folder.
    """

    def intrudes(path: PurePosixPath) -> bool:
        stem = path.name.partition(".")[0]
        module = path.parent if stem == "__init__" else path.with_name(stem)
        top_level = (module.parent / "__init__.py").as_posix() not in names or not module.parent.name
        if path.suffix in IMPORTABLE and (stem in LOADED_UNASKED or (top_level and module.name in modules)):
            return True
        return bool(tests) and (
            path.name in SETTINGS
            or path.as_posix() == "__init__.py"
            or path.is_relative_to(tests)
            or any(part.endswith(METADATA) for part in path.parts)
        )

    return [name for name in names if name != program and intrudes(PurePosixPath(name))]
