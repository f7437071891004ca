"""Make Hypothesis's tests quick and repeatable, through the attributes that its own decorators set."""

from __future__ import annotations

import os
import sys
from typing import Any

SETTINGS, SEED = "_hypothesis_internal_use_settings", "_hypothesis_internal_use_seed"
EXAMPLE_SECONDS = 0.005  # to generate one example, roughly


def without_shrinking(item: Any, folder: str) -> None:
    """The first failing example decides. Those that the user's own runs saved in the folder go first."""
    if not (held := _holder(item)):
        return
    hypothesis, databases = sys.modules["hypothesis"], sys.modules["hypothesis.database"]
    own, phase = getattr(*held), hypothesis.Phase
    changes = {
        "phases": [each for each in own.phases if each in (phase.explicit, phase.reuse, phase.generate)],
        "report_multiple_bugs": False,
        "suppress_health_check": list(hypothesis.HealthCheck),  # tracing and reruns would trip them
    }
    saved = os.path.join(folder, ".hypothesis", "examples")
    if not own.derandomize and own.database is not None:
        found = os.path.isdir(saved) and databases.DirectoryBasedExampleDatabase(saved)
        changes["database"] = databases.ReadOnlyDatabase(found) if found else None
    setattr(*held, hypothesis.settings(own, **changes))


def repeatable(item: Any) -> float:
    """Fix the examples, and drop the deadline. Returns how much longer a pass may take than a failure."""
    if not (held := _holder(item)):
        return 0.0
    own, holder = getattr(*held), held[0]
    if isinstance(holder, type):  # a state machine has no seed of its own
        setattr(*held, type(own)(own, deadline=None, database=None, derandomize=True))
    else:
        setattr(*held, type(own)(own, deadline=None))
        if getattr(holder, SEED, None) is None and not own.derandomize:
            setattr(holder, SEED, 0)
    return float(own.max_examples * EXAMPLE_SECONDS)


def _holder(item: Any) -> tuple[Any, str] | None:
    """The object and the attribute that hold the settings of a property or a state machine."""
    if hypothesis := sys.modules.get("hypothesis"):
        places = (getattr(item, "cls", None), "settings"), (getattr(item, "function", None), SETTINGS)
        for holder, name in places:
            if isinstance(getattr(holder, name, None), hypothesis.settings):
                return holder, name
    return None
