import csv
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from batches import (
    AREA,
    CASES,
    SLIPPED,
    STUCK,
    needs_proc,
    patches_in,
    processes_in,
    rows_in,
    rows_written,
    shifts,
    started,
    until,
)
from progfix.batch import executors, grading
from progfix.batch.jobs import Job
from progfix.core.files import SourceFile
from progfix.core.options import Options
from progfix.core.results import RankedLine
from progfix.report.page import save_table
from support import apply_diff, write

BATCH = ("batch", "bugs", "--out", "out", "--first")
GARBLED = "<<<<<<< HEAD\na = 1\n=======\n"
PEEKS = "import os\n\ndef area(width, height):\n    return sorted(os.listdir())\n"
MIXED = {
    "bugs/right/prog.py": SLIPPED,
    "bugs/right/hidden.jsonl": [[[8, 3], 24]],
    "bugs/right/fixed.py": AREA,
    "bugs/overfit/prog.py": SLIPPED,
    "bugs/overfit/hidden.jsonl": [*[[[n, 3], 3 * n] for n in range(9)], [[-8, 3], 0]],
    "bugs/same_as_fix/prog.py": SLIPPED,
    "bugs/same_as_fix/fixed.py": "# mended\n" + AREA,
    "bugs/bad_answers/prog.py": SLIPPED,
    "bugs/bad_answers/hidden.jsonl": "{oops\n",
    "bugs/bad_answers/fixed.py": "def (\n",
    "bugs/helped/prog.py": "from units.scale import ONE\n"
    + SLIPPED.replace("return size", "return size * ONE"),
    "bugs/helped/units/scale.py": "ONE = 1\n",
    "bugs/fine/prog.py": AREA,
    "bugs/garbled/prog.py": GARBLED,
}


@pytest.fixture(scope="module")
def mixed(progfix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    write(
        folder, MIXED | {name.replace("prog.py", "cases.jsonl"): CASES for name in MIXED if "prog.py" in name}
    )
    peeks = {"prog.py": PEEKS, "cases.jsonl": [[[1, 1], ["cases.jsonl", "prog.py"]]], "hidden.jsonl": CASES}
    write(folder / "bugs/peeks", peeks | {"fixed.py": AREA})
    write(folder, {"bugs/no_cases/prog.py": AREA, "bugs/README.md": "Not a bug."})
    done = progfix(*BATCH, cwd=folder)
    assert (done.returncode, done.stdout) == (0, b""), done.stderr
    return folder, rows_in(folder / "out"), done.stderr.decode()


def test_each_bug_gets_one_row_and_a_bad_one_costs_no_other(mixed):
    _, rows, said = mixed
    assert "9 bugs: 5 repaired, 2 already passing, 2 errors." in said
    assert rows["garbled"]["error"].startswith("garbled/prog.py:1: the program does not parse")
    assert "README.md" in said
    assert "no cases.jsonl" in rows["no_cases"]["error"]
    assert {row["schema_version"] for row in rows.values()} == {1}


def test_patches_are_graded(mixed):
    _, rows, said = mixed
    grades = {name: row["correct"] for name, row in rows.items() if row["status"] == "repaired"}
    assert grades == {
        "right": True,
        "overfit": False,
        "same_as_fix": True,
        "bad_answers": None,
        "helped": None,
    }
    assert "Correct: 2 of the 3" in said
    assert rows["overfit"]["hidden_failure"]["input"] == "area(-8, 3)"
    assert rows["right"]["fault_lines"] == [2]
    scores = {each["line"]: each["score"] for each in rows["right"]["ranking"]}
    assert rows["right"]["fault_rank"] == sum(score >= scores[2] for score in scores.values())
    assert all(
        any(name in note for note in rows["bad_answers"]["notes"]) for name in ("hidden.jsonl", "fixed.py")
    )


def test_the_search_sees_neither_hidden_cases_nor_the_fix(mixed):
    assert mixed[1]["peeks"]["status"] == "already_passing"


def test_patches_apply_in_the_batch_folder(mixed, tmp_path):
    folder, rows, _ = mixed
    assert (folder / "bugs/right/prog.py").read_text() == SLIPPED
    copy, patches = shutil.copytree(folder / "bugs", tmp_path / "bugs"), patches_in(folder / "out")
    assert patches.keys() == {name for name, row in rows.items() if row["status"] == "repaired"}
    apply_diff(b"".join(patches.values()), copy)
    assert (copy / "right/prog.py").read_text() == AREA


def test_the_table_has_the_rows(mixed):
    with (mixed[0] / "out/results.csv").open(encoding="utf-8-sig", newline="") as file:
        table = {row["id"]: row for row in csv.DictReader(file)}
    assert table.keys() == mixed[1].keys()
    assert (table["overfit"]["correct"], table["overfit"]["families"]) == ("false", "operators")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "a;=1+1", "a\n=1", "\r=1"])
