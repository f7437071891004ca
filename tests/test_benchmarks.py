"""The benchmarks that grade patches, on small bugs."""

import shutil
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


def run(script, *arguments):
    command = [sys.executable, BENCHMARKS / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_patch_that_fails_a_hidden_case_is_not_correct(tmp_path):
    for name in ("right", "wrong"):
        shutil.copytree(BENCHMARKS / "bugs" / "brackets", tmp_path / "set" / name)
    with (tmp_path / "set" / "wrong" / "hidden.jsonl").open("a") as hidden:
        hidden.write('\n{"stdin": "an input of its own", "stdout": "what no patch prints"}\n')
    (row,) = (line for line in run("repairs.py", tmp_path / "set").splitlines() if line.startswith("| set"))
    assert row.startswith("| set | 2 | 2 | 1 |")
    verdicts = [line.partition(",")[0] for line in run("rivals.py", tmp_path / "set", tmp_path).splitlines()]
    assert verdicts == ["right (True", "wrong (False"]


def test_every_script_loads():
    names = ", ".join(path.stem for path in BENCHMARKS.glob("*.py"))
    subprocess.run([sys.executable, "-c", f"import {names}"], cwd=BENCHMARKS, check=True)
