"""One case: an input, how to hand it to the program, and what should come back."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from progfix.worker import values

Form = Literal["args", "input", "bind", "call", "stdin"]
Expects = Literal["json", "python", "stdout", "raises", "nothing"]
JSON_BITS = 14_000  # `json` writes no integer of over 4,300 digits
Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Case:
    """By form, the target and the payload are:

    args   an expression for the function; (positional arguments, keyword arguments)
    input  a function's name or nothing; the value. `entry.resolve` turns it into args or bind.
    bind   an expression for the script's result; the variables to set, by name
    call   the expression; nothing
    stdin  nothing; the text
    """

    line: int  # 0 if generated
    form: Form
    target: str
    payload: Any
    expects: Expects
    want: Any
    name: str = ""
    function: str = ""  # as the case file spells it
    # By size, the last decimal place of each expected float whose value does not show it, as with 2.50.
    places: Mapping[float, int] | None = None

    @property
    def callee(self) -> str:
        """What the input is handed to first."""
        return self.target.partition("(")[0] if self.form == "call" else self.target

    def asking(self, target: str, payload: Any) -> Case:
        """A case of the same form with another input, whose answer is unknown."""
        return Case(0, self.form, target, payload, "nothing", None, "", self.function)

    def answered(self, value: Any) -> Case:
        """This input with a result: printed text for a script on stdin, else any literal."""
        if self.form == "stdin":
            return replace(self, expects="stdout", want=value)
        return replace(self, expects="json" if is_json(value) else "python", want=value)

    def raising(self, exception: str) -> Case:
        return replace(self, expects="raises", want=exception)

    def as_call(self, spell: Callable[[Any], str]) -> str:
        """The expression for a case of the form `args`."""
        args, kwargs = self.payload
        parts = [*map(spell, args), *(f"{key}={spell(value)}" for key, value in kwargs.items())]
        return f"{self.target}({', '.join(parts)})"

    def shown_input(self) -> str:
        if self.form == "args":
            return self.as_call(values.shown)
        if self.form == "bind":
            return ", ".join(f"{key} = {values.shown(value)}" for key, value in self.payload.items())
        return self.target if self.form == "call" else f"stdin {values.shown(self.payload)}"

    def shown_want(self) -> str:
        return f"raises {self.want}" if self.expects == "raises" else values.shown(self.want)

    def as_line(self) -> str:
        """The line that stands for this case in a case file."""
        record: dict[str, Any] = {"function": self.function} if self.function else {}
        if self.form == "args":
            record["args"] = self.payload[0]
            record |= {"kwargs": self.payload[1]} if self.payload[1] else {}
        elif self.form == "bind":
            record["input"] = self.payload if len(self.payload) > 1 else next(iter(self.payload.values()))
        else:
            record[self.form] = self.target if self.form == "call" else self.payload
        if self.expects == "python":
            record["output_py"] = literal(self.want)
        elif self.expects == "stdout":
            record["stdout"] = self.want + "\n"
        elif self.expects != "nothing":
            record["output" if self.expects == "json" else "raises"] = self.want
        return json.dumps(record)


def is_json(value: Any) -> bool:
    """Whether JSON keeps the value and its types."""
    if type(value) is list:
        return all(map(is_json, value))
    if type(value) is dict:
        return all(type(key) is str and is_json(item) for key, item in value.items())
    return type(value) in values.SCALARS and not (type(value) is int and value.bit_length() > JSON_BITS)


def literal(value: Any) -> str:
    """Like repr, but a set is written in the same order in every process, and any integer is written."""
    kind = type(value)
    if kind is dict:
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if kind is set and value:
        return "{" + ", ".join(sorted(map(literal, value))) + "}"
    try:
        text = repr(value)
        if "{" not in text or kind not in (list, tuple):
            return text
    except ValueError:  # Python writes no integer of over 4,300 digits in decimal
        if kind is int:
            return hex(value)
    items = ", ".join(map(literal, value))
    return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most so many of many cases, evenly spaced, and so the same ones in every run."""
    if len(items) <= count:
        return list(items)
    return [items[position * len(items) // count] for position in range(count)]
