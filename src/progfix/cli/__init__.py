"""The command line: parse, call the library, print."""

import os
import sys

from progfix.tuning import tune


def main() -> None:
    tune()
    try:
        from progfix.cli.app import run

        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 1
    sys.stderr.flush()
    if sys.argv[1:2] in (["repair"], ["locate"]):
        os._exit(status)  # their workers have ended; tearing libcst down would add a tenth to an easy run
    sys.exit(status)
