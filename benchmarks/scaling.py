"""How time and memory grow with the cases and the program, and how well the budget holds.

    python benchmarks/scaling.py

Memory is the peak of the proportional set sizes of progfix and all its workers, summed, so this
needs Linux. The programs with many cases are the two of benchmarks/paper.py.
"""

import contextlib
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import paper
from tables import table

CASES, LINES, BUDGETS = (5_000, 50_000), (500, 5_000), (1, 5)
POLL_SECONDS = 0.05
UNREPAIRABLE = {
    "Searches in vain": "def f(x):\n    return x * x - 3 * x\n",
    "Sleeps": "import time\ndef f(x):\n    time.sleep(1000)\n",
    "Hangs in native code": "def f(x):\n    return 9 ** 9 ** (9 + x)\n",
}


def megabytes(pid):
    with contextlib.suppress(OSError, TypeError):
        own = int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1024
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(megabytes(child) for each in lists for child in each.read_text().split())
    return 0


def repair(program, cases, *flags):
    """The status, the seconds and the peak memory."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "prog.py").write_text(program)
        Path(folder, "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        command = [sys.executable, "-m", "progfix", "repair", "prog.py", "cases.jsonl", *flags]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=folder, env=environment, **quiet)
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(POLL_SECONDS)
    status = {0: "repaired", 1: "no patch"}.get(process.returncode, "failed")
    return status, f"{time.perf_counter() - started:.1f}", f"{peak:.0f} MB"


def many_cases():
    for name, line, fault, *_ in (paper.FAULTS[0], paper.FAULTS[4]):
        lines = paper.PROGRAMS[name].copy()
        lines[line - 1] = fault
        for count in CASES:
            chance = random.Random(0)
            cases = [paper.make_case(name, chance) for _ in range(count)]
            yield f"The paper's {name}, {count:,} cases", *repair("\n".join(lines) + "\n", cases)


def many_lines():
    """Functions of five lines, of which the cases call twenty. One has a flipped operator."""
    step = "def step{0}(x):\n    y = x * 3\n    z = y + {0}\n    return z % 1000\n\n"
    for count in LINES:
        functions = count // 5
        program = "".join(step.format(n) for n in range(functions)).replace("y + 40\n", "y - 40\n")
        called = [40, *range(0, functions, functions // 19)][:20]
        cases = [
            {"call": f"step{n}({x})", "output": (3 * x + n) % 1000} for n in called for x in (4, 17, 250)
        ]
        yield f"A program of {count:,} lines", *repair(program, cases)


def overruns():
    cases = [[[x], f"answer {x * 7919 % 100}"] for x in range(5)]
    for name, program in UNREPAIRABLE.items():
        yield name, *(repair(program, cases, "--budget", str(b), "--timeout", "100")[1] for b in BUDGETS)


if __name__ == "__main__":
    table(["Job", "Result", "Seconds", "Peak memory"], (*many_cases(), *many_lines()))
    print()
    table(["Seconds taken by a program that", *(f"`--budget {each}`" for each in BUDGETS)], overruns())
