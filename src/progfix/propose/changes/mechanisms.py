"""Every way to finish a change, priced by what the failing cases show."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator

from progfix.core.observation import Observation
from progfix.core.variant import Place
from progfix.propose.changes import (
    arguments,
    attributes,
    companions,
    definitions,
    helpers,
    leftovers,
    moves,
    parameters,
    parts,
    patterns,
    renames,
    results,
    statements,
    undo,
    uses,
)
from progfix.propose.changes.change import Change, Proposal, propose
from progfix.propose.changes.costs import LIKELY, PLAUSIBLE
from progfix.propose.changes.gaps import CHANGES_KEPT
from progfix_mutators.code.editing import Splice

MECHANISMS: tuple[Callable[[Change], Iterable[Proposal]], ...] = (
    renames.renames,
    parameters.parameters,
    arguments.arguments,
    definitions.definitions,
    attributes.attributes,
    leftovers.leftovers,
    companions.companions,
    uses.uses,
    helpers.helpers,
    moves.moves,
    results.results,
    results.types,
    patterns.patterns,
    statements.statements,
    parts.parts,
)
MOST_PROPOSALS, MOST_COMBINED, MOST_UNDOINGS = 200, 6, 40
QUOTED = re.compile(r"""['"`](\w+)['"`]|(\w+)\(\)""")
UNNAMED_COST = 1.0  # where errors quote names, for a proposal about none of them
UNRAISED_COST = 0.3  # for a line that is on no exception's way
TRODDEN_COST = 0.4  # for a line that every passing case runs
UNENTERED_COST = 4.0  # for a function that no failing case ran


def proposals(observation: Observation) -> list[tuple[str, Proposal]]:
    """With the family of each, cheapest first. The ranking and the search share the work."""
    failing = observation.failing
    ran = {(file, line) for file, lines in observation.lines_run.items() for line in lines}
    found = _proposals(
        tuple(observation.variant.texts.items()),
        tuple(observation.old_texts.items()),
        frozenset(() if any(each.partial for each in failing) else ran),
        frozenset(each.shown for each in failing),
        frozenset(place for each in failing for place in each.stack),
    )
    passing = observation.passing

    def trodden(splice: Splice) -> float:
        traces = (each.traces[splice.file] for each in passing if splice.file in each.traces)
        return sum(splice.line in trace.visits for trace in traces) / max(len(passing), 1)

    priced = [
        (family, each._replace(cost=each.cost + TRODDEN_COST * min(map(trodden, each.splices))))
        for family, each in found
    ]
    return sorted(priced, key=lambda each: each[1].cost)


@functools.lru_cache(maxsize=CHANGES_KEPT)
def _proposals(
    texts: tuple[tuple[str, str], ...],
    old_texts: tuple[tuple[str, str], ...],
    ran: frozenset[Place],
    shown: frozenset[str],
    raised: frozenset[Place],
) -> list[tuple[str, Proposal]]:
    quoted = {"".join(groups) for each in shown for groups in QUOTED.findall(each)}
    quoted |= {name[name.index("__", 1) :] for name in quoted if "__" in name[1:-2]}  # as Python mangled it
    errors = frozenset(each.partition(":")[0] for each in shown)
    change = Change(dict(texts), dict(old_texts), ran, frozenset(quoted), errors)
    found = [each for mechanism in MECHANISMS for each in mechanism(change)]
    finishing = _cheapest(change, found, raised)
    finishing = _distinct([*finishing, *_combined(finishing[:MOST_COMBINED])])[:MOST_PROPOSALS]
    undoing = _cheapest(change, [*undo.undo(change)], raised)[:MOST_UNDOINGS]
    return [("diff", each) for each in finishing] + [("undo", each) for each in undoing]


def _cheapest(change: Change, found: list[Proposal], raised: frozenset[Place]) -> list[Proposal]:
    is_named = any(each.name in change.quoted for each in found)
    priced = []
    for each in found:
        editors = [(ed, splice.line) for splice in each.splices if (ed := change.project.editor(splice.file))]
        named = each.name in change.quoted
        cost = each.cost + UNNAMED_COST * (is_named and not named)
        cost += UNRAISED_COST * (bool(raised) and not any((ed.file, line) in raised for ed, line in editors))
        cost += UNENTERED_COST * (not named and not any(change.entered(*place) for place in editors))
        priced.append(each._replace(cost=cost, quoted=named))
    return _distinct(priced)


def _combined(best: list[Proposal]) -> Iterator[Proposal]:
    """Two gaps in one statement, or two dangling names, may each hide the other's mend from the cases."""
    for one, other in itertools.combinations(best, 2):
        lines = [{(each.file, each.line) for each in proposal.splices} for proposal in (one, other)]
        are_dangling = one.tied and other.tied and one.name != other.name
        if one.why != other.why and (are_dangling or lines[0] == lines[1]) and other.cost < PLAUSIBLE:
            why = f"{one.why}; and {other.why.removeprefix('your change ')}"
            yield propose(
                (*one.splices, *other.splices), other.cost + LIKELY, why, one.name, one.tied and other.tied
            )


def _distinct(priced: list[Proposal]) -> list[Proposal]:
    distinct: dict[frozenset[Splice], Proposal] = {}
    for each in sorted(priced, key=lambda each: each.cost):
        if each.splices:
            distinct.setdefault(frozenset(each.splices), each)
    return [*distinct.values()]
