"""The `--progfix` flag of pytest. Every pytest run loads this, so it imports nothing of progfix.

PYTEST_DONT_REWRITE
"""

import contextlib
import os
import shlex
import subprocess
import sys
from collections.abc import Generator
from typing import Any

import pytest

_ENVIRONMENT = dict(os.environ)  # before tests and other plugins have changed it
# These narrow a run by the results of the last one. A patch must also keep the other tests green.
BY_HISTORY = {"--lf", "--last-failed", "--sw", "--stepwise", "--sw-skip", "--stepwise-skip"}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("progfix")
    group.addoption(
        "--progfix", action="store_true", help="After a red run, look for a patch and show the findings."
    )
    group.addoption(
        "--progfix-options",
        default="",
        metavar="OPTIONS",
        help="Options of `progfix repair`, as in --progfix-options='--budget 20'.",
    )


def pytest_configure(config: pytest.Config) -> None:
    # progfix's own workers and xdist's see the same flag.
    is_worker = "_progfix_worker" in sys.modules or hasattr(config, "workerinput")
    if config.getoption("progfix") and not is_worker:
        config.pluginmanager.register(Findings(config))


def split(options: str, backslash_escapes: bool = os.sep != "\\") -> list[str]:
    """As a POSIX shell would, except that on Windows a backslash belongs to a path."""
    words = shlex.shlex(options, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if not backslash_escapes:
        words.escape = ""
    return list(words)


class Findings:
    """Runs `progfix repair` after a red run, on the same tests, in a process of its own."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._interrupted = False
        try:
            self._options = split(config.getoption("progfix_options"))
        except ValueError as error:
            raise pytest.UsageError(f"--progfix-options: {error}") from None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interrupted = excinfo.type is KeyboardInterrupt  # pytest ends a run with subclasses of it

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        """After pytest's last line, so that nobody waits for that."""
        yield
        config = self._config
        if not session.testsfailed or self._interrupted or config.getoption("collectonly"):
            return
        if terminal := config.pluginmanager.get_plugin("terminalreporter"):
            terminal.write_sep("=", "progfix")
            terminal.flush()
        command, here = self._command(), config.invocation_params.dir
        with subprocess.Popen(command, cwd=here, env=_ENVIRONMENT, stderr=subprocess.STDOUT) as repair:
            while repair.returncode is None:
                with contextlib.suppress(KeyboardInterrupt):  # progfix gets it too, and shows what it has
                    repair.wait()

    def _command(self) -> list[str]:
        config, here = self._config, self._config.invocation_params.dir
        arguments = [str(each) for each in config.invocation_params.args if each not in BY_HISTORY]
        program = []
        if not here.is_relative_to(config.rootpath):  # as in `pytest ../shop`
            program = [str(config.rootpath)]
            arguments = [self._absolute(each) if each in config.args else each for each in arguments]
        # -P keeps the project's modules from standing in for progfix's libraries.
        command = [sys.executable, "-P", "-m", "progfix", "repair", *program, "--python", sys.executable]
        return [*command, *self._options, "--", *arguments]

    def _absolute(self, test: str) -> str:
        name, colons, rest = test.partition("::")
        path = (self._config.invocation_params.dir / name).resolve()
        return f"{path}{os.sep * path.is_dir()}{colons}{rest}"
