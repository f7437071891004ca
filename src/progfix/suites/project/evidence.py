"""What a pytest suite can add to coverage: lines that ran at import, and hints from the failing tests."""

import ast
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from progfix.core.observation import Trace
from progfix.suites.project.outline import Outline
from progfix.worker import layout
from progfix.worker.layout import Statement
from progfix.worker.project.messages import Place, Report

# Hints for a line by where it ran in a test of several assertions.
ONLY_FAILING, ALSO_PASSING, ONLY_EARLIER = 1.0, 0.55, 0.1
RECENCY = 0.2  # the share of a hint that depends on how shortly before the failure the line ran
TABLE_FLOOR, TABLE_CEILING = 0.35, 1.0  # hints for import-time lines, by their likeness to failing values
HOPS = 2  # a table that a test reads may be built from another
GRAM = 3  # characters
COMMON = frozenset({"self", "cls"})
LONGEST_TEXT = 2000
UNTOUCHED = Trace({}, {}, {}, set())


class ImportLines:
    """Statements that ran at import. A test is taken to run those that set the names which it reads."""

    def __init__(self, outlines: Mapping[str, Outline], ran: Mapping[str, Iterable[int]]) -> None:
        self._outlines = outlines
        self._reads, self._called = functools.cache(self._find_reads), functools.cache(self._find_called)
        self.everything: set[Place] = set()
        self._setting: dict[str, set[Place]] = {}
        self._bodies: dict[Place, set[Place]] = {}  # by def, its lines that ran at import
        for name, shape in outlines.items():
            statements = {shape.owners[line] for line in ran.get(name, ()) if line in shape.owners}
            writers = {each.function for each in statements if each.function}
            for each in sorted(statements):
                self.everything.add(place := (name, each.line))
                self._bodies.setdefault((name, each.function), set()).add(place)
                for word in self._sets(shape, each, writers):
                    self._setting.setdefault(word, set()).add(place)

    def _sets(self, shape: Outline, statement: Statement, writers: set[int]) -> set[str]:
        if statement.kind.endswith(("FunctionDef", "ClassDef", "Import", "ImportFrom")):
            return set()
        if statement.writes:  # in a function, only attributes and module-level names outlive the call
            return set() if statement.function else set(statement.writes)
        changed = _changed_by(shape.nodes.get(statement.line))
        if statement.function:
            return changed - COMMON
        fillers = {line for line in writers if getattr(shape.nodes[line], "name", "") in changed}
        return changed.union(
            *(each.reads for each in shape.statements.values() if fillers and each.function in fillers)
        )

    def used_by(self, traces: Mapping[str, Trace], words: Iterable[str] = ()) -> set[Place]:
        outlines = self._outlines
        ran = [(name, outlines[name].statements[line]) for name in traces for line in traces[name].visits]
        found: set[Place] = set()
        for name, statement in ran:
            if statement.kind.endswith("FunctionDef") and statement.function:  # the factory that made it
                found |= self._bodies.get((name, statement.function), set())
        wanted = set(words).union(*(self._reads(name, each.line) for name, each in ran))
        for _ in range(HOPS):
            found |= (new := {place for word in wanted for place in self._setting.get(word, ())} - found)
            wanted = set[str]().union(*(self._reads(*place) for place in new))
            for name, line in new:
                found |= self._bodies.get((name, self._called(name, line)), set())
        return found

    def changed_since(self, old_texts: Mapping[str, str]) -> set[Place]:
        """A decorator or a factory runs as tests are collected, and any of them may use what it made."""
        return {
            (name, line)
            for name, line in self.everything
            if name in old_texts and (statement := self._outlines[name].statements[line]).function
            if self._outlines[name].text(statement) not in old_texts[name]
        }

    def _find_reads(self, name: str, line: int) -> set[str]:
        statement = self._outlines[name].statements[line]
        if statement.kind.endswith("FunctionDef"):
            return set(statement.reads)
        words = {word for chain in statement.watched for word in chain.split(".")}
        return words.difference(statement.writes).union(statement.reads)

    def _find_called(self, name: str, line: int) -> int:
        """The def line of a function of the same file that a statement names, or -1."""
        shape = self._outlines[name]
        reads = shape.statements[line].reads
        for unit in shape.units:
            if unit.name in reads:
                return min(shape.statements.keys() & range(unit.first_line, unit.last_line + 1))
        return -1


