"""Conditions that hold for the input of a failing test, and not for those of the passing ones."""

from __future__ import annotations

import ast
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from progfix.core.observation import Outcome
from progfix.propose.expectations.scene import Scene
from progfix.propose.neighbours.index import Site
from progfix.propose.neighbours.variables import visible_names
from progfix.worker.values import UNSET
from progfix_mutators.code import trees
from progfix_mutators.code.trees import Function, parameters

State = Mapping[str, Any]  # `values.summary` of each variable
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
# By the words of a message, the comparison that it complains of. The first phrase that fits counts.
PHRASES = (
    (r"non-?negative|not be negative|cannot be negative|^negative|is negative", "<", 0),
    (r"positive", "<=", 0),
    (r"non-?zero|not be zero|cannot be zero", "==", 0),
    (
        r"at least|or more|or greater|(?:greater|larger) than or equal|>=|not? (?:be )?(?:less|fewer)",
        "<",
        None,
    ),
    (
        r"at most|or less|or fewer|(?:less|smaller) than or equal|<=|exceed|not? (?:be )?(?:more|greater)",
        ">",
        None,
    ),
    (r"(?:greater|larger|more) than|>", "<=", None),
    (r"(?:less|smaller|fewer) than|<", ">=", None),
)
REQUIREMENTS = {"<": "at least", "<=": "greater than", ">": "at most", ">=": "less than", "==": "other than"}
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")
SIZED = frozenset({"list", "tuple", "set", "frozenset", "dict", "deque", "range"})
STATED, USUAL, PLAUSIBLE, RARE = 0.0, 0.8, 1.6, 2.4  # costs
TIE_BREAK = 0.1
UNNAMED_COST = 1.0  # the message names variables, and not this one
SEEN_PASSING_COST = 2.5  # it held in a passing test, which may be one that waits for the same exception
MOST_PASSING, TYPES_LISTED = 2, 2


class Condition(NamedTuple):
    code: str
    subject: str
    requirement: str  # what the subject must be, for a message
    cost: float
    holds: Callable[[State], bool]


def conditions(scene: Scene, site: Site, subjects: Sequence[str], message: str) -> Iterator[Condition]:
    """Conditions on some of the variables that the statement at `site` has read or set."""
    failing = state(scene, scene.outcome, site)
    others = list(filter(None, (state(scene, each, site) for each in scene.observation.passing)))
    subjects = [each for each in subjects if each in failing and each not in trees.RECEIVERS]
    mentioned = set(re.findall(r"\w+", message.lower())) & {each.lower() for each in subjects}
    found = [each for name in subjects for each in _on_one(site, name, failing[name], others, message)]
    for each in [*found, *_on_two(subjects, failing, message)]:
        is_named = each.subject.lower() in mentioned
        if not _holds(each, failing) or (not is_named and _is_default(site, each.subject, failing)):
            continue
        if (passed := sum(_holds(each, other) for other in others)) <= MOST_PASSING:
            cost = each.cost + UNNAMED_COST * (bool(mentioned) and not is_named)
            yield each._replace(cost=cost + SEEN_PASSING_COST * bool(passed))


def _is_default(site: Site, name: str, values: State) -> bool:
    """A function does not refuse the value that it gives a parameter itself."""
    defaults = parameters(site.node) if isinstance(site.node, Function) else []
    return any(
        each.arg == name and default and trees.spelling(default) == repr(values[name])
        for each, default in defaults
    )


def state(scene: Scene, outcome: Outcome, site: Site) -> State:
    """The statement's variables after its last run in a case; for a def, the arguments."""
    file, line = site.editor.file, site.node.lineno
    if (trace := outcome.traces.get(file)) is None or line not in trace.states:
        return {}
    pairs = zip(scene.observation.statements[file][line].watched, trace.states[line], strict=True)
    return {name: value for name, value in pairs if value is not UNSET}


def _holds(condition: Condition, values: State) -> bool:
    try:
        return condition.holds(values)
    except (KeyError, TypeError):
        return False


def _on_one(site: Site, name: str, value: Any, others: Sequence[State], message: str) -> Iterator[Condition]:
    seen = [each[name] for each in others if name in each]
    optional = f"{name} is not None and " if None in seen else ""
    if value is None:
        yield Condition(f"{name} is None", name, "given", USUAL, lambda values: values[name] is None)
    elif _is_number(value):
        for sign, bound, cost in _bounds(value, [each for each in seen if _is_number(each)], message):
            yield _comparing(name, optional + name, lambda each: each, sign, bound, cost)
    elif _size(value) is not None:
        cost = STATED if "empty" in message.lower() else USUAL
        yield Condition(f"not {name}", name, "non-empty", cost, lambda values: _size(values[name]) == 0)
        if isinstance(value, str) and value:
            yield Condition(
                f"not {name}.strip()", name, "non-blank", cost, lambda values: not str.strip(values[name])
            )
        for sign, bound, cost in _stated(message):
            yield _comparing(name, f"{optional}len({name})", _size, sign, bound, cost + USUAL)
    yield from _on_type(site, name, value, seen, message)


