"""The model of a right patch: its evidence, and the reason that it gives."""

from dataclasses import replace

import pytest

import progfix
from progfix.assess import bypassing, model
from progfix.report.text import summary
from projects import lay_out, opened
from repositories import Repository
from support import added

PRICES = """
    def price(amount, member):
        if member:
            rebate = amount // 100
            amount -= rebate
        return amount
"""


# The failing check, an edit, and how many statements it makes that check skip.
BYPASSES = {
    "turned_away": ("assert price(1000, True) == 1000", "if member:", "if not member:", 2),
    "mended": ("assert price(1000, True) == 900", "// 100", "// 10", 0),
    "moved": ("assert price(1000, True) == 900", "if member:", "\n    if member:", 0),
    "cut_short": ("assert price(100, True) == 1", "if member:", "return 1\n    if member:", 4),
    "raising": ("with raises(OSError): price(1, True)", "if member:", "raise OSError\n    if member:", 0),
}


def test_code_that_the_failing_test_no_longer_runs_is_counted(tmp_path):
    tests = "from pytest import raises\nfrom calc import *\n"
    tests += "".join(f"def test_{name}():\n    {check}\n" for name, (check, *_) in BYPASSES.items())
    with opened(tmp_path, {"calc.py": PRICES, "test_calc.py": tests}, "calc.py") as sample:
        root = sample.suite.observe(sample.variant)
        for name, (_, old, new, count) in BYPASSES.items():
            (red,) = [each for each in root.failing if each.test.nodeid.endswith(name)]
            patched = sample.suite.observe(sample.variant.after(sample.candidate(old, new)), 0)
            assert red.case in {each.case for each in patched.outcomes}, name
            assert bypassing.bypassed(replace(root, outcomes=[red]), patched) == count, name


def test_a_patch_that_finishes_the_change_may_send_the_test_another_way(tmp_path):
    forms = """
        def bold(word):
            return f"*{word}*"

        def plain(word):
            word = word.strip()
            word = word.lower()
            return word

        FORMS = {"bold": bold}

        def show(form, word):
            return FORMS.get(form, plain)(word)
    """
    test = "from forms import show\n\ndef test_code():\n    assert show('code', 'x') == '`x`'\n"
    shop = Repository(tmp_path, {"forms.py": forms, "test_forms.py": test})
    shop.edit("def plain", 'def code(word):\n    return f"`{word}`"\n\ndef plain', "forms.py")
    result = progfix.repair(root=tmp_path)
    assert added(result.patch.diff) == ['FORMS = {"bold": bold, "code": code}']
    assert "skip code" not in result.evidence[0] and result.confidence != "low"


def test_the_summary_gives_the_reason_beside_the_confidence(tmp_path):
    files = {
        "calc.py": "def root(n):\n    return math.sqrt(n)\n",
        "test_calc.py": "from calc import root\n\ndef test_root():\n    assert root(9) == 3\n",
    }
    lay_out(tmp_path, files)
    result = progfix.repair(root=tmp_path)
    assert result.evidence[0].startswith("It answers what the error says")
    assert f"Confidence: {result.confidence}. {result.evidence[0]}\n" in summary(result)


def test_one_edit_for_each_unrelated_failure_is_proposed(tmp_path):
    files = {
        "areas.py": "def area(width, height):\n    return width + height\n",
        "stock.py": "def left(held, sold):\n    return held + sold\n",
        "test_all.py": """
            from areas import area
            from stock import left

            def test_area():
                assert [area(3, 5), area(7, 4)] == [15, 28]

            def test_left():
                assert [left(30, 4), left(9, 7)] == [26, 2]
        """,
    }
    lay_out(tmp_path, files)
    result = progfix.repair(root=tmp_path)
    assert added(result.patch.diff) == ["return width * height", "return held - sold"]
    assert "several edits" not in result.evidence[0]


def test_a_doubtful_patch_has_the_reason_against_it(tmp_path):
    files = {"prog.py": "def big(n):\n    return n > 9\n", "cases.jsonl": "[[7], true]\n[[1], false]\n"}
    lay_out(tmp_path, files)
    result = progfix.repair("prog.py", "cases.jsonl", root=tmp_path, doubtful=True, budget=3)
    assert result.confidence != "high"
    assert result.evidence[0].endswith(", but another edit passes too, at prog.py:2.")


@pytest.mark.parametrize("kind", ["cases", "tests"])
def test_no_weight_turns_a_reason_on_its_head(kind):
    fitted = model.shipped(kind)
    assert min(fitted.weights.values()) >= 0
    assert all(
        fitted.costs[each] > 0 for each in ("new crash", "by heart", "idle", "unreachable", "new lint")
    )
