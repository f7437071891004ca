"""Small batches, and a view of the processes that a batch starts."""

import contextlib
import json
import os
import subprocess
import sys
import time

import pytest

from progfix.worker.system.processes import read_proc

AREA = "def area(width, height):\n    size = width * height\n    return size\n"
SLIPPED = AREA.replace("*", "+")
CASES = [[[w, h], w * h] for w, h in [(3, 4), (2, 2), (5, 1), (6, 7), (0, 9)]]
# It stays in its first case until its time is up.
STUCK = "import time\n\ndef area(width, height):\n    time.sleep(600)\n"

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="it finds processes through /proc")


def shifts(count):
    """Distinct easy bugs."""
    files = {}
    for k in range(1, count + 1):
        files[f"bugs/b{k}/prog.py"] = f"def shift(x):\n    return x - {k}\n"
        files[f"bugs/b{k}/cases.jsonl"] = [[[x], x + k] for x in (2, 5, 11, 40)]
    return files


def rows_in(out):
    rows = [json.loads(line) for line in (out / "results.jsonl").read_bytes().splitlines()]
    by_id = {row["id"]: row for row in rows}
    assert len(by_id) == len(rows), "a bug has two rows"
    return by_id


def rows_written(out):
    return (out / "results.jsonl").read_bytes().count(b"\n") if (out / "results.jsonl").exists() else 0


def patches_in(out):
    return {path.stem: path.read_bytes() for path in (out / "patches").rglob("*.diff")}


@contextlib.contextmanager
def started(*arguments, cwd, scratch, module="progfix"):
    """A running command, whose descendants all name `scratch` on their command lines."""
    scratch.mkdir(exist_ok=True)
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with (scratch.parent / f"{scratch.name}.log").open("wb") as log:
        process = subprocess.Popen(command, cwd=cwd, env={**os.environ, "TMPDIR": str(scratch)}, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def processes_in(scratch, naming=""):
    found, folder = [], os.fsencode(scratch / "progfix-")
    for pid in filter(str.isdigit, os.listdir("/proc")):
        command = read_proc(f"/proc/{pid}/cmdline")
        if folder in command and naming.encode() in command:
            found.append(int(pid))
    return found


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return value
