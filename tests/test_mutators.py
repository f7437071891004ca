import pytest

from progfix_mutators.engine import applicable
from progfix_mutators.registry import mutators
from progfix_mutators.source import Source

EXAMPLES = [
    pytest.param(mutator, example, id=f"{mutator.name}-{number}")
    for mutator in mutators()
    for number, example in enumerate(mutator.examples)
]


@pytest.mark.parametrize(("mutator", "example"), EXAMPLES)
def test_example(mutator, example):
    source = Source(example.before, example.facts)
    offered = {
        example.before[: each.start] + each.text + example.before[each.end :]
        for line in source.by_line
        for site, rule in applicable(source, line, mutator.tier)
        if rule is mutator
        for each in mutator.function(site, site.node)
        if each.cost < float("inf")
    } - {example.before}
    if example.after is None:
        assert not offered
    else:
        assert example.after in offered
