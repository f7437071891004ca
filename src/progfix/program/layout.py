"""The controller's one account of the statements of each text."""

import functools

from progfix.worker import layout
from progfix_mutators.code.syntax import TEXTS_KEPT, parse


@functools.lru_cache(maxsize=TEXTS_KEPT)
def statements_of(text: str) -> dict[int, layout.Statement]:
    return layout.statements(parse(text))
