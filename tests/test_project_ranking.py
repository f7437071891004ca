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
