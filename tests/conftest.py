import compileall
import gc
import itertools
import os
import shutil
import signal
import subprocess
import sys
from multiprocessing import forkserver
from pathlib import Path

import pytest

import commands
from progfix import worker as worker_package

COMMAND = Path(sys.executable).with_name("progfix")
NUMBERS = itertools.count()
# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure():
    """Each of xdist's workers keeps to one core, or every repair would start a process for each core."""
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    if not worker:  # as an installation does, since a confined process cannot keep its bytecode
        compileall.compile_dir(Path(worker_package.__file__).parent, quiet=1)
    elif hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[int(worker.removeprefix("gw")) % len(cores)]])


def pytest_collection_finish():
    gc.freeze()  # or the libraries that the tests import are searched for garbage again and again
    gc.set_threshold(50_000)  # a search makes many objects and few cycles
    # The sample projects need none of this environment's plugins. xdist's workers, started by now, did.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"


@pytest.fixture
def tmp_path(tmp_path_factory, request):
    """It stays only if its test fails, since each worker links all that lies beside a project.

    A test's name would make the path of a socket too long.
    """
    folder, failures = tmp_path_factory.getbasetemp() / f"t{next(NUMBERS)}", request.session.testsfailed
    folder.mkdir()
    yield folder
    if request.session.testsfailed == failures:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def plugins(monkeypatch):
    """For a sample project that does need them."""
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")


@pytest.fixture(scope="session")
def progfix():
    """Runs the command. With `env`, which may be empty, it is the installed one in a new interpreter."""
    forkserver.ensure_running()  # before a test moves the temporary folder, where its socket goes

    def run(*args, cwd, env=None, input=b"", timeout=300):
        if env is None:
            return commands.forked([*map(str, args)], cwd, input, timeout)
        environment = {**os.environ, **env}
        command = [COMMAND, *map(str, args)]
        return subprocess.run(
            command, cwd=cwd, env=environment, input=input, capture_output=True, timeout=timeout
        )

    return run


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The user's current folder. Workers keep their scratch areas in `../scratch`."""
    for name in ("home", "scratch"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "home")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    monkeypatch.setattr("tempfile.tempdir", None)
    return tmp_path / "home"


@pytest.fixture(params=["forking", "portable"])
def either_worker(request, monkeypatch):
    monkeypatch.setenv("PROGFIX_PORTABLE", str(int(request.param == "portable")))
    return request.param
