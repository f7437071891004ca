"""What the libraries in use offer beyond what a program asked of them: other options, and near-twins."""

from __future__ import annotations

import builtins
import contextlib
import inspect
import linecache
import re
import sys
import types
import typing
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from ..tracer import Recording
from . import objects
from .records import Option, Usage

LINES_READ = 60  # of one test, those that ran last
OWNERS_KEPT, CHOICES_KEPT, TWINS_KEPT = 2, 5, 6  # for one name, parameter and member
SHORTEST_STEM = 4  # letters that two names must share to be twins
PLAIN_CLASSES = (str, list, dict, set, bytes)
# Any name that is called or follows a dot. This only narrows what is looked up: the controller has the tree.
USED = re.compile(r"\.([^\W\d]\w*)|\b([^\W\d]\w*)\(")
QUOTED = re.compile(r"""(?<!\w)['"]([\w-]{0,20})['"](?!\w)""")
# No keyword is added more often by the small changes of numerical projects.
TAKES_A_TYPE = re.compile(r"(?i)\b(?:dtype|data-type)\b")
DATA_TYPES = ("float", "int", "bool", "object", "str")


def usages(recording: Recording, paths: Mapping[str, str], told: set[str]) -> tuple[Usage, ...]:
    """`paths` has the file of each source. `told` has the names that need no answer, and gains these."""
    ran = sorted((at, file, line) for file, x in recording.files.items() for line, at in x.last_seen.items())
    names: dict[str, list[str]] = {}
    for _, file, line in ran[-LINES_READ:]:
        text = "".join(linecache.getlines(paths[file])[line - 1 : line + 2])
        names.setdefault(paths[file], []).extend(map("".join, USED.findall(text)))
    spaces = {each["__file__"]: each for _, each in objects.loaded_modules() if each.get("__file__") in names}
    found, own = [], set(paths.values())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for path, used in names.items():
            owners = _owners(spaces.get(path, {}), own)
            for name in (each for each in used if each not in told and each[0] != "_"):
                told.add(name)
                having = [owner for owner in owners if any(name in vars(each) for each in _bases(owner))]
                for owner in having[:OWNERS_KEPT]:
                    with contextlib.suppress(Exception):  # a library's object may do anything
                        found.append(_usage(owner, name))
    return tuple(found)


def _bases(owner: Any) -> tuple[Any, ...]:
    return owner.__mro__ if isinstance(owner, type) else (owner,)


def _owners(namespace: Mapping[str, Any], own: set[str]) -> list[Any]:
    """The modules that a file imports or takes names from, then their classes."""
    modules: list[Any] = [builtins]
    for value in namespace.values():
        if type(value) is types.ModuleType:
            modules.append(value)
        elif issubclass(type(value), type | types.FunctionType | types.BuiltinFunctionType):
            modules += map(sys.modules.get, (str(value.__module__).partition(".")[0], value.__module__))
    modules = [each for each in dict.fromkeys(modules) if each and vars(each).get("__file__") not in own]
    public = (each for module in modules[1:] for name, each in list(vars(module).items()) if name[0] != "_")
    classes = dict.fromkeys(each for each in public if issubclass(type(each), type))
    return [*modules[1:], builtins, *PLAIN_CLASSES, *classes]


def _usage(owner: Any, name: str) -> Usage:
    others = [each for each in dir(owner) if each[0] != "_" and each != name and _are_twins(name, each)]
    twins = [(each, callable(getattr(owner, each, None))) for each in sorted(others, key=len)[:TWINS_KEPT]]
    options = _options(getattr(owner, name), isinstance(owner, type))
    return Usage(name, owner.__name__, tuple(options), tuple(twins))


def _are_twins(first: str, second: str) -> bool:
    """Such as `split` and `rsplit`, or `seconds` and `total_seconds`. `Error` is no twin of `error`."""
    if first.lower() == second.lower():
        return False
    short, long = sorted((first, second), key=len)
    if len(short) >= SHORTEST_STEM - 1 and (long.startswith(short) or long.endswith(short)):
        return True
    shared = set(first.split("_")) & set(second.split("_"))
    return any(len(word) >= SHORTEST_STEM for word in shared) or (len(short) > 2 and first[1:] == second[1:])


def _options(function: Any, of_class: bool) -> Iterator[Option]:
    try:
        parameters = objects.parameters(function) if callable(function) else []
    except (TypeError, ValueError):
        return
    parameters = parameters[of_class and bool(parameters) and parameters[0].name == "self" :]
    doc = inspect.getdoc(function) or ""
    for index, each in enumerate(parameters):
        if each.default is not each.empty and each.kind != each.POSITIONAL_ONLY:
            described = _description(each, doc)
            choices = [x for x in dict.fromkeys(_choices(each, described)) if repr(x) != repr(each.default)]
            classes = DATA_TYPES if TAKES_A_TYPE.search(described) else ()
            if choices or classes:
                position = None if each.kind == each.KEYWORD_ONLY else index
                yield Option(each.name, position, tuple(choices[:CHOICES_KEPT]), classes)


def _description(parameter: inspect.Parameter, doc: str) -> str:
    """Its annotation, and the paragraph of the docstring that starts with its name."""
    paragraph = re.search(rf"(?m)^ *(?::param )?{parameter.name}\b.*(?:\n.+){{0,1}}", doc)
    annotation = parameter.annotation if type(parameter.annotation) is str else ""
    return annotation + (paragraph[0] if paragraph else "")


def _choices(parameter: inspect.Parameter, described: str) -> Iterator[Any]:
    default, annotation = parameter.default, parameter.annotation
    if type(default) is bool:
        yield not default
    elif type(default) is str and not default.isalnum():  # a separator, or characters to leave alone
        yield ""
    elif type(default) is int and -1 <= default <= 1:
        yield int(default != 1)
    literals = [
        x for x in (annotation, *typing.get_args(annotation)) if typing.get_origin(x) is typing.Literal
    ]
    yield from (one for each in literals for one in typing.get_args(each) if type(one) in (str, int, bool))
    if type(default) is not bool:
        yield from QUOTED.findall(described)
        yield from [True] * bool(re.search(r"\bbool\b", described))  # an unset switch is off
