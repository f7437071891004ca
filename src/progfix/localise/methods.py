"""The methods that `locate` offers."""

from __future__ import annotations

from progfix.core.errors import InputError
from progfix.localise import coverage, models

DOWNTICKS = ("first-downtick", "largest-downtick")
METHODS = (
    "fused",
    "edits",
    "probing",
    "predicates",
    "progress",
    "collisions",
    *coverage.FORMULAS,
    *DOWNTICKS,
)


def check(method: str, model: str | None) -> None:
    if method not in METHODS:
        raise InputError(f"--method: there is no {method!r}; choose from {', '.join(METHODS)}")
    if model is not None and model not in models.MODELS:
        raise InputError(f"--model: there is no {model!r}; choose from {', '.join(models.MODELS)}")
