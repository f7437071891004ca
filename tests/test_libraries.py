"""One quick use of each library that progfix needs. `.ci/run` repeats these with the oldest that we allow."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import added, write
from trials import SLIP, SUMS

EXAMPLES = Path(__file__).parent.parent / "examples"
STRICT = {"PROGFIX_DEBUG": "1"}  # a source that fails is otherwise only noted


@pytest.fixture
def succeed(home, progfix):
    def run(*arguments, fresh=True):  # a library may warn as it is imported
        done = progfix(*arguments, cwd=home, env=STRICT, fresh=fresh)
        assert done.returncode == 0 and b"Warning" not in done.stderr, done.stderr.decode()
        return done.stdout

    return run


@pytest.mark.parametrize("command", ["repair", "locate", "mutants", "cases", "batch", "compare"])
def test_help(succeed, command):
    assert f"progfix {command}".encode() in succeed(command, "--help", fresh=command == "repair")


def test_a_project_is_repaired_with_ruffs_help_and_every_report(home, succeed):
    program = "def collect(item, into=[]):\n    into.append(item)\n    return into\n"
    test = "from prog import collect\ndef test_it():\n    assert [collect(1), collect(2)] == [[1], [2]]\n"
    write(home, {"prog.py": program, "test_prog.py": test, ".env": "API_KEY=abc123def\n"})
    reports = {"html": "r.html", "markdown": "r.md", "sarif": "r.sarif", "plot": "r.svg"}
    diff = succeed("repair", "--first", "--doubtful", *(f"--{kind}={name}" for kind, name in reports.items()))
    assert b"into=None" in diff and all(map(os.path.getsize, reports.values()))


@pytest.mark.parametrize("model", ["linear", "forest"])
def test_a_model_measures_progress(home, succeed, model):
    shutil.copytree(EXAMPLES / "journey", home, dirs_exist_ok=True)
    assert b"prog.py" in succeed("locate", "prog.py", "cases.jsonl", "--model", model, "--plot", "p.png")


def test_syntax_yaml_and_a_suggestion_in_markdown(home, succeed):
    cases = "".join(f"- {{args: {pair}, output: {total}}}\n" for pair, total in SUMS)
    answer = f"Try this:\n\n```python\n{SLIP.replace('-', '+')}```\n"
    write(home, {"prog.py": SLIP.replace("):", ")"), "cases.yaml": cases, "answer.md": answer})
    diff = succeed("repair", "prog.py", "cases.yaml", "--first", "--suggest", "answer.md")
    assert added(diff) == ["def add(a, b):", "return a + b"]


def test_notebooks_are_graded_and_runs_compared(home, succeed):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": source} for source in ("%time 1", SLIP)]
    notebook = json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})
    write(home, {"class/ann.ipynb": notebook, "class/bob.py": SLIP.replace("-", "*"), "cases.jsonl": SUMS})
    for out in ("one", "two"):
        succeed("batch", "class", "--cases", "cases.jsonl", "--out", out, "--first", fresh=out == "one")
    runs = json.loads(succeed("compare", "one", "two", "--json", "--plot", "c.svg"))["runs"]
    assert [each["repaired"] for each in runs] == [2, 2]
