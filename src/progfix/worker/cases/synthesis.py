"""Build expressions for one site from the values seen there.

Where each case reaches the site once, a value can be tried by forcing it, so only expressions
whose every value makes its case pass are returned. In a loop there is no such test, and the
smallest expressions of the right sort are returned for validation. The grammar has no branches
and no constants from the cases, so it cannot spell out an input and its answer.
"""

from __future__ import annotations

import ast
import copy
import itertools
import math
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from .. import holes, syntax, values
from ..wire import PASSED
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
NUMBER, TRUTH, TEXT, ITEMS, RECORDS, OTHER = "number", "truth", "text", "items", "records", "other"
LARGEST_SIZE = 8
LONGEST_VALUE = 200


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
    terms = enumerate_terms(usable[::-1] if own else usable, TERMS_EVALUATED[depth])
    sort = TRUTH if truth else own and sort_of(own)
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
    if type(value) not in holes.INERT or type(value) is range or len(value) > LONGEST_VALUE:
        return values.UNSET
    try:
        return copy.deepcopy(value)
    except Exception:
        return values.UNSET


class Term(NamedTuple):
    template: str
    parts: tuple[Term, ...]
    vector: tuple[Any, ...]  # its value in each recorded environment
    sort: str

    def text(self) -> str:
        if not self.parts:
            return f"({self.template})"
        return f"({self.template.format(*(part.text() for part in self.parts))})"


class Rule(NamedTuple):
    template: str
    sorts: tuple[str, ...]
    size: int
    apply: Callable[..., Any]
    commutes: bool


def _rules(size: int, sorts: str, *templates: str, commutes: bool = False) -> Iterator[Rule]:
    """Each template is compiled into the function that it spells, so the two cannot disagree."""
    for template in templates:
        for choice in itertools.product(*(each.split("|") for each in sorts.split())):
            names = ["a", "b"][: len(choice)]
            apply = eval(f"lambda {', '.join(names)}: {template.format(*names)}")
            yield Rule(template, choice, size, apply, commutes)


def _bounded(rule: Rule) -> Rule:
    """A rule whose second operand is a length, which could fill the memory."""
    return rule._replace(apply=lambda text, count: rule.apply(text, count if count < LONGEST_VALUE else None))


_SEQUENCE = f"{TEXT}|{ITEMS}|{RECORDS}"
_LIST = f"{ITEMS}|{RECORDS}"
_FIELDS = ("each[0]", "each[1]", "each[-1]")
_ORDERINGS = ("sorted({{0}}{})", "max({{0}}{})", "min({{0}}{})")
_KEYS = [f", key=lambda each: {field}" for field in _FIELDS[1:]]  # the first field orders records anyway
_DESCENDING = "sorted({{0}}{}, reverse=True)"
RULES = [
    *_rules(1, "number number", "{0} + {1}", commutes=True),
    *_rules(1, "number number", "{0} - {1}"),
    *_rules(1, "number number", "{0} * {1}", "{0} == {1}", "{0} != {1}", commutes=True),
    *_rules(1, "number number", "{0} // {1}", "{0} % {1}", "{0} < {1}", "{0} <= {1}"),
    *_rules(2, "number number", "max({0}, {1})", "min({0}, {1})", "{0} & {1}", commutes=True),
    *_rules(2, "number number", "{0} / {1}"),
    *_rules(1, "number", "-{0}", "abs({0})"),
    *_rules(2, "number", "str({0})", "int({0})", "{0} ** 2", "bin({0})"),
    *_rules(3, "number", *(f"format({{0}}, '{spec}')" for spec in (".1f", ".2f", ".3f", "02", "03", "04"))),
    *_rules(1, "truth truth", "{0} and {1}", "{0} or {1}"),
    *_rules(1, f"truth|{_SEQUENCE}", "not {0}"),
    *_rules(1, f"{_SEQUENCE}|other", "len({0})"),
    *_rules(1, f"{_SEQUENCE} number", "{0}[{1}]", "{0}[:{1}]", "{0}[{1}:]"),
    *_rules(2, _SEQUENCE, "{0}[::-1]", "{0}[-1]", "{0}[:-1]", "len(set({0}))"),
    *_rules(1, _LIST, *(each.format("") for each in _ORDERINGS), "sum({0})"),
    *_rules(2, _LIST, _DESCENDING.format(""), "list({0})", "tuple({0})", "sorted(set({0}))"),
    *_rules(3, _LIST, "list(dict.fromkeys({0}))"),  # without repeats, as the one above, but in order
    *_rules(2, RECORDS, *(f"[{field} for each in {{0}}]" for field in _FIELDS)),
    *_rules(3, RECORDS, *(each.format(key) for each in _ORDERINGS for key in _KEYS)),
    *_rules(4, RECORDS, *map(_DESCENDING.format, _KEYS)),
    *_rules(1, f"{ITEMS} number|text", "{1} in {0}", "{0}.count({1})"),
    *_rules(2, f"{ITEMS} number|text", "{1} not in {0}", "{0}.index({1})", "{0} + [{1}]"),
    *_rules(3, f"{ITEMS} number", *(f"sum(each {op} {{1}} for each in {{0}})" for op in "< > <= >=".split())),
    *_rules(1, f"{ITEMS} {ITEMS}", "{0} + {1}", "{0} == {1}"),
    *_rules(1, "text text", "{0} + {1}", "{0} == {1}", "{0} != {1}", "{0} in {1}", "{0}.count({1})"),
    *map(_bounded, _rules(2, "text number", "{0} * {1}", "{0}.zfill({1})")),
    *_rules(2, TEXT, "int({0})", "{0}.lower()", "{0}.upper()"),
    *_rules(2, TEXT, "{0}.islower()", "{0}.isupper()", "{0}.istitle()", "{0}.isdigit()"),
    *_rules(2, ITEMS, "''.join({0})", "' '.join({0})"),
]
_SORTS = {int: NUMBER, float: NUMBER, bool: TRUTH, str: TEXT, list: ITEMS, tuple: ITEMS}


