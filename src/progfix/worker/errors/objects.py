"""Describe live objects: their classes, signatures, keys and members."""

from __future__ import annotations

import ast
import contextlib
import inspect
import itertools
import re
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .. import values
from ..values import UNSET
from .records import CLASS, FUNCTION, INSTANCE, MODULE, Member, Signature, Value

KEYS_KEPT = 200
PROPERTIES_READ = 40  # an object with more is a library's large one, whose properties may be slow
LITERALS = (str, int, bytes, float, bool)

NameOf = Callable[[str], "str | None"]


def evaluate(node: ast.AST, scope: Mapping[str, Any]) -> Any:
    """The value of a name, a constant, or attributes and items of those; else UNSET. No call is repeated."""
    with contextlib.suppress(Exception):
        if isinstance(node, ast.Name):
            return scope[node.id]
        if isinstance(node, ast.Attribute) and (owner := evaluate(node.value, scope)) is not UNSET:
            return getattr(owner, node.attr)
        if isinstance(node, ast.Subscript) and (owner := evaluate(node.value, scope)) is not UNSET:
            key = evaluate(node.slice, scope)
            # A defaultdict would grow.
            absent = key is UNSET or (isinstance(owner, dict) and key not in owner)
            return UNSET if absent else owner[key]
        if isinstance(node, ast.Call) and ast.unparse(node) == "super()":
            return super(scope["__class__"], scope["self"])
        if isinstance(node, ast.expr):
            return ast.literal_eval(node)
    return UNSET


def describe(value: Any, name_of: NameOf) -> Value:
    role = role_of(value)
    named = value if role in (CLASS, FUNCTION) else type(value)
    bases = value.__mro__ if role == CLASS else type(value).__mro__
    module = getattr(named, "__module__", None) or "builtins"
    name = value.__name__ if role == MODULE else f"{module}.{getattr(named, '__qualname__', '')}"
    defined = [_definition(each, name_of) for each in ([value] if role in (MODULE, FUNCTION) else bases)]
    held = keys(value) if role == INSTANCE else None
    text = str.__str__(value)[: values.TEXT_KEPT] if isinstance(value, str) else ""
    places = tuple(filter(None, defined))
    return Value(role, _kinds(bases), str(name), places, signature(value), held, text=text)


def role_of(value: Any) -> str:
    if isinstance(value, types.ModuleType):
        return MODULE
    return CLASS if isinstance(value, type) else FUNCTION if inspect.isroutine(value) else INSTANCE


def parameters(function: Any) -> list[inspect.Parameter]:
    """From 3.14 annotations are evaluated here, and may name what is imported only for type checkers."""
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        import annotationlib

        options["annotation_format"] = annotationlib.Format.FORWARDREF
    return list(inspect.signature(function, **options).parameters.values())


def signature(value: Any) -> Signature | None:
    if not callable(value):  # `inspect` would say so with the value's repr, which may be slow or fail
        return None
    try:
        found = parameters(value)
    except (TypeError, ValueError):
        return None
    named = [each for each in found if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return Signature(
        tuple(each.name for each in named if each.kind != each.KEYWORD_ONLY),
        tuple(each.name for each in named if each.kind != each.POSITIONAL_ONLY),
        tuple(each.name for each in named if each.default is each.empty),
        any(each.kind == each.VAR_POSITIONAL for each in found),
        any(each.kind == each.VAR_KEYWORD for each in found),
    )


def keys(value: Any) -> tuple[Any, ...] | None:
    try:
        return tuple(key for key in itertools.islice(value.keys(), KEYS_KEPT) if type(key) in LITERALS)
    except Exception:
        return None


def members(value: Any, missing: Any = None) -> tuple[Member, ...]:
    names = [name for name in dir(value) if type(name) is str and not name.startswith("__")]
    stored = {name: inspect.getattr_static(value, name, UNSET) for name in names}
    computed = {name for name, each in stored.items() if each is UNSET or _is_computed(each)}
    word = re.compile(rf"\b{re.escape(missing)}", re.IGNORECASE) if type(missing) is str else None
    found = []
    for name in names:
        # On its class, an accessor gives the class of what it would make.
        holder = type(value) if name in computed and len(computed) > PROPERTIES_READ else value
        try:
            member = getattr(holder, name)
        except Exception:
            found.append(Member(name, (), False, None, False, False))
            continue
        called = holder is value and callable(member)
        holds = not inspect.isroutine(member) and _holds(member, missing)
        doc = getattr(member, "__doc__", None) if called or holder is not value else None
        mentions = bool(word and type(doc) is str and word.search(doc))
        kinds = _kinds(type(member).__mro__) if holder is value else ()
        found.append(Member(name, kinds, called, signature(member) if called else None, holds, mentions))
    return tuple(found)


def is_extinct(attribute: str) -> bool:
    """Whether no class and no module in the process has such an attribute."""
    pending, seen = [object], {id(object)}
    for cls in pending:
        if attribute in vars(cls):
            return False
        pending += (new := [each for each in type.__subclasses__(cls) if id(each) not in seen])
        seen.update(map(id, new))
    return not any(attribute in namespace for _, namespace in loaded_modules())


def loaded_modules() -> Iterator[tuple[str, dict[str, Any]]]:
    for name, module in list(sys.modules.items()):
        if issubclass(type(module), types.ModuleType):  # the plain way in would wake a lazy module
            yield name, object.__getattribute__(module, "__dict__")


def _holds(member: Any, missing: Any) -> bool:
    try:
        return missing is not None and (missing in (keys(member) or ()) or missing in dir(member))
    except Exception:
        return False


def _is_computed(stored: Any) -> bool:
    plain = inspect.isfunction(stored) or isinstance(stored, classmethod | staticmethod) or callable(stored)
    return hasattr(type(stored), "__get__") and not plain


def _kinds(bases: tuple[type, ...]) -> tuple[str, ...]:
    return tuple(cls.__name__ for cls in bases[:-1] or bases)


def _definition(value: Any, name_of: NameOf) -> tuple[str, str] | None:
    if isinstance(value, type):
        codes = (each.__code__ for each in vars(value).values() if inspect.isfunction(each))
        module = getattr(sys.modules.get(value.__module__), "__file__", None)
        # A case file's module has left `sys.modules` by now, but its methods know their file.
        files = [module] if module else [code.co_filename for code in codes]
    elif isinstance(value, types.ModuleType):
        files = [vars(value).get("__file__")]
    else:
        value = inspect.unwrap(getattr(value, "__func__", value))
        files = [value.__code__.co_filename] if inspect.isfunction(value) else []
    file = next(filter(None, (name_of(each) for each in files if type(each) is str)), None)
    return (file, "" if isinstance(value, types.ModuleType) else value.__qualname__) if file else None
