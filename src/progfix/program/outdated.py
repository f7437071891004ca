"""Bring the names in a test, a template or a settings file up to date. No value is touched."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from progfix.program.renames import Renames
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor, Splice, applied, editor
from progfix_mutators.code.imports import Import, imported_by, imported_names, imports, swapped_import
from progfix_mutators.code.writing import literal, renamed

TEMPLATES = (".html", ".htm", ".jinja", ".jinja2", ".j2", ".tmpl", ".tpl", ".mako")
SETTINGS = (".toml", ".ini", ".cfg", ".conf", ".yaml", ".yml", ".json")
DOTTED = re.compile(
    r"(?<![\w./-])[^\W\d]\w*(?:\.[^\W\d]\w*)+(?::\w+)?(?![\w/-])|(?<![\w./:-])\w+:\w+(?![\w/-])"
)
FIELD = re.compile(r"\{[^{}]*\}")  # of `str.format`, Jinja, Django or Mako
ATTRIBUTE = re.compile(r"(?<=[\w\])]\.)\w+")
PATCHING = frozenset({"patch", "object", "setattr", "delattr", "import_module", "multiple"})
CHECKING = ("assert", "raises", "warns", "approx", "parametrize", "skip", "xfail")


def is_template(file: str) -> bool:
    path = PurePosixPath(file)
    return path.suffix in TEMPLATES or ("templates" in path.parts and path.suffix != ".py")


def updated(file: str, text: str, renames: Renames, is_test: bool) -> str:
    """Of source, only the dotted names in its strings are updated, as a settings module has them."""
    if is_template(file):
        return FIELD.sub(lambda field: ATTRIBUTE.sub(lambda x: renames.names.get(x[0], x[0]), field[0]), text)
    if not file.endswith(".py"):
        return DOTTED.sub(lambda found: _entry_point(found[0], renames), text)
    text = applied(text, set(_strings(editor(file, text), renames, is_test)))
    if is_test:
        text = applied(text, _members(editor(file, text), renames))
        for held in list(imports(editor(file, text))):
            text = applied(text, _import(editor(file, text), held, renames))
    return text


def checks(text: str) -> list[list[object]]:
    """The values in each assertion, table of cases and skip. An update must leave these as they are."""
    found = []
    for node in ast.walk(editor("", text).tree):
        if isinstance(node, ast.Assert) or trees.callee(node).startswith(CHECKING):
            parts = (
                x for x in ast.walk(node) if isinstance(x, ast.Constant | ast.cmpop | ast.boolop | ast.Not)
            )
            found.append([getattr(each, "value", type(each)) for each in parts])
    return found


def _entry_point(text: str, renames: Renames) -> str:
    """`package.module:name`, or a dotted name."""
    dotted = text.replace(":", ".")
    if (new := renames.path(dotted)) == dotted:
        return text
    return ":".join(new.rsplit(".", 1)) if ":" in text else new


def _strings(ed: Editor, renames: Renames, is_test: bool) -> Iterator[Splice]:
    for node, holder in ed.parents.items():
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and names.is_placed(ed, node):
            given = holder.args if isinstance(holder, ast.Call) and trees.callee(holder) in PATCHING else []
            new = node.value
            if DOTTED.fullmatch(node.value) and (node in given[:1] or not is_test):
                new = _entry_point(node.value, renames)
            elif is_test and node in given[1:2] and not isinstance(given[0], ast.Constant):
                new = renames.names.get(node.value, new)
            if new != node.value:
                yield ed.replace(node, literal(ed, new, node))


def _members(ed: Editor, renames: Renames) -> Iterator[Splice]:
    """What the test file defines for itself, or takes from a library, keeps its name."""
    for old, new in renames.names.items():
        nodes = ed.named.get(old, ())
        if any(isinstance(each, trees.Definition) for each in nodes):
            continue
        for node in nodes:
            is_built_in = old in names.COMMON and names.call_of(ed, node)
            if isinstance(node, ast.Attribute | ast.keyword) and not is_built_in:
                if not _is_foreign(ed, ed.parents[node] if isinstance(node, ast.keyword) else node, renames):
                    yield renamed(ed, node, new)


def _is_foreign(ed: Editor, node: ast.AST, renames: Renames) -> bool:
    while isinstance(node, ast.Attribute | ast.Call):
        node = node.value if isinstance(node, ast.Attribute) else node.func
    held = imported_names(ed).get(trees.name_of(node))
    if held:
        return held.module.partition(".")[0] not in ("", *renames.packages)
    return trees.name_of(node) in names.GIVEN


def _import(ed: Editor, held: Import, renames: Renames) -> Iterator[Splice]:
    old = held.target if held.name else held.module
    if held not in imports(ed) or (new := renames.path(old)) == old:
        return
    module, _, name = new.rpartition(".") if held.name else (new, "", "")
    wanted = Import(module, name, held.alias) if module else Import(name, "", held.alias)
    statement = imports(ed)[held]
    if not held.name:
        yield renamed(ed, statement.names[imported_by(statement).index(held)], new)
    else:
        yield from swapped_import(ed, held, wanted, {})
    before, after = (each.name or each.module for each in (held, wanted))
    for node in ed.parents if not held.alias and before != after else ():
        if isinstance(node, ast.Name | ast.Attribute) and trees.spelling(node) == before:
            yield ed.replace(node, after)
