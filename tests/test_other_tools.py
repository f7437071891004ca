"""What progfix assumes of git, ruff, shells and environments, in the settings where people run them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from progfix import InputError
from progfix.program import git
from progfix.program.source import read_source
from progfix.propose.traps import linter
from progfix.suites.pool import interpreter
from progfix_mutators.code.editing import editor
from progfix_pytest import split
from support import write

pytestmark = pytest.mark.usefixtures("home")
SETTINGS = "-c user.name=t -c user.email=t@example.org -c protocol.file.allow=always".split()


def run_git(folder, *commands):
    for command in commands:
        subprocess.run(["git", "-C", folder, *SETTINGS, *command.split()], check=True, capture_output=True)


def repository(folder, files):
    write(folder, files)
    run_git(folder, "init", "add .", "commit -m start")


def changed(folder, revision="HEAD"):
    files = [read_source(path, folder) for path in folder.rglob("*.py")]
    return git.changed({file.name: file for file in files}, revision)


def test_a_submodule_is_compared_with_the_commit_that_the_revision_holds(home):
    repository(home.with_name("prices"), {"pkg/tax.py": "a = 1\n", "same.py": "b = 1\n"})
    repository(home, {"app.py": "c = 1\n"})
    run_git(home, "submodule add ../prices lib/prices", "commit -m add")
    assert changed(home) == {}
    write(home, {"lib/prices/pkg/tax.py": "a = 2\n"})
    assert changed(home) == {"lib/prices/pkg/tax.py": b"a = 1\n"}
    run_git(home / "lib/prices", "commit -am raise")
    run_git(home, "commit -am follow")
    assert (changed(home), changed(home, "HEAD~1")) == ({}, {"lib/prices/pkg/tax.py": b"a = 1\n"})


def test_ignored_files_and_a_clone_inside_the_project_are_no_change(home):
    repository(home, {"app.py": "a = 1\n", ".gitignore": "_version.py\n"})
    repository(home / "clone", {"lib.py": "b = 1\n"})
    write(home, {"pkg/_version.py": "v = 1\n", "pkg/new.py": "c = 1\n"})
    assert changed(home) == {"pkg/new.py": None}


@pytest.mark.parametrize("relative", [False, True])
def test_the_variables_of_a_hook_do_not_move_the_work_tree(home, monkeypatch, relative):
    repository(home, {"store/a.py": "a = 1\n", "store/b.py": "b = 1\n"})
    write(home, {"store/b.py": "b = 2\n"})
    monkeypatch.setenv("GIT_DIR", ".git" if relative else str(home / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert changed(home) == {"store/b.py": b"b = 1\n"}
    os.rename(".git", "../apart")
    monkeypatch.setenv("GIT_DIR", "../apart")
    assert changed(home) == {"store/b.py": b"b = 1\n"}


def test_ruff_heeds_none_of_its_variables(home, monkeypatch):
    write(home, {"lint.json": "kept"})
    monkeypatch.setenv("RUFF_OUTPUT_FILE", "lint.json")
    monkeypatch.setenv("RUFF_OUTPUT_FORMAT", "github")
    (finding,) = linter.findings(editor("a.py", "def f(a):\n    return a is 'b'\n"))
    assert "F632" in finding.why and finding.fix and Path("lint.json").read_text() == "kept"


@pytest.mark.parametrize("name", ["env", Path("env"), "test"])
def test_an_environment_outranks_a_command_of_its_name(home, name):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", name], check=True)
    assert interpreter(name) == str(home / name / "bin" / "python")


def test_a_path_is_never_taken_for_a_command(home):
    os.symlink(sys.executable, "sh")
    assert (interpreter("./sh"), interpreter("sh")) == (str(home / "sh"), shutil.which("sh"))


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="later versions ask Windows itself")
def test_windows_can_look_up_a_command_that_is_given_as_a_path(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InputError, match="is not an interpreter"):
        patch.setattr(sys, "platform", "win32")
        interpreter(Path("no-such-python"))


def test_the_plugins_options_keep_the_backslashes_of_windows():
    given = r'--html C:\out\r.html --markdown "C:\my files\#1.md"'
    assert split(given, False) == ["--html", r"C:\out\r.html", "--markdown", r"C:\my files\#1.md"]
    assert split(r"--html my\ file 'a b'", True) == ["--html", "my file", "a b"]
