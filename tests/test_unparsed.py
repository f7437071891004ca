"""Programs that do not parse, repaired through real workers."""

import json

import pytest

import progfix
from progfix.propose.sources import SOURCES
from progfix.report import plot

MEAN = """\
def mean(values):
    total = 0
    for value in values:
        total += value
    return total / len(values)
"""
MEANS = [[[[1, 2, 3]], 2], [[[10]], 10], [[[4, 8]], 6], [[[0, 5, 5, 2]], 3]]


def repair(folder, text, cases=MEANS, **options):
    (folder / "prog.py").write_bytes(text.encode())
    (folder / "cases.jsonl").write_text("".join(json.dumps(each) + "\n" for each in cases))
    return progfix.repair("prog.py", "cases.jsonl", root=folder, **{"budget": 60} | options)


def patched(folder, result, name="prog.py"):
    result.patch.apply()
    return (folder / name).read_bytes().decode()


def test_two_syntax_errors_and_a_slip_are_one_patch(tmp_path):
    meant = MEAN.replace("\n", "\r\n")
    result = repair(
        tmp_path,
        meant.replace("in values:", "in values").replace("(values)\r", "(values\r").replace("+=", "-="),
    )
    assert [each.family for each in result.patch.changes][:2] == ["syntax", "syntax"]
    assert [bool(each.progress.points) for each in result.patch.stages] == [False, True]
    assert result.patch.stages[1].sources == {"prog.py": meant.replace("+=", "-=")}
    plot.save(tmp_path / "stages.svg", result.sources, result.progress, result.patch)
    assert b"-    for value in values\r\n" in result.patch.diff
    assert patched(tmp_path, result) == meant


def test_the_cases_choose_between_readings(tmp_path):
    result = repair(tmp_path, "def f(a):\n    return 2 * (a + 1 - 3\n", [[[0], -1], [[5], 9]])
    assert [each.family for each in result.patch.changes] == ["syntax"]
    assert patched(tmp_path, result) == "def f(a):\n    return 2 * (a + 1) - 3\n"


def test_readings_that_the_cases_cannot_tell_apart_lower_the_confidence(tmp_path):
    sure = repair(tmp_path, MEAN.replace("in values:", "in values"))
    unsure = repair(
        tmp_path,
        MEAN + "def unused(a):\n    return [b for b in a if b] if a else b for b in a\n",
        function="mean",
    )
    assert (sure.confidence, unsure.confidence) == ("high", "medium")
    assert unsure.alternatives


def test_with_no_patch_the_error_and_its_mend_are_told(tmp_path):
    result = repair(
        tmp_path,
        "def f(a)\n    return a\n",
        [[[0], 0], [[1], "one, I think"], [[2], "or two"]],
        without=tuple(SOURCES.keys() - {"syntax"}),
    )
    assert result.patch is None
    assert "prog.py:1: the program does not parse" in result.notes[0]
    assert "`def f(a):`" in result.notes[0]
    assert result.ranking[0].line == 1
    assert b"+def f(a):" in result.partial.diff


def test_a_text_with_no_reading_is_refused(tmp_path):
    with pytest.raises(progfix.InputError, match=r"prog\.py:1: the program does not parse"):
        repair(tmp_path, "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> theirs\n")


def test_lines_holds_for_syntax_too(tmp_path):
    with pytest.raises(progfix.InputError, match=r"keeps prog\.py:3 from being edited"):
        repair(tmp_path, MEAN.replace("in values:", "in values"), lines="4-5")


def test_locate_points_at_the_slip_and_not_where_python_gave_up(tmp_path):
    (tmp_path / "prog.py").write_text(
        "def f(a):\n    b = [\n        (a, 1,\n        (a, 2),\n    ]\n    return b\n"
    )
    (tmp_path / "cases.jsonl").write_text("[[1], 2]\n")
    assert [each.line for each in progfix.locate("prog.py", "cases.jsonl", root=tmp_path).ranking] == [3]


def test_a_project_has_the_files_that_its_tests_import_mended(tmp_path):
    files = {
        "stats.py": "from sums import total\n\ndef mean(values)\n    return total(values) * len(values)\n",
        "sums.py": "def total(values):\n    return sum(values\n",
        "late.py": "NAME = \u201clate\u201d\n",
        "draft.py": "def unused(a)\n    return a\n",
        "test_stats.py": "from stats import mean\n\ndef test_mean():\n    assert mean([1, 2, 6]) == 3\n"
        "    assert mean([3, 4]) == 3.5\n\n"
        "def test_late():\n    import late\n    assert late.NAME == 'late'\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    assert progfix.locate(root=tmp_path).ranking[0].line == 3
    result = progfix.repair(root=tmp_path, budget=120, first=True)
    assert {each.file for each in result.patch.changes} == {"stats.py", "sums.py", "late.py"}
    assert b"+    return total(values) / len(values)\n" in result.patch.diff
