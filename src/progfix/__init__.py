"""Repair Python programs from their tests.

Only the names here are public. docs/usage.md describes them.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from progfix.core.errors import InputError
from progfix.core.results import Event, LocateResult, Patch, RepairResult

if TYPE_CHECKING:
    from progfix.api import locate, repair

__all__ = ["Event", "InputError", "LocateResult", "Patch", "RepairResult", "locate", "repair"]


def __getattr__(name: str) -> Any:
    """Each command loads only what it needs, since an easy repair is mostly start-up."""
    if name not in ("repair", "locate"):
        raise AttributeError(f"module 'progfix' has no attribute {name!r}")
    return getattr(importlib.import_module("progfix.api"), name)
