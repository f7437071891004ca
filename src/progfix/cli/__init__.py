"""The command line: parse, call the library, print."""

import contextlib
import os
import sys

from progfix.tuning import tune


def main() -> None:
    tune()
    _open_closed_streams()
    try:
        from progfix.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 1
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(BrokenPipeError):
            stream.flush()
    if sys.argv[1:2] in (["repair"], ["locate"]):
        os._exit(status)  # their workers have ended; tearing libcst down would add a tenth to an easy run
    sys.exit(status)


def _open_closed_streams() -> None:
    """Otherwise the next file that is opened would take a standard stream's place."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
