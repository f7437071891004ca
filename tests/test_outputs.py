"""Nothing that progfix writes lands on an input, and a patch is written whole or not at all."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from progfix import InputError
from progfix.core.files import replace_all
from progfix.core.outputs import check_outputs
from progfix.program.source import read_source
from support import write

pytestmark = pytest.mark.usefixtures("home")
FILES = {"a.py": "a = 1\n", "sub/b.py": "b = 1\n", "cases.jsonl": "[[], 1]", "sub/page.html": "<p>{{ x }}"}


@pytest.mark.parametrize(
    "output", ["a.py", "sub/../a.py", "soft.html", "hard.html", "door/b.py", "cases.jsonl", "sub/page.html"]
)
def test_an_output_may_not_be_an_input(home, output):
    write(home, FILES)
    os.symlink("cases.jsonl", "soft.html")
    os.symlink("sub", "door")
    os.link("sub/b.py", "hard.html")
    with pytest.raises(InputError, match=f"--html: {output} .*an input"):
        check_outputs({"--html": Path(output)}, ["a.py", "cases.jsonl", "sub"])


@pytest.mark.parametrize("output", ["new.html", "sub/earlier", "sub/empty.html", "old.html", os.devnull])
def test_an_output_may_be_new_or_a_report(home, output):
    write(home, FILES | {"sub/earlier": "<title>progfix", "sub/empty.html": "", "old.html": "<p>"})
    assert check_outputs({"--html": Path(output), "--plot": None}, ["a.py", "sub", None]) is None


def test_two_outputs_may_not_share_a_file(home):
    write(home, FILES)
    with pytest.raises(InputError, match="--html and --plot would both write"):
        check_outputs({"--html": Path("r"), "--plot": Path("sub/../r")}, [])


def rewrites():
    return [(read_source(Path(name)), "new = 2\n") for name in ("a.py", "sub/b.py")]


def assert_untouched(home):
    found = {path.relative_to(home).as_posix(): path.read_text() for path in home.rglob("*.*")}
    assert found == FILES


def test_a_read_only_file_stops_the_whole_patch(home):
    write(home, FILES)
    os.chmod("sub/b.py", 0o444)
    with pytest.raises(InputError, match=r"sub/b\.py is read-only"):
        replace_all(rewrites())
    assert_untouched(home)


@pytest.mark.parametrize("failure", [PermissionError(13, "Permission denied"), KeyboardInterrupt()])
def test_a_failure_at_the_second_file_undoes_the_first(home, monkeypatch, failure):
    write(home, FILES)
    rename = Path.replace

    def failing(draft, target):
        if target.name == "b.py":
            raise failure
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises((InputError, KeyboardInterrupt)):
        replace_all(rewrites())
    assert_untouched(home)


def test_cases_are_not_added_to_the_reference(home):
    write(home, {"ref.py": "def f(n: int): return n\n"})
    with open("ref.py", "ab") as output:
        command = [sys.executable, "-m", "progfix", "cases", "ref.py"]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE)
    assert b"ref.py, which is an input" in done.stderr
    assert (home / "ref.py").read_text() == "def f(n: int): return n\n"
