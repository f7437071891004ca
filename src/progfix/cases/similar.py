"""New inputs like the user's own."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Sequence

from progfix.cases.case import Case
from progfix.cases.domain import Domain
from progfix.cases.forms import identity


def similar_inputs(cases: Sequence[Case], tree: ast.Module, count: int, seed: int) -> list[Case]:
    """At most so many distinct inputs that keep the evident constraints of the cases, small ones first."""
    found = itertools.islice(Domain(cases, tree, seed).inputs(), count)
    return sorted(found, key=lambda case: len(identity(case)))