def test_no_cell_starts_a_formula(tmp_path, text):
    save_table(tmp_path / "t.csv", [{"id": text, "status": "error", "error": text}])
    for delimiter in ",;\t":
        with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]


def test_a_class_shares_its_cases_and_identical_submissions_share_a_repair(progfix, tmp_path):
    legacy = "# coding: latin-1\r\n# caf\xe9\r\n" + SLIPPED.replace("\n", "\r\n")
    submissions = {
        "ann.py": SLIPPED,
        "bo b.py": SLIPPED,
        "cy/answer.py": legacy.encode("latin-1"),
        "model.py": AREA,
    }
    write(tmp_path / "bugs", submissions | {"di.py": GARBLED, "ed.py": GARBLED, "tests.jsonl": CASES})
    command = (*BATCH, "--cases", "bugs/tests.jsonl", "--reference", "bugs/model.py")
    assert progfix(*command, cwd=tmp_path).returncode == 0
    write(tmp_path, {"bugs/late.py": SLIPPED})
    assert progfix(*command, cwd=tmp_path).returncode == 0

    rows = rows_in(tmp_path / "out")
    twins = {"ann": None, "bo b": "ann", "late": "ann", "cy/answer": None, "di": None, "ed": "di"}
    assert {name: row["same_as"] for name, row in rows.items()} == twins
    assert rows["ed"]["error"].startswith("ed.py:1:")
    assert rows["late"]["first_failure"]["case"] == "tests.jsonl:1"
    assert "reference" in " ".join(rows["ann"]["evidence"])
    apply_diff(b"".join(patches_in(tmp_path / "out").values()), tmp_path / "bugs")
    assert {(tmp_path / "bugs" / name).read_text() for name in ("ann.py", "bo b.py", "late.py")} == {AREA}
    assert (tmp_path / "bugs/cy/answer.py").read_bytes() == legacy.replace("+", "*").encode("latin-1")


def test_only_what_changed_or_was_cut_short_is_redone(progfix, tmp_path):
    write(tmp_path, shifts(4))
    out = tmp_path / "out"
    progfix(*BATCH, "--jobs", 1, cwd=tmp_path)
    first = rows_in(out)
    cut = list(first)[-1]
    kept, changed, removed = (name for name in first if name != cut)
    (out / "results.jsonl").write_bytes((out / "results.jsonl").read_bytes()[:-40])
    (out / f"patches/{kept}.diff").unlink()
    write(tmp_path / "bugs" / changed, {"prog.py": f"def shift(x):\n    return x + {changed[1:]}\n"})
    shutil.rmtree(tmp_path / "bugs" / removed)

    assert b"3 bugs (1 from an earlier run)" in progfix(*BATCH, "--budget", 60, cwd=tmp_path).stderr
    second = rows_in(out)
    assert second[kept] == first[kept]
    assert (second[changed]["status"], second[cut]["status"]) == ("already_passing", "repaired")
    assert patches_in(out).keys() == {kept, cut}

    assert b"earlier run" not in progfix(*BATCH, "--seed", 1, cwd=tmp_path).stderr
    assert rows_in(out)[kept]["fingerprint"] != first[kept]["fingerprint"]
    assert first[kept] in map(json.loads, (out / "earlier/2.jsonl").read_text().splitlines())


def test_rows_of_the_first_release_are_still_read(progfix, tmp_path):
    """Never regenerate the stored file: users have files like it."""
    stored = Path(__file__).with_name("results-v1.jsonl").read_bytes()
    rows = list(map(json.loads, stored.splitlines()))
    programs = {name: text for row in rows for name, text in row["sources"].items()}
    write(tmp_path / "bugs", programs)
    write(tmp_path, {"out/results.jsonl": stored, "tests.jsonl": "[[3, 4], 12]\n[[5, 1], 5]\n[[6, 7], 42]\n"})
    done = progfix(*BATCH, "--cases", "tests.jsonl", "--budget", 8, cwd=tmp_path)
    assert (
        b"5 bugs (5 from an earlier run): 2 repaired, 1 not repaired, 1 already passing, 1 error"
        in done.stderr
    )
    assert (tmp_path / "out/results.jsonl").read_bytes() == stored
    assert "width * height" in (tmp_path / "out/index.html").read_text()
    apply_diff(patches_in(tmp_path / "out")["ann"], tmp_path / "bugs")
    assert (tmp_path / "bugs/ann.py").read_text() == AREA


