"""Progress against a green run: after each line, how much of the state is still as it was there.

The two runs are aligned by calls, and within a call by the visits to the statements that both versions have.
"""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from progfix.core.observation import GreenRun, Observation, per_observation
from progfix.core.results import Parting
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.program.source import statements_of
from progfix.worker.project.messages import EXCEPTION, RESULT, Timeline, Visit
from progfix_mutators.code import syntax

PARTINGS_KEPT = 3  # later ones mostly follow from these
VALUE_CHARACTERS = 60
BRANCHES = ("If", "While", "For", "AsyncFor", "Match", "Return", "Raise", "Break", "Continue")


class Agreement(NamedTuple):
    shares: Mapping[Place, float] = {}  # the least after each line, from 0 to 1
    partings: tuple[Parting, ...] = ()  # in the order in which they came
    total: float = 0.0  # how much of the green run was repeated, from 0 to 1


class Step(NamedTuple):
    """A visit to a statement that both versions have, with all that its call has shown so far."""

    line: int  # as it is now
    state: Mapping[str, str]


@dataclass
class Call:
    """One call of the red run, as far as it has come."""

    file: str
    green: list[Step] | None  # None if the green run has no such call
    done: int = 0  # steps in common
    astray: bool = False
    state: dict[str, str] = field(default_factory=dict)
    origins: dict[str, int] = field(default_factory=dict)  # the line that gave each variable its value
    parted: set[str] = field(default_factory=set)
    unchecked: list[int] = field(default_factory=list)  # lines since the last step in common
    branch: int = 0  # the last line that chose the way


@per_observation
def agreement(observation: Observation) -> Agreement:
    if not (run := observation.green):
        return Agreement()
    from progfix_mutators.code.revision import compare  # a clean work tree does without it

    now: dict[Place, int] = {}
    for file, old in run.texts.items():
        new = observation.variant.texts[file]
        pairs = compare(old, syntax.parse(old), new, syntax.parse(new)).now
        now |= {(file, before.lineno): after.lineno for before, after in pairs.items()}
    return _Alignment(observation, run, now).result()


class _Alignment:
    def __init__(self, observation: Observation, run: GreenRun, now: Mapping[Place, int]) -> None:
        self._texts, self._run = observation.variant.texts, run
        self._common = {(file, line): line for (file, _), line in now.items()}
        self._green = _steps(run.green, now)
        self._shares: dict[Place, float] = {}
        self._partings: dict[Place, Parting] = {}
        self._agreed = 0.0

    def result(self) -> Agreement:
        red = self._run.red
        keys = _keys(red, self._common)
        calls = [Call(frame.file, self._green.get(key)) for frame, key in zip(red.frames, keys, strict=True)]
        for visit in red.visits:
            if (call := calls[visit.frame]).green is not None and not call.astray:
                self._compare(call, call.green, visit)
            elif call.astray:
                self._note(call, [visit.line], 0.0)
        total = self._agreed / max(sum(map(len, self._green.values())), 1)
        return Agreement(self._shares, (*self._partings.values(),)[:PARTINGS_KEPT], total)

    def _compare(self, call: Call, green: list[Step], visit: Visit) -> None:
        statement = statements_of(self._texts[call.file])[visit.line]
        for name, value in visit.values.items():
            if name in call.state or name in statement.writes or name in (RESULT, EXCEPTION):
                if call.state.get(name) != value:
                    call.origins[name] = visit.line
        call.state |= visit.values
        call.unchecked.append(visit.line)
        step = green[call.done] if call.done < len(green) else None
        if (call.file, visit.line) not in self._common:
            if EXCEPTION in visit.values or statement.kind in ("Return", "Raise"):
                self._leave(call, visit, step)
        elif step and step.line == visit.line:
            self._check(call, step, visit)
        elif step or not self._run.cut_off:
            self._turn(call, visit.line, step)
        call.branch = visit.line if statement.kind in BRANCHES else call.branch

    def _check(self, call: Call, step: Step, visit: Visit) -> None:
        names = call.state.keys() & step.state.keys() | visit.values.keys() & {EXCEPTION}
        differing = {name for name in names if call.state[name] != step.state.get(name)}
        # What differs as it comes in, or after a value that already differs, was not spoilt here.
        for name in sorted(differing - call.parted) if call.done and not call.parted else ():
            if line := call.origins.get(name):
                self._part(call, line, name, step.state.get(name, "none"), call.state[name])
        call.parted, call.done = differing, call.done + 1
        self._agreed += (share := 1 - len(differing) / (len(names) + 1))
        self._note(call, call.unchecked, share)

    def _leave(self, call: Call, visit: Visit, step: Step | None) -> None:
        """A new statement ends the call, or breaks into it."""
        if EXCEPTION in visit.values and not call.parted:
            self._part(call, visit.line, EXCEPTION, "none", visit.values[EXCEPTION])
        elif step:
            self._turn(call, visit.line, step)

    def _turn(self, call: Call, line: int, step: Step | None) -> None:
        if call.branch and not call.parted:
            self._part(call, call.branch, "the next line", str(step.line) if step else "none", str(line))
        call.astray = True
        self._note(call, call.unchecked, 0.0)

    def _part(self, call: Call, line: int, name: str, old: str, new: str) -> None:
        if not any(each.name == EXCEPTION for each in self._partings.values()):  # it then goes up the calls
            self._partings.setdefault((call.file, line), Parting(call.file, line, name, *_excerpts(old, new)))

    def _note(self, call: Call, lines: list[int], share: float) -> None:
        for place in ((call.file, line) for line in lines):
            self._shares[place] = min(self._shares.get(place, 1.0), share)
        call.unchecked = []


def _keys(timeline: Timeline, now: Mapping[Place, int]) -> Iterator[Hashable]:
    """What each call is known by in both runs. A function that only one has is passed over."""
    keys: list[int] = []
    counts: Counter[Hashable] = Counter()
    for caller, file, line in timeline.frames:
        keys.append(0 if caller is None else keys[caller])
        if (file, line) in now:
            counts[callee := (keys[-1], file, now[file, line])] += 1
            keys[-1] = hash((callee, counts[callee]))
        yield keys[-1] if (file, line) in now else None


def _steps(timeline: Timeline, now: Mapping[Place, int]) -> dict[Hashable, list[Step]]:
    keys, found = list(_keys(timeline, now)), dict[Hashable, list[Step]]()
    states: dict[int, dict[str, str]] = {}
    for number, line, values in timeline.visits:
        states[number] = {**states.get(number, {}), **values}
        if keys[number] and (place := (timeline.frames[number].file, line)) in now:
            found.setdefault(keys[number], []).append(Step(now[place], states[number]))
    return found


def _excerpts(old: str, new: str) -> Iterator[str]:
    """Of long values, the stretch in which they begin to differ."""
    alike = len(os.path.commonprefix([old, new]))
    start = max(alike - VALUE_CHARACTERS // 2, 0) if max(len(old), len(new)) > VALUE_CHARACTERS else 0
    end = start + VALUE_CHARACTERS
    return (f"{'...' if start else ''}{each[start:end]}{'...' if each[end:] else ''}" for each in (old, new))


def partings(observation: Observation) -> Evidence:
    """From 0 to 1. The first counts most."""
    found = enumerate(agreement(observation).partings, 1)
    return {(each.file, each.line): Clue(1 / place, _reason(each)) for place, each in found}


def _reason(parting: Parting) -> str:
    if parting.name == EXCEPTION:
        return f"it raises {parting.new}, and did not when the test passed"
    return f"{parting.name} is {parting.new}, and was {parting.old} when the test passed"
