"""Ask the user's command for a suggestion."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from progfix.core import limits
from progfix.core.clock import CANCEL_SECONDS, Clock
from progfix.worker.system import processes

TIME_SHARE = 2 / 3  # of what is left; the rest is for judging the answer, or for the search if none comes
QUOTED_BYTES = 200


class NoAnswer(Exception):
    """The message completes a sentence about the command."""


def ask(command: str, brief: str, folder: Path, clock: Clock) -> str:
    """It runs in the user's shell, unconfined, for it is their tool and not the code under test."""
    seconds = clock.left * TIME_SHARE
    deadline = clock.elapsed + seconds
    # Files, not pipes: a command that reads nothing, or leaves a child behind, then blocks nobody.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as said:
        given.write(brief.encode(errors="replace"))
        given.seek(0)
        process = subprocess.Popen(
            command, shell=True, cwd=folder, stdin=given, stdout=out, stderr=said, **processes.own_group()
        )
        try:
            while True:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(CANCEL_SECONDS)
                if max(os.fstat(each.fileno()).st_size for each in (out, said)) > limits.PROGRAM_BYTES:
                    raise NoAnswer(f"printed more than {limits.PROGRAM_BYTES >> 20} MB")
                if process.returncode is not None:
                    break
                if clock.elapsed > deadline:
                    raise NoAnswer(f"had not ended after {seconds:.0f} s; a larger --budget gives it longer")
                clock.check()
        finally:
            if process.returncode is None:
                processes.kill_group(process.pid)
                process.wait()
        out.seek(0)
        said.seek(0)
        if process.returncode:
            last = said.read().strip().rpartition(b"\n")[2][:QUOTED_BYTES].decode(errors="replace")
            raise NoAnswer(f"ended with status {process.returncode}" + f": {last}" * bool(last))
        return out.read().decode("utf-8-sig", "replace")
