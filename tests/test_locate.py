"""`progfix locate` and `progfix.locate`, as a user runs them."""

import json
import random
import xml.etree.ElementTree as ElementTree

import pytest

import progfix as library
from progfix.cli.locate import METHOD_HELP, MODEL_HELP
from progfix.core.files import SourceFile
from progfix.core.results import Patch, Progress, ProgressPoint
from progfix.localise.methods import METHODS, MODELS
from progfix.report import plot
from support import write

CHANCE = random.Random(1)
SIDES = [[CHANCE.randrange(100) for _ in range(4)] for _ in range(40)]
PERIMETER = {
    "prog.py": (
        "def perimeter(a, b, c, d):\n    front = a + b\n    back = c - d\n    half = front + back\n"
        "    whole = 2 * half\n    return whole\n"
    ),
    "cases.jsonl": [{"args": each, "output": 2 * sum(each)} for each in SIDES],
}
PAIRS = [(lo, hi) for lo in range(1, 7) for hi in range(1, 7)]
WIDTH = {
    "prog.py": "def width(lo, hi):\n    if lo >= hi:\n        return 0\n    return hi - lo + 1\n",
    "cases.jsonl": [{"args": [lo, hi], "output": max(hi - lo + 1, 0)} for lo, hi in PAIRS],
}


@pytest.fixture
def locate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, **options):
        write(tmp_path, files)
        return library.locate("prog.py", "cases.jsonl", **options)

    return run


def test_json_ranks_the_faulty_line_first_at_any_number_of_jobs(progfix, tmp_path):
    write(tmp_path, WIDTH)
    runs = [progfix("locate", "prog.py", "cases.jsonl", "--json", "--jobs", n, cwd=tmp_path) for n in (1, 3)]
    assert [run.returncode for run in runs] == [0, 0]
    record, other = (json.loads(run.stdout) for run in runs)
    assert (record["schema_version"], record["status"], record["failing"]) == (1, "located", 6)
    first, second = record["ranking"][:2]
    assert (first["file"], first["line"], first["score"]) == ("prog.py", 2, 1)
    assert second["score"] < 1
    assert record["explanation"] == "fails when `lo == hi` at line 2"
    assert record["ranking"] == other["ranking"]


def test_the_listing_shows_suspicion_progress_and_reason(progfix, tmp_path):
    write(tmp_path, PERIMETER)
    run = progfix("locate", "prog.py", "cases.jsonl", cwd=tmp_path, env={"COLUMNS": "200"})
    rows = run.stdout.decode().splitlines()
    assert len(rows) >= 7
    assert "██████" in rows[2]
    assert rows[3].split()[:2] == ["1", "1.00"]
    assert all(part in rows[3] for part in ("▼", "back = c - d", "every case passes"))
    assert b"cases fail" in run.stderr


def test_source_text_stays_text(progfix, tmp_path):
    comment = "# [red]é \x1b[2J $\\frac$ <b>&"
    write(tmp_path, PERIMETER | {"prog.py": PERIMETER["prog.py"].replace("c - d", f"c - d  {comment}")})
    arguments = ("locate", "prog.py", "cases.jsonl", "--method", "progress", "--plot", "curve.svg")
    run = progfix(*arguments, cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})
    assert run.returncode == 0
    assert b"[red]? \\x1b[2J $\\frac$ <b>&" in run.stdout
    assert b"######" in run.stdout
    assert ElementTree.parse(tmp_path / "curve.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "guess"], "choose from fused"),
        (["--model", "oracle"], "choose from linear"),
        (["--plot", "curve.gif"], "must end in .svg or .png"),
        (["--plot", "missing/curve.png"], "does not exist"),
        (["--method", "first-downtick"], "need 4 or more cases"),
    ],
)
def test_bad_options_are_named(progfix, tmp_path, arguments, message):
    write(tmp_path, PERIMETER | {"cases.jsonl": PERIMETER["cases.jsonl"][:2]})
    run = progfix("locate", "prog.py", "cases.jsonl", "--json", *arguments, cwd=tmp_path)
    assert run.returncode == 2
    assert message in json.loads(run.stdout)["error"]


def test_the_help_names_every_method_and_model():
    assert all(name in METHOD_HELP for name in METHODS)
    assert all(name in MODEL_HELP for name in MODELS)


@pytest.mark.parametrize("method", ["ochiai", "tarantula", "dstar", "op2", "jaccard"])
def test_coverage_blames_the_line_that_failing_cases_run_most(locate, method):
    ranking = locate(WIDTH, method=method).ranking
    assert [each.line for each in ranking] == [3, 1, 2]
    assert ranking[0].score > ranking[1].score == ranking[2].score


def test_predicates_compare_pairs_of_variables(locate):
    top = locate(WIDTH, method="predicates").ranking[0]
    assert (top.score, top.reason) == (1, "`lo == hi` in 6 of 6 failing and 0 of 30 passing cases")


def test_probing_flips_a_branch(locate):
    top = locate(WIDTH, method="probing").ranking[0]
    assert (top.line, top.reason) == (2, "flipping it once mends 4 of 4 failing cases tried")


@pytest.mark.parametrize("method", ["first-downtick", "largest-downtick"])
def test_the_papers_method_finds_a_fault_that_destroys_information(locate, method):
    text = "x = inputValue[0]\ny = inputValue[1]\nx = x + y\nx = y\ntotal = x\n"
    pairs = [[CHANCE.randrange(4), CHANCE.randrange(4)] for _ in range(1500)]
    found = locate(
        {"prog.py": text, "cases.jsonl": [{"input": p, "output": sum(p)} for p in pairs]}, method=method
    )
    assert (found.ranking[0].line, found.ranking[0].score) == (4, 1)
    assert [point.line for point in found.progress.points if point.dip] == [4]


