"""Helpers that tests share."""

import functools
import json
import os
import subprocess
import sys

# Other interpreters that have pytest, separated as in PATH.
PYTHONS = [each for each in os.environ.get("PROGFIX_TEST_PYTHONS", "").split(os.pathsep) if each]


@functools.cache
def version(python):
    command = [python or sys.executable, "-c", "import sys; print(*sys.version_info[:2])"]
    return tuple(map(int, subprocess.check_output(command).split()))


def write(folder, files):
    """Write text (with its line ends as given), bytes, or a list of cases."""
    for name, content in files.items():
        if isinstance(content, list):
            content = "".join(json.dumps(case) + "\n" for case in content)
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def apply_diff(diff, folder):
    subprocess.run(["git", "apply", "-"], input=diff, cwd=folder, check=True)


def added(diff):
    """The lines that a diff adds, without their indentation."""
    lines = diff.decode().splitlines()
    return [line[1:].strip() for line in lines if line.startswith("+") and not line.startswith("+++")]
