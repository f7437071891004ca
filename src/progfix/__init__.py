"""Repair Python programs from their tests.

Only the names here are public. docs/usage.md describes them.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from progfix.core.errors import InputError
from progfix.core.results import LocateResult, Patch, RepairResult

if TYPE_CHECKING:
    from progfix.locating import locate
    from progfix.repairing import repair

__all__ = ["InputError", "LocateResult", "Patch", "RepairResult", "locate", "repair"]
_HOMES = {"repair": "progfix.repairing", "locate": "progfix.locating"}


def __getattr__(name: str) -> Any:
    """Each command loads only what it needs, since an easy repair is mostly start-up."""
    if name not in _HOMES:
        raise AttributeError(f"module 'progfix' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
