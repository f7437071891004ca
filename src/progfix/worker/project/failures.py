"""Read a failure: where it happened, and which two values an assertion compared."""

import ast
import difflib
import functools
import inspect
import linecache
import os
import pkgutil
import re
import sys
import traceback
from types import CodeType, FrameType
from typing import Any

from .. import compare, layout, syntax, values
from ..values import UNSET
from ..verdicts import ENDLESS, PASS, Measure
from ..wire import LIMIT, PASSED, RAISED, WRONG
from .messages import FailedTest, Place
from .sources import Sources

DATA_NODES = 500  # a larger value reaches the controller as a short text only
CAUSES, FRAMES = 4, 40  # how much of a chain of exceptions is read
LONGEST_MESSAGE = 5 * values.TEXT_KEPT
SOUNDS_EXPECTED = re.compile(r"expect|^exp\b|want|golden|correct|answer", re.IGNORECASE)
ADDRESS = re.compile(r"0x[0-9a-fA-F]+")
NOT_RAISED = re.compile(r"DID NOT RAISE (?:<class ')?(?:\w+\.)*(\w+)|(\w+) not raised")
PLAIN = (bool, int, float, str, bytes)
PHASES = ("collect", "setup", "call", "teardown")
PHASE_SHARE = 0.05  # of a test's progress, for each phase before the one that failed
BODY_SHARE = 0.8  # for its own lines
SIMILAR = 0.75  # of two modules' names; at this, a short name may have two letters swapped
# Gone from the standard library, so that installing is not the cure.
RETIRED = frozenset("asynchat asyncore cgi distutils imghdr imp pipes smtpd telnetlib".split())

Pair = tuple[Any, Any]


class Result:
    """How one test went. `failures` counts its failed subtests, phases or doctest examples."""

    def __init__(self) -> None:
        self.status = PASSED
        self.error: BaseException | None = None
        self.compared: Pair | None = None  # the operands of the last `==` that pytest found false
        self.failures = 0
        self.phase = "collect"  # the one that failed first
        self.skipped = ""  # the phase in which it was skipped, or failed as expected
        self.reason = ""  # for the skip
        self.evaded = False  # the skip came from the source, and not from the test
        self.note = ""  # what went wrong, if no exception says
        self.denial = ""
        self.started_process = False
        self.cpu = self.wall = 0.0  # seconds

    def fail(self, error: BaseException | None, note: str = "", phase: str = "call") -> None:
        self.failures += 1
        if self.status != PASSED:
            return
        if type(error).__name__ == "MultipleDoctestFailures":
            examples = vars(error)["failures"]
            self.failures += len(examples) - 1
            error = examples[0]
        if type(error).__name__ in ("UnexpectedException", "ConftestImportFailure", "CollectError"):
            inner = getattr(error, "exc_info", (None, None))[1]
            error = inner or getattr(error, "__cause__", None) or error
        self.error, self.note, self.phase = error, note, phase
        checked = isinstance(error, AssertionError) or type(error).__name__ in ("Failed", "DocTestFailure")
        self.status = LIMIT if isinstance(error, MemoryError) else WRONG if checked or not error else RAISED


