"""New inputs keep the evident constraints of the given ones, and shrinking keeps them too."""

import ast
import os
import re
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from progfix.core.case import Case
from progfix.inputs.domain import Domain, trial_inputs
from progfix.inputs.forms import identity
from progfix.inputs.shrink import shrink


def args(*rows):
    return [Case(1, "args", "f", (list(row), {}), "json", 0) for row in rows]


def stdin(*texts):
    return [Case(1, "stdin", "", text, "stdout", "") for text in texts]


def calls(*texts):
    return [Case(1, "call", text, None, "json", 0) for text in texts]


def similar(cases, program="", count=150, seed=0):
    inputs, within = trial_inputs(cases, ast.parse(program), count * 3 // 2, seed)
    return inputs[:within]


ARGUMENTS = {
    "sorted": (args([[1, 4, 9, 12]], [[-3, 0, 0, 7]], [[2, 5]]), lambda a: a == sorted(a)),
    "positive": (args([3, 40], [1, 9], [17, 2]), lambda a, b: a > 0 < b),
    "non-empty": (args([[3, 1]], [[2]], [[5, 9, 5]]), len),
    "permutation": (args([[3, 1, 2]], [[2, 4, 1, 3]], [[1]]), lambda a: sorted(a) == [*range(1, len(a) + 1)]),
    "equal lengths": (
        args([[1, 2], [5, 3]], [[4], [4]], [[7, 1, 1], [0, 2, 9]]),
        lambda a, b: len(a) == len(b),
    ),
    "index": (args([[5, 1, 8], 2], [[4], 0], [[7, 1, 1, 3], 1]), lambda a, k: 0 <= k < len(a)),
    "alphabet": (args(["ACGT"], ["GGCATTA"], ["TTAC"]), lambda s: set(s) <= set("ACGT")),
    "vocabulary": (
        args(["one two one"], ["two three two three"], ["three one one two"]),
        lambda s: set(s.split(" ")) <= {"one", "two", "three"},
    ),
    "date": (
        args(["2021-03-09"], ["1999-12-31"], ["2004-07-15"]),
        lambda s: re.fullmatch(r"\d{4}-\d\d-\d\d", s),
    ),
    "table": (
        args([[[1, 2], [3, 4], [0, 0]]], [[[5, 1, 7], [2, 2, 8]]], [[[9]]]),
        lambda rows: len(set(map(len, rows))) == 1,
    ),
    "record": (
        args([{"name": "Ann", "age": 31}], [{"name": "Bo", "age": 4}]),
        lambda r: r.keys() == {"name", "age"} and type(r["name"]) is str and r["age"] > 0,
    ),
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_arguments_keep_their_constraints(name):
    cases, holds = ARGUMENTS[name]
    found = similar(cases)
    assert len(found) >= 25
    assert [case.payload for case in found if not holds(*case.payload[0])] == []


def numbers(line):
    return [int(word) for word in line.split()]


LAYOUTS = {
    "count and list": (
        stdin("3 9\n5 1 4\n", "1 2\n7\n"),
        lambda head, items: numbers(head)[0] == len(items.split()),
    ),
    "one example": (stdin("3\n5 1 4\n"), lambda head, items: int(head) == len(items.split())),
    "count and word": (
        stdin("3\n101\n", "5\n11010\n"),
        lambda n, s: int(n) == len(s) and set(s) <= set("01"),
    ),
    "grid": (
        stdin("2 3\n#..\n.#.\n", "3 2\n..\n#.\n##\n", "1 4\n.#..\n"),
        lambda head, *rows: [len(rows), *set(map(len, rows))] == numbers(head),
    ),
    "edges": (
        stdin("3 2\n1 2\n2 3\n", "5 3\n1 5\n2 4\n3 4\n", "4 1\n2 4\n"),
        lambda head, *rows: (
            len(rows) == numbers(head)[1] and all(max(numbers(row)) <= numbers(head)[0] for row in rows)
        ),
    ),
    "queries": (
        stdin("3\n1 5\n2\n1 7\n", "4\n1 2\n1 9\n2\n2\n"),
        lambda n, *rows: int(n) == len(rows) and all(re.fullmatch(r"1 \d+|2", row) for row in rows),
    ),
    "a count on the same line": (
        stdin("3 5 1 4\n", "2 7 9\n"),
        lambda line: numbers(line)[0] == len(line.split()) - 1,
    ),
    "one example of several tests": (
        stdin("2\n3\n1 2 3\n2\n5 6\n"),
        lambda t, *rows: (
            [int(t), *map(int, rows[::2])] == [len(rows) / 2, *(len(r.split()) for r in rows[1::2])]
        ),
    ),
    "several tests": (
        stdin("2\n3\n1 2 3\n2\n5 6\n", "1\n4\n9 8 7 1\n"),
        lambda t, *rows: [int(n) for n in rows[::2]] == [len(r.split()) for r in rows[1::2]] != [] and int(t),
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_standard_input_keeps_its_layout(name):
    cases, holds = LAYOUTS[name]
    found = similar(cases)
    assert len(found) >= 50
    assert [case.payload for case in found if not holds(*case.payload.splitlines())] == []


def test_calls_are_spread_over_their_functions_and_keep_their_types():
    found = similar(calls("low(3, (1, 5, 9))", "low(8, (2,))", "Box('é').put([4, 1], at=2)"), count=40)
    lows = [ast.literal_eval(case.target[3:]) for case in found if case.target.startswith("low(")]
    assert 15 <= len(lows) <= 25
    assert all(type(x) is int and type(items) is tuple for x, items in lows)
    boxes = [case for case in found if re.fullmatch(r"Box\('.+'\)\.put\(\[.*\], at=\d+\)", case.target)]
    assert len(boxes) == 40 - len(lows)


def test_constants_their_neighbours_and_ties_are_tried():
    rows = [case.payload[0] for case in similar(args([3, 8], [20, 5]), "def f(a, b): return a > 365", 400)]
    assert {364, 365, 366} <= {a for a, _ in rows}
    assert any(a == b for a, b in rows)


def test_hints_supply_what_the_cases_do_not_show():
    program = "def f(words: list[str], limit: int | None): ..."
    rows = [case.payload[0] for case in similar(args([[], 3]), program)]
    assert {type(word) for words, _ in rows for word in words} == {str}
    assert {type(limit) for _, limit in rows} == {int, type(None)}


def test_an_input_that_must_raise_is_not_imitated():
    cases = [*args([4], [9]), Case(3, "args", "f", ([-1], {}), "raises", "ValueError")]
    assert min(case.payload[0][0] for case in similar(cases)) > 0


def test_inputs_do_not_depend_on_the_hash_seed():
    script = (
        "import ast; from progfix.core.case import Case; from progfix.inputs.domain import trial_inputs\n"
        "cases = [Case(1, 'call', t, None, 'json', 0) "
        "for t in (\"f({'a', 'bc', 'd'}, 'xy z')\", 'f({\"e\"}, \"\")')]\n"
        "print([case.target for case in trial_inputs(cases, ast.parse(''), 50, 1)[0]])"
    )
    runs = {
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(runs) == 1


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text("ab (),-01.\né", max_size=8)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text("abc", max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)
LITERALS = st.recursive(
    st.integers(-3, 9)
    | st.text("ab", max_size=3)
    | st.sets(st.integers(0, 5) | st.tuples(st.integers(0, 3))),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(st.integers(0, 3), inner)
    ),
    max_leaves=6,
)
CASES = st.one_of(
    st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=6).map(lambda rows: args(*rows)),
    st.lists(st.text("0123 \n\n-ab", max_size=14), min_size=1, max_size=5).map(lambda texts: stdin(*texts)),
    st.lists(st.tuples(LITERALS, LITERALS), min_size=1, max_size=5).map(
        lambda r: calls(*(f"f{x}" for x in r))
    ),
)


@mock.patch("progfix.inputs.shrink.CHANGES_DRAWN", 100)  # how small it gets is not at issue
@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(CASES)
def test_any_cases_give_new_distinct_inputs_that_can_be_shrunk(cases):
    found = similar(cases, count=20)
    keys = [identity(case) for case in found]
    assert len(set(keys)) == len(keys) <= 20
    assert set(keys).isdisjoint(map(identity, cases))
    assert keys == [identity(case) for case in similar(cases, count=20)]
    for case in found[-1:]:
        assert shrink(Domain(cases, None, 0), case, lambda batch: [False] * len(batch)) is case
        small = shrink(Domain(cases, None, 0), case, lambda batch: [True] * len(batch), rounds=2)
        assert small is case or (identity(small) != identity(case) and small.target[:1] == case.target[:1])


def test_shrinking_keeps_the_property_and_the_order():
    like = ARGUMENTS["sorted"][0]
    (case,) = args([[-40, 3, 17, 17, 52, 88, 140, 141, 900]])
    small = shrink(
        Domain(like, None, 0),
        case,
        lambda batch: [len(set(x.payload[0][0])) < len(x.payload[0][0]) for x in batch],
        rounds=4,
    )
    (items,) = small.payload[0]
    assert len(items) == 2 and items[0] == items[1] and abs(items[0]) < 3


def test_shrinking_keeps_a_count_true():
    like = LAYOUTS["count and list"][0]
    (case,) = stdin("6 30\n12 7 99 4 18 5\n")
    small = shrink(
        Domain(like, None, 0), case, lambda batch: ["99" in each.payload for each in batch], rounds=4
    )
    assert small.payload == "1 1\n99\n"
