"""Work that mutators share, kept for as long as the source is."""

import functools
from collections.abc import Callable, Hashable
from typing import TypeVar

import libcst as cst

from progfix_mutators.site import Site

T = TypeVar("T")


def _shared(function: Callable[[Site], T], place_of: Callable[[Site], Hashable]) -> Callable[[Site], T]:
    @functools.wraps(function)
    def cached(site: Site) -> T:
        memo, key = site.source.memo, (function, place_of(site))
        if key not in memo:
            memo[key] = function(site)
        result: T = memo[key]
        return result

    return cached


def per_place(function: Callable[[Site], T]) -> Callable[[Site], T]:
    """Sites of one statement and scope share their ingredients."""
    return _shared(function, lambda site: (site.line, site.scope, isinstance(site.node, cst.BaseStatement)))


def per_function(function: Callable[[Site], T]) -> Callable[[Site], T]:
    return _shared(function, lambda site: site.function)


def per_file(function: Callable[[Site], T]) -> Callable[[Site], T]:
    return _shared(function, lambda _: None)