class Inspection:
    """What a result's exception tells."""

    def __init__(self, result: Result, sources: Sources) -> None:
        self._result, self._sources = result, sources
        error = result.error
        self._example = getattr(error, "example", None) if type(error).__name__ == "DocTestFailure" else None
        self.frames = list(traceback.walk_tb(error.__traceback__)) if error else []
        self.in_tests = [
            (frame, line)
            for frame, line in self.frames
            if sources.is_local(frame.f_code.co_filename) and not sources.name(frame.f_code.co_filename)
        ]
        sides: Pair = self._sides() if result.status == WRONG else (UNSET, UNSET)
        self.expected, self.actual = sides

    @property
    def reach(self) -> tuple[int, ...]:
        """Larger when the test got further: by phase, by its own line, and by those of importing modules."""
        line = self._example.lineno if self._example else self.in_tests[0][1] if self.in_tests else 0
        importing = [
            at or 0
            for frame, at in self.frames
            if frame.f_code.co_name == "<module>" and self._sources.name(frame.f_code.co_filename)
        ]
        return PHASES.index(self._result.phase), -self._result.failures, line or 0, *importing

    def progress(self, measure: Measure) -> float:
        """From 0 to 1: the reach, and then the nearness of the compared values."""
        if measure.status in (PASSED, LIMIT):
            return measure.fitness
        phase = self._result.phase
        share = measure.fitness if phase == "call" else float(phase == "teardown")
        if phase == "call" and self.in_tests:
            frame, line = self.in_tests[0]
            lines = {each for *_, each in frame.f_code.co_lines() if each} - {frame.f_code.co_firstlineno}
            share = (sum(each < (line or 0) for each in lines) + share) / max(len(lines), 1)
        return PHASE_SHARE * PHASES.index(phase) + BODY_SHARE * min(share, 1.0)

    def measure(self) -> Measure:
        status, error = self._result.status, self._result.error
        if status in (PASSED, LIMIT):
            return PASS if status == PASSED else ENDLESS
        if status == RAISED:
            name = getattr(error, "name", None) if isinstance(error, NameError | AttributeError) else None
            fitness, gist = 0.0, (name, self.frames[-1][0].f_code.co_name if self.frames else "")
        else:
            fitness = compare.WRONG_FLOOR
            if self.actual is not UNSET:
                fitness = compare.fitness(data(self.actual), data(self.expected))
            text = ADDRESS.sub("", self.actual) if type(self.actual) is str else ""
            gist = (values.summary(text or self.actual), text[values.TEXT_KEPT :])
        checksum = values.checksum((type(error).__name__, gist, self.reach))
        depth = (line or 0 for frame, line in self.frames if self._sources.name(frame.f_code.co_filename))
        return Measure(status, fitness, checksum, self.reach, tuple(depth) if status == RAISED else ())

    def through_source(self) -> tuple[BaseException | None, tuple[Place, ...]]:
        """The exception, or one that it replaced, with its way through the source."""
        error = self._result.error
        for _ in range(CAUSES):
            if error is None:
                break
            steps = traceback.walk_tb(error.__traceback__)
            named = [(self._sources.name(frame.f_code.co_filename), line) for frame, line in steps]
            if found := [(name, line) for name, line in named if name and line]:
                return error, tuple(found[-FRAMES:])
            error = error.__cause__ or error.__context__
        return None, ()

    def test(self, nodeid: str, item: Any) -> FailedTest | None:
        """The item is None for a collector."""
        places = [(self._sources.original(frame.f_code.co_filename), line) for frame, line in self.in_tests]
        if item:
            path, line = self._sources.original(str(item.path)), (item.reportinfo()[1] or 0) + 1
        elif places:
            path, line = places[0][0], 0
        else:
            return None
        failed_at = next((at for where, at in places if where == path), 0)
        scope = {name: data(value) for name, value in self._scope().items()}
        known = {name: value for name, value in scope.items() if value is not UNSET}
        helper = places[-1] if places and places[-1] != (path, failed_at) else None
        found = FailedTest(nodeid, path, line, failed_at, helper, known)
        if error := self.through_source()[0]:
            return found._replace(error=type(error).__name__, message=values.message(error)[:LONGEST_MESSAGE])
        return found

    def shown(self) -> str:
        error = self._result.error
        if self.actual is not UNSET:
            return values.shown(self.actual)
        return self._result.note if error is None else values.raised(error)

    def statement(self) -> str:
        """The source of the test's statement that failed."""
        if self._example:
            return str(self._example.source).strip()
        if not self.in_tests:
            return ""
        (frame, line), node = self.in_tests[0], self._node()
        if node is None or (hasattr(node, "body") and not isinstance(node, ast.With)):
            return linecache.getline(frame.f_code.co_filename, line).strip()
        return " ".join(map(str.strip, ast.unparse(node).splitlines()))[:LONGEST_MESSAGE]

    def similar_module(self, missing: str) -> str:
        """A module that the source may have meant, or "" if a library is more likely missing."""
        local = [frame.f_code.co_filename for frame, _ in self.frames]
        local = [name for name in local if self._sources.is_local(name)]
        if not local or not self._sources.name(local[-1]):
            return ""
        if "." in missing or missing in RETIRED:  # the package is there
            return missing.partition(".")[0]
        stems = (os.path.basename(path).removesuffix(".py") for path in self._sources.paths.values())
        names = {*sys.stdlib_module_names, *(each.name for each in pkgutil.iter_modules()), *stems}
        return next(iter(difflib.get_close_matches(missing.lower(), sorted(names), 1, SIMILAR)), "")

    def names(self) -> frozenset[str]:
        node = self._node()
        return frozenset(layout.names(node) if node else ())

    def material(self) -> list[Any]:
        """The constants and local values that the failing statement uses, then the test's other ones."""
        node, scope = self._node(), self._scope()
        parts = list(ast.walk(node)) if node else []
        constants = [
            each.value for each in parts if isinstance(each, ast.Constant) and type(each.value) in PLAIN
        ]
        names = [each.id for each in parts if isinstance(each, ast.Name)]
        found = [data(scope[name]) for name in (*names, *scope) if name in scope]
        return [each for each in (*constants, *found) if each is not UNSET]

    def _node(self) -> ast.AST | None:
        if self._example:
            return syntax.parse(self.statement())
        return statement_at(self.in_tests[0][0].f_code, self.in_tests[0][1]) if self.in_tests else None

    def _scope(self) -> dict[str, Any]:
        """The test's variables, less those of pytest's rewritten assertions."""
        scope = dict(self.in_tests[0][0].f_locals) if self.in_tests else {}
        return {name: value for name, value in scope.items() if not name.startswith(("@", "__"))}

    def _sides(self) -> Pair:
        """The expected value and the actual one."""
        error: Any = self._result.error
        if self._example:
            return _printed(error.example.want), _printed(error.got)
        message = error.args[0] if error and error.args and type(error.args[0]) is str else ""
        if awaited := NOT_RAISED.match(message):
            return {"raises": awaited[1] or awaited[2]}, UNSET  # as a case file would put it
        if not isinstance(error, AssertionError) or not self.in_tests:
            return UNSET, UNSET
        frame, line = self.in_tests[-1]
        operands = _operands(statement_at(frame.f_code, line))
        pair = self._unittest_pair() or self._result.compared
        if pair is None and operands:  # a helper module, whose assertions pytest does not rewrite
            pair = _lookup(operands[0], frame), _lookup(operands[1], frame)
        if pair is None or pair[0] is UNSET or pair[1] is UNSET:
            return UNSET, UNSET
        ranks = [_expectedness(each, _computed(frame.f_code)) for each in operands]
        return pair if ranks and ranks[0] > ranks[1] else pair[::-1]

    def _unittest_pair(self) -> Pair | None:
        for frame, _ in self.frames:
            name = frame.f_code.co_name
            if "__unittest" in frame.f_globals and name.endswith("Equal") and "Not" not in name:
                first, second = frame.f_code.co_varnames[1:3]
                return frame.f_locals.get(first, UNSET), frame.f_locals.get(second, UNSET)
        return None


