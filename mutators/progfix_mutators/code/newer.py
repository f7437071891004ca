"""Respell syntax that is newer than this interpreter, so that its `ast` can read the rest.

Every byte keeps its line and column, and every name that runs stays. The result is only ever analysed.
"""

import re
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Language, Node, Parser


def lowered(text: str) -> str:
    code = bytearray(text.encode(errors="surrogatepass"))
    pending = [Parser(Language(tree_sitter_python.language())).parse(bytes(code)).root_node]
    while pending:
        node = pending.pop()
        if node.type in ("function_definition", "class_definition"):
            _drop_type_parameters(code, node)
        elif node.type == "type_alias_statement":
            _assign_alias(code, node)
        elif node.type == "except_clause":
            for comma in (child for child in node.children if child.type == ","):
                code[comma.start_byte] = ord("|")
        elif node.type in ("string", "concatenated_string") and (fields := list(_fields(node))):
            _list_fields(code, node, fields)
            pending += fields
            continue
        pending += node.children
    return code.decode(errors="surrogatepass")


def _drop_type_parameters(code: bytearray, node: Node) -> None:
    """`def f[T](x)` becomes `def f(   x)`, and `class A[T]:` becomes `class A( ):`."""
    if types := node.child_by_field_name("type_parameters"):
        rest = node.child_by_field_name("parameters") or node.child_by_field_name("superclasses")
        _blank(code, types.start_byte, rest.start_byte + 1 if rest else types.end_byte)
        code[types.start_byte] = ord("(")
        if not rest:
            code[types.end_byte - 1] = ord(")")


def _assign_alias(code: bytearray, node: Node) -> None:
    """`type Pair[T] = ...` becomes `(    Pair  ) = ...`."""
    name = node.children[1]
    while name.children:
        name = name.children[0]
    if name.type == "identifier":
        end = node.children[1].end_byte
        _blank(code, node.start_byte, name.start_byte)
        _blank(code, name.end_byte, end)
        if end > name.end_byte:
            code[node.start_byte], code[end - 1] = b"()"
        else:  # there is no room for a closing bracket, so the name moves to the front
            code[node.start_byte : end] = code[name.start_byte : end].ljust(end - node.start_byte)


def _fields(node: Node) -> Iterator[Node]:
    """The expressions of a formatted or template string, those of its format specifiers included."""
    for child in node.children:
        if expression := child.child_by_field_name("expression"):
            yield expression
        if child != node.child_by_field_name("expression"):
            yield from _fields(child)


def _list_fields(code: bytearray, node: Node, fields: list[Node]) -> None:
    """`f"{a["k"]} of {b}"` becomes `[  a["k"],     b,]`."""
    start = node.start_byte
    for field in fields:
        _blank(code, start, field.start_byte)
        if start > node.start_byte:
            code[code.index(b" ", start)] = ord(",")
        start = field.end_byte
    _blank(code, start, node.end_byte)
    code[node.start_byte], code[node.end_byte - 1] = b"[]"


def _blank(code: bytearray, start: int, end: int) -> None:
    code[start:end] = re.sub(rb"[^\r\n]", b" ", code[start:end])
