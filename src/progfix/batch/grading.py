"""Hold a finished repair to what the search did not see: hidden cases and the true fix."""

from __future__ import annotations

import ast
import contextlib
import difflib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from progfix.batch.jobs import HIDDEN_AT_ONCE
from progfix.core.clock import Clock
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.core.results import RankedLine
from progfix.program.source import parse
from progfix.suites import pool
from progfix.suites.casefile.allowances import NO_STEP_LIMIT
from progfix.suites.opening import open_case_suite
from progfix.worker import layout


def passes(program: SourceFile, text: str, cases: Path, options: Options, seconds: float) -> bool:
    """Whether the program's patched text passes every case. Raises OutOfTime or InputError."""
    with contextlib.closing(open_case_suite(program, cases, options, Clock(seconds))) as suite:
        batches = pool.batches(suite.cases, HIDDEN_AT_ONCE)
        return all(outcome.passed for batch in batches for outcome in suite.probe(text, batch, NO_STEP_LIMIT))


def same_code(one: SourceFile, other: SourceFile) -> bool:
    return _code(one) == _code(other)


def faulty_lines(program: SourceFile, fixed: SourceFile) -> list[int]:
    """The statements that the fix changes, or the two around one that it adds."""
    old, new = _statements(program), _statements(fixed)
    lines = list(old)
    matcher = difflib.SequenceMatcher(None, list(old.values()), list(new.values()), autojunk=False)
    return sorted(
        {
            line
            for kind, start, end, _, _ in matcher.get_opcodes()
            if kind != "equal"
            for line in lines[start:end] or lines[max(start - 1, 0) : start + 1]
        }
    )


def fault_rank(ranking: Sequence[RankedLine], faulty: Collection[int]) -> int | None:
    """The place of the best-ranked faulty line. Innocent lines with the same score count as ahead of it."""
    best = max((each.score for each in ranking if each.line in faulty), default=None)
    return (
        None if best is None else 1 + sum(each.score >= best and each.line not in faulty for each in ranking)
    )


def _code(file: SourceFile) -> list[str]:
    return list(_statements(file).values())


def _statements(file: SourceFile) -> dict[int, str]:
    """Each statement's depth and own syntax, by first line. Layout and docstrings do not count."""
    found: dict[int, str] = {}

    def visit(node: ast.AST, place: str) -> None:
        for field, value in ast.iter_fields(node):
            for child in value if _is_block(value) else ():
                if not layout.is_docstring(child):
                    line = getattr(child, "pattern", child).lineno
                    found[line] = f"{found.get(line, '')}{place}/{field} {_header(child)};"
                    visit(child, f"{place}/{field}")

    visit(parse(file), "")
    return found


def _header(node: ast.AST) -> str:
    own: dict[str, Any] = {name: [] if _is_block(value) else value for name, value in ast.iter_fields(node)}
    return ast.dump(type(node)(**own))


def _is_block(value: object) -> bool:
    return isinstance(value, list) and any(
        isinstance(each, ast.stmt | ast.ExceptHandler | ast.match_case) for each in value[:1]
    )
