"""Candidates per second in a warm pytest session, against starting pytest for each candidate.

With no arguments it uses a small built-in project. Both ways get one process and the same candidates.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from progfix import api
from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.core.variant import Variant
from progfix.propose.mutators import SingleEdits
from progfix.suites.project.discovery import COPY, discover
from progfix.suites.project.suite import ProjectSuite

SOURCE = '''\
class Calendar:
    """Busy periods, as pairs of minutes."""

    def __init__(self, periods):
        self.periods = sorted(periods)

    def merged(self):
        result = []
        for start, end in self.periods:
            if result and start <= result[-1][1]:
                result[-1] = (result[-1][0], end)
            else:
                result.append((start, end))
        return result

    def free(self, opening, closing):
        gaps, cursor = [], opening
        for start, end in self.merged():
            if start > cursor:
                gaps.append((cursor, start))
            cursor = end
        if cursor < closing:
            gaps.append((cursor, closing))
        return gaps
'''
TESTS = """\
import pytest
from rota import Calendar


@pytest.fixture
def nested():
    return Calendar([(60, 300), (90, 120), (400, 420)])


def test_a_period_inside_another(nested):
    assert nested.free(0, 480) == [(0, 60), (300, 400), (420, 480)]


@pytest.mark.parametrize("start", range(10, 200, 10))
def test_one_period(start):
    assert Calendar([(start, 240)]).free(0, 480) == [(0, start), (240, 480)]
"""


@contextlib.contextmanager
def sample_project():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("rota.py").write_text(SOURCE)
        Path("test_rota.py").write_text(TESTS)
        yield


def warm_rate(project, options, count):
    """The rate, with the candidates that it was measured on. Collecting the tests is not timed."""
    with contextlib.closing(ProjectSuite(project, options, Clock(600))) as suite:
        if not suite.baseline().failing:
            raise SystemExit("no test fails, so there are no candidates")
        observation = suite.observe(Variant({name: file.text for name, file in suite.files.items()}))
        context = api.assemble(suite, options, Clock(600)).context(observation)
        candidates = [entry.candidate for entry in SingleEdits(context).take(count)]
        started = time.perf_counter()
        verdicts = list(suite.validate(observation, candidates, survey=False))
        return len(verdicts) / (time.perf_counter() - started), candidates


def plain_rate(project, candidates):
    """As a careful script would do it: stop at the first failure, and run the last failures first."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        shutil.copytree(project.root, copy, symlinks=True, ignore=shutil.ignore_patterns(".git", ".venv"))
        command = [project.python, "-m", "pytest", "-qx", "--ff", "--tb=no"]
        command += [arg.replace(COPY, str(copy)) for arg in project.args]
        roots = os.pathsep.join(str(copy / each) for each in project.import_roots()[0])
        settings = {"cwd": copy, "env": {**os.environ, "PYTHONPATH": roots}, "capture_output": True}
        subprocess.run(command, **settings)  # fills the caches
        seconds = []
        for number, candidate in enumerate(candidates):
            file = project.files[candidate.file]
            path = copy / file.path.relative_to(project.root)
            path.write_bytes(file.encode(candidate.edit.apply(file.text)))
            os.utime(path, (number, number))  # or an edit of equal size would run a stale .pyc
            started = time.perf_counter()
            with contextlib.suppress(subprocess.TimeoutExpired):  # endless ones are not held against it
                subprocess.run(command, timeout=20, **settings)
                seconds.append(time.perf_counter() - started)
            path.write_bytes(file.raw)
        return len(seconds) / sum(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?")
    parser.add_argument("tests", nargs="*")
    parser.add_argument("--python")
    parser.add_argument("--candidates", type=int, default=2000, help="tried in the warm session")
    parser.add_argument("--starts", type=int, default=10, help="of those, tried by starting pytest")
    args = parser.parse_args()
    options = Options(jobs=1, python=args.python)
    with contextlib.nullcontext() if args.program else sample_project():
        project = discover(args.program, args.tests, options)
        warm, candidates = warm_rate(project, options, args.candidates)
        plain = plain_rate(project, candidates[:: max(len(candidates) // args.starts, 1)][: args.starts])
    print(f"warm session     {warm:8.1f} candidates/s, over {len(candidates)}")
    print(f"starting pytest  {plain:8.1f} candidates/s")
    print(f"ratio            {warm / plain:8.0f}")


if __name__ == "__main__":
    main()
