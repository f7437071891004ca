"""The mutators' engines for one variant, each told what the variant's runs showed."""

import itertools
import math

from progfix.core.source import Context
from progfix.core.variant import Place
from progfix.worker.values import UNSET
from progfix.worker.wire import RAISED
from progfix_mutators import Facts
from progfix_mutators.engine import Engine
from progfix_mutators.source import Source, Unparsable

LINES_PARSED_TOGETHER = 60  # about as far down the ranking as a search gets in a few seconds
PARSED_WITHIN = 2.0  # of a line's cost, in a long file: most repairs end before dearer lines have their turn
FACT_CASES = 12  # further failing cases mostly repeat these


class Engines:
    """Sources share one, through `context.once(Engines)`, so that libcst parses each part once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._engines: dict[Place, Engine | None] = {}

    def at(self, file: str, line: int) -> Engine | None:
        """Of a large file, only the part that holds the next few lines of the ranking is parsed."""
        if (file, line) not in self._engines:
            context = self._context
            dearest = context.line_costs.get((file, line), math.inf) + PARSED_WITHIN
            waiting = (
                at
                for (name, at), cost in context.line_costs.items()
                if name == file and (name, at) not in self._engines and cost <= dearest
            )
            lines = {line, *itertools.islice(waiting, LINES_PARSED_TOGETHER)}
            text, engine = context.observation.variant.texts[file], None
            try:
                engine = Engine(Source(text, self._facts(file), lines))
            except Unparsable as error:
                context.notes.append(f"{file} got no edits, because libcst cannot read it: {error}")
            if engine:
                context.notes += (
                    f"{file}:{at} got no edits: {why}." for at, why in engine.source.skipped.items()
                )
                lines |= engine.source.by_line.keys()
            self._engines = {(file, at): engine for at in lines} | self._engines
        return self._engines[file, line]

    def _facts(self, file: str) -> Facts:
        observation = self._context.observation
        failing = observation.failing[:FACT_CASES]
        starts = observation.statements.get(file, {})
        errors = [
            (max((start for start in starts if start <= line), default=line), each.shown)
            for each in failing
            if each.status == RAISED
            for name, line in each.stack[-1:]
            if name == file
        ]
        mismatches = [(each.expected, each.actual) for each in failing if each.expected is not UNSET]
        kinds = observation.kinds.get(file, ())
        return Facts(kinds, observation.attributes, mismatches, errors, observation.material)
