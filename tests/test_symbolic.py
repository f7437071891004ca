"""CrossHair separates rivals that generated inputs cannot, in a confined worker."""

import contextlib
import sys

import pytest

from progfix.assess import symbolic
from progfix.core.clock import Clock
from progfix.core.errors import InputError
from progfix.core.options import Options
from progfix.suites.opening import open_suite
from support import write

pytest.importorskip("crosshair")


@pytest.fixture
def separate(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)

    def run(first, second, cases):
        write(folder, {"prog.py": first, "cases.jsonl": cases})
        with contextlib.closing(open_suite("prog.py", ["cases.jsonl"], Options(jobs=1), Clock(120))) as suite:
            return symbolic.separate(suite, first, second, Options(), seconds=20)

    return run


def test_an_equation_is_solved(separate):
    second = "def f(x, y): return 0 if 7 * x - y == 99991 and y > 50 else x + y\n"
    x, y = separate("def f(x, y): return x + y\n", second, [[[1, 2], 3]]).case.payload[0]
    assert 7 * x - y == 99991 and y > 50


def test_calls_and_scripts_are_searched(separate):
    second = "def f(a): return 0 if len(a) == 3 and 2 * a[0] + a[2] == 4321 else sum(a)\n"
    found = separate("def f(a): return sum(a)\n", second, [{"call": "f((1, 2))", "output": 3}])
    items = eval(found.case.target[1:])
    assert type(items) is tuple and 2 * items[0] + items[2] == 4321
    found = separate("r = n\n", "r = n + (3 * n == 3702)\n", [{"input": 1, "output": 1}])
    assert found.case.payload == {"n": 1234}


def test_equal_programs_get_the_bounds_of_the_search(separate):
    found = separate("def f(x): return abs(x)\n", "def f(x): return x\n", [[[1], 1], [[5], 5]])
    assert found.case is None
    assert "no difference on all" in found.note and "1,000,000,000" in found.note


def test_standard_input_is_declined(separate):
    found = separate("print(input())\n", "print(1)\n", [{"stdin": "1\n", "stdout": "1\n"}])
    assert found.case is None and "does not apply" in found.note


def test_the_search_cannot_write_outside_its_worker(separate, tmp_path):
    outside = tmp_path / "outside.txt"
    separate("def f(x): return x\n", f"open({str(outside)!r}, 'w')\ndef f(x): return x\n", [[[1], 1]])
    assert not outside.exists()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "crosshair", None)
    with pytest.raises(InputError, match=r"progfix\[symbolic\]"):
        symbolic.require()
