"""Read one exception or warning: where it happened, what was missing, and what was there instead."""

from __future__ import annotations

import ast
import collections
import functools
import itertools
import linecache
import re
import sys
from collections.abc import Mapping
from types import FrameType
from typing import Any, NamedTuple

from ..values import UNSET
from . import homes, objects, places
from .records import FUNCTION, INSTANCE, MODULE, WARNED, Fault, Files, Frame, Span, Step, Value

FRAMES_KEPT = 5  # of the project's, the innermost
PARTS_EVALUATED = 80  # of one statement
MESSAGE_KEPT = 3000  # characters
QUOTED = re.compile(r"'([\w.]+)'")
ADVISED_KEPT = 6
ADVISED = re.compile(r"(?<![\w.])([^\W\d]\w+)\(|[`'\"]@?([^\W\d]\w+)[`'\"]")  # written as a call, or quoted
CALLEE = re.compile(r"([\w.<>]+)\(\) (?:got|takes|missing)")
# Later versions word these otherwise than 3.12, which the rules read. No attribute says the same.
LATER = (
    (r"^(.* got an unexpected keyword argument '\w+')\. Did you mean '\w+'\?", r"\1"),
    (r"^cannot use '[\w.]+' as a (?:dict key|set element) \((unhashable type: .*)\)", r"\1"),
    (r"^(argument of type '[\w.]+' is not) a container or (iterable)", r"\1 \2"),
)


class Live(NamedTuple):
    """A frame of the project's, with what its record cannot hold."""

    record: Frame
    tree: ast.Module
    focus: ast.AST
    scope: Mapping[str, Any]
    objects: list[Any]


def read(files: Files, texts: Mapping[str, str], how: str, error: BaseException, steps: list[Step]) -> Fault:
    own = [step for step in steps if files.is_local(step.frame.f_code.co_filename)]
    kinds = tuple(cls.__name__ for cls in type(error).__mro__[:-1])
    notes = "".join(f"\n{note}" for note in getattr(error, "__notes__", ()))
    message = (str(error) + notes)[:MESSAGE_KEPT]
    for later, earlier in LATER:
        message = re.sub(later, earlier, message)
    fault = Fault(how, kinds, message, (), bool(own) and own[-1] is steps[-1])
    if how == WARNED or not fault.direct:
        fault = fault._replace(advised=_advised(fault.message, steps[-1].frame if steps else None))
    if how == WARNED:  # its frames have gone on, so their values would mislead
        named = [(files.name_of(step.frame.f_code.co_filename), step) for step in own[-FRAMES_KEPT:]]
        return fault._replace(frames=tuple(Frame(n, s.line, _span(s), "", {}, {}) for n, s in named if n))
    lives = [live for step in own[-FRAMES_KEPT:] if (live := _live(files, texts, step))]
    if isinstance(error, AttributeError) and error.name:
        # `__getattr__` or a property may raise it, to say that what its caller asks for is missing.
        asking = [live for live in lives if getattr(live.focus, "attr", None) == error.name]
        lives = lives[: lives.index(asking[-1]) + 1] if asking else lives
    fault = fault._replace(frames=tuple(live.record for live in lives))
    if not lives:
        return fault
    reader, focus = _Reader(files, fault, lives[-1]), lives[-1].focus
    if isinstance(focus, ast.With | ast.AsyncWith) and re.fullmatch("__a?(enter|exit)__", message):
        return reader.protocol(focus)
    if isinstance(error, NameError):
        return reader.name(error)
    if isinstance(error, ImportError) and isinstance(focus, ast.Import | ast.ImportFrom):
        return reader.imported(error)
    if isinstance(error, AttributeError) and (fault.direct or not isinstance(focus, ast.Call)):
        return reader.attribute(error)
    if isinstance(error, KeyError) and error.args and type(error.args[0]) in objects.LITERALS:
        return reader.key(error.args[0])
    return reader.misfit([step.frame for step in steps[steps.index(own[-1]) + 1 :]])


def _advised(message: str, speaker: FrameType | None) -> tuple[tuple[str, str], ...]:
    names = list(dict.fromkeys(filter(None, itertools.chain(*ADVISED.findall(message)))))[:ADVISED_KEPT]
    package = str(speaker.f_globals.get("__name__", "")).partition(".")[0] if speaker else ""
    return tuple((home, name) for name in names for home in homes.homes(name, [package], search=False)[:2])


