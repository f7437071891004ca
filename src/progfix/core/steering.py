"""The seam through which a source asks what value an expression would need for the cases to pass."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from progfix.core.observation import Observation
from progfix.core.variant import Candidate
from progfix.worker.project.sites import Found, Question


class Steerable(Protocol):
    """A suite whose cases can be run with other values at a site."""

    def steer(
        self, observation: Observation, sites: Sequence[tuple[Candidate, Question]]
    ) -> Iterator[list[Found]]:
        """For each edit that passes an expression through the hook, code that gives what is needed there."""
