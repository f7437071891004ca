"""The oldest and the newest Python that a project may use. Those that are not found are skipped.

PROGFIX_TEST_PYTHONS lists interpreters that have pytest, separated as in PATH.
"""

import pytest

import progfix
from support import PYTHONS, added, write
from trials import BUDGET, SLIP, SUMS, assert_nothing_left

pytestmark = [pytest.mark.parametrize("python", PYTHONS), pytest.mark.usefixtures("booted")]

PLUMBING = """
import multiprocessing, socket, threading

def test_pool():
    with multiprocessing.Pool(1) as pool:
        assert pool.map(abs, [-1]) == [1]

def test_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()

def test_threads():
    go = threading.Event()
    try:
        for _ in range(200):
            threading.Thread(target=go.wait).start()
    finally:
        go.set()
"""


def test_a_case_file_is_repaired(home, python):
    write(home, {"prog.py": SLIP, "cases.jsonl": SUMS})
    result = progfix.repair("prog.py", "cases.jsonl", python=python, first=True, budget=BUDGET)
    assert added(result.patch.diff) == ["return a + b"]


def test_a_project_with_local_plumbing_is_repaired(home, python):
    test = f"from prog import add\ndef test_add():\n    for pair, total in {SUMS}:\n"
    test += "        assert add(*pair) == total\n"
    write(home, {"prog.py": SLIP, "test_prog.py": test, "test_plumbing.py": PLUMBING})
    result = progfix.repair(python=python, first=True, budget=BUDGET)
    assert (result.cases, added(result.patch.diff)) == (4, ["return a + b"])
    assert_nothing_left(home)


def test_a_pool_that_outlives_a_test_runs_each_candidate(home, python):
    """From 3.14 a pool's processes come from a server, which may be older than the test."""
    pairs, totals = zip(*SUMS, strict=True)
    test = "import multiprocessing\nfrom prog import add\n"
    for name in ("first", "second"):
        test += f"def test_{name}():\n    with multiprocessing.Pool(1) as pool:\n"
        test += f"        assert pool.starmap(add, {pairs}) == {list(totals)}\n"
    early = "import multiprocessing\nwith multiprocessing.Pool(1) as pool:\n    pool.map(abs, [1])\n"
    write(home, {"prog.py": SLIP, "test_prog.py": test, "conftest.py": early})
    result = progfix.repair(python=python, first=True, budget=BUDGET)
    assert added(result.patch.diff) == ["return a + b"]
    assert_nothing_left(home)
