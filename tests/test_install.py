"""progfix works from a wheel and from a git URL, away from the checkout, and as the README says."""

import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support import added

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text()


def run(*command, cwd=None):
    return subprocess.run([str(part) for part in command], cwd=cwd, check=True, capture_output=True)


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder / "dist", cwd=ROOT)
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    repository = folder / "repository"
    for name in ("src", "mutators"):
        shutil.copytree(ROOT / name, repository / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, repository)
    run("git", "init", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "-m",
        "Copy",
        cwd=repository,
    )
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_an_installed_copy_repairs_a_program(tmp_path, origin):
    """The new venv borrows this one's libraries, but not its progfix, so that no download is needed."""
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    site = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = venv / "bin" / "python"
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        origin(tmp_path),
    )
    shutil.copytree(ROOT / "examples" / "median", tmp_path / "work")
    where = run(
        python, "-c", "import progfix, progfix_mutators as m; print(progfix.__file__, m.__file__)", cwd=venv
    )
    assert all(Path(path).is_relative_to(site) for path in where.stdout.decode().split())
    diff = run(venv / "bin" / "progfix", "repair", "prog.py", "cases.jsonl", cwd=tmp_path / "work").stdout
    assert added(diff) == ["return (ordered[middle] + ordered[middle - 1]) / 2"]


def test_the_readme_commands_run_and_print_what_it_shows(progfix, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands = re.findall(r"\.venv/bin/progfix (.*examples/[^#\n]*)", README)
    assert len(commands) >= 4
    runs = [progfix(*shlex.split(command), cwd=tmp_path) for command in commands]
    assert [each.returncode for each in runs] == [0] * len(runs)
    assert re.search(r"```diff\n(.*?)```", README, re.DOTALL)[1] == runs[0].stdout.decode()


def test_the_readme_library_example_runs():
    code = re.search(r"```python\n(.*?)```", README, re.DOTALL)[1]
    assert b"middle - 1" in run(sys.executable, "-c", code, cwd=ROOT).stdout


def test_ci_runs_the_readme_test_command():
    command = next(line for line in README.splitlines() if ".venv/bin/pytest" in line)
    assert command in (ROOT / ".ci" / "run").read_text()
