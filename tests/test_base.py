"""The change counts from the last green version, wherever that is."""

import json
import random

import pytest

from progfix.program.history import History, _reverted
from progfix.program.source import read_source
from progfix.suites.project.earlier import GREEN, UNIMPORTABLE, Turn, last_green
from projects import lay_out
from repositories import MEND, SHOP, SLIP, Repository
from support import added


@pytest.fixture
def shop(tmp_path):
    return Repository(tmp_path / "shop")


def bases(folder, given=None):
    return [each.revision for each in History({"shop.py": read_source(folder / "shop.py")}, given).bases()]


def test_on_a_branch_the_base_is_where_it_left_the_trunk(shop):
    start = shop.git("rev-parse", "HEAD")
    shop.git("switch", "-qc", "topic")
    shop.commit("Slip", SLIP)
    shop.git("switch", "-q", "main")
    shop.note(1)
    assert bases(shop.folder) == []
    shop.git("switch", "-q", "topic")
    assert bases(shop.folder) == bases(shop.folder, "main") == [start]
    shop.edit("total = 0", "total = 0  # in cents")
    assert bases(shop.folder) == ["HEAD", start]


@pytest.mark.parametrize("depth", [2, 100])
def test_the_merge_commit_of_a_pull_request_counts_from_its_target(shop, tmp_path, depth):
    shop.git("switch", "-qc", "topic")
    shop.commit("Slip", SLIP)
    shop.git("switch", "-q", "main")
    shop.note(1)
    target = shop.git("rev-parse", "HEAD")
    shop.git("switch", "-qc", "pull")
    shop.git("merge", "-q", "--no-edit", "topic")
    shop.git("clone", "-q", f"--depth={depth}", shop.folder.as_uri(), tmp_path / "ci")
    shop.git("-C", tmp_path / "ci", "switch", "-q", "--detach")
    shop.git("-C", tmp_path / "ci", "remote", "remove", "origin")
    assert bases(tmp_path / "ci") == [target]


def test_a_shallow_clone_is_told_what_to_fetch(progfix, shop, tmp_path):
    shop.commit("Slip", SLIP)
    shop.git("clone", "-q", "--depth=1", shop.folder.as_uri(), tmp_path / "ci")
    assert b"git fetch --unshallow" in progfix("locate", "--method", "ochiai", cwd=tmp_path / "ci").stderr
    run = progfix("repair", "--base", "HEAD~1", cwd=tmp_path / "ci")
    assert run.returncode == 2 and b"no such commit; this clone is shallow" in run.stderr


def test_a_base_needs_a_repository(progfix, tmp_path):
    lay_out(tmp_path, {"shop.py": SHOP})
    (tmp_path / "cases.jsonl").write_text('{"call": "postage(1)", "output": 6}\n')
    run = progfix("repair", "shop.py", "cases.jsonl", "--base", "main", cwd=tmp_path)
    assert run.returncode == 2 and b"--base main: the program is in no git repository" in run.stderr


def test_on_the_trunk_the_commit_that_turned_the_tests_red_is_named_and_nothing_is_written(progfix, shop):
    shop.note(2)
    shop.commit("Take off the rebate", SLIP)
    shop.commit("Break the import", ("LIMIT = 50", "LIMIT = fifty"))
    shop.commit("Mend the import", ("LIMIT = fifty", "LIMIT = 50"))
    shop.note(3)
    before = shop.contents()
    run = progfix("repair", "--first", cwd=shop.folder)
    assert added(run.stdout) == MEND
    assert b'"Take off the rebate", so that counts as your change.' in run.stderr
    assert shop.contents() == before


def test_a_test_that_never_passed_points_to_the_commit_that_brought_it(progfix, shop):
    shop.note(2)
    test = "def test_twice():\n    assert due([4], 0) + twice(5) == 19\n\ndef test_due"
    shop.edit("def postage", "def twice(n):\n    return n + 2\n\n\ndef postage")
    shop.commit("Twice", ("def test_due", test, "test_shop.py"), ("due, ", "due, twice, ", "test_shop.py"))
    shop.note(2)
    assert b"red since commit" in (said := progfix("locate", "--method", "ochiai", cwd=shop.folder).stderr)
    assert b'"Twice"' in said


def test_no_commit_is_blamed_for_a_test_that_fails_only_after_another(progfix, shop):
    first = (
        "import shop\n\ndef test_a():\n    shop.LIMIT = 1\n\ndef test_b():\n    assert shop.postage(2) == 5\n"
    )
    lay_out(shop.folder, {"test_shop.py": first})
    shop.commit("More tests")
    shop.note(2)
    record = json.loads(progfix("locate", "--json", "--method", "ochiai", cwd=shop.folder).stdout)
    assert (record["failing"], record["notes"]) == (1, [])


