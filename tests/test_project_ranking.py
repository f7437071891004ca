"""Under pytest, lines that coverage cannot tell apart are ranked by what the failing test says."""

import pytest

from progfix.localise import ranking
from projects import opened

STEPS = """
    def prepare(order):
        country = order["country"].upper()
        postcode = order["postcode"].strip()
        currency = order["currency"].lower()
        label = "To: " + country
        stamp = "Payed " + currency
        return {"label": label, "code": postcode, "stamp": stamp}
"""
CALL = "from steps import prepare\n\nORDER = dict(country='uk', postcode='n1 ', currency='GBP')\n\n"


def first(folder, test):
    with opened(folder, {"steps.py": STEPS, "test_a.py": CALL + test}, "steps.py", "test_a.py") as sample:
        return ranking.rank(sample.suite.observe(sample.variant))[0]


@pytest.mark.parametrize(
    ("test", "line"),
    [
        ("def test_a():\n    '''A postcode is stripped.'''\n    assert 'N1' in prepare(ORDER).values()", 3),
        ("def test_b():\n    assert [*prepare(ORDER).values()][2] == 'Paid gbp'", 6),
    ],
)
def test_the_test_points_to_a_line(tmp_path, test, line):
    found = first(tmp_path, test)
    assert found.line == line


def test_a_module_that_lacks_what_the_test_imports_comes_first(tmp_path):
    files = {
        "shop/__init__.py": "from shop import prices, rates\n",
        "shop/prices.py": "PRICES = {'tea': 3, 'reduced tea': 2}\n",
        "shop/rates.py": "STANDARD = 20\n",
        "test_a.py": "from shop.rates import REDUCED\n\ndef test_a():\n    assert REDUCED",
    }
    with opened(tmp_path, files, "shop", "test_a.py") as sample:
        found = ranking.rank(sample.suite.observe(sample.variant))[0]
    assert (found.file, found.line) == ("shop/rates.py", 1)
    assert found.reason == "its module has no `REDUCED`, which the test asks for"


def test_a_test_that_is_slow_only_under_the_tracer_keeps_its_own_failure(tmp_path):
    source = """
        import sys

        def total(n):
            while sys._getframe().f_trace and n:
                sum(range(10**6))
            return [][n]
    """
    files = {"calc.py": source, "test_a.py": "from calc import total\n\ndef test_a():\n    assert total(1)"}
    with opened(tmp_path, files, "calc.py", "test_a.py") as sample:
        (outcome,) = sample.suite.observe(sample.variant).failing
    assert outcome.shown.startswith("IndexError")
    assert 4 in outcome.traces["calc.py"].visits
