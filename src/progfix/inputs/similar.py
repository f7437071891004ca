"""New inputs like the user's own."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Sequence

from progfix.core.case import Case
from progfix.inputs.domain import Domain
from progfix.inputs.random import BEYOND

STRAYING_ONE_IN = 3


def trial_inputs(cases: Sequence[Case], tree: ast.Module, count: int, seed: int) -> tuple[list[Case], int]:
    """Mostly inputs that keep the evident constraints, and how many those are; then some that stray.

    A few cases make many constraints look evident, and rivals often differ just past one.
    """
    domain = Domain(cases, tree, seed)
    within = list(itertools.islice(domain.inputs(), count - count // STRAYING_ONE_IN))
    return within + list(itertools.islice(domain.inputs(BEYOND), count // STRAYING_ONE_IN)), len(within)
