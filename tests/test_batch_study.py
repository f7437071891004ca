"""Projects in a batch, localisation figures, and runs side by side."""

import json

import pytest

from batches import AREA, CASES, SLIPPED, patches_in, rows_in
from support import apply_diff, write

TEST = "from geo.plane import area\n\ndef test_area():\n    assert [area(3, 4), area(5, 1)] == [12, 5]\n"
PROJECT = {"geo/__init__.py": "", "geo/plane.py": SLIPPED, "tests/test_plane.py": TEST}


def test_a_project_is_repaired_and_graded(progfix, tmp_path):
    answers = {"fixed/geo/plane.py": AREA, "hidden/tests/test_more.py": TEST.replace("[12, 5]", "[12, 6]")}
    for name in ("one", "twin"):
        write(tmp_path / "bugs" / name, PROJECT | answers | {"bug.toml": 'tests = ["tests"]\n'})
    write(tmp_path / "bugs/odd", PROJECT | {"bug.toml": 'tests = "tests"\n'})
    progfix("batch", "bugs", "--out", "out", "--first", cwd=tmp_path)
    rows = rows_in(tmp_path / "out")
    assert rows["twin"]["faults"] == [{"file": "twin/geo/plane.py", "line": 2}]
    assert (rows["one"]["correct"], rows["one"]["hidden_failure"]["case"]) == (
        False,
        "tests/test_more.py::test_area",
    )
    assert rows["odd"]["error"] == 'odd/bug.toml: "tests" must be like ["text", ...]'
    apply_diff(b"".join(patches_in(tmp_path / "out").values()), tmp_path / "bugs")
    assert (tmp_path / "bugs/twin/geo/plane.py").read_text() == AREA


def test_a_ranking_of_ones_own_is_scored(progfix, tmp_path):
    ranking = {
        "ranking": [{"file": "prog.py", "line": line, "score": 1 / rank} for rank, line in ((1, 3), (2, 2))]
    }
    write(tmp_path / "bugs/a", {"prog.py": SLIPPED, "cases.jsonl": CASES, "mine.json": [ranking]})
    write(tmp_path / "bugs/a", {"bug.toml": 'faulty = {"prog.py" = [2]}'})
    done = progfix("batch", "bugs", "--out", "out", "--locate", "--ranking", "mine.json", cwd=tmp_path)
    assert b"Of 1 known fault: top-1 0, top-3 1, top-5 1, top-10 1; mean EXAM 0.667." in done.stderr


def run(solved, seconds):
    row = {"schema_version": 1, "seconds": seconds, "candidates": {"run": 10, "merged": 2}}
    return [row | {"id": f"b{n}", "status": "repaired" if n in solved else "not_repaired"} for n in range(12)]


def test_runs_are_compared_in_pairs(progfix, tmp_path):
    write(
        tmp_path, {"old/results.jsonl": run(range(3), 2.0), "new/results.jsonl": run(range(1, 11), 1.0)[:-1]}
    )
    write(
        tmp_path,
        {f"{name}/run.json": [{"options": {"seed": seed}}] for name, seed in (("old", 0), ("new", 1))},
    )
    done = progfix("compare", "old", "new", "--plot", "runs.svg", cwd=tmp_path)
    table = [line.split() for line in done.stdout.decode().splitlines()]
    assert table[2] == ["new", "11", "10", "0", "0", "8", "1", "0.0391", "1", "0.5", "12"]
    assert (
        b"new lost b0" in done.stdout
        and b"new has seed = 1" in done.stdout
        and b"1 bug of old" in done.stderr
    )
    assert b"<svg" in (tmp_path / "runs.svg").read_bytes()
    found = json.loads(progfix("compare", "old", "new", "--json", cwd=tmp_path).stdout)
    assert found["runs"][1]["p_success"] == pytest.approx(2 * (1 + 9) / 2**9)
    assert b"no results.jsonl" in progfix("compare", "old", ".", cwd=tmp_path).stderr
