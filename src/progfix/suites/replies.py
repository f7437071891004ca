"""Turn what workers send into the values of the protocol."""

from progfix.core.observation import Trace
from progfix.core.suite import Verdict
from progfix.suites.pool import Died
from progfix.worker.tracer import Recording
from progfix.worker.verdicts import ENDLESS_CHECKSUM, Measure
from progfix.worker.wire import LIMIT, RAISED, RUN, WRONG


def verdict(reply: Verdict | Died) -> Verdict:
    return Verdict(LIMIT if reply.timed_out else WRONG, RUN) if isinstance(reply, Died) else reply


def death(died: Died) -> Measure:
    return Measure(LIMIT if died.timed_out else RAISED, 0.0, ENDLESS_CHECKSUM)


class Types:
    """Gathers the types that were seen over the cases of one observation."""

    def __init__(self) -> None:
        self.kinds: dict[str, list[tuple[int, str, str]]] = {}
        self.attributes: dict[str, list[str]] = {}

    def traces(self, recording: Recording | None) -> dict[str, Trace]:
        if recording is None:
            return {}
        self.attributes |= recording.attributes
        for name, kinds in recording.kinds.items():
            self.kinds.setdefault(name, []).extend(kinds)
        return recording.files
