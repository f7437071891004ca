"""Snapshots of what users read. PROGFIX_SNAPSHOTS=write renews them; read the difference."""

import os
import re
import shutil
from pathlib import Path

import pytest

import progfix
from progfix.batch import feedback
from progfix.report.data import repair_record
from progfix.report.text import summary
from projects import lay_out
from repositories import Repository

SNAPSHOTS, EXAMPLES = Path(__file__).with_name("snapshots"), Path(__file__).parents[1] / "examples"
INTERNAL = re.compile(r"candidate|variant|rival|mutator|verdict|\bdips?\b|Traceback|InputError|OutOfTime")
TWO_SLIPS = {
    "money.py": """
        def cents(amount):
            return round(amount * 100)

        def with_tax(amount, tax):
            return cents(amount - tax)

        def with_rebate(amount, rebate):
            return cents(amount + rebate)
    """,
    "test_money.py": """
        from money import cents, with_rebate, with_tax

        def test_cents():
            assert cents(1.5) == 150

        def test_tax():
            assert [with_tax(10, 2), with_tax(7, 1)] == [1200, 800]

        def test_rebate():
            assert [with_rebate(10, 3), with_rebate(9, 4)] == [700, 500]
    """,
}


def example(name):
    def repair(folder):
        shutil.copytree(EXAMPLES / name, folder, dirs_exist_ok=True)
        return progfix.repair(*(() if name == "shop" else ("prog.py", "cases.jsonl")), root=folder)

    return repair


def two_slips(folder):
    lay_out(folder, TWO_SLIPS)
    return progfix.repair(root=folder)


def crash(folder):
    lay_out(folder, {"tally.py": "words = ['tea']\nprint(words[0].uper())\n"})
    return progfix.repair("tally.py", root=folder)


def stale(folder):
    Repository(folder).edit("else 5", "else 6")
    return progfix.repair(root=folder)


def no_patch(folder):
    lay_out(folder, {"job.py": "rows = []\nprint(rows[0])\n"})
    return progfix.repair("job.py", root=folder)


def matches(name, text):
    path = SNAPSHOTS / name
    if os.environ.get("PROGFIX_SNAPSHOTS") == "write":
        path.write_text(text)
    assert text == path.read_text()


REPAIRS = {name: example(name) for name in ("median", "shipping", "shop")}
REPAIRS |= {each.__name__: each for each in (two_slips, crash, stale, no_patch)}


@pytest.mark.parametrize("name", REPAIRS)
def test_the_summary_reads_as_it_did(tmp_path, monkeypatch, name):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    result = REPAIRS[name](tmp_path)
    said = summary(result)
    assert len(said.splitlines()) <= 8 or not result.patch
    assert not INTERNAL.search(said)
    matches(f"{name}.txt", re.sub(r"[\d.,]+( s\b| generated| edits? in)", r"N\1", said) + "\n")


def test_a_students_page_shows_their_code_and_the_values_of_its_one_test(tmp_path):
    row = repair_record(result := example("median")(tmp_path)) | {
        "program": "prog.py",
        "sources": result.sources,
    }
    where, why = (feedback.page(row | {"patch": None}, level) for level in ("where", "why"))
    assert why.startswith(where.rstrip()) and "hint" not in where and "middle - 1" not in why
    matches("student.md", why)
