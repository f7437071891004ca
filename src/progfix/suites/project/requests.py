"""Turn a variant and its candidates into what a worker needs to run them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from progfix.core.suite import LAST_CHANCE
from progfix.core.variant import Candidate, Variant
from progfix.suites.project.baseline import BaselineRun, Coverage, Function
from progfix.suites.project.outline import outline
from progfix.suites.project.workers import KILL_FACTOR
from progfix.worker.holes import Slot
from progfix.worker.project import messages
from progfix.worker.project.messages import Covering, FileEdit, Limit, Report, Staging, Validating
from progfix.worker.wire import LIMIT, RAISED

# A candidate's first limits on a test follow what the program itself needed there.
SECONDS_SLACK, SECONDS_FACTOR = 0.006, 3
PASSING_SECONDS = 0.008  # more for passing tests, which share one limit: any may have to set up a fixture
GENEROUS_SECONDS = 1.0  # more for runs that are made only once
CRASHED_SECONDS = 0.04  # more on further chances, for a test that crashed before it had done its work
MOVING_SECONDS = 2.0  # more for a red test, for as long as its calls of the source keep ending
UNTIMED = (messages.IN_COLLECTION, messages.IN_SET_UP)  # a test that failed there has not shown what it needs
CHANCE_FACTOR = 6  # each further chance has so many times the seconds
KILL_SLACK_SECONDS = 0.3
WALL_FACTOR = 2
IMPORT_SECONDS = 0.5
SLOW_TRIED = 3  # of the tests that ran out of time; the rest are left to the confirmation
CONTROLS, CONTROLS_AMONG = 3, 12  # the quickest of the tests that are most like the failing ones


class Requests:
    """They rest on the tests that had been run when this was made."""

    def __init__(self, baseline: BaselineRun) -> None:
        self.baseline, self.coverage, self._workers = baseline, Coverage(baseline), baseline.workers
        self._loads_again = self.coverage.loads_again(baseline.failing)
        self.alike = self.coverage.most_alike(baseline.failing, baseline.passing)
        ended = [each for each in baseline.known.values() if each.status != LIMIT]
        self._slowest = max((each.cpu for each in ended), default=0)
        self._longest = max((each.wall for each in ended), default=0)

    def limit(self, case: str, chance: int, extra: float = 0.0) -> Limit:
        reports = [self.baseline.known.get(each) for each in (case, *self.baseline.preludes.get(case, ()))]
        ended = [(each.cpu, each.wall) for each in reports if each and each.status != LIMIT] or [(0.0, 0.0)]
        cpu, wall = map(max, zip(*ended, strict=True))
        if reports[0] and reports[0].measure.reach[:1] in UNTIMED:
            extra += GENEROUS_SECONDS
        elif chance and reports[0] and reports[0].status == RAISED:
            extra += CRASHED_SECONDS
        return self._limit(cpu, wall, chance, extra)

    def _limit(self, cpu: float, wall: float, chance: int, extra: float) -> Limit:
        timeout = self._workers.timeout
        soft = (SECONDS_SLACK + SECONDS_FACTOR * cpu + extra) * CHANCE_FACTOR**chance
        soft = timeout if chance >= LAST_CHANCE else min(soft, timeout)
        kill = KILL_SLACK_SECONDS + KILL_FACTOR * soft + WALL_FACTOR * wall
        return Limit(soft, min(kill, KILL_FACTOR * timeout))

    def staging(self, variant: Variant, failing: Sequence[str], edited: Iterable[str] = ()) -> Staging:
        """What a worker needs to run a variant, and edits to some of its files."""
        baseline = self.baseline
        changed = [
            name for name, file in baseline.files.items() if variant.texts.get(name, file.text) != file.text
        ]
        texts = {name: variant.texts[name] for name in (*changed, *edited)}
        controls = sorted(self.alike[:CONTROLS_AMONG], key=self.coverage.cost)[:CONTROLS]
        return self._workers.unpatched._replace(
            texts=texts,
            originals={name: baseline.files[name].text for name in changed},
            cuts={name: outline(text).cuts for name, text in texts.items()},
            files=list(dict.fromkeys([*texts, *self.coverage.files(failing)])),
            failing=list(failing),
            controls={case: self.limit(case, 0, GENEROUS_SECONDS) for case in controls},
            preludes=baseline.preludes,
            hurried=baseline.hurried,
            unstarted=baseline.unstarted,
            children=self._loads_again or any(each.child for each in baseline.known.values()),
            import_limit=self._limit(0, 0, 0, IMPORT_SECONDS),
        )

    def validation(
        self,
        variant: Variant,
        reports: Mapping[str, Report],
        failing: Sequence[str],
        candidates: Sequence[Candidate],
        chance: int,
        survey: bool,
    ) -> tuple[Validating, list[messages.Candidate]]:
        """The request and its items. `failing` are the tests to run first."""
        baseline, earlier = self.baseline, self.edited_functions(variant)
        everything = dict.fromkeys([*baseline.failing, *self.alike, *baseline.passing])
        coverings: dict[tuple[Function, ...] | None, Covering] = {None: Covering([], everything)}
        items = []
        for candidate in candidates:
            edits, functions = [], list[Function]()
            for each in _parts(candidate):
                edit, slot = each.edit, each.edit.slot and Slot(*each.edit.slot)
                units, span = outline(variant.texts[each.file]).reach(edit.start, edit.end)
                edits.append(FileEdit(each.file, edit.start, edit.end, edit.text, span, slot, edit.filling))
                functions += [(each.file, unit.name) for unit in units]
            key = tuple(functions) if all(edit.span for edit in edits) else None
            if key not in coverings:
                callers = self.coverage.callers(*functions)
                wanted = callers.union(baseline.failing, self.coverage.callers(*earlier or ()))
                others = [case for case in everything if earlier is None or case in wanted]
                others += self.slow_among(callers)
                telling = _one_for_each_cause({case: reports[case] for case in failing if case in callers})
                coverings[key] = Covering(telling, dict.fromkeys(others))
            items.append(messages.Candidate(tuple(edits), coverings[key]))
        usual = self._limit(self._slowest, self._longest, chance, PASSING_SECONDS)
        # Among quick tests, one that did not end is likely endless.
        limits = dict.fromkeys(baseline.slow, usual) | {
            case: self.limit(case, chance)._replace(most=min(MOVING_SECONDS, self._workers.timeout))
            for case in failing
        }
        staging = self.staging(variant, failing, [edit.file for each in items for edit in each.edits])
        latest = {**{case: baseline.known[case] for case in baseline.failing}, **reports}
        base = {case: each.measure for case, each in latest.items() if not each.passed}
        first = reports[failing[0]] if failing else None
        screen = None
        if first and first.test and failing[0] in baseline.uncollected:
            screen = messages.FailedImport(first.test.path, first.shown, first.measure.reach)
        # A candidate that needs more time, or a test that leaves state behind, needs a run of its own.
        sharing = bool(failing) and not (chance or baseline.lingering)
        forked = frozenset(filter(self._is_worth_a_fork, failing))
        request = Validating(staging, everything, base, limits, usual, survey, screen, sharing, forked)
        return request, items

    def _is_worth_a_fork(self, case: str) -> bool:
        """Whether the test may take longer to reach an edit than a fork does."""
        report, preludes = self.baseline.known[case], self.baseline.preludes
        return report.status != LIMIT and case not in preludes and report.wall > messages.FORK_SECONDS

    def slow_among(self, callers: set[str]) -> list[str]:
        """Tests that ran out of time in the edited function may be failing for this very fault."""
        return [case for case in self.baseline.slow if case in callers][:SLOW_TRIED]

    def edited_functions(self, variant: Variant) -> list[Function] | None:
        """None if a step of the variant may lie outside any function."""
        functions = []
        for step, text in self.steps(variant):
            try:
                units, span = outline(text).reach(step.edit.start, step.edit.end)
            except SyntaxError:  # the steps of one mend need only parse together
                return None
            if len(units) != 1 or units[0].span != span:
                return None
            functions.append((step.file, units[0].name))
        return functions

    def steps(self, variant: Variant) -> Iterator[tuple[Candidate, str]]:
        """Each with the text that it edits."""
        texts = {step.file: self.baseline.files[step.file].text for step in variant.steps}
        for step in variant.steps:
            yield step, texts[step.file]
            texts[step.file] = step.edit.apply(texts[step.file])


def _parts(candidate: Candidate) -> list[Candidate]:
    return [candidate, *(part for other in candidate.others for part in _parts(other))]


def _one_for_each_cause(reports: Mapping[str, Report]) -> list[str]:
    """Tests that raise at one place will feel an edit alike, so the first stands for the rest."""
    first: dict[object, str] = {}
    for case, each in reports.items():
        first.setdefault(each.stack[-1] if each.status == RAISED and each.stack else case, case)
    return list(first.values())
