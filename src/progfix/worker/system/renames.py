"""Landlock's first version refuses every rename between folders, so there Python's are done by copying."""

from __future__ import annotations

import errno
import functools
import os
from collections.abc import Callable
from typing import Any

from . import kernel


def mend() -> None:
    """Other programs, such as `mv`, take the refusal for two disks and copy by themselves."""
    if 0 < kernel.landlock_abi() < kernel.ABI_REFER:
        for name in ("rename", "replace"):
            # A partial, because pathlib in 3.10 keeps these in a class, where a function would be bound.
            stand_in = functools.partial(_rename, getattr(os, name))
            setattr(os, name, functools.update_wrapper(stand_in, getattr(os, name)))


def _rename(rename: Callable[..., None], src: Any, dst: Any, **folders: int | None) -> None:
    try:
        return rename(src, dst, **folders)
    except OSError as error:
        if error.errno != errno.EXDEV or any(fd is not None for fd in folders.values()):
            raise
    import shutil

    source, target = os.fsdecode(src), os.path.abspath(os.fsdecode(dst))
    draft = os.path.join(os.path.dirname(target), f".progfix-{os.urandom(8).hex()}")
    folder = os.path.isdir(source) and not os.path.islink(source)
    remove = shutil.rmtree if folder else os.unlink
    if folder:
        shutil.copytree(source, draft, symlinks=True)
    else:
        shutil.copy2(source, draft, follow_symlinks=False)
    try:
        rename(draft, target)  # within one folder, and so with all of a rename's rules
    except OSError:
        remove(draft)
        raise
    return remove(source)