@needs_proc
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_stopped_batch_leaves_no_process_and_goes_on(progfix, tmp_path, how):
    write(tmp_path, shifts(2) | {"bugs/stuck/prog.py": STUCK, "bugs/stuck/cases.jsonl": CASES})
    out, scratch = tmp_path / "out", tmp_path / "scratch"
    with started(*BATCH, "--jobs", 1, "--timeout", 50, cwd=tmp_path, scratch=scratch) as batch:
        until(lambda: rows_written(out) == 2 and processes_in(scratch, "boot.py"))
        assert b"another batch is writing" in progfix(*BATCH, cwd=tmp_path).stderr
        batch.send_signal(getattr(signal, how))
        assert batch.wait(30) == (130 if how == "SIGINT" else -signal.SIGKILL)
    until(lambda: not processes_in(scratch) and not any(scratch.iterdir()), 20)
    assert (out / "index.html").exists() == (how == "SIGINT")

    write(tmp_path, {"bugs/stuck/prog.py": SLIPPED})
    assert b"(2 from an earlier run): 3 repaired" in progfix(*BATCH, "--timeout", 50, cwd=tmp_path).stderr


@needs_proc
def test_a_crash_costs_one_row_which_the_next_run_tries_again(tmp_path):
    write(tmp_path, shifts(2) | {"bugs/a/prog.py": STUCK, "bugs/a/cases.jsonl": CASES})
    out, scratch = tmp_path / "out", tmp_path / "scratch"
    for _ in range(2):
        with started(*BATCH, "--jobs", 1, cwd=tmp_path, scratch=scratch) as batch:
            until(lambda: processes_in(scratch, "boot.py"))
            repairer = min(processes_in(scratch, "progfix.batch.serve"))
            os.kill(repairer, signal.SIGKILL)
            assert batch.wait(90) == 0
        rows = rows_in(out)
        assert (rows["a"]["error"], rows["a"]["retry"]) == ("the repair was killed by signal 9", True)
        assert rows["b1"]["status"] == rows["b2"]["status"] == "repaired"
        until(lambda: not processes_in(scratch))


def test_a_repair_that_overruns_is_ended(monkeypatch):
    monkeypatch.setattr(executors, "GRACE_SECONDS", -59)
    job = Job({"prog.py": STUCK.encode(), "cases.jsonl": b"[[1, 2], 2]"}, ("cases.jsonl",), Options(jobs=1))
    row = executors.repair(job, lambda: False)
    executors.dismiss()
    assert (row["status"], row["error"]) == ("error", "the repair did not end within 1 s")


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, (), "bugs does not exist"),
        ({"bugs/a.py": AREA}, (), "add --cases FILE"),
        ({"bugs/prog.py": AREA, "bugs/cases.jsonl": CASES}, (), "name the folder above it"),
        ({"bugs/a.py": AREA, "c.jsonl": "{'a': 1}"}, ("--cases", "c.jsonl"), "c.jsonl:1"),
        ({"bugs/a.py": AREA, "test_a.py": ""}, ("--cases", "test_a.py"), "use --tests"),
        (
            {"bugs/a.py": "", "bugs/a/prog.py": "", "c.jsonl": CASES},
            ("--cases", "c.jsonl"),
            "both be called a",
        ),
        (shifts(1) | {"model.py": "def ("}, ("--reference", "model.py"), "model.py:1"),
        (shifts(1) | {"out": ""}, (), "out is a file"),
        (shifts(1) | {"out/results.jsonl": [{"loss": 0.1}]}, (), "not about these bugs"),
        (shifts(1) | {"out/results.jsonl": [{"schema_version": 99, "id": "b1"}]}, (), "a later progfix"),
    ],
)
def test_unusable_input_is_refused_and_nothing_is_lost(progfix, tmp_path, files, arguments, message):
    write(tmp_path, files)
    before = {name: (tmp_path / name).read_bytes() for name in files}
    done = progfix(*BATCH, *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr.decode()
    assert before == {name: (tmp_path / name).read_bytes() for name in files}


@pytest.mark.parametrize(
    ("fixed", "lines"),
    [
        ("for x in xs:\n    a = (x +\n         2)\n    b = a\n", [2]),
        ("for x in ys:\n    a = x + 1  # why\n    b = a\n", [1]),
        ("for x in xs:\n    a = x + 1\nb = a\n", [4]),
        ("for x in xs:\n    a = x + 1\n    a *= 2\n    b = a\n", [2, 4]),
        ("'Doc.'\nfor x in xs:\n  a = x+1\n  b = a\n", []),
    ],
)
def test_faulty_lines_are_the_statements_that_the_fix_changes(fixed, lines):
    program = "for x in xs:\n    a = (x +\n         1)\n    b = a\n"
    files = (SourceFile("p.py", Path("p.py"), text, "utf-8", text.encode()) for text in (program, fixed))
    assert grading.faulty_lines(*files) == lines


def test_ties_count_against_the_faulty_line():
    ranking = [RankedLine("p.py", line, score) for line, score in [(4, 1.0), (2, 0.5), (3, 0.5), (1, 0.1)]]
    assert [
        grading.fault_rank(ranking, [("p.py", line) for line in faulty]) for faulty in ([4], [2], [2, 3], [9])
    ] == [1, 3, 2, None]