def _changed_by(node: ast.AST | None) -> set[str]:
    """The names in what a statement assigns to, or calls."""
    match node:
        case ast.Assign(targets):
            return set[str]().union(*map(layout.names, targets))
        case ast.AugAssign(target) | ast.AnnAssign(target) | ast.Expr(ast.Call(target)):
            return layout.names(target)
    return set()


def with_places(traces: Mapping[str, Trace], moments: Mapping[Place, int]) -> dict[str, Trace]:
    """The traces, as if these statements had run too, at these moments of their clock."""
    added: dict[str, dict[int, int]] = {}
    for (name, line), moment in moments.items():
        added.setdefault(name, {})[line] = moment
    merged = dict(traces)
    for name, seen in added.items():
        old = traces.get(name, UNTOUCHED)
        latest = seen | {line: max(moment, seen.get(line, 0)) for line, moment in old.last_seen.items()}
        merged[name] = old._replace(visits={**dict.fromkeys(seen, 1), **old.visits}, last_seen=latest)
    return merged


def with_visits(
    traces: Mapping[str, Trace], outlines: Mapping[str, Outline], visits: Iterable[Place]
) -> dict[str, Trace]:
    """The traces, as if these lines had run last, in this order."""
    clock = max((seen for trace in traces.values() for seen in trace.last_seen.values()), default=0)
    moments = {}
    for moment, (name, line) in enumerate(visits, clock + 1):
        if name in outlines and (statement := outlines[name].owners.get(line)):
            moments[name, statement.line] = moment
    return with_places(traces, moments)


def assertion_hints(failing: Sequence[tuple[Report, Mapping[str, Trace]]]) -> dict[Place, float]:
    """Purification and proximity: what ran for the failing assertion alone, and what ran last."""
    hints: dict[Place, float] = {}
    for report, traces in failing:
        if not report.recording:
            continue
        last, earlier = report.last, report.earlier
        order = sorted((seen, name, line) for name in traces for line, seen in traces[name].last_seen.items())
        for position, (_, name, line) in enumerate(order, 1):
            if report.in_children:  # their lines come without the assertion that they served
                share = ALSO_PASSING if position < len(order) else ONLY_FAILING
            elif line not in last.get(name, ()):
                share = ONLY_EARLIER
            else:
                share = ALSO_PASSING if line in earlier.get(name, ()) or not earlier else ONLY_FAILING
            share *= 1 - RECENCY + RECENCY * position / len(order)
            hints[name, line] = hints.get((name, line), 0.0) + share / len(failing)
    return hints


def table_hints(
    outlines: Mapping[str, Outline], places: Iterable[Place], values: Sequence[Any]
) -> dict[Place, float]:
    """Import-time statements, by how much of the failing tests' texts they share."""
    wanted = [grams for value in _texts(values) if (grams := _grams(value))]
    hints = {}
    for name, line in places:
        shape = outlines[name]
        held = _grams(shape.text(shape.statements[line]))
        likeness = max((len(grams & held) / len(grams) for grams in wanted), default=0.0)
        hints[name, line] = TABLE_FLOOR + (TABLE_CEILING - TABLE_FLOOR) * likeness
    return hints


def _texts(values: Iterable[Any]) -> Iterable[str]:
    for value in values:
        if isinstance(value, str):
            yield value[:LONGEST_TEXT]
        elif isinstance(value, list | tuple | set | frozenset | dict):
            yield from _texts(value)


def _grams(text: str) -> set[str]:
    words = re.findall(r"\w+", text.lower())
    return {word[start : start + GRAM] for word in words for start in range(len(word) - GRAM + 1)}
