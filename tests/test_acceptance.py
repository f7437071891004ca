"""Which passing patch is proposed, against a suite in memory."""

from memory import FILE, WIDTH, MemorySuite, digits, setting, setting_digits
from progfix.assess.rivals import Rivals
from progfix.core.results import Progress, ProgressPoint
from progfix.core.variant import Candidate
from progfix.repairing import Repair
from progfix.report.text import summary
from progfix.search.loop import Finding
from progfix_mutators import Edit
from support import added

SUMS = [lambda a, b, c: a + b == 4] * 3


def repair(suite, costs, **options):
    return Repair(setting(suite, setting_digits(costs), **options), suite.baseline(), lambda _: None).run()


def dipping(monkeypatch, line):
    def measure(observation):
        dip = line in observation.variant.texts["digits.py"].splitlines()
        return Progress((ProgressPoint("digits.py", 1, 0.5, dip),))

    monkeypatch.setattr("progfix.assess.rivals.measure", measure)


def test_the_likeliest_patch_is_confirmed_and_the_others_are_alternatives():
    suite = MemorySuite(SUMS)
    result = repair(suite, {(1, 4): 5.0, (2, 4): 2.0, (3, 4): 3.0})
    assert added(result.patch.diff) == ["b = 4"]
    assert [added(each.diff) for each in result.alternatives] == [["a = 4"]]
    assert suite.confirmed == [(0, 4, 0)]


def test_a_patch_that_fails_its_confirmation_gives_way_to_the_next():
    result = repair(MemorySuite(SUMS, unconfirmed=[(0, 4, 0)]), {(1, 4): 3.0, (2, 4): 2.5})
    assert added(result.patch.diff) == ["a = 4"]
    assert not result.alternatives


def test_an_edit_that_a_patch_does_not_need_is_dropped():
    cases = [lambda a, b, c: a == 1 or c == 3, lambda a, b, c: b == 2 and (a == 1 or c == 3)]
    result = repair(MemorySuite(cases), {(1, 1): 2.5, (2, 2): 2.5, (3, 9): 0.1}, doubtful=True)
    assert [added(each.diff) for each in (result.patch, *result.alternatives)] == [["a = 1", "b = 2"]]


def test_even_in_haste_an_edit_that_a_patch_does_not_need_is_dropped():
    suite = MemorySuite(SUMS)
    variant = original = setting(suite).original
    for line, digit in ((1, "4"), (3, "9")):
        at = line * WIDTH - 2
        variant = variant.after(Candidate(FILE, Edit(at, at + 1, digit, line, 2.0, "", rule="digit")))
    rivals = Rivals(suite, suite.observe(original), seed=0)
    rivals.weigh_in_haste([Finding(variant, 4.0)])
    assert [digits(each.text) for each in rivals.ranked] == [(4, 0, 0)]


def test_a_far_fetched_patch_is_withheld_unless_asked_for():
    result = repair(MemorySuite(SUMS[:1]), {(1, 4): 25.0}, budget=60)
    assert (result.status, result.patch, result.stopped) == ("not_repaired", None, "exhausted")
    assert "was withheld" in summary(result)
    anyway = repair(MemorySuite(SUMS[:1]), {(1, 4): 25.0}, budget=60, doubtful=True)
    assert (added(anyway.patch.diff), anyway.confidence) == (["a = 4"], "low")


def test_a_monotone_patch_goes_before_a_likelier_one_that_dips(monkeypatch):
    dipping(monkeypatch, "a = 4")
    assert added(repair(MemorySuite(SUMS), {(1, 4): 2.5, (2, 4): 3.0}).patch.diff) == ["b = 4"]


def test_a_patch_that_dips_is_flagged_and_can_be_refused(monkeypatch):
    dipping(monkeypatch, "a = 4")
    assert "not monotone" in summary(repair(MemorySuite(SUMS), {(1, 4): 2.5}))
    strict = repair(MemorySuite(SUMS), {(1, 4): 2.5}, require_monotone=True)
    assert strict.patch is None
    assert [added(each.diff) for each in strict.alternatives] == [["a = 4"]]


def test_with_no_budget_the_search_ends_when_only_long_shots_are_left():
    suite = MemorySuite(SUMS)
    result = repair(suite, {(1, 3): 3.0, (1, 4): 25.0})
    assert (result.stopped, suite.tried) == ("unlikely", [(3, 0, 0)])
    assert summary(result).startswith("No patch: no likely edit is left to try.")


def test_with_no_budget_the_search_ends_soon_after_a_patch_that_is_withheld(monkeypatch):
    monkeypatch.setattr("progfix.assess.confidence.LOW", 1.0)
    monkeypatch.setattr("progfix.assess.confidence.MEDIUM", 1.0)
    monkeypatch.setattr("progfix.assess.acceptance.FURTHER_IF_WITHHELD", 0)
    suite = MemorySuite(SUMS)
    result = repair(suite, {(1, 4): 3.0, (2, 3): 9.0, (2, 5): 15.0})
    assert (result.stopped, len(result.alternatives)) == ("unlikely", 1)
    assert (0, 5, 0) not in suite.tried
