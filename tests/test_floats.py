"""Floats are held to the digits that a case writes, in every format."""

import random
from pathlib import Path

import pytest

import progfix
from progfix.core.case import Case
from progfix.inputs.answers import Answers
from progfix.inputs.read import cases_in
from progfix.worker.compare import Matcher
from support import added, write

FORMATS = {
    "c.jsonl": '{{"args": [1234567.500000], "output": [{}]}}',
    "pair.jsonl": "[[1], [{}]]\n[[2], 0]",
    "py.jsonl": '{{"args": [1], "output_py": "[{}]"}}',
    "c.yaml": "- {{output: [{}], args: [1234567.500000]}}",
    "c.csv": "x,expected\n1234567.500000,[{}]",
}


def matches(name, written, got, tolerance=None):
    case = cases_in(FORMATS[name].format(written), Path(name))[0]
    matcher = Matcher(tolerance, sets_as_arrays=False)
    matcher.places = case.places or {}
    return matcher.same([got], case.want, case.expects == "json")


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("written", "near", "far"),
    [
        ("3.313e-19", 3.3130001e-19, 1.3e-48),
        ("3.313e-19", 3.313e-19, 0),
        ("1234567.89", 1234567.894, 1234567.9),
        ("1234567.5", 1234567.54, 1234567.56),
        ("-1234567.50", -1234567.504, -1234567.51),
        ("5e14", 5.000004e14, 5.00001e14),
        ("5000000", 5000000.4, 5000001.0),
        ("0.3333333333333333", 0.3333333334, 0.33333334),
        ("0.5", 0.5000004, 0.500001),
        ("0.0", -9e-10, 2e-9),
        ("1.0e308", 1e308, float("inf")),
    ],
)
def test_the_written_digits_decide(name, written, near, far):
    assert (matches(name, written, near), matches(name, written, far)) == (True, False)


def test_a_result_matches_itself_rounded_to_seven_digits_or_more():
    draw = random.Random(0)
    for _ in range(500):
        value, digits = draw.uniform(-10, 10) * 10.0 ** draw.randint(-40, 40), draw.randint(6, 16)
        assert matches("c.jsonl", f"{value:.{digits}e}", value)
        assert not matches("c.jsonl", f"{value:.{digits}e}", value * (1 + 3e-6))


def test_a_given_tolerance_ignores_the_digits_but_not_the_size():
    assert matches("c.jsonl", "3.14159265", 3.1416, tolerance=1e-3)
    assert not matches("c.jsonl", "3e-19", 1e-48, tolerance=1e-3)


@pytest.mark.usefixtures("home")
def test_tiny_results_are_repaired():
    cases = [[[5e14], 3.313e-19], [[1e15], 6.626e-19], [[2e14], 1.3252e-19]]
    write(Path(), {"p.py": "def energy(f):\n    return 6.626e-34 / f\n", "c.jsonl": cases})
    assert added(progfix.repair("p.py", "c.jsonl", first=True).patch.diff) == ["return 6.626e-34 * f"]


def test_rounding_error_is_asked_of_no_program():
    def answered(usual):
        like = [Case(1, "args", "f", ([n], {}), "json", n * usual) for n in (1, 2, 3)]
        return Answers(like).answered(like[0], 5.55e-17)

    assert answered(1.5) is None
    assert answered(1e-19).want == 5.55e-17
