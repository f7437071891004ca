"""The tasks that a case file's worker offers."""

import ast
import functools
import os
import sys
import time
import warnings
from collections.abc import Iterator
from types import CodeType

from .. import compare, layout, mirror, syntax, values
from ..errors.collecting import FaultCollector
from ..server import Server
from ..system import resources
from ..tracer import Tracer
from ..verdicts import Verdict
from ..wire import LIMIT, PASSED, RAISED, WRONG, Handler, Items, Results
from . import messages
from .builder import Builder
from .messages import STATES, Candidate, Expression, Opening, Report, Running, Settings, Trial, Validating
from .reset import load_imports
from .runner import Case, Runner, lineage
from .validate import Validation, measure

VALUE_NODES = 2000  # a larger result reaches the controller as a short text only
TYPED_CASES = 24  # types are gathered from the first cases of each batch
SHOWING_SECONDS = 1.0  # showing a value may run the program's code
LOADING_BYTES = 16 << 30  # for libraries and cases; --memory bounds what candidates add to them
LOOKS_UPWARDS = frozenset({"pardir", "parent", "parents", "dirname"})
# The kernel's denials, which the guard does not see.
CHILD_ADVICE = "the programs that it starts are confined too; see --allow-write and --allow-network"
KERNEL_ADVICE = "if progfix is what denied it, see --allow-write and --allow-network"


def main(server: Server, settings: Settings) -> None:
    warnings.simplefilter("ignore")
    scratch, tree = server.mirror, syntax.parse(settings.text)
    filename, folder, names = settings.program, os.path.dirname(settings.program), layout.names(tree)
    if mirror.beneath(filename, scratch.origin):
        filename = scratch.stand_in(filename)
        if "__file__" in names:
            scratch.copied.append(filename)
            scratch.lay_out()
    if names & LOOKS_UPWARDS or os.pardir in _path_parts(tree):
        scratch.widen()
    sys.argv = [filename]
    sys.path.insert(0, folder)
    resources.cap(LOADING_BYTES)
    imported = load_imports(tree, folder)
    cases = [*map(Case, settings.cases)]
    settings.cases.clear()
    server.serve(lambda: Host(Runner(server, settings, filename, imported), settings.name, cases).tasks())


def _path_parts(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from node.value.replace("\\", "/").split("/")


class Host:
    def __init__(self, runner: Runner, name: str, cases: list[Case]) -> None:
        self._runner, self._name, self._cases = runner, name, cases
        self._builder = functools.lru_cache(syntax.TEXTS_KEPT)(lambda text: Builder(text, runner.filename))

    def tasks(self) -> list[Handler]:
        synthesis = self._runner.server.each(messages.SYNTHESISE, self.synthesise)
        return [messages.RUN.by(self.run), messages.VALIDATE.by(self.validate), synthesis]

    def run(self, request: Running, items: Items[Trial]) -> Results[Report]:
        runner, server, codes = self._runner, self._runner.server, self._codes(request)
        names = {runner.filename: self._name}
        tracer, collector = None, FaultCollector(names.get, names.__contains__)
        if request.trace:
            statements = {self._name: layout.statements(syntax.parse(request.text))}
            tracer = Tracer(names.get, statements, collector.caught)
        runner.prepare(request, tracer and tracer.on_call)
        for item, (which, limits) in items:
            server.turn_to(item)
            case = self._cases[which] if isinstance(which, int) else Case(which)
            if tracer:
                tracer.start_case(states=request.trace == STATES, kinds=item < TYPED_CASES)
            runner.matcher.met_set = False
            started = time.perf_counter()
            status = runner.run(codes, case, *limits)
            elapsed = time.perf_counter() - started
            server.arm(max(limits.seconds, SHOWING_SECONDS))
            report = self._report(case, status, elapsed, tracer)
            if request.trace == STATES:
                error = runner.value if status == RAISED else None
                errors = collector.report({self._name: request.text}, error, status in (RAISED, WRONG))
                report = report._replace(errors=errors)
            server.disarm()
            server.spent |= request.isolate and not runner.reset.tame
            yield item, report

    def validate(self, request: Validating, items: Items[Candidate]) -> Results[Verdict]:
        return self._validation(request).verdicts(items)

    def synthesise(self, request: Validating, opening: Opening) -> list[Expression]:
        from .synthesis import synthesise

        return synthesise(self._validation(request), opening)

    def _validation(self, request: Validating) -> Validation:
        self._runner.prepare(request.running)
        cases = [*self._cases, *map(Case, request.added)]
        return Validation(self._runner, self._builder(request.running.text), cases, request)

    def _codes(self, request: Running) -> list[CodeType]:
        try:
            if request.plain:
                return [syntax.compiled(request.text, self._runner.filename)]
            return self._builder(request.text).codes
        except syntax.Uncompilable:
            return [syntax.compiled("raise SyntaxError('the program does not compile')", "<case>")]

    def _report(self, case: Case, status: str, seconds: float, tracer: Tracer | None) -> Report:
        runner, value = self._runner, self._runner.value
        denial = runner.denial or ("" if status == PASSED else self._advice())
        run = (measure(runner, case, status), runner.steps, seconds, tracer.result() if tracer else None)
        if status == LIMIT:
            return Report(*run, denial)
        if status == RAISED or isinstance(value, BaseException):
            whole = lineage(value) if runner.room and status == RAISED else values.UNSET
            return Report(*run, denial, values.raised(value), raised_at=runner.raised_at(), whole=whole)
        whole = compare.exported(value, case.expects == "json", runner.room) if runner.room else values.UNSET
        actual = values.data(value, VALUE_NODES)
        return Report(*run, denial, values.shown(value), actual, met_set=runner.matcher.met_set, whole=whole)

    def _advice(self) -> str:
        if type(self._runner.value) is PermissionError:
            return KERNEL_ADVICE
        return CHILD_ADVICE if self._runner.started_process else ""
