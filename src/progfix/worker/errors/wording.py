"""Python words some errors differently in each version. The rules read one wording, which is that of 3.12."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Mapping
from typing import Any

from . import objects
from .records import Fault

# These errors have no attributes that say the same.
LATER = (
    (r"^(.* got an unexpected keyword argument '\w+')\. Did you mean '\w+'\?", r"\1"),
    (r"^cannot use '[\w.]+' as a (?:dict key|set element) \((unhashable type: .*)\)", r"\1"),
    (r"^(argument of type '[\w.]+' is not) a container or (iterable)", r"\1 \2"),
)


def usual(message: str) -> str:
    for later, earlier in LATER:
        message = re.sub(later, earlier, message)
    return message


def of_with(fault: Fault, statement: ast.AST, scope: Mapping[str, Any]) -> Fault | None:
    """In 3.10, `with` on the wrong object raises an AttributeError that holds only the method's name."""
    if fault.kinds[0] != "AttributeError" or not re.fullmatch("__a?(enter|exit)__", fault.message):
        return None
    if not isinstance(statement, ast.With | ast.AsyncWith):
        return None
    names = (_class_name(each.context_expr, scope, fault.message) for each in statement.items)
    protocol = "asynchronous context manager" if isinstance(statement, ast.AsyncWith) else "context manager"
    message = f"'{next(filter(None, names), 'object')}' object does not support the {protocol} protocol"
    return fault._replace(kinds=("TypeError", *fault.kinds[1:]), message=message)


def _class_name(node: ast.expr, scope: Mapping[str, Any], method: str) -> str:
    """Of the expression's value, if that is known to lack the method."""
    value = objects.evaluate(node.func if isinstance(node, ast.Call) else node, scope)
    cls = value if isinstance(node, ast.Call) else type(value)
    if isinstance(cls, type):
        return "" if hasattr(cls, method) else cls.__name__
    if inspect.isasyncgenfunction(value):
        return "async_generator"
    return "generator" if inspect.isgeneratorfunction(value) else ""
