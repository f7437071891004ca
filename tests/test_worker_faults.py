"""A fault of progfix's own in a worker is an internal error, and never a verdict."""

import pickle
import shutil

import pytest

import projects
import trials
from progfix.core.variant import Candidate, Variant
from progfix.suites import pool
from progfix.worker import wire
from progfix.worker.verdicts import Verdict
from progfix_mutators import Edit

pytestmark = pytest.mark.usefixtures("booted")
FAULT = "\n\ndef _fitness(now, before):\n    return int('planted')\n"


@pytest.fixture(params=["0", "1"], ids=["forking", "portable"])
def faulty_workers(request, tmp_path_factory, monkeypatch):
    """Workers load a copy of their package, whose verdict loop raises once a candidate has run."""
    copy = shutil.copytree(pool.BOOT.parent, tmp_path_factory.mktemp("faulty") / "worker")
    with (copy / "verdicts.py").open("a") as file:
        file.write(FAULT)
    monkeypatch.setattr(pool, "BOOT", copy / "boot.py")
    monkeypatch.setenv("PROGFIX_PORTABLE", request.param)


def test_a_case_worker_reports_its_own_fault(faulty_workers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with trials.opened(trials.SLIP, trials.SUMS) as suite:
        suite.baseline()
        observation = suite.observe(Variant({"prog.py": trials.SLIP}))
        start = trials.SLIP.index("-")
        candidates = [Candidate("prog.py", Edit(start, start + 1, new, 2, 1.0, "")) for new in "-*+"]
        with pytest.raises(pool.InternalError, match=r"internal error.*ValueError.*planted"):
            list(suite.validate(observation, candidates, survey=True))


def test_a_pytest_worker_reports_its_own_fault(faulty_workers, tmp_path):
    with projects.opened(
        tmp_path, {"calc.py": projects.DOUBLE, "test_calc.py": projects.TEST_DOUBLE}
    ) as sample:
        with pytest.raises(pool.InternalError, match=r"(?s)internal error.*planted.*verdicts.py"):
            sample.verdicts("n + 2", "n + 2", "n + 3", survey=True)
        assert sample.statuses("n + 2", "n * 2") == ["passed"]


@pytest.mark.parametrize("damage", ["os.environ = 'text'", "del os.environ", "os.getcwd = os.chdir = None"])
def test_a_candidate_that_damages_a_library_is_to_blame_itself(tmp_path, damage):
    files = {"calc.py": f"import os\n{projects.DOUBLE}", "test_calc.py": projects.TEST_DOUBLE}
    with projects.opened(tmp_path, files) as sample:
        damaging = f"os.environ['SEEN'] = '1'; {damage}; return 0"
        assert sample.statuses("return n + 2", damaging, "return n * 2") == ["wrong", "passed"]


def test_frames_hold_records_and_plain_data_and_nothing_that_runs():
    sent = wire.Answer(1, [(0, Verdict("wrong", "run")), (1, [..., 2j, {frozenset("a")}, "\ud800"])])
    received = wire.loads(wire.dumps(sent))
    assert received == sent and type(received.results[0][1]) is Verdict
    for other in (print, shutil.rmtree, wire.send, wire.Task):
        with pytest.raises(pickle.UnpicklingError):
            wire.loads(wire.dumps(other))
