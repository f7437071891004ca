import json
import subprocess
import sys
from pathlib import Path

from batches import rows_in
from support import write

CONVERT = Path(__file__).parents[1] / "benchmarks" / "convert.py"


def convert(*arguments, cwd):
    return subprocess.run([sys.executable, CONVERT, *arguments], cwd=cwd, capture_output=True, text=True)


def cases_of(bug):
    return list(map(json.loads, (bug / "cases.jsonl").read_text().splitlines()))


def task(number, test):
    return {
        "task_id": f"Python/{number}",
        "entry_point": "total",
        "declaration": "def total(values):\n",
        "canonical_solution": "    return values[0] + total(values[1:]) if values else 0\n",
        "buggy_solution": "    return values[0] - total(values[1:]) if values else 0\n",
        "test": test,
    }


def test_quixbugs_becomes_a_batch_without_the_cases_that_its_fix_misses(progfix, tmp_path):
    files = {
        "python_programs/twice.py": "def twice(x):\n    return x * 3\n",
        "correct_python_programs/twice.py": "def twice(x):\n    return x * 2\n",
        "json_testcases/twice.json": [[[4], 8], [[5], 11], [[7], 14], [[9], 18]],
        "python_programs/node.py": "class Node: ...\n",
    }
    write(tmp_path / "checkout", files)
    assert "twice: left out 1 of 4 cases" in convert("quixbugs", "checkout", "bugs", cwd=tmp_path).stderr
    assert [case["args"] for case in cases_of(tmp_path / "bugs/twice")] == [[4], [7], [9]]
    progfix("batch", "bugs", "--out", "out", "--first", cwd=tmp_path)
    (row,) = rows_in(tmp_path / "out").values()
    assert (row["status"], row["fault_lines"]) == ("repaired", [2])


def test_humanevalpack_cases_are_the_calls_that_the_test_makes(tmp_path):
    check = "def check(f):\n    assert f([1, 2]) == f([1, 2]) == 3\n    assert f((4, 5)) > 0\n"
    tasks = [task(0, check + "check(total)\n"), task(1, "raise OSError"), task(2, check), task(4, "assert 0")]
    write(tmp_path, {"pack.jsonl": tasks})
    done = convert("humanevalpack", "pack.jsonl", "bugs", "--even", cwd=tmp_path)
    assert "004_total: skipped" in done.stderr and "001" not in done.stderr
    assert sorted(path.name for path in (tmp_path / "bugs").iterdir()) == ["000_total", "002_total"]
    expected = [{"function": "total", "args": [[1, 2]], "output": 3}, {"call": "total((4, 5))", "output": 9}]
    assert cases_of(tmp_path / "bugs/000_total") == cases_of(tmp_path / "bugs/002_total") == expected
    assert "values[0] - total" in (tmp_path / "bugs/000_total/prog.py").read_text()


def test_other_data_is_refused(tmp_path):
    write(tmp_path, {"pack.jsonl": [task(0, "") | {"task_id": "Rust/0"}]})
    for name, source, message in [
        ("humanevalpack", "pack.jsonl", "pack.jsonl:1"),
        ("quixbugs", ".", "checkout"),
    ]:
        done = convert(name, source, "bugs", cwd=tmp_path)
        assert done.returncode == 2 and message in done.stderr
