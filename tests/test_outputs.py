"""Nothing that progfix writes lands on an input, and a patch is written whole or not at all."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from progfix import InputError, Patch, repair
from progfix.core.files import replace_all
from progfix.core.outputs import check_outputs
from progfix.program.source import read_source
from support import added, write
from trials import BUDGET, BULK, SLIP, SUMS, snapshot

pytestmark = pytest.mark.usefixtures("home")
NARROW = [f"--without={each}" for each in BULK]
FILES = {"a.py": "a = 1\n", "sub/b.py": "b = 1\n", "cases.jsonl": "[[], 1]", "sub/page.html": "<p>{{ x }}"}


@pytest.mark.parametrize(
    "output", ["a.py", "sub/../a.py", "soft.html", "hard.html", "door/b.py", "cases.jsonl", "sub/page.html"]
)
def test_an_output_may_not_be_an_input(home, output):
    write(home, FILES)
    os.symlink("cases.jsonl", "soft.html")
    os.symlink("sub", "door")
    os.link("sub/b.py", "hard.html")
    with pytest.raises(InputError, match=f"--html: {output} .*would be overwritten"):
        check_outputs({"--html": Path(output)}, ["a.py", "cases.jsonl", "sub"])


@pytest.mark.parametrize("plot", ["plot.svg", "plot.png"])
def test_a_report_replaces_only_an_earlier_one(home, progfix, plot):
    write(home, {"prog.py": SLIP, "cases.jsonl": SUMS, "r.md": ""})
    reports = {"--html": "r.html", "--markdown": "r.md", "--sarif": "r.sarif", "--plot": plot}
    command = ["repair", "prog.py", "cases.jsonl", "--first", *itertools.chain(*reports.items())]
    assert progfix(*command, cwd=home).returncode == progfix(*command, cwd=home).returncode == 0
    comment, log = Path("r.md").read_text(), json.loads(Path("r.sarif").read_text())
    others = {
        "README.md": "# Shop\n\nWhen tests fail, run progfix.\n",
        "quoted.md": f"# Notes\n\n{comment}",
        "added.md": f"{comment}\nMy notes on this.\n",
        "../outside.html": "<!doctype html><title>How we use progfix</title>",
        "merged.sarif": json.dumps(log | {"runs": [*log["runs"], {"tool": {"driver": {"name": "ruff"}}}]}),
        "logo.svg": "<?xml version='1.0'?><svg><text>progfix</text></svg>",
        "__init__.py": "",
    }
    write(home, others)
    for name in others:
        with pytest.raises(InputError, match="not a report of progfix's"):
            check_outputs({"--markdown": Path(name)}, [])


def test_a_file_that_appears_during_the_search_is_not_replaced(home, progfix):
    write(home, {"prog.py": SLIP, "cases.jsonl": [[[1, 2], "three"], [[2, 2], "four"]]})
    flags = ("--markdown", "r.md", "--suggest-from", "echo mine > r.md", *NARROW)
    run = progfix("repair", "prog.py", "cases.jsonl", *flags, cwd=home)
    assert (run.returncode, Path("r.md").read_text()) == (2, "mine\n")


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


def test_a_hard_link_stops_the_whole_patch(home):
    write(home, FILES)
    os.link("sub/b.py", "../deployed")
    with pytest.raises(InputError, match=r"sub/b\.py has hard links"):
        replace_all(rewrites())
    assert_untouched(home)


def test_a_replaced_file_keeps_its_attributes_and_looks_newer(home):
    write(home, FILES)
    os.utime("a.py", (0, 0))
    try:
        os.setxattr("a.py", "user.note", b"kept")
    except (OSError, AttributeError):
        pytest.skip("there are no extended attributes here")
    replace_all(rewrites())
    assert os.getxattr("a.py", "user.note") == b"kept" and os.path.getmtime("a.py") > 0


@pytest.mark.parametrize("marks", [{}, {"confidence": "low"}, {"confidence": "high", "undoes": True}])
def test_only_a_patch_of_some_confidence_is_applied(home, marks):
    write(home, FILES)
    with pytest.raises(InputError, match="not applied"):
        Patch(b"", (), _rewrites=tuple(rewrites()), **marks).apply()
    assert_untouched(home)


@pytest.mark.parametrize(
    ("cases", "flag"),
    [([[[2, 2], 8]], "--doubtful"), ([*SUMS, *([[n, 7 - n], f"{n**9:x}"] for n in (2, 5, 6))], "--partial")],
)
def test_apply_shows_a_weak_patch_and_leaves_the_file(home, progfix, cases, flag):
    write(home, {"prog.py": SLIP, "cases.jsonl": cases})
    run = progfix("repair", "prog.py", "cases.jsonl", "--apply", flag, *NARROW, cwd=home)
    assert run.stdout and b"Not applied" in run.stderr and Path("prog.py").read_text() == SLIP


@pytest.mark.parametrize("way", ["arguments", "settings"])
def test_what_pytest_would_write_outside_the_project_is_left_alone(home, way):
    test = "from prog import add\ndef test_add(tmp_path, cache):\n    cache.set('a/b', 1)\n"
    test += f"    assert [add(*pair) for pair, _ in {SUMS}] == {[total for _, total in SUMS]}\n"
    plugin = "def pytest_addoption(parser):\n    parser.addoption('--timing-report')\n"
    plugin += "def pytest_unconfigure(config):\n    open(config.option.timing_report, 'w').close()\n"
    write(away := home.with_name("away"), dict.fromkeys(["junit.xml", "log", "debug", "temp/a"], "kept"))
    flags = [f"--junitxml={away}/junit.xml", f"--basetemp={away}/temp", f"--debug={away}/debug"]
    flags += [f"--timing-report={away}/new/timing", "-Werror"]
    settings = f"[pytest]\naddopts = {' '.join(flags)}\nlog_file = {away}/log\ncache_dir = {away}/cache\n"
    if way == "arguments":
        settings, flags = "[pytest]\n", [*flags, f"--log-file={away}/log", "-o", f"cache_dir={away}/cache"]
    write(home, {"prog.py": SLIP, "test_prog.py": test, "conftest.py": plugin, "pytest.ini": settings})
    before = snapshot(away)
    result = repair(first=True, budget=BUDGET, pytest_args=tuple(flags) if way == "arguments" else ())
    assert added(result.patch.diff) == ["return a + b"] and snapshot(away) == before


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
