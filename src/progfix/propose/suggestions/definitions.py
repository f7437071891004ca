"""Put the functions and imports of an excerpt in their places in a file."""

import ast
from collections.abc import Iterator

from progfix_mutators.code import syntax
from progfix_mutators.code.syntax import split_lines
from progfix_mutators.code.trees import Definition, first_line, is_docstring


def defined(body: list[ast.stmt]) -> dict[str, Definition]:
    return {each.name: each for each in body if isinstance(each, Definition)}


def everywhere(tree: ast.Module) -> dict[str, Definition]:
    """Those at the top hide methods of the same name."""
    members = [each for owner in tree.body if isinstance(owner, ast.ClassDef) for each in owner.body]
    return defined([*members, *tree.body])


def merged(text: str, excerpt: str) -> str:
    """Whatever else the excerpt holds, such as an example of use, is left out."""
    rows, source = split_lines(text.rstrip("\r\n") + "\n"), split_lines(excerpt.rstrip("\n") + "\n")
    old, new = syntax.parse(text), syntax.parse(excerpt)
    changes = list(_replacements(old.body, new.body, everywhere(old), source))
    imports = [each for each in old.body if isinstance(each, ast.Import | ast.ImportFrom)]
    top = max((each.end_lineno or 0 for each in (*imports, *filter(is_docstring, old.body[:1]))), default=0)
    for each in new.body:
        if isinstance(each, ast.Import | ast.ImportFrom) and ast.dump(each) not in map(ast.dump, imports):
            changes.append((top, top, _rows(each, source, 0)))
    for start, stop, lines in sorted(changes, key=lambda each: each[:2])[::-1]:
        rows[start:stop] = lines
    return "".join(rows)


def _replacements(
    old: list[ast.stmt], new: list[ast.stmt], known: dict[str, Definition], source: list[str]
) -> Iterator[tuple[int, int, list[str]]]:
    """Rows to replace, and with what. What the file lacks goes before the first definition that it has."""
    anchor = next((known[name] for name in defined(new) if name in known), old[-1])
    assigned = {_target(each): each for each in old}
    for each in new:
        twin = known.get(each.name) if isinstance(each, Definition) else assigned.get(_target(each) or "")
        if isinstance(each, ast.ClassDef) and isinstance(twin, ast.ClassDef):
            yield from _replacements(twin.body, each.body, defined(twin.body), source)
        elif twin:
            yield first_line(twin) - 1, twin.end_lineno or 0, _rows(each, source, twin.col_offset)
        elif isinstance(each, Definition) or _target(each):
            start = first_line(anchor) - 1
            blank = ["\n"] * (1 if anchor.col_offset else 2)
            yield start, start, _rows(each, source, anchor.col_offset) + blank


def _target(node: ast.stmt) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return None


def _rows(node: ast.stmt, source: list[str], column: int) -> list[str]:
    rows = source[first_line(node) - 1 : node.end_lineno]
    margin = rows[0][: node.col_offset]
    if column == node.col_offset:
        return rows
    return [" " * column + row.removeprefix(margin) if row.strip() else row for row in rows]
