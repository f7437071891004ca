"""The numbers, strings and words of the program and of its failing cases."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import libcst as cst

from progfix_mutators.ingredients import SHORT, VALUES_READ
from progfix_mutators.memo import per_file
from progfix_mutators.site import Site

NUMBERS_KEPT, WORDS_KEPT = 12, 60


@per_file
def numbers(site: Site) -> list[float]:
    """The program's own numbers, the commonest first."""
    found = [x.node.evaluated_value for x in site.source.root.find(cst.Integer, cst.Float)]  # type: ignore[attr-defined]
    return [each for each, _ in Counter(found[:VALUES_READ]).most_common(NUMBERS_KEPT) if each < math.inf]


@per_file
def strings(site: Site) -> list[str]:
    found = map(string_value, site.source.root.find(cst.SimpleString)[:VALUES_READ])
    return list(dict.fromkeys(each for each in found if each is not None))


@per_file
def identifiers(site: Site) -> list[str]:
    """The words of the whole file. A string may name an attribute, a key or a pattern's group."""
    return list(dict.fromkeys(re.findall(r"[^\W\d]\w{3,}", site.source.text)))


def string_value(site: Site) -> str | None:
    node = site.node
    if not isinstance(node, cst.SimpleString) or "b" in node.prefix:
        return None
    return node.raw_value if "r" in node.prefix or "\\" not in node.value else str(node.evaluated_value)


def scalars(value: Any) -> Iterator[Any]:
    """The numbers and strings inside any built-in value."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, list | tuple):
        for item in value[:VALUES_READ]:
            yield from scalars(item)
    elif isinstance(value, int | float | str):
        yield value


@per_file
def words(site: Site) -> list[str]:
    """Strings, and the words in them, from the failing cases: expected results first, then inputs."""
    values = [[want for want, _ in site.source.facts.mismatches], list(site.source.facts.material)]
    texts = [each for each in itertools.islice(scalars(values), VALUES_READ) if isinstance(each, str)]
    found = [part for text in texts for part in (text, *text[:VALUES_READ].split()) if len(part) <= SHORT]
    return list(dict.fromkeys(found))[:WORDS_KEPT]
