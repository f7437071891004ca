"""A script that crashes, and has no tests."""

import pytest

import progfix
from projects import DOUBLE, TEST_DOUBLE, lay_out
from support import added


def test_the_arguments_reach_the_script_and_its_modules_may_be_mended(progfix, tmp_path):
    files = {
        "tools/report.py": """
            import sys
            from words import longest

            with open("out.txt", "w") as out:
                out.write(longest(sys.argv[1:]))
        """,
        "tools/words.py": "def longest(words):\n    return max(words, key=len).uper()\n",
        "calc.py": DOUBLE,
        "test_calc.py": TEST_DOUBLE,
        "conftest.py": "raise SystemExit('no part of the script')\n",
    }
    lay_out(tmp_path, files)
    done = progfix("repair", "tools/report.py", "--", "tea", "-x", "it's", cwd=tmp_path)
    assert added(done.stdout) == ["return max(words, key=len).upper()"]
    assert "Confidence: medium" in done.stderr.decode() and "progfix_runs" not in done.stderr.decode()
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize(
    "body",
    [
        "prices = {'tea': 2}\nprint(prices['coffee'])\n",
        "def mean(xs):\n    return sum(xs) / len(xs)\nprint(mean([]))\n",
        "import re\nprint(re.match('a', 'b').group())\n",
        "rows = [1]\nupload_everything(rows)\n",
        "print([1, 2][5])\n",
    ],
)
def test_an_error_is_not_swallowed_nor_the_work_skipped(tmp_path, body):
    lay_out(tmp_path, {"job.py": body})
    result = progfix.repair("job.py", root=tmp_path)
    assert (result.status, result.patch) == ("not_repaired", None)
    assert result.first_failure.input == "python job.py"


def test_a_script_that_does_not_crash_is_left_alone(tmp_path):
    lay_out(tmp_path, {"job.py": "import sys\nprint(1)\nsys.exit(0)\n"})
    result = progfix.repair("job.py", root=tmp_path)
    assert result.status == "already_passing" and "give a test or a case file" in result.notes[-1]


def test_a_script_that_tests_import_is_repaired_by_them(tmp_path):
    lay_out(tmp_path, {"calc.py": f"{DOUBLE}print(double(1))\n", "test_calc.py": TEST_DOUBLE})
    assert added(progfix.repair("calc.py", root=tmp_path).patch.diff) == ["return n * 2"]
