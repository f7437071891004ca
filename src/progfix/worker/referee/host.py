"""Run pytest once, with the submission watched."""

from collections.abc import Generator
from typing import Any

import pytest

from ..project.launcher import OUR_ARGUMENTS, neutral
from ..server import Server
from .messages import LOADING_SECONDS, WATCH, Foul, Rules
from .watch import Watch


def main(server: Server, _: None) -> None:
    def run(rules: Rules, _: None) -> Foul | None:
        referee = _Referee(server, rules)
        server.spent = True
        server.arm(LOADING_SECONDS)
        pytest.main([*OUR_ARGUMENTS, "--tb=no", "--assert=plain", *neutral(rules.args)], [referee])
        fouls = referee.fouls
        return Foul(*next(iter(fouls.items())), max(referee.tests, 1), len(fouls)) if fouls else None

    server.serve(lambda: [server.each(WATCH, run)])


class _Referee:
    """A pytest plugin. Whether the tests pass is no concern of its."""

    def __init__(self, server: Server, rules: Rules) -> None:
        self._server, self._seconds = server, rules.seconds
        self._watch = Watch(server.mirror.path, rules)
        self.fouls: dict[str, str] = {}  # by test
        self.tests = 0

    def _watched(self, name: str, seconds: float) -> Generator[None, Any, None]:
        self._server.arm(seconds)
        self._watch.start()
        yield
        if foul := self._watch.stop():
            self.fouls.setdefault(name, foul)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        yield from self._watched("conftest.py", LOADING_SECONDS + self._seconds)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        yield from self._watched(collector.nodeid or "conftest.py", LOADING_SECONDS + self._seconds)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: Any) -> Generator[None, Any, None]:
        self.tests = len(item.session.items)
        yield from self._watched(item.nodeid, self._seconds)

    pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_setup
