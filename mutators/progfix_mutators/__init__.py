"""Source in, edits out. The names here are what a mutator in another package builds on."""

import importlib
from typing import TYPE_CHECKING, Any

from progfix_mutators.edit import Edit, Facts, Proposal

if TYPE_CHECKING:
    from progfix_mutators.registry import Example, mutator
    from progfix_mutators.site import Site

__all__ = ["Edit", "Example", "Facts", "Proposal", "Site", "mutator"]


def __getattr__(name: str) -> Any:
    """The rest load libcst, which takes a quarter of a second, and which `code` does without."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.registry"), name)
