"""A merge's markers are resolved by the tests."""

import json
import subprocess

import pytest

from progfix.program.mending import readings
from projects import lay_out
from repositories import Repository
from support import added, apply_diff


def conflict(ours, theirs, base=None):
    middle = "" if base is None else f"||||||| base\n{base}"
    return f"<<<<<<< HEAD\n{ours}{middle}=======\n{theirs}>>>>>>> topic\n"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "likeliest"),
    [
        (conflict("import os\n", "from re import sub\n"), "import os\nfrom re import sub\n"),
        (conflict("a = 1\n", "b = 1\n", ""), "a = 1\nb = 1\n"),
        (conflict("x = f(a, 2)\n", "x = g(a, 1)\n", "x = f(a, 1)\n"), "x = g(a, 2)\n"),
        (conflict("x = f(a, b) + 1\n", "x = f(a) + 1 + c\n"), "x = f(a, b) + 1 + c\n"),
        (conflict("x = [a, b]\n", "x = [a, c]\n"), "x = [a, b, c]\n"),
        (conflict("a = 1\n", "b = 1\n", "").rstrip(), "a = 1\nb = 1\n"),
    ],
)
def test_the_likeliest_reading_keeps_the_work_of_both_sides(text, likeliest, end):
    assert readings(text.replace("\n", end))[0].text == likeliest.replace("\n", end)


def test_either_side_of_each_conflict_is_a_reading():
    text = conflict("a = 1\n", "a = 2\n") + "pass\n" + conflict("b = 3\n", "")
    wanted = {f"{first}pass\n{second}" for first in ("a = 1\n", "a = 2\n") for second in ("b = 3\n", "")}
    assert wanted <= {each.text for each in readings(text)}


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_a_real_merge_is_resolved(progfix, tmp_path, style):
    shop = Repository(tmp_path)
    shop.git("switch", "-qc", "topic")
    shop.commit(
        "Dearer postage", ("else 5", "else 6"), ("31", "32", "test_shop.py"), ("[5,", "[6,", "test_shop.py")
    )
    shop.git("switch", "-q", "main")
    lay_out(tmp_path, {"test_free.py": "import shop\n\ndef test_free():\n    assert shop.postage(0) == 0\n"})
    shop.commit("Nothing is free to send", ("amount >= LIMIT", "not amount or amount >= LIMIT"))
    with pytest.raises(subprocess.CalledProcessError):
        shop.git("-c", f"merge.conflictStyle={style}", "merge", "topic")
    run = progfix("repair", "--first", cwd=tmp_path)
    assert added(run.stdout) == ["return 0 if not amount or amount >= LIMIT else 6"]
    apply_diff(run.stdout, tmp_path)


def test_a_side_is_not_dropped_unasked_where_the_tests_would_take_either(progfix, tmp_path):
    source = "def one():\n    return 1\n\n" + conflict("LIMIT = 50\n", "LIMIT = 80\n", "LIMIT = 10\n")
    lay_out(
        tmp_path,
        {"shop.py": source, "test_shop.py": "import shop\n\ndef test_one():\n    assert shop.one()\n"},
    )
    record = json.loads(progfix("repair", "--json", "--apply", cwd=tmp_path).stdout)
    assert record["confidence"] == "low"
    assert (tmp_path / "shop.py").read_text() == source
