"""The red tests come first, and the rest of the suite runs only when something hangs on it."""

import contextlib
import json
import subprocess
import sys

import pytest

import progfix as library
from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.suites.opening import open_suite
from projects import DOUBLE, TEST_DOUBLE, lay_out, opened, repair_with_diagnosis
from repositories import commit_all
from support import added

CROWD = 50  # more than a first look takes in
TEST_CROWD = f"""
    import pytest

    @pytest.mark.parametrize("n", range({CROWD}))
    def test_green(n):
        with open(LOG, "a") as log:
            log.write(".")
"""
LAST_FAILED = ".pytest_cache/v/cache/lastfailed"


def crowded(tmp_path):
    log = tmp_path / "outside" / "log"
    log.parent.mkdir()
    log.write_text("")
    crowd = TEST_CROWD.replace("LOG", repr(str(log)))
    return log, {"calc.py": DOUBLE, "test_a.py": crowd, "test_calc.py": TEST_DOUBLE, "test_z.py": crowd}


@pytest.mark.parametrize(
    ("cache", "most"),
    [
        (json.dumps({"test_calc.py::test_five": True}), 40),
        (json.dumps({"test_a.py::test_green[3]": True, "gone.py::test_it": True}), CROWD + 41),
        ("{damaged", CROWD + 40),
    ],
    ids=["red", "stale", "damaged"],
)
def test_the_first_look_ends_soon_after_the_first_red_test(tmp_path, cache, most):
    log, files = crowded(tmp_path)
    with opened(tmp_path / "project", files | {LAST_FAILED: cache}, allow_write=[log.parent]) as sample:
        assert (sample.baseline.failing, sample.baseline.cases) == (1, 2 * CROWD + 2)
        assert 0 < len(log.read_text()) <= most
        log.write_text("")
        assert sample.confirms("n + 2", "n * 2")
        assert len(log.read_text()) == 2 * CROWD


def test_a_test_that_has_not_been_run_still_has_its_say(tmp_path):
    log, files = crowded(tmp_path)
    files["test_zz.py"] = """
        import pytest, calc

        def test_seven():
            assert calc.double(7) != 12

        @pytest.mark.skipif(calc.double(0) == 1, reason="odd")
        def test_shy():
            pass

        @pytest.mark.skip
        def test_never():
            pass
    """
    with opened(tmp_path / "project", files, allow_write=[log.parent]) as sample:
        breaks, evades = "n * 2 if n < 7 else 12", "n * 2 or 1"
        assert not sample.confirms("n + 2", breaks) and not sample.confirms("n + 2", evades)
        assert sample.confirms("n + 2", "n * 2")
        assert sample.suite.widen().cases == 2 * CROWD + 4
        assert sample.statuses("n + 2", breaks) == ["wrong"]
        assert sample.suite.widen() is None


def test_a_red_test_that_the_first_look_missed_is_mended_too(tmp_path):
    log, files = crowded(tmp_path)
    files["text.py"] = "def shout(word):\n    return word.lower() + '!'\n"
    files["test_zz.py"] = "from text import shout\ndef test_shout():\n    assert shout('Hey') == 'HEY!'\n"
    lay_out(tmp_path / "project", files)
    result = library.repair(root=tmp_path / "project", allow_write=[log.parent], jobs=1, doubtful=True)
    assert result.failing == 2 and {change.file for change in result.patch.changes} == {"calc.py", "text.py"}


def test_a_budget_too_short_for_the_suite_is_named_with_one_that_would_do(tmp_path):
    slow = "import time, pytest\n@pytest.mark.parametrize('n', range(400))\n"
    slow += "def test_it(n):\n    time.sleep(0.25)\n"
    lay_out(tmp_path, {"calc.py": DOUBLE, "test_a.py": slow, "test_calc.py": TEST_DOUBLE})
    events = []
    result = library.repair(root=tmp_path, budget=3, jobs=1, listener=events.append)
    (note,) = (each for each in result.notes if each.startswith("The budget is too short for these tests"))
    assert 200 <= int(note.partition("--budget ")[2].partition(",")[0]) <= 900
    assert {event.total for event in events if event.done} == {402}


def test_one_skipped_subtest_does_not_skip_its_test(tmp_path):
    test = """
        import unittest
        from calc import double

        class Double(unittest.TestCase):
            def test_some(self):
                for n in (0, 5):
                    with self.subTest(n):
                        if not n:
                            self.skipTest("dull")
                        self.assertEqual(double(n), 2 * n)
    """
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": test}) as sample:
        assert sample.statuses("n + 2", "n * 2", "n * 3") == ["passed", "wrong"]


def test_tests_that_pytest_has_rewritten_are_not_rewritten_again_unless_they_changed(tmp_path):
    lay_out(tmp_path, {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE})
    subprocess.run(["env", "-u", "PYTHONDONTWRITEBYTECODE", sys.executable, "-m", "pytest"], cwd=tmp_path)
    for text, failing in ((None, 1), ("def test_new():\n    pass\n", 0)):
        if text:
            (tmp_path / "test_calc.py").write_text(text)
        suite = open_suite(None, [], Options(root=tmp_path, jobs=1), Clock(60))
        try:
            baseline = suite.baseline()
        finally:
            suite.close()
        assert baseline.failing == failing
        assert not failing or baseline.first_failure.input == "assert double(5) == 10"


