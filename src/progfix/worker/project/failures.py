"""Read a failure: where it happened, and which two values an assertion compared."""

from __future__ import annotations

import ast
import functools
import inspect
import linecache
import re
import sys
import traceback
import zlib
from types import CodeType, FrameType
from typing import Any

from .. import compare, values
from ..values import UNSET
from ..wire import LIMIT, PASSED, RAISED, WRONG
from .sources import Sources

DATA_NODES = 500  # a larger value reaches the controller as a short text only
SOUNDS_EXPECTED = re.compile(r"expect|^exp\b|want|golden|correct|answer", re.IGNORECASE)
ADDRESS = re.compile(r"0x[0-9a-fA-F]+")
NOT_RAISED = re.compile(r"DID NOT RAISE (?:<class ')?(?:\w+\.)*(\w+)|(\w+) not raised")
PLAIN = (bool, int, float, str, bytes)

Pair = tuple[Any, Any]


class Result:
    """How one test went. `failures` counts its failed subtests, phases or doctest examples."""

    def __init__(self) -> None:
        self.status = PASSED
        self.error: BaseException | None = None
        self.compared: Pair | None = None  # the operands of the last `==` that pytest found false
        self.failures = 0
        self.skipped = ""  # the phase in which it was skipped, or failed as expected
        self.note = ""  # what went wrong, if no exception says
        self.denial = ""
        self.started_process = False
        self.seconds = 0.0, 0.0  # of CPU time, and on the clock

    def fail(self, error: BaseException | None, note: str = "") -> None:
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
        self.error, self.note = error, note
        checked = isinstance(error, AssertionError) or type(error).__name__ in ("Failed", "DocTestFailure")
        self.status = LIMIT if isinstance(error, MemoryError) else WRONG if checked or not error else RAISED


class Reading:
    """What a result's exception tells."""

    def __init__(self, result: Result, sources: Sources) -> None:
        self._result, self._sources = result, sources
        error = result.error
        self.frames = list(traceback.walk_tb(error.__traceback__)) if error else []
        self.in_tests = [
            (frame, line)
            for frame, line in self.frames
            if sources.is_local(frame.f_code.co_filename) and not sources.name(frame.f_code.co_filename)
        ]
        sides: Pair = self._sides() if result.status == WRONG else (UNSET, UNSET)
        self.expected, self.actual = sides

    @property
    def reach(self) -> tuple[int, int]:
        """Larger when the test got further."""
        example = getattr(self._result.error, "example", None) if self._is_doctest() else None
        line = example.lineno if example else self.in_tests[0][1] if self.in_tests else 0
        return -self._result.failures, line or 0

    def measure(self) -> tuple[str, float, int, tuple[int, int]]:
        """The status, the fitness, a checksum that is equal for equal failures, and the reach."""
        status, error = self._result.status, self._result.error
        if status in (PASSED, LIMIT):
            return status, float(status == PASSED), 1 + (status == LIMIT), (0, 0)
        if status == RAISED:
            name = getattr(error, "name", None) if isinstance(error, NameError | AttributeError) else None
            fitness, gist = 0.0, (name, self.frames[-1][0].f_code.co_name if self.frames else "")
        else:
            known = self.actual is not UNSET
            fitness = (
                compare.fitness(data(self.actual), data(self.expected)) if known else compare.WRONG_FLOOR
            )
            text = ADDRESS.sub("", self.actual) if type(self.actual) is str else ""
            gist = (values.summary(text or self.actual), text[values.TEXT_KEPT :])
        return (
            status,
            fitness,
            zlib.crc32(ascii((type(error).__name__, gist, self.reach)).encode()),
            self.reach,
        )

    def stack(self) -> tuple[tuple[str, int], ...]:
        """The way through the source of the exception, or of the one that it replaced."""
        error = self._result.error
        for _ in range(4):
            if error is None:
                break
            steps = traceback.walk_tb(error.__traceback__)
            named = [(self._sources.name(frame.f_code.co_filename), line) for frame, line in steps]
            if found := [(name, line) for name, line in named if name and line]:
                return tuple(found[-40:])
            error = error.__cause__ or error.__context__
        return ()

    def shown(self) -> str:
        error = self._result.error
        if self.actual is not UNSET:
            return values.shown(self.actual)
        if error is None:
            return self._result.note
        return values.raised(error)

    def statement(self) -> str:
        """The source of the test's statement that failed."""
        if self._is_doctest():
            return str(self._result.error.example.source).strip()  # type: ignore[union-attr]
        if not self.in_tests:
            return ""
        frame, line = self.in_tests[0]
        node = statement_at(frame.f_code, line)
        if node is None or (hasattr(node, "body") and not isinstance(node, ast.With)):
            return linecache.getline(frame.f_code.co_filename, line).strip()
        return " ".join(map(str.strip, ast.unparse(node).splitlines()))[: 5 * values.TEXT_KEPT]

    def material(self) -> list[Any]:
        """The constants and local values that the failing statement uses, then the test's other ones."""
        if self._is_doctest():
            return _constants(ast.parse(self.statement()))
        found: list[Any] = []
        for frame, line in self.in_tests[:1]:
            node = statement_at(frame.f_code, line)
            names = [each.id for each in ast.walk(node) if isinstance(each, ast.Name)] if node else []
            scope = frame.f_locals
            found += _constants(node) if node else []
            found += [data(scope[name]) for name in (*names, *scope) if name in scope and name[0] != "@"]
        return [each for each in found if each is not UNSET]

    def _is_doctest(self) -> bool:
        return type(self._result.error).__name__ == "DocTestFailure"

    def _sides(self) -> Pair:
        """The expected value and the actual one."""
        error: Any = self._result.error
        if self._is_doctest():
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
        return pair if operands and _expectedness(operands[0]) > _expectedness(operands[1]) else pair[::-1]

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
        tree = ast.parse(head + "".join(block))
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
def _expectedness(node: ast.expr) -> int:
    if isinstance(node, ast.Name):
        return 2 if SOUNDS_EXPECTED.search(node.id) else 0
    parts = list(ast.walk(node))
    if any(isinstance(part, ast.Call) for part in parts):
        return -1
    return 0 if any(isinstance(part, ast.Name) for part in parts) else 3


def _lookup(node: ast.expr, frame: FrameType) -> Any:
    if isinstance(node, ast.Name):
        return frame.f_locals.get(node.id, UNSET)
    return node.value if isinstance(node, ast.Constant) else UNSET


def _constants(node: ast.AST) -> list[Any]:
    return [
        each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and type(each.value) in PLAIN
    ]


def _printed(text: str) -> Any:
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text.strip()


def data(value: Any) -> Any:
    """A copy made of built-in types alone, or UNSET if there is none of modest size."""
    room = DATA_NODES

    def copy(value: Any) -> Any:
        nonlocal room
        room -= 1
        cls = type(value)
        if cls.__module__.startswith("_pytest") and cls.__name__.startswith("Approx"):
            return copy(value.expected)
        if room < 0 or (cls is int and value.bit_length() > 10_000) or sys.getsizeof(value) > 1 << 20:
            raise ValueError
        if value is None or cls in PLAIN:
            return value
        if issubclass(cls, dict):
            return {copy(key): copy(item) for key, item in dict.items(value)}
        for base in (list, tuple, set, frozenset):
            if issubclass(cls, base):
                return base(map(copy, value))
        raise ValueError

    try:
        return copy(value)
    except Exception:
        return UNSET
