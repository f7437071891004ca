"""What a failing test asks for, read from its own text."""

import ast
import functools
import re
import tokenize
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from progfix.core.observation import Observation, Outcome, per_observation
from progfix_mutators.code import syntax
from progfix_mutators.code.names import position
from progfix_mutators.code.trees import Function, first_line, last_word, statements

TESTS_READ = 6  # further failing tests seldom ask for anything new
RAISING = frozenset({"raises", "assertRaises", "assertRaisesRegex", "assert_raises"})
WARNING = frozenset({"warns", "assertWarns", "assertWarnsRegex", "deprecated_call"})
# A pattern's wildcards and anchors. What lies between them is text that the message must hold.
WILDCARD = re.compile(r"(?<!\\)(?:(?:\.|\\[dswDSW]|\[[^]]*\])[*+?]\??|\\[dswbDSW]|^\^|\$$)")


class Asked(NamedTuple):
    """An exception or a warning that a test waits for."""

    name: str  # of its class, without any module
    pieces: tuple[str, ...] = ()  # of its message, in order


@dataclass(eq=False)
class Expectation:
    """A failing case. One from a case file has no module."""

    outcome: Outcome
    module: ast.Module | None = None

    @property
    def name(self) -> str:
        test = self.outcome.test
        return f"`{test.nodeid.rpartition('::')[2].partition('[')[0]}`" if test else "a case"

    @property
    def values(self) -> Mapping[str, Any]:
        return self.outcome.test.values if self.outcome.test else {}

    @property
    def error(self) -> tuple[str, str]:
        """The class and the message of the exception that the test met."""
        if (test := self.outcome.test) and test.error:
            return test.error, test.message
        name, _, message = self.outcome.shown.partition(": ")
        return (name, message) if name.isidentifier() else ("", "")

    @functools.cached_property
    def path(self) -> list[ast.stmt]:
        """The statement that failed, after those around it."""
        line = self.outcome.test.failed_at if self.outcome.test else 0
        found = (
            (each for each in statements(self.module) if isinstance(each, ast.stmt)) if self.module else ()
        )
        return [each for each in found if first_line(each) <= line <= (each.end_lineno or 0)]

    @functools.cached_property
    def function(self) -> ast.stmt | None:
        """The test, or the statement that failed if no function holds it."""
        return next((each for each in self.path if isinstance(each, Function) or each is self.path[-1]), None)

    @functools.cached_property
    def failed(self) -> list[ast.AST]:
        """Every node of the statement that failed, and of those that last set the variables that it reads."""
        if not self.path or self.function is None:
            return []
        statement = self.path[-1]
        nodes = list(ast.walk(statement))
        read = {each.id for each in nodes if isinstance(each, ast.Name)}
        setters: dict[str, ast.AST] = {}
        for each in self.so_far:
            if isinstance(each, ast.Assign) and each is not statement:
                setters |= {name.id: each for name in ast.walk(each.targets[0]) if isinstance(name, ast.Name)}
        return nodes + [node for name in sorted(read & setters.keys()) for node in ast.walk(setters[name])]

    @functools.cached_property
    def so_far(self) -> list[ast.AST]:
        """The nodes of the test up to the end of the statement that failed, in the order written."""
        if self.function is None:
            return []
        last = self.path[-1].end_lineno or 0
        nodes = [each for each in ast.walk(self.function) if 0 < getattr(each, "lineno", 0) <= last]
        return sorted(nodes, key=position)

    @functools.cached_property
    def named(self) -> frozenset[str]:
        """The names and attributes in the statement that failed."""
        return frozenset(filter(None, map(last_word, self.failed)))

    @functools.cached_property
    def raises(self) -> Asked | None:
        if asked := self._asked(RAISING):
            return asked
        wanted = self.outcome.expected
        return Asked(str(wanted["raises"])) if type(wanted) is dict and wanted.keys() == {"raises"} else None

    @functools.cached_property
    def warns(self) -> Asked | None:
        return self._asked(WARNING)

    def text(self, node: ast.AST) -> str | None:
        """The string that an expression of the test's stands for, if that is plain."""
        value = self.values.get(node.id) if isinstance(node, ast.Name) else getattr(node, "value", None)
        return value if isinstance(value, str) else None

    def _asked(self, callees: frozenset[str]) -> Asked | None:
        calls = [item.context_expr for each in self.path if isinstance(each, ast.With) for item in each.items]
        calls += [each.value for each in self.path[-1:] if isinstance(each, ast.Expr)]
        for call in reversed(calls):
            if isinstance(call, ast.Call) and (callee := last_word(call.func)) in callees:
                patterns = [each.value for each in call.keywords if each.arg == "match"]
                patterns += call.args[1:2] if callee.endswith("Regex") else []
                classes = getattr(call.args[0], "elts", call.args) if call.args else []
                name = last_word(classes[0]) if classes else "DeprecationWarning"
                if not name[:1].isupper():  # the class is a parameter of the test
                    return None
                return Asked(name, tuple(piece for each in patterns for piece in self._pieces(each)))
        return None

    def _pieces(self, pattern: ast.expr) -> Iterator[str]:
        if isinstance(pattern, ast.Call) and last_word(pattern.func) == "escape" and pattern.args:
            yield from filter(None, [self.text(pattern.args[0])])
        elif isinstance(pattern, ast.JoinedStr):
            yield from (piece for each in pattern.values for piece in self._pieces(each))
        elif text := self.text(pattern):
            yield from (re.sub(r"\\(\W)", r"\1", piece) for piece in WILDCARD.split(text) if piece)


@per_observation
def expectations(observation: Observation) -> list[Expectation]:
    """Those of the first few failing cases."""
    failing = observation.failing[:TESTS_READ]
    return [Expectation(each, _module(each.test.path) if each.test else None) for each in failing]


def _module(path: str) -> ast.Module | None:
    try:
        with tokenize.open(path) as file:
            return syntax.parse(file.read())
    except (OSError, SyntaxError, ValueError):  # such as a doctest in a text file
        return None
