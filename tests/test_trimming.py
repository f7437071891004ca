"""A patch keeps only the edits that it needs."""

import pytest

from progfix.assess.trimming import trimmed
from progfix.search.loop import Finding
from projects import opened

SOURCE = "def double(n):\n    seen = set()\n    return n + 2 + len(seen - {n})\n"
TEST = "from calc import double\n\ndef test_double():\n    assert double(5) == 10\n"
IDLE = [("set()", "list(set())"), ("list(set())", "set(list(set()))")]


@pytest.mark.parametrize("place", range(3))
def test_needless_edits_that_build_on_each_other_go_together(tmp_path, place):
    with opened(tmp_path, {"calc.py": SOURCE, "test_calc.py": TEST}) as sample:
        variant = sample.variant
        for old, new in [*IDLE[:place], ("n + 2", "n * 2"), *IDLE[place:]]:
            variant = variant.after(sample.candidate(old, new, variant))
        found = trimmed(sample.suite, sample.suite.observe(sample.variant), Finding(variant, 3.0))
    assert (found.variant.texts["calc.py"], found.cost) == (SOURCE.replace("n + 2", "n * 2"), 1.0)
