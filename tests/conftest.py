import os
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = Path(sys.executable).with_name("progfix")


@pytest.fixture(scope="session")
def progfix():
    """Runs the installed command."""

    def run(*args, cwd, env=None, input=b"", timeout=300):
        environment = {**os.environ, **(env or {})}
        command = [COMMAND, *map(str, args)]
        return subprocess.run(
            command, cwd=cwd, env=environment, input=input, capture_output=True, timeout=timeout
        )

    return run
