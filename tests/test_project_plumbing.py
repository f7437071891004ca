"""Ordinary projects: threads, processes, wide fixtures, order, sleep, plugins, and what may be claimed."""

import pytest

from progfix.core.errors import InputError
from projects import DOUBLE, TEST_DOUBLE, opened

PASSED, WRONG = "passed", "wrong"
IMPORTS = "import asyncio, multiprocessing, pytest, threading, time, unittest\nfrom calc import double\n"

ROUTES = {
    "pool kept from an earlier test": """
from concurrent.futures import ThreadPoolExecutor
POOL = ThreadPoolExecutor(1)
def test_two(): assert POOL.submit(double, 2).result() == 4
def test_five(): assert POOL.submit(double, 5).result() == 10
""",
    "thread started at import": """
import queue
asked, told = queue.Queue(), queue.Queue()
def serve():
    while True: told.put(double(asked.get()))
threading.Thread(target=serve, daemon=True).start()
def test_five():
    asked.put(5)
    assert told.get(timeout=60) == 10
""",
    **{
        method: f"""
def test_five():
    with multiprocessing.get_context("{method}").Pool(1) as pool:
        assert pool.map(double, [5]) == [10]
"""
        for method in ("fork", "forkserver")
    },
    "module fixture": """
@pytest.fixture(scope="module")
def ten(): return double(5)
def test_first(ten): assert ten
def test_second(ten): assert ten == 10
""",
    "setUpClass": """
class Test(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.ten = double(5)
    def test_first(self): self.assertTrue(self.ten)
    def test_second(self): self.assertEqual(self.ten, 10)
""",
    "earlier test": """
SEEN = []
def test_first():
    assert not SEEN
    SEEN.append(double(5))
def test_second(): assert SEEN == [10]
def test_third(): assert sum(SEEN) == 10
""",
    "later test that leaves state": """
SEEN = []
def test_first(): assert not SEEN and double(2) == 4
def test_second():
    SEEN.append(1)
    assert double(5) == 10
""",
    "instance of a test class": """
class TestFresh:
    def test_five(self):
        assert not vars(self)
        self.used = True
        assert double(5) == 10
""",
    "state that a library keeps": """
import sqlite3
DATABASE = sqlite3.connect(":memory:")
def test_five():
    DATABASE.execute("create table results (n)")
    assert double(5) == 10
""",
    "module that the test loads again": """
import calc, importlib
def test_five(): assert importlib.reload(calc).double(5) == 10
""",
    "module that the test runs": """
import runpy
def test_five(): assert runpy.run_module("calc")["double"](5) == 10
""",
    "code generated on first use": """
def lazy(n):
    exec("def compiled(n): return generated_name(n)", globals(), made := {})
    globals()["generated_name"], lazy.__code__ = double, made["compiled"].__code__
    return lazy(n)
def test_five(): assert lazy(5) == 10
""",
    "hypothesis": """
from hypothesis import given, settings, strategies
class TestProperty:
    @settings(max_examples=20)
    @given(strategies.integers())
    def test_any(self, n): assert double(n) == n + n
""",
}


@pytest.mark.parametrize("route", ROUTES)
def test_the_fault_is_traced_and_patched_however_the_test_reaches_it(tmp_path, route):
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": IMPORTS + ROUTES[route]}) as sample:
        observation = sample.suite.observe(sample.variant)
        assert all(2 in each.traces["calc.py"].visits for each in observation.failing)
        assert sample.baseline.failing and not sample.baseline.set_aside
        assert sample.statuses("n + 2", "n + 3", "n * 2", chance=1) == [WRONG, PASSED]


def test_sleeps_are_skipped_unless_the_test_could_tell(tmp_path):
    tests = """
import datetime
from time import monotonic, sleep
def test_timed():
    start = monotonic()
    sleep(0.1)
    asyncio.run(asyncio.sleep(0.1))
    assert monotonic() - start > 0.19 and double(5) == 10
def test_dated():
    start = datetime.datetime.now()
    time.sleep(0.1)
    assert double(5) == 10 and (datetime.datetime.now() - start).total_seconds() > 0.09
"""
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": IMPORTS + tests}) as sample:
        assert sample.suite._baseline.hurried <= {"test_calc.py::test_timed"}
        assert sample.statuses("n + 2", "n + 3", "n * 2") == [WRONG, PASSED]


