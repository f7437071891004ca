"""What can be said against a patch that passes every case."""

from __future__ import annotations

import ast
import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from progfix.cases.case import Case
from progfix.cases.similar import trial_inputs
from progfix.suites.casefile import CaseSuite
from progfix.suites.protocol import Observation, Outcome, Variant
from progfix.worker import layout
from progfix.worker.values import UNSET
from progfix.worker.wire import LIMIT, RAISED

INPUTS, FEWEST_INPUTS = 72, 12
STEP_FACTOR, STEP_SLACK = 8, 700
TRACED_STEPS = 150  # coverage of longer runs costs more than it tells
GIVEN_RERUN = 16

# What each sign adds to a patch's cost. benchmarks/precision.py measures their effect.
NEW_CRASH, OLD_CRASH, ODD_TYPE = 3.0, 1.5, 3.0
DEAD_CODE, IGNORED_INPUT, UNREAD_VARIABLE, CHANGE_MISMATCH = 2.0, 3.5, 1.5, 4.0


@dataclass(frozen=True)
class Doubt:
    cost: float
    sentence: str = ""  # for the user; empty for a sign too slight to mention
    kind: str = ""


def parsed(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def static_doubts(original: Variant, variant: Variant) -> Iterator[Doubt]:
    """Inputs and variables that the patch leaves unread."""
    for file in {step.file for step in variant.steps}:
        old, new = (_unread(parsed(each.texts[file])) for each in (original, variant))
        for function, name, parameter in sorted(new - old):
            if parameter:
                yield Doubt(IGNORED_INPUT, f"{function} no longer reads its argument {name}.", "ignored")
            else:
                yield Doubt(UNREAD_VARIABLE, f"Nothing reads {name} any more.", "unread")
        for _, _, parameter in sorted(old - new)[:1]:
            yield Doubt(-UNREAD_VARIABLE * (1 if parameter else 0.6), kind="revived")
        if any(parameter for *_, parameter in new & old) and len(original.texts) == 1:
            yield Doubt(UNREAD_VARIABLE, kind="still ignored")


def _unread(tree: ast.Module) -> set[tuple[str, str, bool]]:
    found = set()
    for scope in (tree, *(node for node in ast.walk(tree) if isinstance(node, layout.FUNCTIONS))):
        nodes = list(ast.walk(scope))
        changed = {
            node.value.func.value
            for node in nodes
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute)
        }
        read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node not in changed}
        stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        if isinstance(scope, ast.Module):
            found |= {("", name, False) for name in stored - read - {"_"}}
        else:
            read |= {node.id for node in changed if isinstance(node, ast.Name)} | {"self", "cls"}
            found |= {(scope.name, each.arg, True) for each in scope.args.args if each.arg not in read}
    return found


class Trial:
    """Generated inputs, and how the unpatched program does on them."""

    def __init__(self, suite: CaseSuite, root: Observation, seed: int) -> None:
        self._suite, self._root, self._name = suite, root, suite.file.name
        text = suite.file.text
        ended = [each.steps for each in root.outcomes if not each.endless]
        usual = sorted(ended)[len(ended) // 2] if ended else 0
        self.steps = STEP_SLACK + STEP_FACTOR * min(max(ended, default=0), 20 * usual + 100)
        self._traced = usual < TRACED_STEPS
        count = max(int(INPUTS / (1 + usual / TRACED_STEPS)), FEWEST_INPUTS)
        self.inputs, self._within = trial_inputs(suite.cases, parsed(text), count, seed)
        self._given = [suite.cases[each.case] for each in root.outcomes[:GIVEN_RERUN]] if self._traced else []
        outcomes = list(self.start(text))
        self.original = outcomes[: len(self.inputs)]
        self._dead = self._unreached(text, outcomes)
        self._types: dict[str, set[type]] = {}
        for case in suite.cases[:200]:
            self._types.setdefault(_entry(case), set()).add(_broad(case.want))

    def start(self, text: str) -> Iterator[Outcome]:
        """Outcomes for the inputs, and then for some given cases."""
        return self._suite.probe(text, [*self.inputs, *self._given], self.steps, self._traced)

    def doubts(self, text: str, outcomes: Sequence[Outcome], answerable: set[int]) -> Iterator[Doubt]:
        """`answerable` holds the inputs for which some rival gives a result."""
        count = len(self.inputs)
        rows = list(zip(range(count), self.inputs, self.original, outcomes, strict=False))
        raises = any(case.expects == "raises" for case in self._suite.cases[:200])
        failed = [(index, case, old, new) for index, case, old, new in rows if not gives_result(new) and not raises]
        # An input beyond the evident constraints may be invalid, unless both the program and a rival take it.
        failed = [row for row in failed if row[0] < self._within or (row[0] in answerable and gives_result(row[2]))]
        fresh = [row for row in failed if gives_result(row[2])]
        lasting = [row for row in failed if not gives_result(row[2])]
        for group, cost, kind in ((fresh, NEW_CRASH, "new crash"), (lasting, OLD_CRASH, "old crash")):
            if group:
                _, case, _, new = group[0]
                avoidable = any(index in answerable for index, *_ in group)
                share = len(group) / count
                sentence = f"On {case.shown_input()} it gives {shown_result(new)}."
                weight = (0.6 + 2 * math.sqrt(share)) * (1 if avoidable or group is fresh else 0.4)
                yield Doubt(cost * weight, sentence, kind)
        for _, case, _, new in rows[: self._within]:
            types = self._types.get(_entry(case), set())
            if gives_result(new) and new.actual is not UNSET and _broad(new.actual) not in types:
                yield Doubt(ODD_TYPE, f"On {case.shown_input()} it gives {new.shown}, unlike any expected result.", "type")
                break
        if (extra := self._unreached(text, outcomes) - self._dead) > 0:
            yield Doubt(DEAD_CODE * min(extra, 2), "Some code that used to run is never reached now.", "dead")
        if self._within:
            changed = sum(behaviour(old) != behaviour(new) for _, _, old, new in rows[: self._within]) / self._within
            failing = (len(self._root.failing) + 0.5) / (len(self._root.outcomes) + 1)
            yield Doubt(CHANGE_MISMATCH * (changed - failing) ** 2, kind="wider" if changed > failing else "narrower")

    def _unreached(self, text: str, outcomes: Sequence[Outcome]) -> int:
        if not self._traced or any(each.partial for each in outcomes):
            return 0
        reached = {line for each in outcomes for trace in each.traces.values() for line in trace.visits}
        return len(layout.statements(parsed(text)).keys() - reached)


def gives_result(outcome: Outcome) -> bool:
    return outcome.status not in (RAISED, LIMIT)


def behaviour(outcome: Outcome) -> object:
    """Equal for results that a case could not tell apart."""
    if not gives_result(outcome):
        return None
    return outcome.checksum if outcome.actual is UNSET else repr(_loose(outcome.actual))


def _loose(value: object) -> object:
    if isinstance(value, float | bool):
        return float(f"{value:.7g}") if not float(value).is_integer() else int(value)
    return [_loose(item) for item in value] if isinstance(value, list | tuple) else value


def shown_result(outcome: Outcome) -> str:
    return "no result in time" if outcome.status == LIMIT else outcome.shown


def _entry(case: Case) -> str:
    return case.target.partition("(")[0]


def _broad(value: object) -> type:
    return {bool: int, float: int, tuple: list, set: list}.get(type(value), type(value))
