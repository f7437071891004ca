"""A library's new version, a deliberate rename, and the tests that either leaves out of date."""

import subprocess
import sys

import pytest

import progfix
from progfix.program import outdated
from progfix.program.renames import Renames
from projects import lay_out
from repositories import Repository
from support import added, apply_diff

LIBRARY = """
    class Sheet:
        def __init__(self, rows, step="day"):
            if step == "D":
                raise ValueError("'D' is no longer supported. Please use 'day' instead.")
            self.rows = rows

        def items(self):
            return list(enumerate(self.rows))

        def scaled(self, factor=1):
            return Sheet([each * factor for each in self.rows])

        def total_of(self):
            return sum(self.rows)


    def __getattr__(name):
        if name == "Table":
            raise AttributeError("`Table` was removed. Use `Sheet` instead.")
        raise AttributeError(name)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    lay_out(tmp_path / "library", {"sheets.py": LIBRARY})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "library"))
    return tmp_path / "project"


def is_green(folder):
    return subprocess.run([sys.executable, "-B", "-m", "pytest", "-q"], cwd=folder).returncode == 0


def test_breakages_that_hide_each_other_are_mended_in_one_patch_with_their_like(project):
    source = """
        import sheets

        def doubled(rows):
            sheet = sheets.Table(rows)
            daily = sheets.Sheet(sheet.rows, step="D")
            large = daily.scaled(factr=2)
            pairs = large.iteritems()
            return pairs, large.total()

        def untested(rows):
            return sheets.Table(rows)
    """
    test = "from report import *\n\ndef test_it():\n    assert doubled([1, 4]) == ([(0, 2), (1, 8)], 10)\n"
    lay_out(project, {"report.py": source, "test_report.py": test})
    assert added(progfix.repair(root=project, jobs=1).patch.diff) == [
        "sheet = sheets.Sheet(rows)",
        'daily = sheets.Sheet(sheet.rows, step="day")',
        "large = daily.scaled(factor=2)",
        "pairs = large.items()",
        "return pairs, large.total_of()",
        "return sheets.Sheet(rows)",
    ]


def test_a_test_that_breaks_behind_the_source_is_named_and_on_request_mended(project):
    test = """
        import sheets
        from report import load

        def test_it():
            loaded = load([1])
            other = sheets.Sheet([1], step="D")
            assert loaded.rows == other.rows == [1]
    """
    source = "import sheets\n\ndef load(rows):\n    return sheets.Table(rows)\n"
    lay_out(project, {"report.py": source, "test_report.py": test})
    named = progfix.repair(root=project, jobs=1)
    assert (named.patch, named.stopped) == (
        None,
        "outdated",
    ) and "Out of date: test_report.py:6" in named.notes[0]
    patch = progfix.repair(root=project, jobs=1, edit_tests=True).patch
    assert sorted(added(patch.diff)) == ['other = sheets.Sheet([1], step="day")', "return sheets.Sheet(rows)"]
    patch.apply()
    assert is_green(project)


@pytest.mark.parametrize(
    "check", ["assert double(2) == 5", 'assert sheets.Sheet([1], step="D").rows == [double(2)]']
)
def test_no_assertion_or_expected_value_is_edited(project, check):
    test = f"import sheets\nfrom calc import double\n\ndef test_it():\n    {check}\n"
    lay_out(project, {"calc.py": "def double(n):\n    return n * 2\n", "test_calc.py": test})
    result = progfix.repair(root=project, jobs=1, edit_tests=True, doubtful=True, budget=4)
    assert b"test_calc.py" not in (result.patch.diff if result.patch else b"")


def test_a_move_and_a_rename_are_followed_into_tests_templates_and_settings(progfix, tmp_path):
    files = {
        "club/__init__.py": "",
        "club/fees.py": "class Fee:\n    amount = 5\ndef rate(): return 2\ndef due(): return rate()\n",
        "club/page.py": "def page(fee):\n    return open('club/templates/fee.txt').read().format(fee=fee)\n",
        "club/templates/fee.txt": "The amount is {fee.amount}",
        "pyproject.toml": '[project.scripts]\ndue = "club.fees:due"\n',
        "tests/test_club.py": """
            from unittest import mock

            from club.fees import Fee, due
            from club.page import page

            def test_page():
                assert page(Fee()) == "The amount is 5" and Fee.amount == 5

            def test_due():
                with mock.patch("club.fees.rate", return_value=1):
                    assert due() == 1
        """,
    }
    repository = Repository(tmp_path, files)
    repository.git("mv", "club/fees.py", "club/prices.py")
    repository.edit("amount", "cents", "club/prices.py")
    named = progfix("repair", cwd=tmp_path)
    assert (
        named.stdout == b""
        and b"club/templates/fee.txt:1" in named.stderr
        and b"--edit-tests" in named.stderr
    )
    diff = progfix("repair", "--edit-tests", cwd=tmp_path).stdout
    assert sorted(added(diff)) == [
        "The amount is {fee.cents}",
        'assert page(Fee()) == "The amount is 5" and Fee.cents == 5',
        'due = "club.prices:due"',
        "from club.prices import Fee, due",
        'with mock.patch("club.prices.rate", return_value=1):',
    ]
    apply_diff(diff, tmp_path)
    assert is_green(tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import app.old\nx = app.old.Book(title=1)\n", "import app.new\nx = app.new.Book(name=1)\n"),
        ("from app import old\nold.Book().title\n", "from app import new\nnew.Book().name\n"),
        ("from app import old as books\nbooks.Book\n", "from app import new as books\nbooks.Book\n"),
        ("setattr(book, 'title', 1)\n", "setattr(book, 'name', 1)\n"),
        ("import argparse\nargparse.x(title=word.title())\ndict(title=1)\n", None),
        ("assert str(x) == 'app.old.Book'\nexpected = ['title', 'app.old']\n", None),
    ],
)
def test_only_names_of_the_projects_own_are_updated(old, new):
    book = "class Book:\n    pages = 1\n    year = 2\n    title = ''\n"
    texts = {"app/__init__.py": "", "app/new.py": book.replace("title", "name")}
    renames = Renames(texts, {"app/old.py": book, "app/new.py": ""})
    assert outdated.updated("test_it.py", old, renames, is_test=True) == (new or old)


def test_old_commits_are_not_blamed_for_a_librarys_change(project, monkeypatch):
    test = "from report import load\n\ndef test_it():\n    assert list(load([1])) == [(0, 1)]\n"
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00")
    repository = Repository(
        project, {"report.py": "def load(rows):\n    return enumerate(rows)\n", "tests.py": test}
    )
    new = "import sheets\n    return sheets.Table(rows).items()"
    repository.commit("Use sheets", ("return enumerate(rows)", new, "report.py"))
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    repository.commit("Add a remark", ("def load", "# Rows by number.\ndef load", "report.py"))
    result = progfix.repair(root=project, jobs=1)  # pytest by itself would not collect tests.py
    assert added(result.patch.diff) == ["return sheets.Sheet(rows).items()"]
    assert not any("your change" in each for each in result.notes)
