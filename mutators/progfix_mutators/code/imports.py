"""Read a file's imports, and add to them in the way that the file writes its own."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import sys
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from progfix_mutators.code import syntax, trees
from progfix_mutators.code.editing import Editor, Splice, editor
from progfix_mutators.code.scopes import scopes_of

Files = Mapping[str, str]  # the project's texts
Statement = ast.Import | ast.ImportFrom
FUTURE, STANDARD, INSTALLED, OWN = range(4)  # the customary groups of imports, in their order
SOURCE_FOLDERS = ("src", "lib")  # these hold packages without being one


class Import(NamedTuple):
    """`from module import name as alias`, or `import module as alias` if there is no name."""

    module: str  # a relative one starts with its dots
    name: str = ""
    alias: str = ""

    @property
    def local(self) -> str:
        """The name that it binds."""
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def target(self) -> str:
        """The dotted name of what `local` then stands for."""
        if self.name:
            return self.module + "." * (not self.module.endswith(".")) + self.name
        return self.module if self.alias else self.local

    @property
    def item(self) -> str:
        return (self.name or self.module) + (f" as {self.alias}" if self.alias else "")

    def __str__(self) -> str:
        return f"from {self.module} import {self.item}" if self.name else f"import {self.item}"


def imported_by(statement: Statement) -> list[Import]:
    if isinstance(statement, ast.Import):
        return [Import(each.name, "", each.asname or "") for each in statement.names]
    module = "." * statement.level + (statement.module or "")
    return [Import(module, each.name, each.asname or "") for each in statement.names]


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT)
def imports(ed: Editor) -> dict[Import, Statement]:
    """Every import of the file as written, those of functions and conditions too."""
    statements = (node for node in trees.statements(ed.tree) if isinstance(node, Statement))
    found: dict[Import, Statement] = {}
    for statement in statements:
        for each in imported_by(statement):
            found.setdefault(each, statement)
    return found


@functools.lru_cache(maxsize=syntax.TEXTS_KEPT)
def imported_names(ed: Editor) -> dict[str, Import]:
    """By the name that each binds."""
    return {each.local: each for each in reversed(imports(ed))}


def qualified(ed: Editor, node: ast.AST) -> str:
    """A name or a chain of attributes, with any import at its head spelt out. Empty for other nodes."""
    if isinstance(node, ast.Attribute):
        owner = qualified(ed, node.value)
        return owner and f"{owner}.{node.attr}"
    if not isinstance(node, ast.Name):
        return ""
    held = imported_names(ed).get(node.id)
    return held.target if held else node.id


def module_name(file: str, files: Files, importer: Editor | None = None) -> str:
    """The dotted name of a file of the project. An importer shows how plain folders count."""
    path = PurePosixPath(file)
    parts = [*path.parent.parts, path.stem]
    packages = [depth for depth in range(1, len(parts)) if "/".join([*parts[:depth], "__init__.py"]) in files]
    heads = {each.module.partition(".")[0] for each in imports(importer)} if importer else set()
    start = next((index for index, part in enumerate(parts[:-1]) if part in heads), None)
    if packages:
        start = packages[0] - 1 if start is None else min(start, packages[0] - 1)
    elif start is None:
        beside = importer is not None and PurePosixPath(importer.file).parent == path.parent
        start = len(parts) - 1 if beside else int(len(parts) > 1 and parts[0] in SOURCE_FOLDERS)
    return ".".join(parts[start : -1 if path.stem == "__init__" else None])


def absolute(wanted: Import, file: str, files: Files) -> Import:
    """An import of that file, as any other file could write it."""
    rest = wanted.module.lstrip(".")
    if not (level := len(wanted.module) - len(rest)):
        return wanted
    package = _package(file, files)
    return wanted._replace(module=".".join(filter(None, [*package[: len(package) + 1 - level], rest])))


def add_import(ed: Editor, wanted: Import, files: Files, within: ast.AST | None = None) -> list[Splice]:
    """The one splice that adds an absolute import to the module or to a body, or none if it is there."""
    block: list[ast.stmt] = vars(within or ed.tree)["body"]
    top = [each for each in block if isinstance(each, Statement)]
    for statement in top:
        if wanted in (absolute(each, ed.file, files) for each in imported_by(statement)):
            return []
    sources = [(each.level, each.module) for each in top if isinstance(each, ast.ImportFrom)]
    is_one_a_line = len(set(sources)) < len(sources) and all(len(each.names) == 1 for each in top)
    for statement in () if is_one_a_line else top:
        held = imported_by(statement)
        same = absolute(held[0], ed.file, files).module == wanted.module
        if wanted.name and same and held[0].name not in ("", "*"):
            return [ed.add(statement, wanted.item, _position([each.name for each in held], wanted.name))]
    if _writes_relative(ed, files):
        wanted = _relative(wanted, _package(ed.file, files))
    return [_new_line(ed, wanted, files, block)]


def refer(ed: Editor, module: str, name: str, files: Files) -> tuple[str, list[Splice]]:
    """How the file would spell `module.name`, and the import that this needs, if any."""
    if module in ("builtins", module_name(ed.file, files, ed)):
        return name, []
    dotted = f"{module}.{name}"
    held = [absolute(each, ed.file, files) for each, at in imports(ed).items() if at in ed.tree.body]
    for each in sorted(held, key=lambda each: -len(each.target)):
        whole = each.target if each.name or each.alias else each.module
        if dotted == whole or module == whole:
            return each.local + dotted.removeprefix(each.target), []
    if name in ed.named and any(name in each.bound for each in scopes_of(ed.tree).values()):
        return dotted, add_import(ed, Import(module), files)
    return name, add_import(ed, Import(module, name), files)


def drop_import(ed: Editor, unwanted: Import) -> Splice:
    """Take out one of `imports(ed)`."""
    statement = imports(ed)[unwanted]
    return ed.drop(statement, imported_by(statement).index(unwanted))


def resolved(ed: Editor, dotted: str, files: Files) -> tuple[str, list[Splice]]:
    """How the file would spell a name such as `datetime.timezone.utc`, whose first part is the module."""
    held = [each for each, at in imports(ed).items() if at in ed.tree.body]
    for each in sorted(held, key=lambda each: -len(each.target)):
        if f"{dotted}.".startswith(f"{each.target}."):
            return each.local + dotted.removeprefix(each.target), []
    module, name, *rest = dotted.split(".")
    is_taken_apart = any(each.module == module for each in held)
    if name.islower() and name != module and not is_taken_apart and module not in ed.named:
        return dotted, add_import(ed, Import(module), files)
    spelt, needed = refer(ed, module, name, files)
    return ".".join([spelt, *rest]), needed


def swapped_import(ed: Editor, old: Import, new: Import, files: Files) -> list[Splice]:
    statement = imports(ed)[old]
    held = [each for each, at in imports(ed).items() if at is statement]
    if new.name and new.module == old.module:
        return [ed.replace(statement.names[held.index(old)], new.item)]
    is_top = statement in ed.tree.body
    if len(held) == 1 and not (is_top and any(x.name and x.module == new.module for x in imports(ed))):
        return [ed.replace(statement, str(new))]
    added = add_import(ed, new, files) if is_top else [ed.insert_after(statement, str(new))]
    return [drop_import(ed, old), *added]


def unused_imports(ed: Editor, gone: Iterable[ast.AST]) -> list[Import]:
    """The imports that only these nodes use. A package's may be for others."""
    going = {node for each in gone for node in ast.walk(each) if isinstance(node, ast.Name)}
    kept = {node.id for node in ed.parents if isinstance(node, ast.Name) and node not in going}
    names = set() if ed.file.endswith("__init__.py") else {node.id for node in going} - kept
    return [each for each in imports(ed) if each.local in names]


