"""What a developer is told about a red pytest run, with or without a patch."""

import json

from projects import lay_out, repair_with_diagnosis
from repositories import commit_all
from support import added, apply_diff

PRICES = """
    def postage(grams):
        return 300 if grams < 1000 else 450

    def net(gross, rebate):
        return gross - rebate

    def initials(first, last):
        return first[0] + last[0]
"""
TESTS = """
    from prices import initials, net, postage

    def test_postage():
        assert postage(2000) == 450

    def test_net():
        assert [net(90, 20), net(50, 7)] == [70, 43]

    def test_initials():
        assert [initials("Ada", "Byron"), initials("Max", "Noether")] == ["AB", "MN"]
"""
UNWRITTEN = (
    "import prices\n\ndef test_spell():\n    assert [*map(prices.spell, (3, 12))] == ['three', 'twelve']\n"
)


def project(folder, *slips, **more):
    lay_out(folder, {"prices.py": PRICES, "test_prices.py": TESTS, **more})
    commit_all(folder)
    for right, wrong in slips:
        (folder / "prices.py").write_text((folder / "prices.py").read_text().replace(right, wrong))


def test_unrelated_failures_are_told_apart_before_the_search_and_mended_together(tmp_path):
    wrong = PRICES.replace("gross - rebate", "gross + rebate").replace("last[0]", "last[1]")
    lay_out(tmp_path, {"prices.py": wrong, "test_prices.py": TESTS})
    run = repair_with_diagnosis(tmp_path)
    assert added(run.stdout) == ["return gross - rebate", "return first[0] + last[0]"]
    early = run.stderr.decode().partition("Searching for a patch.")[0]
    assert "[110, 57] where [70, 43] was expected\n    test_prices.py::test_net\n" in early
    assert "\n    test_prices.py::test_initials\n" in early
    assert "gross = 50, rebate = 7" in early


def test_a_log_gets_the_diagnosis_once(progfix, tmp_path):
    lay_out(tmp_path, {"prices.py": PRICES, "test_later.py": UNWRITTEN})
    run = progfix("repair", "--budget", "5", cwd=tmp_path)
    assert (run.returncode, run.stderr.count(b"Most suspicious lines:")) == (1, 1)


def test_a_deliberate_change_is_never_undone_and_the_stale_assertion_is_named(progfix, tmp_path):
    project(tmp_path, ("450", "480"))
    run = progfix("repair", "--json", "--apply", "--doubtful", "--first", cwd=tmp_path)
    record = json.loads(run.stdout)
    assert (record["confidence"], record["patch"]["undoes"]) == ("low", True)
    assert "test_prices.py:4, which would expect 480 in place of 450." in record["notes"][-1]
    assert b"Not applied" in run.stderr
    assert "480" in (tmp_path / "prices.py").read_text()


def test_an_uncommitted_slip_is_mended(progfix, tmp_path):
    project(tmp_path, ("gross - rebate", "gross + rebate"))
    run = progfix("repair", "--apply", cwd=tmp_path)
    assert b"undoes your uncommitted change at prices.py:5" in run.stderr
    assert "gross - rebate" in (tmp_path / "prices.py").read_text()


def test_partial_prints_what_mends_some_tests_and_names_the_rest(progfix, tmp_path):
    wrong = PRICES.replace("gross - rebate", "gross + rebate")
    lay_out(tmp_path, {"prices.py": wrong, "test_prices.py": TESTS, "test_later.py": UNWRITTEN})
    run = progfix("repair", "--partial", "--budget", "12", cwd=tmp_path)
    assert (run.returncode, added(run.stdout)) == (3, ["return gross - rebate"])
    assert b"Still failing: test_later.py::test_spell." in run.stderr
    apply_diff(run.stdout, tmp_path)
