"""Readings of a text that does not compile: the small edits after which it does, likeliest first."""

from progfix.program.mending.mend import Mend, Reading
from progfix.program.mending.search import readings

__all__ = ["Mend", "Reading", "readings"]
