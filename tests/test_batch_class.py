"""A teacher's class, as it is handed in."""

import json

import nbformat
import pytest

from batches import AREA, CASES, SLIPPED, patches_in, rows_in
from progfix.batch import feedback, mistakes
from progfix.batch.submissions import find_submissions
from support import apply_diff, write

BATCH = ("batch", "class", "--out", "out", "--first")
SCRIPT = "print(area(int(input()), 2))\n"


def notebook(*sources):
    cells = [nbformat.v4.new_markdown_cell("# Week 1"), *map(nbformat.v4.new_code_cell, sources)]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells)) + "\n"


def test_submissions_are_found_as_they_come(tmp_path):
    files = dict.fromkeys(["al.py", "al.ipynb", "bo (1).PY", "cy.py.txt", "di.txt", "ed/src/shapes.py"], AREA)
    files |= {
        "flo/main.py": "import shapes\n",
        "flo/shapes.py": AREA,
        "flo/test_shapes.py": "import shapes\n",
    }
    files |= {"gus.py": "import units\n" + AREA, "units.py": "ONE = 1\n"}
    write(tmp_path, files | {"hal.zip": "PK", "ida/essay.pdf": "", "notes.txt": "Due on Monday."})
    found = find_submissions(tmp_path, [], None, {"area"})
    bugs = {bug.id: bug for bug in found.bugs}
    assert [*bugs] == [
        "al",
        "al.ipynb",
        "bo (1)",
        "cy",
        "di",
        "ed/src/shapes",
        "flo/shapes",
        "gus",
        "hal.zip",
        "ida",
    ]
    assert [name for name, bug in bugs.items() if bug.problem] == ["hal.zip", "ida"]
    assert bugs["gus"].helpers == ("units.py",)
    assert found.left_out.keys() == {
        "flo/main.py",
        "flo/test_shapes.py",
        "ida/essay.pdf",
        "notes.txt",
        "units.py",
    }


def test_a_class_is_graded_grouped_and_told_why(progfix, tmp_path):
    own = {
        "al.py": AREA,
        "bo.py": AREA.replace("area", "surface"),
        "cy.py": SLIPPED + SCRIPT,
        "notes.md": "Hello",
    }
    write(tmp_path / "class", own | {"di.ipynb": notebook("%time 1\n!ls", SLIPPED.rstrip(), "area(1, 2)")})
    write(tmp_path, {"cases.csv": "w,h,expected\n" + "".join(f"{w},{h},{size}\n" for (w, h), size in CASES)})
    said = progfix(*BATCH, "--cases", "cases.csv", "--feedback", "why", cwd=tmp_path).stderr.decode()
    assert "Left out, since it is not Python: notes.md" in said
    assert "bo: Its function is named surface, not area" in said
    assert "2  The wrong operation: cy, di" in said
    page = (tmp_path / "out/feedback/di.md").read_text()
    assert "cell 3, line 2" in page and "multiplies" in page and "width * height" not in page
    apply_diff(b"".join(patches_in(tmp_path / "out").values()), tmp_path / "class")
    assert (tmp_path / "class/cy.py").read_text() == AREA + SCRIPT
    cells = nbformat.read(tmp_path / "class/di.ipynb", 4).cells
    assert [cell.source for cell in cells[1:]] == ["%time 1\n!ls", AREA.rstrip(), "area(1, 2)"]


TESTS = {
    "check.py": "from shapes import area\n\ndef test():\n    assert (area(3, 4), area(5, 1)) == (12, 5)\n",
    "examples.txt": ">>> area(3, 4)\n12\n>>> area(5, 1)\n5\n",
}


@pytest.mark.parametrize("name", TESTS)
def test_a_submission_stands_in_for_what_the_tests_import(progfix, tmp_path, name):
    write(tmp_path, {name: TESTS[name], "shapes.py": AREA, "class/al b.py": SLIPPED + SCRIPT})
    done = progfix(*BATCH, "--tests", name, cwd=tmp_path)
    assert rows_in(tmp_path / "out")["al b"]["status"] == "repaired", done.stderr
    apply_diff(patches_in(tmp_path / "out")["al b"], tmp_path / "class")
    assert (tmp_path / "class/al b.py").read_text() == AREA + SCRIPT


