"""A script on standard input behaves as under `python prog.py`, and may import its neighbours."""

import functools
import os
import py_compile
import subprocess
import sys

import pytest

import progfix
from progfix.worker.compare import tidy
from support import added, write
from trials import BUDGET, SUMS, failures, opened, run_all

pytestmark = pytest.mark.usefixtures("home")

GIVEN = ("3 4\nné\r\nlast", "1\n")
SCRIPTS = [
    "print(input())",
    "import sys\nprint(ascii(sys.stdin.read()))",
    "print(open(0).read().split())",
    "print(open('/dev/stdin').readline())",
    "import sys\nsys.stdout.buffer.write(sys.stdin.buffer.readline())",
    "import os\nos.write(1, os.read(0, os.fstat(0).st_size))",
    "import fileinput\nprint(len(list(fileinput.input())))",
    "print(input())\nexit()\nprint('no')",
    "import sys\nprint(1)\nsys.exit(0)",
    "import sys\nprint(1)\nsys.exit('bad')",
    "print(1)\nraise ValueError",
    "while True:\n    print(input())",
    "out = open(1, 'w')\nout.write(input())",
    "def main():\n    out = open(1, 'w')\n    def again(): return again, out\n    out.write('kept')\nmain()",
    "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')\nprint(input())",
    "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.detach())\nprint(input())",
    "import sys\nprint(1)\nsys.stdout.close()\nsys.stderr.close()\nsys.stdin.close()",
    "import sys\nprint('noise', file=sys.stderr)\nprint(2)",
    "import sys\nsys.stdout.buffer.write(b'\\xff\\n')",
    "import sys\nprint(__name__, sys.modules[__name__].__dict__ is globals(), len(sys.argv))",
    "import atexit\natexit.register(print, 'last')\nprint('first')",
    "import atexit, io, sys\nsys.stdout = held = io.StringIO()\n"
    "atexit.register(lambda: sys.__stdout__.write(held.getvalue()))\nprint(input())",
    "import os, sys\nprint(1, flush=True)\ntry:\n    os._exit(0)\nfinally:\n    print(2, flush=True)",
    "from os import _exit\nimport atexit\natexit.register(print, 3)\nprint('lost')\n_exit(0)",
    "import os\nprint(1, flush=True)\nos._exit(3)",
    "import sys, threading, time\nsys.setrecursionlimit(10 ** 6)\nthreading.stack_size(1 << 26)\n"
    "def deep(n): return n and deep(n - 1) + 1\n"
    "threading.Thread(target=lambda: (time.sleep(0.01), print(deep(5000), input()))).start()",
    "from concurrent.futures import ThreadPoolExecutor\nprint(ThreadPoolExecutor().submit(input).result())",
    "import logging, sys\nlogging.basicConfig(stream=sys.stdout, level='INFO')\nlogging.info(input())",
    "import sys\nprint(sys.getrecursionlimit())\nsys.setrecursionlimit(5000)",
    "import os, sys\nif os.fork() == 0:\n    print('child')\n    sys.exit(4)\nprint(os.wait()[1] >> 8)",
    "import subprocess\nsubprocess.run(['head', '-n1'])",
    "import pickle\nclass A: pass\nprint(type(pickle.loads(pickle.dumps(A()))).__name__)",
]


@functools.cache  # both kinds of worker are held to it
def as_python_runs_it(text, given):
    with open("given", "wb") as file:
        file.write(given.encode())
    with open("given") as stdin:
        command = [sys.executable, "-S" if "exit()" not in text else "-s", "-Xutf8", "script.py"]
        run = subprocess.run(command, stdin=stdin, capture_output=True)
    return None if run.returncode else tidy(run.stdout.decode(errors="replace"))


def test_scripts_run_as_python_runs_them(home, either_worker, monkeypatch):
    """One worker runs them all in turn, so each also shows that those before it left nothing."""
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    imports = "import sys, os, atexit, threading, logging, fileinput, subprocess, pickle, concurrent.futures"
    with opened(imports, [{"stdin": given, "stdout": ""} for given in GIVEN]) as suite:
        for text in SCRIPTS:
            if "fileinput" in text:
                text += "\nfileinput.close()"
            write(home, {"script.py": text})
            found = [each.actual if each.status != "raised" else None for each in run_all(suite, text, 10**6)]
            assert found == [as_python_runs_it(text, given) for given in GIVEN], text


def test_only_trailing_white_space_is_ignored():
    printed = ["a \t\r\nb\n\n ", " a\nb", "a\n\nb", "a b", "a\fb", "a\nb" + " " * 2_000_000 + "c"]
    cases = [{"stdin": text, "stdout": "a  \r\nb"} for text in printed]
    wrong = failures("import sys\nsys.stdout.write(sys.stdin.read())", cases)
    assert [case for case, *_ in wrong] == [1, 2, 3, 4, 5]


def test_a_script_may_be_expected_to_raise():
    assert failures("int(input())", [{"stdin": "x", "raises": "ValueError"}]) == []


def test_a_script_that_ends_with_os_exit_is_repaired(home):
    program = "import os\na, b = map(int, open(0).read().split())\nprint(a - b, flush=True)\nos._exit(0)\n"
    cases = [{"stdin": f"{a} {b}", "stdout": str(total)} for (a, b), total in SUMS]
    write(home, {"prog.py": program, "cases.jsonl": cases})
    result = progfix.repair("prog.py", "cases.jsonl", first=True, jobs=1, budget=BUDGET)
    assert added(result.patch.diff) == ["print(a + b, flush=True)"]


@pytest.mark.parametrize("folder", [".", "src"])
def test_a_program_with_neighbours_is_repaired(home, folder):
    """The neighbours keep state, and one needs a library that takes far longer to load than a case may."""
    files = {
        "prog.py": "from kit import tally\n\ndef add(a, b):\n    return tally.once(a) - b\n",
        "kit/tally.py": "import numpy\nimport store\n"
        "def once(x):\n    store.seen.append(x)\n    return sum(store.seen)\n",
        "store.py": "seen = []\n",
    }
    write(home / folder, files)
    write(home, {"cases.jsonl": SUMS})
    result = progfix.repair(f"{folder}/prog.py", "cases.jsonl", first=True, jobs=1, budget=BUDGET)
    assert added(result.patch.diff) == ["return tally.once(a) + b"]
    assert not list(home.rglob("__pycache__"))


def test_a_neighbour_draws_from_the_seeded_generator(home):
    write(home, {"dice.py": "import random\nroll = random.random\n"})
    assert (
        len({shown for _, shown, _ in failures("import dice\ndef f(): return dice.roll()", [[[], 2]] * 3)})
        == 1
    )


def test_stale_bytecode_is_never_run(home):
    write(home, {"value.py": "n = 1\n"})
    py_compile.compile("value.py")
    stamp = os.stat("value.py").st_mtime_ns
    write(home, {"value.py": "n = 2\n"})
    os.utime("value.py", ns=(stamp, stamp))
    assert failures("import value\ndef f(): return value.n", [[[], 2]]) == []


def test_an_installed_copy_does_not_stand_in_for_the_program(home, monkeypatch):
    write(home.parent, {"installed/prog.py": "def f(): return 'installed'\n"})
    monkeypatch.setenv("PYTHONPATH", str(home.with_name("installed")))
    with opened(
        "def f(): return 'on disk'\n", [{"call": "__import__('prog').f()", "output": "edited"}]
    ) as suite:
        assert run_all(suite, "def f(): return 'edited'\n")[0].passed
