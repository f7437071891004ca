"""Follow a red test through the code that changed, on a version that passes it and on the variants."""

import contextlib
import re
from collections.abc import Mapping, Sequence

from progfix.core.case import spread
from progfix.core.limits import MOST_CHANGED_FILES
from progfix.core.observation import GreenRun
from progfix.core.variant import Variant
from progfix.suites.project.outline import outline
from progfix.suites.project.requests import Requests
from progfix.worker.layout import Statement
from progfix.worker.project.messages import RUN, TIMELINE, Report, Running, Timeline, Trial
from progfix.worker.verdicts import UNMEASURED
from progfix.worker.wire import LIMIT
from progfix_mutators.code import trees
from progfix_mutators.code.revision import compare

TESTS_TRIED = 2  # a test that came with the change is red at the base too
FOLLOWING_SECONDS = 0.2  # beyond the red run's; a longer test is not worth three more runs
VISITS = 3000  # of statements, in one run
COLD_BUDGET = 60  # seconds; with less, the search needs those that new sessions would take
NOT_FOLLOWED = Report(UNMEASURED[LIMIT])


class Green:
    def __init__(self, requests: Requests, failing: Sequence[str]) -> None:
        baseline = requests.baseline
        self._requests, self._workers = requests, baseline.workers
        now = {name: file.text for name, file in baseline.files.items()}
        texts = baseline.reference or baseline.old_texts  # of the files that differ
        self._old = Variant({**now, **texts})
        self._functions: dict[str, set[str]] = {}
        if 0 < len(texts) <= MOST_CHANGED_FILES and "progress" not in self._workers.options.without:
            with contextlib.suppress(SyntaxError, ValueError):  # of an old text
                self._functions = _followed(now, texts, requests.coverage.files(failing))
        self._run = self._find(spread(failing, TESTS_TRIED)) if self._functions else None

    def _find(self, cases: Sequence[str]) -> tuple[str, Timeline] | None:
        """The test runs twice, so that times, paths and the like can be told from what it computes."""
        for case in cases:
            first = self._follow(self._old, case)
            if not (first.passed and first.timeline and first.timeline.visits):
                continue
            if (second := self._follow(self._old, case)).timeline:
                steady = [
                    one._replace(values=dict(sorted(one.values.items() & other.values.items())))
                    for one, other in zip(first.timeline.visits, second.timeline.visits, strict=False)
                    if one[:2] == other[:2]
                ]
                return case, first.timeline._replace(visits=steady)
        return None

    def beside(self, variant: Variant) -> GreenRun | None:
        if not self._run:
            return None
        case, green = self._run
        report = self._follow(variant, case)
        texts = {name: self._old.texts[name] for name in self._functions}
        return report.timeline and GreenRun(case, texts, green, report.timeline, len(green.visits) >= VISITS)

    def _follow(self, variant: Variant, case: str) -> Report:
        statements = {name: _within(variant.texts[name], found) for name, found in self._functions.items()}
        request = Running(self._requests.staging(variant, [case]), TIMELINE, statements)
        trial = Trial(case, self._requests.limit(case, 0, FOLLOWING_SECONDS), VISITS)
        if self._workers.clock.budget >= COLD_BUDGET:
            return dict(self._workers.run(request, [[trial]]))[case]
        (report,) = self._workers.warm.run(RUN, request, [[trial]])
        return report if isinstance(report, Report) else NOT_FOLLOWED


def _followed(now: Mapping[str, str], old: Mapping[str, str], files: Sequence[str]) -> dict[str, set[str]]:
    """By file, the functions that changed, and those that name anything that did."""
    names: set[str] = set()
    for file, text in old.items():
        before, after = outline(text), outline(now[file])
        hunks = compare(text, before.tree, now[file], after.tree).hunks
        changed = [(before, each) for hunk in hunks for each in hunk.old]
        changed += [(after, each) for hunk in hunks for each in hunk.new]
        for shape, each in changed:
            unit = shape.at(each.lineno)
            names |= {unit.name.rpartition(".")[2]} if unit else {*map(trees.name_of, trees.targets(each))}
    if not names - {""}:
        return {}
    mention = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(names - {''})))})\b")
    found = {}
    for file in (each for each in files if mention.search(now[each])):
        shapes = outline(now[file]), outline(old.get(file, now[file]))
        units = ((unit.name, shape.source(unit)) for shape in shapes for unit in shape.units)
        found[file] = {name for name, source in units if mention.search(source)}
    return found


def _within(text: str, functions: set[str]) -> dict[int, Statement]:
    shape = outline(text)
    lines = (range(each.first_line, each.last_line + 1) for each in shape.units if each.name in functions)
    return {line: shape.statements[line] for each in lines for line in each if line in shape.statements}
