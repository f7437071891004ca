"""Find the earlier tests that a failing test depends on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from progfix.worker.project.messages import Report

SHORT = 4  # so many are kept as they are: a pass may need more of them than the failure does


def find_prelude(
    case: str, earlier: Sequence[str], reproduces: Callable[[Sequence[str]], Report | None]
) -> tuple[Sequence[str], Report] | None:
    """Tests after which the case fails as it did in the whole run, and its report there."""
    nearby = [each for each in earlier if each.partition("::")[0] == case.partition("::")[0]]
    found = _first(dict.fromkeys([tuple(nearby), tuple(earlier)]), reproduces)
    while found and len(found[0]) > SHORT:
        middle = len(found[0]) // 2
        if not (shorter := _first([found[0][middle:], found[0][:middle]], reproduces)):
            break
        found = shorter
    return found


def _first(
    choices: Iterable[Sequence[str]], reproduces: Callable[[Sequence[str]], Report | None]
) -> tuple[Sequence[str], Report] | None:
    return next(((each, report) for each in choices if each and (report := reproduces(each))), None)