def test_classmates_settle_that_a_tables_digits_are_numbers(progfix, tmp_path):
    write(tmp_path / "class", {"al.py": AREA, "bo.py": AREA.replace("return size", "return str(size)")})
    write(tmp_path, {"c.csv": "w,h,expected\n" + "".join(f"{w},{h},{size}\n" for (w, h), size in CASES)})
    progfix(*BATCH, "--cases", "c.csv", cwd=tmp_path)
    assert rows_in(tmp_path / "out")["bo"]["status"] == "repaired"


def test_prompts_can_be_ignored_and_the_run_is_recorded(progfix, tmp_path):
    write(
        tmp_path,
        {"io/1.in": "4\n", "io/1.out": "8\n", "class/al.py": "print(2 * int(input('How many? ')))\n"},
    )
    progfix(*BATCH, "--cases", "io", "--ignore-prompts", "--seed", 7, cwd=tmp_path)
    row, record = rows_in(tmp_path / "out")["al"], json.loads((tmp_path / "out/run.json").read_text())
    assert row["status"] == "already_passing"
    assert (record["seed"], record["options"]["first"], record["counts"]) == (7, True, {"already_passing": 1})
    assert record["progfix"] == row["progfix"]


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"t.py": "import one, two\n"}, ("--tests", "t.py"), "it may be one or two; name it with --module"),
        ({"t.txt": "[[1], 2]"}, ("--tests", "t.txt"), "for a case file, use --cases"),
        ({"c.jsonl": CASES}, ("--cases", "c.jsonl", "--feedback", "all"), "where, why or fix"),
        ({"out/results.jsonl": CASES}, ("--cases", "out/results.jsonl"), "not about these bugs"),
        (
            {"c.jsonl": CASES, "class/index.html": "mine"},
            ("--cases", "c.jsonl", "--out", "class"),
            "progfix did not write it",
        ),
    ],
)
def test_what_cannot_be_done_is_refused(progfix, tmp_path, files, arguments, message):
    write(tmp_path, files | {"class/al.py": AREA})
    done = progfix(*BATCH, *arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr.decode()) == (2, True), done.stderr


LOOP = """\
def f(xs):
    n = 0
    for i in range(len(xs)):
        if xs[i] >= 2:
            n += xs[i]
    return n
"""


@pytest.mark.parametrize(
    ("right", "wrong", "kind", "line"),
    [
        ("len(xs))", "len(xs) - 1)", "Off by one", 3),
        (">=", ">", "The boundary of a comparison", 4),
        ("n += xs[i]", "n = xs[i]", "Overwrites a running value", 5),
        ("n += xs[i]", "n -= xs[i]", "The wrong operation", 5),
        ("    return n", "        return n", "A step in the wrong place", 6),
        ("return n", "print(n)", "Prints instead of returning", 6),
        ("return n", "return i", "The wrong variable", 6),
        ("    return n\n", "", "A missing return", 3),
        ("n = 0", "n = 5", "The wrong starting value", 2),
        (">= 2:", ">= 2", "Syntax error", 4),
    ],
)
def test_mistakes_are_named(right, wrong, kind, line):
    assert [(each.kind, each.line) for each in mistakes.between(LOOP.replace(right, wrong), LOOP)] == [
        (kind, line)
    ]


def test_a_page_tells_as_much_as_was_asked_and_nothing_of_others():
    changes = [{"file": "al.py", "line": 2, "family": "borrowing", "description": "SECRET"}]
    row = {
        "program": "al.py",
        "status": "repaired",
        "cases": 2,
        "failing": 1,
        "notes": ["SECRET"],
    }
    row |= {"sources": {"al.py": "a\n```<b>\n"}, "patch": {"diff": "-\n+\n@@\n+MEND\n", "changes": changes}}
    row |= {"mistakes": [{"kind": "Kind", "line": 2, "does": "DOES <i>", "needed": "NEEDED"}]}
    pages = [feedback.page(row, level) for level in ("where", "why", "fix")]
    assert [
        [word in page for word in ("line 2", "NEEDED", "MEND", "SECRET")].count(True) for page in pages
    ] == [1, 2, 3]
    assert "````python\n```<b>\n````" in pages[0] and r"\<i>" in pages[1]
    row["patch"]["diff"] += "+MORE(WORDS)\n"
    assert "MEND" not in feedback.page(row, "fix")
