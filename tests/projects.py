"""Small sample projects, opened as suites."""

import contextlib
import subprocess
import sys
import textwrap

from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.core.variant import Candidate, Variant
from progfix.suites.opening import open_suite
from progfix_mutators import Edit
from support import write

DOUBLE = "def double(n):\n    return n + 2\n"
TEST_DOUBLE = """
    from calc import double

    def test_two():
        assert double(2) == 4

    def test_five():
        assert double(5) == 10
"""


# The command, without its wait for a quick repair that would need only its summary.
EAGER = """
from unittest import mock
from progfix.cli import main
with mock.patch("progfix.cli.terminal.WAIT_SECONDS", 0):
    main()
"""


def repair_with_diagnosis(folder):
    return subprocess.run([sys.executable, "-c", EAGER, "repair"], cwd=folder, capture_output=True)


def lay_out(folder, files):
    write(folder, {name: textwrap.dedent(text).lstrip("\n") for name, text in files.items()})


class Sample:
    """A suite after its baseline, with edits written as replacements of text."""

    def __init__(self, suite):
        self.suite = suite
        self.baseline = suite.baseline()
        self._observed = {}
        self.variant = Variant({name: file.text for name, file in suite.files.items()})

    def candidate(self, old, new, variant=None):
        ((name, text),) = [each for each in (variant or self.variant).texts.items() if old in each[1]]
        start = text.index(old)
        return Candidate(name, Edit(start, start + len(old), new, text.count("\n", 0, start) + 1, 1.0, ""))

    def verdicts(self, old, *news, variant=None, survey=False, chance=0):
        variant = variant or self.variant
        if variant.steps not in self._observed:
            self._observed[variant.steps] = self.suite.observe(variant)
        candidates = [self.candidate(old, new, variant) for new in news]
        return list(self.suite.validate(self._observed[variant.steps], candidates, survey, chance))

    def statuses(self, old, *news, **settings):
        return [verdict.status for verdict in self.verdicts(old, *news, **settings)]

    def confirms(self, old, new):
        return self.suite.confirm(self.variant.after(self.candidate(old, new)))


@contextlib.contextmanager
def opened(folder, files, program=None, *tests, **options):
    lay_out(folder, files)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with contextlib.chdir(folder):
        suite = open_suite(program, tests, Options(**{"jobs": 1, **options}), Clock(120))
        try:
            yield Sample(suite)
        finally:
            suite.close()
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
