"""What a class can teach: the programs that pass, as references and as ingredients for those that fail."""

import contextlib
import hashlib
import itertools
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from progfix.batch.bugs import Bug
from progfix.batch.jobs import Job
from progfix.batch.rows import Row
from progfix.batch.submissions import text_of
from progfix.core.case import spread
from progfix.core.clock import Clock
from progfix.core.errors import InputError, OutOfTime
from progfix.inputs.domain import Domain
from progfix.program import alignment
from progfix.program.source import read_source
from progfix.suites.opening import open_case_suite
from progfix.worker.wire import WRONG

AS_REFERENCE = "The reference was a classmate's program that passes, and agrees with many others that do."
PROGRAMS_KEPT = 400  # by then nearly every approach to an exercise has been seen
PEERS = 12  # the nearest, for each repair; further ones would only give larger patches
AGREEING = 3  # so many programs are seldom all wrong in one way
AGREEING_SHARE = 1 / 3  # right programs still differ on inputs that the exercise leaves open
INPUTS, STEPS = 150, 30_000  # to tell programs apart that pass the same cases


class Classmates:
    def __init__(self, rows: Iterable[Row]) -> None:
        """Rows end in any order, so the programs are kept in an order of their own."""
        passing: dict[str, str | None] = {}  # each text's behaviour, if it is known
        mended = set()
        for row in rows:
            if row["status"] == "already_passing":
                passing |= dict.fromkeys(row["sources"].values(), row.get("behaviour"))
            elif row.get("patched") and row["confidence"] != "low":
                mended.add(row["patched"])
        self._passing = {text: passing[text] for text in spread(sorted(passing), PROGRAMS_KEPT)}
        self._mended = spread(sorted(mended), PROGRAMS_KEPT)

    def helping(self, job: Job, bug: Bug) -> Job:
        """The job with the programs that are most like its own. A mended one carries its mend to others."""
        text = text_of(bug.root / bug.program)
        counts = Counter(filter(None, self._passing.values()))
        usual, count = next(iter(counts.most_common(1)), (None, 0))
        agreed = count >= AGREEING and count > AGREEING_SHARE * counts.total()
        trusted = [each for each, behaviour in self._passing.items() if behaviour == usual or not agreed]
        peers = alignment.nearest(text, [*trusted, *self._mended], PEERS)
        classmate = alignment.nearest(text, trusted, 1) if agreed and not job.options.reference else []
        options = replace(job.options, peers=(*job.options.peers, *peers))
        return replace(job, options=options, classmate="".join(classmate))


def behaviour(job: Job) -> str | None:
    """Equal for programs that agree on new inputs like the cases, which are the same for all."""
    if job.kind != "cases" or not job.program:
        return None
    options = job.options
    with contextlib.suppress(InputError, OutOfTime):
        file = read_source(options.at(job.program), options.folder)
        suite = open_case_suite(file, Path(job.cases[0]), options, Clock(job.budget))
        with contextlib.closing(suite):
            inputs = list(itertools.islice(Domain(suite.cases, None, options.seed).inputs(), INPUTS))
            outcomes = suite.probe(file.text, inputs, STEPS)
            results = [each.checksum if each.status == WRONG else None for each in outcomes]
            return hashlib.sha256(repr(results).encode()).hexdigest()[:16]
    return None
