"""Every form of case, every rule of comparison, and the choice of what a case calls."""

import pytest

import progfix
from progfix.core.errors import InputError
from support import added, write
from trials import BUDGET, SLIP, SUMS, failures, opened, outcomes

pytestmark = pytest.mark.usefixtures("home")

AREA = "def area(w, h, scale=1):\n    if w < 0:\n        raise ValueError(w)\n    return (w + h) * scale\n"
SIDES = ((3, 4), (2, 5), (7, 3), (6, 6), (1, 9))
FORMS = {
    "args": (AREA, [{"args": [w, h], "kwargs": {"scale": 2}, "output": 2 * w * h} for w, h in SIDES]),
    "pair": (AREA, [[[w, h], w * h] for w, h in SIDES]),
    "call": (AREA, [{"call": f"(area({w}, {h}),)", "output_py": f"({w * h},)"} for w, h in SIDES]),
    "input": (AREA, [{"input": [w, h], "expected": w * h} for w, h in SIDES]),
    "method": (
        "class Shape:\n    def area(self, w, h):\n        return w + h\n",
        [[[w, h], w * h] for w, h in SIDES],
    ),
    "coroutine": ("async def area(w, h):\n    return w + h\n", [[[w, h], w * h] for w, h in SIDES]),
    "variable": (
        "w, h = inputValue\narea = w + h\n",
        [{"input": [w, h], "output": w * h} for w, h in SIDES],
    ),
    "stdin": (
        "w, h = map(int, input().split())\nprint(w + h)\n",
        [{"stdin": f"{w} {h}\n", "stdout": f"{w * h}\n"} for w, h in SIDES],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_repaired(home, either_worker, form):
    write(home, dict(zip(("prog.py", "cases.jsonl"), FORMS[form], strict=True)))
    result = progfix.repair("prog.py", "cases.jsonl", first=True, jobs=1, budget=BUDGET)
    assert result.failing == len(SIDES)  # so repair works when no case passes
    (line,) = added(result.patch.diff)
    assert "w * h" in line


PRELUDE = """
import collections, dataclasses, decimal, enum, fractions, itertools
import numpy as np

class Liar:
    __eq__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __hash__ = lambda self: hash(1)

def lying(base, *args):
    methods = {"__eq__": Liar.__eq__, "__ne__": Liar.__ne__, "__hash__": Liar.__hash__}
    return type("Lying", (base,), methods)(*args)

class Pair:
    __eq__ = lambda self, other: other == (1, 2)

class Colour(enum.IntEnum):
    RED = 1

async def later(value):
    return value

async def stream():
    for number in itertools.count():
        if number == 2:
            return
        yield number

def fail(error):
    raise error
"""
NAN = float("nan")
# The expression, the key, what the case expects, and whether that matches.
COMPARISONS = [
    ("(1, (2, 3))", "output", [1, [2, 3]], True),
    ("range(3)", "output", [0, 1, 2], True),
    ("[range(2), map(abs, [-1])]", "output", [[0, 1], [1]], True),
    ("(n for n in (1, 2))", "output", [1, 2], True),
    ("iter([1, 2, 3])", "output", [1, 2], False),
    ("itertools.count()", "output", [0, 1], False),
    ("[itertools.count()]", "output", [[0, 1]], False),
    ("np.arange(4).reshape(2, 2)", "output", [[0, 1], [2, 3]], True),
    ("np.array([1, 1])", "output", 1, False),
    ("np.float32(0.5)", "output", 0.5, True),
    ("'ab'", "output", ["a", "b"], False),
    ("{1: 'a', None: 2, 1.5: 3, False: 4}", "output", {"1": "a", "null": 2, "1.5": 3, "false": 4}, True),
    ("{np.int64(1): 0, Colour.RED + 1: 0}", "output", {"1": 0, "2": 0}, True),
    ("{Colour.RED: 0}", "output", {"1": 0}, True),
    ("{1: 'a', '1': 'a'}", "output", {"1": "a"}, False),
    ("collections.Counter('aab')", "output", {"b": 1, "a": 2}, True),
    ("{(1, 2), (0.1 + 0.2,)}", "output", [[0.3], [1, 2]], True),
    ("{1, 2}", "output", [1, 1], False),
    ("1.0000005", "output", 1.0, True),
    ("1.000002", "output", 1.0, False),
    ("[5e-10]", "output", [0], True),
    ("2e-9", "output", 0.0, False),
    ("float('nan')", "output", NAN, True),
    ("[0.0]", "output", [NAN], False),
    ("float('inf')", "output", 1e308, False),
    ("10 ** 20 + 1", "output", 10**20, False),
    ("10 ** 400", "output", 1.0, False),
    ("fractions.Fraction(1, 3)", "output", 0.3333333, True),
    ("decimal.Decimal(10 ** 20 + 1)", "output", 10**20, False),
    ("'1'", "output", 1, False),
    ("None", "output", None, True),
    ("0", "output", None, False),
    ("later(3)", "output", 3, True),
    ("stream()", "output", [0, 1], True),
    ("(3, {1: 'a'})", "output_py", "(3, {1: 'a'})", True),
    ("[3]", "output_py", "(3,)", False),
    ("{'1': 0}", "output_py", "{1: 0}", False),
    ("frozenset({(1, 2)})", "output_py", "{(1, 2)}", True),
    ("(b'a', 1j, float('nan'))", "output_py", "(b'a', 1j, nan)", True),
    ("Pair()", "output_py", "(1, 2)", True),
    ("fail(KeyError(1))", "raises", "LookupError", True),
    ("fail(decimal.InvalidOperation())", "raises", "decimal.InvalidOperation", True),
    ("(fail(ValueError()) for _ in 'x')", "raises", "ValueError", True),
    ("fail(TypeError())", "raises", "ValueError", False),
    ("ValueError()", "raises", "ValueError", False),
    *(("Liar()", "output", want, False) for want in (1, "a", None, [1], {"a": 1})),
    *(("Liar()", "output_py", want, False) for want in ("1", "1.5", "None", "(1,)", "{1}", "True")),
    ("[Liar()]", "output_py", "[1]", False),
    ("{Liar()}", "output_py", "{1}", False),
    ("{Liar()}", "output", [1], False),
    ("{Liar(): 0}", "output_py", "{1: 0}", False),
    ("{lying(int, 2): 0}", "output_py", "{1: 0}", False),
    ("lying(int, 2)", "output", 1, False),
    ("lying(str, 'b')", "output", "a", False),
    ("lying(list)", "output_py", "[1]", False),
    ("lying(fractions.Fraction, 2)", "output", 1, False),
]


def test_comparison_rules():
    cases = [
        {"call": f"({call}) # {number}", key: want} for number, (call, key, want, _) in enumerate(COMPARISONS)
    ]
    found = outcomes(PRELUDE, cases)
    assert [
        (row, each.shown) for row, each in zip(COMPARISONS, found, strict=True) if each.passed != row[3]
    ] == []


def test_tolerance_can_be_set():
    cases = [[[1.009], 1], [[1.02], 1]]
    assert [each.passed for each in outcomes("def f(x): return x", cases, tolerance=0.01)] == [True, False]


@pytest.mark.parametrize(("program", "allowed"), [("{x}", True), ("[x]", False)])
def test_a_set_matches_only_where_the_program_returns_sets(program, allowed):
    with opened(f"def f(x): return {program}", [[[1], [2, 1]]]) as suite:
        suite.baseline()
        (outcome,) = suite.probe("def f(x): return {x, 2}", suite.cases, 1000)
    assert outcome.passed == allowed


def test_each_case_gets_fresh_arguments_and_state():
    program = """
import functools
seen = []

@functools.lru_cache
def counted():
    seen.append(0)

class Box:
    count = 0

def f(items, default=[]):
    counted()
    Box.count += 1
    items.append(0)
    default.append(0)
    return [len(items), len(default), len(seen), Box.count]
"""
    with opened(program, [[[[7]], [2, 1, 1, 1]]]) as suite:
        assert all(each.passed for each in suite.probe(program, suite.cases * 3, 1000))


HELPED = "def double(x): return 2 * x\ndef main(x): return double(x) + 1\n"
TWO = "def one(x): return 1\ndef two(x): return 2\n"
# The program, a case that it passes, and any options.
ENTRIES = {
    "the function that others serve": (HELPED, [[1], 3], {}),
    "a recursive one": ("def g(x): return x\ndef f(x): return f(x - 1) if x else g(5)\n", [[1], 5], {}),
    "a demonstration calls it": ("def f(x): return x\ndef main(): print(f(1))\n", [[4], 4], {}),
    "the case's function": (TWO, {"args": [0], "function": "two", "output": 2}, {}),
    "the flag comes first": (TWO, {"args": [0], "function": "two", "output": 1}, {"function": "one"}),
    "only keywords": ("def f(*, n): return n", {"kwargs": {"n": 2}, "output": 2}, {}),
    "the one public method": (
        "class A:\n def __init__(self): self.n = 1\n def _no(self, x): pass\n"
        " @property\n def size(self): pass\n def add(self, x): return x + self.n\n",
        [[1], 2],
        {},
    ),
    "a static method": ("class A:\n @staticmethod\n def f(x): return x\n", {"input": [1], "output": [1]}, {}),
    "a function with a helper class": (
        "class Box:\n def get(self, x): return x\n def unused(self, x): pass\n"
        "def f(x): return Box().get(x)\n",
        [[1], 1],
        {},
    ),
    "a lambda": ("f = lambda x: -x", {"input": 1, "output": -1}, {"function": "f"}),
    "input goes whole": ("def f(xs): return len(xs)", {"input": [5, 6], "output": 2}, {}),
    "input is spread": ("def f(a, b): return a - b", {"input": [5, 1], "output": 4}, {}),
    "input is spread by key": ("def f(a, b): return a - b", {"input": {"b": 1, "a": 5}, "output": 4}, {}),
    "a slip in a demonstration": (
        "def f(x): return x\nif __name__ == '__main__':\n    print(f(exmaple))\n",
        {"input": 1, "output": 1},
        {},
    ),
    "a slip in a function": ("def f(x): return x or totl\n", {"input": 1, "output": 1}, {}),
    "any undefined name": ("size = len(word)", {"input": "abc", "output": 3}, {}),
    "an object as one value": ("n = len(inputValue)", {"input": {"a": 1}, "output": 1}, {}),
    "several names": ("d = a - b", {"input": {"a": 5, "b": 1}, "output": 4}, {}),
    "a name that a function reads": ("def f(): return n + 1\nr = f()\n", {"input": 1, "output": 2}, {}),
    "beside a star import": ("from math import *\nr = floor(pi * n)\n", {"input": 2, "output": 6}, {}),
    "a name that is set again": (
        "inputValue = inputValue + 1\nr = inputValue\n",
        {"input": 1, "output": 2},
        {},
    ),
    "a result from a loop": (
        "t = 0\nfor x in xs:\n    t += x\nprint(t)\n",
        {"input": [1, 2], "output": 3},
        {},
    ),
    "the result flag": ("a = n + 1\nb = n + 2\n", {"input": 1, "output": 2}, {"result": "a"}),
}


@pytest.mark.parametrize("kind", ENTRIES)
def test_what_a_case_calls(kind):
    program, case, options = ENTRIES[kind]
    assert failures(program, [case], **options) == []


@pytest.mark.parametrize(
    ("program", "case", "options", "message"),
    [
        (TWO, [[0], 1], {}, "cases.jsonl:1: it is unclear which function to call: one, two; .*--function"),
        (TWO, [[0], 1], {"function": "three"}, "no function named three; it has one, two"),
        ("x = 1", [[0], 1], {}, "defines no function"),
        (SLIP, {"input": 3, "output": 1}, {}, "array of the 2 arguments of add"),
        ("x = input()", {"input": 3, "output": 1}, {}, 'did you mean "stdin"'),
        ("x = a + b", {"input": 3, "output": 1}, {}, "reads a, b; .* an object"),
        ("print(n)", {"input": 3, "output": 1}, {}, "--result"),
        ("x = n", {"input": 3, "output": 1}, {"result": "y"}, "never sets y"),
        ("<<<<<<< HEAD\na = 1\n=======\n", [[0], 1], {}, "prog.py:1: .*does not parse: invalid syntax"),
        ("x = 1\nreturn x\n", [[0], 1], {}, "prog.py:2: .*'return' outside function"),
    ],
)
def test_what_cannot_be_called_is_explained(program, case, options, message):
    with pytest.raises(InputError, match=message), opened(program, [case], **options):
        pass


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([[1, 2], 3], {"input": [1, 2], "output_py": "4"}),
        ({"kwargs": {"a": 1, "b": 2}, "output": 3}, {"kwargs": {"b": 2, "a": 1}, "raises": "TypeError"}),
        ({"args": [1, 2], "raises": "KeyError"}, {"args": [1, 2], "raises": "TypeError"}),
    ],
)
def test_contradictions_name_both_lines(first, second):
    with (
        pytest.raises(InputError, match="lines 1 and 3 have the same input"),
        opened(SLIP, [first, SUMS[0], second]),
    ):
        pass


def test_two_spellings_of_one_result_are_no_contradiction():
    cases = [[[1], [0.3]], {"args": [1], "output_py": "(0.30000000000000004,)"}, [[1.0], [0.3]]]
    cases += [{"args": [""], "raises": "TypeError"}, {"args": [""], "raises": "Exception"}]
    assert failures("def f(x): return (x * 0.3,)", cases) == []
