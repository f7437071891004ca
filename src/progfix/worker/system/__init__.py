"""Everything that is specific to an operating system."""

import os
import sys

LINUX = sys.platform == "linux"
WINDOWS = sys.platform == "win32"


def portable() -> bool:
    """Whether workers do without fork, `resource` and Landlock.

    Forking after threads is unsafe on macOS and impossible on Windows. The variable selects the
    same path on Linux, for tests and for libraries that do not survive a fork.
    """
    return not LINUX or os.environ.get("PROGFIX_PORTABLE") == "1"
