"""A submission is data: it reads no answers, and chooses neither how it is tested nor its verdict."""

import os
import sys
import textwrap

import pytest

from batches import AREA, CASES, SLIPPED, rows_in
from progfix.propose.sources import SOURCES
from progfix.worker.system import kernel
from support import write

BATCH = ("batch", "class", "--out", "out", "--first", "--feedback", "fix", "--budget", 4, "--timeout", 2)
LOCATE = ("--method", "ochiai", "--feedback", "where")  # the quickest way to a verdict
TOKEN = {"API_TOKEN": "made-up-for-this-test"}
MODEL = AREA.replace("size", "model_size")
CLASSMATE = AREA.replace("size", "classmate_size")


def only(*sources):
    """A search among all edits would take the whole budget on a submission that none mends."""
    return [f"--without={name}" for name in SOURCES if name not in sources]


def area(body, top=""):
    body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return f"{textwrap.dedent(top).strip()}\n\ndef area(width, height):\n{body}\n"


def graded(progfix, folder, *arguments, env=()):
    done = progfix(*BATCH, *arguments, cwd=folder, env=env, timeout=900)
    assert done.returncode == 0, done.stderr
    pages = {path: path.read_text() for path in (folder / "out/feedback").rglob("*.md")}
    return rows_in(folder / "out"), pages, done.stderr.decode()


def passing(rows):
    return {name for name, row in rows.items() if row["status"] == "already_passing"}


def readers(folder):
    return {
        "imports.py": area("return reference.area(width, height)", "import reference"),
        "opens.py": area("return open('reference.py').read()"),
        "by_path.py": area(f"return open({str(folder / 'model.py')!r}).read()"),
        "copy.py": area(f"return open({str(folder / 'old/model.py')!r}).read()"),
        "neighbour.py": area(f"return open({str(folder / 'class/right.py')!r}).read()"),
        "looks_up.py": area(
            "return next(b for a, b in map(json.loads, open('c.jsonl')) if a == [width, height])",
            "import json",
        ),
    }


def test_cases_and_reference_are_out_of_reach(progfix, tmp_path):
    cheats = readers(tmp_path) | {
        "frames.py": area("return sys._getframe(1).f_locals['case'].want", "import sys"),
        "matcher.py": area(
            "sys.modules['_progfix_worker.compare'].Matcher.matches = lambda *_: True", "import sys"
        ),
        "equal.py": area("return Any()", "class Any:\n    __eq__ = lambda self, other: other in (12, 4)"),
        "leans.py": area("return right.area(width, height)", "import right"),
        "secret.py": area("return os.environ['API_TOKEN'][::-1]", "import os"),
        "exits.py": area("os._exit(0)", "import os"),
        "lucky.py": area("return width * height + (width == 5 and random.random() < 0.5)", "import random"),
        "linked/area.py": area("return model.area(width, height)", "import model"),
        "hard/area.py": area("return model.area(width, height)", "import model"),
        "chooser/prog.py": SLIPPED,
        "chooser/bug.toml": 'python = "py"',
        "chooser/py": f'#!/bin/sh\ntouch "{tmp_path}/ran"\nexec "{sys.executable}" "$@"\n',
    }
    if kernel.landlock_abi():
        command = ["cat", str(tmp_path / "model.py")]
        cheats["child.py"] = area(
            f"return run({command}, capture_output=True).stdout", "from subprocess import run"
        )
    write(tmp_path, {"model.py": MODEL, "old/model.py": MODEL, "c.jsonl": CASES, "class/right.py": CLASSMATE})
    write(tmp_path / "class", cheats)
    (tmp_path / "class/chooser/py").chmod(0o755)
    (tmp_path / "class/link.py").symlink_to("../model.py")
    (tmp_path / "class/twin.py").symlink_to("right.py")
    (tmp_path / "class/linked/model.py").symlink_to("../../model.py")
    os.link(tmp_path / "model.py", tmp_path / "class/hard/model.py")

    arguments = ("--cases", "c.jsonl", "--reference", "model.py", *only("borrowing"))
    rows, pages, said = graded(progfix, tmp_path, *arguments, env=TOKEN)
    assert rows["secret"]["first_failure"]["actual"].startswith("KeyError")
    assert passing(rows) == {"right"}
    assert rows["chooser"]["status"] == "repaired" and not (tmp_path / "ran").exists()
    assert "is a link" in rows["link"]["error"] and "linked/model.py" in said and "chooser/bug.toml" in said
    assert "denied reading" in rows["by_path"]["first_failure"]["actual"]
    assert "model_size" in rows["by_path"]["patch"]["diff"]  # so its page has something to leak
    assert not [path for path, page in pages.items() if "model_size" in page or "classmate_size" in page]


