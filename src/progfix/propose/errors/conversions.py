"""The language's ways of turning one kind of value into another."""

from __future__ import annotations

import collections
import datetime
import decimal
import pathlib
from typing import NamedTuple

ITERATORS = (
    "generator map filter zip enumerate reversed list_reverseiterator list_iterator chain islice "
    "reader DictReader"
)
VIEWS = "dict_keys dict_values dict_items odict_keys odict_values odict_items"
NUMBERS = "int float Decimal Fraction"
TIMES = "date datetime time"


class Conversion(NamedTuple):
    """In the template, `{x}` is the value as an argument and `{dot}` as an operand; `{f}` is `needs`."""

    template: str
    takes: str  # names of classes; "*" for any that is not built in
    gives: type
    wanted_by: str  # the words with which a message asks for the result
    at_source: (
        bool  # it belongs where the value is made, as parsing does; formatting belongs where it is used
    )
    needs: str = ""  # a dotted name to import
    rarity: float = 0.0


CONVERSIONS = (
    Conversion(
        "str({x})", f"{NUMBERS} {TIMES} bool PurePath UUID Exception *", str, "str string serializable", False
    ),
    Conversion("int({x})", "str bytes float Decimal", int, "int integer integers number", True),
    Conversion("float({x})", "str Decimal", float, "float real number int serializable", True, rarity=0.2),
    Conversion("int({x})", "integer", int, "int serializable", False, rarity=-0.3),
    Conversion("float({x})", "floating", float, "float serializable", False, rarity=-0.3),
    Conversion("{f}(str({x}))", "float", decimal.Decimal, "Decimal", True, "decimal.Decimal", -0.3),
    Conversion("{f}({x})", "str", decimal.Decimal, "Decimal", True, "decimal.Decimal"),
    Conversion("{dot}.encode()", "str", bytes, "bytes encoded buffer", False),
    Conversion("{dot}.decode()", "bytes bytearray", str, "str string strings serializable", True),
    Conversion("str({x}).encode()", NUMBERS, bytes, "bytes buffer", False),
    Conversion(
        "list({x})",
        f"{ITERATORS} {VIEWS} range tuple deque",
        list,
        "list len subscriptable reversible assignment serializable sequence",
        True,
    ),
    Conversion(
        "list({x})",
        "set frozenset dict str",
        list,
        "list subscriptable assignment sequence",
        True,
        rarity=0.6,
    ),
    Conversion(
        "sorted({x})", "set frozenset", list, "list subscriptable serializable sequence", False, rarity=0.3
    ),
    Conversion("tuple({x})", "list", tuple, "tuple unhashable", False),
    Conversion("frozenset({x})", "set", frozenset, "unhashable", False),
    Conversion("tuple(sorted({dot}.items()))", "dict", tuple, "unhashable", False),
    Conversion("set({x})", f"list tuple {VIEWS}", set, "set", True),
    Conversion("dict({x})", "list zip Mapping *", dict, "dict mapping serializable", True, rarity=0.9),
    Conversion("iter({x})", f"list tuple set {VIEWS}", type(iter(())), "iterator", True),
    Conversion("{f}({x})", "list", collections.deque, "deque", True, "collections.deque"),
    Conversion("{f}({x})", "dict list", collections.Counter, "Counter", True, "collections.Counter"),
    Conversion("[{x}]", f"{NUMBERS} str tuple dict *", list, "list iterable", False, rarity=0.4),
    Conversion("({x},)", f"{NUMBERS} str", tuple, "tuple", False, rarity=0.2),
    Conversion("range({x})", "int", range, "iterable", False),
    Conversion("len({x})", "list tuple str dict set", int, "int integer", False, rarity=0.6),
    Conversion("{dot}[0]", "list tuple", object, "int float str", False, rarity=1.5),
    Conversion("{dot}.items()", "dict", object, "unpack", False),
    Conversion("enumerate({x})", "list tuple str range", object, "unpack", False, rarity=0.4),
    Conversion("{f}({x})", "str", pathlib.Path, "Path PosixPath WindowsPath", True, "pathlib.Path"),
    Conversion("{f}({x})", "str bytes", dict, "dict mapping indices", True, "json.loads", 0.5),
    Conversion("{f}({x})", "dict list", str, "str string", False, "json.dumps", 0.5),
    Conversion("{f}({x})", "*", dict, "dict mapping serializable", False, "dataclasses.asdict", 0.2),
    Conversion("{dot}.isoformat()", TIMES, str, "str serializable", False, rarity=-0.3),
    Conversion("{dot}.date()", "datetime", datetime.date, "date", True),
    Conversion("{dot}.timestamp()", "datetime", float, "float int real", False),
    Conversion("{dot}.total_seconds()", "timedelta", float, "float int real serializable", False),
    Conversion("{dot}.days", "timedelta", int, "int", False, rarity=0.3),
    Conversion("{f}({x})", "str", datetime.datetime, "datetime", True, "datetime.datetime.fromisoformat"),
    Conversion("{f}({x})", "str", datetime.date, "date", True, "datetime.date.fromisoformat"),
    Conversion(
        "{f}({x})", "int float", datetime.datetime, "datetime", True, "datetime.datetime.fromtimestamp", 0.6
    ),
    *(
        Conversion(
            f"{{f}}({unit}={{x}})",
            "int float",
            datetime.timedelta,
            f"timedelta {TIMES}",
            False,
            "datetime.timedelta",
            0.3,
        )
        for unit in ("days", "seconds", "minutes", "hours")
    ),
)
