"""Set up once: a project's defaults, and its environment."""

import json
import os
import subprocess
import sys
import venv

import pytest

from progfix.core.options import Options
from progfix.suites.project import environments
from projects import DOUBLE, TEST_DOUBLE, lay_out
from support import write

PROGRAM = {"prog.py": DOUBLE, "cases.jsonl": [[[2], 4], [[5], 10], [[7], 14]]}


def run(progfix, folder, table, *flags):
    write(folder, PROGRAM | {"pyproject.toml": table})
    return progfix("repair", "prog.py", "cases.jsonl", *flags, cwd=folder)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_settings_are_defaults_that_the_command_line_outranks(progfix, tmp_path, mark):
    table = f'{mark}[tool.progfix]\r\nfunction = "triple"\r\nbudget = 20\r\nedit-tests = true\r\n'
    assert b"triple" in run(progfix, tmp_path, table).stderr
    assert b"n * 2" in run(progfix, tmp_path, table, "--function", "double").stdout
    assert b"n * 2" in run(progfix, tmp_path, table, "--isolated").stdout
    assert b"triple" in progfix("locate", "prog.py", "cases.jsonl", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("bugdet = 5", "did you mean budget?"),
        ('budget = "5"', "budget must be a number"),
        ("first = 1", "first must be true or false"),
        ("budget = ", "pyproject.toml: Invalid value (at line 2"),
        ("apply = true", "may not apply a patch"),
        ("allow_network = true", "may not loosen the confinement"),
        ('allow-write = ["."]', "may not loosen the confinement"),
        ("memory = 99999", "may only lower memory"),
        ('suggest-from = "touch ran"', "may not run a command"),
        ('python = "./ran"', "may not run a command"),
        ('html = "ran"', "may not write a file"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(progfix, tmp_path, line, said):
    done = run(progfix, tmp_path, f"[tool.progfix]\n{line}\n")
    assert (done.returncode, done.stdout) == (2, b"")
    assert said in done.stderr.decode()
    assert (tmp_path / "prog.py").read_text() == DOUBLE and not (tmp_path / "ran").exists()


def environment(path):
    """One that has this interpreter's libraries."""
    venv.create(path, symlinks=True)
    (site,) = path.glob("lib/python*/site-packages")
    (site / "pytest").mkdir()  # by which Hatch's environments are told apart
    (site / "ours.pth").write_text("\n".join(sys.path[1:]))
    return path


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in [each for each in os.environ if each.startswith(("VIRTUAL_ENV", "CONDA", "XDG_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    lay_out(tmp_path / "shop", {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE, "pyproject.toml": ""})
    return tmp_path / "shop"


def test_the_hash_is_that_of_poetry_and_hatch():
    assert environments._hash("/srv/shop") == "58fqC6Q1"


@pytest.mark.parametrize("tool", ["project", "uv", "PDM", "Poetry", "Hatch", "conda"])
def test_each_tools_environment_is_found(project, monkeypatch, tool):
    home, mark = project.parent, environments._hash(str(project))
    path = environment(
        {
            "project": project / ".venv",
            "Poetry": home / f".cache/pypoetry/virtualenvs/shop-{mark}-py3.12",
            "Hatch": home / f".local/share/hatch/env/virtual/shop/{mark}/hatch-test.py3.12",
        }.get(tool, home / "envs" / "work")
    )
    if tool == "uv":
        monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(path))
    elif tool == "PDM":
        write(project, {".pdm-python": f"{path}/bin/python\n"})
    elif tool == "conda":
        write(
            home,
            {".conda/environments.txt": f"{home}/other\n{path}\n", "shop/environment.yml": "name: work\n"},
        )
    python, said = environments.interpreter(Options(root=project), project, project)
    assert python.startswith(f"{path}/bin/") and f"{tool}'s environment" in said


def test_the_summary_says_which_environment_ran_the_tests(progfix, project):
    environment(project / ".venv")
    done = progfix("repair", "--json", cwd=project)
    assert json.loads(done.stdout)["status"] == "repaired"
    assert "It used the project's environment, .venv." in done.stderr.decode()


def test_a_script_needs_no_pytest_in_its_environment(progfix, project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    write(
        project,
        {"tally.py": "import importlib.util as u\nassert not u.find_spec('libcst')\nprint('a'.uper())\n"},
    )
    assert b"+print('a'.upper())" in progfix("repair", "tally.py", cwd=project).stdout