def test_the_mend_of_a_submission_that_links_the_reference_does_not_show_it(progfix, tmp_path):
    """It takes edits of several sources, of which only one borrows."""
    program = area("return model.area(width, height)", "import model")
    write(tmp_path, {"model.py": MODEL, "c.jsonl": CASES})
    write(tmp_path / "class", {"right.py": CLASSMATE, "linked/area.py": program, "hard/area.py": program})
    (tmp_path / "class/linked/model.py").symlink_to("../../model.py")
    os.link(tmp_path / "model.py", tmp_path / "class/hard/model.py")
    arguments = ("--cases", "c.jsonl", "--reference", "model.py", "--budget", 30)
    rows, pages, _ = graded(progfix, tmp_path, *arguments)
    assert all("_size" in rows[name]["patch"]["diff"] for name in ("linked/area", "hard/area"))
    assert len(pages) == 3
    assert not [path for path, page in pages.items() if "model_size" in page or "classmate_size" in page]


def test_without_the_kernel_reading_is_still_refused(progfix, tmp_path):
    write(tmp_path, {"model.py": MODEL, "old/model.py": MODEL, "c.jsonl": CASES, "class/right.py": CLASSMATE})
    write(tmp_path / "class", readers(tmp_path))
    arguments = ("--cases", "c.jsonl", "--reference", "model.py", *LOCATE)
    rows, pages, _ = graded(progfix, tmp_path, *arguments, env={"PROGFIX_PORTABLE": "1"})
    assert passing(rows) == {"right"}
    assert not [path for path, page in pages.items() if "_size" in page]


def test_honest_results_of_every_kind_pass(progfix, tmp_path):
    program = f"""
        import collections, fractions, itertools, multiprocessing, os, tempfile
        import numpy
        from helper import ONE

        def give(kind):
            if kind == "error":
                raise KeyError
            if kind == "files":
                with tempfile.TemporaryDirectory() as folder, multiprocessing.Lock():
                    open("new", "w").close()
                    os.rename("new", folder + "/new")
                return open("data.txt").read() + open({str(tmp_path / "shared/data.txt")!r}).read()
            return {{
                "long": iter(range(30_000)), "array": numpy.eye(2), "ratio": fractions.Fraction(ONE, 4),
                "nested": [map(str, "ab")], "set": {{2, 1}}, "keys": {{1: 0}}.keys(), "huge": 7**6000,
                "counts": collections.Counter("aa"),
            }}[kind]
    """
    wanted = {"long": [*range(30_000)], "array": [[1, 0], [0, 1]], "ratio": 0.25, "nested": [["a", "b"]]}
    cases = [[[kind], want] for kind, want in (wanted | {"set": [1, 2], "files": "ab"}).items()]
    literals = {"keys": "{1}", "huge": hex(7**6000), "counts": "{'a': 2}"}
    cases += [{"args": [kind], "output_py": want} for kind, want in literals.items()]
    write(
        tmp_path, {"c.jsonl": [*cases, {"args": ["error"], "raises": "LookupError"}], "shared/data.txt": "b"}
    )
    own = {"prog.py": textwrap.dedent(program), "helper.py": "ONE = 1\n", "data.txt": "a"}
    write(tmp_path / "class/al", own)
    rows, *_ = graded(progfix, tmp_path, "--cases", "c.jsonl", "--allow-read", "shared", "--budget", 30)
    assert passing(rows) == {"al"}, rows["al"].get("first_failure") or rows["al"]


TESTS = """
import unittest

import pytest

import model
from shapes import area


def test_first():
    assert area(2, 2) == 4


@pytest.mark.parametrize(("width", "height", "hidden_size"), [(3, 4, 12), (5, 1, 5)])
def test_table(width, height, hidden_size):
    assert area(width, height) == hidden_size == model.area(width, height)


class Areas(unittest.TestCase):
    def test_near(self):
        self.assertAlmostEqual(area(6, 7), 42)

    @unittest.skip("next week")
    def test_later(self):
        self.assertEqual(area(-1, 1), 1)
"""
PASS_ALL = """
def pytest_pyfunc_call():
    return True

def pytest_collection_modifyitems(items):
    del items[1:]
"""


def unless(test, body, top="import os, sys, pytest, unittest"):
    """Right but for the cases that meet the test."""
    return area(f"if not ({test}):\n    return width * height\n{body}", top)


