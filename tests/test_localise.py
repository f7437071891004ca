"""The localiser's signals, on observations from real workers."""

import contextlib
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.core.variant import Variant
from progfix.localise import collisions, coverage, downticks, progress, ranking, regression, stalls
from progfix.localise.downticks import NaiveBayes
from progfix.localise.flow import liveness
from progfix.suites.opening import open_suite

PERIMETER = """\
def perimeter(a, b, c, d):
    front = a + b
    back = c + d
    half = front + back
    whole = 2 * half
    return whole
"""


@pytest.fixture
def observe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, function, inputs):
        (tmp_path / "prog.py").write_text(text)
        lines = [json.dumps({"args": each, "output": function(*each)}) for each in inputs]
        (tmp_path / "cases.jsonl").write_text("\n".join(lines))
        options = Options(jobs=1, timeout=0.3)
        with contextlib.closing(open_suite("prog.py", ["cases.jsonl"], options, Clock(60))) as suite:
            suite.baseline()
            return suite.observe(Variant({"prog.py": text}))

    return run


@pytest.fixture
def perimeter(observe):
    chance = random.Random(0)
    inputs = [[chance.randrange(100) for _ in range(4)] for _ in range(30)]
    return lambda old="", new="": observe(PERIMETER.replace(old, new), lambda *sides: 2 * sum(sides), inputs)


def dips(observation):
    return [point.line for point in progress.measure(observation).points if point.dip]


def test_a_correct_program_is_monotone(perimeter):
    measured = progress.measure(perimeter())
    assert measured.monotone
    assert [point.value for point in measured.points] == [1.0] * 6


def test_progress_dips_where_information_is_lost(perimeter):
    observation = perimeter("c + d", "c - d")
    assert dips(observation) == [3]
    assert ranking.rank(observation)[0].line == 3
    assert (
        len({each.score for each in ranking.rank(observation, ranking.OTHER_SIGNALS) if each.line > 1}) == 1
    )


def test_a_dead_store_is_no_dip(perimeter):
    observation = perimeter("front + back", "front + c + d")
    assert not observation.failing
    assert dips(observation) == []


def test_a_passing_program_dips_where_it_scrambles_what_it_had(perimeter):
    observation = perimeter("whole = 2 * half", "mixed = half ^ 0xAA\n    whole = 2 * (mixed ^ 0xAA)")
    assert not observation.failing
    assert dips(observation) == [5]


@pytest.mark.parametrize(
    ("new", "reason"),
    [("c - c", "`back` is 0 on every case"), ("b + a", "`back` only repeats `front` of line 2")],
)
def test_stalls(perimeter, new, reason):
    assert stalls.stalls(perimeter("c + d", new))["prog.py", 3] == (1.0, reason)
    assert not stalls.stalls(perimeter())


def test_equal_states_with_different_expected_results_prove_an_earlier_fault(observe):
    text = "def f(a, b):\n    total = a + b\n    size = total % 2\n    twice = size * 2\n    return twice\n"
    found = collisions.collisions(observe(text, lambda a, b: (a + b) // 2 * 2, [[1, 1], [2, 2], [3, 0]]))
    assert max(found, key=found.get) == ("prog.py", 3)
    assert ("prog.py", 4) not in found


def test_the_ranking_holds_every_line_that_a_failing_case_ran(observe):
    text = "def f(n):\n    if n < 0:\n        return 0\n    if n > 9:\n        return n - 1\n    return n\n"
    lines = ranking.rank(observe(text, lambda n: max(n, 0), [[-1], [3], [4], [12], [15]]))
    assert [each.line for each in lines] == [5, 4, 2, 1]
    assert lines[0].score == 1
    assert all(each.score > 0 for each in lines)


def test_an_exception_and_an_endless_loop_point_to_their_lines(observe):
    text = "def f(n):\n    m = n\n    k = 1 // n\n    return m\n"
    top = ranking.rank(observe(text, lambda n: n, [[0]]))[0]
    assert (top.line, top.reason) == (3, "ZeroDivisionError is raised here")
    text = "def f(n):\n    k = 0\n    while n:\n        k += 1\n    return k\n"
    assert {each.line for each in ranking.rank(observe(text, lambda n: n, [[2]]))[:2]} == {3, 4}


def test_values_of_any_kind_and_size_can_be_measured(observe):
    text = (
        "class Box:\n    pass\ndef f(n):\n    box = Box()\n    box.items = {n: [n] * n, 'x': None}\n"
        "    odd = [float('nan'), float('inf'), 10**400][n % 3]\n    huge = 1e200 * n\n"
        "    return [str(box.items), str(odd)[:3], huge]\n"
    )
    measured = progress.measure(observe(text, lambda n: ["é" * n, 1e300 * n], [[n] for n in range(20)]))
    assert measured.points
    assert all(0 <= point.value <= 1 for point in measured.points)


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("ochiai", 3 / 20**0.5),
        ("tarantula", 0.75 / 0.95),
        ("dstar", 0.75),
        ("op2", (3 - 2 / 11) / 4),
        ("jaccard", 0.5),
    ],
)
def test_coverage_formulas(name, score):
    formula = coverage.FORMULAS[name]
    assert formula(coverage.Counts(failed=3, passed=2, failing=4, passing=10)) == pytest.approx(score)
    assert formula(coverage.Counts(failed=4, passed=0, failing=4, passing=0)) == 1
    assert formula(coverage.Counts(failed=0, passed=0, failing=4, passing=0)) == 0


