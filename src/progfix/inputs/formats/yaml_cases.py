"""YAML cases: a list of them, which may stand under a key, or one in each document."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from progfix.core import limits
from progfix.inputs.formats import records
from progfix.inputs.formats.records import Fault, Records

TAG = "tag:yaml.org,2002:"
COLLECTIONS = {"seq": list, "python/list": list, "python/tuple": tuple, "map": dict, "set": set}
# YAML 1.1 and 1.2 disagree on whether these are text, or on their base.
DISPUTED = re.compile(r"yes|no|on|off|[-+]?0o?[0-9_]+|[-+]?[0-9_]+(:[0-5]?[0-9])+(\.[0-9_]*)?", re.IGNORECASE)
# PyYAML takes some numbers of YAML 1.2 for text, such as -.5, 1e3 and 09.
NUMBERS = {"int": r"[-+]?0o?[0-9]+$", "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$"}
VALUES_PER_CHARACTER = 100  # aliases of aliases can make a short file stand for endless data


def read(text: str) -> Records:
    try:
        loader = _Loader(text)
        while loader.check_node():
            for node, name, function in loader.cases(loader.get_node()):
                yield _line(node), records.completed(loader.record(node), name, function), loader.written
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise Fault(f"not valid YAML: {error.problem}", mark.line + 1 if mark else 1) from None
    except yaml.reader.ReaderError as error:
        raise Fault(f"not valid YAML: {error.reason}", text.count("\n", 0, error.position) + 1) from None
    except RecursionError:
        raise Fault(records.TOO_DEEP) from None


class _Loader(yaml.SafeLoader):
    """PyYAML parses. Values are built here, to keep their lines and to refuse what is ambiguous."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._values_left = VALUES_PER_CHARACTER * len(text)
        self._floats: list[str] = []  # as they are written, since the start of the field in hand
        self.written = ""  # those of the last expected result

    def cases(self, node: Any) -> Iterator[tuple[Any, str | None, object]]:
        """The node of each case in a document, its name if it is under one, and the document's function."""
        outline, function = self._outline(node, depth=3), None
        if type(outline) is dict and not records.is_case(outline) and (key := records.key_of_cases(outline)):
            node, function, outline = _entries(node)[key], outline.get("function"), outline[key]
        if type(outline) is list:
            yield from ((each, None, function) for each in node.value)
        elif not records.is_case(outline) and records.holds_cases(outline):
            yield from ((each, name, function) for name, each in _entries(node).items())
        elif outline:
            yield node, None, None

    def record(self, node: Any) -> Any:
        if isinstance(node, yaml.MappingNode):
            return {key: self._field(key, each) for key, each in _entries(node).items()}
        if isinstance(node, yaml.SequenceNode) and len(node.value) == 2:
            return [self._field("args", node.value[0]), self._field("output", node.value[1])]
        return self._value(node)

    def _field(self, key: str, node: Any) -> Any:
        if key in (*records.TEXT_KEYS, "name") and isinstance(node, yaml.ScalarNode):
            return node.value  # as it is written, so that `stdout: 7` and `stdout: Yes` need no quotes
        self._floats.clear()
        value = self._value(node)
        if value is None and not node.value:
            raise Fault(f'"{key}" is left empty; give its value, which may be null', _line(node))
        if key in ("output", "expected"):
            self.written = " ".join(self._floats)
            try:
                return _as_json(value)
            except TypeError:
                raise Fault(f'"{key}" must be plain data; use "output_py"', _line(node)) from None
        return list(value) if key == "args" and type(value) is tuple else value

    def _outline(self, node: Any, depth: int) -> Any:
        """Enough of a node's structure to tell where the cases are."""
        self._count(node)
        if isinstance(node, yaml.MappingNode):
            entries = _entries(node) if depth else {}
            return {key: self._outline(each, depth - 1) for key, each in entries.items()}
        if isinstance(node, yaml.SequenceNode):
            return [self._outline(each, depth - 1) for each in node.value] if depth else []
        return node.value

    def compose_mapping_node(self, anchor: Any) -> Any:
        """Keys are checked before any merge, since a merged one may be given again."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise Fault("a key must be a text or a number", _line(key))
            if (key.tag, key.value) in seen:
                raise Fault(f'the key "{key.value}" appears twice; keep one', _line(key))
            seen.add((key.tag, key.value))
        return node

    def _count(self, node: Any) -> None:
        self._values_left -= 1
        if isinstance(node, yaml.MappingNode):
            self.flatten_mapping(node)
        if self._values_left < 0:
            raise Fault("its aliases stand for too much data; write the values out", _line(node))

    def _value(self, node: Any, depth: int = 0) -> Any:
        self._count(node)
        if depth > limits.CASE_DEPTH:
            raise Fault(records.TOO_DEEP, _line(node))
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        kind: Any = COLLECTIONS.get(node.tag.removeprefix(TAG))
        if kind is None or (kind in (dict, set)) != isinstance(node, yaml.MappingNode):
            raise Fault(f"the tag {node.tag} is not plain data", _line(node))
        if isinstance(node, yaml.MappingNode):
            return kind({self._scalar(key): self._value(each, depth + 1) for key, each in node.value})
        return kind(self._value(each, depth + 1) for each in node.value)

    def _scalar(self, node: Any) -> Any:
        text, tag = node.value, node.tag.removeprefix(TAG)
        if tag in ("bool", "int", "float") and DISPUTED.fullmatch(text):
            other = "true or false" if tag == "bool" else "the number in plain decimals"
            raise Fault(f"{text} may or may not be text; put it in quotes, or write {other}", _line(node))
        if tag in ("str", "timestamp", "value"):
            return text
        if tag == "float":
            self._floats.append(text.replace("_", ""))
        try:
            return self.construct_object(node)
        except (ValueError, KeyError) as error:
            raise Fault(f"not a valid {tag}: {error}", _line(node)) from None


for _tag, _pattern in NUMBERS.items():
    _Loader.add_implicit_resolver(TAG + _tag, re.compile(_pattern), list("-+.0123456789"))


def _as_json(value: Any) -> Any:
    """An expected result is compared as JSON, which has only arrays, and only texts as keys."""
    if type(value) is dict:
        return {key if type(key) is str else json.dumps(key): _as_json(each) for key, each in value.items()}
    if type(value) is set:
        return sorted(value, key=repr)
    return [_as_json(each) for each in value] if isinstance(value, list | tuple) else value


def _entries(node: Any) -> dict[str, Any]:
    return {key.value: value for key, value in node.value}


def _line(node: Any) -> int:
    return int(node.start_mark.line) + 1
