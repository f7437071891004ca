"""Conditions, guards and values that are fitted to what the tests show at a suspect statement."""

from __future__ import annotations

import ast
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from progfix.core.signal import Clue, Evidence
from progfix.core.source import Context, Entry
from progfix.core.suite import Steerable
from progfix.core.variant import Candidate, Place
from progfix.localise.coverage import statement_at
from progfix.propose.surveying import SiteBySite
from progfix.worker.project.sites import HOOK, Found, Question
from progfix_mutators.code import precedence, syntax, trees
from progfix_mutators.code.editing import Editor, Splice, editor
from progfix_mutators.code.writing import indentation_step
from progfix_mutators.edit import Edit

# A site takes as long as several candidates and its answer is a guess, so likelier edits go first.
START = 7.0
LINES = 12  # of the ranking
LINE_SHARE = 0.5  # of a line's cost; the site's own runs say more than the ranking does
SITES_PER_SLICE = 8
MOST_LEAVES, MOST_CONSTANTS, MOST_EXITS = 24, 8, 3
PLAIN_RETURN = 3  # nodes of `return self.x`; a larger result rests on work that a guard would skip
GUARD_COST, VALUE_COST = 0.7, 1.0  # beyond a change to a condition that is there
DISTANCE_COST = 0.1  # for each place further down, since a guard is put as early as it can be
WHY = "the failing test needs {} here, and the passing tests' values fit this"
PROBED = "the failing test gets further with another branch or value here"


class Point(NamedTuple):
    cost: float
    write: Callable[[str], Splice]  # the edit that has this code at the site
    question: Question
    is_new: bool = False  # a guard: `question.written` is the constant with which it changes nothing

    def filled(self, code: str, cost: float) -> Candidate:
        file, start, end, text, line = self.write(code)
        why = WHY.format("the other branch" if self.question.is_condition else "another value")
        return Candidate(file, Edit(start, end, text, line, cost, why, "synthesis"))


def steering(context: Context) -> Steered | None:
    suite = context.suite.steering
    return Steered(context, suite) if context.unpatched and suite else None


def probes(context: Context) -> Evidence:
    """From 0 to 1, for the statements where steering helps the failing tests and spares the others."""
    stream, costs = steering(context), dict[Place, float]()
    while stream and stream.peek() < math.inf:
        for each in stream.take(SITES_PER_SLICE):
            place = statement_at(context.observation, each.candidate.file, each.candidate.edit.line)
            costs[place] = min(costs.get(place, math.inf), each.cost)
    return {place: Clue(math.exp(min(costs.values()) - cost), PROBED) for place, cost in costs.items()}


class Steered(SiteBySite[Point]):
    extended_below = 0.0  # a fitted guess that only helps is no ground to build on

    def __init__(self, context: Context, suite: Steerable) -> None:
        super().__init__(START, SITES_PER_SLICE)
        self._context, self._suite = context, suite

    def sites(self) -> list[tuple[float, Point]]:
        return [(each.cost, each) for each in _sites(self._context)][::-1]

    def ask(self, due: list[Point]) -> None:
        asked = [(site.filled(f"{HOOK}({site.question.written})", 0), site.question) for site in due]
        for site, answers in zip(due, self._suite.steer(self._context.observation, asked), strict=True):
            for found in answers:
                cost = site.cost + found.cost
                self.put(Entry(cost, site.filled(_code(site, found), cost)), cost)


def _code(site: Point, found: Found) -> str:
    old = site.question.written
    if site.is_new or found.alone or not site.question.is_condition:
        return ast.unparse(syntax.parse_expression(found.code))
    word, least = ("or", precedence.OR) if found.wanted else ("and", precedence.AND)
    old = f"({old})" if (precedence.rank_of(old) or precedence.BARE) < least else old
    return f"{old} {word} {found.code}"