def test_the_papers_method_regresses_where_results_are_not_classes(locate):
    text = (
        "def f(word, rate):\n    size = len(word) * rate\n    size = rate\n    word = ''\n    return size\n"
    )
    inputs = [("x" * CHANCE.randrange(1, 30), CHANCE.uniform(1, 2)) for _ in range(100)]
    cases = [{"args": [word, rate], "output": len(word) * rate} for word, rate in inputs]
    found = locate({"prog.py": text, "cases.jsonl": cases}, method="largest-downtick")
    assert found.ranking[0].line == 4
    assert found.progress.points[1].value == pytest.approx(1)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_measures_progress(locate, model):
    text = "def f(a, b):\n    kept = a * 3\n    lost = kept * 0 + b\n    return lost\n"
    cases = [{"args": [a, b], "output": 3 * a} for a, b, _, _ in SIDES]
    found = locate({"prog.py": text, "cases.jsonl": cases}, method="progress", model=model)
    assert found.ranking[0].line == 3
    assert [point.line for point in found.progress.points if point.dip] == [3]


def test_a_tree_explains_a_failure_that_needs_two_tests(locate):
    text = "def f(a, b, c, d):\n    x = a - b\n    y = c - d\n    return int(max(x, y) < 0)\n"
    inputs = [[CHANCE.randrange(1, 100) for _ in range(4)] for _ in range(120)]
    files = {"prog.py": text, "cases.jsonl": [{"args": each, "output": 0} for each in inputs]}
    sentence = locate(files, method="ochiai").explanation
    assert sentence.startswith("fails when ")
    assert sentence.count(" at line ") == 2
    assert " and " in sentence
    assert locate(files, method="ochiai", tree=False).explanation == ""


@pytest.mark.parametrize("ending", ["    whole = 2 * (half +\n", "    if half:\n", ""])
def test_unfinished_code_is_measured_as_far_as_it_runs(locate, ending):
    beginning = PERIMETER["prog.py"].partition("    whole")[0]
    found = locate(PERIMETER | {"prog.py": beginning + ending}, method="fused" if ending else "progress")
    assert found.ranking[0].line == 3
    assert min(point.line for point in found.progress.points if point.dip) == 3
    assert any("prog.py:5 does not compile" in note for note in found.notes) == bool(ending)
    sound = locate(PERIMETER | {"prog.py": beginning.replace("c - d", "c + d") + ending}, method="progress")
    assert sound.progress.monotone
    assert sound.progress.points[-1].value == pytest.approx(1)


def test_a_program_with_nothing_that_compiles_has_its_error_ranked(locate):
    (only,) = locate(PERIMETER | {"prog.py": "def perimeter(a, b, c, d:\n    return a\n"}).ranking
    assert (only.line, "never closed" in only.reason) == (1, True)


def test_a_passing_program_has_progress_and_no_ranking(locate):
    found = locate(PERIMETER | {"prog.py": PERIMETER["prog.py"].replace("c - d", "c + d")})
    assert (found.status, found.ranking) == ("already_passing", ())
    assert len(found.progress.points) == 6


def test_lines_narrows_the_ranking(locate):
    assert {each.line for each in locate(PERIMETER, lines="3-4").ranking} == {3, 4}


def test_pytest_suites_are_located_too(progfix, tmp_path):
    tests = "from spans import width\n" + "".join(
        f"def test_{lo}_{hi}():\n    assert width({lo}, {hi}) == {max(hi - lo + 1, 0)}\n"
        for lo, hi in PAIRS[:9]
    )
    write(tmp_path, {"spans.py": WIDTH["prog.py"], "test_spans.py": tests})
    run = progfix("locate", "spans.py", "test_spans.py", "--json", cwd=tmp_path)
    top = json.loads(run.stdout)["ranking"][0]
    assert (top["file"], top["line"]) == ("spans.py", 2)


def test_a_repair_is_plotted_before_and_after(tmp_path):
    before = Progress((ProgressPoint("a.py", 1, 1.0), ProgressPoint("a.py", 2, 0.2, dip=True)))
    after = Progress(tuple(ProgressPoint("a.py", line, 1.0) for line in (1, 2, 3)))
    file = SourceFile("a.py", tmp_path / "a.py", "x = 1\ny = x - x\n", "utf-8", b"")
    patch = Patch(b"", (), after, _rewrites=((file, "x = 1\nz = 2\ny = x * z\n"),))
    for name in ("both.svg", "both.png"):
        plot.save(tmp_path / name, {"a.py": file.text}, before, patch)
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")
    drawn = (tmp_path / "both.svg").read_text()
    assert all(part in drawn for part in ("Before the patch", "After the patch", "y = x * z", "dip"))


def test_of_two_lines_that_could_be_mended_the_pasted_copy_comes_first(locate):
    text = "def f(a, b, c):\n    x = 2 * a\n    y = 2 * a\n    z = 2 * c\n    return x + y + z\n"
    rows = [[CHANCE.randrange(50) for _ in range(3)] for _ in range(20)]
    first, second, *_ = locate(
        {"prog.py": text, "cases.jsonl": [[row, 2 * sum(row)] for row in rows]}
    ).ranking
    assert first.line == 3
    assert first.score > second.score
