"""Work that mutators share, kept for as long as the source is."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeVar

import libcst as cst

from progfix_mutators.site import Site, Sites

T = TypeVar("T")
S = TypeVar("S", Site, Sites)


def per_place(function: Callable[[Site], T]) -> Callable[[Site], T]:
    """Sites of one statement and scope share their ingredients."""

    @functools.wraps(function)
    def cached(site: Site) -> T:
        key = (function, site.line, site.scope, isinstance(site.node, cst.BaseStatement))
        if key not in site.source.memo:
            site.source.memo[key] = function(site)
        result: T = site.source.memo[key]
        return result

    return cached


def once(function: Callable[[S], T]) -> Callable[[S], T]:
    """Compute it once for each site, or for each source."""

    @functools.wraps(function)
    def cached(subject: S) -> T:
        memo = subject.source.memo if isinstance(subject, Site) else subject.memo
        if (function, subject) not in memo:
            memo[function, subject] = function(subject)
        result: T = memo[function, subject]
        return result

    return cached