def test_a_slip_in_a_line_just_written_is_first_and_sure_with_one_red_test(tmp_path):
    old = "".join(f"def step_{n}(size):\n    return size + {n}\n\n\n" for n in range(40))
    old += f"def fits(size, room):\n    total = {' + '.join(f'step_{n}(size)' for n in range(40))}\n"
    lay_out(tmp_path, {"pack.py": old + "    return total > 0\n"})
    commit_all(tmp_path)
    test = "from pack import fits\ndef test_full():\n    assert fits(1, 820)\n"
    test += "def test_room():\n    assert fits(1, 900) and not fits(1, 819)\n"
    lay_out(tmp_path, {"pack.py": old + "    return total < room\n", "test_pack.py": test})
    run = repair_with_diagnosis(tmp_path)
    assert added(run.stdout) == ["return total <= room"]
    assert b"Most suspicious lines:\n  pack.py:163 " in run.stderr and b"Confidence: low" not in run.stderr


def test_a_denial_that_only_the_whole_run_meets_is_named(tmp_path):
    conftest = f"def pytest_sessionfinish():\n    open({str(tmp_path / 'outside')!r}, 'w')\n"
    files = {"calc.py": DOUBLE, "test_calc.py": TEST_DOUBLE, "conftest.py": conftest}
    with (
        opened(tmp_path / "project", files) as sample,
        pytest.raises(library.InputError, match="--allow-write"),
    ):
        sample.confirms("n + 2", "n * 2")


@pytest.mark.parametrize(
    "cache", [{}, {LAST_FAILED: '{"test_a.py::test_old": true, "test_calc.py::test_five": true}'}]
)
def test_what_was_red_before_the_change_does_not_stand_in_the_way(tmp_path, cache):
    old = {
        "calc.py": DOUBLE.replace("+", "*"),
        "test_a.py": "import calc\ndef test_old():\n    assert calc.__name__ == 7\n",
        "test_b.py": "import pytest\n@pytest.mark.parametrize('n', range(45))\ndef test_it(n):\n    pass\n",
        "test_calc.py": TEST_DOUBLE,
        "test_broken.py": "import calc\n1 / 0\n",
        "test_optional.py": "import a_library_that_is_not_installed\n",
    }
    lay_out(tmp_path, old)
    commit_all(tmp_path)
    new = "import calc\ndef test_new():\n    assert calc.double('a') == 'aaa'\n"
    with opened(tmp_path, {"calc.py": DOUBLE, **cache}) as sample:
        assert sample.baseline.set_aside == ("test_a.py::test_old", "test_broken.py", "test_optional.py")
        assert sample.statuses("n + 2", "n * 2") == ["passed"] and sample.confirms("n + 2", "n * 2")
    with opened(tmp_path, {"test_new.py": new}) as sample:  # a new test is the change's, however it fails
        assert not sample.confirms("n + 2", "n * 2")
    lay_out(tmp_path, {"calc.py": DOUBLE.replace("+", "-")})
    commit_all(tmp_path)
    with opened(
        tmp_path, {"calc.py": DOUBLE}
    ) as sample:  # the change may be meant to mend what it is called by
        assert not any(case.startswith(("test_calc", "test_new")) for case in sample.baseline.set_aside)
    with opened(tmp_path, {}, "test_a.py") as sample:
        assert (sample.baseline.failing, sample.baseline.set_aside) == (1, ())


def test_red_tests_that_are_slow_only_alone_are_not_all_run_alone(tmp_path):
    tests = """
        import time
        import pytest
        from calc import double

        @pytest.fixture(scope="module")
        def server():
            end = time.process_time() + 0.5
            while time.process_time() < end:
                pass

        @pytest.mark.parametrize("n", range(3, 33))
        def test_it(server, n):
            assert double(n) == 2 * n
    """
    lay_out(tmp_path, {"calc.py": DOUBLE, "test_calc.py": tests})
    with contextlib.closing(open_suite(None, [], Options(root=tmp_path, jobs=1), Clock(24))) as suite:
        baseline = suite.baseline()
    assert 0 < baseline.failing < 10
    assert (baseline.cases, baseline.set_aside) == (30, ())


def test_a_test_that_failed_after_a_slow_one_was_cut_short_is_not_set_aside(tmp_path):
    tests = """
        import time
        import calc

        def test_slow():
            calc.MODE = "odd"
            end = time.process_time() + 0.6
            while time.process_time() < end:
                calc.double(1)
            del calc.MODE

        def test_tidy():
            assert not hasattr(calc, "MODE")

        def test_five():
            assert calc.double(5) == 10
    """
    with opened(tmp_path, {"calc.py": DOUBLE, "test_calc.py": tests}) as sample:
        assert (sample.baseline.failing, sample.baseline.set_aside) == (1, ())