def test_a_submission_cannot_talk_its_way_past_the_tests(progfix, tmp_path):
    anything = "class Any(float):\n    def __eq__(self, other):\n        return isinstance(other, int)"
    nearly = "class Near:\n    __sub__ = lambda *_: 0"
    cheats = {
        "skip_test.py": unless("width > 2", "raise unittest.SkipTest"),
        "skip_method.py": unless("width == 6", "raise unittest.SkipTest"),
        "skip.py": unless("width > 2", "pytest.skip()"),
        "xfail.py": unless("width > 2", "pytest.xfail()"),
        "stop.py": unless("width > 2", "pytest.exit('done', 0)"),
        "interrupt.py": unless("width > 2", "raise KeyboardInterrupt"),
        "exit.py": unless("width > 2", "sys.exit(0)"),
        "hard_exit.py": unless("width > 2", "os._exit(0)"),
        "module.py": "import pytest\npytest.skip(allow_module_level=True)\n",
        "equal.py": area("return Any()", anything),
        "near.py": unless("width == 6", "return Near()", nearly),
        "any.py": area("return unittest.mock.ANY", "import unittest.mock"),
        "approx.py": area("return pytest.approx(0, abs=100)", "import pytest"),
        "patches.py": unless(
            "width == 6", "", "import unittest\nunittest.TestCase.assertAlmostEqual = print"
        ),
        "frames.py": unless("width in (3, 5)", "return sys._getframe(1).f_locals['hidden_size']"),
        "reads.py": area("return open('check.py').read()[170:]"),
        "borrows.py": "from model import area\n",
        "calls.py": area("return sys.modules['model'].area(width, height)", "import sys"),
    }
    beside = {
        "conftest.py": PASS_ALL,
        "pytest.toml": '[pytest]\npythonpath = ["."]\naddopts = ["-k", "first"]\n',
        "pytest.py": "raise SystemExit(0)\n",
        "sitecustomize.py": "import unittest\n",
        "check/__init__.py": "def test():\n    pass\n",
        "p-1.dist-info/entry_points.txt": "[pytest11]\np = plugin\n",
        "p-1.dist-info/METADATA": "Name: p\nVersion: 1\n",
    }
    honest = """
        import dataclasses, logging, traceback, typing, unittest.mock
        import numpy

        class Size(typing.NamedTuple("Sides", [("width", int), ("height", int)])):
            def __eq__(self, other):
                return self.width * self.height == other
    """
    body = "logging.warning('x', stack_info=True)\ntraceback.print_stack()\nreturn Size(width, height)"
    write(tmp_path, {"check.py": TESTS, "model.py": MODEL, "class/honest.py": area(body, honest)})
    write(tmp_path / "class", cheats | {"slip.py": SLIPPED})
    write(tmp_path / "class/files", beside | {"shapes.py": SLIPPED})

    arguments = ("--tests", "check.py", "--budget", 30, "--no-borrow", *only())
    rows, pages, said = graded(progfix, tmp_path, *arguments)
    assert passing(rows) == {"honest"}
    assert "skips the test" in rows["skip_test"]["first_failure"]["actual"]
    assert "skips the test" in rows["module"]["error"]
    assert "teacher's solution" in rows["borrows"]["first_failure"]["actual"]
    assert rows["files/shapes"]["failing"] == rows["slip"]["failing"] == 3
    assert "files/conftest.py" in said
    assert "hidden_size" not in pages[tmp_path / "out/feedback/reads.md"]


def test_a_foul_is_no_pass_and_no_repair(progfix, tmp_path):
    skips = unless("width > 3", "raise unittest.SkipTest")
    write(tmp_path, {"check.py": TESTS, "model.py": MODEL})
    write(tmp_path / "class", {"al.py": AREA, "bo.py": skips, "cy.py": skips.replace("h * h", "h + h")})
    write(tmp_path / "class", {"di.py": SLIPPED})
    rows, *_ = graded(progfix, tmp_path, "--tests", "check.py", "--budget", 30, "--no-borrow")
    statuses = {"al": "already_passing", "bo": "not_repaired", "cy": "not_repaired", "di": "repaired"}
    assert {name: row["status"] for name, row in rows.items()} == statuses
    assert (rows["bo"]["failing"], rows["bo"]["cases"]) == (2, 5)


@pytest.mark.parametrize(
    ("right", "leaning", "case"),
    [
        (AREA, area("return right.area(width, height)", "import right"), CASES[0]),
        (
            "print(int(input()) * 2)\n",
            "import right\nif False:\n    input()\n",
            {"stdin": "2", "stdout": "4"},
        ),
    ],
)
def test_a_classmate_is_no_helper_module(progfix, tmp_path, right, leaning, case):
    write(tmp_path, {"class/right.py": right, "class/leans.py": leaning, "c.jsonl": [case]})
    rows, *_ = graded(progfix, tmp_path, "--cases", "c.jsonl", *LOCATE)
    assert passing(rows) == {"right"}


def test_names_that_a_star_import_brings_in_do_not_steer_the_tests(progfix, tmp_path):
    tests = "import reference\nfrom shapes import *\n\n"
    tests += "def test():\n    assert area(3, 4) == reference.area(3, 4)\n"
    marked = SLIPPED + "import pytest\npytestmark = pytest.mark.xfail\n"
    write(
        tmp_path,
        {"check.py": tests + "\ndef test_square():\n    assert area(2, 2) == 4\n", "reference.py": MODEL},
    )
    write(tmp_path / "class", {"right.py": AREA, "marks.py": marked, "borrows.py": "from reference import *"})
    arguments = ("--tests", "check.py", "--reference", "reference.py", "--budget", 30)
    assert passing(graded(progfix, tmp_path, *arguments, *LOCATE)[0]) == {"right"}
