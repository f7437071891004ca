"""The stand-in for a project: what is copied, what is linked, and how it is put right again."""

import contextlib
import os
import random
import shutil
from pathlib import Path

import pytest

from progfix.worker import mirror, survey
from progfix.worker.mirror import Mirror
from projects import DOUBLE, TEST_DOUBLE, opened
from support import write
from trials import failures, snapshot

FLAT = {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE}


def laid_out(home):
    (top := home.with_name("scratch") / "worker" / "work").mkdir(parents=True)
    copy = Mirror(str(home), str(top), copy=True)
    copy.lay_out()
    return copy, Path(copy.path)


def contents(folder):
    return {
        os.path.relpath(os.path.join(top, name), folder): Path(top, name).read_bytes()
        for top, _, names in os.walk(folder, followlinks=True)
        for name in names
    }


def test_code_and_a_little_data_are_copied_and_the_rest_is_linked(home, monkeypatch):
    monkeypatch.setattr(mirror, "DATA_ENTRIES", 20)
    monkeypatch.setattr(survey, "CROWD", 40)
    write(home, {"pkg/deep/a.py": "", "fixtures/one.json": "1", "crowd/make.py": "", "env/pyvenv.cfg": ""})
    write(home, {f"{folder}/{n}": "" for folder in ("many", "pkg/samples", "crowd") for n in range(50)})
    for name in ("fixtures/huge", *(f"scans/{n}" for n in range(18))):
        write(home, {name: ""})
        os.truncate(home / name, 1 << 30 if "huge" in name else survey.COPY_BYTES)
    _, copy = laid_out(home)
    found = {str(path.relative_to(copy)): path for path in copy.rglob("*")}
    linked = {name for name, path in found.items() if path.is_symlink()}
    assert linked == {"crowd", "env", "fixtures/huge", "many", "pkg/samples", "scans"}
    assert {"pkg/deep/a.py", "fixtures/one.json"} <= found.keys()


def test_links_keep_their_text_and_never_lead_a_write_to_the_original(home):
    write(home, {"v2/notes": "keep", "../outside/notes": "keep"})
    texts = {
        "near": "v2",
        "up": "../outside",
        "far": str(home.with_name("outside")),
        "lost": "x",
        "loop": "loop",
    }
    for name, text in (texts | {"whole": str(home / "v2")}).items():
        (home / name).symlink_to(text)
    before = snapshot(home), snapshot(home.with_name("outside"))
    stand_in, copy = laid_out(home)
    assert {name: os.readlink(copy / name) for name in texts} == texts
    stand_in.own(str(copy / "loop"), contents=True)
    for name in ("near", "up", "far", "whole"):
        stand_in.own(str(path := copy / name / "notes"), contents=True)
        path.write_text("changed")
    assert (snapshot(home), snapshot(home.with_name("outside"))) == before


def test_laying_out_again_undoes_any_changes(home):
    write(home, {f"{folder}/{name}": name for folder in ("a", "a/b", "c") for name in ("x.py", "y", "z")})
    stand_in, copy = laid_out(home)
    harms = [
        lambda path: path.write_text("!"),
        lambda path: path.unlink(),
        lambda path: shutil.rmtree(path),
        lambda path: path.rename(path.with_name("moved")),
        lambda path: (path / "new").mkdir(),
        lambda path: path.chmod(0o500),
        lambda path: (path.unlink(), path.mkdir()),
        lambda path: (shutil.rmtree(path), path.symlink_to(home / "c")),
    ]
    expected, rng = (snapshot(home), contents(home)), random.Random(0)
    for _ in range(60):
        for path in rng.sample(sorted(copy.rglob("*")), 3):
            if path.resolve() == path:
                with contextlib.suppress(OSError):
                    rng.choice(harms)(path)
        stand_in.lay_out()
        assert (snapshot(home), contents(copy)) == expected


def test_tests_read_walk_and_write_data_that_is_only_linked(tmp_path):
    count = mirror.DATA_ENTRIES + 1
    more = f"""
    def test_data():
        import os, pathlib
        assert len(list(pathlib.Path().rglob("*.csv"))) == {count}
        with open("data/rows/7.csv", "a") as file:
            file.write("!")
        assert open("data/rows/7.csv").read() == "7!"
    """
    write(tmp_path, {f"data/rows/{n}.csv": str(n) for n in range(count)})
    with opened(tmp_path, FLAT | {"test_calc.py": TEST_DOUBLE + more}) as sample:
        assert sample.baseline.failing == 1
        assert sample.confirms("n + 2", "n * 2")


# As an ordinary user finds Windows.
WINDOWS = """
import os
def refuse(*args):
    raise OSError("a required privilege is not held by the client")
os.symlink = refuse
def knowing_nul(function):
    return lambda path, *more, **named: function("/dev/null" if path == "nul" else path, *more, **named)
os.devnull, os.open, os.path.abspath = "nul", knowing_nul(os.open), knowing_nul(os.path.abspath)
"""


def test_without_links_files_are_copied_as_they_are_needed(home, monkeypatch):
    write(
        home, {"notes": "keep", "data/big": "", "../site/sitecustomize.py": WINDOWS, "../beside/far": "keep"}
    )
    os.truncate(home / "data/big", survey.COPY_BYTES + 1)
    monkeypatch.setenv("PYTHONPATH", str(home.with_name("site")))
    monkeypatch.setenv("PROGFIX_PORTABLE", "1")
    codes = [
        "assert not os.path.islink('notes'); open('notes', 'a').write('!')",
        "assert open('notes').read() == open('../beside/far').read() == 'keep'",
        f"assert len(open('data/big').read()) == {survey.COPY_BYTES + 1}",
        "os.remove('notes'); open('notes', 'a').close(); assert open('notes').read() == ''",
        "os.write(os.open(os.devnull, os.O_WRONLY), b'a')",
    ]
    program = "import os\ndef do(code):\n    exec(code)\n    return os.devnull\n"
    assert failures(program, [[[code], "nul"] for code in codes]) == []
    assert (home / "notes").read_text() == "keep"


@pytest.mark.parametrize("depth", [3, 1100])
def test_a_tree_of_any_depth_is_removed(tmp_path, depth):
    path = str(tmp_path / "top")
    for _ in range(depth):
        os.mkdir(path)
        path += "/d"
    mirror.remove(str(tmp_path / "top"))
    assert not os.listdir(tmp_path)
