"""Put the functions and imports of an excerpt in their places in a file."""

import ast
from collections.abc import Iterator

from progfix_mutators.code.editing import Editor, Splice, applied, editor
from progfix_mutators.code.imports import Statement, add_import, imported_by
from progfix_mutators.code.trees import Definition


def defined(body: list[ast.stmt]) -> dict[str, Definition]:
    return {each.name: each for each in body if isinstance(each, Definition)}


def everywhere(tree: ast.Module) -> dict[str, Definition]:
    """Those at the top hide methods of the same name."""
    members = [each for owner in tree.body if isinstance(owner, ast.ClassDef) for each in owner.body]
    return defined([*members, *tree.body])


def merged(text: str, excerpt: str) -> str:
    """Whatever else the excerpt holds, such as an example of use, is left out."""
    old, new = editor("main.py", text), editor("", excerpt)
    splices = _replacements(old, old.tree.body, new, new.tree.body, everywhere(old.tree))
    text = applied(text, [*splices][::-1])
    for wanted in (x for each in new.tree.body if isinstance(each, Statement) for x in imported_by(each)):
        text = applied(text, add_import(editor(old.file, text), wanted, {}))
    return text


def _replacements(
    ed: Editor, old: list[ast.stmt], theirs: Editor, new: list[ast.stmt], known: dict[str, Definition]
) -> Iterator[Splice]:
    """What the file lacks goes before the first definition that it has."""
    anchor = next((known[name] for name in defined(new) if name in known), old[-1])
    assigned = {_target(each): each for each in old}
    for each in new:
        twin = known.get(each.name) if isinstance(each, Definition) else assigned.get(_target(each) or "")
        if isinstance(each, ast.ClassDef) and isinstance(twin, ast.ClassDef):
            yield from _replacements(ed, twin.body, theirs, each.body, defined(twin.body))
        elif twin and twin.col_offset == each.col_offset:  # so the rows of a long string stay as they are
            yield ed.splice(*ed.whole(twin), theirs.text[slice(*theirs.whole(each))], twin)
        elif twin:
            yield ed.replace(twin, theirs.source(each))
        elif isinstance(each, Definition) or _target(each):
            yield ed.insert_before(anchor, theirs.source(each) + "\n" * (1 if anchor.col_offset else 2))


def _target(node: ast.stmt) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return None
