"""benchmarks/projects.py, on one small bug."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from projects import DOUBLE, TEST_DOUBLE, lay_out

SCRIPT = Path(__file__).parent.parent / "benchmarks" / "projects.py"


def test_ranks_are_measured_and_then_scored_again_without_the_tests(tmp_path):
    files = {
        "project/calc.py": DOUBLE,
        "project/test_calc.py": TEST_DOUBLE,
        "fixed/calc.py": DOUBLE.replace("+", "*"),
        "bug.json": json.dumps({"program": "calc.py", "tests": ["test_calc.py"]}),
    }
    lay_out(tmp_path / "bugs" / "calc-1", files)

    def summary(*more):
        command = [
            sys.executable,
            SCRIPT,
            tmp_path / "bugs",
            "--saved",
            tmp_path / "saved",
            "--candidates=100",
            *more,
        ]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        return [line.split(",")[:2] for line in lines if line.startswith(("line,", "fix,"))]

    expected = [["line", " of 1: 1 within 1"], ["fix", " of 1: 1 within 100"]]
    assert summary() == expected
    assert summary("--python", shutil.which("false")) == expected
