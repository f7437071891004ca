"""Statements that make no progress: their values are constant, known already or never read."""

from collections.abc import Iterator, Sequence
from typing import Any

from progfix.core.observation import Observation, Outcome
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise import spectrum
from progfix.localise.flow import functions, liveness
from progfix.worker.layout import Statement
from progfix.worker.values import UNSET

CASES_READ = 24  # a value that is the same on so many is the same on all, near enough
FEWEST_INPUTS = 4  # with fewer different operands, a repeated value is chance
SURE_INPUTS = 10
ASSIGNMENTS = frozenset({"Assign", "AugAssign", "AnnAssign"})
ORPHAN_DECAY = 0.7  # a value is most often meant for the next line, then the one after
REPEAT_OF_OPERAND = 0.4  # `x = abs(x)` and `y = text.strip()` often change nothing, and are right

Row = dict[str, Any]


def stalls(observation: Observation) -> Evidence:
    """From 0 to 1: lines that read varying values, yet give a constant or repeat another variable."""
    evidence: dict[Place, Clue] = {}
    columns: dict[tuple[str, int, tuple[Any, ...]], tuple[str, int]] = {}
    for file, statement, rows in _assignments(observation):
        if len(statement.writes) != 1 or len(rows) < FEWEST_INPUTS:
            continue
        (name,) = statement.writes
        column = tuple(row[name] for row in rows)
        operands = [each for each in statement.reads if each != name]
        inputs = len({tuple(row[each] for each in operands) for row in rows})
        earlier, line = columns.setdefault((file, statement.function, column), (name, statement.line))
        if inputs < FEWEST_INPUTS or UNSET in column:
            continue
        weight, distinct = min(inputs / SURE_INPUTS, 1.0), len(set(column))
        if distinct == 1 and type(column[0]) is not tuple:
            evidence[file, statement.line] = Clue(weight, f"`{name}` is {column[0]!r:.30} on every case")
        elif distinct > 2 and line != statement.line:
            weight *= REPEAT_OF_OPERAND if earlier in statement.reads else 1.0
            evidence[file, statement.line] = Clue(weight, f"`{name}` only repeats `{earlier}` of line {line}")
    return evidence


def dead_values(observation: Observation) -> dict[Place, str]:
    """Lines that compute, from the input, a variable that nothing can read; with its name."""
    dead = {}
    for file, statement, rows in _assignments(observation):
        if not any(_varies(rows, name) for name in statement.writes):
            continue
        if all(rows[0][name] is UNSET for name in statement.reads):
            continue  # such as a length that a script reads only to get past it
        flow = liveness(observation.variant.texts[file], statement.function).get(statement.line)
        if flow is None or not flow.assigns or flow.assigns & flow.after:
            continue
        name = min(flow.assigns)
        if not name.startswith("_") and not _in_place(statement, rows[0][name]):
            dead[file, statement.line] = name
    return {place: name for place, name in dead.items() if not _is_result(observation, place, name)}


def lost_names(observation: Observation) -> frozenset[str]:
    """The dead values, and the parameters that their functions never read."""
    lost = set(dead_values(observation).values())
    for file, found in observation.statements.items():
        ran = observation.lines_run.get(file, ())
        nodes = functions(observation.variant.texts[file])
        for function in {found[line].function for line in ran if line in found} & nodes.keys() & found.keys():
            inside = (found.get(line) for line in range(function, (nodes[function].end_lineno or 0) + 1))
            read = {name for each in inside if each for name in each.reads}
            lost |= set(found[function].writes) - read - {"self", "cls"}
    return frozenset(name for name in lost if not name.startswith("_"))


def orphans(observation: Observation) -> Evidence:
    """From 0 to 1: a dead value blames its own line, and more so the next ones, which should read it."""
    evidence: dict[Place, Clue] = {}
    for (file, line), name in dead_values(observation).items():
        found = observation.statements[file]
        evidence.setdefault((file, line), Clue(ORPHAN_DECAY, f"nothing reads the `{name}` that it computes"))
        later = [x for x in found.values() if x.line > line and x.function == found[line].function]
        for distance, each in enumerate(later[:5]):
            clue = Clue(ORPHAN_DECAY**distance, f"`{name}` from line {line} is never read, here or later")
            evidence[file, each.line] = max(clue, evidence.get((file, each.line), clue))
    return evidence


def _assignments(observation: Observation) -> Iterator[tuple[str, Statement, list[Row]]]:
    """Each assignment that ran, with its variables on the cases that ran it."""
    outcomes: Sequence[Outcome] = [*observation.failing[:CASES_READ], *observation.passing[:CASES_READ]]
    for file, found in observation.statements.items():
        states: dict[int, list[tuple[Any, ...]]] = {}
        for outcome in outcomes:
            if trace := outcome.traces.get(file):
                for line, state in trace.states.items():
                    states.setdefault(line, []).append(state)
        for line in sorted(states):
            if (statement := found[line]).kind in ASSIGNMENTS:
                yield file, statement, [dict(zip(statement.watched, s, strict=True)) for s in states[line]]


def _varies(rows: Sequence[Row], name: str) -> bool:
    return len({row[name] for row in rows} - {UNSET}) > 1


def _in_place(statement: Statement, value: Any) -> bool:
    """`items += more` changes an object that others may hold."""
    return statement.kind == "AugAssign" and type(value) is tuple


def _is_result(observation: Observation, place: Place, name: str) -> bool:
    """Whether this is the module-level variable that `--result` names."""
    file, line = place
    statement = observation.statements[file][line]
    position = statement.watched.index(name)
    return not statement.function and all(
        spectrum.result(outcome.actual) == spectrum.result(outcome.traces[file].states[line][position])
        or spectrum.result(outcome.actual) == outcome.traces[file].states[line][position]
        for outcome in observation.outcomes[:CASES_READ]
        if file in outcome.traces and line in outcome.traces[file].states
    )
