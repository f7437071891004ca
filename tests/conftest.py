import compileall
import gc
import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import commands
import workers
from progfix import worker as worker_package

COMMAND = Path(sys.executable).with_name("progfix")
NUMBERS = itertools.count()
# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--boot", action="store_true", help="Start every worker in a new interpreter.")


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


@pytest.fixture(scope="session", autouse=True)
def worker_servers(request):
    if request.config.getoption("boot") or sys.platform != "linux":
        yield
        return
    workers.install()
    with tempfile.TemporaryDirectory() as folder, workers.served(folder):
        yield


@pytest.fixture
def booted(monkeypatch):
    """Each worker starts in a new interpreter, as a test of confinement, limits or leftovers needs."""
    monkeypatch.delenv(workers.SERVERS, raising=False)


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
    """Runs the command. If `fresh`, or given a variable of Python's own, it is in a new interpreter."""
    commands.start_server()  # before a test moves the temporary folder, where its socket goes

    def run(*args, cwd, env=(), fresh=False, input=b"", timeout=300):
        arguments, environment = [*map(str, args)], os.environ | dict(env)
        if not (fresh or any(name.startswith("PYTHON") for name in env)):
            return commands.forked(arguments, cwd, environment, input, timeout)
        return subprocess.run(
            [COMMAND, *arguments], cwd=cwd, env=environment, input=input, capture_output=True, timeout=timeout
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
