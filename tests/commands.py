"""Run the command in a fork of a process that has imported it, which halves the time of a short run."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

SCRATCH = tempfile.gettempdir()  # tests watch their own for what is left behind
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["commands", "preloaded"])


def start_server():
    """It does not inherit our import path, and says nothing of a module that it cannot find."""
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent)):
        forkserver.ensure_running()


def forked(arguments, cwd, environment, input, timeout):
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        for path, content in zip(streams, (input, b"", b""), strict=True):
            path.write_bytes(content)
        process = FORKS.Process(target=_main, args=(arguments, cwd, environment, streams))
        process.start()
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return subprocess.CompletedProcess(arguments, process.exitcode, *map(Path.read_bytes, streams[1:]))


def _main(arguments, cwd, environment, streams):
    from progfix.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_APPEND), descriptor)
    sys.argv, sys.stdin, tempfile.tempdir = ["progfix", *arguments], open(0), None  # noqa: SIM115
    main()
