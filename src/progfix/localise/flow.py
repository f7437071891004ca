"""Which variables are live around each statement: those that something later may read."""

import ast
import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from progfix.worker.layout import FUNCTIONS
from progfix_mutators.code import trees
from progfix_mutators.code.syntax import TEXTS_KEPT, parse

Names = frozenset[str]
NOTHING: Names = frozenset()
DEFERRED = (*FUNCTIONS, ast.Lambda, ast.GeneratorExp, ast.ClassDef)  # they may read a name at any later time
REFLECTION = frozenset({"locals", "globals", "vars", "eval", "exec"})


class Flow(NamedTuple):
    before: Names
    after: Names
    assigns: Names  # the names that a plain assignment sets, if it sets nothing else


class _Jumps(NamedTuple):
    """What is live where a `break`, a `continue` and an exception lead."""

    on_break: Names = NOTHING
    on_continue: Names = NOTHING
    on_error: Names = NOTHING


@functools.lru_cache(maxsize=TEXTS_KEPT)
def functions(text: str) -> dict[int, ast.FunctionDef | ast.AsyncFunctionDef]:
    """By the line of each def. Unlike the scopes of a long file, these take no time to find."""
    return {node.lineno: node for node in trees.statements(parse(text)) if isinstance(node, FUNCTIONS)}


@functools.lru_cache(maxsize=256)
def liveness(text: str, function: int) -> dict[int, Flow]:
    """By line, for the statements of the def on the given line, or of the module for 0."""
    scope = functions(text).get(function) if function else parse(text)
    if scope is None:
        return {}
    always: set[str] = set()
    for node in (each for statement in scope.body for each in ast.walk(statement)):
        if isinstance(node, DEFERRED):
            always |= _reads([node])
        elif isinstance(node, ast.Global | ast.Nonlocal):
            always.update(node.names)
        elif isinstance(node, ast.Name) and node.id in REFLECTION:
            always.update(each.id for each in ast.walk(scope) if isinstance(each, ast.Name))
    analysis = _Analysis(frozenset(always))
    # A script's last assignment is its result.
    result = _assigned(scope.body[-1]) if scope.body and not function else NOTHING
    entry = analysis.block(scope.body, result, _Jumps()) | always
    if isinstance(scope, FUNCTIONS):
        analysis.flows[function] = Flow(entry, entry, NOTHING)
    return analysis.flows


class _Analysis:
    """A backward pass over structured code. In doubt, a name is live."""

    def __init__(self, always: Names) -> None:
        self.flows: dict[int, Flow] = {}
        self._always = always

    def block(self, body: Sequence[ast.stmt], live: Names, jumps: _Jumps) -> Names:
        for node in reversed(body):
            before, live = self._statement(node, live | jumps.on_error, jumps)
            before |= jumps.on_error  # it may raise before it assigns
            shared = self.flows.get(node.lineno)
            assigns = NOTHING if shared else _assigned(node)
            after = shared.after if shared else live | self._always
            self.flows[node.lineno] = Flow(before | self._always, after, assigns)
            live = before
        return live

    def _statement(self, node: ast.stmt, live: Names, jumps: _Jumps) -> tuple[Names, Names]:
        """What is live before the statement, and after it or its header."""
        match node:
            case ast.If():
                after = self.block(node.body, live, jumps) | self.block(node.orelse, live, jumps)
                return after | _reads([node.test]), after
            case ast.While() | ast.For() | ast.AsyncFor():
                header = node.test if isinstance(node, ast.While) else node.iter
                # Whatever the loop reads may be read by its next round; this needs no fixed point.
                head = self.block(node.orelse, live, jumps) | live | _reads([node])
                after = self.block(node.body, head, jumps._replace(on_break=live, on_continue=head))
                after |= live | _reads(node.orelse)
                bound = NOTHING if isinstance(node, ast.While) else _targets(node.target) - live
                return after - bound | _reads([header]), after
            case ast.Try() | ast.TryStar():
                last = self.block(node.finalbody, live, jumps)
                inner = jumps._replace(on_error=jumps.on_error | _reads(node.finalbody))
                caught = _reads(node.handlers).union(
                    *(self.block(h.body, last, inner) for h in node.handlers)
                )
                guarded = inner._replace(on_error=inner.on_error | caught)
                after = self.block(node.body, self.block(node.orelse, last, inner), guarded)
                return after, after
            case ast.With() | ast.AsyncWith():  # a context manager may swallow an exception
                after = self.block(node.body, live, jumps._replace(on_error=live))
                return after | _reads(node.items), after
            case ast.Match():
                after = live.union(*(self.block(case.body, live, jumps) for case in node.cases))
                return after | _reads([node]), after
            case ast.Return() | ast.Raise():
                live = jumps.on_error
            case ast.Break():
                live = jumps.on_break
            case ast.Continue():
                live = jumps.on_continue
        return live - _assigned(node) | _reads([node]), live


def _reads(nodes: Iterable[ast.AST]) -> Names:
    names = set()
    for node in (each for root in nodes for each in ast.walk(root)):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
    return frozenset(names)


def _assigned(node: ast.stmt) -> Names:
    if isinstance(node, ast.Assign):
        return _targets(*node.targets)
    return (
        _targets(node.target) if isinstance(node, ast.AugAssign | ast.AnnAssign) and node.value else NOTHING
    )


def _targets(*nodes: ast.expr) -> Names:
    """The names in targets that consist of nothing else."""
    parts = [
        each for node in nodes for each in trees.parts(node) if not isinstance(each, ast.Tuple | ast.List)
    ]
    names = [each.id for each in parts if isinstance(each, ast.Name)]
    return frozenset(names) if len(names) == len(parts) else NOTHING