def orphaned_imports(old: Editor, new: Editor) -> list[Import]:
    """Those that the new text no longer uses, or takes from elsewhere. A package's may be for others."""
    kept = [each for each, at in imports(new).items() if at in new.tree.body and each in imports(old)]
    again = {each.local for each in imports(new) if each not in imports(old) and each.name}
    unused = {x.local for x in kept if _is_used(old, x.local) and not _is_used(new, x.local)}
    return [each for each in kept if each.local in again | unused and not new.file.endswith("__init__.py")]


def _is_used(ed: Editor, name: str) -> bool:
    is_read = any(isinstance(each, ast.Name | ast.Constant) for each in ed.named.get(name, ()))
    return is_read or any(name in line.partition("# type:")[2] for line in ed.lines)


def _package(file: str, files: Files) -> list[str]:
    parts = module_name(file, files).split(".")
    return parts if PurePosixPath(file).stem == "__init__" else parts[:-1]


def _writes_relative(ed: Editor, files: Files) -> bool:
    """A file with no import of its own package does as the package's `__init__.py` does."""
    head, start = "".join(_package(ed.file, files)[:1]), str(PurePosixPath(ed.file).with_name("__init__.py"))
    own = [each.module for each in imports(ed) if each.module.partition(".")[0] in ("", head)]
    if not own and start in files:
        with contextlib.suppress(SyntaxError):
            own = [each.module for each in imports(editor(start, files[start]))]
    return any(each.startswith(".") for each in own)


