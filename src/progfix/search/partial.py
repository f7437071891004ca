"""Which failing candidates are partial mends, and how soon each is built on."""

import functools
import math
from collections.abc import Iterator, Sequence

from progfix.core.source import Entry
from progfix.core.suite import Verdict
from progfix.core.variant import ANSWERING, Variant
from progfix.localise.causes import causes
from progfix.localise.changed import just_written
from progfix.search.fitness import Fitness, Screen
from progfix.search.lanes import Lane, Node
from progfix.worker.compare import RAISED_ELSEWHERE
from progfix.worker.verdicts import RAISED_LATER
from progfix.worker.wire import LIMIT, WRONG

NEUTRAL_BELOW = 2.3  # an edit this likely is built on even if it changes no result
COMPARED_BELOW = 5.0  # or this likely, at the line where the run leaves the green one
SURE_BELOW = 2.5  # an edit this likely that also helps is more probably right than not
CHILDREN_PER_SLICE = 12  # more would never get their turn
# Edits with the same results mostly lead to the same places, so each further one costs more.
MOST_TWINS, TWIN_COST = 3, 1.2
# A partial mend carries over part of its cost, less a reward for its share of the missing fitness.
COST_CARRIED, STEP_COST, GAIN_REWARD, LOSS_COST = 0.6, 2.2, 5.0, 2.5
LEAST_STEP = 0.3  # so that a variant does not overtake the one that it came from,
OVERTAKING = 0.2  # unless by this share of a measured gain in progress
# Where there is a fit, a mend that turns no case green is judged by its trace. More are traced, a nearer
# result says less, and long shots pay in full, since so many of them lift a fit by chance.
FITTED_CHILDREN, NEARNESS_SHARE, FITTED_CARRIED, FITTED_STEP = 30, 0.7, 1.1, -2.1
LEAST_FITTED = 2.0  # or any likely edit would be built on, though it gained nothing
UNDECIDED_COST = 2.0  # of building on a candidate that was stopped, before it has had its chances
# A change mostly holds one slip, so its lines are searched in depth before edits are joined.
CHANGE_FIRST = 3.0
# An edit that answers an error, and lets the test run on, is followed up before its siblings are tried.
# So the many breakages of an upgrade are mended one after another. An error in a new line is a slip instead,
# and one in a line that was just patched is mostly the patch's own.
ANSWER_LEAD = 2.5
SURVEYED_CASES = 10  # the failing cases on which a gain is measured
SHOWN_COST, LEAST_SHOWN = 0.08, 0.1  # of two mends that fix about as many cases, the user sees the likelier


