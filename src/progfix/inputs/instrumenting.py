"""Run a program with its tests and comparisons watched; `progfix.worker.comparisons` is the other half."""

import ast
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from progfix.core.case import Case
from progfix.core.suite import Calls
from progfix.worker.comparisons import FALSE, MARK, TRUE
from progfix_mutators.code import syntax

WATCH = "__watch__"
PRELUDE = WATCH + " = __import__('_progfix_worker.comparisons', fromlist=['Watch']).Watch({script})"


class Report(NamedTuple):
    raised: bool
    sites: Sequence[tuple[int, int, Any]]  # a site, its outcomes, and None or (distance, left, right)
    steps: int

    @property
    def branches(self) -> set[tuple[int, int]]:
        return {(site, side) for site, seen, _ in self.sites for side in (TRUE, FALSE) if seen & side}


class Instrumented:
    def __init__(self, calls: Calls, text: str, steps: int) -> None:
        self._calls, self._steps = calls, steps
        tree = _Marker().visit(syntax.copied(syntax.parse(text)))
        futures = [i for i, node in enumerate(tree.body) if getattr(node, "module", "") == "__future__"]
        at = max(futures, default=-1) + 1
        parts = (tree.body[:at], tree.body[at:])
        self._head, self._body = (ast.unparse(ast.fix_missing_locations(ast.Module(x, []))) for x in parts)

    def reports(self, cases: Sequence[Case]) -> list[Report]:
        """A run that hit a limit, or a script that raised, reports no sites."""
        prelude = PRELUDE.format(script=any(case.form == "stdin" for case in cases))
        text, found = f"{self._head}\n{prelude}\n{self._body}\n", []
        outcomes = self._calls.probe(text, [*map(_reporting, cases)], self._steps)
        for case, outcome in zip(cases, outcomes, strict=True):
            said = outcome.actual if type(outcome.actual) is str else ""
            try:
                raised, sites = json.loads(said.split(MARK)[1] if case.form == "stdin" else said)
            except (IndexError, ValueError):
                raised, sites = True, ()
            found.append(Report(raised, sites, outcome.steps or (0 if sites else self._steps)))
        return found


def _reporting(case: Case) -> Case:
    wrapper = {"args": "{}.around({})", "call": "{}.after(lambda: ({}\n))", "bind": "{}.after(lambda: {})"}
    target = wrapper[case.form].format(WATCH, case.target) if case.form in wrapper else ""
    return replace(case, target=target, expects="nothing", want=None)


class _Marker(ast.NodeTransformer):
    """Wraps operands and conditions in calls that hand them on unchanged."""

    def __init__(self) -> None:
        self._sites = 0

    def _call(self, method: str, value: ast.expr, advance: int = 1) -> ast.expr:
        site, self._sites = self._sites, self._sites + advance
        function = ast.Attribute(ast.Name(WATCH, ast.Load()), method, ast.Load())
        return ast.Call(function, [ast.Constant(site), value], [])

    def _test(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BoolOp):
            node.values = [self._test(each) for each in node.values]
            return node
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._test(node.operand)
            return node
        return self._call("test", node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return node  # nested quotes need Python 3.12, and the worker's may be older

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.If | ast.While | ast.IfExp):
            node.test = self._test(node.test)
        elif isinstance(node, ast.comprehension):
            node.ifs = [self._test(each) for each in node.ifs]
        elif isinstance(node, ast.ExceptHandler | ast.match_case):
            node.body.insert(0, ast.Expr(self._call("test", ast.Constant(True))))
        elif isinstance(node, ast.Compare):
            node.left = self._call("first", node.left, advance=0)
            node.comparators = [
                self._call("within" if isinstance(operator, ast.In | ast.NotIn) else "then", each)
                for operator, each in zip(node.ops, node.comparators, strict=True)
            ]
            self._sites += 1
        return node
