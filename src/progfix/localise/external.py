"""Others' techniques: a ranking in the form that `locate --json` prints, and signals from entry points."""

import difflib
import functools
import json
import math
from collections.abc import Iterable, Mapping
from importlib.metadata import EntryPoint

from progfix.core import limits
from progfix.core.errors import InputError
from progfix.core.files import SourceFile, read_bytes
from progfix.core.observation import Observation
from progfix.core.options import Options
from progfix.core.results import RankedLine
from progfix.core.signal import Clue, Evidence
from progfix.core.variant import Place
from progfix.localise.ranking import Weighted
from progfix.program.source import statements_of
from progfix.worker.layout import owners, split_lines
from progfix_mutators.registry import installed_entry_points

GROUP = "progfix.signals"
FORM = 'give {"ranking": [{"file": "prog.py", "line": 9, "score": 0.93}, ...]}, as `locate --json` prints it'


class GivenRanking:
    def __init__(self, files: Mapping[str, SourceFile], options: Options) -> None:
        assert options.ranking is not None
        self._files, self._scores = files, dict[Place, float]()
        names = {file.path: name for name, file in files.items()}
        for file, line, score in _rows(options):
            if (name := names.get(options.at(file).resolve())) is None:
                continue  # other tools rank the tests too
            if statement := owners(statements_of(files[name].text)).get(line):
                self._scores[name, statement.line] = max(score, self._scores.get((name, statement.line), 0))
        if not self._scores:
            advice = "give each path from this folder"
            raise InputError(f"--ranking: {options.ranking} names no statement to edit; {advice}")

    def __call__(
        self, observation: Observation, /, *, known: Iterable[tuple[float, Evidence]] = ()
    ) -> list[RankedLine]:
        """A partial mend's lines keep the scores of those that they came from."""
        top = max(self._scores.values()) or 1.0
        lines = [
            RankedLine(file, line, self._scores[file, old] / top, "from --ranking")
            for file in dict.fromkeys(file for file, _ in self._scores)
            for old, line in _lines_kept(self._files[file].text, observation.variant.texts[file])
            if (file, old) in self._scores
        ]
        return sorted(lines, key=lambda each: -each.score)


def _rows(options: Options) -> list[tuple[str, int, float]]:
    raw = read_bytes(options.at(options.ranking or ""), limits.CASE_FILE_BYTES)
    try:
        rows = [(str(x["file"]), int(x["line"]), float(x["score"])) for x in json.loads(raw)["ranking"]]
    except KeyError as error:
        raise InputError(f"--ranking: {options.ranking} lacks the key {error}; {FORM}") from None
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"--ranking: {options.ranking} is no ranking ({error}); {FORM}") from None
    if not all(0 <= score < math.inf for *_, score in rows):
        raise InputError(f"--ranking: each score in {options.ranking} must be a number of at least 0")
    return rows


def _lines_kept(old: str, new: str) -> Iterable[tuple[int, int]]:
    matcher = difflib.SequenceMatcher(None, split_lines(old), split_lines(new))
    for _, first, last, start, end in matcher.get_opcodes():
        yield from zip(range(first + 1, last + 1), range(start + 1, end + 1), strict=False)


def signals(notes: list[str]) -> tuple[Weighted, ...]:
    """One that fails is left out, and named in the notes."""
    entries = sorted(installed_entry_points().select(group=GROUP), key=lambda each: each.name)
    return tuple(Weighted(functools.partial(_evidence, each, notes), widens=True) for each in entries)


def _evidence(entry: EntryPoint, notes: list[str], observation: Observation) -> Evidence:
    try:
        return {
            (file, line): Clue(float(weight), str(reason))
            for (file, line), (weight, reason) in entry.load()(observation).items()
            if math.isfinite(float(weight)) and line in observation.statements.get(file, ())
        }
    except Exception as error:
        notes.append(f"The signal {entry.value} was left out: {type(error).__name__}: {error}")
        return {}
