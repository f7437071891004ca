"""Enumerate small expressions bottom-up, keeping one for each distinct vector of values."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

NUMBER, TRUTH, TEXT, ITEMS, RECORDS, OTHER = "number", "truth", "text", "items", "records", "other"
LARGEST_SIZE = 8
LONGEST_VALUE = 200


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
    """Terms by growing size, until so many have been evaluated."""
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
