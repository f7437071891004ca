"""The `--progfix` flag of pytest. Every pytest run loads this, so it imports nothing of progfix.

PYTEST_DONT_REWRITE
"""

import os
import sys

import pytest

_ENVIRONMENT = dict(os.environ)  # before tests and other plugins have changed it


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
    if config.getoption("progfix") and not (
        "_progfix_worker" in sys.modules or hasattr(config, "workerinput")
    ):
        from progfix_pytest.findings import Findings

        config.pluginmanager.register(Findings(config, _ENVIRONMENT))
