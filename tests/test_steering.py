"""Under pytest, conditions, guards and values that were left out are found."""

import re

import pytest

from progfix import api
from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.propose.mutators import SingleEdits
from progfix.propose.templates import templates
from progfix.worker.wire import PASSED
from projects import lay_out, opened

CONDITION = """
    class Gate:
        def __init__(self, banned):
            self.banned = banned

        def admit(self, name, age):
            if age >= 18:
                return "in"
            return "out" if self.banned is not None else "closed"
"""
TEST_CONDITION = """
    import pytest
    from calc import Gate

    @pytest.mark.parametrize(
        "name, age, word",
        [("al", 30, "in"), ("bo", 12, "out"), ("cy", 40, "out"), ("di", 18, "in"), ("ed", 55, "out")],
    )
    def test_admit(name, age, word):
        assert Gate({"cy", "ed"}).admit(name, age) == word
"""
GUARD = """
    def total(rows):
        amount = 0
        for row in rows:
            amount += row["price"]
        return amount
"""
TEST_GUARD = """
    from calc import total

    def test_plain():
        assert total([{"price": 2}, {"price": 3}]) == 5

    def test_gaps():
        assert total([None, {"price": 2}, None]) == 2
"""
VALUE = """
    def fare(miles, floor):
        return miles * 3
"""
TEST_VALUE = """
    import pytest
    from calc import fare

    @pytest.mark.parametrize("miles,floor,paid", [(5, 4, 15), (9, 7, 27), (1, 8, 8), (2, 9, 9), (4, 6, 12)])
    def test_fare(miles, floor, paid):
        assert fare(miles, floor) == paid
"""


def passing_texts(folder, program, tests):
    """Of the edits that add a test or a bound."""
    with opened(folder, {"calc.py": program, "test_calc.py": tests}, "calc.py") as sample:
        observation = sample.suite.observe(sample.variant)
        context = api.assemble(sample.suite, Options(), Clock(120)).context(observation)
        edits = (x.candidate for source in (SingleEdits, templates) for x in source(context).take(2000))
        candidates = [x for x in edits if re.search(r"extend_condition|add_guard|-> m(ax|in)\(", x.edit.rule)]
        verdicts = sample.suite.validate(observation, candidates, False, 1)
        passing = [
            each for each, verdict in zip(candidates, verdicts, strict=True) if verdict.status == PASSED
        ]
        return [sample.variant.after(each).texts["calc.py"] for each in passing]


@pytest.mark.parametrize(
    ("program", "tests", "mend"),
    [
        (CONDITION, TEST_CONDITION, "if age >= 18 and name not in self.banned:"),
        (
            CONDITION.replace("if age", "if adult := age"),
            TEST_CONDITION,
            "if (adult := age >= 18) and name not in self.banned:",
        ),
        (GUARD, TEST_GUARD, "        if row is None:\n            continue\n"),
        (VALUE, TEST_VALUE, "return max(floor, miles * 3)"),
    ],
    ids=["condition", "assigned condition", "guard", "value"],
)
def test_the_missing_code_is_found(tmp_path, program, tests, mend):
    found = passing_texts(tmp_path, program, tests)
    assert any(mend in each for each in found), found


def test_an_expected_value_never_becomes_the_result(tmp_path):
    tests = "from calc import fare\n\ndef test_fare():\n    assert fare(2, 5) == 77\n"
    assert passing_texts(tmp_path, VALUE, tests) == []


def test_probing_under_pytest_blames_the_condition_whose_other_branch_helps(tmp_path):
    lay_out(tmp_path, {"calc.py": CONDITION, "test_calc.py": TEST_CONDITION})
    first = api.locate("calc.py", root=tmp_path, method="probing", tree=False).ranking[0]
    assert (first.line, first.score) == (6, 1.0)
