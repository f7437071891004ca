"""A worker's temporary folder, which must not outlive the run however that ends."""

import contextlib
import os
import sys

from . import mirror, survey
from .system.processes import put_aside

if sys.platform != "win32":
    import fcntl
LOCK = "supervisor.lock"


def claim(folder: str) -> None:
    """Tell the controller that we will clean up, and other runs that the folder is in use."""
    with contextlib.suppress(OSError):
        os.mkdir(os.path.join(folder, "guarded"))
        if sys.platform != "win32":
            # It gets its name only once it is locked. The lock lasts as long as this process.
            draft = os.path.join(folder, "guarded", LOCK)
            fcntl.flock(put_aside(os.open(draft, os.O_CREAT | os.O_RDWR)), fcntl.LOCK_EX)
            os.rename(draft, os.path.join(folder, LOCK))


def sweep(folder: str) -> None:
    """Remove the folders beside ours whose supervisors were themselves killed."""
    if sys.platform == "win32":
        return
    for entry in survey.listing(os.path.dirname(folder)):
        if entry.name.startswith(mirror.WORKER_PREFIX) and entry.path != folder:
            with contextlib.suppress(OSError):
                if entry.is_dir(follow_symlinks=False) and entry.stat().st_uid == os.geteuid():
                    with open(os.path.join(entry.path, LOCK), "r+b") as lock:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        mirror.remove(entry.path)
