"""Build expressions for one site from the values seen there.

Where each case reaches the site once, a value can be tried by forcing it, so only expressions
whose every value makes its case pass are returned. In a loop there is no such test, and the
smallest expressions of the right sort are returned for validation. The grammar has no branches
and no constants from the cases, so it cannot spell out an input and its answer.
"""

import ast
import copy
import itertools
import math
from types import CodeType
from typing import Any

from .. import holes, syntax, values
from ..wire import PASSED
from . import grammar
from .messages import Expression, Opening
from .validate import Validation

TERMS_EVALUATED = (3000, 45_000)  # by depth
UNTESTED_RETURNED = (120, 1200)
TESTED_RETURNED = 4
ENVIRONMENTS, VISITS_PER_CASE = 20, 3
ENUMERATION_SECONDS = 3.0
PROBE_SLOWDOWN = 4  # recording values makes a run so much slower
RANK_OFFSET = 4  # the first few expressions of a sort are about equally likely
MIRRORED = {ast.Eq: ast.Eq, ast.NotEq: ast.NotEq, ast.Lt: ast.Gt, ast.LtE: ast.GtE}


def synthesise(batch: Validation, opening: Opening) -> list[Expression]:
    depth, (start, end, before, after, truth), original, leaves, repeats = opening
    pure = [(text, size, each) for text, size in leaves if (each := holes.filling(text)) and each.pure]
    if (present := holes.filling(original)) is None:
        return []
    names = present.names.union(*(each.names for *_, each in pure))
    if (codes := batch.builder.build(start, end, before + holes.hole(names) + after)) is None:
        return []
    site, panel = Probe(batch, codes), batch.request.panel
    visits = {case: site.record(case, present.code, [each for *_, each in pure]) for case in panel}
    once = not repeats and all(len(rows) <= 1 for rows in visits.values())
    reached = [case for case, rows in visits.items() if rows]
    rows = [row for turn in itertools.zip_longest(*visits.values()) for row in turn if row][:ENVIRONMENTS]
    if not rows:
        return []
    named = [*((text, size) for text, size, _ in pure), (original, 1)]
    columns = zip(named, zip(*rows, strict=True), strict=True)
    usable = [(*leaf, vector) for leaf, vector in columns if all(v is not values.UNSET for v in vector)]
    own = usable[-1][2] if usable and usable[-1][0] == original else None
    if own and truth:
        usable[-1] = (original, 1, tuple(map(bool, own)))
    batch.runner.server.arm(ENUMERATION_SECONDS)
    terms = grammar.enumerate_terms(usable[::-1] if own else usable, TERMS_EVALUATED[depth])
    sort = grammar.TRUTH if truth else own and grammar.sort_of(own)
    found: list[Expression] = []
    ranks: dict[str, int] = {}
    for term in terms:
        ranks[term.sort] = rank = ranks.get(term.sort, 0) + 1
        if (truth or not once) and sort and term.sort != sort:
            continue
        if term.template != original and (not once or site.passes(reached, term.vector)):
            found.append(Expression(_as_typed(term.text()), math.log(rank + RANK_OFFSET), once))
            if len(found) == (TESTED_RETURNED if once else UNTESTED_RETURNED[depth]):
                break
    return found if once or not depth else found[UNTESTED_RETURNED[0] :]


def _as_typed(expression: str) -> str:
    """Without spare parentheses, and with a constant on the right of a comparison."""
    tree = syntax.parse_once(expression, "eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and isinstance(node.left, ast.Constant):
            if mirrored := MIRRORED.get(type(node.ops[0])):
                node.left, node.ops, node.comparators = node.comparators[0], [mirrored()], [node.left]
    return ast.unparse(tree)


class Probe:
    """Runs the program with the hole reporting, or holding a forced value."""

    def __init__(self, batch: Validation, codes: list[CodeType]) -> None:
        self._runner, self._codes, self._cases = batch.runner, codes, batch.cases
        self._limits = batch.request.limits
        self._known: dict[tuple[int, Any], bool] = {}

    def record(self, case: int, present: CodeType, leaves: list[holes.Filling]) -> list[list[Any]]:
        """For the first few visits, the value of each leaf and then of the present expression."""
        rows: list[list[Any]] = []

        def fill(scope: dict[str, Any], module: dict[str, Any]) -> Any:
            row = []
            if len(rows) < VISITS_PER_CASE:
                row = [_value(leaf, scope, module) for leaf in leaves] + [values.UNSET]
                rows.append(row)
            value = eval(present, module if scope is module else module | scope)
            if row:
                row[-1] = _kept(value)
            return value

        self._run(case, fill)
        return rows

    def passes(self, reached: list[int], vector: tuple[Any, ...]) -> bool:
        for case, value in zip(reached, vector, strict=False):
            key = (case, value if type(value) is int else repr(value))
            if key not in self._known:
                self._known[key] = self._run(case, lambda *_, value=value: _kept(value))
                self._runner.server.arm(ENUMERATION_SECONDS)
            if not self._known[key]:
                return False
        return True

    def _run(self, case: int, fill: Any) -> bool:
        steps, seconds = self._limits[case]
        self._runner.helper.fill = fill
        return self._runner.run(self._codes, self._cases[case], steps, PROBE_SLOWDOWN * seconds) == PASSED


def _value(leaf: holes.Filling, scope: dict[str, Any], module: dict[str, Any]) -> Any:
    try:
        inert = all(holes.inert(name, scope, module) for name in leaf.names)
        return _kept(eval(leaf.code, module, scope)) if inert else values.UNSET
    except Exception:
        return values.UNSET


def _kept(value: Any) -> Any:
    """A copy that the program cannot change any more."""
    if type(value) in values.SCALARS:
        return value
    if type(value) not in holes.INERT or type(value) is range or len(value) > grammar.LONGEST_VALUE:
        return values.UNSET
    try:
        return copy.deepcopy(value)
    except Exception:
        return values.UNSET