def _relative(wanted: Import, package: list[str]) -> Import:
    parts = wanted.module.split(".")
    shared = len([*itertools.takewhile(lambda pair: pair[0] == pair[1], zip(parts, package, strict=False))])
    if not shared or not wanted.name:
        return wanted
    return wanted._replace(module="." * (len(package) - shared + 1) + ".".join(parts[shared:]))


def _position(names: list[str], name: str) -> int:
    """Where the name keeps the list in the order that it has: isort's, by code point, or without case."""
    for key in (lambda each: (not each.isupper(), each[0].islower(), each.lower()), str, str.lower):
        if names == sorted(names, key=key):
            return sorted([*names, name], key=key).index(name)
    return len(names)


def _new_line(ed: Editor, wanted: Import, files: Files, block: list[ast.stmt]) -> Splice:
    """A new statement, in its place among the imports that open the block."""
    own = {module_name(file, files).partition(".")[0] for file in files} | {""}

    def order(each: Import) -> tuple[int, bool, bool, str]:
        head = each.module.partition(".")[0]
        group = STANDARD if head in sys.stdlib_module_names else OWN if head in own else INSTALLED
        return FUTURE if head == "__future__" else group, bool(each.name), not head, each.module.lower()

    body = block[any(map(trees.is_docstring, block[:1])) :]
    leading = [*itertools.takewhile(lambda each: isinstance(each, Statement), body)]
    keys = {each: order(imported_by(each)[0]) for each in leading if isinstance(each, Statement)}
    key = order(wanted)
    if peers := [each for each in keys if keys[each][0] == key[0]]:
        before = [each for each in peers if keys[each] <= key]
        return ed.insert_after(before[-1], str(wanted)) if before else ed.insert_before(peers[0], str(wanted))
    if before := [each for each in keys if keys[each] < key]:
        return ed.insert_after(before[-1], f"\n{wanted}")
    if len(body) < len(block) and not leading:
        return ed.insert_after(block[0], f"\n{wanted}")
    if not body:
        gap = ed.newline * (ed.text[-1:] not in "\r\n")
        return Splice(ed.file, len(ed.text), len(ed.text), f"{gap}{wanted}{ed.newline}", 1)
    defines = isinstance(body[0], ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    return ed.insert_before(body[0], str(wanted) + "\n" * (1 + defines))
