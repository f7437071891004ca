"""Two cases with the same live variables and different expected results prove a fault before that point."""

import builtins
from typing import Any

from progfix.core.observation import Observation, Outcome
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise import spectrum
from progfix.localise.flow import liveness
from progfix.worker import values

# Any other name that is live and has no recorded value may hold state, as these two do.
STATELESS = frozenset(dir(builtins)) - {"input", "open"}
EARLIER_SHARE = 0.9  # the line that loses the difference is a little likelier than those before it


def collisions(observation: Observation) -> Evidence:
    """From 0 to 1. It speaks only of runs through one scope without loops, where the state is all known."""
    seen: dict[tuple[Place, tuple[Any, ...]], Outcome] = {}
    proofs: list[Place] = []
    for outcome in filter(spectrum.comparable, observation.outcomes):
        for key in _states(observation, outcome):
            other = seen.setdefault(key, outcome)
            if other.expected != outcome.expected and not (other.passed and outcome.passed):
                proofs.append(key[0])
    if not proofs:
        return {}
    file, line = min(proofs)
    evidence = {(file, each): Clue(EARLIER_SHARE) for each in observation.statements[file] if each < line}
    evidence[file, line] = Clue(1.0, "after it, two cases that expect different results look the same")
    return evidence


def _states(observation: Observation, outcome: Outcome) -> list[tuple[Place, tuple[Any, ...]]]:
    file, trace = next(iter(outcome.traces.items()))
    computing = [step for _, step in spectrum.steps(observation, outcome) if step.after]
    scopes = {spectrum.scope_of(step.statement) for step in computing}
    if len(outcome.traces) > 1 or len(scopes) != 1:
        return []
    flows, states = liveness(observation.variant.texts[file], scopes.pop()), []
    for statement, _, state in computing:
        if statement.kind != "Assign" or statement.line not in flows or trace.visits[statement.line] > 1:
            if statement.kind in spectrum.DEFINITIONS:
                continue
            break  # past a branch, a loop or a print, the variables are not the whole state
        live = flows[statement.line].after | flows[statement.line].assigns
        known = [state[name] for name in sorted(live) if name in state]
        if live - state.keys() <= STATELESS and all(map(_is_whole, known)):
            states.append(((file, statement.line), tuple(known)))
    return states


def _is_whole(summary: Any) -> bool:
    return type(summary) is not tuple and (type(summary) is not str or len(summary) < values.TEXT_KEPT)