def _comparing(
    name: str, code: str, measure: Callable[[Any], Any], sign: str, bound: float, cost: float
) -> Condition:
    def holds(values: State) -> bool:
        return COMPARISONS[sign](measure(values[name]), bound)

    return Condition(f"{code} {sign} {bound}", name, f"{REQUIREMENTS[sign]} {bound}", cost, holds)


def _stated(message: str) -> Iterator[tuple[str, float, float]]:
    for phrase, sign, bound in PHRASES:
        if found := re.search(phrase, message.lower()):
            number = NUMBER.search(message, found.end())
            number = number or NUMBER.search(message)
            if bound is not None or number:
                yield sign, ast.literal_eval(number[0]) if bound is None and number else bound or 0, STATED
                return
    if len(numbers := NUMBER.findall(message)) == 2 and re.search("between|range|from", message):
        yield from (("<", ast.literal_eval(numbers[0]), USUAL), (">", ast.literal_eval(numbers[1]), USUAL))


def _bounds(value: float, seen: Sequence[float], message: str) -> Iterator[tuple[str, float, float]]:
    yield from _stated(message)
    yield "<", 0, USUAL
    # A test of a negative number asks for less than `<= 0`, and one of zero shows nothing of negatives.
    yield from (("==", 0, USUAL), ("<=", 0, USUAL + TIE_BREAK + USUAL * (value < 0)))
    if type(value) is int and value > 0 and value + 1 in seen:
        yield "<", value + 1, PLAUSIBLE
    if type(value) is int and value - 1 in seen:
        yield ">", value - 1, RARE


def _on_type(site: Site, name: str, value: Any, seen: Sequence[Any], message: str) -> Iterator[Condition]:
    """The types that the parameter is declared with, or else those that passing tests give it."""
    arguments = parameters(site.node) if isinstance(site.node, Function) else []
    declared = next((each.annotation for each, _ in arguments if each.arg == name), None)
    kinds = [declared.id] if isinstance(declared, ast.Name) else sorted({*map(_kind, seen)} - {"NoneType"})
    visible = visible_names(site.editor, site.node)
    if 0 < len(kinds) <= TYPES_LISTED and visible.issuperset(kinds) and value is not None:
        listed = kinds[0] if len(kinds) == 1 else f"({', '.join(kinds)})"
        cost = STATED if any(each in message.lower() for each in kinds) else USUAL
        code, requirement = f"not isinstance({name}, {listed})", f"of type {' or '.join(kinds)}"
        yield Condition(code, name, requirement, cost, lambda values: _kind(values[name]) not in kinds)
    if isinstance(value, bool):
        yield Condition(
            f"isinstance({name}, bool)",
            name,
            "other than a bool",
            PLAUSIBLE,
            lambda values: isinstance(values[name], bool),
        )


def _on_two(subjects: Sequence[str], values: State, message: str) -> Iterator[Condition]:
    for one, other in itertools.combinations(subjects, 2):
        cost = STATED if {one, other} <= set(re.findall(r"\w+", message)) else PLAUSIBLE
        if _is_number(values[one]) and _is_number(values[other]):
            for sign in (">", "<") if values[one] != values[other] else (">=", "=="):
                yield Condition(
                    f"{one} {sign} {other}",
                    one,
                    f"{REQUIREMENTS[sign]} {other}",
                    cost + USUAL * (sign != ">"),
                    _between(one, sign, other, lambda each: each),
                )
        elif (
            type(values[one]) is type(values[other]) is tuple and _size(values[one]) and _size(values[other])
        ):
            holds = _between(one, "!=", other, _size)
            yield Condition(f"len({one}) != len({other})", one, f"as long as {other}", cost, holds)


def _between(one: str, sign: str, other: str, measure: Callable[[Any], Any]) -> Callable[[State], bool]:
    return lambda values: COMPARISONS[sign](measure(values[one]), measure(values[other]))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _kind(value: Any) -> str:
    return str(value[0]) if type(value) is tuple else type(value).__name__


def _size(value: Any) -> int | None:
    if isinstance(value, str):
        return len(value)
    return int(value[1]) if type(value) is tuple and value[0] in SIZED else None
