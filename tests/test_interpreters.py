"""The oldest and the newest Python that a project may use. Those that are not found are skipped.

PROGFIX_TEST_PYTHONS lists interpreters that have pytest, separated as in PATH.
"""

import os

import pytest

import progfix
from support import added, write
from trials import BUDGET, SLIP, SUMS, assert_nothing_left

PYTHONS = [each for each in os.environ.get("PROGFIX_TEST_PYTHONS", "").split(os.pathsep) if each]
pytestmark = pytest.mark.parametrize("python", PYTHONS)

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
