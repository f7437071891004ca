"""Work that mutators share, kept for as long as the source is."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar, cast

import libcst as cst

from progfix_mutators.site import Site

T = TypeVar("T")


def _shared_by(place_of: Callable[[Site], Hashable], function: Callable[[Site], T]) -> Callable[[Site], T]:
    def cached(site: Site) -> T:
        memo, key = site.source.memo, (function, place_of(site))
        if key not in memo:
            memo[key] = function(site)
        return cast(T, memo[key])

    return cached


# Sites of one statement and scope share their ingredients.
per_place = partial(_shared_by, lambda x: (x.line, x.scope, isinstance(x.node, cst.BaseStatement)))
per_function = partial(_shared_by, lambda site: site.function)
per_file = partial(_shared_by, lambda _: None)
