"""What the sources share for one observation: the project, the change, the evidence, and the engines."""

import ast
import functools
from collections.abc import Iterable, Sequence

from progfix.core.observation import Observation, per_observation
from progfix.localise.coverage import statement_at
from progfix.program.expectation import expectations
from progfix.propose.change import Change, words_of
from progfix_mutators.code import names, trees
from progfix_mutators.code.editing import Editor
from progfix_mutators.code.project import Project
from progfix_mutators.evidence import Evidence
from progfix_mutators.ranker import WORD, Ranker
from progfix_mutators.templates.engine import Engine

MESSAGE_CHARACTERS = 300  # the rest of a long message is mostly data
MOST_GIVEN = 10  # texts among the failing cases' inputs


class Proposer:
    def __init__(self, observation: Observation, tests: Sequence[ast.AST]) -> None:
        """`tests` are the nodes of the failing tests."""
        self.tests, self.lines_run, old_texts = tests, observation.lines_run, observation.old_texts
        self._is_traced = bool(self.lines_run) and not any(each.partial for each in observation.failing)
        self._raised_at = {statement_at(observation, *x) for each in observation.failing for x in each.stack}
        self.project = Project(observation.variant.texts, [*old_texts, *self.lines_run])
        self.change = Change(self.project, old_texts)
        self.ranker = Ranker(self.project, self._evidence(observation, tests))
        self.engine = functools.cache(functools.partial(Engine, self.ranker))

    def _evidence(self, observation: Observation, tests: Sequence[ast.AST]) -> Evidence:
        change = self.change
        kinds = {
            file: {(line, code): kind.partition("[")[0] for line, code, kind in seen}
            for file, seen in observation.kinds.items()
        }
        faults = [fault for each in observation.failing for fault in each.errors]
        # History shows no run, so the words of an error have no weight of their own. They count as a test's.
        told = {word for each in faults for word in WORD.findall(each.message[:MESSAGE_CHARACTERS])}
        said = words_of(tests) | (told - {each.missing for each in faults})
        given = [ast.Constant(each) for each in observation.material if type(each) is str][:MOST_GIVEN]
        told_by_test = [each for each in tests if isinstance(each, ast.Constant)] + given
        written: dict[str, Iterable[ast.AST]]
        written = {"the change": change.fresh, "the old code": change.removed, "the test": told_by_test}
        expressions = {x: [each for each in nodes if _is_value(each)] for x, nodes in written.items()}
        words = {**change.words, "tested": said}
        related = list(dict.fromkeys([*observation.old_texts, *self.lines_run]))
        related = [file for file in related if file in self.project.texts]
        return Evidence(words, expressions, kinds, observation.attributes, related, observation.old_texts)  # type: ignore[arg-type]

    def reached(self, ed: Editor, node: ast.AST) -> bool:
        """Whether a failing case may have run the node. What runs on import is not traced."""
        line, ran = ed.line(node), self.lines_run.get(ed.file, ())
        return not self._is_traced or line in ran or not names.function_at(ed, line)

    @functools.cached_property
    def running(self) -> list[Editor]:
        """The changed files, and those that failing cases ran."""
        return list(filter(None, map(self.project.editor, self.ranker.evidence.related)))

    def untouched(self, ed: Editor) -> list[trees.Statement]:
        """The statements that the user did not add, and that a failing case ran or its error cut off."""
        raising = {names.function_at(ed, line) for file, line in self._raised_at if file == ed.file}
        old = (each for each in ed.by_line.values() if each not in self.change.fresh)
        return [each for each in old if self.reached(ed, each) or ed.function_of(each) in raising]


def _is_value(node: ast.AST) -> bool:
    return isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Del)


@per_observation
def proposer_of(observation: Observation) -> Proposer:
    tests = [node for each in expectations(observation) for node in (*each.failed, *each.so_far)]
    return Proposer(observation, tests)
