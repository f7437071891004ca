"""The search, against a suite in memory."""

import random
from dataclasses import replace

import pytest

from memory import FILE, MemorySuite, digits, setting, setting_digits
from progfix.core.source import Entry
from progfix.core.variant import Candidate
from progfix.search.lanes import Node
from progfix.search.loop import Search
from progfix.search.partial import PartialMends
from progfix.worker.compare import RAISED_ELSEWHERE
from progfix.worker.verdicts import RAISED_LATER, Verdict
from progfix.worker.wire import RUN, WRONG
from progfix_mutators import Edit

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


@pytest.mark.parametrize(
    ("line", "stride", "leads"),
    [(2, RAISED_LATER, True), (2, RAISED_ELSEWHERE, False), (1, RAISED_LATER, False)],
)
def test_an_answer_goes_first_only_if_it_takes_the_run_on_from_a_line_not_yet_patched(line, stride, leads):
    def answer(at, digit):
        end = len("\n".join(original.texts[FILE].splitlines()[:at]))
        return Candidate(FILE, Edit(end - 1, end, digit, at, 3.0, "", "error"))

    suite = MemorySuite([lambda a, b, c: False])
    original = setting(suite).original
    variant = original.after(answer(1, "4"))
    node = Node(variant, observation=replace(suite.observe(variant), of_tests=True))
    verdict = Verdict(WRONG, RUN, gain=RAISED_LATER, behaviour=1, stride=stride)
    (child,) = PartialMends(original).children(node, [(Entry(3.0, answer(line, "7")), verdict)], traced=False)
    assert (child.node.lead > 0) == leads
