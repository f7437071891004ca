"""Run `progfix repair` under a red pytest run, on the same tests, in a process of its own."""

import contextlib
import os
import shlex
import subprocess
import sys
from collections.abc import Generator, Mapping
from typing import Any

import pytest

# These narrow a run by the results of the last one. A patch must also keep the other tests green.
BY_HISTORY = {"--lf", "--last-failed", "--sw", "--stepwise", "--sw-skip", "--stepwise-skip"}


def split(options: str, backslash_escapes: bool = os.sep != "\\") -> list[str]:
    """As a POSIX shell would, except that on Windows a backslash belongs to a path."""
    words = shlex.shlex(options, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if not backslash_escapes:
        words.escape = ""
    return list(words)


class Findings:
    def __init__(self, config: pytest.Config, environment: Mapping[str, str]) -> None:
        self._config, self._environment = config, environment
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
        with subprocess.Popen(
            self._command(),
            cwd=config.invocation_params.dir,
            env=self._environment,
            stderr=subprocess.STDOUT,
        ) as repair:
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
