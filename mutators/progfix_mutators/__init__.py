"""Source in, edits out. The names here are what a mutator in another package builds on."""

from progfix_mutators.edit import Edit, Facts, Proposal
from progfix_mutators.registry import Example, mutator
from progfix_mutators.site import Site

__all__ = ["Edit", "Example", "Facts", "Proposal", "Site", "mutator"]