def _sites(context: Context) -> Iterator[Point]:
    observation = context.observation
    traces = (pair for each in observation.failing[:1] for pair in each.traces.items())
    ran = {(file, line) for file, trace in traces for line in trace.visits}
    suspects = (each for each in context.line_costs.items() if each[0] in ran)
    for (file, line), line_cost in itertools.islice(suspects, LINES):
        ed = editor(file, observation.variant.texts[file])
        statement = ed.by_line.get(line)
        if isinstance(statement, ast.stmt) and not isinstance(statement, trees.Definition):
            if function := ed.function_of(statement):
                for site in _at(ed, function, statement):
                    yield site._replace(cost=START + LINE_SHARE * line_cost + site.cost)


def _at(ed: Editor, function: trees.Function, statement: ast.stmt) -> Iterator[Point]:
    inner = [part for each in trees.statements(function) for part in trees.parts(each)]
    near = _leaves(trees.parts(statement))
    leaves = [*dict.fromkeys([*near, *_leaves([*trees.items(function), *inner])])][:MOST_LEAVES]
    literals = (each.value for each in inner if isinstance(each, ast.Constant))
    constants = [*dict.fromkeys(repr(each) for each in literals if type(each) in (int, str))][:MOST_CONSTANTS]

    def replacing(cost: float, node: ast.expr, is_condition: bool) -> Point:
        code = ed.source(node)
        is_bare = precedence.written_rank(node) <= precedence.TUPLE
        question = Question(is_condition, leaves, near, constants, f"({code})" if is_bare else code)
        return Point(cost, lambda new: ed.replace(node, new), question)

    def guarding(write: Callable[[str], Splice], idle: bool) -> Point:
        cost = GUARD_COST + DISTANCE_COST * [*trees.statements(function)].index(statement)
        return Point(cost, write, Question(True, leaves, near, constants, str(idle)), True)

    for part in trees.parts(statement):
        if isinstance(part, ast.If | ast.While | ast.IfExp):
            yield replacing(0.0, part.test, True)
    if isinstance(statement, ast.Return | ast.Assign) and statement.value:
        yield replacing(VALUE_COST, statement.value, False)
    if ed.is_elif(statement) or not ed.starts_line(statement):
        return
    step = indentation_step(ed, function.body[0])

    def leaving(end: str, test: str) -> Splice:
        return ed.insert_before(statement, f"if {test}:\n{step}{end}")

    for end in _exits(ed, function, statement):
        yield guarding(functools.partial(leaving, end), False)
    if isinstance(statement, ast.Expr | ast.AugAssign | ast.Delete):
        body = ed.source(statement).replace("\n", f"\n{step}")
        yield guarding(lambda test: ed.replace(statement, f"if {test}:\n{step}{body}"), True)


def _leaves(parts: Sequence[ast.AST]) -> list[str]:
    """The variables and attribute chains among the parts, but for those that are called."""
    called = {each.func for each in parts if isinstance(each, ast.Call)}
    found = (x for x in parts if (isinstance(x, ast.arg) or trees.is_chain(x)) and x not in called)
    codes = (each.arg if isinstance(each, ast.arg) else trees.spelling(each) for each in found)
    return [each for each in dict.fromkeys(codes) if each not in trees.RECEIVERS]


def _exits(ed: Editor, function: trees.Function, statement: ast.stmt) -> list[str]:
    """Ways out that the function has already, so that no test's expected value becomes a result."""
    loop = ed.enclosing(statement, ast.For, ast.While)
    found = ["continue"] if loop and ed.function_of(loop) is function else []
    others = [each for each in trees.own_statements(function) if each is not statement]
    if trees.returned(function):
        returns = (each for each in others if isinstance(each, ast.Return) and each.value)
        found += (ed.source(each) for each in returns if len(trees.parts(each)) <= PLAIN_RETURN)
    else:
        found.append("return")
    found += [ed.source(each) for each in others if isinstance(each, ast.Raise) and each.exc][:1]
    taken = [name for name in map(trees.name_of, trees.items(function)) if name not in trees.RECEIVERS]
    found += [f"return {name}" for name in taken[:1] if trees.returned(function)]
    return [*dict.fromkeys(each for each in found if "\n" not in each)][:MOST_EXITS]