def sort_of(vector: tuple[Any, ...]) -> str | None:
    """None unless every value is of one sort and of modest size."""
    sort = _SORTS.get(type(vector[0]), OTHER)
    if len(set(map(type, vector))) > 1 and any(_SORTS.get(type(value), OTHER) != sort for value in vector):
        return None
    if sort in (TEXT, ITEMS) and max(map(len, vector)) > LONGEST_VALUE:
        return None
    if sort == ITEMS and any(value and type(value[0]) in (list, tuple) for value in vector):
        return RECORDS
    return sort


def enumerate_terms(leaves: list[tuple[str, int, tuple[Any, ...]]], budget: int) -> Iterator[Term]:
    """Terms by growing size, one for each distinct vector of values, until so many have been evaluated."""
    bank: dict[tuple[int, str], list[Term]] = {}
    seen: set[Any] = set()

    def admit(size: int, template: str, parts: tuple[Term, ...], vector: tuple[Any, ...]) -> Term | None:
        first = type(vector[0])
        try:
            key = (first, vector) if first is int or first is bool or first is str else repr(vector)
            if key in seen:
                return None
        except (TypeError, ValueError):
            return None
        seen.add(key)
        if (sort := sort_of(vector)) is None:
            return None
        term = Term(template, parts, vector, sort)
        bank.setdefault((size, sort), []).append(term)
        return term

    for size in range(1, LARGEST_SIZE + 1):
        for text, leaf_size, vector in leaves:
            if leaf_size == size and (term := admit(size, text, (), vector)):
                yield term
        for rule in RULES:
            for parts in _operands(bank, rule, size - rule.size):
                budget -= 1
                if budget < 0:
                    return
                try:
                    vector = tuple(map(rule.apply, *[part.vector for part in parts]))
                except Exception:
                    continue
                if term := admit(size, rule.template, parts, vector):
                    yield term


def _operands(bank: dict[tuple[int, str], list[Term]], rule: Rule, room: int) -> Iterator[tuple[Term, ...]]:
    if len(rule.sorts) == 1:
        yield from zip(bank.get((room, rule.sorts[0]), ()))
        return
    for left in range(room - 1, 0, -1):
        if not rule.commutes or 2 * left >= room:
            yield from itertools.product(
                bank.get((left, rule.sorts[0]), ()), bank.get((room - left, rule.sorts[1]), ())
            )