def test_a_slip_on_the_branch_is_found_behind_an_innocent_uncommitted_edit(progfix, shop):
    shop.git("switch", "-qc", "topic")
    shop.commit("Slip", SLIP)
    shop.edit("total += price", "total = total + price")
    record = json.loads(progfix("locate", "--json", "--method", "progress", cwd=shop.folder).stdout)
    assert '"Open the shop", where this branch starts' in record["notes"][0]
    assert [(each["line"], each["old"], each["new"]) for each in record["partings"][:1]] == [(17, "26", "34")]


@pytest.mark.parametrize("check", ["shop.refund(3)", "shop.due([], 0) == 'nothing to pay'"])
def test_a_test_that_was_red_at_the_base_is_named_and_the_rest_are_mended(progfix, shop, check):
    lay_out(shop.folder, {"test_later.py": f"import shop\n\ndef test_refund():\n    assert {check}\n"})
    shop.commit("Ask for refunds")
    shop.git("switch", "-qc", "topic")
    shop.commit("Slip", SLIP)
    run = progfix("repair", "--first", cwd=shop.folder)
    assert added(run.stdout) == MEND
    assert b"for failing before your change too: test_later.py::test_refund." in run.stderr


def test_a_test_of_what_the_change_made_at_import_is_not_taken_for_an_old_red_one(progfix, tmp_path):
    source = (
        "def scaled(by):\n    factor = by * 2\n    return lambda n: n * factor\n\ndef one():\n    return 1\n"
    )
    tests = """
        import shop

        class Made:
            six = shop.scaled(3)

        def test_made():
            assert Made.six(7) == 42
    """
    other = "import shop\n\ndef test_one():\n    assert shop.one() == 1\n"
    shop = Repository(tmp_path, {"shop.py": source, "test_made.py": tests, "test_one.py": other})
    shop.edit("by * 2", "by + 2")
    shop.edit("return 1", "return -1")
    record = json.loads(progfix("locate", "--json", "--method", "ochiai", cwd=tmp_path).stdout)
    assert (record["failing"], record["notes"]) == (2, [])
    assert 2 in [each["line"] for each in record["ranking"]]


def test_a_committed_value_is_not_taken_back_and_the_stale_test_is_named(progfix, shop):
    shop.git("switch", "-qc", "topic")
    shop.commit("Raise the limit", ("LIMIT = 50", "LIMIT = 80"))
    run = progfix("repair", "--apply", "--first", cwd=shop.folder)
    assert b"out of date: see test_shop.py::test_postage" in run.stderr
    assert shop.git("status", "--porcelain") == ""


def test_a_committed_rename_reaches_a_caller_that_no_test_runs(progfix, shop):
    lay_out(
        shop.folder, {"report.py": "import shop\n\ndef line(prices):\n    return shop.subtotal(prices)\n"}
    )
    shop.commit("Report")
    shop.git("switch", "-qc", "topic")
    shop.commit("Rename", ("def subtotal", "def items_total"))
    run = progfix("repair", "--first", cwd=shop.folder)
    assert sorted(added(run.stdout)) == ["amount = items_total(prices)", "return shop.items_total(prices)"]


def test_later_edits_stay_in_the_base_unless_they_lie_on_the_commit():
    old, new = "a\nb\nc\nd\ne\n", "a\nB\nc\ne\n"
    assert _reverted(old, new, "top\na\nB\nc\ne\nend\n") == "top\na\nb\nc\nd\ne\nend\n"
    assert _reverted(old, new, "top\na\nBB\nc\ne\n") == old
    assert _reverted(old, old, "z\n") == "z\n"


@pytest.mark.parametrize("seed", range(40))
def test_bisection_finds_the_turn_among_ten_thousand_commits(seed):
    lot = random.Random(seed)
    red, broken, green = lot.randrange(1, 9000), lot.randrange(3), lot.randrange(1, 500)
    history = ["red"] * red + [UNIMPORTABLE] * broken + [GREEN] * green
    history += ["unwritten"] * (10_000 - len(history))
    asked = set()
    assert last_green(len(history), lambda at: asked.add(at) or history[at]) == Turn(red + broken, red - 1)
    assert len(asked) <= 32


@pytest.mark.parametrize("history", [["red"], ["red"] * 99, ["red", UNIMPORTABLE, "other", UNIMPORTABLE]])
def test_with_no_green_commit_there_is_no_turn(history):
    assert last_green(len(history), history.__getitem__) is None