class _Reader:
    def __init__(self, files: Files, fault: Fault, live: Live) -> None:
        self._files, self._fault, self._live = files, fault, live
        self._quoted = QUOTED.findall(fault.message)

    def name(self, error: NameError) -> Fault:
        name, scope = error.name or next(iter(self._quoted), None), self._live.scope
        if name is None:
            return self._fault
        fault = self._fault._replace(missing=name)
        if "UnboundLocalError" in fault.kinds:
            return fault
        used, packages = self._asked_of(name), self._packages()
        modules = homes.modules_called(name, used, packages) if used else ()
        owner = scope.get("self", scope.get("cls", UNSET))
        # Searching every module takes a while, and for one letter would find only chance hits.
        far = name[1:] and name not in dir(owner)
        found = homes.homes(name, packages) if far else ()
        return fault._replace(owner=self._whole(owner, name), homes=found, modules=modules)

    def imported(self, error: ImportError) -> Fault:
        node, packages = self._live.focus, self._packages()
        wanted = [each.name for each in node.names] if isinstance(node, ast.ImportFrom) else []
        if isinstance(error, ModuleNotFoundError) and error.name:
            is_absolute = isinstance(node, ast.ImportFrom) and not node.level
            module = vars(node)["module"] if is_absolute else error.name
            for alias in node.names if isinstance(node, ast.Import) else ():
                if f"{alias.name}.".startswith(f"{error.name}."):
                    module, wanted = alias.name, self._asked_of(alias.asname or alias.name)
            modules = homes.modules_called(module, [each for each in wanted if each != "*"], packages)
            return self._fault._replace(missing=module, modules=modules)
        source = error.name or (node.module if isinstance(node, ast.ImportFrom) else None) or ""
        owner = sys.modules.get(source, UNSET)
        absent = [each for each in wanted if objects.evaluate(_dotted("m", each), {"m": owner}) is UNSET]
        named = (getattr(error, "name_from", None), *self._quoted)  # the attribute is new in 3.12
        name = next((each for each in named if each in wanted), absent[0] if absent else None)
        if name is None or "partially initialized" in self._fault.message:
            return self._fault
        found = homes.homes(name, [source.partition(".")[0], *packages])
        modules = homes.modules_called(name, used, packages) if (used := self._asked_of(name)) else ()
        return self._fault._replace(
            missing=name, owner=self._whole(owner, name), homes=found, modules=modules
        )

    def attribute(self, error: AttributeError) -> Fault:
        node, name = self._live.focus, error.name or next(reversed(self._quoted), None)
        owner = error.obj if error.name else UNSET
        # A `__getattr__` may have passed the question on, but a method mostly means its object's own.
        is_own = isinstance(node, ast.Attribute) and ast.unparse(node) == f"self.{name}"
        if isinstance(node, ast.Attribute) and (owner is UNSET or is_own):
            owner, name = objects.evaluate(node.value, self._live.scope), node.attr
        if name is None or (described := self._whole(owner, name)) is None:
            return self._fault._replace(missing=name)
        fault = self._fault._replace(missing=name, owner=described, extinct=objects.is_extinct(name))
        top = described.name.partition(".")[0]
        if described.role == MODULE:
            inner = f"{described.name}.{name}"  # it may exist, and never have been imported
            modules = tuple(each for each in homes.modules_called(inner, (), ()) if each == inner)
            return fault._replace(homes=homes.homes(name, [top]), modules=modules)
        library = UNSET if described.defined or top == "builtins" else sys.modules.get(top, UNSET)
        return fault._replace(package=self._whole(library, name))

    def protocol(self, statement: ast.With | ast.AsyncWith) -> Fault:
        """In 3.10, `with` on the wrong object raises an AttributeError that holds only the method's name."""
        made = (getattr(each.context_expr, "func", each.context_expr) for each in statement.items)
        found = (_classes(objects.evaluate(each, self._live.scope))[0] for each in made)
        name = next((cls.__name__ for cls in found if not hasattr(cls, self._fault.message)), "object")
        message = f"'{name}' object does not support the context manager protocol"
        return self._fault._replace(kinds=("TypeError", *self._fault.kinds[1:]), message=message)

    def key(self, key: Any) -> Fault:
        node = self._live.focus
        owner = objects.evaluate(node.value, self._live.scope) if isinstance(node, ast.Subscript) else UNSET
        return self._fault._replace(missing=key, owner=self._whole(owner, key))

    def misfit(self, below: list[FrameType]) -> Fault:
        """A call or an operation that did not suit what it was given. The frames are a library's."""
        fault, live = self._fault, self._live
        function, called = getattr(live.focus, "func", None), CALLEE.search(fault.message)
        if called and isinstance(live.focus, ast.stmt):  # 3.10 does not say which call it was
            functions = (each.func for each in places.parts(live.focus) if isinstance(each, ast.Call))
            last = called[1].rpartition(".")[2]
            function = next((each for each in functions if getattr(each, "attr", None) == last), None)
        owner = objects.evaluate(function.value, live.scope) if isinstance(function, ast.Attribute) else UNSET
        entered = [each for each in below if each.f_code.co_name == getattr(function, "attr", None)] or below
        if owner is UNSET and entered:
            owner = entered[0].f_locals.get("self", UNSET)
        if called or not fault.direct:
            fault = fault._replace(owner=self._whole(owner, None))
        if called and (met := self._function_called(called[1])) is not UNSET:
            fault = fault._replace(callee=objects.describe(met, self._files.name_of))
        library = str(below[0].f_globals.get("__name__")).partition(".")[0] if below else ""
        makers = homes.makers(library, set(re.findall(r"\w+", fault.message.lower())))
        return fault._replace(makers=tuple((library, x) for x in itertools.islice(makers, ADVISED_KEPT)))

    def _function_called(self, qualified: str) -> Any:
        """The function as it was defined, with its `self`. Messages give its name without the module."""
        head, *rest = qualified.split(".")
        classes = [cls for each in self._live.objects for cls in _classes(each) if cls.__name__ == head]
        scopes = [self._live.scope, *(namespace for _, namespace in objects.loaded_modules())]
        for start in [*classes, *self._live.objects, *(scope[head] for scope in scopes if head in scope)]:
            for found in (objects.evaluate(_dotted("m", *rest), {"m": start}), start):
                found = getattr(found, "__func__", found)
                if objects.role_of(found) == FUNCTION and getattr(found, "__qualname__", "") == qualified:
                    return found
        return UNSET

    def _whole(self, value: Any, missing: Any) -> Value | None:
        if value is UNSET:
            return None
        described = objects.describe(value, self._files.name_of)
        return described._replace(members=objects.members(value, missing))

    def _asked_of(self, name: str) -> list[str]:
        nodes = (node for node in ast.walk(self._live.tree) if isinstance(node, ast.Attribute))
        plain = (node for node in nodes if isinstance(node.value, ast.Name | ast.Attribute))
        return sorted({node.attr for node in plain if ast.unparse(node.value) == name})

    def _packages(self) -> list[str]:
        """Those that the file imports from."""
        modules = []
        for node in ast.walk(self._live.tree):
            if isinstance(node, ast.Import):
                modules += [each.name for each in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.append(node.module)
        return list(dict.fromkeys(module.partition(".")[0] for module in modules))


def _live(files: Files, texts: Mapping[str, str], step: Step) -> Live | None:
    frame, span = step.frame, _span(step)
    file = files.name_of(frame.f_code.co_filename) or ""
    tree = _parse(texts[file] if file in texts else "".join(linecache.getlines(frame.f_code.co_filename)))
    if (statement := places.statement_at(tree, step.line)) is None:
        return None
    variables = {**frame.f_locals, **frame.f_globals, **frame.f_locals}
    scope = collections.ChainMap(variables, frame.f_builtins)
    parts = [node for node in places.parts(statement) if isinstance(node, ast.expr)][:PARTS_EVALUATED]
    evaluated = ((node, objects.evaluate(node, scope)) for node in parts)
    found = {ast.unparse(node): each for node, each in evaluated if each is not UNSET}
    described = {code: objects.describe(each, files.name_of) for code, each in found.items()}
    visible = (name for name in variables if str(name).isidentifier() and name[:2] != "__")
    names = {name: _kind(variables[name]) for name in visible}
    focus = places.focus(statement, span)
    record = Frame(file, step.line, span, "" if file else ast.unparse(focus), described, names)
    return Live(record, tree, focus, scope, list(found.values()))


def _kind(value: Any) -> str:
    return type(value).__name__ if (role := objects.role_of(value)) == INSTANCE else role


def _span(step: Step) -> Span | None:
    if sys.version_info >= (3, 11):
        positions = step.frame.f_code.co_positions()
        line, last, column, end = next(itertools.islice(positions, step.instruction // 2, None))
        if line and last and column is not None and end is not None:
            return line, column, last, end
    return None


def _classes(value: Any) -> tuple[type, ...]:
    return value.__mro__ if isinstance(value, type) else type(value).__mro__


def _dotted(head: str, *names: str) -> ast.expr:
    return functools.reduce(ast.Attribute, names, ast.Name(head))  # type: ignore[arg-type]


_parse = functools.lru_cache(maxsize=16)(ast.parse)