def test_options_of_plugins_that_reorder_or_distribute_are_dropped(tmp_path):
    settings = "[pytest]\nrequired_plugins = pytest-randomly\n"
    settings += "addopts = --randomly-seed 7 --randomly-dont-reset-seed --random-order -n 2\n"
    with opened(tmp_path, {"pytest.ini": settings, "calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE}) as sample:
        assert sample.confirms("n + 2", "n * 2")


def denied(tmp_path):
    return f"""
def can_write():
    try:
        open({str(tmp_path / "outside")!r}, "w").close()
    except OSError:
        return False
    return True
"""


SKIPS = {
    "fixture": """
@pytest.fixture(scope="session")
def outside():
    if not can_write(): pytest.skip("read-only")
def test_one(outside): assert False
def test_other(outside): assert False
""",
    "mark": """
pytestmark = pytest.mark.skipif(not can_write(), reason="read-only")
def test_one(): assert False
def test_other(): assert False
""",
    "module": "if not can_write(): pytest.skip('read-only', allow_module_level=True)\n",
}


@pytest.mark.parametrize("how", SKIPS)
def test_a_test_that_confinement_made_skip_is_neither_a_pass_nor_silent(tmp_path, how):
    files = {
        "calc.py": DOUBLE,
        "test_calc.py": TEST_DOUBLE,
        "test_out.py": IMPORTS + denied(tmp_path) + SKIPS[how],
    }
    (tmp_path / "project").mkdir()
    with opened(tmp_path / "project", files) as sample:
        assert len(sample.baseline.set_aside) == (1 if how == "module" else 2)
        assert any("--allow-write" in note for note in sample.baseline.notes)
    files["calc.py"] = DOUBLE.replace("+", "*")
    with (
        pytest.raises(InputError, match="is skipped because it was denied"),
        opened(tmp_path / "project", files),
    ):
        pass


def test_a_run_that_ends_red_is_no_pass_though_every_test_passes(tmp_path):
    conftest = (
        "import calc\ndef pytest_sessionfinish(session):\n    session.exitstatus |= calc.double(0) == 0\n"
    )
    files = {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE, "conftest.py": conftest}
    with opened(tmp_path, files) as sample:
        assert not sample.confirms("n + 2", "n * 2")
    with (
        pytest.raises(InputError, match="status 1"),
        opened(tmp_path, files | {"calc.py": DOUBLE.replace("+", "*")}),
    ):
        pass


def test_a_misspelt_import_is_the_programs_fault_unless_the_project_declares_it(tmp_path):
    files = {
        "calc.py": "import operatr as op\ndef double(n):\n    return op.mul(n, 2)\n",
        "test_calc.py": TEST_DOUBLE,
    }
    with opened(tmp_path, files) as sample:
        assert "calc.py:1" in sample.baseline.first_failure.actual
        assert sample.statuses("operatr", "operatrr", "os", "operator") == [WRONG, WRONG, PASSED]
    files["requirements.txt"] = "Operatr>=2\n"
    with pytest.raises(InputError, match=r"operatr, imported at calc.py:1.*install"), opened(tmp_path, files):
        pass


def test_a_new_method_or_default_is_not_taken_for_a_change_of_one_function(tmp_path):
    program = "X = 1\n\n\nclass Box:\n    size = 1\n\n    def one(self, n=0):\n        return n\n"
    tests = "import calc\ndef test_it():\n    assert getattr(calc.Box(), 'two', calc.Box().one)() == 2\n"
    with opened(tmp_path, {"calc.py": program, "test_calc.py": tests}) as sample:
        assert sample.statuses("n=0", "n=1", "n=2") == [WRONG, PASSED]
        assert sample.statuses("return n", "return n\n\n    def two(self):\n        return 2") == [PASSED]


def test_an_added_import_needs_no_new_session_though_the_test_holds_old_objects(tmp_path):
    program = "import os\n\nclass Scale:\n    def double(self, n):\n        return mul(n, 2)\n"
    tests = "import calc\nSCALE = calc.Scale()\ndef test_it():\n    assert SCALE.double(5) == 10\n"
    with opened(tmp_path, {"calc.py": program, "test_calc.py": tests}) as sample:
        imports = ["from operator import mul", "from operator import add as mul", "from os import mul"]
        statuses = sample.statuses("import os\n", *(f"import os\n{each}\n" for each in imports))
        assert statuses == [PASSED, WRONG, WRONG]
        both = program.replace("os", "os, operator").replace("mul", "operator.mul")
        assert sample.statuses(program, both, both.replace("mul", "add")) == [PASSED, WRONG]
