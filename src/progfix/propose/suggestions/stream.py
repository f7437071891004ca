"""Suggestions as candidates: judged whole, cut down to what is needed, or left for the search to mend."""

from collections.abc import Sequence
from dataclasses import replace

from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import read_text
from progfix.core.source import Context, Entry, Stream, Work, joined
from progfix.core.variant import Candidate
from progfix.program import diff
from progfix.propose.suggestions import brief, command, parts
from progfix.propose.suggestions.answers import understand
from progfix.propose.suggestions.parts import Parts
from progfix.worker.wire import PASSED

# Someone who knew what the program is for wrote it, so it costs less than the commonest slip.
COST = 1.0
PART_COST = 3.0  # of some parts of one that fails
UNCUT_COST = 1.5  # more for parts that no case needs; they stay only if generated inputs crash without them
STEPS = 3  # it is joined into so many edits, which leaves room for the mending of its slips
# The command is asked again as the search reaches these costs, so likely slips in an answer are tried first.
ASKED_AT = (0.0, 4.5, 6.0)
COMMAND = "--suggest-from"


class Suggestions(Stream):
    def __init__(self, context: Context) -> None:
        super().__init__(waits=True)
        self._context, self._texts = context, context.observation.variant.texts
        self._history: list[str] = []
        self.put(self._gathered(), 0.0)

    def _gathered(self) -> Work:
        context, options, passes = self._context, self._context.options, False
        for path in options.suggest:
            try:
                passes |= self._consider(read_text(options.at(path), limits.PROGRAM_BYTES), str(path))
            except InputError as error:
                context.notes.append(f"A suggestion could not be read: {error}.")
        if passes or not options.suggest_from:
            return
        answers: list[str] = []
        for turn in ASKED_AT:
            yield turn
            try:
                text = brief.brief(context, self._history)
                answer = command.ask(options.suggest_from, text, options.folder, context.clock)
            except command.NoAnswer as error:
                context.notes.append(f"The search went on without the {COMMAND} command, which {error}.")
                return
            if answer in answers or self._consider(answer, f"answer {len(answers) + 1} of {COMMAND}"):
                return
            answers.append(answer)

    def _consider(self, text: str, origin: str) -> bool:
        """Queue what is of use in one answer. True if it passes."""
        answer = understand(text, self._context.suite.files)
        splits = (parts.split(self._texts, each, f"from {origin}") for each in answer.versions)
        versions = [tuple(filter(self._is_allowed, each)) for each in splits]
        usable = [each for each in dict.fromkeys(versions) if parts.usable(self._texts, each)]
        if answer.versions and not usable:
            answer.problems.append("it changes no code that may be edited")
        passed = self._passing(usable)[:1]
        cut = passed or [each for version in usable for each in self._passing(parts.subsets(version))][:1]
        if cut:
            verdict = self._accept(cut[0], bool(passed))
        elif usable:
            verdict = self._keep(usable)
        else:
            verdict = "could not be used"
            self._history.append(f"An answer could not be used: {'; '.join(answer.problems)}.")
        problems = f"; {'; '.join(dict.fromkeys(answer.problems))}" * bool(answer.problems)
        self._context.notes.append(f"The suggestion from {origin} {verdict}{problems}.")
        return bool(cut)

    def _is_allowed(self, part: Candidate) -> bool:
        allowed, file = self._context.allowed, self._context.suite.files[part.file]
        return file.can_hold(part.edit.text) and (
            allowed is None or part.edit.line in allowed.get(part.file, ())
        )

    def _entry(self, some: Parts, cost: float, tied: bool = False) -> Entry:
        steps = [replace(each, tied=tied) for each in parts.grouped(self._texts, some, STEPS)]
        entry = joined(self._texts, steps, cost)
        assert entry is not None
        return entry

    def _passing(self, choices: Sequence[Parts]) -> list[Parts]:
        context = self._context
        choices = [each for each in choices if parts.usable(self._texts, each)]
        candidates = [self._entry(each, COST).candidate for each in choices]
        verdicts = list(context.suite.validate(context.observation, candidates, False, 2)) if choices else []
        return [each for each, verdict in zip(choices, verdicts, strict=True) if verdict.status == PASSED]

    def _accept(self, passing: Parts, whole: bool) -> str:
        needed = parts.needed(passing, self._passing)
        self.put(self._entry(needed, COST, tied=True), COST)
        if not whole:
            return "passes only without some of its changes"
        if needed == passing:
            return "passes as it is"
        if self._context.suite.calls and not self._context.options.first:
            self.put(self._entry(passing, COST + UNCUT_COST, tied=True), COST)
        return "passes, and some of its changes are not needed"

    def _keep(self, versions: Sequence[Parts]) -> str:
        """The search builds on whatever helps. The command is told what still fails."""
        context = self._context
        for version in versions:
            self.put(self._entry(version, COST), COST)
            for some in parts.subsets(version):
                if len(some) in (1, len(version) - 1) and parts.usable(self._texts, some):
                    self.put(self._entry(some, PART_COST), PART_COST)
        if context.options.suggest_from:
            variant = context.observation.variant.after(self._entry(versions[0], COST).candidate)
            changes = (
                diff.unified(x, self._texts[x].encode(), variant.texts[x].encode()) for x in variant.files
            )
            self._history.append(brief.fenced(b"".join(changes).decode(), "diff"))
            failures = brief.failures(context.suite, context.suite.observe(variant))
            self._history += ["With that change, these fail:", *failures]
        return "does not pass as it is"