@functools.lru_cache(maxsize=256)
def _statements(filename: str, first: int, whole: bool) -> dict[int, ast.stmt]:
    """By line, the innermost statement of one function. A large test file is slow to parse whole."""
    lines = linecache.getlines(filename)
    try:
        block = lines if whole else inspect.getblock(lines[first - 1 :])
        head = "if 1:\n" if block and block[0][:1] in " \t" else ""
        tree = syntax.parse_once(head + "".join(block))
    except Exception:  # such as a lambda in the middle of an expression
        return {}
    shift = 0 if whole else first - 1 - bool(head)
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt):
            found.update(dict.fromkeys(range(node.lineno + shift, (node.end_lineno or 0) + shift + 1), node))
    return found


def statement_at(code: CodeType, line: int) -> ast.stmt | None:
    return _statements(code.co_filename, code.co_firstlineno, code.co_name == "<module>").get(line)


def _operands(node: ast.stmt | None) -> list[ast.expr]:
    if isinstance(node, ast.Assert) and isinstance(node.test, ast.Compare):
        if isinstance(node.test.ops[0], ast.Eq | ast.Is):
            return [node.test.left, node.test.comparators[0]]
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and len(node.value.args) > 1:
        return node.value.args[:2] if "Equal" in getattr(node.value.func, "attr", "") else []
    return []


@functools.lru_cache(maxsize=256)
def _computed(code: CodeType) -> frozenset[str]:
    """The variables of a test that hold what a call gave."""
    found: frozenset[str] = frozenset()
    for _, node in sorted(_statements(code.co_filename, code.co_firstlineno, False).items()):
        if isinstance(node, ast.Assign) and _expectedness(node.value, found) < 0:
            found |= {x.id for x in ast.walk(node) if isinstance(x, ast.Name) and type(x.ctx) is ast.Store}
    return found


@functools.lru_cache(maxsize=256)
def _expectedness(node: ast.expr, computed: frozenset[str]) -> int:
    if isinstance(node, ast.Name) and SOUNDS_EXPECTED.search(node.id):
        return 2
    parts = list(ast.walk(node))
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    if names & computed or any(isinstance(part, ast.Call) for part in parts):
        return -1
    return 0 if names else 3


def _lookup(node: ast.expr, frame: FrameType) -> Any:
    if isinstance(node, ast.Name):
        return frame.f_locals.get(node.id, UNSET)
    return node.value if isinstance(node, ast.Constant) else UNSET


def _printed(text: str) -> Any:
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text.strip()


def data(value: Any) -> Any:
    return values.data(value, DATA_NODES)