@pytest.mark.parametrize(
    ("rest", "live"),
    [
        ("return 0", False),
        ("x = 2\nreturn x", False),
        ("if a:\n    x = 2\nreturn x", True),
        ("for i in a:\n    x = i\nreturn x", True),
        ("for x in a:\n    pass\nreturn x", True),
        ("while a:\n    if a():\n        break\n    x = 2\nelse:\n    x = 3\nreturn x", True),
        ("try:\n    x = a()\nexcept OSError:\n    pass\nreturn x", True),
        ("try:\n    return a()\nfinally:\n    print(x)", True),
        ("with a:\n    x = a()\nreturn x", True),
        ("match a:\n    case 1:\n        x = 2\nreturn x", True),
        ("def g():\n    return x\nreturn g", True),
        ("return locals()", True),
        ("x += 1", True),
        ("return a\nprint(x)", False),
    ],
)
def test_liveness(rest, live):
    text = "def f(a):\n    x = 1\n" + "".join(f"    {line}\n" for line in rest.split("\n"))
    assert ("x" in liveness(text, 1)[2].after) is live


def test_a_value_for_the_next_round_of_a_loop_is_live():
    assert (
        "last" in liveness("def f(a):\n    for x in a:\n        print(last)\n        last = x\n", 1)[4].after
    )


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 6))
def test_least_squares_agrees_with_numpy(seed, width):
    chance = np.random.default_rng(seed)
    features = chance.normal(50, 10, (width, 30))
    target = features.sum(axis=0) + chance.normal(0, 5, 30)
    residual = np.linalg.lstsq(np.vstack([np.ones(30), features]).T, target, rcond=None)[1][0]
    repeated = [*features.tolist(), (2 * features[0]).tolist()]
    wanted = min(residual / (30 - width - 1) / target.var(ddof=1), 1)
    assert regression.least_squares(repeated, [target.tolist()]) == pytest.approx(wanted)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.lists(st.integers(1, 5), unique=True))
def test_naive_bayes_predicts_as_scikit_learn_does(seed, others):
    chance = np.random.default_rng(seed)
    columns = chance.poisson(2, (6, 600)).astype(float)
    labels = 2 * columns[:3].sum(axis=0).astype(int)  # with gaps, and with classes of one case
    columns[4], columns[5] = 7, columns[5] + 1e6
    used = [0, *others]
    theirs = GaussianNB().fit(columns[used, :500].T, labels[:500]).predict(columns[used, 500:].T)
    assert (NaiveBayes(columns[:, :500], labels[:500]).predict(columns[:, 500:], used) == theirs).all()


def test_the_downtick_rules():
    vector = [0.1, 0.3, 0.29, 0.25, 0.6, 0.2]
    assert downticks.first_downtick(vector) == 3
    assert downticks.largest_downtick(vector) == 5
    assert downticks.first_downtick([0.1, 0.09, 0.5]) is None


def test_the_rich_spectrum_holds_each_variable_as_it_stood_after_each_line(observe):
    text = "def f(a):\n    b = a * 2\n    a = 7 - b\n    return a\n"
    rich = downticks.rich_spectrum(observe(text, lambda a: a % 2, [[1], [2], [3], [4]]))
    assert [line for _, line in rich.places] == [1, 2, 3, 4]
    assert rich.columns[rich.used[1]].tolist() == [[1, 2, 3, 4], [2, 4, 6, 8]]
    assert rich.columns[rich.used[2]].tolist() == [[5, 3, 1, -1], [2, 4, 6, 8]]
    assert rich.labels.tolist() == [0, 1, 0, 1]
