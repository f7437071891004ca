"""A library may take long to load. Only the project's own code is stopped for its time."""

import pytest

from progfix.suites.project import workers
from projects import DOUBLE, TEST_DOUBLE, lay_out, opened

HEAVY = (
    "import time\nend = time.process_time() + 0.4\nwhile time.process_time() < end:\n    sum(range(999))\n"
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    lay_out(tmp_path, {"lib/heavy.py": HEAVY})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))
    monkeypatch.setattr(workers, "COLLECTION_TIMEOUTS", 100)  # so that a busy machine does not meet the kill
    return tmp_path / "project"


@pytest.mark.parametrize("importer", ["calc.py", "conftest.py"])
def test_a_slow_import_is_not_taken_for_an_endless_loop(project, importer):
    files = {"calc.py": DOUBLE, "conftest.py": "", "test_calc.py": TEST_DOUBLE}
    files[importer] += "import heavy\n"
    with opened(project, files, timeout=0.1) as sample:
        assert (sample.baseline.cases, sample.baseline.failing) == (2, 1)


def test_an_endless_loop_of_the_source_at_import_is_stopped(project):
    files = {"calc.py": f"{DOUBLE}while double(1):\n    pass\n", "test_calc.py": TEST_DOUBLE}
    with opened(project, files, timeout=0.1) as sample:
        assert "Overrun" in sample.baseline.first_failure.actual


def test_a_test_that_loads_a_library_gets_to_tidy_up_before_the_red_one(project):
    tests = """
        import calc

        def test_with_a_library():
            calc.STEP = 5
            import heavy
            calc.STEP = 2

        def test_five():
            assert calc.double(5) == 10
    """
    files = {"calc.py": "STEP = 2\ndef double(n):\n    return n + STEP\n", "test_calc.py": tests}
    with opened(project, files) as sample:
        assert sample.baseline.first_failure.actual == "7"
