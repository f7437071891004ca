"""The search sees the program as Python does, and the program sees nothing of the search."""

import pytest

import progfix
from support import added, write
from trials import BUDGET, SUMS, opened, outcomes

pytestmark = pytest.mark.usefixtures("home", "booted")


def test_flaky_cases_are_set_aside_and_named(home):
    """The counter lies outside the scratch area, so the last case passes in every other run."""
    counter = home.with_name("counter")
    counter.touch()
    program = f"""def add(a, b):
    if a is None:
        with open({str(counter)!r}, "a") as file:
            file.write("x")
            return file.tell() % 2
    return a - b
"""
    write(home, {"prog.py": program, "cases.jsonl": [*SUMS, [[None, 0], 1]]})
    result = progfix.repair(
        "prog.py", "cases.jsonl", first=True, jobs=1, budget=BUDGET, allow_write=(counter,)
    )
    assert added(result.patch.diff) == ["return a + b"]
    assert result.cases == len(SUMS)
    assert any("flaky" in note and "cases.jsonl:6" in note for note in result.notes)


def test_the_hash_seed_and_the_random_seed_are_fixed(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    program = "import random\ndef f(): return [hash('a'), random.random()]"
    shown = {each.shown for _ in range(2) for each in outcomes(program, [[[], 0]] * 2)}
    assert len(shown) == 1


@pytest.mark.parametrize(
    ("program", "call"),
    [
        (
            "import dataclasses\n@dataclasses.dataclass\nclass A:\n    a: int\n"
            "    def add(self, b):\n        return self.a - b\n",
            "A({}).add({})",
        ),
        ("def add(a, b):\n    yield a - b\n", "next(add({}, {}))"),
        (
            "import enum\nclass Op(enum.Enum):\n    ADD = 1\n    def of(self, a, b):\n        return a - b\n",
            "Op.ADD.of({}, {}) * len(Op) * all('progfix' not in name for name in globals())",
        ),
        ("import functools\n@functools.cache\ndef add(a, b):\n    return a - b\n", "add({}, {})"),
    ],
    ids=["decorated class", "generator", "enum", "cache"],
)
def test_the_program_sees_nothing_of_the_search(home, program, call):
    cases = [{"call": call.format(*args), "output": total} for args, total in SUMS]
    write(home, {"prog.py": program, "cases.jsonl": cases})
    (line,) = added(progfix.repair("prog.py", "cases.jsonl", first=True, jobs=1, budget=BUDGET).patch.diff)
    assert line.endswith("a + b")


@pytest.mark.parametrize(
    ("program", "cases", "mended"),
    [
        (
            "def f(x):\n    match x:\n        case -2:\n            return 'low'\n    return 'other'\n",
            [[[x], "low" if x == -1 else "other"] for x in range(-3, 3)],
            ["case -1:", "match x - 1:"],
        ),
        (
            "def f(a, b, c):\n    return a * b + c\n",
            [[[a, b, c], a * (b + c)] for a, b, c in ((2, 3, 4), (5, 1, 7), (3, 8, 2), (4, 6, 9))],
            ["return a * (b + c)"],
        ),
    ],
    ids=["pattern", "parentheses"],
)
def test_edits_respect_the_grammar(home, program, cases, mended):
    write(home, {"prog.py": program, "cases.jsonl": cases})
    result = progfix.repair("prog.py", "cases.jsonl", jobs=1, budget=BUDGET)
    assert added(result.patch.diff)[0] in mended


def test_a_patch_that_passes_only_in_the_search_is_not_confirmed():
    """The search's step counter is in the code's names, and the final text has none."""
    from progfix.core.variant import Variant

    text = "def f():\n    return len(f.__code__.co_names) > 4\n"
    with opened(text, [[[], True]]) as suite:
        assert suite.baseline().failing == 0
        assert not suite.confirm(Variant({"prog.py": text}))
