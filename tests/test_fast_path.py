"""The fast path gives the verdicts that plain execution of each candidate's text gives."""

import ast
import contextlib
import random

import pytest

import programs
from progfix import api
from progfix.core.clock import Clock
from progfix.core.options import Options
from progfix.core.variant import Variant
from progfix.propose.mutators import SingleEdits
from progfix.suites.opening import open_suite
from progfix.worker import holes
from progfix.worker.wire import LIMIT, MERGED, PASSED
from progfix_mutators.engine import Engine
from progfix_mutators.source import Source
from support import write

ALIASING = """\
from collections import defaultdict
LIMIT = 2

def group(words, size):
    seen, order = defaultdict(int), []
    stream = iter(words)
    def keep(word):
        return len(word) > size and seen[word] < LIMIT
    for word in stream:
        copy = order
        if keep(word):
            seen[word] += 1
            copy.append(word[:size] if size > 1 else word)
    return [order, len(seen), [w for w in order if w in seen]]
"""
RECURSIVE = """\
class Solver:
    def steps(self, n, depth=0):
        try:
            if n <= 1:
                return depth + 1
            return self.steps(n // 2 if n % 2 == 0 else n - 1, depth + 1)
        except TypeError:
            return -1
"""


def answers(text, calls):
    names = {}
    exec(text, names)
    return [{"call": call, "output": eval(call, names)} for call in calls]


WORDS = (["ab", "abc", "abc", "abc", "z"], ["xy", "x", "xyz"], [], ["q", "qq", "q"])
SUBJECTS = {
    "aliasing": (
        ALIASING,
        answers(
            ALIASING.replace("> size and", ">= size and"), [f"group({w}, {n})" for w in WORDS for n in (1, 2)]
        ),
    ),
    "recursive": (
        RECURSIVE,
        answers(
            RECURSIVE.replace("return depth + 1", "return depth"), [f"Solver().steps({n})" for n in (1, 6, 9)]
        ),
    ),
    "script": (
        programs.SCRIPT,
        [
            {"stdin": "3 5\n0 5 9\n", "stdout": "5"},
            {"stdin": "3 9\n4 4 1\n", "stdout": "8"},
            {"stdin": "2 1\n3 4\n", "stdout": "none"},
        ],
    ),
}


@pytest.mark.parametrize("name", SUBJECTS)
def test_verdicts_agree(tmp_path, name):
    text, cases = SUBJECTS[name]
    write(tmp_path, {"prog.py": text, "cases.jsonl": cases})
    suite = open_suite(tmp_path / "prog.py", [tmp_path / "cases.jsonl"], Options(timeout=1), Clock(600))
    with contextlib.closing(suite):
        suite.baseline()
        root = suite.observe(Variant({suite.file.name: text}))
        context = api.assemble(suite, Options(), Clock(600)).context(root)
        candidates = [entry.candidate for entry in SingleEdits(context).take(1500)]
        fast = list(suite.validate(root, candidates, survey=False))
        surveyed = list(suite.validate(root, candidates, survey=True))
        decided = [i for i in range(len(fast)) if LIMIT not in (fast[i].status, surveyed[i].status)]
        assert all(fast[i].status == surveyed[i].status for i in decided)
        passing = [i for i in decided if fast[i].status == PASSED]
        merged = [i for i in decided if fast[i].how == MERGED]
        assert passing and len(merged) > 100
        for index in {*passing, *merged[:300], *random.Random(0).sample(decided, 200)}:
            plain = suite.probe(candidates[index].edit.apply(text), suite.cases, steps=2000)
            assert all(outcome.passed for outcome in plain) == (index in passing), candidates[index]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("name", SUBJECTS)
def test_a_fillings_words_tell_what_its_tree_does(name):
    engine = Engine(Source(SUBJECTS[name][0]))
    texts = {edit.filling for line in engine.source.by_line for edit in engine.edits(line) if edit.slot}
    for text in random.Random(0).sample(sorted(texts), 500):
        if found := holes.filling(text):
            nodes = list(ast.walk(ast.parse(f"({text})")))
            assert found.nested == any(isinstance(each, ast.Lambda | ast.comprehension) for each in nodes), (
                text
            )
            if not found.nested:
                assert found.names == {each.id for each in nodes if isinstance(each, ast.Name)}, text
            if found.pure:
                assert {each.attr for each in nodes if isinstance(each, ast.Attribute)} <= holes.PURE_METHODS


def test_a_result_that_holds_itself_is_measured(tmp_path):
    text = "def f(n):\n    items = []\n    items += [items] * n\n    return items\n"
    write(tmp_path, {"prog.py": text, "cases.jsonl": [[[9], 1]]})
    suite = open_suite(tmp_path / "prog.py", [tmp_path / "cases.jsonl"], Options(timeout=1), Clock(600))
    with contextlib.closing(suite):
        assert suite.baseline().first_failure.actual.startswith("[[")
