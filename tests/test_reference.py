"""A reference exposes patches that only fit the cases, and lends small parts of itself."""

import contextlib

import pytest

from progfix.assess.reference import Reference
from progfix.core.clock import Clock
from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.suites.opening import open_suite
from support import added, write


@pytest.fixture
def differences(tmp_path, monkeypatch):
    """The cases on which the program is found to differ from the reference."""
    monkeypatch.chdir(tmp_path)

    def find(program, reference, cases):
        write(tmp_path, {"prog.py": program, "ref.py": reference, "cases.jsonl": cases})
        options = Options(jobs=1)
        with contextlib.closing(open_suite("prog.py", ["cases.jsonl"], options, Clock(120))) as suite:
            return Reference("ref.py", suite, options).disagreements(program)

    return find


def test_a_disagreement_is_small_and_holds_the_references_result(differences):
    found = differences("def f(a): return sum(set(a))\n", "def f(a): return sum(a)\n", [[[[40, 7, 19]], 66]])
    assert all(case.want == sum(case.payload[0][0]) for case in found)
    assert found[0].payload[0] == [[1, 1]]


@pytest.mark.parametrize("rare_in_program", [False, True])
def test_a_rare_branch_of_either_is_found(differences, rare_in_program):
    texts = ["def f(x): return x\n", "def f(x): return 0 if 7 * x == 86415 else x\n"]
    found = differences(*(texts[::-1] if rare_in_program else texts), [[[2], 2]])
    assert [case.payload[0] for case in found] == [[12345]]


def test_another_method_agrees_within_the_evident_constraints(differences):
    program = "import bisect\ndef f(a, x): return bisect.bisect_left(a, x)\n"
    reference = "def position(items, value):\n    return len([each for each in items if each < value])\n"
    assert (
        differences(program, reference, [[[[1, 4, 9, 12], 5], 2], [[[0, 3, 3, 7], 9], 4], [[[2, 8], 1], 0]])
        == []
    )


def test_inputs_that_the_reference_cannot_take_do_not_count(differences):
    reference = "def f(x):\n    while x == 4:\n        pass\n    return 12 // (x - 3)\n"
    program = "def f(x):\n    return 0 if x in (3, 4) else 12 // (x - 3)\n"
    assert differences(program, reference, [[[5], 6], [[1], -6]]) == []


def test_tuples_and_tolerance_are_judged_as_the_cases_judge_them(differences):
    program, reference = "def f(x): return [x * 0.1, x]\n", "def f(x): return x / 10, x\n"
    assert differences(program, reference, [[[3], [0.3, 3]]]) == []


def test_an_endless_run_and_a_missing_exception_are_disagreements(differences):
    endless = "def f(x):\n    while x == 9:\n        pass\n    return x\n"
    assert differences(endless, "def f(x): return x\n", [[[2], 2]])[0].payload[0] == [9]
    checked = "def f(x):\n    if x < 0:\n        raise ValueError\n    return x\n"
    cases = [[[2], 2], {"args": [-5], "raises": "ValueError"}]
    (found,) = differences(checked.replace("< 0", "< -1"), checked, cases)
    assert (found.payload[0], found.want) == ([-1], "ValueError")


@pytest.mark.parametrize(
    ("program", "reference", "case"),
    [
        ("def f(x): return min(x, 9)\n", "def g(y): return y\n", {"call": "f(2)", "output": 2}),
        ("class A:\n    def f(self, x): return min(x, 9)\n", "def g(y): return y\n", [[2], 2]),
        ("out = min(inputValue, 9)\n", "result = n\n", {"input": 2, "output": 2}),
        ("out = min(x, 9)\n", "from __future__ import annotations\nresult = n\n", {"input": 2, "output": 2}),
        ("print(min(int(input()), 9))\n", "print(input())\n", {"stdin": "2\n", "stdout": "2\n"}),
    ],
)
def test_every_form_works_under_other_names(differences, program, reference, case):
    assert int(differences(program, reference, [case])[0].want) > 9


def test_a_reference_must_pass_the_cases(differences):
    with pytest.raises(InputError, match=r"ref.py fails the case on line 2: f\(3\) gives 3, not 4"):
        differences("def f(x): return x\n", "def f(x): return x\n", [[[2], 2], [[3], 4]])


def test_repair_goes_on_until_the_reference_agrees(progfix, tmp_path):
    files = {
        "prog.py": "def area(w, h):\n    return w - h\n",
        "ref.py": "def size(a, b):\n    return sum(a for _ in range(b))\n",
        "cases.jsonl": [[[2, 2], 4]],
    }
    write(tmp_path, files)
    done = progfix("repair", "prog.py", "cases.jsonl", "--reference", "ref.py", "--no-borrow", cwd=tmp_path)
    assert added(done.stdout) == ["return w * h"]


def test_repair_borrows_an_expression_in_the_users_names(progfix, tmp_path):
    program = "def f(xs, m):\n    total = 0\n    for x in xs:\n        total += x\n    return total\n"
    reference = (
        "def g(vs, k):\n    t = 0\n    for v in vs:\n        t += pow(v, 3, k + 11) ^ 5\n    return t\n"
    )
    write(tmp_path, {"prog.py": program, "ref.py": reference, "cases.jsonl": [[[[2, 3], 1], 19]]})
    done = progfix("repair", "prog.py", "cases.jsonl", "--reference", "ref.py", cwd=tmp_path)
    assert added(done.stdout) == ["total += pow(x, 3, m + 11) ^ 5"]