class PartialMends:
    def __init__(self, original: Variant) -> None:
        self._records: list[tuple[float, Variant]] = []  # each mend that was the best when it was found
        self._known: set[object] = {original.key}

    def best(self, count: int) -> list[Variant]:
        """For the user, if no patch is found."""
        return [variant for _, variant in reversed(self._records[-count:])]

    def children(self, node: Node, failed: Sequence[tuple[Entry, Verdict]], traced: bool) -> Iterator[Lane]:
        """The most promising, by what their runs showed and by a guess at their progress."""
        assert node.observation is not None
        screen = Screen(node.observation, node.fitness) if node.fitness and node.fitness.lost else None
        groups = causes(node.observation)  # to mend one cause of several is a whole step
        missing = min(sum(1 - each.fitness for each in group[:SURVEYED_CASES]) for group in groups)
        written = just_written(node.observation) if not node.parent else set()
        promising, of_tests = [], node.observation.of_tests
        for entry, verdict in failed:
            edit, is_wrong = entry.candidate.edit, verdict.status == WRONG
            # A new branch splits the cases, and so lifts any fit. Only slips within a line are judged by one.
            slip = "\n" not in edit.text
            found = screen.worth(entry.candidate) if screen and slip and is_wrong else 0.0
            # A later fault may hide its effect from the test, but not from a comparison with the green run.
            may_agree = is_wrong and verdict.gain <= 0 and entry.cost < COMPARED_BELOW
            compared = may_agree and node.fitness is not None and node.fitness.parts_at(entry.candidate)
            is_neutral = is_wrong and edit.cost < NEUTRAL_BELOW and not (of_tests and verdict.gain < 0)
            if verdict.behaviour or found > 0 or compared or is_neutral:
                step = _step(entry, verdict, missing, traced and slip)
                promising.append((step - found, step, compared or (traced and slip), entry, verdict))
        count = 0
        for screened, step, to_trace, entry, verdict in sorted(promising, key=lambda each: each[0]):
            twins = node.behaviours.get(verdict.behaviour, 0)
            place = entry.candidate.file, entry.candidate.edit.line
            is_patched_again = place in node.variant.places and verdict.fixed <= 0
            is_old_code = place not in written and not is_patched_again
            leads = is_old_code and verdict.behaviour not in node.led and _runs_on(entry, verdict, of_tests)
            if (leads or twins < MOST_TWINS) and (variant := new_variant(node, entry, self._known)):
                node.behaviours[verdict.behaviour], count = twins + 1, count + 1
                twin_cost = TWIN_COST * twins
                offset = node.offset + max(screened, LEAST_STEP) + twin_cost
                child = Node(variant, node.cost + entry.cost, offset, parent=node, step=step + twin_cost)
                helps = verdict.gain > 0 and verdict.fixed >= 0 and not twins
                mends_a_cause = len(groups) > 1 and verdict.fixed > 0
                child.sure = helps and not to_trace and (entry.cost < SURE_BELOW or mends_a_cause)
                if written and not leads:
                    child.offset += CHANGE_FIRST
                if leads:
                    node.led.add(verdict.behaviour)
                    child.sure, to_trace = True, False
                    child.lead = child.offset - (node.offset - node.lead) + ANSWER_LEAD
                if verdict.fixed > 0 and (node.worth > 0 or not node.parent):
                    child.worth = node.worth + verdict.fixed * max(1 - SHOWN_COST * entry.cost, LEAST_SHOWN)
                if child.worth > (self._records[-1][0] if self._records else 0):
                    self._records.append((child.worth, variant))
                yield Lane(child, to_trace=to_trace)
                if count == (FITTED_CHILDREN if traced else CHILDREN_PER_SLICE):
                    return


def _runs_on(entry: Entry, verdict: Verdict, of_tests: bool) -> bool:
    edit, features = entry.candidate.edit, entry.features or {}
    if verdict.status != WRONG or verdict.fixed < 0:  # one that was stopped may need only its next chance
        return False
    if edit.family in ANSWERING and not features.get("guess"):
        # Another error in the same place is no step forward. Only tests tell where it was raised.
        is_stuck = of_tests and verdict.stride <= RAISED_ELSEWHERE
        return verdict.fixed > 0 or (verdict.gain >= RAISED_LATER and not is_stuck)
    # Another source may have offered the same word first.
    return verdict.fixed > 0 and "is what failed" in features and edit.text.isidentifier()


def reweigh(node: Node, fitness: Fitness) -> None:
    """Put a traced variant's measured progress in place of the guess."""
    assert node.parent is not None and node.parent.fitness is not None
    node.fitness = fitness
    step = node.step - fitness.progress_over(node.parent.fitness)
    node.offset = node.parent.offset + max(step, LEAST_STEP + OVERTAKING * (step - LEAST_STEP))


def _step(entry: Entry, verdict: Verdict, missing: float, fitted: bool) -> float:
    share = max(min(verdict.gain / missing, 1.0), -1.0)
    worth = GAIN_REWARD * math.sqrt(share) if share > 0 else LOSS_COST * share
    worth -= UNDECIDED_COST * (verdict.status == LIMIT and verdict.fixed > 0)
    if fitted and verdict.fixed <= 0:
        return max(entry.cost * FITTED_CARRIED + FITTED_STEP, LEAST_FITTED) - NEARNESS_SHARE * worth
    return COST_CARRIED * entry.cost + STEP_COST - worth


def new_variant(node: Node, entry: Entry, known: set[object]) -> Variant | None:
    """The node's variant after the entry, unless that is known already."""
    variant = functools.reduce(Variant.after, entry.steps or (entry.candidate,), node.variant)
    if variant.key in known:
        return None
    known.add(variant.key)
    return variant
