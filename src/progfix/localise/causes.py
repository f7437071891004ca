"""Unrelated red tests are separate problems, and each gets a ranking of its own."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from progfix.core.observation import Observation, Outcome, per_observation
from progfix.core.results import RankedLine
from progfix.core.signal import Evidence, Ranker
from progfix.core.variant import Place
from progfix.localise.coverage import ran

MOST_RANKED = 4  # causes; each takes as long to rank as a whole suite
TELLING_SHARE = 0.5  # of the passing tests: a statement that more of them run relates no failures


@per_observation
def causes(observation: Observation) -> list[list[Outcome]]:
    """The failing cases, in groups that one fault could explain. A case file is one group.

    A test joins a group if it raises at the same place, or shares a statement that is rarely run.
    """
    if not observation.of_tests:
        return [observation.failing]
    passed = Counter(place for each in observation.passing for place in _ran(observation, each))
    groups: list[tuple[set[Place], list[Outcome]]] = []
    for outcome in observation.failing:
        counts = {place: passed[place] for place in _ran(observation, outcome)}
        most = max(min(counts.values(), default=0), TELLING_SHARE * len(observation.passing))
        telling = {place for place, count in counts.items() if count <= most}
        for common, members in groups:
            first = members[0]
            if (outcome.stack and outcome.stack[-1:] == first.stack[-1:]) or not (telling or common):
                break
            if common & telling and bool(outcome.stack) == bool(first.stack):
                common &= telling
                break
        else:
            groups.append((telling, members := []))
        members.append(outcome)
    return [members for _, members in groups]


def _ran(observation: Observation, outcome: Outcome) -> set[Place]:
    """Statements in functions, since every test counts as running what runs at import."""
    return {(file, line) for file, line in ran(outcome) if observation.statements[file][line].function}


def by_cause(
    rank: Ranker, observation: Observation, /, *, known: Iterable[tuple[float, Evidence]] = ()
) -> Sequence[RankedLine]:
    """Give a line its best score for any cause, so that one cause does not thin the evidence of another."""
    groups, known = causes(observation), list(known)
    if not 1 < len(groups) <= MOST_RANKED:
        return rank(observation, known=known)
    views = (replace(observation, outcomes=[*group, *observation.passing]) for group in groups)
    lines = [line for view in views for line in rank(view, known=known)]
    best: dict[Place, RankedLine] = {}
    for each in sorted(lines, key=lambda line: -line.score):
        best.setdefault((each.file, each.line), each)
    return list(best.values())
