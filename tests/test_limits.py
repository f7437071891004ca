"""Inputs past the stated limits are refused by name, and those just inside them work."""

import contextlib
import os
import time

import pytest

import progfix
from progfix.core import limits
from progfix.core.clock import Clock
from progfix.core.errors import OutOfTime
from progfix.core.watchdog import Watchdog
from support import added, write
from trials import SLIP, SUMS, assert_nothing_left

DEEP = "[" * (limits.CASE_DEPTH + 1) + "]" * (limits.CASE_DEPTH + 1)
REFUSED = {
    "program size": ("prog.py", lambda: SLIP + "#" * limits.PROGRAM_BYTES, "limit of 2 MB"),
    "program lines": ("prog.py", lambda: SLIP + "\n" * limits.PROGRAM_LINES, "limit of 50,000 lines"),
    "very long sum": ("prog.py", lambda: SLIP + "x = 1" + " + 1" * 100_000, "nests too deeply"),
    "brackets": ("prog.py", lambda: SLIP + "x = " + "(" * 500 + ")" * 500, "prog.py:3: .* nests too deeply"),
    "case depth": ("cases.jsonl", lambda: f"[[1, {DEEP}], 1]", "cases.jsonl:1: .* deeper than 100"),
    "very deep case": ("cases.jsonl", lambda: "[" * 200_000, "cases.jsonl:1: .* deeper than 100"),
    "case size": ("cases.jsonl", lambda: f'[["{"x" * limits.CASE_CHARACTERS}"], 1]', "limit of 16 MB"),
    "integer": ("cases.jsonl", lambda: f"[[1, 2], {'9' * 100_001}]", "cases.jsonl:1: .* limit of 100,000"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_past_a_limit(home, kind):
    name, content, message = REFUSED[kind]
    write(home, {"prog.py": SLIP, "cases.jsonl": SUMS} | {name: content()})
    with pytest.raises(progfix.InputError, match=message):
        progfix.repair("prog.py", "cases.jsonl")


def test_a_huge_case_file_is_refused_unread(home):
    write(home, {"prog.py": SLIP, "cases.jsonl": SUMS})
    os.truncate("cases.jsonl", limits.CASE_FILE_BYTES + 1)
    with pytest.raises(progfix.InputError, match="limit of 256 MB"):
        progfix.repair("prog.py", "cases.jsonl")


@pytest.mark.parametrize(
    "filler",
    [
        "    c = a" + " + 0" * 200 + "\n",
        "    if a < 0: pass\n" + "".join(f"    elif a == -{n}: pass\n" for n in range(130)),
        "    c = " + "[" * 80 + "a" + "]" * 80 + "\n",
    ],
    ids=["sum", "elif", "lists"],
)
def test_a_deeply_nested_program_is_repaired(home, filler):
    write(home, {"prog.py": SLIP.replace("    return", filler + "    return"), "cases.jsonl": SUMS})
    assert added(progfix.repair("prog.py", "cases.jsonl").patch.diff) == ["return a + b"]


def test_large_values_are_compared_whole(home):
    text = "ab" * 500_000
    cases = [[[text, "c"], text + "c"], [["x", "y"], "xy"], [["", "z"], "z"]]
    write(home, {"prog.py": "def join(a, b):\n    return b + a\n", "cases.jsonl": cases})
    assert added(progfix.repair("prog.py", "cases.jsonl").patch.diff) == ["return a + b"]


@pytest.mark.parametrize("command", [progfix.repair, progfix.locate])
def test_the_budget_holds_for_the_longest_file(home, booted, command):
    functions = (
        f"def f{n}(a, b):\n    c = a * {n} + b\n    if c > {n}:\n        return c\n" for n in range(12_000)
    )
    write(home, {"prog.py": SLIP + "".join(functions), "cases.jsonl": [[[1, 2], "three"]]})
    started = time.thread_time()  # which a busy machine does not stretch
    with contextlib.suppress(progfix.InputError):
        command("prog.py", "cases.jsonl", function="add", budget=2)
    assert time.thread_time() - started < 2 + 2
    assert_nothing_left(home)


def test_work_that_never_looks_at_the_clock_is_ended_but_not_the_callers_own(monkeypatch):
    monkeypatch.setattr("progfix.core.watchdog.OVERTIME_SECONDS", 0.1)
    watchdog, steps = Watchdog(Clock(0.01)), []

    def spin(seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            pass
        steps.append(seconds)

    def work():
        watchdog.spared(spin)(0.5)
        with contextlib.suppress(OutOfTime):
            spin(30)
        spin(30)

    with pytest.raises(OutOfTime):
        watchdog.run(work)
    spin(0.4)
    assert steps == [0.5, 0.4]
