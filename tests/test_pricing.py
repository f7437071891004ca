"""Which costs an edit gets: those fitted on projects, or an exercise's."""

import math

import pytest

from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.core.source import Context
from progfix.propose.pricing import Pricing
from progfix_mutators import ranker
from progfix_mutators.code.editing import Splice
from projects import DOUBLE, TEST_DOUBLE, opened


@pytest.mark.parametrize(
    ("more", "model"), [({}, ranker.cost), ({"sums/__init__.py": ""}, ranker.cost_in_run)]
)
def test_only_a_file_in_a_package_gets_the_corrections_for_projects(tmp_path, more, model):
    files = {"sums/calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE.replace("from calc", "from sums.calc")}
    with opened(tmp_path, files | more, "sums") as sample:
        observation = sample.suite.observe(sample.variant)
    context = Context(observation, {("sums/calc.py", 2): 0.0}, None, Options(), Clock(math.inf))
    price = Pricing(context).price({"mined template": 1.0}, [Splice("sums/calc.py", 28, 29, "*", 2)])
    assert ranker.cost(price.features) != pytest.approx(ranker.cost_in_run(price.features))
    assert price.total == pytest.approx(math.log1p(math.exp(model(price.features))))
