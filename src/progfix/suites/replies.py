"""Turn what workers send into the values of the protocol."""

from __future__ import annotations

from typing import Any

from progfix.core.observation import Trace
from progfix.core.suite import Verdict
from progfix.suites.pool import Died
from progfix.worker.wire import LIMIT, RUN, WRONG


def verdict(reply: Any) -> Verdict:
    if isinstance(reply, Died):
        return Verdict(LIMIT if reply.timed_out else WRONG, RUN)
    return Verdict(*reply)


class Sightings:
    """Gathers the types that `Tracer.result` reports over the cases of one observation."""

    def __init__(self) -> None:
        self.kinds: dict[str, list[tuple[int, str, str]]] = {}
        self.attributes: dict[str, list[str]] = {}

    def traces(self, result: dict[str, Any]) -> dict[str, Trace]:
        self.attributes |= result["attributes"]
        traces = {}
        for name, (*fields, kinds) in result["files"].items():
            self.kinds.setdefault(name, []).extend(kinds)
            traces[name] = Trace(*fields)
        return traces
