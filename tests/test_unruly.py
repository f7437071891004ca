"""Unruly code costs one case or one candidate, never the run."""

import pytest

import progfix
from progfix.worker.wire import LIMIT, PASSED
from support import added, write
from trials import BULK, assert_nothing_left, failures, outcomes

pytestmark = pytest.mark.usefixtures("booted")
# What the function does when its argument is 1.
STOPPED = {
    "endless loop": "while True: pass",
    "loop that catches everything": (
        "while True:\n   try:\n    while True: pass\n   except BaseException: pass"
    ),
    "huge power": "x = 9 ** 9 ** (9 * x)",
    "native loop": "sum(itertools.count())",
    "sleep": "time.sleep(600)",
    "endless generator": "return list(itertools.count())",
    "memory growth": "hoard = []\n  while True: hoard.append(bytearray(1 << 24))",
    "flood of output": "while True: print('x' * 1_000_000)",
    "deadlock": "lock = threading.Lock(); lock.acquire(); lock.acquire()",
}
FAILED = {
    "waiting on stdin": "return input()",
    "stack overflow": "sys.setrecursionlimit(10 ** 8); g = lambda: list(map(lambda _: g(), [0])); g()",
    "os._exit": "os._exit(0)",
    "sys.exit": "sys.exit(0)",
    "segfault": "ctypes.string_at(0)",
    "abort": "os.abort()",
    "interrupt": "raise KeyboardInterrupt",
    "closed descriptors": "os.closerange(0, 1000); raise ValueError",
    "iterator without end": "return itertools.count()",
    "a tracer that is none": "sys.settrace(x); raise ValueError",
}
ONLY_TIME_ENDS = ("huge power", "native loop", "sleep", "deadlock")
HEAD = "import ctypes, itertools, os, sys, threading, time\n"
ECHOES = [[[0], 0], [[1], 1], [[2], 2]]
# What the first case leaves behind, and what the second must find.
LEAKS = {
    "builtins": ("import builtins; builtins.len = builtins.extra = None", "len('ab') == 2"),
    "a library": ("import math; math.pi = 3", "__import__('math').pi > 3.1"),
    "sys.modules": ("import sys; sys.modules['json'] = None", "__import__('json').loads('1')"),
    "the working folder": ("import os; os.chdir('/')", "__import__('os').path.exists('prog.py')"),
    "the environment": ("import os; os.environ['LEFT'] = '1'", "'LEFT' not in __import__('os').environ"),
    "the random seed": (
        "import random; random.seed(99)",
        "__import__('random').random() == __import__('random').Random(0).random()",
    ),
    "the recursion limit": (
        "import sys; sys.setrecursionlimit(90)",
        "__import__('sys').getrecursionlimit() > 900",
    ),
    "standard output": ("import sys; sys.stdout.close()", "print('fine') is None"),
    "a thread": (
        "import threading, time; threading.Thread(target=time.sleep, args=(600,)).start()",
        "__import__('threading').active_count() == 1",
    ),
}
IMPOSTORS = {
    "object": "class Any:\n def __eq__(self, other): return True\n def __hash__(self): return 0\n"
    "def f(): return Any()\n",
    "subclass": "class Any(int):\n def __eq__(self, other): return True\ndef f(): return Any(0)\n",
    "inside a list": "from unittest.mock import ANY\ndef f(): return [ANY]\n",
    "mock": "from unittest.mock import ANY\ndef f(): return ANY\n",
}


@pytest.mark.parametrize("kind", [*STOPPED, *FAILED])
def test_one_case_pays(home, either_worker, kind):
    program = f"{HEAD}def f(x):\n if x == 1:\n  {(STOPPED | FAILED)[kind]}\n return x\n"
    steps = 10_000 if kind in ONLY_TIME_ENDS else 100_000  # the time limit follows the steps
    before, unruly, after = outcomes(program, ECHOES, steps=steps, memory=200)
    assert (before.status, after.status) == (PASSED, PASSED)
    assert unruly.status == LIMIT if kind in STOPPED else not unruly.passed
    assert_nothing_left(home)


@pytest.mark.parametrize("kind", LEAKS)
def test_the_next_case_sees_nothing(home, either_worker, kind):
    leak, check = LEAKS[kind]
    program = f"def leak():\n {leak}\n return True\ndef check(): return bool({check})\n"
    cases = [{"call": call, "output": True} for call in ("leak()", "check()", "(leak())", "(check())")]
    assert failures(program, cases) == []


@pytest.mark.parametrize("kind", IMPOSTORS)
def test_an_object_that_equals_everything_does_not_pass(home, kind):
    wanted = [{"output": 7}, {"output": [7]}, {"output_py": "7"}, {"output_py": "[7]"}]
    cases = [{"call": f"({n}, f())[1]", **each} for n, each in enumerate(wanted)]
    assert [each.passed for each in outcomes(IMPOSTORS[kind], cases)] == [False] * len(wanted)


@pytest.mark.parametrize(
    ("fault", "mend"),
    [
        ("while n < 0 or n == n: pass", None),
        ("if n > 0: os._exit(3)", None),
        ("if n > 0: hoard = list(itertools.count())", None),
        ("while n > 0: n += 1", "while n > 0: n -= 1"),
    ],
)
def test_an_unruly_program_is_itself_repaired(home, either_worker, fault, mend):
    program = f"import itertools, os\ndef f(n):\n    start = n\n    {fault}\n    return start + n\n"
    cases = [[[n], n if mend else 2 * n] for n in (3, 0, 11)]
    write(home, {"prog.py": program, "cases.jsonl": cases})
    narrow = {"lines": "4", "without": BULK}  # since each wrong candidate may cost a process
    result = progfix.repair(
        "prog.py", "cases.jsonl", first=True, memory=40, timeout=0.2, budget=120, **narrow
    )
    assert result.status == "repaired"
    assert not mend or added(result.patch.diff) == [mend]
    assert_nothing_left(home)


def test_output_that_is_not_utf8_is_only_a_wrong_answer(home):
    script = "import sys\nsys.stdout.buffer.write(b'\\xff\\xfe' if input() == 'a' else b'ok')\n"
    cases = [{"stdin": "a\n", "stdout": "ok"}, {"stdin": "b\n", "stdout": "ok"}]
    assert [each.passed for each in outcomes(script, cases)] == [False, True]


@pytest.mark.parametrize("stream", ["run.stderr", "run.stderr.decode()"])
def test_a_quoted_traceback_is_cut_down_to_its_cause(home, stream):
    program = (
        "import subprocess, sys\ndef f():\n"
        "    run = subprocess.run([sys.executable, '-c', '1 // 0'], capture_output=True)\n"
        f"    raise OSError({stream})\n"
    )
    (outcome,) = outcomes(program, [{"call": "f()", "output": 1}])
    assert outcome.shown.startswith("OSError: ZeroDivisionError: ")


def test_a_slow_program_that_is_right_is_left_alone(home):
    program = "def f(n):\n    i = 0\n    while i < 2_000_000:\n        i += 1\n    return n\n"
    write(home, {"prog.py": program, "cases.jsonl": ECHOES[:2]})
    assert progfix.repair("prog.py", "cases.jsonl").status == "already_passing"
