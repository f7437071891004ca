"""The search, against a suite in memory."""

import random

import pytest

from memory import FILE, MemorySuite, digits, setting, setting_digits
from progfix.search.loop import Search

EVERY_DIGIT = {(line, value): 3 + value / 10 for line in (1, 2, 3) for value in range(1, 10)}


def searched(suite, *sources, until=lambda search: False, **options):
    made = setting(suite, *sources, **options)
    search = Search(made, suite.observe(made.original))
    while not until(search) and search.advance():
        pass
    return search


def found(search):
    return [digits(each.variant.texts[FILE]) for each in search.passing]


@pytest.mark.parametrize("seed", range(5))
def test_a_sources_candidates_are_tried_once_each_and_cheapest_first(seed):
    draw = random.Random(seed)
    costs = {edit: draw.uniform(3, 12) for edit in EVERY_DIGIT}
    suite = MemorySuite([lambda a, b, c: False])
    search = searched(suite, setting_digits(costs))
    order = sorted(costs, key=costs.get)
    assert suite.tried == [tuple(value * (at == line) for at in (1, 2, 3)) for line, value in order]
    assert search.effort.run == len(costs)


def test_a_dear_source_does_no_work_until_the_search_reaches_it():
    suite = MemorySuite([lambda a, b, c: a == 1])
    dear, cheap = setting_digits({(2, 5): 9.0}, start=9.0), setting_digits({(1, 1): 3.0})
    assert found(searched(suite, dear, cheap, until=lambda search: search.passing)) == [(1, 0, 0)]
    assert suite.tried == [(1, 0, 0)]


def test_partial_mends_are_built_on():
    suite = MemorySuite([lambda a, b, c: a == 4, lambda a, b, c: b == 7, lambda a, b, c: c == 2])
    search = searched(suite, setting_digits(EVERY_DIGIT), until=lambda search: search.passing)
    assert found(search) == [(4, 7, 2)]
    assert len(suite.tried) < 1000 / 4  # of every way to set three digits


def test_with_no_patch_the_best_partial_mend_is_kept():
    suite = MemorySuite([lambda a, b, c: a == 4, lambda a, b, c: b == 7, lambda a, b, c: False])
    search = searched(suite, setting_digits(EVERY_DIGIT))
    assert not search.passing
    assert digits(search.mends.best(1)[0].texts[FILE]) == (4, 7, 0)


def test_a_candidate_that_was_stopped_gets_another_chance_and_counts_once():
    suite = MemorySuite([lambda a, b, c: a == 4], slow=lambda a, b, c: a == 4)
    search = searched(suite, setting_digits({(1, 4): 3.0, (1, 5): 4.0}))
    assert found(search) == [(4, 0, 0)]
    assert suite.tried[:3] == [(4, 0, 0), (5, 0, 0), (4, 0, 0)]


def test_no_source_can_edit_a_line_that_is_closed():
    suite = MemorySuite([lambda a, b, c: a + b == 4])
    assert found(searched(suite, setting_digits(EVERY_DIGIT), lines="2")) == [(0, 4, 0)]
